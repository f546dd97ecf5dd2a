//! Applies a definition's `meshes`: leaves out those that are hidden, and finds who shows the rest.

use wildmatch::WildMatch;

use crate::asset::{Image, Mesh};
use crate::base::error::{At, Result, ensure};
use crate::base::{limits, names};
use crate::def::MeshRule;

/// Who shows a mesh.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ShownBy {
    Everyone,
    NoOne,
    /// Those whose parameter for the choice that is that rule has one of these values.
    Choosers {
        rule: usize,
        values: Vec<u32>,
    },
}

/// Each name in a rule, with the number of its option.
fn named(rule: &MeshRule) -> Vec<(u32, &str)> {
    match rule {
        MeshRule::Hide(name) | MeshRule::Show(name) => vec![(0, name)],
        MeshRule::Choice { options, .. } => (0..)
            .zip(options)
            .flat_map(|(option, names)| names.iter().map(move |name| (option, &**name)))
            .collect(),
    }
}

/// Refuses a name that no mesh has. A baked rig has lost its hidden meshes, so this is for an asset alone.
pub(super) fn check(rules: &[MeshRule], meshes: &[Mesh]) -> Result<()> {
    check_counts(rules)?;
    for (index, rule) in rules.iter().enumerate() {
        for (_, name) in named(rule) {
            let (pattern, known) = (WildMatch::new(name), meshes.iter().map(|mesh| &*mesh.name));
            if !known.clone().any(|own| pattern.matches(own)) {
                return Err(names::unknown("mesh", name, known)).at(format_args!("meshes[{index}]"));
            }
        }
    }
    Ok(())
}

fn check_counts(rules: &[MeshRule]) -> Result<()> {
    let (count, most) =
        (rules.iter().map(|rule| named(rule).len().max(1)).sum::<usize>(), limits::MESH_NAMES);
    ensure!(count <= most, Limit, at "meshes", "its rules have {count} names; the limit is {most}");
    Ok(())
}

/// Takes out the meshes that no one shows, and returns who shows each of the others.
pub(super) fn apply(rules: &[MeshRule], meshes: &mut Vec<Mesh>) -> Result<Vec<ShownBy>> {
    check_counts(rules)?;
    let mut shown = vec![ShownBy::Everyone; meshes.len()];
    for (index, rule) in rules.iter().enumerate() {
        let patterns: Vec<_> =
            named(rule).into_iter().map(|(option, name)| (option, WildMatch::new(name))).collect();
        for (mesh, shown) in meshes.iter().zip(&mut shown) {
            let matching = patterns.iter().filter(|(_, pattern)| pattern.matches(&mesh.name));
            let values: Vec<u32> = matching.map(|&(option, _)| option).collect();
            match rule {
                _ if values.is_empty() => {}
                MeshRule::Hide(_) => *shown = ShownBy::NoOne,
                MeshRule::Show(_) => *shown = ShownBy::Everyone,
                MeshRule::Choice { .. } => *shown = ShownBy::Choosers { rule: index, values },
            }
        }
    }
    let all = std::mem::take(meshes).into_iter().zip(shown);
    (*meshes, shown) = all.filter(|(_, shown)| *shown != ShownBy::NoOne).unzip();
    Ok(shown)
}

/// The images that some mesh uses, which its textures then count through.
pub(super) fn used_images(meshes: &mut [Mesh], images: &[Image]) -> Vec<Image> {
    let mut used: Vec<usize> = meshes.iter().filter_map(|mesh| Some(mesh.texture?.image)).collect();
    used.sort_unstable();
    used.dedup();
    for texture in meshes.iter_mut().filter_map(|mesh| mesh.texture.as_mut()) {
        texture.image = used.partition_point(|&image| image < texture.image);
    }
    used.into_iter().map(|image| images[image].clone()).collect()
}
