//! Looks ahead along a slot's timers, for when they will reach a marker, a region or an end.

use super::group::{Lead, PAST_THE_CUT, Piece};
use super::slot::{LONE_MEMBER, SlotRef, heaviest_part, weight_of};
use super::time_info::{SyncPace, clock_info};
use super::walk::{Even, Leg, NOTHING, Pace, Span, Walk};
use crate::base::time::{self, Looping, TICKS_A_SECOND, Ticks};
use crate::graph::{Course, EventTrack, Goal, IndependentMixer, Name, Timer};
use crate::state::clock::{ChildWeight, Clock};

/// The time until a goal, or until the question must be asked again.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wait {
    pub ticks: Ticks,
    pub arrives: bool,
}

impl Wait {
    pub const NONE: Self = Self { ticks: 0, arrives: true };

    /// The same time, after which nothing has arrived yet.
    pub fn to_ask_again(self) -> Self {
        Self { arrives: false, ..self }
    }

    fn of(ticks: f64) -> Self {
        Self { ticks: libm::ceil(ticks - NOTHING).max(0.0) as Ticks, arrives: true }
    }

    /// For a position on a leg of `span`. Rounding never leaves the clock short of it.
    fn to_reach(at: i64, leg: &Leg, pace: &impl Pace, span: Span) -> Self {
        let Self { ticks, arrives } = Self::of(leg.began + pace.takes(leg.from, at));
        let (got, _) = pace.run(leg.from, leg.to, (ticks as f64 - leg.began).max(0.0));
        let is_short = (got - leg.from).abs() < (at - leg.from).abs();
        Self { ticks: (ticks + Ticks::from(is_short)).min(span.ticks), arrives }
    }

    /// The fewest of a parent's ticks, up to `most`, that give its child this wait. It is searched for, as one too
    /// few would fire an edge short of its marker, and one too many would let a fade's end cut in and pass it.
    pub fn for_parent(self, most: Ticks, given: impl Fn(Ticks) -> Ticks) -> Self {
        let (mut short, mut enough) = (0, if self.ticks == 0 { 0 } else { most });
        while enough - short > 1 {
            let middle = short + (enough - short) / 2;
            if given(middle) < self.ticks { short = middle } else { enough = middle }
        }
        Self { ticks: enough, ..self }
    }
}

/// An event track, with the weights of its members.
type WeightedTrack<'a> = (&'a EventTrack, &'a [ChildWeight]);

/// The places of the markers of that name, and whether each has any weight.
fn marker_places((track, members): WeightedTrack, name: Name) -> impl Iterator<Item = (i64, bool)> + Clone {
    let named = (0..track.markers.len()).filter(move |&marker| track.markers[marker].name == name);
    named
        .map(move |marker| heaviest_part(track, marker, members))
        .map(|(part, weight)| (part.at, weight > 0.0))
}

impl SlotRef<'_> {
    /// How long a timer plays until it first reaches a marker, or the start of a region.
    pub(super) fn locate(&self, timer: usize, name: Name) -> Option<Ticks> {
        let graph = &self.rig.graph;
        let first = |track: WeightedTrack| {
            let regions = track.0.spans.iter().filter(|span| span.name == name).map(|span| span.start);
            marker_places(track, name).map(|(at, _)| at).min().or_else(|| regions.min())
        };
        match graph.timers[timer] {
            Timer::Still => None,
            Timer::Machine { clock } => {
                let machine = self.nested(clock)?;
                machine.slot_ref(machine.newest()).locate(machine.state(machine.newest()).timers.outer, name)
            }
            Timer::Clip { clip, .. } => first((&graph.tracks[clip.index()], LONE_MEMBER)),
            Timer::Sync(sync) => {
                let sync = &graph.syncs[sync];
                let at = first((&sync.track, self.list(sync.mix.weights)))?;
                Some(SyncPace { slot: *self, sync }.between(0, at) as Ticks)
            }
            Timer::Mixer(ref mixer) => self.child_with(mixer, name).map(|(_, at)| at),
            Timer::Speed { child, factor, .. } => {
                let (at, speed) = (self.locate(child, name)?, self.speed(factor));
                let played = if speed < 0.0 { time::ticks(self.info(child).length) - at } else { at };
                Some(if speed == 0.0 { 0 } else { (played as f64 / speed.abs()).min(1e18) as Ticks })
            }
            Timer::Timeline { child, .. } => {
                let (at, map) = (self.locate(child, name)?, self.timeline_map(timer));
                Some(((at - map.offset).max(0) as f64 / map.scale.max(1e-9)) as Ticks)
            }
        }
    }

    /// The timer of the heaviest child that has a marker or region of that name, and where it has it.
    fn child_with(&self, mixer: &IndependentMixer, name: Name) -> Option<(usize, Ticks)> {
        let having = mixer.children.iter().enumerate().filter_map(|(child, &timer)| {
            let at = self.locate(timer, name)?;
            Some((weight_of(self.list(mixer.mix.weights), child), timer, at))
        });
        having
            .reduce(|best, next| if next.0 > best.0 { next } else { best })
            .map(|(_, timer, at)| (timer, at))
    }
}

/// A slot, at some point of a step.
pub(super) struct Lookahead<'a> {
    pub slot: SlotRef<'a>,
    /// By sync group. If it is empty, every node goes at its own pace.
    pub leads: &'a [Lead],
    pub piece: Piece,
}

impl<'a> Lookahead<'a> {
    /// When a timer will reach a goal, if it does within the span.
    pub fn until(&self, timer: usize, goal: Goal, span: Span) -> Option<Wait> {
        let (slot, graph) = (self.slot, &self.slot.rig.graph);
        let named = if let Goal::Marker(name) | Goal::Region(name) = goal { Some(name) } else { None };
        match graph.timers[timer] {
            Timer::Still => named.is_none().then_some(Wait::NONE),
            Timer::Machine { clock } => slot.nested(clock)?.until(goal, span),
            Timer::Clip { clip, clock, ref course, mixer_clock } => {
                let track = Some((&graph.tracks[clip.index()], LONE_MEMBER));
                self.along(slot.clip_clock(clock, course, mixer_clock), course, track, &Even, goal, span)
            }
            Timer::Sync(sync) => {
                let sync = &graph.syncs[sync];
                let (clock, track) =
                    (slot.clocks[sync.clock], Some((&sync.track, slot.list(sync.mix.weights))));
                match self.follower_pace(SyncPace { slot, sync }, span) {
                    Some((pace, span)) => self.along(clock, &sync.course, track, &pace, goal, span),
                    None => self.along(clock, &sync.course, track, &SyncPace { slot, sync }, goal, span),
                }
            }
            Timer::Mixer(ref mixer) => match named {
                Some(name) => self.until(slot.child_with(mixer, name)?.0, goal, span),
                None => self.until(slot.pick(mixer).0, goal, span),
            },
            Timer::Speed { child, clock, factor } => {
                let goal = match goal {
                    Goal::End { lead, break_loop } => {
                        let lead = (lead as f64 * slot.speed(factor).abs()).min(1e18);
                        Goal::End { lead: time::nearest(lead), break_loop }
                    }
                    goal => goal,
                };
                let scaled = |ticks| slot.scaled(clock, factor, Span { ticks, ..span }).0;
                Some(
                    self.until(child, goal, scaled(span.ticks))?
                        .for_parent(span.ticks, |ticks| scaled(ticks).ticks),
                )
            }
            Timer::Timeline { clock, ref course, .. } if named.is_none() => {
                self.along(slot.clocks[clock], course, None, &Even, goal, span)
            }
            Timer::Timeline { child, clock, ref course, .. } => {
                let mut clock = slot.clocks[clock];
                let leg = Walk::new(course, slot.values, self.piece.layer, span).next(&mut clock, &Even)?;
                let map = slot.timeline_map(timer);
                let given = |ticks: Ticks| {
                    let to = if leg.forward { leg.from + ticks } else { leg.from - ticks };
                    (map.to_child(to) - map.to_child(leg.from)).abs()
                };
                let inner = Span { forward: leg.forward, ..Span::new(given(leg.took as Ticks)) };
                match self.until(child, goal, inner) {
                    Some(wait) => Some(wait.for_parent(leg.took as Ticks, given)),
                    None if course.looping == Looping::Once || leg.took as Ticks == span.ticks => None,
                    None => Some(Wait { ticks: (leg.took as Ticks).max(1), arrives: false }),
                }
            }
        }
    }

    /// [`Lookahead::until`] for one clock, by walking a copy of it.
    fn along(
        &self,
        now: Clock,
        course: &Course,
        track: Option<WeightedTrack>,
        pace: &impl Pace,
        goal: Goal,
        span: Span,
    ) -> Option<Wait> {
        let (mut clock, position, forward) = (now, now.position, span.forward != now.has(Clock::BACK));
        let mut walk = Walk::new(course, self.slot.values, self.piece.layer, span);
        let mut first = |hit: &dyn Fn(&Leg) -> Option<i64>| {
            std::iter::from_fn(|| walk.next(&mut clock, pace))
                .take_while(|leg| leg.laps == 1)
                .find_map(|leg| hit(&leg).map(|at| Wait::to_reach(at, &leg, pace, span)))
        };
        let is_past = |at: i64| if forward { position >= at } else { position <= at };
        let length = || time::nearest(pace.between(0, course.length));
        match goal {
            Goal::End { break_loop: false, .. } if course.looping != Looping::Once => None,
            Goal::End { lead, .. } => {
                let ends_forward = span.forward && course.looping != Looping::PingPong;
                let at = pace.position_at(if ends_forward {
                    (length() - lead).max(0)
                } else {
                    lead.min(length())
                });
                if forward == ends_forward && is_past(at) {
                    return Some(Wait::NONE);
                }
                // A ping-pong that is shorter than the lead is there as it turns round.
                first(&|leg| {
                    (leg.forward == ends_forward && (leg.reaches(at) || leg.from == at)).then_some(at)
                })
            }
            Goal::Share(share) => {
                let (length, played) = (length(), time::nearest((share * length() as f64).min(1e18)));
                let is_reversed = !span.forward && course.looping != Looping::PingPong;
                let is_position = played <= length || course.looping == Looping::Once;
                let ticks = if is_reversed && is_position { (length - played).max(0) } else { played };
                self.along(now, course, track, pace, Goal::Time(ticks), span)
            }
            Goal::Time(ticks) if course.looping != Looping::Once && ticks > length() => {
                let (info, within) = (clock_info(now, course, pace), pace.between(0, position));
                let played = f64::from(info.cycles) * info.period() * TICKS_A_SECOND
                    + if forward { within } else { info.period() * TICKS_A_SECOND - within };
                Some(Wait::of(ticks as f64 - played)).filter(|wait| wait.ticks <= span.ticks)
            }
            Goal::Time(ticks) => {
                let at = pace.position_at(ticks.min(length()));
                if course.looping == Looping::Once && is_past(at) {
                    return Some(Wait::NONE);
                }
                first(&|leg| leg.reaches(at).then_some(at))
            }
            Goal::Marker(name) => {
                let places =
                    marker_places(track?, name).filter_map(|(at, has_weight)| has_weight.then_some(at));
                first(&|leg| {
                    places.clone().filter(|&at| leg.reaches(at)).min_by_key(|at| (at - leg.from).abs())
                })
            }
            Goal::Region(name) => {
                let (track, members) = track?;
                let named = track.spans.iter().filter(|span| span.name == name);
                let spans = named.filter(|span| weight_of(members, track.with_regions[span.bit]) > 0.0);
                first(&|leg| {
                    let entries = spans.clone().map(|span| leg.from.clamp(span.start, span.end - 1));
                    entries
                        .filter(|&at| at == leg.from || leg.reaches(at))
                        .min_by_key(|at| (at - leg.from).abs())
                })
            }
        }
    }

    /// If the node follows a lower layer: its pace over the rest of the step, and that span in its direction.
    fn follower_pace(&self, own: SyncPace<'a>, span: Span) -> Option<(FollowerPace<'a>, Span)> {
        let lead = self.leads.get(own.sync.group?)?;
        let distance = lead.has_finished(self.piece).then(|| lead.in_step * self.piece.left[0])?;
        Some(if distance == 0.0 || span.ticks == 0 {
            (FollowerPace { own, each: 1.0 }, Span { ticks: 0, ..span })
        } else {
            (
                FollowerPace { own, each: span.ticks as f64 / distance.abs() },
                Span { forward: distance > 0.0, ..span },
            )
        })
    }
}

/// The pace of a node that follows a lower layer.
struct FollowerPace<'a> {
    own: SyncPace<'a>,
    /// The ticks that one position takes.
    each: f64,
}

impl Pace for FollowerPace<'_> {
    fn run(&self, from: i64, stop: i64, left: f64) -> (i64, f64) {
        let reach = ((left / self.each) as i64).saturating_add(PAST_THE_CUT);
        match reach < (stop - from).abs() {
            true => (if stop < from { from - reach } else { from + reach }, left),
            false => (stop, self.takes(from, stop).min(left)),
        }
    }

    fn between(&self, from: i64, to: i64) -> f64 {
        self.own.between(from, to)
    }

    fn takes(&self, from: i64, to: i64) -> f64 {
        (to - from).abs() as f64 * self.each
    }

    fn position_at(&self, ticks: Ticks) -> i64 {
        self.own.position_at(ticks)
    }
}
