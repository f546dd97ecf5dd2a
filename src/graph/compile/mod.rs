//! Compiles a definition to a [`Graph`].

mod checks;
mod compiler;
mod edges;
mod layers;
mod machine;
mod mixers;
mod pattern;
mod subtree;
mod sync;
mod tree;

pub(crate) use checks::check_size;
use compiler::Compiler;
pub(crate) use compiler::{Library, MaskInfo};

use super::outline;
use super::schema::Schema;
use super::tables::{Foresight, Graph};
use crate::base::error::{At, Result};
use crate::base::ids::ClipId;
use crate::def::{self, Node, RigDef};

pub(crate) fn compile(
    def: &RigDef,
    library: &Library,
    warnings: &mut Vec<String>,
) -> Result<(Graph, Schema)> {
    check_size(def)?;
    let first_clip = library.clips[ClipId::BUILT_IN..].iter().find(|clip| !clip.is_additive());
    let fallback = || first_clip.map_or(Node::Empty, |clip| clip.name().into());
    let base = def.graph.clone().or_else(|| def.layers.is_empty().then(fallback));

    let mut schema = Schema::new(def.layers.len() + usize::from(base.is_some()));
    for (index, parameter) in def.parameters.iter().enumerate() {
        schema.declare(parameter).at(format_args!("parameters[{index}]"))?;
    }
    schema.frozen = def.frozen;
    let mut compiler = Compiler::new(library, schema, warnings);
    if let Some(node) = base {
        compiler.layer(&def::Layer::new("base", node), "graph", "graph")?;
    }
    for (index, layer) in def.layers.iter().enumerate() {
        compiler.layer(layer, &format!("layers[{index}]"), &format!("layers[{index}].node"))?;
    }
    compiler.clip_states()?;

    let Compiler { mut graph, schema, drafts, .. } = compiler;
    (graph.syncs, graph.sync_groups) = sync::finish(drafts, library.clips, &graph.tracks, &graph.names)?;
    find_followers(&mut graph);
    graph.tag = outline::tag_nodes(&mut graph.outline, library.tag);
    Ok((graph, schema))
}

/// Finds the states whose time another node of a sync group can decide.
fn find_followers(graph: &mut Graph) {
    let mut groups_beneath = vec![false; graph.sync_groups];
    for (index, instance) in graph.instances.iter().enumerate() {
        let mut groups = Vec::new();
        for state in &mut graph.states[instance.states.clone()] {
            state.grouped.retain(|&sync| graph.syncs[sync].group.is_some());
            let own = state.grouped.iter().filter_map(|&sync| graph.syncs[sync].group);
            if own.clone().any(|group| groups_beneath[group]) {
                state.foresight = Foresight::None;
            } else if state.grouped.len() > 1 {
                state.foresight = Foresight::OneStep;
            }
            groups.extend(own);
        }
        if !groups.is_empty() {
            graph.grouped_instances.push(index);
        }
        groups.into_iter().for_each(|group| groups_beneath[group] = true);
    }
}
