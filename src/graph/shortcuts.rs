//! Finds the parts of a compiled graph that have a quicker way through the frame.

use super::{Chorus, Coast, Goal, Graph, INTERVAL, Input, Pose, Role, SyncNode, Timer};
use crate::base::motion::Motion;
use crate::base::time;
use crate::clip::ClipInfo;

/// With more intervals than this, working them all out for a batch costs more than it saves.
const MOST_TABLED_INTERVALS: usize = 6;

pub(super) fn find(graph: &mut Graph, clips: &[ClipInfo]) {
    for sync in &mut graph.syncs {
        let intervals = sync.shares.len() - 1;
        let is_plain = !sync.has_opaque && sync.members.iter().all(|member| member.speed.1 == Input::ONE);
        if is_plain && intervals <= MOST_TABLED_INTERVALS {
            sync.first_pace = Some(graph.paces);
            graph.paces += intervals;
            sync.strides = strides(sync, clips);
        }
        sync.has_inner_cues = sync.score.cues.iter().any(|cue| cue.at % INTERVAL != 0);
    }
    for index in 0..graph.clip_states {
        (graph.states[index].coast, graph.states[index].blockers) = coast(graph, index);
        graph.states[index].pose.iter_mut().for_each(|pose| gather_choruses(pose, &graph.syncs));
    }
}

/// Each member's travel in each interval, if all travel steadily.
fn strides(sync: &SyncNode, clips: &[ClipInfo]) -> Option<Vec<Vec<[f32; 3]>>> {
    let each = sync.members.iter().map(|member| {
        let Role::Clip(clip) = member.role else { return None };
        let velocity = clips[clip.index()].root.as_ref().map_or(Some(Motion::NONE), |root| root.velocity)?;
        let stride =
            |ends: &[i64]| Motion::NONE.plus(velocity, time::seconds(ends[1] - ends[0]) as f32).translation;
        Some(member.points.windows(2).map(stride).collect())
    });
    each.collect()
}

fn coast(graph: &Graph, state: usize) -> (Coast, Vec<u16>) {
    let state = &graph.states[state];
    let coast = match &graph.timers[state.timer.outer] {
        Timer::Still if state.pose.is_none() => Coast::Empty,
        Timer::Clip { clip, course, .. } if course.holds.is_empty() => {
            let (mut limit, mut blockers) = (course.length, Vec::new());
            for &index in &state.edges {
                let edge = &graph.edges[usize::from(index)];
                match edge.goal.filter(|_| edge.triggers.is_empty() && edge.precedes_end_of.is_none()) {
                    Some(Goal::End { lead, .. }) => limit = limit.min(course.length - lead),
                    Some(Goal::Time(at)) if at <= course.length => limit = limit.min(at),
                    // No clip coasts over a marker.
                    Some(Goal::Marker(_)) => {}
                    _ => blockers.push(index),
                }
            }
            return (Coast::Clip { clip: *clip, limit }, blockers);
        }
        &Timer::Sync(index) => {
            let sync = &graph.syncs[index];
            let has_no_bits = sync.score.spans.is_empty() && sync.score.drifting.is_empty();
            let is_simple =
                has_no_bits && sync.group.is_none() && sync.first_pace.is_some() && sync.strides.is_some();
            if is_simple { Coast::Sync(index) } else { Coast::Never }
        }
        _ => Coast::Never,
    };
    (coast, state.edges.clone())
}

fn gather_choruses(pose: &mut Pose, syncs: &[SyncNode]) {
    match pose {
        Pose::Sum(terms) => match chorus(terms, syncs) {
            Some(chorus) => *pose = Pose::Chorus(chorus),
            None => terms.iter_mut().for_each(|(_, term)| gather_choruses(term, syncs)),
        },
        Pose::Apply { operands, .. } => {
            operands.iter_mut().for_each(|operand| gather_choruses(operand, syncs))
        }
        _ => {}
    }
}

fn chorus(terms: &[(Input, Pose)], syncs: &[SyncNode]) -> Option<Chorus> {
    let sync = terms
        .iter()
        .find_map(|term| if let Pose::Follower { sync, .. } = term.1 { Some(sync) } else { None })?;
    let columns =
        terms.iter().map(|term| if let Input::Column(column) = term.0 { Some(column) } else { None });
    let intervals = 0..syncs[sync].shares.len() - 1;
    let stretches = intervals.flat_map(|interval| {
        terms.iter().map(move |(_, term)| match *term {
            Pose::Follower { sync: own, member } if own == sync => {
                Some(syncs[sync].members[member].stretches[interval])
            }
            Pose::Still(clip) => Some(super::Stretch { clip, start: 0.0, length: 0.0, seam: f32::MAX }),
            _ => None,
        })
    });
    (terms.len() <= 64).then_some(Chorus {
        sync,
        columns: columns.collect::<Option<_>>()?,
        stretches: stretches.collect::<Option<_>>()?,
    })
}
