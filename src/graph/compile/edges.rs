//! Compiles one edge: its conditions, its moment and its fade.

use std::ops::Range;

use super::compiler::Compiler;
use crate::base::chance::Purpose;
use crate::base::error::{At, Result, ensure};
use crate::base::{limits, names, time};
use crate::clip::ClipInfo;
use crate::def::{self, Condition, Enter, Interrupt, Moment, ParameterType, Value};
use crate::graph::edges::{Edge, EdgeTarget, Goal, Start, Test};
use crate::graph::ids::Name;
use crate::graph::outline::NodeId;
use crate::graph::schema::Field;

impl Compiler<'_> {
    /// Compiles an edge of the machine `user`, which leaves the states `from`. Those before `rank` come before it.
    pub(super) fn edge(
        &mut self,
        def: &def::Edge,
        (name, rank): (&str, u16),
        from: &Range<usize>,
        target: EdgeTarget,
        user: NodeId,
    ) -> Result<Edge> {
        let mut edge = Edge { curve: def.curve, resume: def.resume, cut_in: def.cut_in, ..Edge::to(target) };
        self.work.inputs = 0;
        for (number, condition) in def.when.iter().enumerate() {
            self.condition(condition, &mut edge, user).at(format_args!("when[{number}]"))?;
        }
        // Its tests matter only while its triggers are set, and no calm outlasts a step of that.
        let triggers = self.schema.entries.iter().filter(|entry| edge.triggers.contains(&entry.written));
        edge.inputs = if edge.triggers.is_empty() {
            self.work.inputs
        } else {
            triggers.fold(0, |inputs, entry| inputs | entry.bit)
        };
        edge.fade = def.fade.map(time::duration).transpose().at("fade")?;
        edge.guard = match def.interrupt {
            Interrupt::Always => u16::MAX,
            Interrupt::HigherPriority => rank,
            Interrupt::Never => 0,
        };
        let break_loop = def.break_loop;
        edge.goal = match &def.at {
            Moment::Now => None,
            Moment::End => Some(Goal::End { lead: 0, break_loop }),
            Moment::BeforeEnd(seconds) => {
                Some(Goal::End { lead: time::duration(*seconds).at("at")?, break_loop })
            }
            Moment::Time(seconds) => Some(Goal::Time(time::duration(*seconds).at("at")?)),
            &Moment::Share(share) => {
                let most = limits::EDGE_LAPS;
                ensure!((0.0..=most).contains(&share), Invalid, at "at", "a share is from 0 to {most}, not {share}");
                Some(Goal::Share(share))
            }
            Moment::Marker(name) => Some(Goal::Marker(self.marked("marker", name, from, markers).at("at")?)),
        };
        let is_at_end = matches!(edge.goal, Some(Goal::End { .. }));
        ensure!(is_at_end || !break_loop, Invalid, at "break_loop", "it needs `at: End` or `at: BeforeEnd(..)`");
        if let Some(name) = &def.during {
            edge.during = Some(self.marked("region", name, from, regions).at("during")?);
        }
        edge.start = self.start(&def.enter, name, user)?;
        Ok(edge)
    }

    /// `purpose` tells a random start from the rig's others. A marker is yet to be [checked](Compiler::check_start).
    pub(super) fn start(&mut self, enter: &Enter, purpose: &str, user: NodeId) -> Result<Start> {
        Ok(match enter {
            Enter::Start => Start::Beginning,
            Enter::Time(seconds) => Start::Time(time::duration(*seconds).at("enter")?),
            Enter::Marker(name) => Start::Marker(self.graph.names.intern(name)),
            Enter::Share(share) => {
                if let Value::Number(share) = share {
                    ensure!((0.0..=1.0).contains(share), Invalid, at "enter", "a share is from 0 to 1, not {share}");
                }
                Start::Share(self.factor(share, user).at("enter")?)
            }
            Enter::Random => {
                self.schema.need_seed().at("enter")?;
                Start::Random(Purpose::named(purpose))
            }
        })
    }

    /// Refuses to start at a marker that none of the states has.
    pub(super) fn check_start(&mut self, enter: &Enter, states: &Range<usize>) -> Result<()> {
        if let Enter::Marker(name) = enter {
            self.marked("marker", name, states, |clip| [markers(clip), regions(clip)].concat())
                .at("enter")?;
        }
        Ok(())
    }

    /// A name that some clip of the states has.
    fn marked(
        &mut self,
        what: &str,
        name: &str,
        states: &Range<usize>,
        list: impl Fn(&ClipInfo) -> Vec<String>,
    ) -> Result<Name> {
        let clips = self.own_states(states).into_iter().flat_map(|state| &self.played[state]);
        let known: Vec<String> = clips.flat_map(|clip| list(&self.library.clips[clip.index()])).collect();
        names::find(what, name, known.iter().map(String::as_str))?;
        Ok(self.graph.names.intern(name))
    }

    fn condition(&mut self, condition: &Condition, edge: &mut Edge, user: NodeId) -> Result<()> {
        const INT: ParameterType = ParameterType::Int(0);
        let (key, wanted, value, inside) = match condition {
            Condition::Trigger(key) => {
                edge.triggers.push(self.parameter(key, ParameterType::Trigger, user)?);
                return Ok(());
            }
            Condition::Is(key) => (key, ParameterType::Bool(false), 1, true),
            Condition::Not(key) => (key, ParameterType::Bool(false), 0, true),
            Condition::Equals(key, value) => (key, INT, *value, true),
            Condition::NotEquals(key, value) => (key, INT, *value, false),
            Condition::Above(key, bound)
            | Condition::Below(key, bound)
            | Condition::AtLeast(key, bound)
            | Condition::AtMost(key, bound) => {
                ensure!(bound.is_finite(), Invalid, "{key:?} is compared with {bound}");
                let is_int = self.schema.has(key, INT);
                let field =
                    self.parameter(key, if is_int { INT } else { ParameterType::Float(0.0) }, user)?;
                edge.tests.push(comparison(condition, *bound, field, is_int));
                return Ok(());
            }
        };
        edge.tests.push(Test::Int {
            field: self.parameter(key, wanted, user)?,
            low: value,
            high: value,
            inside,
        });
        Ok(())
    }
}

fn markers(clip: &ClipInfo) -> Vec<String> {
    clip.markers().iter().map(|marker| marker.name.clone()).collect()
}

fn regions(clip: &ClipInfo) -> Vec<String> {
    clip.regions().iter().map(|region| region.name.clone()).collect()
}

fn comparison(condition: &Condition, bound: f64, field: Field, is_int: bool) -> Test {
    let (float, floor, ceiling) = (bound as f32, libm::floor(bound), libm::ceil(bound));
    let (floats, ints) = match condition {
        Condition::Above(..) => ([float.next_up(), f32::MAX], [floor + 1.0, f64::MAX]),
        Condition::AtLeast(..) => ([float, f32::MAX], [ceiling, f64::MAX]),
        Condition::Below(..) => ([f32::MIN, float.next_down()], [f64::MIN, ceiling - 1.0]),
        _ => ([f32::MIN, float], [f64::MIN, floor]),
    };
    if is_int {
        Test::Int { field, low: ints[0] as i32, high: ints[1] as i32, inside: true }
    } else {
        Test::Float { column: field.column, low: floats[0], high: floats[1] }
    }
}
