//! Level of detail, and finding a character's pose.

use std::time::Duration;

use throng::Budget;
use throng_flat::records::Detail;
use throng_flat::{Crowd, Levels, error};

use crate::pointers::{In, Out, StartsWithSize};
use crate::status::{Status, guard};

/// The pose index of a row that is vacant, or whose character is unseen.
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

/// Chooses each character's level of detail from its distance, given by row. There is one boundary fewer than there are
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
        let (details, boundaries) =
            (levels.array(count, "levels")?, boundaries.array(count.saturating_sub(1), "boundaries")?);
        let levels = Levels { details, boundaries, hysteresis, exception: None };
        crowd.get("crowd")?.set_details_by_distance(levels, distances.array(rows, "distances")?)
    })
}

/// Where a crowd is seen from, and the levels of detail that follow from that.
#[repr(C)]
pub struct Camera {
    /// The size of this struct: set it to `sizeof(ThrongCamera)`.
    pub size: usize,
    /// The camera's position in the world. Distances are from here to characters' origins.
    pub position: [f32; 3],
    /// The share by which a character must be past a boundary before its level changes, such as 0.1.
    pub hysteresis: f32,
    /// The levels of detail, from the nearest out.
    pub levels: In<Detail>,
    /// The number of levels.
    pub level_count: usize,
    /// The distances at which levels start, one fewer than the levels: level `i + 1` starts at boundary `i`. A last one
    /// of `INFINITY` starts the level for characters that are out of view.
    pub boundaries: In<f32>,
    /// A level of detail that is not among `levels`, or null. Characters that the host has given it are left alone.
    pub exception: In<Detail>,
    /// The projection times the view, as 16 floats in four columns; or null, to see in every direction.
    pub world_to_clip: In<f32>,
    /// The distance by which a character must be beyond one of the view's four sides to be out of view. It counts only
    /// with `world_to_clip`.
    pub radius: f32,
}

impl StartsWithSize for Camera {}

/// Sets levels of detail by distance from a camera, in a crowd that keeps world transforms. Call it before each frame,
/// and then size the output. It looks only at the characters that the next step will step, in parallel.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_set_details_by_camera(mut crowd: Out<Crowd>, camera: In<Camera>) -> Status {
    guard(|| {
        let camera = camera.sized("camera")?;
        let levels = Levels {
            details: camera.levels.array(camera.level_count, "levels")?,
            boundaries: camera.boundaries.array(camera.level_count.saturating_sub(1), "boundaries")?,
            hysteresis: camera.hysteresis,
            exception: camera.exception.optional("exception")?.copied(),
        };
        let mut sight = throng::Camera::at(camera.position);
        if camera.world_to_clip.optional("world_to_clip")?.is_some() {
            sight = sight.seeing(
                bytemuck::cast_slice(camera.world_to_clip.array(16, "world_to_clip")?)[0],
                camera.radius,
            );
        }
        crowd.get("crowd")?.set_details_by_camera(levels, &sight)
    })
}

/// Limits each frame to about `poses` poses. `SIZE_MAX` lifts any budget, and by default there is none.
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

/// Limits each frame's posing to about `seconds` seconds, added up over threads. By default there is no budget.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_set_time_budget(mut crowd: Out<Crowd>, seconds: f64) -> Status {
    guard(|| {
        let time = Duration::try_from_secs_f64(seconds)
            .map_err(|_| error!(Invalid, "{seconds} s is not a budget"))?;
        crowd.get("crowd")?.inner.set_budget(Budget::Time(time));
        Ok(())
    })
}

/// Writes each row's pose index: where its pose is in the output, or `THRONG_NO_POSE`. The index is the row until a
/// character is despawned or given another level of detail.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_pose_indices(crowd: In<Crowd>, mut out: Out<u32>, rows: usize) -> Status {
    guard(|| Ok(crowd.get("crowd")?.inner.pose_indices(out.array(rows, "out")?)?))
}

/// A run of indices from `start` up to, but not including, `end`.
#[derive(Default)]
#[repr(C)]
pub struct Range {
    /// The first index of the run.
    pub start: usize,
    /// The index one past the last of the run.
    pub end: usize,
}

/// Lists the runs of poses that the last frame wrote, for a partial upload.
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

/// Gives the number of instance records that the output must have room for: a multiple of 64, a little over the
/// characters.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_instance_count(crowd: In<Crowd>, mut out: Out<usize>) -> Status {
    guard(|| {
        out.place("out")?.write(crowd.get("crowd")?.inner.instance_count());
        Ok(())
    })
}

/// Lists the runs of instance records that the last frame wrote, for a partial upload. Ask before the crowd is changed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_written_instances(
    crowd: In<Crowd>,
    mut out: Out<Range>,
    capacity: usize,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let crowd = &crowd.get("crowd")?.inner;
        let mut ranges = crowd.written_instances().map(|range| Range { start: range.start, end: range.end });
        out.fill(
            capacity,
            count,
            (0..crowd.written_instances().count()).map(|_| ranges.next().unwrap_or_default()),
        )
    })
}

/// Makes the next frame write every pose and instance record. Reduced rates and shared poses rely on the output keeping
/// what was written; a crowd notices a buffer at another address, but not one that was overwritten or allocated again.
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
