//! Turns the clocks of one slot into playheads, each with a rate and the room to its next boundary.
//!
//! A boundary is any position at which something happens: a marker, a region's edge, a hold, a seam, or the end of
//! a sync interval. A method here returns `None` if the step needs the walker.

use super::group::{IN_PHASE, way};
use super::playheads::{Count, Playhead, PlayheadSource, Playheads, Rate};
use super::slot::{LONE_MEMBER, SlotRef, heaviest_part, weight_of, weighted};
use super::time_info::{Blend, SyncPace};
use super::walk::{Span, nearest_hold};
use crate::base::BATCH;
use crate::base::ids::ClipId;
use crate::base::motion::Motion;
use crate::base::time::Looping;
use crate::graph::{
    Course, EventTrack, Factor, INTERVAL, IndependentMixer, Input, MachineInstance, Release, SyncNode, Timer,
};
use crate::rig::Parts;
use crate::state::clock::{ChildWeight, Clock};
use crate::state::lanes;
use crate::state::parameters::Parameters;

/// The room of a clock that rests.
const ENDLESS: i64 = i64::MAX;

/// The playhead that leads a sync group in one lane.
#[derive(Clone, Copy)]
pub(super) struct Leader {
    playhead: u16,
    instance: u16,
    start: i64,
}

/// What planning adds to.
pub(super) struct Plan {
    pub playheads: Playheads,
    /// By sync group.
    pub leaders: Vec<[Option<Leader>; BATCH]>,
}

/// One instance of a batch.
#[derive(Clone, Copy)]
pub(super) struct InstanceRef<'a> {
    pub rig: &'a Parts,
    pub parameters: &'a Parameters,
    pub clocks: &'a [Clock],
    pub weights: &'a [ChildWeight],
    /// Where it is kept, and what it is.
    pub index: usize,
    pub instance: &'a MachineInstance,
    /// The weight of its layer, which is that of its events but in the lanes that are muted.
    pub weight: Input,
    pub muted: u64,
}

/// Goes down one slot's timers as the walker would, and changes nothing.
#[derive(Clone, Copy)]
pub(super) struct Planner<'a> {
    pub of: &'a InstanceRef<'a>,
    pub lane: usize,
    /// Where the slot's clocks and weights start among those of its instance.
    pub first_clock: usize,
    pub first_weight: usize,
    pub is_newest: bool,
}

impl<'a> Planner<'a> {
    /// A copy, for a call that is not inlined. That lets the caller keep its own in registers.
    #[inline(always)]
    fn apart(self) -> Self {
        Self {
            of: self.of,
            lane: self.lane,
            first_clock: self.first_clock,
            first_weight: self.first_weight,
            is_newest: self.is_newest,
        }
    }

    #[inline(always)]
    fn slot(self) -> SlotRef<'a> {
        let InstanceRef { clocks, weights, .. } = self.of;
        let values = self.of.parameters.values(self.lane);
        SlotRef {
            rig: self.of.rig,
            values,
            clocks: &clocks[self.first_clock..],
            weights: &weights[self.first_weight..],
            home: None,
        }
    }

    #[inline(always)]
    fn clock(self, index: usize) -> Clock {
        self.of.clocks[self.first_clock + index]
    }

    /// `weight` is the timer's within its slot, and `share` is that of its root motion.
    #[inline(never)]
    pub fn timer(
        self,
        mut index: usize,
        mut span: Span,
        weight: f32,
        share: f32,
        plan: &mut Plan,
    ) -> Option<()> {
        let graph = &self.of.rig.graph;
        loop {
            (index, span) = match graph.timers[index] {
                Timer::Still | Timer::Machine { .. } => return Some(()),
                Timer::Clip { clip, clock, ref course, .. } => {
                    return self.clip(
                        (clip, clock, course, &graph.tracks[clip.index()]),
                        span,
                        weight,
                        share,
                        plan,
                    );
                }
                Timer::Sync(sync) => return self.sync((sync, &graph.syncs[sync]), span, weight, share, plan),
                Timer::Mixer(ref mixer) => return self.mixer(mixer, span, weight, share, plan),
                Timer::Speed { child, clock, factor } => (child, self.speed(clock, factor, span, plan)?),
                Timer::Timeline { child, clock, ref course, .. } => {
                    (child, self.timeline(index, clock, course, span, plan)?)
                }
            };
        }
    }

    /// Returns the span of the speed's child.
    #[inline(always)]
    pub fn speed(self, clock: usize, factor: Factor, span: Span, plan: &mut Plan) -> Option<Span> {
        let (scaled, remainder) = self.slot().scaled(clock, factor, span);
        self.count(clock, remainder, plan).map(|()| scaled)
    }

    #[inline(always)]
    fn playhead(self, clock: usize, forward: bool, share: f32, source: PlayheadSource) -> Playhead {
        Playhead { clock: (self.first_clock + clock) as u32, lane: self.lane as u8, forward, share, source }
    }

    #[inline(always)]
    fn count(self, clock: usize, position: i64, plan: &mut Plan) -> Option<()> {
        plan.playheads.push_count(Count {
            clock: (self.first_clock + clock) as u32,
            lane: self.lane as u8,
            position,
        })
    }

    #[inline(always)]
    pub fn clip(
        self,
        (clip, index, course, track): (ClipId, usize, &Course, &EventTrack),
        span: Span,
        weight: f32,
        share: f32,
        plan: &mut Plan,
    ) -> Option<()> {
        let clock = self.clock(index);
        if clock.has(Clock::FRESH | Clock::ASLEEP) {
            return None;
        }
        let forward = span.forward != clock.has(Clock::BACK);
        let on_track = self.room_on_track(track, || LONE_MEMBER, index, forward, weight)?;
        let on_course = if course.holds.is_empty() {
            room_on_course(clock, course, forward)
        } else {
            self.apart().room_among_holds(index, course, forward)?
        };
        if span.ticks > 0 && on_course != ENDLESS {
            let playhead = self.playhead(index, forward, share, PlayheadSource::Clip(clip));
            plan.playheads.push(playhead, Rate::even(span.ticks), on_course.min(on_track))?;
        }
        Some(())
    }

    #[inline(never)]
    fn room_among_holds(self, index: usize, course: &Course, forward: bool) -> Option<i64> {
        let (clock, values) = (self.clock(index), self.slot().values);
        let Some(hold) = nearest_hold(course, clock, forward, values) else {
            return Some(room_on_course(clock, course, forward));
        };
        if matches!(hold.release, Release::Trigger(trigger) if values.field(trigger) != 0) {
            return None;
        }
        let is_paused = hold.start == clock.position
            && hold.end == clock.position
            && !clock.has(Clock::PERMIT | Clock::ENDED);
        Some(match (is_paused, forward) {
            (true, _) => ENDLESS,
            (false, true) => hold.end - clock.position,
            (false, false) => clock.position - hold.start,
        })
    }

    /// The regions that are open must be those that should be.
    #[inline(always)]
    fn check_regions(
        self,
        track: &EventTrack,
        members: impl Fn() -> &'a [ChildWeight],
        clock: usize,
        weight: f32,
    ) -> Option<()> {
        if track.with_regions.is_empty() {
            return Some(());
        }
        let is_heard = self.is_newest && !lanes::has(self.of.muted, self.lane);
        let weight = if is_heard { self.slot().values.input(self.of.weight) * weight } else { 0.0 };
        self.slot().has_right_regions(track, members(), clock, weight).then_some(())
    }

    /// The distance to the next cue.
    #[inline(always)]
    fn room_on_track(
        self,
        track: &EventTrack,
        members: impl Fn() -> &'a [ChildWeight],
        clock: usize,
        forward: bool,
        weight: f32,
    ) -> Option<i64> {
        if track.is_empty() {
            return Some(ENDLESS);
        }
        self.check_regions(track, &members, clock, weight)?;
        let position = self.clock(clock).position;
        let room = match forward {
            true => track.next_cue(position) - position,
            false => {
                track.cues[..track.cues_before(position + 1)].last().map_or(ENDLESS, |cue| position - cue.at)
            }
        };
        Some(if track.drifting.is_empty() {
            room
        } else {
            room.min(self.apart().room_to_drifting(track, members(), clock, forward))
        })
    }

    #[inline(never)]
    fn room_to_drifting(
        self,
        track: &EventTrack,
        members: &[ChildWeight],
        clock: usize,
        forward: bool,
    ) -> i64 {
        let (slot, position) = (self.slot(), self.clock(clock).position);
        let ahead = (track.with_regions.len()..)
            .zip(&track.drifting)
            .filter(|&(bit, _)| slot.track_bit(clock, bit) != forward);
        let places = ahead.map(|(_, &marker)| heaviest_part(track, marker, members).0.at);
        places.map(|at| if forward { at - position } else { position - at }).min().unwrap_or(ENDLESS)
    }

    /// Nearly every synchronised node goes forwards at its own pace, and has no need of [`Planner::any_sync`].
    #[inline(always)]
    pub fn sync(
        self,
        (index, sync): (usize, &SyncNode),
        span: Span,
        weight: f32,
        share: f32,
        plan: &mut Plan,
    ) -> Option<()> {
        let clock = self.clock(sync.clock);
        let leader = sync.group.map(|group| &mut plan.leaders[group][self.lane % BATCH]);
        let moves_on =
            span.forward && span.ticks > 0 && !clock.has(Clock::FRESH) && !matches!(leader, Some(Some(_)));
        let Some(segments) = sync
            .segments
            .get((clock.position >> INTERVAL.trailing_zeros()) as usize)
            .filter(|_| sync.is_plain && moves_on)
        else {
            return self.apart().any_sync(index, span, weight, share, plan);
        };
        let members = &self.of.weights[self.first_weight + sync.mix.weights.range().start..]
            [..sync.mix.weights.range().len()];
        let Blend { sum, total, travel } = Blend::of(members, segments);
        if total <= 0.0 {
            return self.apart().any_sync(index, span, weight, share, plan);
        }
        self.check_regions(&sync.track, || members, sync.clock, weight)?;
        let boundary = sync.track.next_cue(clock.position).min((clock.position | (INTERVAL - 1)) + 1);
        let is_steady = !sync.has_keyed_travel && sync.mix.motions == sync.mix.weights;
        let source = if is_steady {
            PlayheadSource::Steady(travel)
        } else {
            PlayheadSource::Sync(index as u32, self.first_weight as u32)
        };
        let playhead = self.playhead(sync.clock, true, share, source);
        let playhead = plan.playheads.push(
            playhead,
            Rate::synchronised(span.ticks, sum, total),
            boundary - clock.position,
        )? as u16;
        if let Some(leader) = leader {
            *leader = Some(Leader { playhead, instance: self.of.index as u16, start: clock.position });
        }
        Some(())
    }

    #[inline(never)]
    fn any_sync(self, index: usize, span: Span, weight: f32, share: f32, plan: &mut Plan) -> Option<()> {
        let sync = &self.of.rig.graph.syncs[index];
        let clock = self.clock(sync.clock);
        if clock.has(Clock::FRESH) || !sync.timed_members.is_empty() {
            return None;
        }
        let leader = sync.group.map(|group| &mut plan.leaders[group][self.lane % BATCH]);
        let (forward, rate) = match leader {
            Some(&mut Some(leader)) => self.follow(sync, leader, &plan.playheads)?,
            _ if span.ticks == 0 => (span.forward, Rate::even(0)),
            _ => {
                let interval = sync.interval((clock.position - i64::from(!span.forward)).max(0));
                (
                    span.forward,
                    Rate::synchronised(
                        span.ticks,
                        SyncPace { slot: self.slot(), sync }.duration(interval),
                        1.0,
                    ),
                )
            }
        };
        let members = || self.slot().list(sync.mix.weights);
        let on_track = self.room_on_track(&sync.track, members, sync.clock, forward, weight)?;
        let on_course = room_on_course(clock, &sync.course, forward);
        let in_interval = (if forward { !clock.position } else { clock.position - 1 } & (INTERVAL - 1)) + 1;
        let rests = rate.ticks == 0.0 || on_course == ENDLESS;
        let (rate, room) =
            if rests { (Rate::even(0), ENDLESS) } else { (rate, on_course.min(in_interval).min(on_track)) };

        let playhead = self.playhead(
            sync.clock,
            forward,
            share,
            PlayheadSource::Sync(index as u32, self.first_weight as u32),
        );
        let playhead = plan.playheads.push(playhead, rate, room)? as u16;
        if let Some(leader @ None) = leader {
            *leader = Some(Leader { playhead, instance: self.of.index as u16, start: clock.position });
        }
        Some(())
    }

    /// The leader's direction and rate, if those are all that a follower needs.
    #[inline(never)]
    fn follow(self, sync: &SyncNode, leader: Leader, playheads: &Playheads) -> Option<(bool, Rate)> {
        let position = self.clock(sync.clock).position;
        let is_fading_under_it = !self.is_newest && usize::from(leader.instance) == self.of.index;
        let keeps_its_distance =
            || is_fading_under_it && way(position, leader.start, 0.0, sync).abs() > IN_PHASE;
        (position == leader.start || keeps_its_distance()).then(|| playheads.get(leader.playhead.into()))
    }

    #[inline(always)]
    pub fn mixer(
        self,
        mixer: &IndependentMixer,
        span: Span,
        weight: f32,
        share: f32,
        plan: &mut Plan,
    ) -> Option<()> {
        let (graph, slot) = (&self.of.rig.graph, self.slot());
        let (weights, motions) = (slot.list(mixer.mix.weights), slot.list(mixer.mix.motions));
        let mixer_clock = mixer.clock.filter(|_| span.lets_sleep());
        let mut others = &(if mixer_clock.is_some() { &mixer.always_awake } else { &mixer.with_time })[..];
        let mut awake_sleepers = 0;
        for (child, own) in weighted(weights) {
            // The children go in order, as the first of a sync group leads it.
            while let Some((&other, later)) = others.split_first().filter(|&(&other, _)| other <= child) {
                others = later;
                if other < child {
                    self.apart().timer(mixer.children[other], span, 0.0, 0.0, plan)?;
                }
            }
            let Some(&timer) = mixer.children.get(child) else { continue };
            let share =
                share * if mixer.mix.motions == mixer.mix.weights { own } else { weight_of(motions, child) };
            if let Timer::Clip { clip, clock, ref course, mixer_clock } = graph.timers[timer] {
                awake_sleepers += u32::from(mixer_clock.is_some());
                self.clip(
                    (clip, clock, course, &graph.tracks[clip.index()]),
                    span,
                    weight * own,
                    share,
                    plan,
                )?;
            } else {
                self.apart().timer(timer, span, weight * own, share, plan)?;
            }
        }
        others
            .iter()
            .try_for_each(|&other| self.apart().timer(mixer.children[other], span, 0.0, 0.0, plan))?;
        let Some(index) = mixer_clock else { return Some(()) };
        (awake_sleepers + slot.asleep(mixer) == mixer.sleepers).then_some(())?;
        self.count(index, self.clock(index).position.wrapping_add(span.ticks), plan)
    }

    /// Returns the span of the timeline's child.
    #[inline(never)]
    fn timeline(
        self,
        timer: usize,
        index: usize,
        course: &Course,
        span: Span,
        plan: &mut Plan,
    ) -> Option<Span> {
        let (clock, map) = (self.clock(index), self.slot().timeline_map(timer));
        if !span.forward || clock.has(Clock::BACK) {
            return None;
        }
        let room = room_on_course(clock, course, true);
        let ticks = if room == ENDLESS { 0 } else { span.ticks };
        plan.playheads.push(
            self.playhead(index, true, 0.0, PlayheadSource::Steady(Motion::NONE)),
            Rate::even(ticks),
            room,
        )?;
        let given = map.to_child(clock.position + ticks) - map.to_child(clock.position);
        Some(Span { stops_at_seam: room == ENDLESS, ..Span::new(given) })
    }
}

/// The distance to the end of a course. A clock that has ended there rests.
#[inline(always)]
fn room_on_course(clock: Clock, course: &Course, forward: bool) -> i64 {
    let room = if forward { course.length - clock.position } else { clock.position };
    if room == 0 && course.looping == Looping::Once && clock.has(Clock::ENDED) { ENDLESS } else { room }
}
