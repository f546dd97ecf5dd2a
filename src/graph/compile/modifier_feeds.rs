//! Finds the parameters and states that drive a rig's modifiers.

use super::compiler::{Compiler, unit_weight};
use crate::base::error::{At, Result, ensure};
use crate::base::names;
use crate::base::warning::Warning;
use crate::def::{self, ParameterDef, ParameterType, Value, Vector};
use crate::graph::mixers::Input;
use crate::graph::modifier_feeds::{Feed, FootColumns, GroundColumns, ModifierFeed, NOT_DRAWN, StateSet};
use crate::graph::schema::Entry;
use crate::modifier::{self, Field, InputSource, Kind, Quantity};

const DEFAULT_REACH: f64 = 0.75;
const DEFAULT_SMOOTHING: f64 = 0.1;
const CROUCH_SMOOTHING: f64 = 0.3;
const ZERO: ParameterType = ParameterType::Vec3(0.0, 0.0, 0.0);

impl Compiler<'_> {
    pub(super) fn modifier_feeds(&mut self, defs: &[def::Modifier]) -> Result<()> {
        if !defs.is_empty() {
            let presence =
                self.own_parameter(ParameterDef::new("@modifiers/presence", ParameterType::Float(NOT_DRAWN)));
            self.graph.modifiers.presence = Some(presence.at("modifiers")?.written.column);
        }
        for (index, (def, modifier)) in defs.iter().zip(&self.library.modifiers.list).enumerate() {
            self.place = format!("modifiers[{index}]");
            let feed = self.modifier_feed(def, modifier).at(format_args!("modifiers[{index}]"))?;
            self.graph.modifiers.list.push(feed);
        }
        Ok(())
    }

    fn modifier_feed(&mut self, def: &def::Modifier, modifier: &modifier::Modifier) -> Result<ModifierFeed> {
        let common = def.common();
        let weight = match common.weight {
            None => Ok(Input::ONE),
            Some(&Value::Number(number)) => unit_weight(Input::Constant(number as f32)),
            Some(Value::Key(key)) => {
                self.parameter(key, ParameterType::Float(0.0), None).map(|field| Input::Column(field.column))
            }
        };
        if let (def::Modifier::Feet(def), Kind::Feet(feet)) = (def, &modifier.kind) {
            self.graph.modifiers.ground = Some(self.ground_columns(def, feet)?);
        }
        let mut fields = Vec::new();
        for field in &modifier.fields {
            fields.push((field.first, self.feed(field).at(&field.name)?));
        }
        Ok(ModifierFeed {
            first: modifier.inputs.start,
            weight: weight.at("weight")?,
            states: self.state_set(common.states).at("states")?,
            except_states: self.state_set(common.except_states).at("except_states")?,
            fields,
        })
    }

    fn feed(&mut self, field: &Field) -> Result<Feed> {
        let ground = self.graph.modifiers.ground.as_ref();
        let (value, is_in_world) = match (&field.source, ground) {
            (InputSource::Given { value, is_in_world }, _) => (value, *is_in_world),
            (&InputSource::Ground(foot), Some(ground)) => return Ok(Feed::Ground(ground.feet[foot])),
            (&InputSource::Shift(foot), Some(ground)) => {
                return Ok(Feed::Shift(self.schema.entries[ground.feet[foot].shift].seen().column));
            }
            (InputSource::Crouch, Some(ground)) => {
                return Ok(Feed::Crouch(self.schema.entries[ground.crouch].seen().column));
            }
            (_, None) => unreachable!("`Feet` has its columns before its fields"),
        };
        let parts = match value {
            Vector::Fixed(numbers) => numbers.map(Input::Constant),
            Vector::Key(key) => self.vector_columns(key, field.name == "scale")?.map(Input::Column),
        };
        Ok(match field.quantity {
            Quantity::Rotation => Feed::Rotation { parts, is_in_world },
            _ => Feed::Vector { parts, is_in_world },
        })
    }

    /// A scale that is not declared is 1 by default, as no joint should vanish.
    fn vector_columns(&mut self, key: &str, is_scale: bool) -> Result<[usize; 3]> {
        if is_scale && self.schema.has(key, ParameterType::Float(1.0)) {
            return Ok([self.parameter(key, ParameterType::Float(1.0), None)?.column; 3]);
        }
        if self.schema.position(key).is_none() && self.library.skeleton.find(key).is_ok() {
            let cause =
                format!("{key:?} is taken as the key of a parameter; for the joint, write `target_joint`");
            self.warnings.push(Warning::at(&self.place, &cause));
        }
        let first = self
            .parameter(key, if is_scale { ParameterType::Vec3(1.0, 1.0, 1.0) } else { ZERO }, None)?
            .column;
        Ok([first, first + 1, first + 2])
    }

    /// A name stands for each state of that name, in any layer or in the one that it starts with, and for all within
    /// it.
    fn state_set(&self, names: &[String]) -> Result<Option<StateSet>> {
        let graph = &self.graph;
        let mut set = StateSet { has: vec![false; graph.states.len()], layers: Vec::new() };
        let is_within = |path: &str, name: &str| {
            path.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        for (index, name) in names.iter().enumerate() {
            let mut is_known = false;
            for (layer, instance) in graph.layers.iter().zip(&graph.instances) {
                for state in instance.states.clone() {
                    let path = &graph.states[state].name;
                    if is_within(path, name) || is_within(&format!("{}/{path}", layer.name), name) {
                        (set.has[state], is_known) = (true, true);
                        set.layers.extend((!set.layers.contains(&instance.layer)).then_some(instance.layer));
                    }
                }
            }
            if !is_known {
                let known = graph.states[..graph.clip_states].iter().map(|state| state.name.as_str());
                return Err(names::unknown("state", name, known).at(format_args!("[{index}]")));
            }
        }
        Ok((!names.is_empty()).then_some(set))
    }

    fn ground_columns(&mut self, def: &def::Feet, feet: &modifier::Feet) -> Result<GroundColumns> {
        let (reach, smoothing) =
            (def.reach.unwrap_or(DEFAULT_REACH), def.smoothing.unwrap_or(DEFAULT_SMOOTHING));
        ensure!(reach > 0.0 && reach <= 1.0, Invalid, at "reach", "{reach} is not above 0 and at most 1");
        let mut columns = Vec::new();
        for foot in 0..feet.legs.len() {
            let def = |part: &str, value| ParameterDef::new(format!("@modifiers/foot{foot}/{part}"), value);
            let point = self.own_parameter(def("point", ZERO))?;
            let normal = self.own_parameter(def("normal", ParameterType::Vec3(0.0, -1.0, 0.0)))?;
            let lag = self.own_parameter(def("lag", ZERO).smoothing(smoothing))?;
            let shift = self.schema.entries.len();
            self.own_parameter(def("shift", ParameterType::Vec2(0.0, 0.0)).smoothing(smoothing))?;
            let swing = self.own_parameter(def("swing", ParameterType::Float(0.0)))?;
            let [point, normal, swing] = [point, normal, swing].map(|entry| entry.written.column);
            columns.push(FootColumns {
                point,
                normal,
                lag: lag.seen().column,
                lag_bit: lag.bit,
                shift,
                swing,
            });
        }
        let position = self.own_parameter(ParameterDef::new("@modifiers/position", ZERO))?.written.column;
        let crouch = self.schema.entries.len();
        self.own_parameter(
            ParameterDef::new("@modifiers/crouch", ParameterType::Float(0.0)).smoothing(CROUCH_SMOOTHING),
        )?;
        Ok(GroundColumns {
            feet: columns,
            position,
            crouch,
            leg_length: feet.leg_length,
            reach: reach as f32 * feet.leg_length,
        })
    }

    /// As a parameter, what a crowd keeps for its modifiers is saved and rolled back. A client has its own.
    fn own_parameter(&mut self, def: ParameterDef) -> Result<Entry> {
        let index = self.schema.declare(&def)?;
        self.schema.unsent.push(index);
        Ok(self.schema.entries[index].clone())
    }
}
