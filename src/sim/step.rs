//! The time phase of one batch: which machines go by the lanes, and which by the walker.

use super::cover::is_muted;
use super::edges::Edges;
use super::group::Lead;
use super::lanes::InstanceStep;
use super::machine::{MachineMut, MachineRef, StepOptions};
use super::nested_lanes::NestedLanes;
use super::planner::{InstanceRef, Plan};
use super::playheads::{Part, Playheads};
use super::travel::{LayerTravel, LayerTravels, add_up_travel};
use super::walk::Span;
use crate::base::BATCH;
use crate::base::time::Ticks;
use crate::graph::{EventKey, Graph};
use crate::rig::Parts;
use crate::simd::Backend;
use crate::state::batch::Batch;
use crate::state::event::{Event, sort_by_time};
use crate::state::lanes;
use crate::state::machines::{calm_after, calm_units};

/// How one instance of a batch is stepped.
#[derive(Clone, Default)]
struct Routes {
    /// The lanes in which no edge can fire, and those that the walker steps.
    calm: u64,
    walked: u64,
    /// The lanes that may have machines beneath their mixers which have yet to be stepped.
    holding: u64,
    part: Part,
}

/// One thread's working memory for the time phase.
pub(crate) struct Stepper {
    plan: Plan,
    /// By sync group.
    leads: Vec<Lead>,
    /// By instance.
    routes: Vec<Routes>,
    travels: Vec<LayerTravels>,
    /// By instance, for each lane, how many of its state's machines the lanes have advanced.
    nested_done: Vec<[u16; BATCH]>,
}

impl Stepper {
    pub fn new(graph: &Graph) -> Self {
        let (instances, groups) = (graph.instances.len(), graph.sync_groups);
        Self {
            plan: Plan { playheads: Playheads::new(), leaders: vec![[None; BATCH]; groups] },
            leads: vec![Lead::default(); groups],
            routes: vec![Routes::default(); instances],
            travels: vec![LayerTravels { by_lane: [LayerTravel::SETTLED; BATCH], lanes: 0 }; instances],
            nested_done: vec![[0; BATCH]; instances],
        }
    }

    /// Steps each character by its own ticks. With `walks_all`, the lanes are not used. If edges are watched,
    /// `edge_keys` has each one's key.
    pub fn step(
        &mut self,
        (rig, edge_keys): (&Parts, &[EventKey]),
        simd: Backend,
        batch: &mut Batch,
        ticks: &[Ticks; BATCH],
        walks_all: bool,
        events: &mut Vec<Event>,
    ) {
        if walks_all {
            self.routes.fill(Routes { walked: lanes::first(batch.len), ..Routes::default() });
            batch.machines.iter_mut().for_each(|machines| machines.calm.fill(0));
        } else {
            self.plan_lanes(rig, simd, batch, ticks);
            simd.compiled(
                #[inline(always)]
                || self.advance_lanes(rig, batch, ticks),
            );
            if !rig.graph.nests.is_empty() {
                self.advance_nested_lanes(rig, simd, batch, ticks);
            }
        }
        self.run_walker(rig, &StepOptions { simd, walks_all, edge_keys }, batch, ticks, events);
        if rig.graph.has_root_motion {
            simd.compiled(
                #[inline(always)]
                || add_up_travel(&rig.graph, batch, &mut self.travels),
            );
        }
    }

    fn plan_lanes(&mut self, rig: &Parts, simd: Backend, batch: &mut Batch, ticks: &[Ticks; BATCH]) {
        let mut units = [calm_units(ticks[0]); BATCH];
        if !batch.ahead.is_empty() {
            units = ticks.map(calm_units);
        }
        self.plan.playheads.clear();
        self.plan.leaders.as_flattened_mut().fill(None);
        let mut before = Part::default();
        for (index, instance) in rig.graph.instances.iter().enumerate() {
            let (calm, clear) = simd.compiled(
                #[inline(always)]
                || look_ahead(rig, batch, index, ticks, &units),
            );
            let (graph, weight) = (&rig.graph, rig.graph.layers[index].weight);
            let may_mute = graph.layers[index].covering_masks.is_some();
            let muted = if may_mute { lanes::mask(|lane| is_muted(graph, batch, index, lane)) } else { 0 };
            let (machines, parameters) = (&batch.machines[index], &batch.parameters);
            let (clocks, weights) = machines.all_data();
            let holding =
                if instance.has_nests { lanes::first(batch.len) & machines.holding_lanes(graph) } else { 0 };
            let of = InstanceRef { rig, parameters, clocks, weights, index, instance, weight, muted };
            let refused = InstanceStep { of, machines, ticks, simd }.plan(
                clear,
                &mut self.plan,
                &mut self.travels[index],
            );
            let (part, reached) = simd.compiled(
                #[inline(always)]
                || self.plan.playheads.measure(&before),
            );
            before = part.clone();
            self.routes[index] = Routes {
                calm,
                walked: lanes::first(batch.len) & (!clear | refused | reached),
                holding,
                part,
            };
        }
        // Machines that may lead or follow each other have to go the same way.
        let grouped = &rig.graph.grouped_instances;
        let any_walked = grouped.iter().fold(0, |lanes, &instance| lanes | self.routes[instance].walked);
        grouped.iter().for_each(|&instance| self.routes[instance].walked = any_walked);
    }

    #[inline(always)]
    fn advance_lanes(&mut self, rig: &Parts, batch: &mut Batch, ticks: &[Ticks; BATCH]) {
        let all = lanes::first(batch.len);
        for ((machines, routes), travels) in
            batch.machines.iter_mut().zip(&self.routes).zip(&mut self.travels)
        {
            self.plan.playheads.advance(&routes.part, rig, machines, routes.walked, travels);
            travels.lanes = all & (machines.playing_lanes() | machines.unsettled_lanes());
            machines.run_fades(all & !routes.walked, ticks);
        }
    }

    #[inline(never)]
    fn advance_nested_lanes(
        &mut self,
        rig: &Parts,
        simd: Backend,
        batch: &mut Batch,
        ticks: &[Ticks; BATCH],
    ) {
        for (layer, routes) in self.routes.iter_mut().enumerate().filter(|(_, routes)| routes.holding != 0) {
            let (plan, travels, done) =
                (&mut self.plan, &mut self.travels[layer], &mut self.nested_done[layer]);
            let nested = NestedLanes { rig, simd, batch, layer, ticks, plan, travels };
            routes.holding &= !simd.compiled(
                #[inline(always)]
                || nested.advance(routes.holding & !routes.walked, done),
            );
        }
    }

    /// It goes a character at a time, so that each one's events stay together.
    fn run_walker(
        &mut self,
        rig: &Parts,
        options: &StepOptions,
        batch: &mut Batch,
        ticks: &[Ticks; BATCH],
        events: &mut Vec<Event>,
    ) {
        let has_work = |routes: &Routes| routes.walked | routes.holding;
        for lane in lanes::each(self.routes.iter().fold(0, |any, routes| any | has_work(routes))) {
            let first_event = events.len();
            self.leads.fill(Lead::default());
            for (index, routes) in
                self.routes.iter().enumerate().filter(|(_, routes)| lanes::has(has_work(routes), lane))
            {
                let mut machine =
                    MachineMut::in_step(rig, options, batch, [index, lane], events, &mut self.leads);
                let travel = &mut self.travels[index].by_lane[lane];
                if lanes::has(routes.walked, lane) {
                    *travel = machine.step(Span::new(ticks[lane]), lanes::has(routes.calm, lane));
                } else {
                    machine.catch_up_nested(
                        ticks[lane],
                        self.nested_done[index][lane].into(),
                        &mut travel.motion,
                    );
                }
                self.travels[index].lanes |= 1 << lane;
            }
            sort_by_time(&mut events[first_event..]);
        }
    }
}

/// Counts a step of `ticks`, which is `units` rounded up, off the calm of an instance.
///
/// Returns the lanes that were calm for all of it, and with those the ones in which a closer look shows that no edge
/// fires.
#[inline(always)]
fn look_ahead(
    rig: &Parts,
    batch: &mut Batch,
    instance: usize,
    ticks: &[Ticks; BATCH],
    units: &[u16; BATCH],
) -> (u64, u64) {
    let all = lanes::first(batch.len);
    let mut calm = all & lanes::greater(&batch.machines[instance].calm, units);
    let mut clear = calm;
    for lane in lanes::each(all & !calm).filter(|&lane| units[lane] < u16::MAX) {
        let outlook = Edges::new(MachineRef::new(rig, batch, instance, lane)).outlook(ticks[lane]);
        batch.machines[instance].calm[lane] = outlook.calm;
        calm |= u64::from(outlook.calm > 0) << lane;
        clear |= u64::from(outlook.is_clear) << lane;
    }
    let left = batch.machines[instance].calm;
    batch.machines[instance].calm = std::array::from_fn(|lane| calm_after(left[lane], units[lane]));
    (calm, clear)
}
