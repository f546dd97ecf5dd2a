//! The markers and regions that lie along a clock's course.

use super::ids::{EventKey, Name, Names};
use crate::base::time;
use crate::clip::ClipInfo;

/// How many of a track's bits one clock has room for, beside its flags.
pub(crate) const TRACK_BITS: usize = 24;

const FIRST_CUES: usize = 4;

/// The markers and regions of one clip, in ticks, or of synchronised clips, in their shared phase. Each
/// clip is a *member*, which raises events only while it has weight.
#[derive(Debug, Default)]
pub(crate) struct EventTrack {
    /// By position.
    pub cues: Vec<Cue>,
    /// The positions of the first few, which for most tracks are all. They can be compared at once.
    first_cues: [i64; FIRST_CUES],
    pub markers: Vec<TrackMarker>,
    /// The markers whose members have them at different places. Each has a bit, after the members' own.
    pub drifting: Vec<usize>,
    pub spans: Vec<RegionSpan>,

    /// The members that have regions. Each has a bit, set while its regions are open.
    pub with_regions: Vec<usize>,
    /// By member, that bit.
    pub region_bits: Vec<Option<u16>>,
}

/// A position at which something happens.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cue {
    pub at: i64,
    pub kind: CueKind,
}

/// In the order in which cues at one position fire; each holds an index of a span or a marker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CueKind {
    End(usize),
    Start(usize),
    Marker(usize),
}

/// One event, however many members have it.
#[derive(Debug)]
pub(crate) struct TrackMarker {
    pub name: Name,
    /// By member.
    pub parts: Vec<MarkerPart>,
    /// The index among those of each member's, from the first that has one to the last.
    pub by_member: Vec<Option<u16>>,
    /// Another node of its sync group has it too, so only the leader raises it.
    pub is_grouped: bool,
}

/// A marker as one member has it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MarkerPart {
    pub member: usize,
    pub at: i64,
    pub key: EventKey,
}

/// A region, or the part of one on one side of the seam.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RegionSpan {
    pub start: i64,
    pub end: i64,
    pub name: Name,
    pub key: EventKey,
    /// Its member, as an index into [`EventTrack::with_regions`].
    pub bit: usize,
    /// Its index among its clip's regions.
    pub region: usize,
}

impl RegionSpan {
    #[inline]
    pub fn holds(&self, position: i64) -> bool {
        self.start <= position && position < self.end
    }
}

impl EventTrack {
    pub(super) fn of_clip(clip: &ClipInfo, names: &mut Names) -> Self {
        let mut track = Self::default();
        for marker in clip.markers() {
            let (name, key) = named(names, &marker.name, marker.key.as_ref());
            let parts = vec![MarkerPart { member: 0, at: time::ticks(marker.time), key }];
            track.markers.push(TrackMarker { name, parts, by_member: Vec::new(), is_grouped: false });
        }
        for (index, region) in clip.regions().iter().enumerate() {
            let (name, key) = named(names, &region.name, region.key.as_ref());
            let (start, end) = (time::ticks(region.start), time::ticks(region.end));
            track.spans.push(RegionSpan { start, end, name, key, bit: 0, region: index });
            track.with_regions = vec![0];
        }
        track.finish(1);
        track
    }

    /// Makes the tables that follow from its markers and its regions.
    pub(super) fn finish(&mut self, members: usize) {
        self.region_bits = vec![None; members];
        (0..).zip(&self.with_regions).for_each(|(bit, &member)| self.region_bits[member] = Some(bit));
        for (index, span) in self.spans.iter().enumerate() {
            self.cues.push(Cue { at: span.start, kind: CueKind::Start(index) });
            self.cues.push(Cue { at: span.end, kind: CueKind::End(index) });
        }
        for (index, marker) in self.markers.iter_mut().enumerate() {
            let MarkerPart { at, member: first, .. } = marker.parts[0];
            for (part, &MarkerPart { member, .. }) in (0..).zip(&marker.parts) {
                marker.by_member.resize(member - first, None);
                marker.by_member.push(Some(part));
            }
            if marker.parts.iter().all(|part| part.at == at) {
                self.cues.push(Cue { at, kind: CueKind::Marker(index) });
            } else {
                self.drifting.push(index);
            }
        }
        self.cues.sort_by_key(|cue| (cue.at, cue.kind));
        self.first_cues = std::array::from_fn(|index| self.cues.get(index).map_or(i64::MAX, |cue| cue.at));
    }

    /// How many cues lie before a position.
    #[inline(always)]
    pub fn cues_before(&self, position: i64) -> usize {
        if self.cues.len() > FIRST_CUES {
            return self.cues.partition_point(|cue| cue.at < position);
        }
        self.first_cues.iter().filter(|&&at| at < position).count()
    }

    /// The position of the first cue after a position, or else `i64::MAX`.
    #[inline(always)]
    pub fn next_cue(&self, position: i64) -> i64 {
        if self.cues.len() > FIRST_CUES {
            return self.cues.get(self.cues_before(position + 1)).map_or(i64::MAX, |cue| cue.at);
        }
        self.first_cues.iter().rev().fold(i64::MAX, |next, &at| if at > position { at } else { next })
    }

    /// How many clocks hold its bits.
    pub fn clocks(&self) -> usize {
        (self.with_regions.len() + self.drifting.len()).div_ceil(TRACK_BITS)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.markers.is_empty() && self.spans.is_empty()
    }
}

fn named(names: &mut Names, name: &str, key: Option<&String>) -> (Name, EventKey) {
    (names.intern(name), names.intern(key.map_or(name, String::as_str)))
}
