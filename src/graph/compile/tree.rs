//! Compiles a tree of clips and mixers into its timers and its poses.

use super::compiler::Compiler;
use super::subtree::{Common, Context, Subtree, SyncContext, neutral_clip};
use super::sync::Draft;
use crate::base::error::{At, Result, ensure};
use crate::base::ids::ClipId;
use crate::base::time::{self, Looping};
use crate::base::{limits, names};
use crate::def::{self, Node, ParameterType, SyncMode, Timeline};
use crate::graph::mixers::{Mix, MixRule};
use crate::graph::outline::{NodeId, View};
use crate::graph::sync::Role;
use crate::graph::tables::{Cost, Foresight, NodeStart, Pose};
use crate::graph::timers::{Course, Hold, NodeTimers, Release, Timer};

/// The clip that a node plays, if it does, and how.
type Played = Option<(ClipId, Looping)>;

impl Compiler<'_> {
    pub(super) fn tree(&mut self, node: &Node, context: &Context) -> Result<Subtree> {
        if node.is_machine() {
            return self.nest(node, context);
        }
        context.place.clone_into(&mut self.place);
        let common = Common::of(node);
        let id = self.outline(common.kind, common.name, Some(context.parent), context.scope.id)?;
        let speed = common.speed.map(|speed| self.factor(speed, id)).transpose().at("speed")?;
        let clip = if let Node::Clip(node) = node { Some(self.clip(node, context, id)?) } else { None };
        let is_plain = common.markers.is_empty() || common.sync == Some(SyncMode::Markers);
        ensure!(is_plain, Invalid, at "sync_markers", "it needs `sync: Markers`");

        ensure!(common.enter.is_none() || context.sync.is_none(), Invalid, at "enter", "give it to the outermost synchronised mixer");

        let keeps_own_time = common.timeline.is_some()
            || common.sync == Some(SyncMode::Independent)
            || clip.is_some_and(|(_, looping)| looping == Looping::PingPong);
        if let Some(sync) = context.sync.filter(|_| !keeps_own_time) {
            ensure!(common.group.is_none(), Invalid, at "sync_group", "give it to the outermost synchronised mixer");
            let speeds = [sync.speeds, speed.as_slice()].concat();
            let sync = SyncContext { speeds: &speeds, ..sync };
            return self.synchronised(node, &common, clip, sync, &Context { parent: id, speed, ..*context });
        }

        let starts_sync =
            common.group.is_some() || matches!(common.sync, Some(SyncMode::Phase | SyncMode::Markers));
        let clock_depth =
            context.clock_depth + usize::from(starts_sync) + usize::from(common.timeline.is_some());
        let most = limits::CLOCK_DEPTH;
        ensure!(clock_depth <= most, Limit, "timelines and synchronised mixers are nested over {most} deep");
        let inner = Context {
            parent: id,
            speed,
            clock_depth,
            sync: None,
            is_beneath_sync: context.is_beneath_sync || starts_sync,
            is_beneath_timeline: context.is_beneath_timeline || common.timeline.is_some(),
            ..*context
        };
        let first_start = self.work.state.starts.len();
        let mut tree = if starts_sync {
            self.sync_root(node, &common, clip, &inner)?
        } else {
            self.body(node, &common, clip, &inner)?
        };
        if let Some(timeline) = common.timeline {
            tree.timers.inner = self.timeline(timeline, tree.timers.inner).at("timeline")?;
        }
        tree.timers.outer = speed.map_or(tree.timers.inner, |factor| {
            let clock = self.clock();
            self.timer(Timer::Speed { child: tree.timers.inner, clock, factor })
        });
        self.graph.outline[id.index()].view = View::Timer(tree.timers);
        if let Some(enter) = common.enter {
            let state = self.work.state_index;
            let purpose = format!("{} {}", context.scope.name(), self.work.state.starts.len());
            let start = self.start(enter, &purpose, id)?;
            self.check_start(enter, &(state..state + 1))?;
            let start = NodeStart { node: Some(id.index()), timers: tree.timers, start, except_after: 0..0 };
            self.work.state.starts.insert(first_start, start);
        }
        if let Some(sync) = context.sync {
            let loops = !self.may_end(tree.timers.outer);
            self.drafts[sync.draft].add_member(Role::Timer(tree.timers.outer), sync.speeds, loops);
        }
        Ok(tree)
    }

    /// The outermost node of some synchronised ones, which has their clock.
    fn sync_root(
        &mut self,
        node: &Node,
        common: &Common,
        clip: Played,
        context: &Context,
    ) -> Result<Subtree> {
        let can_share =
            common.sync != Some(SyncMode::Independent) && clip.is_none_or(|clip| clip.1 != Looping::PingPong);
        ensure!(can_share, Invalid, at "sync_group", "an independent mixer or a ping-pong has no phase to share");
        let index = self.drafts.len();
        self.drafts.push(Draft::new(common.group.cloned(), context.place));
        self.work.state.grouped.push(index);
        let (timer, nests) = (self.timer(Timer::Sync(index)), self.work.state.nests.len());
        let tree =
            self.synchronised(node, common, clip, SyncContext { draft: index, timer, speeds: &[] }, context)?;
        let mix = tree.members.unwrap_or_else(|| Mix::of(self.weight_list(MixRule::Lone, 1)));

        let (draft, has_nests) = (&mut self.drafts[index], self.work.state.nests.len() > nests);
        let has_time =
            draft.members.iter().any(|member| matches!(member.role, Role::Clip(_) | Role::Timer(_)));
        let advice = "machines keep their own time, so give their clips a `sync_group`";
        ensure!(has_time || !has_nests, Invalid, "this mixer has nothing to synchronise; {advice}");
        (draft.mix, draft.clock, draft.neutral) = (mix, self.work.state.clocks, neutral_clip(tree.is_delta));
        self.work.state.clocks += draft.clocks(self.library.clips);
        let has_timers = draft.members.iter().any(|member| matches!(member.role, Role::Timer(_)));
        let is_one_sum = !has_timers && tree.is_delta.is_some() && !has_operation(&tree.pose);
        let pose = match (is_one_sum, has_nests) {
            (true, false) => Pose::SyncedSum(index),
            (true, true) => Pose::SyncedSumWithMachines(index),
            (false, _) => tree.pose,
        };
        Ok(Subtree { pose, timers: NodeTimers::both(timer), members: None, ..tree })
    }

    /// A node that follows the clock of the synchronised mixer that it is, or is beneath.
    fn synchronised(
        &mut self,
        node: &Node,
        common: &Common,
        clip: Played,
        sync: SyncContext,
        context: &Context,
    ) -> Result<Subtree> {
        let draft = &mut self.drafts[sync.draft];
        draft.by_markers |= common.sync == Some(SyncMode::Markers);
        draft.markers.extend_from_slice(common.markers);
        let mut tree = self.body(node, common, clip, &Context { sync: Some(sync), ..*context })?;
        let mut view = View::Timer(NodeTimers::both(sync.timer));
        if let Some((clip, looping)) = clip {
            let (info, advice) = (&self.library.clips[clip.index()], "so it cannot be synchronised");
            let holds = info.markers().iter().any(|marker| marker.pause)
                || info.regions().iter().any(|region| region.repeat);
            ensure!(!holds, Invalid, "clip {:?} has a pause point or a loop region, {advice}", info.name());
            let loops = looping == Looping::Loop && info.length > 0;
            let member = self.drafts[sync.draft].add_member(Role::Clip(clip), sync.speeds, loops);
            tree.pose = Pose::Member { sync: sync.draft, member };
            view = View::Member { sync: sync.draft, member };
        } else if *node == Node::Empty {
            self.drafts[sync.draft].add_member(Role::Empty, &[], false);
        }
        self.graph.outline[context.parent.index()].view = view;
        Ok(tree)
    }

    /// The node without its speed and timeline. If it is synchronised, it takes no clock.
    fn body(&mut self, node: &Node, common: &Common, clip: Played, context: &Context) -> Result<Subtree> {
        let (pose, timer) = match clip {
            None if *node == Node::Empty => (Pose::Still(ClipId::REST), Timer::STILL),
            None => return self.mixer(node, common, context),
            Some((clip, _)) if context.sync.is_some() => (Pose::Still(clip), Timer::STILL),
            Some((clip, looping)) => {
                let (clock, timer) = self.clip_timer(clip, looping, Some(context.parent))?;
                (Pose::Clip { clip, clock }, timer)
            }
        };
        Ok(Subtree {
            pose,
            timers: NodeTimers::both(timer),
            cost: Cost { tasks: 1, poses: 0 },
            is_delta: clip.map(|(clip, _)| self.library.clips[clip.index()].is_additive()),
            id: context.parent,
            members: None,
        })
    }

    fn clip(&mut self, node: &def::Clip, context: &Context, id: NodeId) -> Result<(ClipId, Looping)> {
        let clips = self.library.clips;
        let Some(index) = clips.iter().position(|clip| clip.name() == node.clip) else {
            let known = clips[ClipId::BUILT_IN..].iter().map(|clip| clip.name());
            let others = self
                .library
                .other_clips
                .iter()
                .copied()
                .filter(|other| clips.iter().all(|clip| clip.name() != *other));
            return Err(names::unknown("clip", &node.clip, known.chain(others)).at("clip"));
        };
        let clip = ClipId::new(index, self.library.tag);
        self.graph.outline[id.index()].clip = Some(clip);
        self.played[self.work.state_index].push(clip);
        Ok((clip, node.looping.or(clips[index].looping).unwrap_or(context.scope.looping)))
    }

    /// Gives a clip a clock and a timer, and returns their indices.
    pub(super) fn clip_timer(
        &mut self,
        clip: ClipId,
        looping: Looping,
        user: Option<NodeId>,
    ) -> Result<(usize, usize)> {
        let info = &self.library.clips[clip.index()];
        let pauses = info.markers().iter().filter(|marker| marker.pause);
        let loops = info.regions().iter().filter(|region| region.repeat);
        let holds = pauses.map(|pause| (pause.time, pause.time, &pause.until));
        let mut course = Course::new(info.length, looping);
        for (start, end, until) in holds.chain(loops.map(|region| (region.start, region.end, &region.until)))
        {
            let release = until.as_ref().map_or(Ok(Release::Host), |key| self.release(key, user));
            let release =
                release.map_err(|error| error.about(format_args!("`until` in clip {:?}", info.name())))?;
            course.holds.push(Hold { start: time::ticks(start), end: time::ticks(end), release });
            self.work.state.foresight = Foresight::OneStep;
        }
        let clock = self.clock();
        Ok((clock, self.timer(Timer::Clip { clip, clock, course, mixer_clock: None })))
    }

    /// A key is a trigger unless it is already a bool.
    fn release(&mut self, key: &str, user: Option<NodeId>) -> Result<Release> {
        if self.schema.has(key, ParameterType::Bool(false)) {
            self.parameter(key, ParameterType::Bool(false), user).map(Release::While)
        } else {
            self.parameter(key, ParameterType::Trigger, user).map(Release::Trigger)
        }
    }

    fn timeline(&mut self, timeline: &Timeline, child: usize) -> Result<usize> {
        let length = time::duration(timeline.length).at("length")?;
        ensure!(length > 0, Invalid, at "length", "it must be above 0");
        let offset = time::duration(timeline.offset.unwrap_or(0.0)).at("offset")?;
        let (course, clock) = (Course::new(length, timeline.looping.unwrap_or(Looping::Once)), self.clock());
        Ok(self.timer(Timer::Timeline { child, clock, course, offset, stretch: timeline.stretch }))
    }
}

fn has_operation(pose: &Pose) -> bool {
    match pose {
        Pose::Sum { children, .. } => children.iter().any(has_operation),
        _ => matches!(pose, Pose::Apply { .. }),
    }
}
