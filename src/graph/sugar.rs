//! The machines that selectors, one-shots and random nodes stand for.

use std::borrow::Cow;

use crate::base::error::{At, Result};
use crate::base::time;
use crate::def::{Condition, Edge, Machine, Moment, Node, OneShot, Random, Selector, State};

/// The machine that a node is or stands for, if any.
pub(super) fn machine(node: &Node) -> Result<Option<Cow<'_, Machine>>> {
    Ok(match node {
        Node::Machine(machine) => Some(Cow::Borrowed(machine)),
        Node::Selector(node) => Some(Cow::Owned(selector(node)?)),
        Node::OneShot(node) => Some(Cow::Owned(one_shot(node)?)),
        Node::Random(node) => Some(Cow::Owned(random(node)?)),
        _ => None,
    })
}

fn checked(seconds: Option<f64>, field: &str) -> Result<f64> {
    time::duration(seconds.unwrap_or(0.0)).map(time::seconds).at(field)
}

fn selector(selector: &Selector) -> Result<Machine> {
    let (fade, key, count) = (checked(selector.fade, "fade")?, &selector.parameter, selector.children.len());
    let mut machine = Machine::new();
    for (index, child) in selector.children.iter().enumerate() {
        let name = index.to_string();
        let mut edge = Edge::new("any", &name).fade(fade).curve(selector.curve);
        // Implied by the range, this test makes the key an int before the others compare it.
        edge.when.push(Condition::NotEquals(key.clone(), if index == 0 { 1 } else { 0 }));
        edge.when.extend((index > 0).then(|| Condition::AtLeast(key.clone(), index as f64)));
        edge.when.extend((index + 1 < count).then(|| Condition::AtMost(key.clone(), index as f64)));
        let entry = Edge { when: edge.when.clone(), ..Edge::new("entry", &name) };
        machine = machine.state(State::new(name, child.clone())).edge(entry).edge(edge);
    }
    Ok(machine)
}

fn one_shot(shot: &OneShot) -> Result<Machine> {
    let (fade_in, fade_out) = (checked(shot.fade_in, "fade_in")?, checked(shot.fade_out, "fade_out")?);
    let fire = Edge::new("any", "playing").when(Condition::Trigger(shot.trigger.clone())).fade(fade_in);
    let leave = Edge::new("playing", "idle").fade(fade_out);
    let abort = shot.abort.clone().map(|key| leave.clone().when(Condition::Trigger(key)));
    let end = leave.at(Moment::BeforeEnd(fade_out)).break_loop(shot.break_loop);
    Ok(Machine {
        states: vec![State::new("idle", Node::Empty), State::new("playing", (*shot.node).clone())],
        edges: [fire].into_iter().chain(abort).chain([end]).map(|edge| edge.curve(shot.curve)).collect(),
    })
}

/// With a fade, each child has two edges out: an early one to the next pick, and one at its end for the machine above.
fn random(random: &Random) -> Result<Machine> {
    let (fade, mut machine) = (checked(random.fade, "fade")?, Machine::new());
    for (index, (_, child)) in random.children.iter().enumerate() {
        let name = index.to_string();
        let at_end = Edge::new(&name, "exit").at(Moment::End).break_loop(true).curve(random.curve);
        let early = (fade > 0.0).then(|| at_end.clone().at(Moment::BeforeEnd(fade)).fade(fade));
        machine.edges.extend([Edge::new("entry", &name)].into_iter().chain(early).chain([at_end]));
        machine.states.push(State::new(name, child.clone()));
    }
    Ok(machine)
}
