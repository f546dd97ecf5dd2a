//! Each kind of mixer: where its weights come from, and how its children's poses and times combine.

use super::compiler::{Compiler, unit_weight};
use super::subtree::{Common, Context, Subtree, neutral_clip};
use crate::base::error::{At, Result, ensure, error};
use crate::base::ids::MaskId;
use crate::base::operation::Operation;
use crate::base::time::Looping;
use crate::base::{limits, names};
use crate::def::{Direct, Estimate, Mixer1d, Mixer2d, Node, ParameterType, Value};
use crate::graph::geometry::{Compass, Triangles, check_points};
use crate::graph::mixers::{Input, Mix, MixRule, WeightList};
use crate::graph::outline::{NodeId, NodeWeight};
use crate::graph::sync::Role;
use crate::graph::tables::{Cost, Link, Pose};
use crate::graph::timers::{IndependentMixer, NodeTimers, Pick, Timer};

const FLOAT: ParameterType = ParameterType::Float(0.0);
const VECTOR: ParameterType = ParameterType::Vec2(0.0, 0.0);

/// With fewer children than this, counting the time for sleepers costs as much as it saves.
const FEWEST_TO_SLEEP: usize = 3;

/// How a mixer's children's poses combine.
enum Combine {
    /// The pose is the only child's.
    Lone,
    /// A recipe has room for this many children.
    Sum(usize),
    Apply(Operation, Option<MaskId>),
}

impl Compiler<'_> {
    pub(super) fn mixer(&mut self, node: &Node, common: &Common, context: &Context) -> Result<Subtree> {
        let (id, children) = (context.parent, node.children());
        ensure!(!children.is_empty(), Invalid, "a mixer needs at least one child");
        ensure!(children.len() <= limits::CHILDREN, Limit, "a mixer may have {} children", limits::CHILDREN);
        let label = |index: usize| match children[index].1 {
            Node::Clip(node) => format!("child {index} ({:?})", node.clip),
            _ => format!("child {index}"),
        };
        let is_see_through = matches!(node, Node::Blend(blend) if has_empty_state(&blend.over));
        let presence = is_see_through.then(|| self.weights(1));
        let (whole, combine) = match node {
            Node::Direct(mixer) => self.direct(mixer, id)?,
            Node::Mixer1d(mixer) => self.line(mixer, id, label)?,
            Node::Mixer2d(mixer) => self.plane(mixer, id, label)?,
            Node::Blend(mixer) => self.pair(Operation::Blend, &mixer.weight, &mixer.mask, id)?,
            Node::Add(mixer) => self.pair(Operation::Add, &mixer.weight, &mixer.mask, id)?,
            Node::Subtract(mixer) => self.pair(Operation::Subtract, &mixer.weight, &mixer.mask, id)?,
            _ => return Err(error!(Invalid, "a {} is not a mixer", common.kind)),
        };
        let mix = presence.map_or(whole, |presence| self.scaled_by(whole, presence));

        let members_so_far =
            |compiler: &Self| context.sync.map_or(0, |sync| compiler.drafts[sync.draft].members.len());
        let (first_member, mut trees, mut members) = (members_so_far(self), Vec::new(), Vec::new());
        for (index, (inner, child)) in children.iter().enumerate() {
            let (place, first) = (format!("{}.{inner}", context.place), members_so_far(self) - first_member);
            // A machine's own slots count its presence.
            let presence = presence.filter(|_| index == 1);
            let link_mix = if presence.is_some() { whole } else { mix };
            let link = Link { node: id.index(), speed: context.speed, mix: link_mix, child: index };
            let links = &[context.links, &[link]].concat();
            let tree = self.tree(child, &Context { place: &place, links, presence, ..*context }).at(inner)?;
            self.graph.outline[tree.id.index()].weight = NodeWeight::Child(mix.weights, index);
            members.push((first as u16, tree.members));
            trees.push(tree);
        }
        let (timer, members) = match context.sync {
            Some(sync) => {
                // The rest pose is one more child of a direct mixer.
                if matches!(node, Node::Direct(_)) {
                    let rest = self.drafts[sync.draft].add_member(Role::Empty, &[], false);
                    members.push(((rest - first_member) as u16, None));
                }
                let weights = self.leaves(&members, mix, |mix| mix.weights);
                (Timer::STILL, Some(Mix { weights, motions: self.leaves(&members, mix, |mix| mix.motions) }))
            }
            None => {
                // A machine that comes and goes over a base is an overlay, and does not decide when the state ends.
                let is_overlay = is_see_through && trees[0].timers.outer != Timer::STILL;
                let usual = if is_overlay { Pick::Child(0) } else { Pick::Heaviest };
                (self.independent(&trees, mix, common.estimate, usual)?, None)
            }
        };
        let (pose, cost, is_delta) = match combine {
            Combine::Lone => {
                let Subtree { pose, cost, is_delta, .. } = trees.remove(0);
                (pose, cost, is_delta)
            }
            Combine::Sum(at_once) => sum(trees, mix.weights, at_once)?,
            Combine::Apply(operation, mask) => apply(trees, operation, mix.weights, mask)?,
        };
        Ok(Subtree { pose, timers: NodeTimers::both(timer), cost, is_delta, id, members })
    }

    /// The mix of a blend whose weight is scaled by that of its machine's states that are not empty.
    fn scaled_by(&mut self, whole: Mix, presence: WeightList) -> Mix {
        let mut scaled = |list: WeightList| match self.work.state.mixes.iter().find(|known| known.1 == list) {
            Some(&(MixRule::Pair { input, base_loss, over_gain, .. }, _)) => {
                self.weight_list(MixRule::Pair { input, presence: Some(presence), base_loss, over_gain }, 2)
            }
            _ => list,
        };
        Mix { weights: scaled(whole.weights), motions: scaled(whole.motions) }
    }

    /// One of the two lists of the members beneath a synchronised mixer. Each child has the number of its first
    /// member and, if it is a mixer, its members' weights.
    fn leaves(
        &mut self,
        children: &[(u16, Option<Mix>)],
        own: Mix,
        list: fn(Mix) -> WeightList,
    ) -> WeightList {
        let (outer, children) = (list(own), children.iter().map(|&(first, mix)| (first, mix.map(list))));
        let children: Vec<_> = children.collect();
        if children.iter().all(|child| child.1.is_none()) {
            return outer;
        }
        let rooms = children.iter().map(|child| child.1.map_or(1, |list| list.room as usize));
        let room = sum_of_largest(rooms, outer.room as usize);
        self.weight_list(MixRule::Leaves { outer, children }, room)
    }

    /// The timer of a mixer whose children keep their own time.
    fn independent(
        &mut self,
        trees: &[Subtree],
        mix: Mix,
        estimate: Option<&Estimate>,
        usual: Pick,
    ) -> Result<usize> {
        let pick = match estimate {
            None | Some(Estimate::LargerWeight) => usual,
            Some(Estimate::LesserWeight) => Pick::Lightest,
            Some(Estimate::Longer) => Pick::Longest,
            Some(Estimate::Shorter) => Pick::Shortest,
            Some(Estimate::Child(name)) => {
                let labels = trees.iter().map(|tree| self.label(tree.id));
                let by_name = trees.iter().position(|tree| self.graph.outline[tree.id.index()].name == *name);
                Pick::Child(by_name.map_or_else(|| names::find("child", name, labels), Ok).at("estimate")?)
            }
        };
        let children: Vec<usize> = trees.iter().map(|tree| tree.timers.outer).collect();
        let clock = (children.len() >= FEWEST_TO_SLEEP).then(|| self.clock());
        let (mut sleepers, mut always_awake) = (0, Vec::new());
        for (index, &child) in children.iter().enumerate() {
            match &mut self.graph.timers[child] {
                Timer::Still => {}
                Timer::Clip { course, mixer_clock, .. }
                    if clock.is_some() && course.holds.is_empty() && course.looping != Looping::PingPong =>
                {
                    *mixer_clock = clock;
                    sleepers += 1;
                }
                _ => always_awake.push(index),
            }
        }
        let with_time = (0..children.len()).filter(|&index| children[index] != Timer::STILL).collect();
        Ok(self.timer(Timer::Mixer(IndependentMixer {
            children,
            mix,
            pick,
            clock,
            sleepers,
            with_time,
            always_awake,
        })))
    }

    /// A node's clip, or else its name.
    fn label(&self, id: NodeId) -> &str {
        let node = &self.graph.outline[id.index()];
        node.clip.map_or(&node.name, |clip| self.library.clips[clip.index()].name())
    }

    /// The column of the key, or else of the mixer's own input.
    fn input(&mut self, key: Option<&String>, wanted: ParameterType, id: NodeId) -> Result<usize> {
        let name = &self.graph.outline[id.index()].name;
        match key {
            Some(key) => Ok(self.parameter(key, wanted, id).at("parameter")?.column),
            None if name.is_empty() => {
                Err(error!(Invalid, "the mixer needs a `parameter`, or a `name` to be set by"))
            }
            None => self.own_input(&format!("@{name}"), wanted, id),
        }
    }

    /// In a named mixer, a number is the default of an input of its own.
    fn weight(&mut self, value: &Value, suffix: &str, id: NodeId) -> Result<Input> {
        let name = self.graph.outline[id.index()].name.clone();
        match self.value(value, id)? {
            Input::Constant(default) if default < 0.0 => {
                Err(error!(Invalid, "the weight {default} is below 0"))
            }
            Input::Constant(default) if !name.is_empty() => self
                .own_input(&format!("@{name}{suffix}"), ParameterType::Float(default), id)
                .map(Input::Column),
            input => Ok(input),
        }
    }

    fn direct(&mut self, mixer: &Direct, id: NodeId) -> Result<(Mix, Combine)> {
        let mut inputs = Vec::new();
        for (index, (weight, _)) in mixer.children.iter().enumerate() {
            inputs
                .push(self.weight(weight, &format!("[{index}]"), id).at(format_args!("children[{index}]"))?);
        }
        let count = inputs.len();
        Ok((Mix::of(self.weight_list(MixRule::Direct(inputs), count)), Combine::Sum(count)))
    }

    fn line(
        &mut self,
        mixer: &Mixer1d,
        id: NodeId,
        label: impl Fn(usize) -> String,
    ) -> Result<(Mix, Combine)> {
        let column = self.input(mixer.parameter.as_ref(), FLOAT, id)?;
        check_points(&mixer.children.iter().map(|child| [child.0, 0.0]).collect::<Vec<_>>(), label)?;
        let mut points: Vec<(f32, u16)> =
            mixer.children.iter().map(|child| child.0 as f32).zip(0..).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok((Mix::of(self.weight_list(MixRule::Line { column, points }, 2)), Combine::Sum(2)))
    }

    fn plane(
        &mut self,
        mixer: &Mixer2d,
        id: NodeId,
        label: impl Fn(usize) -> String,
    ) -> Result<(Mix, Combine)> {
        let columns = match (&mixer.parameter, &mixer.x, &mixer.y) {
            (key, None, None) => self.input(key.as_ref(), VECTOR, id).map(|first| [first, first + 1])?,
            (None, Some(x), Some(y)) => {
                [self.parameter(x, FLOAT, id).at("x")?.column, self.parameter(y, FLOAT, id).at("y")?.column]
            }
            _ => return Err(error!(Invalid, "give either `parameter`, or both `x` and `y`")),
        };
        let points: Vec<[f64; 2]> = mixer.children.iter().map(|child| child.0).collect();
        check_points(&points, label)?;
        let (rule, room, combine) = if points.len() == 1 {
            (MixRule::Lone, 1, Combine::Lone)
        } else if mixer.directional {
            let shape = Compass::new(&points)?;
            let (room, at_once) =
                (shape.most_weighted(), if shape.centre.is_some() { 5 } else { points.len() });
            (MixRule::Compass { columns, shape }, room, Combine::Sum(at_once))
        } else {
            (MixRule::Triangles { columns, shape: Triangles::new(&points) }, 3, Combine::Sum(3))
        };
        Ok((Mix::of(self.weight_list(rule, room)), combine))
    }

    fn pair(
        &mut self,
        operation: Operation,
        weight: &Option<Value>,
        mask: &Option<String>,
        id: NodeId,
    ) -> Result<(Mix, Combine)> {
        let input = self.weight(weight.as_ref().unwrap_or(&Value::Number(1.0)), "", id);
        let input = input.and_then(unit_weight).at("weight")?;
        let mask = self.mask(mask.as_deref())?;
        let root = self.root_share(mask);
        let (base_loss, base_motion_loss, motion_gain) = match operation {
            // Outside a mask the base keeps all its weight.
            Operation::Blend if mask.is_some() => (0.0, root, root),
            Operation::Blend => (1.0, 1.0, 1.0),
            Operation::Add => (0.0, 0.0, root),
            _ => (0.0, 0.0, -root),
        };
        let weights = self.weight_list(MixRule::Pair { input, presence: None, base_loss, over_gain: 1.0 }, 2);
        let motions =
            MixRule::Pair { input, presence: None, base_loss: base_motion_loss, over_gain: motion_gain };
        Ok((Mix { weights, motions: self.weight_list(motions, 2) }, Combine::Apply(operation, mask)))
    }
}

/// Whether a node is a machine that has an empty state, at any level.
fn has_empty_state(node: &Node) -> bool {
    let is_empty = |&(_, child): &(String, &Node)| *child == Node::Empty || has_empty_state(child);
    matches!(node, Node::OneShot(_)) || (node.is_machine() && node.children().iter().any(is_empty))
}

fn sum_of_largest(numbers: impl Iterator<Item = usize>, count: usize) -> usize {
    let mut numbers: Vec<usize> = numbers.collect();
    numbers.sort_unstable();
    numbers.iter().rev().take(count).sum()
}

fn sum(mut trees: Vec<Subtree>, weights: WeightList, at_once: usize) -> Result<(Pose, Cost, Option<bool>)> {
    let is_delta = trees.iter().find_map(|tree| tree.is_delta);
    for (index, tree) in trees.iter_mut().enumerate() {
        let fits = is_delta.is_none_or(|is_delta| tree.settle(is_delta));
        ensure!(fits, Invalid, at format!("children[{index}]"), "an additive pose cannot be mixed with a whole pose");
    }
    let tasks = sum_of_largest(trees.iter().map(|tree| tree.cost.tasks), at_once);
    let poses = sum_of_largest(trees.iter().map(|tree| tree.cost.poses), at_once);
    // Only a direct mixer ever gives the last of these any weight.
    let children =
        trees.into_iter().map(|tree| tree.pose).chain([Pose::Still(neutral_clip(is_delta))]).collect();
    Ok((Pose::Sum { weights, children }, Cost { tasks, poses }, is_delta))
}

fn apply(
    trees: Vec<Subtree>,
    operation: Operation,
    weights: WeightList,
    mask: Option<MaskId>,
) -> Result<(Pose, Cost, Option<bool>)> {
    let [mut base, mut over] =
        <[Subtree; 2]>::try_from(trees).map_err(|_| error!(Invalid, "it needs `base` and `over`"))?;
    // An empty node is whichever kind of pose its place needs.
    let over_is_delta = over.is_delta.or(base.is_delta) == Some(true);
    let operation =
        if operation == Operation::Subtract && !over_is_delta { Operation::Difference } else { operation };
    match (operation, base.is_delta.or(over.is_delta)) {
        (Operation::Blend, None) => {}
        (Operation::Blend, Some(is_delta)) => _ = (base.settle(is_delta), over.settle(is_delta)),
        (Operation::Difference, _) => _ = (base.settle(false), over.settle(false)),
        _ => _ = over.settle(true),
    }
    let gives_delta =
        operation.gives_delta(base.is_delta == Some(true), over.is_delta == Some(true)).at("over")?;
    let is_delta = base.is_delta.map(|_| gives_delta);
    // In a sum it needs a pose of its own, besides that of `over`.
    let cost =
        Cost { tasks: base.cost.tasks + over.cost.tasks + 4, poses: base.cost.poses + over.cost.poses + 2 };
    Ok((Pose::Apply { operation, weights, mask, operands: Box::new([base.pose, over.pose]) }, cost, is_delta))
}
