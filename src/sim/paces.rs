//! How long each interval of a synchronised node takes, and how far it goes, worked out across characters.

use crate::base::BATCH;
use crate::graph::{Graph, SyncNode};
use crate::simd::{Kernel, Lanes};
use crate::state::batch::{Column, floats};

/// One interval, for each character of a batch.
#[derive(Clone)]
pub(crate) struct Paces {
    /// In ticks.
    pub durations: [f64; BATCH],
    /// Along each axis.
    pub strides: [[f32; BATCH]; 3],
}

impl Default for Paces {
    fn default() -> Self {
        Self { durations: [1.0; BATCH], strides: [[0.0; BATCH]; 3] }
    }
}

impl Paces {
    /// The travel over a share of the interval.
    #[inline(always)]
    pub fn motion(&self, lane: usize, share: f32) -> crate::base::motion::Motion {
        let [x, y, z] = &self.strides;
        crate::base::motion::Motion {
            translation: [x, y, z].map(|axis| axis[lane % BATCH] * share),
            yaw: 0.0,
        }
    }
}

/// Plain loops, which the compiler widens to the back end's registers.
pub(crate) struct Pacing<'a> {
    pub graph: &'a Graph,
    pub columns: &'a [Column],
    pub paces: &'a mut [Paces],
}

impl Kernel for Pacing<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        for sync in &self.graph.syncs {
            let Some(first) = sync.first_pace else { continue };
            for (interval, paces) in self.paces[first..][..sync.shares.len() - 1].iter_mut().enumerate() {
                durations(sync, interval, self.columns, &mut paces.durations);
                if self.graph.has_root_motion {
                    strides(sync, interval, self.columns, &mut paces.strides);
                }
            }
        }
    }
}

/// The same bits as a character's own weighted mean.
#[inline(always)]
fn durations(sync: &SyncNode, interval: usize, columns: &[Column], out: &mut [f64; BATCH]) {
    let (mut sums, mut totals, mut plain_sum, mut count) = ([0.0; BATCH], [0.0; BATCH], 0.0, 0.0);
    for member in sync.members.iter().filter(|member| member.durations[interval] > 0.0) {
        let (duration, weights) = (member.durations[interval], floats(columns, member.weight));
        for lane in 0..BATCH {
            sums[lane] += f64::from(weights[lane]) * duration;
            totals[lane] += f64::from(weights[lane]);
        }
        (plain_sum, count) = (plain_sum + duration, count + 1.0);
    }
    let unweighted = if count > 0.0 { plain_sum / count } else { 0.0 };
    for lane in 0..BATCH {
        let mean = if totals[lane] > 0.0 { sums[lane] / totals[lane] } else { unweighted };
        out[lane] = if mean > 1.0 { mean } else { 1.0 };
    }
}

#[inline(always)]
fn strides(sync: &SyncNode, interval: usize, columns: &[Column], out: &mut [[f32; BATCH]; 3]) {
    *out = [[0.0; BATCH]; 3];
    for (member, strides) in sync.members.iter().zip(sync.strides.iter().flatten()) {
        for (axis, stride) in out.iter_mut().zip(strides[interval]).filter(|(_, stride)| *stride != 0.0) {
            for (sum, share) in axis.iter_mut().zip(floats(columns, member.motion)) {
                *sum += share * stride;
            }
        }
    }
}
