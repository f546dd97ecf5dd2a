//! Pairs the joints of two skeletons by name.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use crate::asset::{Asset, Joint};
use crate::base::error::Result;
use crate::base::names;

/// Past this many possible pairs of one name, they are paired in their order.
const MOST_COMPARED: usize = 4_096;

pub(super) struct Matches {
    /// For each joint of the source, the target's joint that it drives.
    pub targets: Vec<Option<usize>>,
    /// For each joint of the target, the source's joint that drives it.
    pub sources: Vec<Option<usize>>,
}

impl Matches {
    pub fn new(source: &Asset, target: &Asset, given: &BTreeMap<String, String>) -> Result<Self> {
        let (theirs, ours) = (Described::new(source), Described::new(target));
        let mut matches =
            Self { targets: vec![None; theirs.joints.len()], sources: vec![None; ours.joints.len()] };
        for (their_name, our_name) in given {
            let joint = target.find_bone(our_name)?;
            matches.pair(source.find_bone(their_name)?, joint);
        }
        let our_namesakes = ours.namesakes();
        for (name, sources) in theirs.namesakes() {
            let Some(targets) = our_namesakes.get(name) else { continue };
            let mut pairs: Vec<(usize, usize)> = if sources.len() * targets.len() <= MOST_COMPARED {
                sources.iter().flat_map(|&from| targets.iter().map(move |&to| (from, to))).collect()
            } else {
                sources.iter().copied().zip(targets.iter().copied()).collect()
            };
            let bones = match targets.iter().filter(|&&to| ours.is_bone[to]).count() {
                0 => targets.len(),
                some => some,
            };
            // Among namesakes, such as a bone and a mesh, the likeliest pair goes first.
            pairs.sort_by_cached_key(|&(from, to)| {
                Reverse((
                    u8::from(theirs.is_bone[from]) + u8::from(ours.is_bone[to]),
                    sources.len() > bones && theirs.is_used[from],
                    sources.len() > bones
                        && theirs.joints[from].parent.is_some_and(|parent| theirs.is_used[parent]),
                    theirs.parent_name(from) == ours.parent_name(to),
                    !theirs.child_names[from].is_disjoint(&ours.child_names[to]),
                    theirs.joints[from].name == ours.joints[to].name,
                ))
            });
            pairs.into_iter().for_each(|(from, to)| matches.pair(from, to));
        }
        let our_helpers = scale_helpers(ours.joints);
        for (joint, helper) in scale_helpers(theirs.joints).into_iter().enumerate() {
            if let (Some(from), Some(to)) =
                (helper, matches.targets[joint].and_then(|joint| our_helpers[joint]))
            {
                matches.pair(from, to);
            }
        }
        Ok(matches)
    }

    /// Unless either is taken.
    fn pair(&mut self, source: usize, target: usize) {
        if self.targets[source].is_none() && self.sources[target].is_none() {
            (self.targets[source], self.sources[target]) = (Some(target), Some(source));
        }
    }

    /// Each source joint with its target, in the target's order.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        self.sources.iter().enumerate().filter_map(|(target, &source)| Some((source?, target)))
    }
}

/// Each joint's scale helper, if it has one.
pub(super) fn scale_helpers(joints: &[Joint]) -> Vec<Option<usize>> {
    let mut helpers = vec![None; joints.len()];
    for (index, joint) in joints.iter().enumerate().filter(|(_, joint)| joint.is_scale_helper()) {
        joint.parent.into_iter().for_each(|parent| helpers[parent] = Some(index));
    }
    helpers
}

/// What tells a skeleton's joints apart.
struct Described<'a> {
    joints: &'a [Joint],
    names: Vec<String>,
    child_names: Vec<HashSet<String>>,
    is_bone: Vec<bool>,
    is_used: Vec<bool>,
}

impl<'a> Described<'a> {
    fn new(asset: &'a Asset) -> Self {
        let joints = asset.skeleton.joints();
        let names: Vec<String> = joints.iter().map(|joint| plain_name(&joint.name)).collect();
        let mut child_names = vec![HashSet::new(); joints.len()];
        for (joint, name) in joints.iter().zip(&names) {
            joint.parent.into_iter().for_each(|parent| _ = child_names[parent].insert(name.clone()));
        }
        let mut is_bone = asset.skinned_joints();
        for (joint, helper) in scale_helpers(joints).into_iter().enumerate() {
            is_bone[joint] |= helper.is_some_and(|helper| is_bone[helper]);
        }
        Self { joints, names, child_names, is_bone, is_used: asset.used_joints() }
    }

    fn parent_name(&self, joint: usize) -> Option<&str> {
        self.joints[joint].parent.map(|parent| self.names[parent].as_str())
    }

    /// The joints of each name. Scale helpers go by their parents.
    fn namesakes(&self) -> BTreeMap<&str, Vec<usize>> {
        let mut namesakes = BTreeMap::<_, Vec<usize>>::new();
        for (index, name) in self.names.iter().enumerate() {
            if !name.is_empty() && !self.joints[index].is_scale_helper() {
                namesakes.entry(name.as_str()).or_default().push(index);
            }
        }
        namesakes
    }
}

/// A name without its namespace, case and punctuation, unless that is all of it. Some exporters drop the colon of
/// `mixamorig1:`.
pub(super) fn plain_name(written: &str) -> String {
    let name = written.rsplit([':', '|']).next().unwrap_or(written).to_lowercase();
    let name =
        name.strip_prefix("mixamorig").map_or(&*name, |rest| rest.trim_start_matches(char::is_numeric));
    let plain = names::letters_and_digits(name);
    if plain.is_empty() { written.to_owned() } else { plain }
}
