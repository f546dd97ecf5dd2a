//! Finds how two files' spaces lie to each other, from their rest poses.
//!
//! A target joint's model matrix is to be `world * source * frames[joint]`. A bone's frame only undoes a change of
//! units. A node above the bones has whatever frame keeps it at its own rest pose.

use std::cmp::Reverse;

use glam::{DAffine3, DVec3};

use super::joint_tracks::JointTracks;
use super::matching::{Matches, scale_helpers};
use crate::asset::Asset;
use crate::base::exact;

/// The units that files come in, in metres.
const UNITS: [f64; 6] = [1.0, 0.1, 0.01, 0.001, 0.0254, 0.3048];
/// Bones whose lengths differ by a ratio this near to that of two units are in those units.
const SAME_RATIO: f64 = 1.01;
/// Two bodies in the same units may differ in size by this much, with no warning.
const SAME_BUILD: f64 = 1.5;
/// The top bone agrees with the target's if it rests within a tilt of this cosine, 45 degrees, and this share of
/// the skeleton's size in height.
const SAME_TILT: f64 = 0.7;
const SAME_HEIGHT: f64 = 0.35;
/// Of the nodes above the bones, only this many are tried as the armature.
const MOST_ABOVE: usize = 16;

pub(super) struct Alignment {
    /// From the source's model space to the target's.
    pub world: DAffine3,
    /// By target joint.
    pub frames: Vec<DAffine3>,
    /// The target's joints above its top bone.
    pub above: Vec<usize>,
}

/// One skeleton's rest pose in model space, and its top bone.
struct Rest<'a> {
    asset: &'a Asset,
    models: Vec<DAffine3>,
    top: usize,
}

impl<'a> Rest<'a> {
    fn new(asset: &'a Asset, top: usize) -> Self {
        Self { asset, models: asset.skeleton.rest_models(), top }
    }

    /// The spaces that the top bone might be meant to be in: its parent's first, and the model's last.
    fn spaces(&self, is_still: impl Fn(usize) -> bool) -> Vec<DAffine3> {
        let above: Vec<usize> = self.asset.skeleton.ancestors(self.top).collect();
        let still = above.iter().rev().take_while(|&&joint| is_still(joint)).count();
        let nearest = above[above.len() - still..].iter().take(MOST_ABOVE);
        nearest.map(|&joint| self.models[joint]).chain([DAffine3::IDENTITY]).collect()
    }

    /// How far a joint is from another, in the other's own units.
    fn length(&self, joint: usize, from: usize) -> f64 {
        self.models[joint].translation.distance(self.models[from].translation)
            / mean_scale(&self.models[from])
    }

    /// The model-space scale of the top bone; or of its parent, where the bone's own is animated.
    fn scale(&self, with_own: bool) -> f64 {
        let parent = self.asset.skeleton.joints()[self.top].parent;
        if with_own { Some(self.top) } else { parent }.map_or(1.0, |joint| mean_scale(&self.models[joint]))
    }
}

impl Alignment {
    /// Also gives a line for each thing that it had to guess.
    pub fn new(
        source: &Asset,
        target: &Asset,
        matches: &Matches,
        tracks: &JointTracks,
    ) -> (Self, Vec<String>) {
        let mut frames = vec![DAffine3::IDENTITY; matches.sources.len()];
        let Some([(their_top, our_top), first_bone]) = top_bones(source, target, matches, tracks) else {
            return (Self { world: DAffine3::IDENTITY, frames, above: Vec::new() }, Vec::new());
        };
        let (mut theirs, ours) = (Rest::new(source, their_top), Rest::new(target, our_top));
        let top_turn = turn_of_moving_armature(&theirs, &ours, first_bone);
        theirs.models[their_top] *= top_turn;
        let above: Vec<usize> = target.skeleton.ancestors(our_top).collect();
        let with_own = tracks.of(their_top)[2].is_none_or(|scale| !scale.moves());
        let armature = Some(ours.scale(with_own) / theirs.scale(with_own))
            .filter(|ratio| ratio.is_normal())
            .unwrap_or(1.0);
        let (units, doubt) = choose_units(length_ratio(&theirs, &ours, matches, &above, armature), armature);
        let world = choose_world(&theirs, &ours, tracks, units * armature);
        let other_doubt = doubt_up_axis(&theirs, &ours, matches, &world);

        let (their_helpers, our_helpers) =
            (scale_helpers(source.skeleton.joints()), scale_helpers(target.skeleton.joints()));
        for (from, to) in matches.pairs() {
            let difference = (world * theirs.models[from]).inverse() * ours.models[to];
            let frame = if above.contains(&to) {
                difference
            } else if to == our_top && top_turn != DAffine3::IDENTITY {
                top_turn * uniform(1.0 / units)
            } else if their_helpers[from].or(our_helpers[to]).is_some() {
                // One file may have the rest scale on the joint, and the other on its helper.
                let lengths = |matrix: &DAffine3| DVec3::from(exact::axes(matrix).map(DVec3::length));
                DAffine3::from_scale(lengths(&ours.models[to]) / lengths(&(world * theirs.models[from])))
            } else {
                uniform(1.0 / units)
            };
            frames[to] =
                if frame.is_finite() && frame.inverse().is_finite() { frame } else { uniform(1.0 / units) };
        }
        (Self { world, frames, above }, doubt.into_iter().chain(other_doubt).collect())
    }
}

/// Two pairs. The second is the bone with the most matched joints beneath it: not a node that only holds the bones,
/// nor a control beside them. The first is the highest node above that which moves, or else that bone again.
fn top_bones(
    source: &Asset,
    target: &Asset,
    matches: &Matches,
    tracks: &JointTracks,
) -> Option<[(usize, usize); 2]> {
    let (theirs, ours) = (source.skinned_joints(), target.skinned_joints());
    let is_known = theirs.contains(&true) || ours.contains(&true);
    let is_used = target.used_joints();
    let is_bone = |&(from, to): &(usize, usize)| {
        if is_known { theirs[from] || ours[to] } else { is_used[to] || tracks.animates(from) }
    };
    let mut beneath = vec![0; matches.sources.len()];
    for (index, joint) in target.skeleton.joints().iter().enumerate().rev() {
        let count = beneath[index] + usize::from(matches.sources[index].is_some());
        joint.parent.into_iter().for_each(|parent| beneath[parent] += count);
    }
    let first = matches.pairs().min_by_key(|pair| Reverse((is_bone(pair), beneath[pair.1])))?;
    // A node that moves may rest anywhere along its way, so it says nothing of the file's space.
    let above = target.skeleton.ancestors(first.1).filter_map(|to| Some((matches.sources[to]?, to)));
    Some([above.filter(|&(from, _)| tracks.moves(from)).last().unwrap_or(first), first])
}

/// How the axes of an armature that carries the travel differ between the files. Exporters turn it by quarter turns,
/// and turn the first bone back within it.
fn turn_of_moving_armature(theirs: &Rest, ours: &Rest, (from, to): (usize, usize)) -> DAffine3 {
    let within = |rest: &Rest, bone: usize| rest.models[rest.top].inverse() * rest.models[bone];
    let (their_bone, our_bone) = (within(theirs, from), within(ours, to));
    let [x, y, z] =
        exact::axes(&(their_bone * our_bone.inverse())).map(|axis| axis.normalize_or_zero().round());
    let turn = DAffine3::from_cols(x, y, z, DVec3::ZERO);
    // A bone that merely rests in another pose has its offset in the same direction.
    let agreement = |turn: &DAffine3| {
        turn.transform_vector3(our_bone.translation)
            .normalize_or_zero()
            .dot(their_bone.translation.normalize_or_zero())
    };
    let is_quarter_turns = turn.matrix3 * turn.matrix3.transpose() == glam::DMat3::IDENTITY;
    if is_quarter_turns && agreement(&turn) + 1e-3 >= agreement(&DAffine3::IDENTITY) {
        turn
    } else {
        DAffine3::IDENTITY
    }
}

/// The median of the target's bone lengths over the source's, each in its bones' own units.
fn length_ratio(
    theirs: &Rest,
    ours: &Rest,
    matches: &Matches,
    above: &[usize],
    armature: f64,
) -> Option<f64> {
    let ratio = |(from, to): (usize, usize)| {
        let parent = ours.asset.skeleton.ancestors(to).find(|&parent| matches.sources[parent].is_some());
        let parent = parent.filter(|parent| !above.contains(parent))?;
        Some(ours.length(to, parent) / theirs.length(from, matches.sources[parent]?))
    };
    let is_sound = |ratio: &f64| (1e-9..1e9).contains(ratio);
    let mut ratios: Vec<f64> = matches.pairs().filter_map(ratio).filter(is_sound).collect();
    ratios.sort_by(f64::total_cmp);
    // A lone joint has only its height to go by.
    let height = |rest: &Rest| rest.models[rest.top].translation.length();
    ratios.get(ratios.len() / 2).copied().or(Some(height(ours) / height(theirs) / armature).filter(is_sound))
}

/// What the source's translations are multiplied by. Bodies of another build keep their own, so a measured ratio
/// is rounded to one between units, within the bones or in model space.
fn choose_units(measured: Option<f64>, armature: f64) -> (f64, Option<String>) {
    let Some(measured) = measured else { return (1.0, None) };
    let gap = |ratio: f64| (ratio / measured).max(measured / ratio);
    let nearest = |units: &[f64]| {
        let ratios = units.iter().flat_map(|from| units.iter().map(move |to| from / to));
        let both = ratios.flat_map(|ratio| [ratio, ratio / armature]);
        both.fold(1.0, |best, ratio| if gap(ratio) * (1.0 + 1e-6) < gap(best) { ratio } else { best })
    };
    let (any, metric) = (nearest(&UNITS), nearest(&UNITS[..4]));
    let chosen = match () {
        _ if gap(any) <= SAME_RATIO => return (any, None),
        _ if gap(metric) <= SAME_BUILD && metric == 1.0 => return (metric, None),
        _ if gap(metric) <= SAME_BUILD || metric == 1.0 => metric,
        _ => measured,
    };
    let advice = "`import: (scale: ..)` on the clip says otherwise";
    (
        chosen,
        Some(format!(
            "the rig's bones are {measured:.4} times as long as its own, and its translations were multiplied by {chosen:.4}; {advice}"
        )),
    )
}

/// Whether a ratio of lengths is within a factor of one between two units.
pub(super) fn is_between_units(ratio: f64, factor: f64) -> bool {
    let mut known = UNITS.iter().flat_map(|from| UNITS.iter().map(move |to| from / to));
    known.any(|known| (known / ratio).max(ratio / known) <= factor)
}

/// The top bone was either written in the same model space as the target's, or in the same armature's. This takes
/// whichever puts its rest pose nearest to the target's.
fn choose_world(theirs: &Rest, ours: &Rest, tracks: &JointTracks, scale: f64) -> DAffine3 {
    let (mut from, to) = (theirs.models[theirs.top], ours.models[ours.top]);
    if from.translation == DVec3::ZERO {
        // Motion capture has no rest position.
        from.translation =
            theirs.asset.skeleton.to_model((0..theirs.models.len()).map(|joint| tracks.local(joint, 0.0)))
                [theirs.top]
                .translation;
    }
    let size = ours
        .models
        .iter()
        .map(|model| model.translation.distance(ours.models[0].translation))
        .fold(to.translation.y.abs(), f64::max);
    let size = if size > 0.0 { size } else { 1.0 };
    let tilt = |world: &DAffine3| exact::tilt_cosine(&(*world * from), &to);
    let shift = |world: &DAffine3| (world.transform_point3(from.translation) - to.translation) / size;
    let distance = |world: &DAffine3| {
        exact::axis_pairs(&(*world * from), &to).map(|(a, b)| a.distance(b)).sum::<f64>()
            + shift(world).length()
    };

    let their_spaces = theirs.spaces(|joint| !tracks.moves(joint));
    let mut worlds = Vec::new();
    for our_space in ours.spaces(|_| true) {
        for their_space in &their_spaces {
            let rescale = uniform(scale * mean_scale(their_space) / mean_scale(&our_space));
            worlds.push(our_space * rescale * their_space.inverse());
        }
        worlds.push(DAffine3::from_translation(our_space.translation) * uniform(scale));
    }
    worlds
        .retain(|world| world.is_finite() && tilt(world) >= SAME_TILT && shift(world).y.abs() <= SAME_HEIGHT);
    let nearest = worlds
        .into_iter()
        .reduce(|best, world| if distance(&world) + 1e-3 < distance(&best) { world } else { best });
    nearest.unwrap_or(uniform(scale))
}

/// A line if the top bone rests tilted, and the whole body lies another way from the origin.
fn doubt_up_axis(theirs: &Rest, ours: &Rest, matches: &Matches, world: &DAffine3) -> Option<String> {
    let tilt = exact::tilt_cosine(&(*world * theirs.models[theirs.top]), &ours.models[ours.top]);
    let (mut their_middle, mut our_middle) = (DVec3::ZERO, DVec3::ZERO);
    for (from, to) in matches.pairs() {
        their_middle += world.transform_point3(theirs.models[from].translation);
        our_middle += ours.models[to].translation;
    }
    let lies_another_way = their_middle.normalize_or_zero().dot(our_middle.normalize_or_zero()) < SAME_TILT;
    (tilt < SAME_TILT && lies_another_way).then(|| {
        let (name, degrees) =
            (&ours.asset.skeleton.joints()[ours.top].name, libm::acos(tilt.max(-1.0)).to_degrees());
        let advice = "if its file has another up axis, give the clip `import: (up: ..)`";
        format!("its {name:?} rests tilted {degrees:.0} degrees from the rig's; {advice}")
    })
}

fn uniform(scale: f64) -> DAffine3 {
    DAffine3::from_scale(DVec3::splat(scale))
}

fn mean_scale(matrix: &DAffine3) -> f64 {
    libm::cbrt(matrix.matrix3.determinant().abs())
}
