//! What lies along a course and raises events.

use super::{EventKey, Input, Name, Names};
use crate::base::time;
use crate::clip::ClipInfo;

/// The markers and regions of one clip, in ticks, or of synchronised clips, in their shared phase. Each
/// clip is a *voice*, which is heard only while it has weight.
#[derive(Debug, Default)]
pub(crate) struct Score {
    /// By position.
    pub cues: Vec<Cue>,
    pub markers: Vec<ScoredMarker>,
    /// The markers whose voices have them at different places. Each has a bit, after the voices' own.
    pub drifting: Vec<usize>,
    pub spans: Vec<Span>,
    pub voices: Vec<Input>,
    /// The voices that have regions. Each has a bit, set while its regions are open.
    pub spanned: Vec<usize>,
}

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

/// One event, however many voices have it.
#[derive(Debug)]
pub(crate) struct ScoredMarker {
    pub name: Name,
    pub parts: Vec<Part>,
    /// Another node of its sync group has it too, so only the leader raises it.
    pub is_grouped: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    pub voice: usize,
    pub at: i64,
    pub key: EventKey,
}

/// A region, or the part of one on one side of the seam.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub start: i64,
    pub end: i64,
    pub name: Name,
    pub key: EventKey,
    /// Its voice, as an index into [`Score::spanned`].
    pub bit: usize,
    /// Among its clip's regions.
    pub region: usize,
}

impl Span {
    #[inline]
    pub fn holds(&self, position: i64) -> bool {
        self.start <= position && position < self.end
    }
}

impl Score {
    pub(super) fn of_clip(clip: &ClipInfo, names: &mut Names) -> Self {
        let mut score = Self { voices: vec![Input::ONE], ..Self::default() };
        for marker in clip.markers() {
            let (name, key) = named(names, &marker.name, marker.key.as_ref());
            let parts = vec![Part { voice: 0, at: time::ticks(marker.time), key }];
            score.markers.push(ScoredMarker { name, parts, is_grouped: false });
        }
        for (index, region) in clip.regions().iter().enumerate() {
            let (name, key) = named(names, &region.name, region.key.as_ref());
            let (start, end) = (time::ticks(region.start), time::ticks(region.end));
            score.spans.push(Span { start, end, name, key, bit: 0, region: index });
            score.spanned = vec![0];
        }
        score.list_cues();
        score
    }

    pub(super) fn list_cues(&mut self) {
        for (index, span) in self.spans.iter().enumerate() {
            self.cues.push(Cue { at: span.start, kind: CueKind::Start(index) });
            self.cues.push(Cue { at: span.end, kind: CueKind::End(index) });
        }
        for (index, marker) in self.markers.iter().enumerate() {
            let at = marker.parts[0].at;
            if marker.parts.iter().all(|part| part.at == at) {
                self.cues.push(Cue { at, kind: CueKind::Marker(index) });
            } else {
                self.drifting.push(index);
            }
        }
        self.cues.sort_by_key(|cue| (cue.at, cue.kind));
    }

    #[inline]
    pub fn is_silent(&self) -> bool {
        self.markers.is_empty() && self.spans.is_empty()
    }
}

fn named(names: &mut Names, name: &str, key: Option<&String>) -> (Name, EventKey) {
    (names.intern(name), names.intern(key.map_or(name, String::as_str)))
}
