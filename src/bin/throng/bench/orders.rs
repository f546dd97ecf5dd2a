//! Random orders for any rig, within the values that its graph tells apart.

use anyhow::Result;
use fastrand::Rng;
use throng::def::{ParameterDef, ParameterType};
use throng::{Character, Crowd, Parameter, Trigger};

/// The least and the greatest value.
type Range = [f64; 2];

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
        let ranges = rig.definition().parameter_ranges();
        let (mut triggers, mut settings) = (Vec::new(), Vec::new());
        // What the rig's own chance decides is not the host's to order, nor is what it keeps for its modifiers.
        let is_own = |def: &ParameterDef| {
            def.random.is_some()
                || ["@seed", "@last/", "@modifiers/"].iter().any(|start| def.key.starts_with(start))
        };
        for parameter in rig.parameters().filter(|parameter| !is_own(parameter)) {
            let key = parameter.key.as_str();
            let range = |axis| ranges.range(key, axis);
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
