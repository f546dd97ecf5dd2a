//! Compiles a definition to a [`Graph`].

mod checks;
mod compiler;
mod connect;
mod edges;
mod layers;
mod machine;
mod mixers;
mod modifier_feeds;
mod nest;
mod pattern;
mod random;
mod subtree;
mod sync;
mod tree;
mod vertex;

use std::collections::BTreeMap;

pub(crate) use checks::check_size;
use compiler::Compiler;
pub(crate) use compiler::{Library, MaskInfo};

use super::mixers::Input;
use super::outline;
use super::schema::Schema;
use super::tables::{Foresight, Graph};
use crate::base::error::{At, Result, ensure};
use crate::base::ids::ClipId;
use crate::base::limits;
use crate::base::warning::Warning;
use crate::def::{self, MeshRule, Node, ParameterType, RigDef, Value};

pub(crate) fn compile(
    def: &RigDef,
    library: &Library,
    warnings: &mut Vec<Warning>,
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
    compiler.graph.scale =
        def.scale.as_ref().map(|value| scale(value, &mut compiler)).transpose().at("scale")?;
    if let Some(node) = base {
        compiler.layer(&def::Layer::new("base", node), "graph", "graph")?;
    }
    for (index, layer) in def.layers.iter().enumerate() {
        compiler.layer(layer, &format!("layers[{index}]"), &format!("layers[{index}].node"))?;
    }
    compiler.clip_states()?;
    compiler.modifier_feeds(&def.modifiers)?;
    mesh_choices(&def.meshes, &mut compiler)?;
    compiler.warn_of_slips(def);

    let Compiler { mut graph, schema, drafts, nests, .. } = compiler;
    graph.nests = nests.into_iter().flatten().collect();
    graph.seed = schema.seed.map(|seed| schema.entries[seed].written.column);
    (graph.syncs, graph.sync_groups) = sync::finish(drafts, library.clips, &graph.tracks, &graph.names)?;
    find_followers(&mut graph);
    graph.tag = outline::tag_nodes(&mut graph.outline, library.tag);
    Ok((graph, schema))
}

/// A key that is not declared is 1 by default, as no character should vanish.
fn scale(value: &Value, compiler: &mut Compiler) -> Result<Input> {
    "scale".clone_into(&mut compiler.place);
    match *value {
        Value::Key(ref key) => {
            Ok(Input::Column(compiler.parameter(key, ParameterType::Float(1.0), None)?.column))
        }
        Value::Number(number) => {
            let (least, most) = (1.0 / limits::SCALE, limits::SCALE);
            ensure!(
                (least..=most).contains(&(number as f32)),
                Invalid,
                "{number} is not from {least} to {most}"
            );
            Ok(Input::Constant(number as f32))
        }
    }
}

fn mesh_choices(rules: &[MeshRule], compiler: &mut Compiler) -> Result<()> {
    for (index, rule) in rules.iter().enumerate() {
        let MeshRule::Choice { parameter: key, options } = rule else { continue };
        compiler.place = format!("meshes[{index}].parameter");
        let is_bool = compiler.schema.has(key, ParameterType::Bool(false));
        let most = if is_bool { 2 } else { usize::MAX };
        let (fits, place) = ((1..=most).contains(&options.len()), format!("meshes[{index}].options"));
        ensure!(fits, Invalid, at place, "a choice needs an option, and a bool picks between two");
        let wanted = if is_bool { ParameterType::Bool(false) } else { ParameterType::Int(0) };
        let field = compiler.parameter(key, wanted, None).at(&compiler.place)?;
        compiler.graph.mesh_choices.insert(index, field);
    }
    Ok(())
}

/// Finds the states whose time another node of a sync group can decide.
fn find_followers(graph: &mut Graph) {
    let mut groups_beneath = vec![false; graph.sync_groups];
    for (index, instance) in graph.instances.iter().enumerate() {
        let mut groups = Vec::new();
        for state in &mut graph.states[instance.states.clone()] {
            state.grouped.retain(|&sync| graph.syncs[sync].group.is_some());
            let own = state.grouped.iter().filter_map(|&sync| graph.syncs[sync].group);
            if own.clone().any(|group| groups_beneath[group] || state.nested_in.is_some()) {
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
    for nest in &mut graph.nests {
        let syncs = graph.states[nest.instance.states.clone()].iter().flat_map(|state| &state.grouped);
        let groups: BTreeMap<_, _> =
            syncs.filter_map(|&sync| Some((graph.syncs[sync].group?, sync))).collect();
        nest.groups = groups.into_iter().collect();
    }
    for state in &mut graph.states {
        state.has_grouped_nests = state.nests.iter().any(|&nest| !graph.nests[nest].groups.is_empty());
    }
}
