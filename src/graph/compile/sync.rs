//! Makes the tables of synchronised nodes, once every node of each sync group is known.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::pattern::Pattern;
use crate::base::error::{At, Result, ensure};
use crate::base::ids::ClipId;
use crate::base::limits;
use crate::base::motion::Motion;
use crate::base::time::{self, Looping, Ticks};
use crate::clip::ClipInfo;
use crate::graph::event_track::{EventTrack, MarkerPart, RegionSpan, TRACK_BITS, TrackMarker};
use crate::graph::ids::{Name, Names};
use crate::graph::mixers::Mix;
use crate::graph::sync::{INTERVAL, Member, Role, Segment, SyncNode};
use crate::graph::timers::{Course, Factor};

/// A reversed clip that is this share of its length before its start is at its start, not round at its end.
const ROUNDING: f32 = 1e-6;

/// A synchronised node whose tables are yet to be made.
pub(super) struct Draft {
    pub members: Vec<Member>,
    pub mix: Mix,
    /// The clip that its empty members stand for.
    pub neutral: ClipId,
    pub by_markers: bool,
    pub markers: Vec<String>,
    pub loops: bool,
    pub clock: usize,
    group: Option<String>,
    place: String,
}

impl Draft {
    pub fn new(group: Option<String>, place: &str) -> Self {
        Self {
            members: Vec::new(),
            mix: Mix::default(),
            neutral: ClipId::REST,
            by_markers: false,
            markers: Vec::new(),
            loops: false,
            clock: 0,
            group,
            place: place.to_owned(),
        }
    }

    /// Returns the member's index.
    pub fn add_member(&mut self, role: Role, speeds: &[Factor], loops: bool) -> usize {
        let (mut constant, mut speed_columns) = (1.0_f64, Vec::new());
        for &speed in speeds {
            match speed {
                Factor::Constant(factor) => constant = (constant * factor).clamp(-1e15, 1e15),
                Factor::Column(column) => speed_columns.push(column),
            }
        }
        let (speed, is_reversed) = (constant.abs().max(limits::SLOWEST_SPEED), constant < 0.0);
        self.members.push(Member { role, speed, speed_columns, is_reversed, points: Vec::new() });
        self.loops |= loops;
        self.members.len() - 1
    }

    /// Enough clocks for the most bits that its track can need.
    pub fn clocks(&self, clips: &[ClipInfo]) -> usize {
        let with_regions = self.clips(clips).filter(|clip| !clip.regions().is_empty()).count();
        let markers: usize = self.clips(clips).map(|clip| clip.markers().len()).sum();
        (with_regions + markers / 2).div_ceil(TRACK_BITS).max(1)
    }

    pub fn is_grouped(&self) -> bool {
        self.group.is_some()
    }

    /// Whether any member may take time.
    pub fn has_length(&self, clips: &[ClipInfo]) -> bool {
        self.clips(clips).any(|clip| clip.length > 0)
            || self.members.iter().any(|member| matches!(member.role, Role::Timer(_)))
    }

    fn clips<'a>(&self, clips: &'a [ClipInfo]) -> impl Iterator<Item = &'a ClipInfo> {
        self.members.iter().filter_map(|member| member.clip(clips))
    }
}

/// What the nodes of one sync group have in common. A node in no group is a group of its own.
struct SyncGroup<'a> {
    pattern: Pattern<'a>,
    /// How many of the nodes have each marker.
    nodes_with: HashMap<Name, usize>,
}

impl<'a> SyncGroup<'a> {
    fn new(drafts: &[&Draft], clips: &'a [ClipInfo], names: &'a Names) -> Result<Self> {
        let members: Vec<_> = drafts.iter().flat_map(|draft| &draft.members).collect();
        let chosen: Vec<_> = drafts.iter().flat_map(|draft| &draft.markers).collect();
        let modes = (drafts.iter().any(|draft| draft.loops), drafts.iter().any(|draft| draft.by_markers));
        let pattern = Pattern::new(&members, modes, &chosen, clips, names).at(&drafts[0].place)?;
        let mut nodes_with = HashMap::new();
        for draft in drafts {
            let own: BTreeSet<_> =
                draft.clips(clips).flat_map(ClipInfo::markers).map(|marker| &marker.name).collect();
            own.into_iter()
                .filter_map(|name| names.get(name))
                .for_each(|name| *nodes_with.entry(name).or_default() += 1);
        }
        Ok(Self { pattern, nodes_with })
    }
}

/// Compiles the drafts, and counts the named groups.
pub(super) fn finish(
    drafts: Vec<Draft>,
    clips: &[ClipInfo],
    tracks: &[EventTrack],
    names: &Names,
) -> Result<(Vec<SyncNode>, usize)> {
    let mut named: BTreeMap<String, Vec<&Draft>> = BTreeMap::new();
    for draft in &drafts {
        draft.group.iter().for_each(|name| named.entry(name.clone()).or_default().push(draft));
    }
    ensure!(named.len() <= limits::SYNC_GROUPS, Limit, "the limit is {} sync groups", limits::SYNC_GROUPS);
    let groups: Vec<_> =
        named.values().map(|drafts| SyncGroup::new(drafts, clips, names)).collect::<Result<_>>()?;
    let group_names: Vec<_> = named.into_keys().map(Some).collect();
    let nodes =
        drafts.into_iter().map(|draft| match group_names.iter().position(|name| *name == draft.group) {
            Some(index) => Ok(SyncNode { group: Some(index), ..node(draft, &groups[index], clips, tracks)? }),
            None => {
                let group = SyncGroup::new(&[&draft], clips, names)?;
                node(draft, &group, clips, tracks)
            }
        });
    Ok((nodes.collect::<Result<_>>()?, groups.len()))
}

fn node(mut draft: Draft, group: &SyncGroup, clips: &[ClipInfo], tracks: &[EventTrack]) -> Result<SyncNode> {
    let played = draft.members.iter().map(|member| group.pattern.points(member, clips));
    let played = played.collect::<Result<Vec<_>>>().at(&draft.place)?;
    let track = track(&draft, group, &played, clips, tracks);
    let (intervals, mut segments) = (group.pattern.shares.len() - 1, Vec::new());
    for interval in 0..intervals {
        segments.push(
            draft
                .members
                .iter()
                .zip(&played)
                .map(|(member, played)| match member.role {
                    Role::Clip(clip) => {
                        segment(member, clip, [played[interval], played[interval + 1]], draft.loops, clips)
                    }
                    _ => Segment::still(draft.neutral),
                })
                .collect::<Vec<_>>(),
        );
    }
    let mut timed_members = Vec::new();
    for (index, (member, played)) in draft.members.iter_mut().zip(played).enumerate() {
        let length = member.clip(clips).map_or(0, |clip| clip.length);
        member.points = played.iter().map(|&point| member.played(point, length)).collect();
        if let Role::Timer(timer) = member.role {
            timed_members.push((index, timer));
        }
    }
    let has_constant_speeds = draft.members.iter().all(|member| member.speed_columns.is_empty());
    Ok(SyncNode {
        clock: draft.clock,
        course: Course::new(
            intervals as i64 * INTERVAL,
            if draft.loops { Looping::Loop } else { Looping::Once },
        ),
        members: draft.members,
        mix: draft.mix,
        is_plain: has_constant_speeds && timed_members.is_empty() && track.drifting.is_empty(),
        has_keyed_travel: segments.iter().flatten().any(|segment| segment.keys_start.is_some()),
        segments,
        shares: group.pattern.shares.clone(),
        track,
        group: None,
        has_fixed_durations: has_constant_speeds && timed_members.is_empty(),
        timed_members,
    })
}

/// The segment between two times that a member has played for.
fn segment(
    member: &Member,
    clip: ClipId,
    [from, to]: [Ticks; 2],
    loops: bool,
    clips: &[ClipInfo],
) -> Segment {
    let info = &clips[clip.index()];
    let seconds = |ticks| time::seconds(ticks) as f32;
    let start = member.played(if loops { from.rem_euclid(info.length.max(1)) } else { from }, info.length);
    let length = seconds(if member.is_reversed { from - to } else { to - from });
    let velocity = info.root.as_ref().map_or(Some(Motion::NONE), |root| root.velocity);
    let (start, lap) = (seconds(start), seconds(info.length));
    let (seam, lap) = if member.is_reversed { (-ROUNDING * lap, -lap) } else { (lap, lap) };
    Segment {
        clip,
        starts: [start, start - lap],
        length,
        seam: if loops && length != 0.0 { (seam - start) / length } else { f32::MAX },
        duration: (to - from) as f64 / member.speed,
        say: if to > from { 1.0 } else { 0.0 },
        travel: velocity.unwrap_or_default().times(length),
        keys_start: velocity.is_none().then(|| seconds(info.start)),
        overruns: !loops && (from < 0 || to > info.length),
    }
}

/// Puts the members' markers and regions on the shared clock. `played` has each member's time at each interval.
fn track(
    draft: &Draft,
    group: &SyncGroup,
    played: &[Vec<Ticks>],
    clips: &[ClipInfo],
    tracks: &[EventTrack],
) -> EventTrack {
    let mut track = EventTrack::default();
    // The nth marker of a name is one event, in whichever members.
    let mut markers: BTreeMap<(usize, usize), TrackMarker> = BTreeMap::new();
    for (index, (member, points)) in draft.members.iter().zip(played).enumerate() {
        let Role::Clip(clip) = member.role else { continue };
        let (own, length) = (&tracks[clip.index()], clips[clip.index()].length.max(1));
        let (first, last) = (points[0], points[points.len() - 1]);
        let laps = (first.div_euclid(length) - 1..=last.div_euclid(length)).map(|lap| lap * length);
        let mut reached = Vec::new();
        for TrackMarker { name, parts, .. } in &own.markers {
            let played = group.pattern.reached(member, length, *name, parts[0].at);
            let within = if played == length { first + 1..last + 1 } else { first..last };
            let times = laps.clone().map(|lap| lap + played).filter(|time| within.contains(time));
            reached.extend(
                times.map(|time| (*name, MarkerPart { member: index, at: phase(points, time), ..parts[0] })),
            );
        }
        reached.sort_by_key(|(name, part)| (name.index(), part.at));
        reached.dedup_by_key(|(name, part)| (*name, part.at));
        for run in reached.chunk_by(|a, b| a.0 == b.0) {
            for (nth, &(name, part)) in run.iter().enumerate() {
                let new = || TrackMarker {
                    name,
                    parts: Vec::new(),
                    by_member: Vec::new(),
                    is_grouped: group.nodes_with[&name] > 1,
                };
                markers.entry((name.index(), nth)).or_insert_with(new).parts.push(part);
            }
        }
        for span in &own.spans {
            let [a, b] = [span.start, span.end].map(|position| member.played(position, length));
            for lap in laps.clone() {
                let [start, end] =
                    [a.min(b), a.max(b)].map(|end| phase(points, (lap + end).clamp(first, last)));
                if start < end {
                    track.spans.push(RegionSpan { start, end, bit: track.with_regions.len(), ..*span });
                }
            }
        }
        if !own.spans.is_empty() {
            track.with_regions.push(index);
        }
    }
    track.markers = markers.into_values().collect();
    track.finish(draft.members.len());
    track
}

/// The clock's position when a member has played for `time`.
fn phase(points: &[Ticks], time: Ticks) -> i64 {
    let interval = points.partition_point(|&point| point <= time).clamp(1, points.len() - 1) - 1;
    let (into, length) =
        (i128::from(time - points[interval]), i128::from(points[interval + 1] - points[interval]));
    interval as i64 * INTERVAL
        + if length == 0 { INTERVAL } else { (into * i128::from(INTERVAL) / length) as i64 }
}
