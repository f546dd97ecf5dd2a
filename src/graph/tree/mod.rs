//! Compiles a tree of clips and mixers into its timers and its poses.

use super::layers::Compiler;
use super::machine::Scope;
use super::sync::{Draft, Member, Role};
use super::{Child, Cost, Course, Factor, Hold, Input, NodeId, Pick, Pose, Release, Timed, Timer, View};
use crate::base::error::{At, Result, ensure, error};
use crate::base::ids::ClipId;
use crate::base::operation::Operation;
use crate::base::time::{self, Looping};
use crate::base::{limits, names};
use crate::def::{self, Estimate, Node, ParameterType, SyncMode, Timeline, Value};
use crate::graph::LayerId;

mod mixers;

/// The bits that one clock has room for, beside its flags.
pub(crate) const CLOCK_BITS: usize = 24;

/// What a node inherits.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    layer: LayerId,
    parent: NodeId,
    looping: Looping,
    /// The path to the node, for errors that are found after the tree is built.
    place: &'a str,
    clock_depth: usize,
    /// Set beneath a synchronised mixer.
    seat: Option<Seat>,
}

/// A node's part in the synchronised mixer above it.
#[derive(Clone, Copy)]
struct Seat {
    draft: usize,
    timer: usize,
    weight: Input,
    motion: Input,
    speed: (f64, Input),
}

impl<'a> Context<'a> {
    pub fn new(scope: &Scope<'a>) -> Self {
        let &Scope { id, parent, looping, place, .. } = scope;
        Self { layer: id, parent, looping, place, clock_depth: 0, seat: None }
    }
}

pub(super) struct Tree {
    pub pose: Pose,
    pub timer: Timed,
    pub cost: Cost,
    /// `None` while it rests on empty nodes alone, which can be either.
    is_delta: Option<bool>,
    id: NodeId,
}

impl Tree {
    /// Makes it a delta or a whole pose if it can be either, and says whether it is then that.
    pub fn settle(&mut self, is_delta: bool) -> bool {
        if self.is_delta.is_none() && is_delta {
            as_no_change(&mut self.pose);
        }
        *self.is_delta.get_or_insert(is_delta) == is_delta
    }
}

fn as_no_change(pose: &mut Pose) {
    match pose {
        Pose::Sum(terms) => terms.iter_mut().for_each(|(_, term)| as_no_change(term)),
        Pose::Apply { operation: Operation::Blend, operands, .. } => {
            operands.iter_mut().for_each(as_no_change)
        }
        // What is added or taken away is a delta already.
        Pose::Apply { operands, .. } => as_no_change(&mut operands[0]),
        _ => *pose = Pose::Still(ClipId::NO_CHANGE),
    }
}

/// The fields that clips and mixers share.
#[derive(Default)]
struct Common<'a> {
    kind: &'static str,
    name: Option<&'a str>,
    speed: Option<&'a Value>,
    timeline: Option<&'a Timeline>,
    group: Option<&'a String>,
    sync: Option<SyncMode>,
    estimate: Option<&'a Estimate>,
    markers: &'a [String],
}

impl<'a> Common<'a> {
    fn of(node: &'a Node) -> Result<Self> {
        macro_rules! common {
            ($kind:literal, $node:ident) => {{
                let (name, speed, timeline) =
                    ($node.name.as_deref(), $node.speed.as_ref(), $node.timeline.as_ref());
                Self {
                    kind: $kind,
                    name,
                    speed,
                    timeline,
                    group: $node.sync_group.as_ref(),
                    ..Self::default()
                }
            }};
            (mixer $kind:literal, $node:ident) => {
                Self {
                    sync: $node.sync,
                    estimate: Some(&$node.estimate),
                    markers: &$node.sync_markers,
                    ..common!($kind, $node)
                }
            };
        }
        Ok(match node {
            Node::Empty => Self { kind: "Empty", ..Self::default() },
            Node::Clip(node) => common!("Clip", node),
            Node::Direct(node) => common!(mixer "Direct", node),
            Node::Mixer1d(node) => common!(mixer "Mixer1d", node),
            Node::Mixer2d(node) => common!(mixer "Mixer2d", node),
            Node::Blend(node) => common!(mixer "Blend", node),
            Node::Add(node) => common!(mixer "Add", node),
            Node::Subtract(node) => common!(mixer "Subtract", node),
            Node::Machine(_) | Node::Selector(_) | Node::OneShot(_) => {
                let advice = "write it as a layer, whose `weight` and `mask` do the mixing";
                return Err(error!(
                    Invalid,
                    "a machine, selector or one-shot cannot be beneath a mixer; {advice}"
                ));
            }
        })
    }
}

impl Compiler<'_> {
    pub(super) fn tree(&mut self, node: &Node, context: &Context) -> Result<Tree> {
        let common = Common::of(node)?;
        let id = self.outline(common.kind, common.name, Some(context.parent), context.layer)?;
        let speed = common.speed.map(|speed| self.speed(speed, id)).transpose().at("speed")?;
        let clip = if let Node::Clip(node) = node { Some(self.clip(node, context, id)?) } else { None };
        let is_plain = common.markers.is_empty() || common.sync == Some(SyncMode::Markers);
        ensure!(is_plain, Invalid, at "sync_markers", "it needs `sync: Markers`");

        let keeps_own_time = common.timeline.is_some()
            || common.sync == Some(SyncMode::Independent)
            || clip.is_some_and(|(_, looping)| looping == Looping::PingPong);
        if let Some(seat) = context.seat.filter(|_| !keeps_own_time) {
            let advice = "give it to the outermost synchronised mixer";
            ensure!(common.group.is_none(), Invalid, at "sync_group", "{advice}");
            let seat = Seat { speed: self.faster(seat.speed, speed), ..seat };
            return self.synchronised(
                node,
                &common,
                clip,
                &Context { parent: id, seat: Some(seat), ..*context },
            );
        }

        let starts_sync =
            common.group.is_some() || matches!(common.sync, Some(SyncMode::Phase | SyncMode::Markers));
        let clock_depth =
            context.clock_depth + usize::from(starts_sync) + usize::from(common.timeline.is_some());
        let most = limits::CLOCK_DEPTH;
        ensure!(clock_depth <= most, Limit, "timelines and synchronised mixers are nested over {most} deep");
        let inner = Context { parent: id, clock_depth, seat: None, ..*context };
        let mut tree = if starts_sync {
            self.sync_root(node, &common, clip, &inner)?
        } else {
            self.body(node, &common, clip, &inner)?
        };
        if let Some(timeline) = common.timeline {
            tree.timer.inner = self.timeline(timeline, tree.timer.inner).at("timeline")?;
        }
        tree.timer.outer = speed.map_or(tree.timer.inner, |factor| {
            let clock = self.clock();
            self.timer(Timer::Speed { child: tree.timer.inner, clock, factor })
        });
        self.graph.outline[id.index()].view = View::Timer(tree.timer);
        if let Some(seat) = context.seat {
            let loops = !self.may_end(tree.timer.outer);
            self.seat(seat, Role::Opaque(tree.timer.outer), loops);
        }
        Ok(tree)
    }

    fn sync_root(
        &mut self,
        node: &Node,
        common: &Common,
        clip: Option<(ClipId, Looping)>,
        context: &Context,
    ) -> Result<Tree> {
        let can_share =
            common.sync != Some(SyncMode::Independent) && clip.is_none_or(|clip| clip.1 != Looping::PingPong);
        ensure!(can_share, Invalid, at "sync_group", "an independent mixer or a ping-pong has no phase to share");
        let draft = self.drafts.len();
        self.drafts.push(Draft {
            group: common.group.cloned(),
            place: context.place.to_owned(),
            ..Draft::default()
        });
        let timer = self.timer(Timer::Sync(draft));
        let seat = Seat { draft, timer, weight: Input::ONE, motion: Input::ONE, speed: (1.0, Input::ONE) };
        let tree = self.synchronised(node, common, clip, &Context { seat: Some(seat), ..*context })?;
        self.drafts[draft].clock = self.clocks;
        self.clocks += self.drafts[draft].bits(self.library.clips).div_ceil(CLOCK_BITS).max(1);
        Ok(Tree { timer: Timed { outer: timer, inner: timer }, ..tree })
    }

    /// A node that follows the clock of the synchronised mixer that it is, or is beneath.
    fn synchronised(
        &mut self,
        node: &Node,
        common: &Common,
        clip: Option<(ClipId, Looping)>,
        context: &Context,
    ) -> Result<Tree> {
        let Some(seat) = context.seat else { return self.body(node, common, clip, context) };
        let draft = &mut self.drafts[seat.draft];
        draft.by_markers |= common.sync == Some(SyncMode::Markers);
        draft.markers.extend_from_slice(common.markers);
        let mut tree = self.body(node, common, clip, context)?;
        let mut view = View::Timer(Timed { outer: seat.timer, inner: seat.timer });
        if let Some((clip, looping)) = clip {
            let info = &self.library.clips[clip.index()];
            let holds = info.markers().iter().any(|marker| marker.pause)
                || info.regions().iter().any(|region| region.repeat);
            ensure!(
                !holds,
                Invalid,
                "clip {:?} has a pause point or a loop region, so it cannot be synchronised",
                info.name()
            );
            let member = self.seat(seat, Role::Clip(clip), looping == Looping::Loop && info.length > 0);
            tree.pose = Pose::Follower { sync: seat.draft, member };
            view = View::Member { sync: seat.draft, member };
        }
        self.graph.outline[context.parent.index()].view = view;
        Ok(tree)
    }

    fn seat(&mut self, seat: Seat, role: Role, loops: bool) -> usize {
        let Seat { draft, weight, motion, speed: (constant, varying), .. } = seat;
        let draft = &mut self.drafts[draft];
        draft.loops |= loops;
        draft.members.push(Member {
            role,
            weight,
            motion,
            speed: (constant.abs().max(limits::SLOWEST_SPEED), varying),
            is_reversed: constant < 0.0,
            points: Vec::new(),
            durations: Vec::new(),
            stretches: Vec::new(),
        });
        draft.members.len() - 1
    }

    /// The node without its speed and timeline. With a seat, it takes no clock.
    fn body(
        &mut self,
        node: &Node,
        common: &Common,
        clip: Option<(ClipId, Looping)>,
        context: &Context,
    ) -> Result<Tree> {
        let leaf = |pose, timer, is_delta| {
            let (timer, cost) = (Timed { outer: timer, inner: timer }, Cost { tasks: 1, poses: 0 });
            Ok(Tree { pose, timer, cost, is_delta, id: context.parent })
        };
        let Some((clip, looping)) = clip else {
            return if *node == Node::Empty {
                leaf(Pose::Still(ClipId::REST), 0, None)
            } else {
                self.mixer(node, common, context)
            };
        };
        let is_delta = Some(self.library.clips[clip.index()].is_additive());
        if context.seat.is_some() {
            return leaf(Pose::Still(clip), 0, is_delta);
        }
        let (course, clock) = (self.course(clip, looping, Some(context.parent))?, self.clock());
        leaf(Pose::Clip { clip, clock }, self.timer(Timer::Clip { clip, clock, course }), is_delta)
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
        self.played.last_mut().into_iter().for_each(|played| played.push(clip));
        Ok((clip, node.looping.or(clips[index].looping).unwrap_or(context.looping)))
    }

    pub(super) fn course(&mut self, clip: ClipId, looping: Looping, user: Option<NodeId>) -> Result<Course> {
        let info = &self.library.clips[clip.index()];
        let pauses = info
            .markers()
            .iter()
            .filter(|marker| marker.pause)
            .map(|pause| (pause.time, pause.time, &pause.until));
        let loops = info
            .regions()
            .iter()
            .filter(|region| region.repeat)
            .map(|region| (region.start, region.end, &region.until));
        let mut course = Course::new(info.length, looping);
        for (start, end, until) in pauses.chain(loops) {
            let release = until.as_ref().map(|key| self.release(key, user)).transpose();
            let release =
                release.map_err(|error| error.about(format_args!("`until` in clip {:?}", info.name())))?;
            course.holds.push(Hold {
                start: time::ticks(start),
                end: time::ticks(end),
                release: release.unwrap_or(Release::Host),
            });
        }
        Ok(course)
    }

    /// A key is a trigger unless it is already a bool.
    fn release(&mut self, key: &str, user: Option<NodeId>) -> Result<Release> {
        let is_bool = self.weights.has(key, ParameterType::Bool(false));
        let wanted = if is_bool { ParameterType::Bool(false) } else { ParameterType::Trigger };
        let column = match user {
            Some(user) => self.parameter(key, wanted, user)?,
            None => self.weights.parameter(key, wanted)?,
        };
        Ok(if is_bool { Release::While(column) } else { Release::Trigger(column) })
    }

    fn timeline(&mut self, timeline: &Timeline, child: usize) -> Result<usize> {
        let length = time::duration(timeline.length).at("length")?;
        ensure!(length > 0, Invalid, at "length", "it must be above 0");
        let offset = time::duration(timeline.offset.unwrap_or(0.0)).at("offset")?;
        let (course, clock) = (Course::new(length, timeline.looping.unwrap_or(Looping::Once)), self.clock());
        Ok(self.timer(Timer::Timeline { child, clock, course, offset, stretch: timeline.stretch }))
    }

    fn speed(&mut self, speed: &Value, user: NodeId) -> Result<Factor> {
        Ok(match (speed, self.value(speed, user)?) {
            (_, Input::Column(column)) => Factor::Column(column),
            (&Value::Number(exact), _) => Factor::Constant(exact),
            (_, Input::Constant(speed)) => Factor::Constant(speed.into()),
        })
    }

    fn faster(&mut self, (constant, varying): (f64, Input), by: Option<Factor>) -> (f64, Input) {
        match by {
            Some(Factor::Constant(factor)) => ((constant * factor).clamp(-1e15, 1e15), varying),
            Some(Factor::Column(column)) => (constant, self.weights.product(varying, Input::Column(column))),
            None => (constant, varying),
        }
    }

    fn clock(&mut self) -> usize {
        self.clocks += 1;
        self.clocks - 1
    }

    /// The timer of a mixer whose children keep their own time.
    fn independent(
        &mut self,
        children: Vec<Child>,
        trees: &[Tree],
        estimate: Option<&Estimate>,
    ) -> Result<usize> {
        let pick = match estimate {
            None | Some(Estimate::LargerWeight) => Pick::Heaviest,
            Some(Estimate::LesserWeight) => Pick::Lightest,
            Some(Estimate::Longer) => Pick::Longest,
            Some(Estimate::Shorter) => Pick::Shortest,
            Some(Estimate::Child(name)) => {
                let labels = trees.iter().map(|tree| self.label(tree.id));
                let by_name = trees.iter().position(|tree| self.graph.outline[tree.id.index()].name == *name);
                Pick::Child(by_name.map_or_else(|| names::find("child", name, labels), Ok).at("estimate")?)
            }
        };
        Ok(self.timer(Timer::Mixer { children, pick }))
    }

    /// A node's clip, or else its name.
    fn label(&self, id: NodeId) -> &str {
        let node = &self.graph.outline[id.index()];
        node.clip.map_or(&node.name, |clip| self.library.clips[clip.index()].name())
    }
}
