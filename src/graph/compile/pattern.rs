//! The order of markers that synchronised clips share, and where each clip has them.

use std::collections::BTreeSet;

use crate::base::error::{Result, ensure, error};
use crate::base::time::{self, Ticks};
use crate::base::{limits, names};
use crate::clip::ClipInfo;
use crate::graph::ids::{Name, Names};
use crate::graph::sync::Member;

/// The order of markers that all the clips of a group share.
pub(super) struct Pattern<'a> {
    names: &'a Names,
    chosen: Vec<Name>,
    /// Over one cycle; empty when synchronising by phase.
    order: Vec<Name>,
    leader: &'a str,
    loops: bool,
    /// How far the cycle's start is into the interval before the first marker.
    seam: Option<f64>,
    pub shares: Vec<f64>,
}

impl<'a> Pattern<'a> {
    /// `loops` and `by_markers` hold if they do for any node. `chosen` are the markers that any names.
    pub fn new(
        members: &[&Member],
        (loops, by_markers): (bool, bool),
        chosen: &[&String],
        clips: &'a [ClipInfo],
        names: &'a Names,
    ) -> Result<Self> {
        let mut pattern = Self {
            names,
            chosen: vec![],
            order: vec![],
            leader: "",
            loops,
            seam: None,
            shares: vec![0.0, 1.0],
        };
        if !by_markers {
            return Ok(pattern);
        }
        let members = || members.iter().filter_map(|&member| Some((member, member.clip(clips)?)));
        let all = || members().flat_map(|(_, clip)| clip.markers()).map(|marker| marker.name.as_str());
        for name in chosen {
            names::find("marker", name, all()).map_err(|error| error.at("sync_markers"))?;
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
    pub fn reached(&self, member: &Member, length: Ticks, name: Name, at: Ticks) -> Ticks {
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
    pub fn points(&self, member: &Member, clips: &[ClipInfo]) -> Result<Vec<Ticks>> {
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
}

fn greatest_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_divisor(b, a % b) }
}
