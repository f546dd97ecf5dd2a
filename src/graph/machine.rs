//! Flattens nested machines into states, each with its edges in order of priority.

use std::ops::Range;

use super::layers::Compiler;
use super::{Edge, Goal, Machine, NodeId, Start, Target, Test, Timer, sugar};
use crate::base::error::{At, Error, Result, ensure, error};
use crate::base::time::{self, Looping};
use crate::base::{limits, names};
use crate::clip::ClipInfo;
use crate::def::{self, Condition, Enter, FadeCurve, Interrupt, Moment, Node, ParameterType};
use crate::graph::LayerId;

/// Where in the definition a state is.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub layer: &'a def::Layer,
    pub id: LayerId,
    /// The state's name; empty at the top of a layer.
    pub path: &'a str,
    pub parent: NodeId,
    /// For clips that do not say.
    pub looping: Looping,
    pub place: &'a str,
}

/// A compiled state of a machine, which may itself be a machine.
struct Inner {
    target: Target,
    states: Range<usize>,
    has_exit: bool,
    /// The machines whose exit is its end: itself if it has one, and otherwise those that end its states.
    ending: Vec<usize>,
}

impl Compiler<'_> {
    /// Compiles a layer's node. Returns its entry, and the edges that leave a clip played directly.
    pub(super) fn layer_node(&mut self, scope: &Scope) -> Result<(Target, Vec<u16>)> {
        let first_edge = self.graph.edges.len();
        let entry = self.state_or_machine(&scope.layer.node, scope)?.target;
        let machine = sugar::machine(&scope.layer.node)?;
        let edges = machine.iter().flat_map(|machine| &machine.edges).zip(first_edge..);
        let is_triggered = |(edge, index): &(&def::Edge, usize)| {
            edge.from == "any" && !self.graph.edges[*index].triggers.is_empty()
        };
        let triggered = edges.filter(is_triggered).map(|(_, index)| index as u16);
        let clip_edges = triggered.chain([self.graph.edges.len() as u16]).collect();
        let goal = Some(Goal::End { lead: 0, break_loop: false });
        self.graph.edges.push(Edge { goal, is_return: true, ..plain_edge(entry) });
        Ok((entry, clip_edges))
    }

    fn state_or_machine(&mut self, node: &Node, scope: &Scope) -> Result<Inner> {
        if let Some(machine) = sugar::machine(node).at(scope.place)? {
            return self.machine(node, &machine, scope);
        }
        let state = self.state(node, scope)?;
        let states = usize::from(state)..usize::from(state) + 1;
        Ok(Inner { target: Target::State(state), states, has_exit: false, ending: Vec::new() })
    }

    fn machine(&mut self, node: &Node, def: &def::Machine, scope: &Scope) -> Result<Inner> {
        let (kind, looping) = match node {
            Node::Selector(_) => ("Selector", scope.looping),
            Node::OneShot(_) => ("OneShot", Looping::Once),
            _ => ("Machine", scope.looping),
        };
        ensure!(!def.states.is_empty(), Invalid, at scope.place, "a {kind} needs something to play");
        let outline = self.outline(kind, None, Some(scope.parent), scope.id)?;
        let (index, first_edge, first_state) =
            (self.graph.machines.len(), self.graph.edges.len(), self.graph.states.len());
        ensure!(first_edge + def.edges.len() <= limits::EDGES, Limit, at scope.place, "the limit is {} edges", limits::EDGES);
        // Its edges are numbered before those of the machines within it, which gives them priority.
        self.graph.edges.extend(def.edges.iter().map(|_| plain_edge(Target::Exit(index))));
        self.graph.machines.push(Machine {
            entries: Vec::new(),
            first: Target::Exit(index),
            exits: Vec::new(),
            edges: first_edge..first_edge,
        });

        let written = node.children();
        let mut inners = Vec::new();
        for (number, state) in def.states.iter().enumerate() {
            let (name, place) = (&state.name, format!("{}.states[{number}].name", scope.place));
            let is_usable = !["", "any", "entry", "exit"].contains(&name.as_str()) && !name.contains('/');
            ensure!(is_usable, Invalid, at place, "a state cannot be named {name:?}: not any, entry or exit, and with no /");
            ensure!(def.states[..number].iter().all(|other| other.name != *name), Invalid, at place, "two states are named {name:?}");
            let path = if scope.path.is_empty() { name.clone() } else { format!("{}/{name}", scope.path) };
            let parent = self
                .outline("State", Some(&format!("{}/{path}", scope.layer.name)), Some(outline), scope.id)
                .at(place)?;
            let place = format!("{}.{}", scope.place, written[number.min(written.len() - 1)].0);
            let inner = self.state_or_machine(
                &state.node,
                &Scope { path: &path, parent, looping, place: &place, ..*scope },
            )?;
            self.graph.outline[parent.index()].states = inner.states.clone();
            inners.push(inner);
        }
        let states = first_state..self.graph.states.len();
        self.graph.outline[outline.index()].states = states.clone();
        self.graph.machines[index].first = inners[0].target;
        self.graph.machines[index].edges.end = self.graph.edges.len();

        let has_exit = def.edges.iter().any(|edge| edge.to == "exit");
        let whole = Inner { target: Target::Exit(index), states, has_exit: false, ending: Vec::new() };
        for (number, edge) in def.edges.iter().enumerate() {
            let place = if kind == "Machine" {
                format!("{}.edges[{number}]", scope.place)
            } else {
                scope.place.to_owned()
            };
            let find = |name: &str, specials: &[&str]| {
                let known =
                    def.states.iter().map(|state| state.name.as_str()).chain(specials.iter().copied());
                names::find("state", name, known).map(|found| inners.get(found).unwrap_or(&whole))
            };
            let ends = [
                find(&edge.from, &["any", "entry"]).at("from").at(&place)?,
                find(&edge.to, &["exit"]).at("to").at(&place)?,
            ];
            self.edge(edge, first_edge + number, ends, index, outline).at(&place)?;
            if has_exit && !["any", "entry"].contains(&edge.from.as_str()) {
                for state in &mut self.graph.states[ends[0].states.clone()] {
                    state.waits_in.get_or_insert(index);
                }
            }
            if kind == "Machine" {
                self.warn_of_endless_loop(edge, ends[0], &place);
            }
        }
        self.warn_of_unreachable(def, scope);
        let ending =
            if has_exit { vec![index] } else { inners.into_iter().flat_map(|inner| inner.ending).collect() };
        Ok(Inner { target: Target::Enter(index), states: whole.states, has_exit, ending })
    }

    fn edge(
        &mut self,
        def: &def::Edge,
        index: usize,
        [from, to]: [&Inner; 2],
        machine: usize,
        user: NodeId,
    ) -> Result<()> {
        let mut edge =
            Edge { curve: def.curve, resume: def.resume, cut_in: def.cut_in, ..plain_edge(to.target) };
        for (number, condition) in def.when.iter().enumerate() {
            self.condition(condition, &mut edge, user).at(format_args!("when[{number}]"))?;
        }
        edge.fade = def.fade.map(time::duration).transpose().at("fade")?;
        edge.guard = match def.interrupt {
            Interrupt::Always => u16::MAX,
            Interrupt::HigherPriority => index as u16,
            Interrupt::Never => 0,
        };
        let markers =
            |clip: &ClipInfo| clip.markers().iter().map(|marker| marker.name.clone()).collect::<Vec<_>>();
        let regions =
            |clip: &ClipInfo| clip.regions().iter().map(|region| region.name.clone()).collect::<Vec<_>>();
        let break_loop = def.break_loop;
        edge.goal = match &def.at {
            Moment::Now => None,
            Moment::End => Some(Goal::End { lead: 0, break_loop }),
            Moment::BeforeEnd(seconds) => {
                Some(Goal::End { lead: time::duration(*seconds).at("at")?, break_loop })
            }
            Moment::Time(seconds) => Some(Goal::Time(time::duration(*seconds).at("at")?)),
            Moment::Marker(name) => Some(Goal::Marker(self.marked("marker", name, from, markers).at("at")?)),
        };
        let is_at_end = matches!(edge.goal, Some(Goal::End { .. }));
        ensure!(is_at_end || !break_loop, Invalid, at "break_loop", "it needs `at: End` or `at: BeforeEnd(..)`");
        edge.during = def
            .during
            .as_ref()
            .map(|name| self.marked("region", name, from, regions))
            .transpose()
            .at("during")?;
        edge.start = match &def.enter {
            Enter::Start => Start::Beginning,
            Enter::Time(seconds) => Start::Time(time::duration(*seconds).at("enter")?),
            Enter::Marker(name) => Start::Marker(
                self.marked("marker", name, to, |clip| [markers(clip), regions(clip)].concat())
                    .at("enter")?,
            ),
        };

        let id = index as u16;
        if let (Target::Enter(inner), Moment::BeforeEnd(_)) = (from.target, &def.at) {
            edge.precedes_end_of = Some(inner);
        }
        let only_follows_exit = from.has_exit && def.at == Moment::End;
        if only_follows_exit || (is_at_end && edge.during.is_none()) {
            from.ending.iter().for_each(|&inner| self.graph.machines[inner].exits.push(id));
        }
        if def.from == "entry" {
            let is_plain = edge.goal.is_none() && edge.during.is_none() && def.to != "exit";
            ensure!(is_plain, Invalid, "an edge from `entry` goes to a state, at once");
            self.graph.machines[machine].entries.push(id);
        } else if !only_follows_exit {
            // Without a trigger, an edge from any state would start its own target again on every step.
            let spares_target = def.from == "any" && def.to != "exit" && edge.triggers.is_empty();
            // A machine ends only when its current state has no edge of its own to take.
            let comes_last = is_at_end && matches!(from.target, Target::Enter(_));
            let is_flat = machine + 1 == self.graph.machines.len();
            for state in from.states.clone().filter(|state| !(spares_target && to.states.contains(state))) {
                let edges = &mut self.graph.states[state].edges;
                let outranks = |&&other: &&u16| other < id;
                let before = if comes_last || is_flat {
                    edges.len()
                } else {
                    edges.iter().take_while(outranks).count()
                };
                edges.insert(before, id);
            }
        }
        self.graph.edges[index] = edge;
        Ok(())
    }

    /// A name that some clip of the states has.
    fn marked(
        &mut self,
        what: &str,
        name: &str,
        inner: &Inner,
        list: impl Fn(&ClipInfo) -> Vec<String>,
    ) -> Result<super::Name> {
        let clips = self.played[inner.states.clone()].iter().flatten();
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
                let is_int = self.weights.has(key, INT);
                let column =
                    self.parameter(key, if is_int { INT } else { ParameterType::Float(0.0) }, user)?;
                edge.tests.push(comparison(condition, *bound, column, is_int));
                return Ok(());
            }
        };
        edge.tests.push(Test::Int {
            column: self.parameter(key, wanted, user)?,
            low: value,
            high: value,
            inside,
        });
        Ok(())
    }

    fn warn_of_endless_loop(&mut self, edge: &def::Edge, from: &Inner, place: &str) {
        let Target::State(state) = from.target else { return };
        let is_at_end = matches!(edge.at, Moment::End | Moment::BeforeEnd(_));
        if is_at_end && !edge.break_loop && !self.may_end(self.graph.states[usize::from(state)].timer.outer) {
            let advice = "give the clip `looping: Once`, or the edge `break_loop: true`";
            self.warnings.push(format!("{place}: state {:?} loops, so it never ends; {advice}", edge.from));
        }
    }

    pub(super) fn may_end(&self, timer: usize) -> bool {
        match &self.graph.timers[timer] {
            Timer::Still => true,
            Timer::Clip { course, .. } | Timer::Timeline { course, .. } => course.looping == Looping::Once,
            Timer::Sync(draft) => !self.drafts[*draft].loops,
            Timer::Mixer { children, .. } => {
                children.iter().any(|child| child.timer != 0 && self.may_end(child.timer))
            }
            Timer::Speed { child, .. } => self.may_end(*child),
        }
    }

    fn warn_of_unreachable(&mut self, def: &def::Machine, scope: &Scope) {
        let mut reached = vec!["any", "entry", &def.states[0].name];
        let mut next = 0;
        while let Some(&from) = reached.get(next) {
            for edge in def.edges.iter().filter(|edge| edge.from == from) {
                reached.extend((!reached.contains(&edge.to.as_str())).then_some(edge.to.as_str()));
            }
            next += 1;
        }
        for (index, state) in
            def.states.iter().enumerate().filter(|(_, state)| !reached.contains(&state.name.as_str()))
        {
            let (place, name) = (scope.place, &state.name);
            self.warnings.push(format!(
                "{place}.states[{index}]: state {name:?} is unreachable; only the host can play it"
            ));
        }
    }

    /// Refuses states that lead back to themselves by edges that nothing holds up.
    pub(super) fn refuse_instant_cycles(&self, states: Range<usize>, first_edge: usize) -> Result<()> {
        let graph = &self.graph;
        let next = |state: usize| {
            let edge = &graph.edges[usize::from(*graph.states[state].edges.first()?)];
            let is_instant = edge.tests.is_empty()
                && edge.triggers.is_empty()
                && edge.goal.is_none()
                && edge.during.is_none();
            let mut target = is_instant.then_some(edge.target)?;
            loop {
                target = match target {
                    Target::State(state) => return Some(usize::from(state)),
                    Target::Enter(machine) if graph.machines[machine].entries.is_empty() => {
                        graph.machines[machine].first
                    }
                    Target::Exit(machine) if graph.machines[machine].exits.is_empty() => {
                        Target::Enter(machine)
                    }
                    _ => return None,
                };
            }
        };
        let most = states.len().min(graph.edges.len() - first_edge);
        let is_on_cycle = |&state: &usize| {
            std::iter::successors(next(state), |&at| next(at)).take(most).any(|at| at == state)
        };
        states.clone().find(is_on_cycle).map_or(Ok(()), |state| Err(instant_cycle(&graph.states[state].name)))
    }
}

fn instant_cycle(state: &str) -> Error {
    error!(
        Invalid,
        "state {state:?} leads back to itself by edges with no condition and no moment; give one a `when` or an `at`"
    )
}

fn comparison(condition: &Condition, bound: f64, column: usize, is_int: bool) -> Test {
    let (float, floor, ceiling) = (bound as f32, libm::floor(bound), libm::ceil(bound));
    let (floats, ints) = match condition {
        Condition::Above(..) => ([float.next_up(), f32::MAX], [floor + 1.0, f64::MAX]),
        Condition::AtLeast(..) => ([float, f32::MAX], [ceiling, f64::MAX]),
        Condition::Below(..) => ([f32::MIN, float.next_down()], [f64::MIN, ceiling - 1.0]),
        _ => ([f32::MIN, float], [f64::MIN, floor]),
    };
    if is_int {
        Test::Int { column, low: ints[0] as i32, high: ints[1] as i32, inside: true }
    } else {
        Test::Float { column, low: floats[0], high: floats[1] }
    }
}

fn plain_edge(target: Target) -> Edge {
    Edge {
        tests: Vec::new(),
        triggers: Vec::new(),
        goal: None,
        during: None,
        target,
        fade: None,
        curve: FadeCurve::Linear,
        start: Start::Beginning,
        resume: false,
        cut_in: false,
        guard: u16::MAX,
        is_return: false,
        precedes_end_of: None,
    }
}
