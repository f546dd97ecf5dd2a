//! Finds a skeleton's plane of symmetry, and each joint's partner across it.

use glam::{DMat3, DVec3};

use super::t_pose::snapped;
use crate::base::exact;
use crate::humanoid::tree::Tree;
use crate::humanoid::words::other_side;

/// Two joints with no names to go by are partners if they are within this share of their own size of each other's
/// reflection.
const SAME_PLACE: f64 = 0.15;
/// Of one joint's children, only this many are compared by their places.
const MOST_COMPARED: usize = 256;

/// A pose, as each joint's axes in one space, and what follows from them.
pub(super) struct Shape<'a> {
    tree: &'a Tree<'a>,
    pub axes: Vec<DMat3>,
    places: Vec<DVec3>,
    /// For each joint, the middle of it and all beneath it, and how many those are.
    branches: Vec<(DVec3, usize)>,
}

impl<'a> Shape<'a> {
    pub fn new(tree: &'a Tree<'a>, axes: Vec<DMat3>) -> Self {
        let mut places: Vec<DVec3> = Vec::new();
        for joint in tree.skeleton.joints() {
            let offset = exact::vector(joint.rest.translation);
            places.push(joint.parent.map_or(offset, |parent| places[parent] + axes[parent] * offset));
        }
        let mut sums: Vec<(DVec3, usize)> = places.iter().map(|&place| (place, 1)).collect();
        // Props hang on one side, and are no part of the shape.
        for joint in (0..tree.len()).rev().filter(|&joint| tree.is_bone[joint]) {
            if let Some(parent) = tree.parent(joint) {
                sums[parent] = (sums[parent].0 + sums[joint].0, sums[parent].1 + sums[joint].1);
            }
        }
        let branches = sums.into_iter().map(|(sum, count)| (sum / count as f64, count)).collect();
        Self { tree, axes, places, branches }
    }

    /// Across the largest two branches that leave one joint and are alike; +X if there are none.
    pub fn normal(&self) -> DVec3 {
        let mut best = ((false, 0), DVec3::X);
        for (parent, children) in self.tree.children.iter().enumerate() {
            let children = &children[..children.len().min(MOST_COMPARED / 8)];
            for (index, &a) in children.iter().enumerate() {
                for &b in &children[index + 1..] {
                    let ((first, count), (second, other_count)) = (self.branches[a], self.branches[b]);
                    let [near, far] = [first, second].map(|middle| middle.distance(self.places[parent]));
                    let is_alike = count == other_count && (near - far).abs() <= SAME_PLACE * near;
                    let score = (self.tree.words[a].is_opposite(&self.tree.words[b]), count);
                    let across =
                        (first - second).try_normalize().filter(|_| score > best.0 && (score.0 || is_alike));
                    // Where the branches start shows the plane even if they are posed.
                    let starts = (self.places[a] - self.places[b]).try_normalize();
                    best = across.map_or(best, |across| (score, starts.unwrap_or(across)));
                }
            }
        }
        let axis = snapped(best.1);
        if axis.dot(best.1) > 0.98 { axis } else { best.1 }
    }

    /// Each joint's partner, which on the plane is itself. One that has nothing across from it has none.
    pub fn partners(&self, normal: DVec3) -> Vec<Option<usize>> {
        let (tree, mut partners) = (self.tree, vec![None; self.tree.len()]);
        let roots: Vec<usize> = (0..tree.len()).filter(|&joint| tree.parent(joint).is_none()).collect();
        self.pair([&roots, &roots], [DVec3::ZERO; 2], normal, &mut partners);
        for joint in 0..tree.len() {
            if let Some(other) = partners[joint].filter(|&other| other >= joint) {
                let children = [joint, other].map(|parent| &tree.children[parent][..]);
                self.pair(children, [joint, other].map(|parent| self.places[parent]), normal, &mut partners);
            }
        }
        partners
    }

    /// Pairs the children of two partners, which are at `origins`.
    fn pair(
        &self,
        [these, those]: [&[usize]; 2],
        origins: [DVec3; 2],
        normal: DVec3,
        partners: &mut [Option<usize>],
    ) {
        let tree = self.tree;
        let mut link = |a: usize, b: usize| {
            if partners[a].is_none() && partners[b].is_none() {
                (partners[a], partners[b]) = (Some(b), Some(a));
            }
        };
        let by_name: std::collections::HashMap<&str, usize> =
            those.iter().rev().map(|&joint| (tree.name(joint), joint)).collect();
        let mut pairs = Vec::new();
        for (index, &a) in these.iter().enumerate() {
            let swapped = other_side(tree.name(a));
            let named = by_name.get(swapped.as_str()).filter(|_| swapped != tree.name(a));
            let compared = if index < MOST_COMPARED { &those[..those.len().min(MOST_COMPARED)] } else { &[] };
            for &b in compared.iter().chain(named) {
                let offsets = |joint: usize, origin: DVec3| {
                    [self.places[joint], self.branches[joint].0].map(|place| place - origin)
                };
                let (own, other) = (offsets(a, origins[0]), offsets(b, origins[1]));
                let gap: f64 =
                    own.iter().zip(other).map(|(own, other)| own.reflect(normal).distance(other)).sum();
                let gap = gap / (own[0].length() + own[1].length()).max(f64::MIN_POSITIVE);
                // Some exporters number every joint, so that names differ by more than their sides.
                let is_named = named == Some(&b) || tree.words[a].is_opposite(&tree.words[b]);
                let is_alike = gap <= SAME_PLACE && tree.is_bone[a] == tree.is_bone[b];
                if is_named || is_alike {
                    pairs.push(((named != Some(&b), !is_named), gap, a, b));
                }
            }
        }
        pairs.sort_by(|x, y| x.0.cmp(&y.0).then(x.1.total_cmp(&y.1)).then((x.2 != x.3).cmp(&(y.2 != y.3))));
        pairs.into_iter().for_each(|(_, _, a, b)| link(a, b));
        if these == those {
            these.iter().for_each(|&joint| link(joint, joint));
        }
    }

    /// Whether a joint holds two partners and is not half way between them, as Unreal's `ik_hand_gun` is at one hand.
    pub fn is_beside_its_pair(&self, joint: usize, partners: &[Option<usize>], normal: DVec3) -> bool {
        let across = |other: usize| (self.places[other] - self.places[joint]).dot(normal);
        let pairs = self.tree.children[joint].iter().filter_map(|&child| Some((child, partners[child]?)));
        let mut pairs = pairs.filter(|&(child, other)| partners[joint] == Some(joint) && child != other);
        pairs.any(|(a, b)| (across(a) + across(b)).abs() > 0.5 * (across(a) - across(b)).abs())
    }

    /// The most that a bone points away from its partner's reflection, in radians.
    pub fn lopsidedness(&self, partners: &[Option<usize>], normal: DVec3) -> f64 {
        let bone = |joint: usize| Some(self.places[joint] - self.places[self.tree.parent(joint)?]);
        let pairs = partners
            .iter()
            .enumerate()
            .filter(|&(joint, partner)| self.tree.is_bone[joint] && *partner != Some(joint));
        let angles = pairs.filter_map(|(joint, &partner)| {
            Some(crate::humanoid::posture::angle(bone(joint)?.reflect(normal), bone(partner?)?))
        });
        angles.fold(0.0, f64::max)
    }
}
