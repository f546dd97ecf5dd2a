//! Finds arms and legs where names say nothing: two pairs of chains of equal length, one pair above the other.

use super::tree::Tree;

/// Two chains are a pair if the shorter has this share of the longer's length.
const SAME_LENGTH: f64 = 0.9;
/// The shorter pair of limbs has at least this share of the longer's length.
const SHORTEST_LIMB: f64 = 0.3;
/// The back is at most this many times as long as a limb, so that fingers are not taken for limbs.
const LONGEST_BACK: f64 = 2.0;
/// Only this many children of a joint, pairs of chains, and joints of a chain are compared.
const MOST_COMPARED: usize = 12;
/// What comes before a limb's two bones, and what comes after, are seldom more than these shares of their length.
const USUAL_COLLAR: f64 = 0.45;
const USUAL_HIP: f64 = 0.25;
const USUAL_END: f64 = 0.45;
/// A limb starts at least this share of its length away from where the pair forks.
const OFF_CENTRE: f64 = 0.05;
/// What it costs to take a joint for a twist joint within a bone.
const TWIST_COST: f64 = 0.15;

/// Two limbs, in no order of side. Each is its upper bone, its lower bone and its end.
pub(super) type LimbPair = [[Option<usize>; 3]; 2];

/// Two chains that leave one joint.
#[derive(Clone, Copy)]
struct Fork {
    joint: usize,
    starts: [usize; 2],
    length: f64,
}

/// The arms and the legs.
pub(super) fn find(tree: &Tree) -> Option<[LimbPair; 2]> {
    let mut forks: Vec<Fork> = (0..tree.len()).flat_map(|joint| forks_at(tree, joint)).collect();
    forks.sort_by(|a, b| b.length.total_cmp(&a.length));
    forks.truncate(MOST_COMPARED);
    let pairs = forks.iter().flat_map(|arms| forks.iter().map(move |legs| (arms, legs)));
    let bodies = pairs.filter(|(arms, legs)| is_body(tree, arms, legs));
    // The first of equals, for the same answer whatever comes later.
    let (arms, legs) =
        bodies.min_by(|a, b| (b.0.length * b.1.length).total_cmp(&(a.0.length * a.1.length)))?;
    Some(
        [(arms, USUAL_COLLAR), (legs, USUAL_HIP)]
            .map(|(fork, lead)| fork.starts.map(|start| limb(tree, fork.joint, start, lead))),
    )
}

fn forks_at(tree: &Tree, joint: usize) -> Vec<Fork> {
    let mut starts: Vec<usize> =
        tree.bones_beneath(joint).filter(|&child| tree.next_bone(child).is_some()).collect();
    starts.sort_by(|&a, &b| tree.reach(b).total_cmp(&tree.reach(a)));
    starts.truncate(MOST_COMPARED);
    let shape = |start: usize| (tree.chain(start).take(MOST_COMPARED).count(), tree.reach(start));
    let own_length = |start: usize| tree.reach(start) - tree.distance(start, joint);
    let mut forks = Vec::new();
    for (index, &first) in starts.iter().enumerate() {
        let (joints, reach) = shape(first);
        // One hand may hold a prop that the other lacks.
        let is_twin = |&&second: &&usize| {
            shape(second).0.abs_diff(joints) <= 1 && shape(second).1 >= SAME_LENGTH * reach
        };
        let twins = starts[index + 1..].iter().filter(is_twin);
        let twin = twins.min_by(|&&a, &&b| {
            let gap = |second: usize| (tree.distance(first, joint) - tree.distance(second, joint)).abs();
            gap(a).total_cmp(&gap(b))
        });
        forks.extend(twin.map(|&second| Fork { joint, starts: [first, second], length: own_length(second) }));
    }
    forks
}

/// Whether there is a back between the two, and a neck beside the arms.
fn is_body(tree: &Tree, arms: &Fork, legs: &Fork) -> bool {
    let is_within = |inner: &Fork, outer: &Fork| {
        outer.starts.iter().any(|&start| inner.joint == start || tree.skeleton.is_beneath(inner.joint, start))
    };
    let Some(root) = tree.common_ancestor(arms.joint, legs.joint) else { return false };
    tree.distance(legs.joint, root) < tree.distance(arms.joint, root)
        && !is_within(arms, legs)
        && !is_within(legs, arms)
        && tree.bones_beneath(arms.joint).any(|child| !arms.starts.contains(&child))
        && tree.distance(arms.joint, legs.joint) <= LONGEST_BACK * arms.length.max(legs.length)
        && arms.length.min(legs.length) >= SHORTEST_LIMB * arms.length.max(legs.length)
}

/// The three joints of a chain that make two long, straight bones of about one length.
fn limb(tree: &Tree, fork: usize, start: usize, usual_lead: f64) -> [Option<usize>; 3] {
    let chain: Vec<usize> = tree.chain(start).take(MOST_COMPARED).collect();
    let mut along = vec![0.0];
    chain.windows(2).for_each(|pair| along.push(along[along.len() - 1] + tree.distance(pair[0], pair[1])));
    let bend = |index: usize| {
        let [before, here, after] = [index - 1, index, index + 1].map(|index| tree.at(chain[index]));
        super::posture::angle(here - before, after - here)
    };
    let cost = |[upper, lower, end]: [usize; 3]| {
        let (first, second) = (along[lower] - along[upper], along[end] - along[lower]);
        let excess = |length: f64, usual: f64| 2.0 * (length / (first + second) - usual).max(0.0);
        let twists = (upper + 1..end).filter(|&index| index != lower);
        libm::log(first / second).abs()
            + f64::from(tree.distance(chain[upper], fork) < OFF_CENTRE * (first + second))
            + excess(along[upper], usual_lead)
            + excess(along[chain.len() - 1] - along[end], USUAL_END)
            + twists.map(|index| TWIST_COST + bend(index)).sum::<f64>()
    };
    let triples = (2..chain.len())
        .flat_map(|end| (1..end).flat_map(move |lower| (0..lower).map(move |upper| [upper, lower, end])));
    let costed = triples.map(|triple| (cost(triple), triple)).filter(|(cost, _)| cost.is_finite());
    let best = costed.min_by(|a, b| a.0.total_cmp(&b.0)).map_or([0, 1, 2], |(_, triple)| triple);
    best.map(|index| chain.get(index).copied())
}
