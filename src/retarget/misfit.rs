//! Tells whether two skeletons with the same names are the same bones, so that local transforms can be copied.

use glam::DVec3;

use super::matching::Matches;
use crate::asset::Asset;
use crate::base::exact;
use crate::humanoid::posture::angle;

/// A bone differs if it leaves its parent by this many radians another way, or is this many times as long as the
/// others say that it should be.
const OTHER_WAY: f64 = 0.3;
const OTHER_LENGTH: f64 = 1.08;
/// Two bones that are this near to parallel are in the same pose.
const SAME_POSE: f64 = 0.05;
/// A bone that is shorter than this share of the longest has no direction to speak of.
const SHORTEST: f64 = 0.1;
/// This many bones must differ, as one may be a joint that travels.
const LEAST_DIFFERING: usize = 2;

/// A bone, from its parent.
struct Offset {
    /// In the parent's axes, and in model space.
    local: DVec3,
    model: DVec3,
    /// The parent's axes, in model space.
    turn: glam::DQuat,
}

/// What differs, such as "axes", if anything does.
pub(super) fn misfit(source: &Asset, target: &Asset, matches: &Matches) -> Option<&'static str> {
    let [theirs, ours] = [source, target].map(|asset| asset.skeleton.rest_models());
    let offset = |models: &[glam::DAffine3], joint: usize, parent: usize| {
        let (model, turn) =
            (models[joint].translation - models[parent].translation, exact::rotation(models[parent].matrix3));
        Offset { local: models[parent].inverse().transform_vector3(model), model, turn }
    };
    let is_used = target.used_joints();
    let parent_of = |joint: usize| {
        target.skeleton.ancestors(joint).find(|&parent| matches.sources[parent].is_some() && is_used[parent])
    };
    let bones = matches.pairs().filter(|&(_, to)| is_used[to]).filter_map(|(from, to)| {
        let parent = parent_of(to)?;
        Some([offset(&theirs, from, matches.sources[parent]?), offset(&ours, to, parent)])
    });
    let mut bones: Vec<[Offset; 2]> = bones.collect();
    let longest = [0, 1].map(|side| bones.iter().map(|bone| bone[side].model.length()).fold(0.0, f64::max));
    bones.retain(|bone| (0..2).all(|side| bone[side].model.length() > SHORTEST * longest[side]));

    let is_turned = |[a, b]: &&[Offset; 2]| {
        let is_rolled = angle(a.model, b.model) < SAME_POSE && a.turn.angle_between(b.turn) > 2.0 * OTHER_WAY;
        angle(a.local, b.local) > OTHER_WAY || is_rolled
    };
    let mut ratios: Vec<f64> = bones.iter().map(|[a, b]| a.model.length() / b.model.length()).collect();
    ratios.sort_unstable_by(f64::total_cmp);
    let usual = *ratios.get(ratios.len() / 2)?;
    let is_stretched = |ratio: &&f64| (**ratio / usual).max(usual / **ratio) > OTHER_LENGTH;
    let is_resized = !super::alignment::is_between_units(usual, OTHER_LENGTH);
    match (
        bones.iter().filter(is_turned).count() >= LEAST_DIFFERING,
        is_resized || ratios.iter().filter(is_stretched).count() >= LEAST_DIFFERING,
    ) {
        (true, true) => Some("axes and lengths"),
        (true, false) => Some("axes"),
        (false, true) => Some("lengths"),
        (false, false) => None,
    }
}
