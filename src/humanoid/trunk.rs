//! Finds the hips, back, neck, head and shoulders of a body whose limbs are known.

use super::part::{BodySide, Bone, Part, PartJoints};
use super::posture::Posture;
use super::tree::Tree;

const HIPS_NAMES: [&str; 3] = ["hips", "pelvis", "hip"];
const SHOULDER_NAMES: [&str; 5] = ["shoulder", "clavicle", "collar", "collarbone", "clav"];
/// The hips are within this share of a leg's length from where the legs start.
const NEAR_THE_LEGS: f64 = 0.6;

/// The joint that holds the legs and the back together.
pub(super) fn hips(tree: &Tree, parts: &PartJoints) -> Option<usize> {
    let rest = Posture::at_rest(tree, parts);
    let (middle, nearness) = (rest.middle(Bone::UpperLeg), NEAR_THE_LEGS * rest.leg_length());
    let is_near = |joint: &usize| tree.at(*joint).distance(middle) <= nearness;
    let is_named = |joint: &usize, names: &[&str]| {
        tree.words[*joint].side.is_none() && tree.words[*joint].ends_with_any(names)
    };
    let ([left, right], [arm, _]) = (parts.both(Bone::UpperLeg), parts.both(Bone::UpperArm));
    let of_legs = tree.common_ancestor(left, right);
    let of_all = of_legs.and_then(|legs| tree.common_ancestor(legs, arm));
    // Biped hangs its legs from the spine, so a name above counts first.
    let above = of_all.into_iter().flat_map(|joint| tree.skeleton.at_and_above(joint));
    let named = above.take(3).find(|joint| is_named(joint, &HIPS_NAMES));
    // Rigify's limbs may hang from anything, and its hips are the first joint of its spine.
    let anywhere = |names: &[&str]| {
        (0..tree.len()).find(|joint| tree.is_bone[*joint] && is_named(joint, names) && is_near(joint))
    };
    named
        .or(of_all.filter(|joint| is_near(joint) && tree.is_bone[*joint]))
        .or_else(|| anywhere(&HIPS_NAMES))
        .or_else(|| anywhere(&["spine"]))
        .or(of_legs)
}

pub(super) fn head(tree: &Tree, parts: &PartJoints) -> Option<usize> {
    let hips = parts.needed(Part::Hips);
    let named = (0..tree.len()).filter(|&joint| {
        let words = &tree.words[joint];
        tree.is_bone[joint]
            && words.side.is_none()
            && words.ends_with("head")
            && parts.part_of(joint).is_none()
    });
    let is_loose = |joint: usize| !tree.skeleton.is_beneath(joint, hips);
    let named = named.filter(|&joint| tree.moves_mesh[joint] || !is_loose(joint));
    named.take(16).min_by_key(|&joint| is_loose(joint)).or_else(|| head_by_shape(tree, parts))
}

/// Above the arms, the first joint that has several bones on it, or else the one that moves most of the mesh.
fn head_by_shape(tree: &Tree, parts: &PartJoints) -> Option<usize> {
    let rest = Posture::at_rest(tree, parts);
    let (hips, [left, right]) = (parts.needed(Part::Hips), parts.both(Bone::UpperArm));
    let limbs = [parts.both(Bone::UpperArm), parts.both(Bone::UpperLeg)].concat();
    let chest = tree.common_ancestor(left, right).filter(|&chest| tree.skeleton.is_beneath(chest, hips));
    let (shoulders, up) = (rest.middle(Bone::UpperArm), rest.back());
    let height = |joint: usize| (tree.at(joint) - shoulders).dot(up);
    let mut holds_limb = vec![false; tree.len()];
    for limb in limbs {
        let side_branch = tree.skeleton.at_and_above(limb);
        side_branch
            .take_while(|&joint| Some(joint) != chest && joint != hips)
            .for_each(|joint| holds_limb[joint] = true);
    }
    let mut top: Vec<f64> = (0..tree.len()).map(height).collect();
    for joint in (0..tree.len()).rev() {
        top[joint] = tree.bones_beneath(joint).map(|child| top[child]).fold(top[joint], f64::max);
    }
    let higher = |&joint: &usize| {
        tree.bones_beneath(joint)
            .filter(|&child| !holds_limb[child])
            .max_by(|&a, &b| top[a].total_cmp(&top[b]))
    };
    let line: Vec<usize> = std::iter::successors(Some(chest.unwrap_or(hips)), higher).skip(1).collect();
    let is_neck = |&joint: &usize| chest.is_some() || height(joint) > 0.0;
    let line = &line[line.iter().position(is_neck)?..];
    let heaviest = line
        .iter()
        .filter_map(|&joint| Some((joint, tree.flesh[joint]?.weight)))
        .max_by(|a, b| a.1.total_cmp(&b.1));
    let fork = line.iter().copied().find(|&joint| tree.bones_beneath(joint).count() > 1);
    let last = match *line {
        // Rigify's head is the last joint of its spine. With no such sign, a third joint is the top of the skull.
        [.., _, head, top] if !tree.words[top].ends_with("spine") => head,
        _ => line[line.len() - 1],
    };
    Some(fork.or(heaviest.map(|(joint, _)| joint)).unwrap_or(last))
}

/// The joints for the spine, chest, upper chest and neck.
pub(super) fn back_and_neck(tree: &Tree, parts: &PartJoints) -> [Option<usize>; 4] {
    let (hips, [left, right]) = (parts.needed(Part::Hips), parts.both(Bone::UpperArm));
    let fork = tree.common_ancestor(left, right);
    let head = parts[Part::Head].filter(|&head| tree.skeleton.is_beneath(head, hips));
    let mut line = head.or(fork).map_or(Vec::new(), |top| tree.skeleton.line_from(hips, top));
    line.retain(|&joint| Some(joint) != head && !tree.skeleton.joints()[joint].is_scale_helper());
    let rest = Posture::at_rest(tree, parts);
    let is_below_arms =
        |&joint: &usize| (tree.at(joint) - rest.middle(Bone::UpperArm)).dot(rest.back()) < 0.0;
    let to_arms = line.iter().position(|&joint| Some(joint) == fork).or(line.iter().rposition(is_below_arms));
    // Biped hangs its arms from the neck.
    let to_neck = line.iter().position(|&joint| tree.words[joint].ends_with("neck")).unwrap_or(line.len());
    let (back, neck) = line.split_at(to_arms.map_or(0, |last| last + 1).min(to_neck));
    let [spine, chest, upper_chest] = match *back {
        [] => [None; 3],
        [spine] => [Some(spine), None, None],
        [spine, chest] => [Some(spine), Some(chest), None],
        [spine, .., top] => [Some(spine), Some(back[back.len() / 2]), Some(top)],
    };
    [spine, chest, upper_chest, neck.first().copied()]
}

/// The collar bone: by its name, or else the joint between the trunk and the arm.
pub(super) fn shoulder(tree: &Tree, parts: &PartJoints, side: BodySide) -> Option<usize> {
    let [arm, other] = [side, side.other()].map(|side| parts.needed(Part::Limb(side, Bone::UpperArm)));
    let own_side = tree.words[arm].side;
    let is_named = |joint: usize| {
        own_side.is_some()
            && tree.words[joint].side == own_side
            && tree.words[joint].ends_with_any(&SHOULDER_NAMES)
    };
    let between =
        tree.common_ancestor(arm, other).map_or(Vec::new(), |fork| tree.skeleton.line_from(fork, arm));
    let between = || between.iter().copied().filter(|&joint| joint != arm && tree.is_bone[joint]);
    let is_loose = |joint: usize| {
        tree.is_bone[joint] && tree.moves_mesh[joint] && joint != arm && !tree.skeleton.is_beneath(joint, arm)
    };
    between()
        .find(|&joint| is_named(joint))
        .or_else(|| between().next())
        .or_else(|| (0..tree.len()).find(|&joint| is_named(joint) && is_loose(joint)))
}
