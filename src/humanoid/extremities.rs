//! Finds the hands, feet, toes and fingers of a body whose limbs are known.

use super::part::{BodySide, Bone, FINGER_JOINTS, FINGERS, Part, PartJoints, THUMB};
use super::posture::Posture;
use super::tree::Tree;

const FINGER_NAMES: [&[&str]; FINGERS] = [
    &["thumb", "thumbfinger"],
    &["index", "indexfinger", "pointer"],
    &["middle", "middlefinger", "mid"],
    &["ring", "ringfinger"],
    &["little", "littlefinger", "pinky", "pinkie", "pinkyfinger"],
];
const TOE_NAMES: [&str; 4] = ["toe", "toes", "toebase", "ball"];
/// Words of joints that have a finger's name, and are none.
const NO_FINGER: [&str; 9] = ["toe", "foot", "twist", "ik", "ctrl", "control", "half", "bulge", "corrective"];
/// A bone is in the palm if it starts within this share of its end's distance from the wrist, and is this many times
/// as long as the next.
const IN_THE_PALM: f64 = 0.55;
const PALM_BONE: f64 = 1.3;
/// Only this many joints beneath a hand are searched.
const MOST_SEARCHED: usize = 256;

/// A hand or a foot with no name: the bone that goes on from the lower bone, unless several go on from there.
pub(super) fn end_of_limb(tree: &Tree, lower: usize) -> Option<usize> {
    let next = tree.next_bone(lower)?;
    let rivals = tree.bones_beneath(lower).filter(|&child| tree.reach(child) > 0.8 * tree.reach(next));
    (rivals.count() == 1).then_some(next)
}

pub(super) fn toes(tree: &Tree, foot: usize) -> Option<usize> {
    let bones = beneath(tree, foot).into_iter().filter(|&joint| tree.is_bone[joint]);
    let mut named = bones.filter(|&joint| tree.words[joint].ends_with_any(&TOE_NAMES));
    named.find(|&joint| !tree.words[joint].has_any(&["heel", "roll"])).or_else(|| tree.next_bone(foot))
}

/// Each finger's joints, from the thumb and from the hand.
pub(super) fn fingers(tree: &Tree, parts: &PartJoints, side: BodySide) -> [Vec<usize>; FINGERS] {
    let wrist = Posture::at_rest(tree, parts).limb(side, super::part::ARM)[2];
    let from_wrist = |joint: usize| tree.at(joint).distance(wrist);
    let beyond_palm = |chain: Vec<usize>| {
        let [first, second, third, ..] = chain[..] else { return chain };
        let is_long = tree.distance(first, second) > PALM_BONE * tree.distance(second, third);
        let is_in_palm = is_long && from_wrist(first) < IN_THE_PALM * from_wrist(second);
        chain[usize::from(is_in_palm)..].to_vec()
    };
    let forearm = parts.needed(Part::Limb(side, Bone::LowerArm));
    let mut fingers = FINGER_NAMES.map(|names| named_finger(tree, forearm, names));
    if let (true, Some(hand)) = (fingers.iter().all(Vec::is_empty), parts[Part::Limb(side, Bone::Hand)]) {
        let mut chains = chains(tree, hand);
        let knuckle = |chain: &Vec<usize>| beyond_palm(chain.clone())[0];
        // The thumb starts nearest to the wrist, and the others lie in a row from it.
        let nearest = (0..chains.len())
            .min_by(|&a, &b| from_wrist(knuckle(&chains[a])).total_cmp(&from_wrist(knuckle(&chains[b]))));
        if let (Some(nearest), 2..=FINGERS) = (nearest, chains.len()) {
            let (thumb, others) = (&chains.remove(nearest), &mut chains);
            let gap = |chain: &Vec<usize>| tree.distance(knuckle(chain), thumb[1]);
            others.sort_by(|a, b| gap(a).total_cmp(&gap(b)));
            fingers[THUMB].clone_from(thumb);
            fingers[1..=others.len()].clone_from_slice(others);
        }
    }
    for (finger, chain) in fingers.iter_mut().enumerate() {
        if finger != THUMB {
            *chain = beyond_palm(std::mem::take(chain));
        }
        chain.truncate(FINGER_JOINTS);
    }
    fingers
}

/// Rigify's fingers need not be beneath the arm, so those with its side in their names count too.
fn named_finger(tree: &Tree, forearm: usize, names: &[&str]) -> Vec<usize> {
    let side = tree.words[forearm].side;
    let is_named = |joint: usize| {
        let words = &tree.words[joint];
        tree.is_bone[joint] && words.has_any(names) && !words.has_any(&NO_FINGER) && !words.is_tip()
    };
    let is_loose = |&joint: &usize| {
        tree.name(joint).contains("DEF-") && side.is_some() && tree.words[joint].side == side
    };
    let mut joints = beneath(tree, forearm).into_iter().chain((0..tree.len()).filter(is_loose));
    let next = |&joint: &usize| {
        let named = tree.children[joint].iter().copied().filter(|&child| is_named(child));
        named.max_by(|&a, &b| tree.reach(a).total_cmp(&tree.reach(b)))
    };
    std::iter::successors(joints.find(|&joint| is_named(joint)), next).take(FINGER_JOINTS + 2).collect()
}

/// The lines of two or more bones beneath a hand that do not fork.
fn chains(tree: &Tree, hand: usize) -> Vec<Vec<usize>> {
    let is_bone = |joint: usize| tree.is_bone[joint] && tree.moves_mesh[joint];
    let ends =
        beneath(tree, hand).into_iter().filter(|&joint| is_bone(joint) && tree.next_bone(joint).is_none());
    let chains = ends.map(|end| {
        let above = tree
            .skeleton
            .ancestors(end)
            .take_while(|&joint| joint != hand && tree.bones_beneath(joint).count() == 1);
        let mut chain: Vec<usize> = [end].into_iter().chain(above).collect();
        chain.reverse();
        chain
    });
    chains.filter(|chain| chain.len() >= 2).collect()
}

/// The joints beneath one, the nearest in the hierarchy first.
fn beneath(tree: &Tree, joint: usize) -> Vec<usize> {
    let mut found = tree.children[joint].clone();
    let mut searched = 0;
    while searched < found.len().min(MOST_SEARCHED) {
        found.extend(&tree.children[found[searched]]);
        searched += 1;
    }
    found.truncate(MOST_SEARCHED);
    found
}
