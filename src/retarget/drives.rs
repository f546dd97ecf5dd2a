//! Decides what drives each joint of one humanoid from another's pose.

use std::collections::HashMap;

use glam::DVec3;

use super::body::Body;
use super::matching::plain_name;
use super::t_pose;
use crate::humanoid::part::{Bone, FINGERS, LIMBS, Part, THUMB};

/// A root rests within this share of a leg's length of the floor.
const ON_THE_FLOOR: f64 = 0.7;
/// A point is within a bone if it is this share of the bone's length from it.
const WITHIN_A_BONE: f64 = 0.12;

/// One joint of the target.
pub(super) struct Drive {
    pub joint: usize,
    pub reading: Reading,
    /// The driven joint that it keeps its place on, which comes earlier. The hips and the root have none.
    pub anchor: Option<usize>,
    /// The hierarchy alone would not keep it there, so it needs a track of translations.
    pub is_placed: bool,
}

/// What a joint takes from the source, whose joints these are.
#[derive(Clone, Copy)]
pub(super) enum Reading {
    /// That joint's turn.
    Joint(usize),
    /// The same, swung so that the bone points at the joint `towards`, as that may slide.
    Bone { joint: usize, along: DVec3, towards: usize },
    /// A share of the way from the first joint's turn to the second's.
    Between(usize, usize, f64),
    /// That joint's turn, and its shift from where `parent` would carry it.
    Namesake { joint: usize, parent: usize },
    /// That joint's travel.
    Root(usize),
    /// Nothing: it is rigid on its anchor.
    Carried,
}

/// Each anchor comes before what it carries.
pub(super) fn plan(source: &Body, target: &Body) -> Vec<Drive> {
    let count = target.tree.len();
    let mut plan =
        Plan { source, target, drives: Vec::new(), is_driven: vec![false; count], twins: vec![None; count] };
    let [their_hips, our_hips] = [source, target].map(|body| body.back[0]);
    plan.add(our_hips, Reading::Joint(their_hips), None);
    if let (Some(theirs), Some(ours)) = (root(source), root(target)) {
        plan.add(ours, Reading::Root(theirs), None);
    }
    plan.add_line(&source.back, &target.back);
    plan.add_line(&source.neck, &target.neck);
    for (part, joint) in target.parts.iter().filter(|(part, _)| !part.is_in_trunk()) {
        let anchor = part.parent().map(|parent| target.parts.at_or_above(parent));
        plan.add(joint, reading(source, part), anchor);
    }
    if source.rest().is_neutral() && target.rest().is_neutral() {
        plan.add_namesakes();
    }
    plan.add_twist_links();
    plan.add_strays();
    plan.finish()
}

/// The joint on the floor that the hips hang from.
fn root(body: &Body) -> Option<usize> {
    let depth =
        |joint: usize| (body.rest().middle(Bone::UpperLeg) - body.tree.at(joint)).dot(body.ground.up());
    body.tree.skeleton.ancestors(body.back[0]).find(|&joint| depth(joint) > ON_THE_FLOOR * body.leg_length)
}

fn reading(source: &Body, part: Part) -> Reading {
    if let Part::Finger(side, finger, joint) = part {
        // A mitten's one finger drives them all, and a finger of two joints drives one of three.
        let alike = (0..FINGERS).filter(|&other| (other == THUMB) == (finger == THUMB));
        let present = alike.filter(|&other| source.parts[Part::Finger(side, other, 0)].is_some());
        let nearest = present.min_by_key(|other| other.abs_diff(finger));
        let joint = nearest.map(|nearest| source.parts.at_or_above(Part::Finger(side, nearest, joint)));
        return joint.map_or(Reading::Carried, Reading::Joint);
    }
    let joint = source.parts.at_or_above(part);
    match (t_pose::direction(part), source.parts.next(part)) {
        (Some(along), Some(towards)) => Reading::Bone { joint, along, towards },
        _ => Reading::Joint(joint),
    }
}

struct Plan<'a> {
    source: &'a Body<'a>,
    target: &'a Body<'a>,
    drives: Vec<Drive>,
    /// These two are by the target's joints. A twin is the source's joint that is the same thing.
    is_driven: Vec<bool>,
    twins: Vec<Option<usize>>,
}

impl Plan<'_> {
    fn add(&mut self, joint: usize, reading: Reading, anchor: Option<usize>) {
        if !std::mem::replace(&mut self.is_driven[joint], true) {
            self.twins[joint] = match reading {
                Reading::Joint(twin) | Reading::Root(twin) => Some(twin),
                Reading::Bone { joint, .. } | Reading::Namesake { joint, .. } => Some(joint),
                Reading::Between(..) | Reading::Carried => None,
            };
            self.drives.push(Drive { joint, reading, anchor, is_placed: false });
        }
    }

    /// A back or a neck of any number of joints, after its first. The last ones turn alike, and each of the others
    /// takes the turn that the source has as far along.
    fn add_line(&mut self, theirs: &[usize], ours: &[usize]) {
        let (their_shares, our_shares) = (shares(self.source, theirs), shares(self.target, ours));
        for index in 1..ours.len() {
            let next =
                their_shares.iter().position(|&share| share > our_shares[index]).filter(|&next| next > 0);
            let reading = match next {
                _ if theirs.len() == ours.len() => Reading::Joint(theirs[index]),
                Some(next) => {
                    let [from, to] = [their_shares[next - 1], their_shares[next]];
                    Reading::Between(theirs[next - 1], theirs[next], (our_shares[index] - from) / (to - from))
                }
                None => Reading::Joint(theirs[theirs.len() - 1]),
            };
            self.add(ours[index], reading, Some(ours[index - 1]));
        }
    }

    /// Joints that are no parts, but have the same name on the same joint in both: twist bones, sockets and capes.
    fn add_namesakes(&mut self) {
        let (theirs, ours) = (self.source.tree, self.target.tree);
        let is_free = |joint: usize| {
            let source = self.source;
            source.parts.part_of(joint).is_none()
                && !source.back.contains(&joint)
                && !source.neck.contains(&joint)
        };
        let mut is_above_hips = vec![false; ours.len()];
        ours.skeleton.ancestors(self.target.back[0]).for_each(|joint| is_above_hips[joint] = true);
        let mut named = HashMap::new();
        for joint in (0..theirs.len()).filter(|&joint| !theirs.name(joint).is_empty() && is_free(joint)) {
            named.entry((theirs.parent(joint), plain_name(theirs.name(joint)))).or_insert(joint);
        }
        for joint in (0..ours.len()).filter(|&joint| !is_above_hips[joint]) {
            let Some((anchor, parent)) = ours.parent(joint).and_then(|own| Some((own, self.twins[own]?)))
            else {
                continue;
            };
            if let Some(&twin) = named.get(&(Some(parent), plain_name(ours.name(joint)))) {
                self.add(joint, Reading::Namesake { joint: twin, parent }, Some(anchor));
            }
        }
    }

    /// A bone that lies within a limb's bone and hangs beside it, as Biped's twist links do, rides on that one.
    fn add_twist_links(&mut self) {
        let (tree, rest) = (self.target.tree, self.target.rest());
        for (side, limb) in LIMBS {
            for (bone, ends) in limb.into_iter().zip(rest.limb(side, limb).windows(2)) {
                let bone = self.target.parts.needed(Part::Limb(side, bone));
                let siblings = tree.parent(bone).map_or(&[][..], |parent| &tree.children[parent]);
                let is_within = |point: DVec3| {
                    let (way, offset) = (ends[1] - ends[0], point - ends[0]);
                    let along = (offset.dot(way) / way.length_squared()).clamp(0.0, 1.05);
                    offset.distance(way * along) < WITHIN_A_BONE * way.length()
                };
                for &joint in siblings.iter().filter(|&&joint| tree.is_bone[joint]) {
                    let end = rest.bone_end(joint).unwrap_or(tree.at(joint));
                    let has_left_the_start =
                        end.distance(ends[0]) > WITHIN_A_BONE * ends[0].distance(ends[1]);
                    let holds_parts =
                        || self.target.parts.iter().any(|(_, part)| tree.skeleton.is_beneath(part, joint));
                    if is_within(tree.at(joint)) && is_within(end) && has_left_the_start && !holds_parts() {
                        self.add(joint, Reading::Carried, Some(bone));
                    }
                }
            }
        }
    }

    /// A bone that has vertices and hangs from nothing that moves, as some of Rigify's do, rides on the nearest part.
    fn add_strays(&mut self) {
        let (tree, parts) = (self.target.tree, self.target.parts);
        let mut is_attached = vec![false; tree.len()];
        for drive in self.drives.iter().filter(|drive| !matches!(drive.reading, Reading::Root(_))) {
            is_attached[drive.joint] = true;
        }
        let mut holds_parts = is_attached.clone();
        for (joint, parent) in (0..tree.len()).rev().filter_map(|joint| Some((joint, tree.parent(joint)?))) {
            holds_parts[parent] |= holds_parts[joint];
        }
        for joint in 0..tree.len() {
            is_attached[joint] |= tree.parent(joint).is_some_and(|parent| is_attached[parent]);
            let is_stray = tree.is_bone[joint] && !is_attached[joint] && !holds_parts[joint];
            let Some(flesh) = tree.flesh[joint].filter(|_| is_stray) else { continue };
            let middle = tree.rest[joint].transform_point3(flesh.middle);
            let distance = |part: usize| {
                tree.at(part)
                    .midpoint(self.target.rest().bone_end(part).unwrap_or(tree.at(part)))
                    .distance(middle)
            };
            let nearest =
                parts.iter().map(|(_, part)| part).min_by(|&a, &b| distance(a).total_cmp(&distance(b)));
            if let Some(nearest) = nearest.filter(|&part| distance(part) < 0.5 * self.target.leg_length) {
                self.add(joint, Reading::Carried, Some(nearest));
                is_attached[joint] = true;
            }
        }
    }

    /// Anchors each joint on any namesakes between it and its part, and puts every anchor before what it carries.
    fn finish(mut self) -> Vec<Drive> {
        let tree = self.target.tree;
        let mut is_namesake = vec![false; tree.len()];
        for drive in &self.drives {
            is_namesake[drive.joint] = matches!(drive.reading, Reading::Namesake { .. });
        }
        let mut driven_above = vec![None; tree.len()];
        for (joint, parent) in (0..tree.len()).filter_map(|joint| Some((joint, tree.parent(joint)?))) {
            driven_above[joint] = if self.is_driven[parent] { Some(parent) } else { driven_above[parent] };
        }
        let (mut anchors, mut has_joint_within) = (vec![None; tree.len()], vec![false; tree.len()]);
        for drive in &mut self.drives {
            let above = driven_above[drive.joint];
            let part_above = || {
                std::iter::successors(above, |&joint| driven_above[joint]).find(|&joint| !is_namesake[joint])
            };
            match drive
                .anchor
                .filter(|_| !is_namesake[drive.joint])
                .filter(|&part| part_above() == Some(part))
            {
                Some(part) => {
                    has_joint_within[part] |= above != Some(part);
                    drive.anchor = above;
                }
                None => drive.is_placed = true,
            }
            anchors[drive.joint] = drive.anchor;
        }
        for drive in self.drives.iter_mut().filter(|drive| has_joint_within[drive.joint]) {
            // That joint aims the rest of the bone, as it does in the source.
            if let Reading::Bone { joint, .. } = drive.reading {
                drive.reading = Reading::Joint(joint);
            }
        }
        self.drives
            .sort_by_cached_key(|drive| std::iter::successors(drive.anchor, |&joint| anchors[joint]).count());
        self.drives
    }
}

/// How far along a line of joints each one is, from 0 to 1.
fn shares(body: &Body, line: &[usize]) -> Vec<f64> {
    let mut along = vec![0.0];
    // Joints may coincide, and still each takes its part of a bend.
    let lengths =
        line.windows(2).map(|pair| body.tree.distance(pair[0], pair[1]).max(0.02 * body.leg_length));
    lengths.for_each(|length| along.push(along[along.len() - 1] + length));
    let whole = along[along.len() - 1].max(f64::MIN_POSITIVE);
    along.into_iter().map(|length| length / whole).collect()
}
