//! Machines in Graphviz's DOT language.

use std::collections::HashMap;

use super::sugar;
use crate::def::{Machine, Node, RigDef};

pub(crate) fn dot(def: &RigDef) -> String {
    let mut lines = vec!["digraph rig {".to_owned(), "node [shape=box, style=rounded]".to_owned()];
    let layers = def.layers.iter().map(|layer| (layer.name.as_str(), &layer.node));
    for (index, (name, node)) in def.graph.iter().map(|node| ("base", node)).chain(layers).enumerate() {
        Drawing::of(&mut lines, &format!("n{index}"), name, node);
    }
    lines.join("\n  ") + "\n}\n"
}

/// A machine or a tree, with all the states within it. Edges come last, as one may lead into any of its machines.
struct Drawing<'a> {
    lines: &'a mut Vec<String>,
    /// By path, the ids that edges to a state and from it use.
    ends: HashMap<String, [String; 2]>,
    /// Each edge's machine, its two ends as they are written, and its label.
    edges: Vec<(String, [String; 2], String)>,
}

impl Drawing<'_> {
    /// Draws a node, and returns the id that leads into it.
    fn of(lines: &mut Vec<String>, id: &str, name: &str, node: &Node) -> String {
        let mut drawing = Drawing { lines, ends: HashMap::new(), edges: Vec::new() };
        drawing.state(id, "", name, node);
        for (machine, [from, to], label) in &drawing.edges {
            let mut outwards =
                std::iter::successors(Some(&machine[..]), |path| Some(path.rsplit_once('/')?.0));
            let to = outwards.find_map(|path| drawing.ends.get(&format!("{path}/{to}")));
            let ends = drawing.ends.get(&format!("{machine}/{from}")).zip(to);
            drawing.lines.extend(ends.map(|(from, to)| format!("{} -> {} [label={label}]", from[1], to[0])));
        }
        drawing.ends[""][0].clone()
    }

    fn state(&mut self, id: &str, path: &str, name: &str, node: &Node) {
        let Ok(Some(machine)) = sugar::machine(node) else {
            self.lines.push(format!("{id} [label={}]", quoted(name)));
            self.ends.insert(path.to_owned(), [id.to_owned(), id.to_owned()]);
            return self.machines_beneath(id, id, name, node);
        };
        self.lines.push(format!("subgraph cluster_{id} {{ label={}", quoted(name)));
        self.machine(id, path, &machine);
        self.lines.push("}".to_owned());
        let way_out = if machine.edges.iter().any(|edge| edge.to == "exit") { "exit" } else { "entry" };
        self.ends.insert(path.to_owned(), [format!("{id}_entry"), format!("{id}_{way_out}")]);
    }

    /// Draws the machines beneath a mixer of the state `holder`.
    fn machines_beneath(&mut self, holder: &str, id: &str, name: &str, mixer: &Node) {
        for (index, (_, child)) in mixer.children().into_iter().enumerate() {
            let id = format!("{id}_{index}");
            if child.is_machine() {
                let entry = Drawing::of(self.lines, &id, &format!("in {name}"), child);
                self.lines.push(format!("{holder} -> {entry} [style=dotted]"));
            } else {
                self.machines_beneath(holder, &id, name, child);
            }
        }
    }

    fn machine(&mut self, id: &str, path: &str, machine: &Machine) {
        for special in ["entry", "any", "exit"] {
            if special == "entry"
                || machine.edges.iter().any(|edge| edge.from == special || edge.to == special)
            {
                self.lines.push(format!("{id}_{special} [label={special}, shape=plaintext]"));
                self.ends.insert(format!("{path}/{special}"), [(); 2].map(|()| format!("{id}_{special}")));
            }
        }
        for (index, state) in machine.states.iter().enumerate() {
            self.state(&format!("{id}_{index}"), &format!("{path}/{}", state.name), &state.name, &state.node);
        }
        let first = machine.states.first().map(|first| &self.ends[&format!("{path}/{}", first.name)][0]);
        self.lines.extend(first.map(|first| format!("{id}_entry -> {first} [style=dashed]")));
        for edge in &machine.edges {
            for from in [&edge.from].into_iter().chain(&edge.also_from) {
                self.edges.push((
                    path.to_owned(),
                    [from.clone(), edge.to.clone()],
                    quoted(&edge.terms().join("\n")),
                ));
            }
        }
    }
}

fn quoted(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('&', "&amp;");
    format!("\"{}\"", escaped.replace(char::is_control, " "))
}
