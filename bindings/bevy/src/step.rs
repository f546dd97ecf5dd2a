//! Steps and poses crowds on Bevy's compute pool.

use bevy::ecs::batching::BatchingStrategy;
use bevy::prelude::*;
use bevy::tasks::ComputeTaskPool;
use throng::{Job, Jobs, limits};

use crate::crowds::{CrowdRig, Simulation};
use crate::poses::Poses;

/// With several jobs for each thread, one that is busy with another system does not hold up the frame.
const JOBS_A_THREAD: usize = 4;
/// Fewer characters than this are not worth a task.
const CHARACTERS_A_JOB: usize = 256;

pub(crate) fn step_crowds(time: Res<Time>, mut crowds: Query<(&CrowdRig, &mut Simulation, &mut Poses)>) {
    let each_crowd = crowds.par_iter_mut().batching_strategy(BatchingStrategy::fixed(1));
    each_crowd.for_each(|(rig, mut simulation, mut poses)| {
        if let Err(error) = step(time.delta_secs_f64(), &mut simulation, &mut poses) {
            error!("{}: {error}", rig.name);
        }
    });
}

fn step(dt: f64, crowd: &mut Simulation, poses: &mut Poses) -> throng::Result<()> {
    let most = (ComputeTaskPool::get().thread_num().max(1) * JOBS_A_THREAD).min(limits::THREADS);
    let jobs = (crowd.len() / CHARACTERS_A_JOB).clamp(1, most);
    if !poses.are_wanted() {
        return crowd.step_with(dt, jobs, share_out);
    }
    let output = poses.output(crowd.rig(), crowd.pose_count(), crowd.instance_count())?;
    crowd.update_with(dt, output, jobs, share_out)?;
    poses.note(crowd.rows(), crowd.written_poses(), crowd.written_instances());
    Ok(())
}

fn share_out(jobs: &mut Jobs) {
    if jobs.len() == 1 {
        jobs.for_each(Job::run);
    } else {
        ComputeTaskPool::get().scope(|scope| jobs.for_each(|job| scope.spawn(async { job.run() })));
    }
}

/// A crowd that a reload has made is drawn at once, though its schedule may be paused or not yet due.
#[cfg(feature = "render")]
pub(crate) fn pose_unstepped(mut crowds: Query<(&mut Simulation, &mut Poses)>) -> Result {
    for (mut crowd, mut poses) in &mut crowds {
        if poses.is_drawn && poses.buffer.is_none() {
            let output = poses.output(crowd.rig(), crowd.pose_count(), crowd.instance_count())?;
            crowd.pose(output)?;
            poses.note(crowd.rows(), crowd.written_poses(), crowd.written_instances());
        }
    }
    Ok(())
}
