//! Puts a slot's timers somewhere without playing them there.

use super::events::EventCursor;
use super::slot::{EventContext, LONE_MEMBER, SlotMut};
use super::time_info::SyncPace;
use super::walk::{Pace, placed};
use crate::base::time::{self, Looping, Ticks};
use crate::graph::{SyncNode, Timer};
use crate::state::clock::Clock;

impl SlotMut<'_> {
    /// [`SlotMut::place`], by the position that the timer reports. A mixer reports a child's, at that one's speed.
    pub fn seek(&mut self, timer: usize, position: Ticks, context: EventContext) {
        self.place(timer, 0, true, context);
        let info = self.as_ref().info(timer);
        let played = if info.speed < 0.0 { time::ticks(info.length) - position } else { position };
        let speed = if info.speed == 0.0 { 1.0 } else { info.speed.abs() };
        let elapsed =
            if speed == 1.0 { played } else { time::nearest((played as f64 / speed).clamp(-1e18, 1e18)) };
        self.place(timer, elapsed, true, context);
    }

    /// Puts the timers where they would be after playing for `elapsed`, with no event but regions' exits.
    pub(super) fn place(&mut self, index: usize, elapsed: Ticks, forward: bool, context: EventContext) {
        let graph = &self.rig.graph;
        match graph.timers[index] {
            Timer::Still | Timer::Machine { .. } => {}
            Timer::Clip { clock, ref course, .. } => {
                self.wake(&graph.timers[index]);
                self.close_regions(index, context);
                self.clocks[clock] = placed(course.length, course.looping, elapsed, forward);
            }
            Timer::Sync(sync) => {
                let sync = &graph.syncs[sync];
                let pace = SyncPace { slot: self.as_ref(), sync };
                let clock = placed(
                    time::nearest(pace.between(0, sync.course.length)),
                    sync.course.looping,
                    elapsed,
                    forward,
                );
                self.set_phase(sync, Clock { position: pace.position_at(clock.position), ..clock }, context);
            }
            Timer::Mixer(ref mixer) => {
                mixer.children.iter().for_each(|&child| self.place(child, elapsed, forward, context))
            }
            Timer::Speed { child, clock, factor } => {
                let speed = self.as_ref().speed(factor);
                self.clocks[clock] = Clock::default();
                let scaled = time::nearest((elapsed as f64 * speed.abs()).clamp(-1e18, 1e18));
                self.place(child, scaled, forward != (speed < 0.0), context);
            }
            Timer::Timeline { child, clock, ref course, .. } => {
                let own = placed(course.length, course.looping, elapsed, forward);
                self.clocks[clock] = own;
                self.place(child, self.as_ref().timeline_map(index).to_child(own.position), true, context);
            }
        }
    }

    /// Puts each of the timers that share of the way through its own length.
    pub(super) fn place_at_share(&mut self, index: usize, share: f64, forward: bool, context: EventContext) {
        match self.rig.graph.timers[index] {
            Timer::Mixer(ref mixer) => {
                mixer.children.iter().for_each(|&child| self.place_at_share(child, share, forward, context))
            }
            Timer::Speed { child, clock, factor } => {
                self.clocks[clock] = Clock::default();
                self.place_at_share(child, share, forward != (self.as_ref().speed(factor) < 0.0), context);
            }
            _ => {
                let info = self.as_ref().info(index);
                let share = match info.looping {
                    Looping::Loop => share - libm::floor(share),
                    _ => share.clamp(0.0, 1.0),
                };
                // As a key's time is, so that it meets a marker which a float cannot hit.
                self.place(index, time::key_ticks((share * info.length) as f32), forward, context);
            }
        }
    }

    /// Sets the clock of a synchronised node, and puts the members that have their own in phase with it.
    pub(super) fn set_phase(&mut self, sync: &SyncNode, clock: Clock, context: EventContext) {
        self.close_sync_regions(sync, context);
        self.clocks[sync.clock] = clock;
        for &(member, timer) in &sync.timed_members {
            let elapsed = self.as_ref().info(timer).period() * sync.cycle_share(clock.position);
            self.place(timer, time::ticks(elapsed), !sync.members[member].is_reversed, context);
        }
    }

    /// Closes every open region, as interrupted.
    pub(super) fn close_regions(&mut self, timer: usize, context: EventContext) {
        let (graph, context) = (&self.rig.graph, EventContext { has_regions: false, ..context });
        graph.visit_timers(timer, &mut |timer| match *timer {
            Timer::Clip { clip, clock, .. } => {
                _ = EventCursor::begin(self, &graph.tracks[clip.index()], LONE_MEMBER, clock, context)
            }
            Timer::Sync(sync) => self.close_sync_regions(&graph.syncs[sync], context),
            _ => {}
        });
    }

    fn close_sync_regions(&mut self, sync: &SyncNode, context: EventContext) {
        let context = EventContext { has_regions: false, ..context };
        EventCursor::begin(self, &sync.track, self.list(sync.mix.weights), sync.clock, context);
    }

    /// Releases the next hold of every clip.
    pub fn release(&mut self, timer: usize) {
        self.rig.graph.visit_timers(timer, &mut |timer| {
            if let Timer::Clip { clock, ref course, .. } = *timer {
                self.clocks[clock].set(Clock::PERMIT, !course.holds.is_empty());
            }
        });
    }
}
