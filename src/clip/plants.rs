//! Finds the moments at which a foot is planted.

use std::ops::Range;

use glam::DVec3;

use super::pace::{RATE, median, middle, range};
use super::source::{ExactPose, Source};
use crate::asset::Side;

/// A foot that rises less than this share of the skeleton's size is standing.
const LEAST_LIFT: f64 = 0.005;
/// A foot's *reach* is its height, and the ground that it covers in this many seconds. By height alone, a low step
/// would be lost beside a high one.
const REACH_SECONDS: f64 = 0.1;
/// A swing rises and falls by at least this share of the foot's range of reaches.
const LEAST_SWING: f64 = 0.35;
/// A foot is planted when it has this share of its fall left. Each fall is measured alone, as a captured
/// floor is seldom level.
const PLANTED: f64 = 0.12;
/// A real foot dips in mid swing. With this share of the swing's top speed, it only skims the ground.
const SKIMMING: f64 = 0.7;
/// It is then planted when it has slowed to this share.
const STOPPED: f64 = 0.25;
/// A speed is the median of this many frames either side, so that a jump in the clip is no swing.
const STEADYING_FRAMES: usize = 5;

/// The times of the plants, in order. A swing may cross the seam of a loop.
pub(crate) fn foot_plants(source: &Source, foot: usize, loops: bool) -> Vec<f64> {
    let length = f64::from(source.length);
    let frames = (length * RATE) as usize + 1;
    let time = |frame: usize| length * frame as f64 / frames as f64;
    let model = |pose: ExactPose| source.skeleton.to_model(pose.joints.into_iter());
    let played = |frame| model(source.whole_pose(time(frame) as f32, Side::After));
    let heights: Vec<f64> = (0..frames).map(|frame| played(frame)[foot].translation.y).collect();
    let (low, high) = range(heights.iter().copied());
    let corners = played(0).iter().fold((DVec3::MAX, DVec3::MIN), |(low, high), joint| {
        (low.min(joint.translation), high.max(joint.translation))
    });
    let least_lift = LEAST_LIFT * corners.0.distance(corners.1);
    if high - low <= least_lift {
        return Vec::new();
    }
    let authored = |frame| model(source.authored_pose(time(frame) as f32, Side::After));
    let path: Vec<DVec3> = (0..=frames).map(|frame| authored(frame)[foot].translation).collect();
    let speeds = ground_speeds(&path, &heights, time(1));

    let laps = if loops { 3 } else { 1 };
    let (heights, speeds) = (heights.repeat(laps), steadied(&speeds.repeat(laps)));
    let reaches: Vec<f64> = heights.iter().zip(&speeds).map(|(y, speed)| y + REACH_SECONDS * speed).collect();
    let landings =
        strides(&reaches).into_iter().filter_map(|stride| stride.landing(&heights, &speeds, least_lift));
    landings.filter(|frame| frame / frames == laps / 2).map(|frame| time(frame % frames)).collect()
}

/// The foot's speed over the ground in each frame. Under a clip that walks on the spot, the ground moves too.
fn ground_speeds(path: &[DVec3], heights: &[f64], frame_seconds: f64) -> Vec<f64> {
    let velocity = |frame: usize| (path[frame + 1] - path[frame]).with_y(0.0) / frame_seconds;
    let mut lowest: Vec<usize> = (0..heights.len()).collect();
    lowest.sort_by(|&a, &b| heights[a].total_cmp(&heights[b]));
    // The lowest quarter. An odd number has the same median in a mirror.
    lowest.truncate((heights.len() / 4) | 1);
    let ground = median(&lowest.into_iter().map(velocity).collect::<Vec<_>>());
    (0..heights.len()).map(|frame| velocity(frame).distance(ground)).collect()
}

fn steadied(speeds: &[f64]) -> Vec<f64> {
    let around =
        |frame: usize| frame.saturating_sub(STEADYING_FRAMES)..speeds.len().min(frame + STEADYING_FRAMES + 1);
    (0..speeds.len()).map(|frame| middle(speeds[around(frame)].to_vec())).collect()
}

/// The frames of one swing and the stance after it.
struct Stride {
    /// From the middle of the last stance to the middle of this.
    swing: Range<usize>,
    /// The next swing is well under way.
    end: usize,
}

impl Stride {
    /// There is none if the foot only slid, or the clip ends in mid swing.
    fn landing(&self, heights: &[f64], speeds: &[f64], least_lift: f64) -> Option<usize> {
        let peak = self.swing.clone().max_by(|&a, &b| heights[a].total_cmp(&heights[b]))?;
        let (floor, _) = range(heights[peak..self.end].iter().copied());
        let fall = Some(heights[peak] - floor).filter(|&fall| fall > least_lift)?;
        let low = (peak..self.end).find(|&frame| heights[frame] <= floor + PLANTED * fall)?;
        let (_, top_speed) = range(speeds[self.swing.clone()].iter().copied());
        if speeds[low] <= SKIMMING * top_speed {
            return Some(low);
        }
        let stopped = (low..self.swing.end).find(|&frame| speeds[frame] <= STOPPED * top_speed);
        // An animator's foot may never stop.
        stopped.or((self.end < heights.len()).then_some(low))
    }
}

fn strides(reaches: &[f64]) -> Vec<Stride> {
    let (least, most) = range(reaches.iter().copied());
    let swing = LEAST_SWING * (most - least);
    let (mut start, mut peak, mut trough, mut is_falling, mut strides) = (0, 0, 0, false, Vec::new());
    for (frame, &reach) in reaches.iter().chain([&f64::INFINITY]).enumerate() {
        if is_falling && reach > reaches[trough] + swing {
            strides.push(Stride { swing: start..trough + 1, end: frame });
            (start, peak, is_falling) = (trough, frame, false);
        } else if !is_falling && reach > reaches[peak] {
            peak = frame;
        } else if reach < if is_falling { reaches[trough] } else { reaches[peak] - swing } {
            (trough, is_falling) = (frame, true);
        }
    }
    strides
}
