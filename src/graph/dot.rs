//! Machines in Graphviz's DOT language.

use super::sugar;
use crate::def::{Condition, Edge, Machine, Moment, Node, RigDef};

pub(crate) fn dot(def: &RigDef) -> String {
    let mut lines = vec!["digraph rig {".to_owned(), "node [shape=box, style=rounded]".to_owned()];
    let layers = def.layers.iter().map(|layer| (layer.name.as_str(), &layer.node));
    for (index, (name, node)) in def.graph.iter().map(|node| ("base", node)).chain(layers).enumerate() {
        state(&mut lines, &format!("n{index}"), name, node);
    }
    lines.join("\n  ") + "\n}\n"
}

/// Draws a state, and returns the ids that edges to it and from it use.
fn state(lines: &mut Vec<String>, id: &str, name: &str, node: &Node) -> [String; 2] {
    let Ok(Some(machine)) = sugar::machine(node) else {
        lines.push(format!("{id} [label={}]", quoted(name)));
        return [id.to_owned(), id.to_owned()];
    };
    lines.push(format!("subgraph cluster_{id} {{ label={}", quoted(name)));
    states_and_edges(lines, id, &machine);
    lines.push("}".to_owned());
    let has_exit = machine.edges.iter().any(|edge| edge.to == "exit");
    [format!("{id}_entry"), format!("{id}_{}", if has_exit { "exit" } else { "entry" })]
}

fn states_and_edges(lines: &mut Vec<String>, id: &str, machine: &Machine) {
    for special in ["entry", "any", "exit"] {
        if special == "entry" || machine.edges.iter().any(|edge| edge.from == special || edge.to == special) {
            lines.push(format!("{id}_{special} [label={special}, shape=plaintext]"));
        }
    }
    let states = machine.states.iter().enumerate();
    let ids: Vec<_> = states
        .map(|(index, inner)| state(lines, &format!("{id}_{index}"), &inner.name, &inner.node))
        .collect();
    let end = |name: &str, side: usize| {
        let found = machine.states.iter().position(|state| state.name == name);
        found.map_or_else(|| format!("{id}_{name}"), |index| ids[index][side].clone())
    };
    lines.extend(ids.first().map(|first| format!("{id}_entry -> {} [style=dashed]", first[0])));
    for edge in &machine.edges {
        lines.push(format!(
            "{} -> {} [label={}]",
            end(&edge.from, 1),
            end(&edge.to, 0),
            quoted(&label(edge))
        ));
    }
}

fn label(edge: &Edge) -> String {
    let conditions = edge.when.iter().map(|condition| match condition {
        Condition::Trigger(key) | Condition::Is(key) => key.clone(),
        Condition::Not(key) => format!("not {key}"),
        Condition::Above(key, value) => format!("{key} > {value}"),
        Condition::Below(key, value) => format!("{key} < {value}"),
        Condition::AtLeast(key, value) => format!("{key} >= {value}"),
        Condition::AtMost(key, value) => format!("{key} <= {value}"),
        Condition::Equals(key, value) => format!("{key} = {value}"),
        Condition::NotEquals(key, value) => format!("{key} != {value}"),
    });
    let moment = match &edge.at {
        Moment::Now => None,
        Moment::End => Some("at the end".to_owned()),
        Moment::BeforeEnd(seconds) => Some(format!("{seconds} s before the end")),
        Moment::Time(seconds) => Some(format!("at {seconds} s")),
        Moment::Marker(name) => Some(format!("at {name}")),
    };
    let during = edge.during.iter().map(|region| format!("during {region}"));
    let fade = edge.fade.map(|seconds| format!("fade {seconds} s"));
    conditions.chain(during).chain(moment).chain(fade).collect::<Vec<_>>().join("\n")
}

fn quoted(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('&', "&amp;");
    format!("\"{}\"", escaped.replace(char::is_control, " "))
}
