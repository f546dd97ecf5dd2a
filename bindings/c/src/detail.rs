//! Level of detail, and finding a character's pose.

use std::time::Duration;

use throng::Budget;
use throng_flat::records::Detail;
use throng_flat::{Crowd, error};

use crate::pointers::{In, Out};
use crate::status::{Status, guard};

/// As a pose index: the row is vacant, or its character is unseen.
pub const NO_POSE: u32 = 0xFFFF_FFFF;
const _: () = assert!(NO_POSE == throng::Crowd::NO_POSE);

/// Gives characters a level of detail. Pose indices change.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_set_detail(
    mut crowd: Out<Crowd>,
    characters: In<u64>,
    count: usize,
    detail: Detail,
) -> Status {
    guard(|| crowd.get("crowd")?.set_detail(Some(characters.array(count, "characters")?), detail))
}

/// Chooses each character's level from its distance, given by row. There is one boundary fewer than there are
/// levels, and a character keeps its level until it is past a boundary by the share `hysteresis`, such as 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_set_details_by_distance(
    mut crowd: Out<Crowd>,
    levels: In<Detail>,
    count: usize,
    boundaries: In<f32>,
    hysteresis: f32,
    distances: In<f32>,
    rows: usize,
) -> Status {
    guard(|| {
        let (levels, boundaries) =
            (levels.array(count, "levels")?, boundaries.array(count.saturating_sub(1), "boundaries")?);
        crowd.get("crowd")?.set_details_by_distance(
            levels,
            boundaries,
            hysteresis,
            distances.array(rows, "distances")?,
        )
    })
}

/// Limits each frame to about that many poses. `SIZE_MAX` lifts any budget.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_set_pose_budget(mut crowd: Out<Crowd>, poses: usize) -> Status {
    guard(|| {
        crowd.get("crowd")?.inner.set_budget(if poses == usize::MAX {
            Budget::Unlimited
        } else {
            Budget::Poses(poses)
        });
        Ok(())
    })
}

/// Limits each frame's posing to about that many seconds, added up over threads.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_set_time_budget(mut crowd: Out<Crowd>, seconds: f64) -> Status {
    guard(|| {
        let time = Duration::try_from_secs_f64(seconds)
            .map_err(|_| error!(Invalid, "{seconds} s is not a budget"))?;
        crowd.get("crowd")?.inner.set_budget(Budget::Time(time));
        Ok(())
    })
}

/// Where each row's pose is in the output, or `THRONG_NO_POSE`. It is the row until a character is despawned or
/// given another level of detail.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_pose_indices(crowd: In<Crowd>, mut out: Out<u32>, rows: usize) -> Status {
    guard(|| Ok(crowd.get("crowd")?.inner.pose_indices(out.array(rows, "out")?)?))
}

/// Pose indices from `start` up to `end`, without it.
#[repr(C)]
pub struct Range {
    /// The first.
    pub start: usize,
    /// One past the last.
    pub end: usize,
}

/// The poses that the last frame wrote, for a partial upload.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_written_poses(
    crowd: In<Crowd>,
    mut out: Out<Range>,
    capacity: usize,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let ranges = crowd.get("crowd")?.inner.written_poses().iter();
        out.fill(capacity, count, ranges.map(|range| Range { start: range.start, end: range.end }))
    })
}

/// Makes the next frame write every pose. Reduced rates and shared poses rely on the output keeping what was
/// written; a crowd notices a buffer at another address, but not one that was overwritten or allocated again.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_rewrite_poses(mut crowd: Out<Crowd>) -> Status {
    guard(|| {
        crowd.get("crowd")?.inner.rewrite_poses();
        Ok(())
    })
}

/// Names the output that frames write from now on, from 0 to 7, for a host that uses several buffers in turn. Each then
/// gets only the poses that have changed since it was last written.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_name_output(mut crowd: Out<Crowd>, name: u32) -> Status {
    guard(|| Ok(crowd.get("crowd")?.inner.name_output(name as usize)?))
}
