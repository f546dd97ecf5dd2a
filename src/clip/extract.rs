//! Finds the root motion in a clip.

use glam::{DAffine3, DVec3};

use super::heading;
use super::root::{Extraction, RootTrack};
use super::source::Source;
use crate::asset::Side;
use crate::base::motion::Motion;
use crate::def::RootMotion;

/// Follows `joint` along the chosen axes, and its heading if the definition asks. Height and heading
/// count from `rest`, the joint's model matrix at rest.
pub(crate) fn extract(
    source: &Source,
    joint: usize,
    rest: DAffine3,
    axes: [bool; 3],
    def: &RootMotion,
) -> Extraction {
    let facing = def.facing.filter(|_| def.yaw).unwrap_or(0.0).to_radians();
    let (mut times, mut models) = (Vec::new(), Vec::new());
    for time in source.telling_times() {
        let sides = if source.jumps_at(time) { &[Side::Before, Side::After][..] } else { &[Side::After] };
        for &side in sides {
            times.push(time);
            models.push(source.skeleton.to_model(source.whole_pose(time, side).joints.into_iter())[joint]);
        }
    }
    let headings = if def.yaw { heading::follow(&models, &rest) } else { vec![0.0; models.len()] };
    let places = models.iter().zip(headings).map(|(model, heading)| {
        let place = model.translation - DVec3::Y * rest.translation.y;
        let translation = [0, 1, 2].map(|axis| if axes[axis] { place[axis] as f32 } else { 0.0 });
        Motion { translation, yaw: (heading + facing) as f32 }
    });
    let mut places: Vec<Motion> = places.collect();
    if let [only] = places[..] {
        times.push(0.0);
        places.push(only);
    }
    if def.steady {
        let yaw = (places.iter().map(|place| f64::from(place.yaw)).sum::<f64>() / places.len() as f64) as f32;
        places = [places[0], places[places.len() - 1]].map(|end| Motion { yaw, ..end }).into();
        times = vec![0.0, source.length];
    }
    Extraction { joint, track: RootTrack::new(times, places).straightened() }
}
