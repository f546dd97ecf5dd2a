//! Random orders for any rig, within the values that its graph tells apart.

use std::collections::HashMap;

use anyhow::Result;
use fastrand::Rng;
use throng::def::{Add, Blend, Condition, Node, ParameterDef, ParameterType, RigDef, Subtract, Value};
use throng::{Character, Crowd, Parameter, Trigger};

/// The least and the greatest value.
type Range = [f64; 2];

const WEIGHTS: Range = [0.0, 1.0];
const SPEEDS: Range = [0.5, 1.5];
/// Round a human who is measured in metres.
const POINTS: [Range; 3] = [[-1.0, 1.0], [0.0, 2.0], [-1.0, 1.0]];

/// A parameter that is not a trigger, with the range of each of its numbers.
#[derive(Clone, Copy)]
enum Setting {
    Float(Parameter<f32>, Range),
    Vector(Parameter<[f32; 2]>, [Range; 2]),
    Point(Parameter<[f32; 3]>),
    Int(Parameter<i32>, Range),
    Bool(Parameter<bool>),
}

impl Setting {
    /// Writes a random value. With `snaps`, a smoothed parameter is there at once.
    fn write(self, crowd: &mut Crowd, one: Character, snaps: bool, random: &mut Rng) -> throng::Result<()> {
        let mut within = |[low, high]: Range| (low + (high - low) * random.f64()) as f32;
        match self {
            Self::Float(parameter, range) if snaps => crowd.snap(one, parameter, within(range)),
            Self::Float(parameter, range) => crowd.set(one, parameter, within(range)),
            Self::Vector(parameter, ranges) if snaps => crowd.snap(one, parameter, ranges.map(within)),
            Self::Vector(parameter, ranges) => crowd.set(one, parameter, ranges.map(within)),
            Self::Point(parameter) if snaps => crowd.snap(one, parameter, POINTS.map(within)),
            Self::Point(parameter) => crowd.set(one, parameter, POINTS.map(within)),
            Self::Int(parameter, [low, high]) => {
                crowd.set(one, parameter, random.i32(low as i32..=high as i32))
            }
            Self::Bool(parameter) => crowd.set(one, parameter, random.bool()),
        }
    }
}

/// The parameters that orders are given by.
pub struct Orders {
    triggers: Vec<Parameter<Trigger>>,
    settings: Vec<Setting>,
}

impl Orders {
    pub fn new(crowd: &mut Crowd) -> Result<Self> {
        let rig = crowd.rig().clone();
        let ranges = Ranges::of(rig.definition());
        let (mut triggers, mut settings) = (Vec::new(), Vec::new());
        // What the rig's own chance decides is not the host's to order, nor is what it keeps for its modifiers.
        let is_own = |def: &ParameterDef| {
            def.random.is_some()
                || ["@seed", "@last/", "@modifiers/"].iter().any(|start| def.key.starts_with(start))
        };
        for parameter in rig.parameters().filter(|parameter| !is_own(parameter)) {
            let key = parameter.key.as_str();
            let range = |axis| ranges.0.get(&(key.to_owned(), axis)).copied().unwrap_or(WEIGHTS);
            match parameter.value {
                ParameterType::Trigger => triggers.push(crowd.parameter(key)?),
                ParameterType::Float(_) => settings.push(Setting::Float(crowd.parameter(key)?, range(0))),
                ParameterType::Vec2(..) => {
                    settings.push(Setting::Vector(crowd.parameter(key)?, [0, 1].map(range)))
                }
                ParameterType::Vec3(..) => settings.push(Setting::Point(crowd.parameter(key)?)),
                ParameterType::Int(_) => settings.push(Setting::Int(crowd.parameter(key)?, range(0))),
                ParameterType::Bool(_) => settings.push(Setting::Bool(crowd.parameter(key)?)),
                // No graph reads the host's own types.
                _ => {}
            }
        }
        Ok(Self { triggers, settings })
    }

    /// Gives every parameter but the triggers a random value.
    pub fn scatter(&self, crowd: &mut Crowd, one: Character, random: &mut Rng) -> throng::Result<()> {
        self.settings.iter().try_for_each(|setting| setting.write(crowd, one, true, random))
    }

    /// Half of all orders fire a trigger, and the others write another parameter.
    pub fn give(&self, crowd: &mut Crowd, one: Character, random: &mut Rng) -> throng::Result<()> {
        let fires = !self.triggers.is_empty() && (self.settings.is_empty() || random.bool());
        if fires {
            crowd.set(one, self.triggers[random.usize(..self.triggers.len())], Trigger(true))
        } else {
            random.choice(&self.settings).map_or(Ok(()), |setting| setting.write(crowd, one, false, random))
        }
    }
}

/// The values that a graph tells apart, by key and axis.
#[derive(Default)]
struct Ranges(HashMap<(String, usize), Range>);

impl Ranges {
    fn of(def: &RigDef) -> Self {
        let mut ranges = Self::default();
        ranges.add_value(def.scale.as_ref(), SPEEDS);
        def.graph.iter().for_each(|node| ranges.add_node(node));
        for layer in &def.layers {
            ranges.add_value(layer.weight.as_ref(), WEIGHTS);
            ranges.add_node(&layer.node);
        }
        ranges
    }

    fn widen(&mut self, key: &str, axis: usize, range: Range) {
        let range = range.map(|end| end.clamp(-1e14, 1e14));
        let known = self.0.entry((key.to_owned(), axis)).or_insert(range);
        *known = [known[0].min(range[0]), known[1].max(range[1])];
    }

    fn add_value(&mut self, value: Option<&Value>, range: Range) {
        if let Some(Value::Key(key)) = value {
            self.widen(key, 0, range);
        }
    }

    /// Takes in values on both sides of a comparison.
    fn add_condition(&mut self, condition: &Condition) {
        match *condition {
            Condition::Above(ref key, bound)
            | Condition::Below(ref key, bound)
            | Condition::AtLeast(ref key, bound)
            | Condition::AtMost(ref key, bound) => {
                let margin = if bound == 0.0 { 1.0 } else { bound.abs() };
                self.widen(key, 0, [bound - margin, bound + margin]);
            }
            Condition::Equals(ref key, value) | Condition::NotEquals(ref key, value) => {
                self.widen(key, 0, [f64::from(value) - 1.0, f64::from(value) + 1.0]);
            }
            _ => {}
        }
    }

    fn add_node(&mut self, node: &Node) {
        let input = |key: &Option<String>, name: &Option<String>| {
            key.clone().unwrap_or_else(|| format!("@{}", name.as_deref().unwrap_or_default()))
        };
        match node {
            Node::Clip(clip) => self.add_value(clip.speed.as_ref(), SPEEDS),
            Node::Direct(mixer) => {
                self.add_value(mixer.speed.as_ref(), SPEEDS);
                for (weight, child) in &mixer.children {
                    self.add_value(Some(weight), WEIGHTS);
                    self.add_node(child);
                }
            }
            Node::Mixer1d(mixer) => {
                self.add_value(mixer.speed.as_ref(), SPEEDS);
                for (point, child) in &mixer.children {
                    self.widen(&input(&mixer.parameter, &mixer.name), 0, [*point; 2]);
                    self.add_node(child);
                }
            }
            Node::Mixer2d(mixer) => {
                self.add_value(mixer.speed.as_ref(), SPEEDS);
                for (point, child) in &mixer.children {
                    for (axis, own_key) in [&mixer.x, &mixer.y].into_iter().enumerate() {
                        match own_key {
                            Some(key) => self.widen(key, 0, [point[axis]; 2]),
                            None => self.widen(&input(&mixer.parameter, &mixer.name), axis, [point[axis]; 2]),
                        }
                    }
                    self.add_node(child);
                }
            }
            Node::Blend(Blend { base, over, weight, speed, .. })
            | Node::Add(Add { base, over, weight, speed, .. })
            | Node::Subtract(Subtract { base, over, weight, speed, .. }) => {
                self.add_value(speed.as_ref(), SPEEDS);
                self.add_value(weight.as_ref(), WEIGHTS);
                self.add_node(base);
                self.add_node(over);
            }
            Node::Machine(machine) => {
                machine.edges.iter().flat_map(|edge| &edge.when).for_each(|when| self.add_condition(when));
                machine.states.iter().for_each(|state| self.add_node(&state.node));
            }
            Node::Selector(selector) => {
                self.widen(&selector.parameter, 0, [0.0, selector.children.len() as f64 - 1.0]);
                selector.children.iter().for_each(|child| self.add_node(child));
            }
            Node::Random(random) => random.children.iter().for_each(|child| self.add_node(&child.1)),
            Node::OneShot(shot) => self.add_node(&shot.node),
            _ => {}
        }
    }
}
