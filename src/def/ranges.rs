//! The values of each parameter that a rig tells apart.

use std::collections::HashMap;

use super::{Add, Blend, Condition, MeshRule, Node, RigDef, Subtract, Value};

/// The least and the greatest value.
type Range = [f64; 2];

const WEIGHTS: Range = [0.0, 1.0];
const SPEEDS: Range = [0.5, 1.5];

/// The values of each parameter that a rig tells apart, for a tool that makes up values or shows a slider.
///
/// ```
/// let ranges = throng::mannequin::def().parameter_ranges();
/// assert_eq!(ranges.range("speed", 0), [0.0, 4.0]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct ParameterRanges {
    /// By key and axis.
    ranges: HashMap<(String, usize), Range>,
    choices: HashMap<String, Vec<String>>,
}

impl RigDef {
    /// Finds the values of each parameter that the rig's mixers, selectors, conditions and choices of meshes tell
    /// apart. For a rig that extends another, call this on [`Rig::definition`](crate::Rig::definition), which is whole.
    pub fn parameter_ranges(&self) -> ParameterRanges {
        let mut ranges = ParameterRanges::default();
        ranges.add_value(self.scale.as_ref(), SPEEDS);
        self.graph.iter().for_each(|node| ranges.add_node(node));
        for layer in &self.layers {
            ranges.add_value(layer.weight.as_ref(), WEIGHTS);
            ranges.add_node(&layer.node);
        }
        for rule in &self.meshes {
            if let MeshRule::Choice { parameter, options } = rule {
                ranges.widen(parameter, 0, [0.0, options.len().saturating_sub(1) as f64]);
                let names = options.iter().map(|meshes| meshes.join(", "));
                ranges.choices.entry(parameter.clone()).or_insert_with(|| names.collect());
            }
        }
        ranges
    }
}

impl ParameterRanges {
    /// Returns the least and the greatest value of a parameter along an axis, which is 0 unless it is a vector. The
    /// range is 0.5 to 1.5 for a speed or a scale, and 0 to 1 for a weight or for a parameter that the graph does not
    /// read.
    pub fn range(&self, key: &str, axis: usize) -> [f64; 2] {
        self.ranges.get(&(key.to_owned(), axis)).copied().unwrap_or(WEIGHTS)
    }

    /// Returns what each value of an int parameter picks, from 0 up: a selector's clip, or an option's meshes. A child
    /// that is not a clip has an empty name. The list is empty for any other parameter.
    pub fn choices(&self, key: &str) -> &[String] {
        self.choices.get(key).map_or(&[], Vec::as_slice)
    }

    fn widen(&mut self, key: &str, axis: usize, range: Range) {
        let range = range.map(|end| end.clamp(-1e14, 1e14));
        let known = self.ranges.entry((key.to_owned(), axis)).or_insert(range);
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
                let clips = selector.children.iter().map(|child| match child {
                    Node::Clip(clip) => clip.clip.clone(),
                    _ => String::new(),
                });
                self.choices.entry(selector.parameter.clone()).or_insert_with(|| clips.collect());
                selector.children.iter().for_each(|child| self.add_node(child));
            }
            Node::Random(random) => random.children.iter().for_each(|child| self.add_node(&child.1)),
            Node::OneShot(shot) => self.add_node(&shot.node),
            _ => {}
        }
    }
}
