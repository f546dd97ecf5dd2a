//! Reads time up one slot's timers, and changes nothing.

use super::Paces;
use super::group::Lead;
use super::group::Piece;
use super::phase::Phased;
use super::phase::member_position;
use super::walk::Even;
use super::walk::Leg;
use super::walk::NOTHING;
use super::walk::Pace;
use super::walk::Span;
use super::walk::Walk;
use crate::base::BATCH;
use crate::base::time::{self, Looping, TICKS_A_SECOND, Ticks, TimeInfo};
use crate::clip::ClipInfo;
use crate::graph::{Child, Course, Factor, Goal, Graph, Input, Name, Part, Pick, Role, Score, Timer};
use crate::state::batch::{Clock, Values, rank, ranked};

/// A speed's clock holds the fraction of a tick left over, in these units.
const WHOLE_TICK: f64 = (1_u64 << 32) as f64;

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub graph: &'a Graph,
    pub clips: &'a [ClipInfo],
    pub values: Values<'a>,
    pub clocks: &'a [[Clock; BATCH]],
    /// Empty between steps.
    pub paces: &'a [Paces],
    pub leads: &'a [Lead],
    pub piece: Piece,
}

/// The time until a goal, or until the question must be asked again.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wait {
    pub ticks: Ticks,
    pub arrives: bool,
}

impl Wait {
    pub const NONE: Self = Self { ticks: 0, arrives: true };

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
    fn for_parent(self, most: Ticks, given: impl Fn(Ticks) -> Ticks) -> Self {
        let (mut short, mut enough) = (0, if self.ticks == 0 { 0 } else { most });
        while enough - short > 1 {
            let middle = short + (enough - short) / 2;
            if given(middle) < self.ticks { short = middle } else { enough = middle }
        }
        Self { ticks: enough, ..self }
    }
}

/// From a timeline's positions to its child's time.
pub(crate) struct TimelineMap {
    offset: Ticks,
    scale: f64,
}

impl TimelineMap {
    pub fn to_child(&self, position: Ticks) -> Ticks {
        self.offset + time::nearest((position as f64 * self.scale).min(1e18))
    }
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub fn clock(&self, index: usize) -> Clock {
        self.clocks[index][self.values.lane % BATCH]
    }

    pub(crate) fn factor(&self, factor: Factor) -> f64 {
        match factor {
            Factor::Constant(speed) => speed,
            Factor::Column(column) => self.values.get(Input::Column(column)).into(),
        }
    }

    /// A span at a speed, and the remainder to keep.
    pub(crate) fn scaled(&self, clock: usize, factor: Factor, span: Span) -> (Span, i64) {
        let speed = self.factor(factor);
        let forward = span.forward != (speed < 0.0);
        let sign = if forward { 1.0 } else { -1.0 };
        let exact = (span.ticks as f64 * speed.abs() + sign * self.clock(clock).position as f64 / WHOLE_TICK)
            .min(1e18);
        let ticks = time::nearest(exact).max(0);
        let rewinds_from = (span.rewinds_from as f64 * speed.abs()).min(1e18) as Ticks;
        (
            Span { ticks: Span::new(ticks).ticks, forward, rewinds_from, ..span },
            (sign * (exact - ticks as f64) * WHOLE_TICK) as i64,
        )
    }

    pub(crate) fn timeline_map(&self, timer: usize) -> TimelineMap {
        match self.graph.timers[timer] {
            Timer::Timeline { child, ref course, offset, stretch: true, .. } => TimelineMap {
                offset,
                scale: self.info(child).period() * TICKS_A_SECOND / course.length as f64,
            },
            Timer::Timeline { offset, .. } => TimelineMap { offset, scale: 1.0 },
            _ => TimelineMap { offset: 0, scale: 1.0 },
        }
    }

    /// A marker as its heaviest voice has it, and the weight of all the voices that have it.
    pub(crate) fn heaviest(&self, score: &Score, marker: usize) -> (Part, f32) {
        let parts = &score.markers[marker].parts;
        let (mut best, mut total) = (0, 0.0);
        for (index, part) in parts.iter().enumerate() {
            let weight = self.values.get(score.voices[part.voice]);
            (best, total) = (best.max(rank(weight.to_bits(), index)), total + weight);
        }
        (parts[ranked(best)], total)
    }

    pub fn info(&self, timer: usize) -> TimeInfo {
        match &self.graph.timers[timer] {
            Timer::Still => TimeInfo::STILL,
            Timer::Clip { clock, course, .. } | Timer::Timeline { clock, course, .. } => {
                info(self.clock(*clock), course, &Even)
            }
            Timer::Sync(sync) => {
                let sync = &self.graph.syncs[*sync];
                info(self.clock(sync.clock), &sync.course, &Phased { reader: *self, sync })
            }
            Timer::Mixer { children, pick } => self.pick(children, *pick).1,
            Timer::Speed { child, factor, .. } => {
                let info = self.info(*child);
                TimeInfo { speed: info.speed * self.factor(*factor), ..info }
            }
        }
    }

    /// The time of a synchronised clip.
    pub fn member_info(&self, sync: usize, member: usize) -> TimeInfo {
        let sync = &self.graph.syncs[sync];
        let (member, clock) = (&sync.members[member], self.clock(sync.clock));
        let whole = info(clock, &sync.course, &Phased { reader: *self, sync });
        let Role::Clip(clip) = member.role else { return whole };
        let (length, points) = (self.clips[clip.index()].length, &member.points);
        let (position, cycle) =
            (member_position(member, clock.position, sync), points[points.len() - 1] - points[0]);
        let laps = u32::try_from(cycle.abs() / length.max(1)).unwrap_or(1);
        let loops = whole.looping == Looping::Loop && length > 0;
        TimeInfo {
            length: time::seconds(length),
            position: time::seconds(if loops { position.rem_euclid(length) } else { position }),
            cycles: whole
                .cycles
                .saturating_mul(laps)
                .saturating_add(((position - points[0]).abs() / length.max(1)) as u32 * u32::from(loops)),
            speed: time::seconds(cycle) / whole.length,
            ..whole
        }
    }

    /// The child that a mixer reports, with its time.
    fn pick(&self, children: &[Child], pick: Pick) -> (usize, TimeInfo) {
        if let Pick::Child(index) = pick {
            return (children[index].timer, self.info(children[index].timer));
        }
        let timed = || children.iter().filter(|child| child.timer != 0);
        let mut best: Option<(f64, usize, Option<TimeInfo>)> = None;
        for child in timed().filter(|child| self.values.get(child.weight) > 0.0) {
            let info = matches!(pick, Pick::Longest | Pick::Shortest).then(|| self.info(child.timer));
            let measure = info.map_or(self.values.get(child.weight).into(), |info| info.period());
            let score = if matches!(pick, Pick::Lightest | Pick::Shortest) { -measure } else { measure };
            if best.is_none_or(|best| score > best.0) {
                best = Some((score, child.timer, info));
            }
        }
        let (_, timer, info) = best.unwrap_or((0.0, timed().next().map_or(0, |child| child.timer), None));
        (timer, info.unwrap_or_else(|| self.info(timer)))
    }

    /// The heaviest child that has a marker or region of that name, and where.
    fn child_with(&self, children: &[Child], name: Name) -> Option<(usize, Ticks)> {
        let having = children.iter().filter_map(|child| {
            Some((self.values.get(child.weight), child.timer, self.locate(child.timer, name)?))
        });
        having
            .reduce(|best, next| if next.0 > best.0 { next } else { best })
            .map(|(_, timer, at)| (timer, at))
    }

    /// How long a timer plays until it first reaches a marker, or the start of a region.
    pub(crate) fn locate(&self, timer: usize, name: Name) -> Option<Ticks> {
        let first = |score: &Score| {
            let markers = (0..score.markers.len()).filter(|&marker| score.markers[marker].name == name);
            let regions = score.spans.iter().filter(|span| span.name == name).map(|span| span.start);
            markers.map(|marker| self.heaviest(score, marker).0.at).min().or_else(|| regions.min())
        };
        match &self.graph.timers[timer] {
            Timer::Still => None,
            Timer::Clip { clip, .. } => first(&self.graph.scores[clip.index()]),
            Timer::Sync(sync) => {
                let sync = &self.graph.syncs[*sync];
                first(&sync.score).map(|at| Phased { reader: *self, sync }.between(0, at) as Ticks)
            }
            Timer::Mixer { children, .. } => self.child_with(children, name).map(|(_, at)| at),
            &Timer::Speed { child, factor, .. } => {
                let (at, speed) = (self.locate(child, name)?, self.factor(factor));
                let played = if speed < 0.0 { time::ticks(self.info(child).length) - at } else { at };
                Some(if speed == 0.0 { 0 } else { (played as f64 / speed.abs()).min(1e18) as Ticks })
            }
            Timer::Timeline { child, .. } => {
                let (at, map) = (self.locate(*child, name)?, self.timeline_map(timer));
                Some(((at - map.offset).max(0) as f64 / map.scale.max(1e-9)) as Ticks)
            }
        }
    }

    /// When a timer will reach a goal, if it does within the span.
    pub(crate) fn until(&self, timer: usize, goal: Goal, span: Span) -> Option<Wait> {
        let named = if let Goal::Marker(name) | Goal::Region(name) = goal { Some(name) } else { None };
        match &self.graph.timers[timer] {
            Timer::Still => named.is_none().then_some(Wait::NONE),
            Timer::Clip { clip, clock, course } => {
                self.along(*clock, course, Some(&self.graph.scores[clip.index()]), &Even, goal, span)
            }
            Timer::Sync(sync) => {
                let sync = &self.graph.syncs[*sync];
                let (own, score) = (Phased { reader: *self, sync }, Some(&sync.score));
                match self.led(own, span) {
                    Some((led, span)) => self.along(sync.clock, &sync.course, score, &led, goal, span),
                    None => self.along(sync.clock, &sync.course, score, &own, goal, span),
                }
            }
            Timer::Mixer { children, pick } => match named {
                Some(name) => self.until(self.child_with(children, name)?.0, goal, span),
                None => self.until(self.pick(children, *pick).0, goal, span),
            },
            &Timer::Speed { child, clock, factor } => {
                let (speed, scaled) = (self.factor(factor).abs(), self.scaled(clock, factor, span).0);
                let goal = match goal {
                    Goal::End { lead, break_loop } => {
                        Goal::End { lead: time::nearest((lead as f64 * speed).min(1e18)), break_loop }
                    }
                    goal => goal,
                };
                let wait = self.until(child, goal, scaled)?;
                Some(wait.for_parent(span.ticks, |ticks| {
                    self.scaled(clock, factor, Span { ticks, ..span }).0.ticks
                }))
            }
            Timer::Timeline { clock, course, .. } if named.is_none() => {
                self.along(*clock, course, None, &Even, goal, span)
            }
            Timer::Timeline { child, clock, course, .. } => {
                let leg = Walk::new(course, self.values, self.piece.layer, span)
                    .next(&mut self.clock(*clock), &Even)?;
                let map = self.timeline_map(timer);
                let given = |ticks: Ticks| {
                    let to = if leg.forward { leg.from + ticks } else { leg.from - ticks };
                    (map.to_child(to) - map.to_child(leg.from)).abs()
                };
                let inner = Span { forward: leg.forward, ..Span::new(given(leg.took as Ticks)) };
                match self.until(*child, goal, inner) {
                    Some(wait) => Some(wait.for_parent(leg.took as Ticks, given)),
                    None if course.looping == Looping::Once || leg.took as Ticks == span.ticks => None,
                    None => Some(Wait { ticks: (leg.took as Ticks).max(1), arrives: false }),
                }
            }
        }
    }

    /// [`Reader::until`] for one clock, by walking a copy of it.
    fn along(
        &self,
        clock: usize,
        course: &Course,
        score: Option<&Score>,
        pace: &impl Pace,
        goal: Goal,
        span: Span,
    ) -> Option<Wait> {
        let now = self.clock(clock);
        let (mut clock, position, forward) = (now, now.position, span.forward != now.has(Clock::BACK));
        let mut walk = Walk::new(course, self.values, self.piece.layer, span);
        let mut first = |hit: &dyn Fn(&Leg) -> Option<i64>| {
            std::iter::from_fn(|| walk.next(&mut clock, pace))
                .take_while(|leg| leg.laps == 1)
                .find_map(|leg| hit(&leg).map(|at| Wait::to_reach(at, &leg, pace, span)))
        };
        let nearest =
            |leg: &Leg, places: &mut dyn Iterator<Item = i64>| places.min_by_key(|at| (at - leg.from).abs());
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
                let is_past =
                    forward == ends_forward && if forward { position >= at } else { position <= at };
                if is_past {
                    Some(Wait::NONE)
                } else {
                    first(&|leg| (leg.forward == ends_forward && leg.reaches(at)).then_some(at))
                }
            }
            Goal::Time(ticks) if course.looping != Looping::Once && ticks > length() => {
                let (info, within) = (info(now, course, pace), pace.between(0, position));
                let played = f64::from(info.cycles) * info.period() * TICKS_A_SECOND
                    + if forward { within } else { info.period() * TICKS_A_SECOND - within };
                Some(Wait::of(ticks as f64 - played)).filter(|wait| wait.ticks <= span.ticks)
            }
            Goal::Time(ticks) => {
                let at = pace.position_at(ticks.min(length()));
                let is_past =
                    course.looping == Looping::Once && if forward { position >= at } else { position <= at };
                if is_past { Some(Wait::NONE) } else { first(&|leg| leg.reaches(at).then_some(at)) }
            }
            Goal::Marker(name) => {
                let score = score?;
                let markers = (0..score.markers.len()).filter(|&marker| score.markers[marker].name == name);
                let places = markers
                    .map(|marker| self.heaviest(score, marker))
                    .filter(|found| found.1 > 0.0)
                    .map(|found| found.0.at);
                first(&|leg| nearest(leg, &mut places.clone().filter(|&at| leg.reaches(at))))
            }
            Goal::Region(name) => {
                let score = score?;
                let spans = score.spans.iter().filter(|span| {
                    span.name == name && self.values.get(score.voices[score.spanned[span.bit]]) > 0.0
                });
                first(&|leg| {
                    let entries = spans.clone().filter_map(|span| {
                        let entry = leg.from.clamp(span.start, span.end - 1);
                        (entry == leg.from || leg.reaches(entry)).then_some(entry)
                    });
                    nearest(leg, &mut { entries })
                })
            }
        }
    }
}

fn info(clock: Clock, course: &Course, pace: &impl Pace) -> TimeInfo {
    TimeInfo {
        length: pace.between(0, course.length) / TICKS_A_SECOND,
        position: pace.between(0, clock.position) / TICKS_A_SECOND,
        looping: course.looping,
        cycles: clock.cycles,
        ended: clock.has(Clock::ENDED),
        speed: if clock.has(Clock::BACK) { -1.0 } else { 1.0 },
    }
}
