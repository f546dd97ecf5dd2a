//! Finds an arm or a leg by its joints' names.
//!
//! Conventions disagree: `leg` is a shin to Mixamo and a thigh to others, and `shoulder` is a collar bone or an upper
//! arm. So each bone has several names, and the three that make the best limb together are taken.

use super::part::{ARM, BodySide, Bone};
use super::tree::Tree;

/// For the upper bone, the lower bone and the end: the names that it goes by, the surest first.
const ARM_NAMES: [&[&str]; 3] = [
    &["upperarm", "uparm", "armupper", "humerus", "bicep", "arm", "shldr", "shoulder"],
    &["lowerarm", "forearm", "lowarm", "loarm", "armlower", "radius", "elbow", "arm"],
    &["hand", "wrist"],
];
const LEG_NAMES: [&[&str]; 3] = [
    &["upperleg", "upleg", "legupper", "thigh", "femur", "leg", "hip"],
    &["lowerleg", "lowleg", "loleg", "leglower", "calf", "shin", "tibia", "knee", "leg"],
    &["foot", "ankle"],
];
/// Only this many joints are tried as each bone.
const MOST_TRIED: usize = 8;

#[derive(Clone, Copy)]
struct Candidate {
    joint: usize,
    name: &'static str,
    /// Where the name is in its list.
    doubt: usize,
}

/// The upper bone, the lower bone and the end, as far as names tell.
pub(super) fn find(tree: &Tree, side: BodySide, limb: [Bone; 3]) -> [Option<usize>; 3] {
    let names = if limb == ARM { ARM_NAMES } else { LEG_NAMES };
    let [uppers, lowers, ends] = names.map(|own| candidates(tree, side, own, names));
    let ends: Vec<Option<Candidate>> = ends.into_iter().map(Some).chain([None]).collect();
    let mut limbs = Vec::new();
    for (&upper, &lower) in uppers.iter().flat_map(|upper| lowers.iter().map(move |lower| (upper, lower))) {
        let is_in_order = upper.joint != lower.joint && !tree.skeleton.is_beneath(upper.joint, lower.joint);
        // Bones that are only numbered could be any of the limb's, unless its end has a name.
        let ends = ends.iter().filter(|end| is_in_order && (end.is_some() || upper.name != lower.name));
        limbs.extend(ends.map(|&end| (cost(tree, upper, lower, end), [Some(upper), Some(lower), end])));
    }
    let best = limbs.into_iter().min_by(|a, b| a.0.0.cmp(&b.0.0).then(a.0.1.total_cmp(&b.0.1)));
    let [upper, lower, end] = best.map_or([None; 3], |(_, limb)| limb.map(|bone| Some(bone?.joint)));
    [upper, lower, lower.zip(end).map(|(lower, end)| true_end(tree, lower, end))]
}

/// After an ankle or a wrist, SMPL and Kinect call the toes `foot` and the palm `hand`. But where a hand carries
/// more, or is at the wrist itself, it is the wrist that is the helper.
fn true_end(tree: &Tree, lower: usize, end: usize) -> usize {
    let is_true_end = |&joint: &usize| {
        let is_palm = || {
            tree.distance(joint, end) > 0.0 && !tree.children[end].iter().any(|&child| tree.is_bone[child])
        };
        tree.words[joint].ends_with("ankle") || (tree.words[joint].ends_with("wrist") && is_palm())
    };
    tree.skeleton.line_from(lower, end).into_iter().find(is_true_end).unwrap_or(end)
}

fn candidates(tree: &Tree, side: BodySide, own: &[&str], all: [&[&'static str]; 3]) -> Vec<Candidate> {
    let on_side =
        (0..tree.len()).filter(|&joint| tree.is_bone[joint] && tree.words[joint].side == Some(side));
    let named = on_side.filter_map(|joint| {
        // The longest name counts, so that a `ForeArm` is no `arm`.
        let names = all.into_iter().flatten().filter(|name| tree.words[joint].ends_with(name));
        let name = *names.max_by_key(|name| name.len())?;
        Some(Candidate { joint, name, doubt: own.iter().position(|&other| other == name)? })
    });
    let mut candidates: Vec<Candidate> = named.collect();
    candidates.sort_by_key(|candidate| !tree.moves_mesh[candidate.joint]);
    candidates.truncate(MOST_TRIED);
    candidates
}

/// What speaks against a limb, the gravest first; and then how unequal its two bones are.
fn cost(tree: &Tree, upper: Candidate, lower: Candidate, end: Option<Candidate>) -> ([usize; 4], f64) {
    let is_joined = |above: Candidate, below: Candidate| tree.skeleton.is_beneath(below.joint, above.joint);
    let is_control = |bone: Candidate| !tree.moves_mesh[bone.joint];
    let bones = || [upper, lower].into_iter().chain(end);
    // An end that hangs elsewhere is the limb's if it moves the mesh, as a foot that IK has left behind does.
    let end_cost = match end {
        Some(end) if is_joined(lower, end) => 0,
        Some(end) if !is_control(end) && !tree.words[end.joint].has_any(&["ik"]) => 1,
        None => 2,
        Some(_) => 3,
    };
    let faults = [
        usize::from(is_control(upper)) + usize::from(is_control(lower)),
        usize::from(!is_joined(upper, lower)),
        end_cost,
        bones().map(|bone| bone.doubt).sum(),
    ];
    let lengths =
        end.map(|end| [tree.distance(upper.joint, lower.joint), tree.distance(lower.joint, end.joint)]);
    (faults, lengths.map_or(0.0, |[a, b]| a.max(b) / a.min(b).max(f64::MIN_POSITIVE)))
}
