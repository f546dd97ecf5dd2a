//! Synchronised clips: one clock counts intervals, and a table maps it into each clip.
//!
//! By phase, a cycle is one interval. By markers, an interval runs from one marker to the next.

use std::collections::{BTreeMap, BTreeSet};

use super::score::{Part, Score, ScoredMarker, Span};
use super::{Course, Input, Name, Names, Stretch};
use crate::base::error::{Result, ensure, error};
use crate::base::ids::ClipId;
use crate::base::limits;
use crate::base::time::{self, Looping, Ticks};
use crate::clip::ClipInfo;

/// One interval, in the units of a synchronised clock.
pub(crate) const INTERVAL: i64 = 1 << 44;

#[derive(Debug)]
pub(crate) struct SyncNode {
    pub clock: usize,
    pub course: Course,
    pub members: Vec<Member>,
    /// At each interval's start, and at the end: the share of a cycle for members without markers.
    pub shares: Vec<f64>,
    pub score: Score,
    pub group: Option<usize>,
    pub has_opaque: bool,
    /// Whether any cue lies within an interval, and not at its ends.
    pub has_inner_cues: bool,
    /// Where its intervals are among [`Graph::paces`](super::Graph::paces), if they are.
    pub first_pace: Option<usize>,
    /// If so, and all its members travel steadily: each one's travel in each interval.
    pub strides: Option<Vec<Vec<[f32; 3]>>>,
}

#[derive(Debug)]
pub(crate) struct Member {
    pub role: Role,
    /// Within the node.
    pub weight: Input,
    pub motion: Input,
    /// The magnitude of its speed: the constant part, and any that parameters give.
    pub speed: (f64, Input),
    pub is_reversed: bool,
    /// For a clip, its position at each interval's start and at the end, counted on past its seam.
    pub points: Vec<Ticks>,
    /// For a clip, the ticks that each interval takes at its constant speed.
    pub durations: Vec<f64>,
    /// For a clip, one for each interval.
    pub stretches: Vec<Stretch>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    Clip(ClipId),
    /// A timer with clocks of its own, which is given spans in proportion to its period.
    Opaque(usize),
}

/// A node whose tables wait until every node of its sync group is known.
#[derive(Default)]
pub(super) struct Draft {
    pub members: Vec<Member>,
    pub by_markers: bool,
    pub markers: Vec<String>,
    pub group: Option<String>,
    pub loops: bool,
    pub clock: usize,
    pub place: String,
}

impl Draft {
    /// The most bits that its score can need.
    pub fn bits(&self, clips: &[ClipInfo]) -> usize {
        let each = self.members.iter().filter_map(|member| member.clip(clips));
        let (markers, spanned) = each.fold((0, 0), |(markers, spanned), clip| {
            (markers + clip.markers().len(), spanned + usize::from(!clip.regions().is_empty()))
        });
        spanned + markers / 2
    }
}

impl Member {
    fn clip<'a>(&self, clips: &'a [ClipInfo]) -> Option<&'a ClipInfo> {
        match self.role {
            Role::Clip(clip) => Some(&clips[clip.index()]),
            Role::Opaque(_) => None,
        }
    }

    /// Between a position in the clip and the time that it takes to get there.
    fn played(&self, position: Ticks, length: Ticks) -> Ticks {
        if self.is_reversed { length - position } else { position }
    }
}

/// Compiles the drafts, and counts the named groups.
pub(super) fn finish(
    mut drafts: Vec<Draft>,
    clips: &[ClipInfo],
    scores: &[Score],
    names: &Names,
) -> Result<(Vec<SyncNode>, usize)> {
    let groups: BTreeSet<String> = drafts.iter().filter_map(|draft| draft.group.clone()).collect();
    ensure!(groups.len() <= limits::SYNC_GROUPS, Limit, "the limit is {} sync groups", limits::SYNC_GROUPS);
    let mut nodes = Vec::new();
    for index in 0..drafts.len() {
        let name = drafts[index].group.clone();
        let kin: Vec<&Draft> = match name {
            Some(_) => drafts.iter().filter(|other| other.group == name).collect(),
            None => vec![&drafts[index]],
        };
        let pattern = Pattern::new(&kin, clips, names).map_err(|error| error.at(&drafts[index].place))?;
        let elsewhere = kin.iter().filter(|other| !std::ptr::eq(**other, &drafts[index]));
        let elsewhere = elsewhere.flat_map(|other| &other.members).filter_map(|member| member.clip(clips));
        let elsewhere: Vec<Name> =
            elsewhere.flat_map(ClipInfo::markers).filter_map(|marker| names.get(&marker.name)).collect();
        let tables = drafts[index]
            .members
            .iter()
            .map(|member| pattern.points(member, clips))
            .collect::<Result<Vec<_>>>();
        let tables = tables.map_err(|error| error.at(&drafts[index].place))?;

        let draft = &mut drafts[index];
        let looping = if draft.loops { Looping::Loop } else { Looping::Once };
        let course = Course::new((pattern.shares.len() - 1) as i64 * INTERVAL, looping);
        let score = pattern.score(draft, &tables, clips, scores, &elsewhere);
        for (member, played) in draft.members.iter_mut().zip(tables) {
            let Role::Clip(clip) = member.role else { continue };
            let length = clips[clip.index()].length;
            member.points = played.iter().map(|&point| member.played(point, length)).collect();
            member.durations =
                played.windows(2).map(|pair| (pair[1] - pair[0]) as f64 / member.speed.0).collect();
            let seam = if draft.loops { time::seconds(length) as f32 } else { f32::MAX };
            let start = |point: Ticks| member.played(point.rem_euclid(length.max(1)), length);
            let starts = played
                .iter()
                .map(|&point| if draft.loops { start(point) } else { member.played(point, length) });
            let stretches =
                starts.zip(member.points.windows(2)).map(|(start, pair)| [start, pair[1] - pair[0]]);
            let stretches = stretches.map(|both| both.map(|ticks| time::seconds(ticks) as f32));
            member.stretches =
                stretches.map(|[start, length]| Stretch { clip, start, length, seam }).collect();
        }
        let group = name.and_then(|name| groups.iter().position(|group| *group == name));
        let has_opaque = draft.members.iter().any(|member| matches!(member.role, Role::Opaque(_)));
        let (clock, shares) = (draft.clock, pattern.shares);
        nodes.push(SyncNode {
            clock,
            course,
            members: Vec::new(),
            shares,
            score,
            group,
            has_opaque,
            has_inner_cues: true,
            first_pace: None,
            strides: None,
        });
    }
    nodes.iter_mut().zip(drafts).for_each(|(node, draft)| node.members = draft.members);
    Ok((nodes, groups.len()))
}

/// The order of markers that all the clips of a group share.
struct Pattern<'a> {
    names: &'a Names,
    chosen: Vec<Name>,
    /// Over one cycle; empty when synchronising by phase.
    order: Vec<Name>,
    leader: &'a str,
    loops: bool,
    /// How far the cycle's start is into the interval before the first marker.
    seam: Option<f64>,
    shares: Vec<f64>,
}

impl<'a> Pattern<'a> {
    fn new(kin: &[&Draft], clips: &'a [ClipInfo], names: &'a Names) -> Result<Self> {
        let loops = kin.iter().any(|draft| draft.loops);
        let mut pattern = Self {
            names,
            chosen: vec![],
            order: vec![],
            leader: "",
            loops,
            seam: None,
            shares: vec![0.0, 1.0],
        };
        if !kin.iter().any(|draft| draft.by_markers) {
            return Ok(pattern);
        }
        let members =
            || kin.iter().flat_map(|draft| &draft.members).filter_map(|m| Some((m, m.clip(clips)?)));
        let all = || members().flat_map(|(_, clip)| clip.markers()).map(|marker| marker.name.as_str());
        for name in kin.iter().flat_map(|draft| &draft.markers) {
            crate::base::names::find("marker", name, all()).map_err(|error| error.at("sync_markers"))?;
            pattern.chosen.extend(names.get(name));
        }
        if pattern.chosen.is_empty() {
            let least = members().count().min(2);
            let is_shared =
                |name: &&str| members().filter(|(_, clip)| clip.marker(name).is_some()).count() >= least;
            pattern.chosen = all()
                .collect::<BTreeSet<_>>()
                .into_iter()
                .filter(is_shared)
                .filter_map(|n| names.get(n))
                .collect();
        }
        let marked = || {
            members()
                .map(|(member, clip)| (member, clip, pattern.knots(member, clip)))
                .filter(|m| !m.2.is_empty())
        };
        let Some((leader, clip, knots)) = marked().next() else {
            return Err(
                error!(Invalid, "its clips share no marker; give them some, or use `sync: Phase`").at("sync")
            );
        };
        let mut count = knots.len();
        for (_, _, other) in marked().filter(|_| loops) {
            count *= other.len() / greatest_divisor(count, other.len());
            let most = limits::SYNC_INTERVALS;
            ensure!(
                count <= most,
                Limit,
                "its clips' markers first repeat together after over {most} intervals"
            );
        }
        ensure!(
            count <= limits::SYNC_INTERVALS,
            Limit,
            "the limit is {} synchronised markers",
            limits::SYNC_INTERVALS
        );
        let before = clip.length - knots[knots.len() - 1].0;
        pattern.seam = (loops && knots[0].0 > 0).then(|| before as f64 / (before + knots[0].0) as f64);
        pattern.order = knots.iter().map(|knot| knot.1).cycle().take(count).collect();
        pattern.leader = clip.name();
        let points = pattern.points(leader, clips)?;
        pattern.shares = points.iter().map(|&point| point as f64 / points[points.len() - 1] as f64).collect();
        Ok(pattern)
    }

    /// When a marker is reached, from the start of play. In a loop, a chosen one at the end is at the start.
    fn reached(&self, member: &Member, length: Ticks, name: Name, at: Ticks) -> Ticks {
        let played = member.played(at, length);
        if self.loops && played == length && self.chosen.contains(&name) { 0 } else { played }
    }

    /// A clip's chosen markers, in the order of play.
    fn knots(&self, member: &Member, clip: &ClipInfo) -> Vec<(Ticks, Name)> {
        let named =
            clip.markers().iter().filter_map(|marker| Some((marker.time, self.names.get(&marker.name)?)));
        let chosen = named.filter(|(_, name)| clip.length > 0 && self.chosen.contains(name));
        let mut knots: Vec<_> = chosen
            .map(|(at, name)| (self.reached(member, clip.length, name, time::ticks(at)), name))
            .collect();
        knots.sort_by_key(|knot| (knot.0, knot.1.index()));
        knots.dedup_by_key(|knot| knot.0);
        knots
    }

    /// The time played at each interval's start, and at the end.
    fn points(&self, member: &Member, clips: &[ClipInfo]) -> Result<Vec<Ticks>> {
        let Some(clip) = member.clip(clips) else { return Ok(Vec::new()) };
        let (knots, length, count) = (self.knots(member, clip), clip.length, self.order.len());
        if knots.is_empty() {
            return Ok(self.shares.iter().map(|share| time::nearest(share * length as f64)).collect());
        }
        let agrees =
            |turn: &usize| (0..count).all(|index| knots[(turn + index) % knots.len()].1 == self.order[index]);
        let turns = if self.loops { knots.len() } else { usize::from(knots.len() == count) };
        let turn = (0..turns).find(agrees).ok_or_else(|| {
            let spelt = |order: Vec<Name>| order.iter().map(|n| &*self.names.list[n.index()]).collect::<Vec<_>>().join(", ");
            let (its, theirs) = (spelt(knots.iter().map(|knot| knot.1).collect()), spelt(self.order.clone()));
            let (name, leader) = (clip.name(), self.leader);
            let advice = "list those to use in `sync_markers`";
            error!(Invalid, "the markers of {name:?} ({its}) are not in the order of those of {leader:?} ({theirs}); {advice}")
        })?;
        let each = knots.len() as i64;
        let knot = |index: i64| {
            let index = index + turn as i64;
            knots[index.rem_euclid(each) as usize].0 + index.div_euclid(each) * length
        };
        let (first, last) = match (self.loops, self.seam) {
            (false, _) => (Some(0), length),
            (true, None) => (None, knot(count as i64)),
            (true, Some(share)) => {
                let first = knot(-1) + time::nearest(share * (knot(0) - knot(-1)) as f64);
                (Some(first), first + count as i64 / each * length)
            }
        };
        Ok(first.into_iter().chain((0..count as i64).map(knot)).chain([last]).collect())
    }

    fn score(
        &self,
        draft: &Draft,
        tables: &[Vec<Ticks>],
        clips: &[ClipInfo],
        scores: &[Score],
        elsewhere: &[Name],
    ) -> Score {
        let mut score =
            Score { voices: draft.members.iter().map(|member| member.weight).collect(), ..Score::default() };
        // The nth marker of a name is one event, in whichever voices.
        let mut markers: BTreeMap<(usize, usize), ScoredMarker> = BTreeMap::new();
        for (voice, (member, points)) in draft.members.iter().zip(tables).enumerate() {
            let Role::Clip(clip) = member.role else { continue };
            let (own, length) = (&scores[clip.index()], clips[clip.index()].length.max(1));
            let (first, last) = (points[0], points[points.len() - 1]);
            let laps = (first.div_euclid(length) - 1..=last.div_euclid(length)).map(|lap| lap * length);
            let mut reached = Vec::new();
            for marker in &own.markers {
                let played = self.reached(member, length, marker.name, marker.parts[0].at);
                let within = if played == length { first + 1..last + 1 } else { first..last };
                let times = laps.clone().map(|lap| lap + played).filter(|time| within.contains(time));
                reached.extend(times.map(|time| {
                    (marker.name, Part { voice, at: phase(points, time), key: marker.parts[0].key })
                }));
            }
            reached.sort_by_key(|(name, part)| (name.index(), part.at));
            reached.dedup_by_key(|(name, part)| (*name, part.at));
            for run in reached.chunk_by(|a, b| a.0 == b.0) {
                for (nth, &(name, part)) in run.iter().enumerate() {
                    let new =
                        || ScoredMarker { name, parts: Vec::new(), is_grouped: elsewhere.contains(&name) };
                    markers.entry((name.index(), nth)).or_insert_with(new).parts.push(part);
                }
            }
            for span in &own.spans {
                let [a, b] = [span.start, span.end].map(|position| member.played(position, length));
                let ends = laps
                    .clone()
                    .map(|lap| [a.min(b), a.max(b)].map(|end| phase(points, (lap + end).clamp(first, last))));
                let bit = score.spanned.len();
                score.spans.extend(ends.filter(|[start, end]| start < end).map(|[start, end]| Span {
                    start,
                    end,
                    bit,
                    ..*span
                }));
            }
            score.spanned.extend((!own.spans.is_empty()).then_some(voice));
        }
        score.markers = markers.into_values().collect();
        score.list_cues();
        score
    }
}

/// The clock's position when a member has played for `time`.
fn phase(points: &[Ticks], time: Ticks) -> i64 {
    let interval = points.partition_point(|&point| point <= time).clamp(1, points.len() - 1) - 1;
    let (into, length) =
        (i128::from(time - points[interval]), i128::from(points[interval + 1] - points[interval]));
    interval as i64 * INTERVAL
        + if length == 0 { INTERVAL } else { (into * i128::from(INTERVAL) / length) as i64 }
}

fn greatest_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_divisor(b, a % b) }
}
