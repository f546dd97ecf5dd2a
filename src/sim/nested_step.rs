//! Hands time to the machines beneath a slot's mixers.

use super::edges::Edges;
use super::group::Lead;
use super::machine::MachineMut;
use super::slot::EventContext;
use super::walk::Span;
use crate::base::limits;
use crate::base::motion::Motion;
use crate::base::time::{self, Ticks};
use crate::graph::{Factor, Link, Nest, State};
use crate::state::lanes;
use crate::state::machines::{calm_after, calm_units};

/// A slot, as a piece of the step plays it.
#[derive(Clone, Copy)]
pub(super) struct Played<'a> {
    pub slot: usize,
    pub state: &'a State,
    pub span: Span,
    pub context: EventContext,
    /// Its weight, and its share of its machine's root motion.
    pub weight: f32,
    pub share: f32,
}

impl MachineMut<'_> {
    /// Plays the machines of a layer whose own clocks and fades the lanes have advanced, and adds their root motion to
    /// `travel`. If it is settled, the lanes have also advanced the first `done` of them.
    pub(super) fn catch_up_nested(&mut self, ticks: Ticks, done: usize, travel: &mut Motion) {
        let (machine, context, span) = (self.as_ref(), self.event_context(), Span::forwards(ticks));
        if machine.slot_count() == 1 {
            return self.play_nested(&self.played(0, 1, span, context, 1.0), done, travel);
        }
        let (count, weights, mut nested) =
            (machine.slot_count(), machine.weights(ticks / 2 - ticks), Motion::NONE);
        for slot in (0..count).rev() {
            self.play_nested(&self.played(slot, count, span, context, weights[slot]), 0, &mut nested);
        }
        *travel = travel.plus(nested, 1.0);
    }

    /// Plays a slot's machines from the `first` on, and adds their root motion to `travel`.
    #[inline(always)]
    pub(super) fn play_nested(&mut self, played: &Played, first: usize, travel: &mut Motion) {
        if !played.state.nests.is_empty() {
            self.play_each_nested(played, first, travel);
        }
    }

    /// Each of them sees the triggers that were set before the first.
    #[inline(never)]
    fn play_each_nested(&mut self, played: &Played, first: usize, travel: &mut Motion) {
        let (shared, layer, lane) = (&played.state.shared_triggers, self.piece.layer, self.lane);
        let set_now = |machine: &Self| {
            let values = machine.batch.values(lane);
            shared
                .iter()
                .rev()
                .fold(0, |set, &trigger| set << 1 | u64::from(values.has_trigger(trigger, layer)))
        };
        let (were_set, mut spent) = (set_now(self), 0);
        for nest in self.rig.graph.nests_of(played.state).skip(first) {
            lanes::each(spent).for_each(|index| self.batch.parameters.restore(shared[index], layer, lane));
            if !nest.groups.is_empty() {
                self.play_in_groups(played, nest, travel);
            } else {
                self.play_one(played, nest, &mut [], travel);
            }
            spent |= were_set & !set_now(self);
        }
        self.spend(lanes::each(spent).map(|index| shared[index]));
    }

    #[inline(never)]
    fn play_in_groups(&mut self, played: &Played, nest: &Nest, travel: &mut Motion) {
        let (graph, piece, mut leads) = (&self.rig.graph, self.piece, [Lead::default(); limits::SYNC_GROUPS]);
        for &(group, sync) in &nest.groups {
            leads[group] = self.leads[group].for_nested(piece, &graph.syncs[sync]);
        }
        self.play_one(played, nest, &mut leads, travel);
        nest.groups.iter().for_each(|&(group, _)| self.leads[group].follow_nested(leads[group], piece));
    }

    #[inline(always)]
    fn play_one(&mut self, played: &Played, nest: &Nest, leads: &mut [Lead], travel: &mut Motion) {
        let &Played { slot, span, mut context, weight, share, .. } = played;
        let data = self.as_ref().slot_ref(slot);
        let index = data.clocks[nest.clock].cycles as usize;
        let share = data.share_through(&nest.links, share);
        context.weight *= data.weight_through(&nest.links);
        let (mut own, speed) = (span, data.speed_through(&nest.links));
        if let Some(speed) = speed {
            let remainder;
            (own, remainder) = data.scaled(nest.clock, Factor::Constant(speed), span);
            self.batch.machines[self.index].slot_data_mut(&self.rig.graph, self.lane, slot).0[nest.clock]
                .position = remainder;
            context = context.rescaled(span, own);
        }
        let holder = self.holder_of(context, weight, speed);
        let motion = self.within(slot, nest, (index, &holder), leads, |nested| {
            let is_calm = nested.count_off_calm(own, context.has_regions);
            nested.step(own, is_calm).motion
        });
        if share != 0.0 {
            *travel = travel.plus(motion, share);
        }
    }

    /// Whether no edge fires in the span. None does unless the slots that hold the machine are all the newest.
    #[inline(always)]
    fn count_off_calm(&mut self, span: Span, is_current: bool) -> bool {
        let units = calm_units(if span.forward { span.ticks } else { -1 });
        let mut calm = self.batch.machines[self.index].calm[self.lane];
        let mut is_calm = calm > units;
        if !is_current || self.options.walks_all || units == u16::MAX {
            (calm, is_calm) = (0, !is_current);
        } else if !is_calm {
            calm = Edges::new(self.as_ref()).outlook(span.ticks).calm;
            is_calm = calm > 0;
        }
        self.batch.machines[self.index].calm[self.lane] = calm_after(calm, units);
        is_calm
    }

    /// Plays one of a slot's timers, and the machines beneath its node, with no edge and no root motion. `links` gives a
    /// machine's mixers from that timer down, if it is beneath it.
    pub fn sweep(
        &mut self,
        slot: usize,
        timer: usize,
        ticks: Ticks,
        links: &dyn Fn(&Nest) -> Option<&[Link]>,
    ) {
        let mut context = self.event_context();
        context.has_regions &= slot == self.as_ref().newest();
        self.slot_mut(slot, 1.0).advance(timer, Span::new(ticks), context, 0.0);
        for nest in self.rig.graph.nests_of(self.state(slot)) {
            let Some(own) = links(nest) else { continue };
            let speed = self.as_ref().slot_ref(slot).speed_through(own).unwrap_or(1.0);
            self.with_nested(slot, nest, |nested| {
                let newest = nested.as_ref().newest();
                let ticks = time::nearest((ticks as f64 * speed).clamp(-1e18, 1e18));
                nested.sweep(newest, nested.state(newest).timers.outer, ticks, &|nest| Some(&nest.links));
                nested.remember_seek(None);
            });
        }
    }
}
