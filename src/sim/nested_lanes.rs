//! The fast way to step the machines beneath the mixers of a settled layer, once its own clocks have been advanced.

use super::cover::is_muted;
use super::lanes::InstanceStep;
use super::planner::{InstanceRef, Plan};
use super::playheads::Part;
use super::slot::SlotRef;
use super::travel::{LayerTravel, LayerTravels};
use super::walk::Span;
use crate::base::BATCH;
use crate::base::time::Ticks;
use crate::graph::{Factor, Nest, State};
use crate::rig::Parts;
use crate::simd::Backend;
use crate::state::batch::Batch;
use crate::state::lanes;
use crate::state::machines::{calm_after, calm_units};

/// One step of one layer of a batch.
pub(super) struct NestedLanes<'a> {
    pub rig: &'a Parts,
    pub simd: Backend,
    pub batch: &'a mut Batch,
    pub layer: usize,
    pub ticks: &'a [Ticks; BATCH],
    pub plan: &'a mut Plan,
    /// The layer's.
    pub travels: &'a mut LayerTravels,
}

/// What a state hands down to one of its machines, by lane.
struct Handed {
    /// Where the machine is kept.
    places: [u16; BATCH],
    /// They are negative if it is to go backwards.
    ticks: [Ticks; BATCH],
    remainders: [i64; BATCH],
    /// The lanes in which its events have no weight.
    muted: u64,
}

impl NestedLanes<'_> {
    /// Advances each lane's machines in order, up to one that needs the walker, and counts them in `done`. Returns the
    /// lanes in which none does.
    #[inline(always)]
    pub fn advance(mut self, holding: u64, done: &mut [u16; BATCH]) -> u64 {
        let (graph, machines, mut finished) = (&self.rig.graph, &self.batch.machines[self.layer], 0);
        for (state, mut group) in machines.by_state(holding & !machines.unsettled_lanes()) {
            let state = &graph.states[state];
            for (number, nest) in (0..).zip(graph.nests_of(state)) {
                let advanced = self.advance_nest(state, nest, group);
                lanes::each(group & !advanced).for_each(|lane| done[lane] = number);
                group = advanced;
            }
            finished |= group;
        }
        finished
    }

    #[inline(always)]
    fn slot(&self, lane: usize) -> SlotRef<'_> {
        let (clocks, weights) = self.batch.machines[self.layer].slot_data(&self.rig.graph, lane, 0);
        SlotRef { rig: self.rig, values: self.batch.values(lane), clocks, weights, home: None }
    }

    /// Returns the lanes that it has advanced.
    #[inline(always)]
    fn advance_nest(&mut self, state: &State, nest: &Nest, group: u64) -> u64 {
        let (graph, has_speed) = (&self.rig.graph, nest.links.iter().any(|link| link.speed.is_some()));
        let (handed, mut advanced) = (self.hand_down(nest, group, has_speed), 0);
        let mut travels = LayerTravels { by_lane: [LayerTravel::NONE; BATCH], lanes: 0 };
        for (place, together) in lanes::groups(handed.places, group) {
            advanced |= self.advance_place(nest, place, together, &handed, &mut travels);
        }
        for lane in lanes::each(if has_speed { advanced } else { 0 }) {
            self.batch.machines[self.layer].slot_data_mut(graph, lane, 0).0[nest.clock].position =
                handed.remainders[lane];
        }
        for lane in lanes::each(if nest.instance.travels { advanced } else { 0 }) {
            let share =
                self.slot(lane).share_through(&nest.links, graph.instances[self.layer].travel_share(state));
            if share != 0.0 {
                let total = &mut self.travels.by_lane[lane].motion;
                *total = total.plus(travels.by_lane[lane].motion, share);
            }
        }
        advanced
    }

    #[inline(always)]
    fn hand_down(&self, nest: &Nest, group: u64, has_speed: bool) -> Handed {
        let mut handed = Handed { places: [0; BATCH], ticks: *self.ticks, remainders: [0; BATCH], muted: 0 };
        for lane in lanes::each(group) {
            let slot = self.slot(lane);
            handed.places[lane] = slot.clocks[nest.clock].cycles as u16;
            if has_speed && let Some(speed) = slot.speed_through(&nest.links) {
                let (span, remainder) =
                    slot.scaled(nest.clock, Factor::Constant(speed), Span::forwards(self.ticks[lane]));
                (handed.ticks[lane], handed.remainders[lane]) =
                    (if span.forward { span.ticks } else { -1 }, remainder);
            }
            if nest.has_regions {
                let is_silent = slot.weight_through(&nest.links) == 0.0
                    || is_muted(&self.rig.graph, self.batch, self.layer, lane);
                handed.muted |= u64::from(is_silent) << lane;
            }
        }
        handed
    }

    /// For lanes whose machines are all kept at `index`. Returns those that it has advanced.
    #[inline(always)]
    fn advance_place(
        &mut self,
        nest: &Nest,
        index: usize,
        together: u64,
        handed: &Handed,
        travels: &mut LayerTravels,
    ) -> u64 {
        let (rig, instance, ticks, muted) = (self.rig, &nest.instance, &handed.ticks, handed.muted);
        let (machines, units) = (&self.batch.machines[index], ticks.map(calm_units));
        let mut clear = together & lanes::greater(&machines.calm, &units);
        if instance.has_nests {
            clear &= !machines.holding_lanes(&rig.graph);
        }
        // A fade changes its presence, and so the weights of its state's other nodes.
        if nest.presence.is_some() {
            clear &= !machines.unsettled_lanes();
        }
        let ((clocks, weights), weight) = (machines.all_data(), rig.graph.layers[self.layer].weight);
        let of = InstanceRef {
            rig,
            parameters: &self.batch.parameters,
            clocks,
            weights,
            index,
            instance,
            weight,
            muted,
        };
        self.plan.playheads.clear();
        let refused = InstanceStep { of, machines, ticks, simd: self.simd }.plan(clear, self.plan, travels);
        let (part, reached) = self.plan.playheads.measure(&Part::default());

        let (machines, advanced) = (&mut self.batch.machines[index], clear & !refused & !reached);
        self.plan.playheads.advance(&part, rig, machines, !advanced, travels);
        machines.run_fades(advanced, ticks);
        lanes::each(advanced)
            .for_each(|lane| machines.calm[lane] = calm_after(machines.calm[lane], units[lane]));
        advanced
    }
}
