//! A compiled clip as the graph and the host see it: its length, markers, regions and travel.

use std::sync::Arc;

use super::root::RootTrack;
use crate::base::error::{At, Result, ensure};
use crate::base::limits;
use crate::base::motion::Motion;
use crate::base::time::{self, Looping, Ticks};
use crate::def::{Marker, MarkerTrack, Region};

/// A marker this far past its clip's end was meant for the end, and rounded when it was written down.
const ROUNDING_SECONDS: f64 = 1e-3;

/// The length, markers, regions and travel of one clip of a [`Rig`](crate::Rig). Times are seconds from its start.
#[derive(Clone, Debug)]
pub struct ClipInfo {
    pub(crate) name: String,
    pub(crate) length: Ticks,
    pub(crate) looping: Option<Looping>,
    pub(crate) is_additive: bool,
    pub(crate) markers: Vec<Marker>,
    pub(crate) regions: Vec<Region>,
    pub(crate) root: Option<Arc<RootTrack>>,
    /// Where a slice starts in its source.
    pub(crate) start: Ticks,
    pub(crate) bytes: usize,
    pub(crate) error: f64,
}

impl ClipInfo {
    pub(crate) fn new(name: &str, length: Ticks, is_additive: bool) -> Self {
        let (name, markers, regions) = (name.to_owned(), Vec::new(), Vec::new());
        Self {
            name,
            length,
            looping: None,
            is_additive,
            markers,
            regions,
            root: None,
            start: 0,
            bytes: 0,
            error: 0.0,
        }
    }

    /// Returns the name by which the graph and the host refer to the clip.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the clip's length, in seconds.
    pub fn length(&self) -> f64 {
        time::seconds(self.length)
    }

    /// Returns whether the clip is a delta, to be added to a whole pose.
    pub fn is_additive(&self) -> bool {
        self.is_additive
    }

    /// Returns the size of the clip's keys, in bytes. It is 0 for a slice, which shares its source's.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Returns the largest error that the compiler measured in the clip, as a share of the skeleton's size.
    pub fn error(&self) -> f64 {
        self.error
    }

    /// Returns the markers of all the clip's tracks, in order of time.
    pub fn markers(&self) -> &[Marker] {
        &self.markers
    }

    /// Returns the regions of all the clip's tracks, in order of their starts.
    pub fn regions(&self) -> &[Region] {
        &self.regions
    }

    /// Returns the clip's first marker of that name, if it has one.
    pub fn marker(&self, name: &str) -> Option<&Marker> {
        self.markers.iter().find(|marker| marker.name == name)
    }

    /// Returns the clip's first region of that name, if it has one.
    pub fn region(&self, name: &str) -> Option<&Region> {
        self.regions.iter().find(|region| region.name == name)
    }

    /// Returns the clip's first marker later than `time` seconds, if it has one.
    pub fn next_marker(&self, time: f64) -> Option<&Marker> {
        self.markers.iter().find(|marker| marker.time > time)
    }

    /// Returns the clip's regions that hold `time`, in seconds. A region holds its start but not its end.
    pub fn regions_at(&self, time: f64) -> impl Iterator<Item = &Region> {
        self.regions.iter().filter(move |region| region.start <= time && time < region.end)
    }

    /// Returns the root motion of playing the clip once through.
    pub fn travel(&self) -> Motion {
        self.motion(0, self.length)
    }

    /// The root motion from one position to another, both within the clip.
    #[inline(always)]
    pub(crate) fn motion(&self, from: Ticks, to: Ticks) -> Motion {
        let Some(root) = &self.root else { return Motion::NONE };
        root.between(time::seconds(self.start + from), time::seconds(self.start + to))
    }

    /// Checks the tracks and adds what is on them.
    pub(crate) fn mark(&mut self, tracks: &[MarkerTrack]) -> Result<()> {
        let count: usize = tracks.iter().map(|track| track.markers.len() + track.regions.len()).sum();
        let most = limits::MARKERS;
        ensure!(count <= most, Limit, "{count} markers and regions in one clip; the limit is {most}");
        for (index, track) in tracks.iter().enumerate() {
            self.add_track(track).at(format_args!("[{index}]"))?;
        }
        self.markers.sort_by(|a, b| a.time.total_cmp(&b.time));
        self.regions.sort_by(|a, b| a.start.total_cmp(&b.start));
        Ok(())
    }

    fn add_track(&mut self, track: &MarkerTrack) -> Result<()> {
        let rate = track.fps.unwrap_or(1.0);
        ensure!(rate > 0.0 && rate.is_finite(), Invalid, at "fps", "{rate} is not a frame rate");
        let (clip, length) = (&self.name, time::seconds(self.length));
        let within = |name: &str, written: f64| {
            let time = written / rate;
            ensure!(!name.is_empty(), Invalid, "it needs a name");
            let fits = (0.0..=length + ROUNDING_SECONDS).contains(&time);
            ensure!(
                fits,
                Invalid,
                "{name:?} at {time} s is outside clip {clip:?}, which lasts {length:.4} s"
            );
            Ok(time.min(length))
        };
        for (index, marker) in track.markers.iter().enumerate() {
            let place = format!("markers[{index}]");
            let holds = marker.pause || marker.until.is_none();
            ensure!(holds, Invalid, at place, "`until` releases a pause; add `pause: true`");
            self.markers
                .push(Marker { time: within(&marker.name, marker.time).at(place)?, ..marker.clone() });
        }
        for (index, region) in track.regions.iter().enumerate() {
            let (place, name) = (format!("regions[{index}]"), &region.name);
            let (start, end) = (within(name, region.start).at(&place)?, within(name, region.end).at(&place)?);
            let lasts = time::ticks(start) < time::ticks(end);
            ensure!(lasts, Invalid, at place, "region {name:?} ends at {end} s, not after its start at {start} s");
            let holds = region.repeat || region.until.is_none();
            ensure!(holds, Invalid, at place, "`until` releases a loop region; add `repeat: true`");
            let overlaps = |other: &&Region| other.repeat && other.start < end && start < other.end;
            let clash = self.regions.iter().find(overlaps).filter(|_| region.repeat).map(|other| &other.name);
            ensure!(clash.is_none(), Invalid, at place, "loop regions {name:?} and {:?} overlap", clash.unwrap_or(name));
            self.regions.push(Region { start, end, ..region.clone() });
        }
        Ok(())
    }

    /// One of its regions as a clip, with what is marked within it.
    pub(crate) fn slice(&self, region: &Region) -> Self {
        let (start, end) = (time::ticks(region.start), time::ticks(region.end));
        let shifted = |seconds: f64| time::seconds(time::ticks(seconds).clamp(start, end) - start);
        let markers = self.markers.iter().filter(|marker| (start..=end).contains(&time::ticks(marker.time)));
        let inside = |other: &&Region| other.slice.is_none() && shifted(other.start) < shifted(other.end);
        let cut =
            |other: &Region| Region { start: shifted(other.start), end: shifted(other.end), ..other.clone() };
        Self {
            looping: region.slice,
            markers: markers.map(|marker| Marker { time: shifted(marker.time), ..marker.clone() }).collect(),
            regions: self.regions.iter().filter(inside).map(cut).collect(),
            root: self.root.clone(),
            start,
            error: self.error,
            ..Self::new(&region.name, end - start, self.is_additive)
        }
    }
}
