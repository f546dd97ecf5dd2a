//! The fast way to step a machine instance: it plans a playhead for each clock that its lanes play.

use super::fades::fade_weights;
use super::planner::{InstanceRef, Plan, Planner};
use super::travel::LayerTravels;
use super::walk::Span;
use crate::base::BATCH;
use crate::base::time::Ticks;
use crate::graph::{Factor, State, Timer};
use crate::simd::Backend;
use crate::state::lanes;
use crate::state::machines::Machines;

/// One step of one instance of a batch.
pub(super) struct InstanceStep<'a> {
    pub of: InstanceRef<'a>,
    pub machines: &'a Machines,
    pub ticks: &'a [Ticks; BATCH],
    pub simd: Backend,
}

impl InstanceStep<'_> {
    /// Adds the playheads of the lanes in which no edge can fire. Returns those of them that need the walker even so.
    pub fn plan(&self, clear: u64, plan: &mut Plan, travels: &mut LayerTravels) -> u64 {
        let (unsettled, mut walked) = (self.machines.unsettled_lanes(), 0);
        for (state, group) in self.machines.by_state(clear & self.machines.playing_lanes() & !unsettled) {
            let state = &self.of.rig.graph.states[state];
            let share = self.of.instance.travel_share(state);
            if self.of.rig.graph.layers[self.of.instance.layer.index()].has_state_masks {
                lanes::each(group).for_each(|lane| travels.by_lane[lane].presence = share);
            }
            walked |=
                if state.has_grouped_nests { group } else { self.plan_settled(state, share, group, plan) };
        }
        for lane in lanes::each(clear & unsettled) {
            match self.plan_fades(lane, plan) {
                Some(presence) => travels.by_lane[lane].presence = presence,
                None => walked |= 1 << lane,
            }
        }
        walked
    }

    /// For lanes in one state. Most states are one node with perhaps a speed, whose tables are found once for them all.
    #[inline(always)]
    fn plan_settled(&self, state: &State, share: f32, group: u64, plan: &mut Plan) -> u64 {
        let graph = &self.of.rig.graph;
        let (timer, speed) = match graph.timers[state.timers.outer] {
            Timer::Speed { child, clock, factor } => (child, Some((clock, factor))),
            _ => (state.timers.outer, None),
        };
        macro_rules! each_lane {
            ($method:ident, $node:expr) => {{
                let node = $node;
                self.plan_each(
                    group,
                    speed,
                    plan,
                    #[inline(always)]
                    |planner, span, plan| planner.$method(node, span, 1.0, share, plan),
                )
            }};
        }
        match graph.timers[timer] {
            Timer::Clip { clip, clock, ref course, .. } => {
                each_lane!(clip, (clip, clock, course, &graph.tracks[clip.index()]))
            }
            Timer::Sync(index) => each_lane!(sync, (index, &graph.syncs[index])),
            Timer::Mixer(ref mixer) => each_lane!(mixer, mixer),
            _ => each_lane!(timer, timer),
        }
    }

    #[inline(always)]
    fn plan_each(
        &self,
        group: u64,
        speed: Option<(usize, Factor)>,
        plan: &mut Plan,
        add: impl Fn(Planner, Span, &mut Plan) -> Option<()>,
    ) -> u64 {
        self.simd.compiled(
            #[inline(always)]
            move || {
                let mut walked = 0;
                for lane in lanes::each(group) {
                    let ([clocks, weights], span) =
                        (self.machines.ranges(lane), Span::forwards(self.ticks[lane]));
                    let planner = Planner {
                        of: &self.of,
                        lane,
                        first_clock: clocks.start,
                        first_weight: weights.start,
                        is_newest: true,
                    };
                    let span = if let Some((clock, factor)) = speed {
                        planner.speed(clock, factor, span, plan)
                    } else {
                        Some(span)
                    };
                    if span.is_none_or(
                        #[inline(always)]
                        |span| add(planner, span, plan).is_none(),
                    ) {
                        walked |= 1 << lane;
                    }
                }
                walked
            },
        )
    }

    /// Returns the share of root motion of the slots that are not empty.
    #[inline(never)]
    fn plan_fades(&self, lane: usize, plan: &mut Plan) -> Option<f32> {
        let (slots, [clocks, weights], ticks) =
            (self.machines.listed_slots(lane), self.machines.ranges(lane), self.ticks[lane]);
        if slots.iter().skip(1).any(|slot| slot.remaining <= ticks) {
            return None;
        }
        let (shares, mut presence) = (fade_weights(slots, ticks / 2), 0.0);
        let mut planner = Planner {
            of: &self.of,
            lane,
            first_clock: clocks.end,
            first_weight: weights.end,
            is_newest: true,
        };
        for (slot, &share) in slots.iter().zip(&shares).rev() {
            let state = &self.of.rig.graph.states[usize::from(slot.state)];
            (planner.first_clock, planner.first_weight) =
                (planner.first_clock - state.clocks, planner.first_weight - state.weights);
            let share =
                Some(share * self.of.instance.travel_share(state)).filter(|_| !state.has_grouped_nests)?;
            planner.timer(state.timers.outer, Span::forwards(ticks), 1.0, share, plan)?;
            planner.is_newest = false;
            presence += if state.pose.is_some() { share } else { 0.0 };
        }
        Some(presence)
    }
}
