//! Each kind of mixer: where its weights come from, and how its children's poses combine.

use super::{Common, Context, Seat, Tree};
use crate::base::error::{At, Result, ensure, error};
use crate::base::ids::{ClipId, MaskId};
use crate::base::limits;
use crate::base::operation::Operation;
use crate::def::{Direct, Mixer1d, Mixer2d, Node, ParameterType, Value};
use crate::graph::geometry::check_points;
use crate::graph::layers::Compiler;
use crate::graph::{Child, Compass, Cost, Input, NodeId, Pose, Timed, Triangles, WeightStep};

const FLOAT: ParameterType = ParameterType::Float(0.0);
const VECTOR: ParameterType = ParameterType::Vec2(0.0, 0.0);

/// A mixer's weights, planned before its children are compiled.
struct Plan {
    /// Each child's weight, and its share of root motion. One more is the rest pose's.
    shares: Vec<[Input; 2]>,
    combine: Combine,
}

enum Combine {
    /// At most this many children have weight at once.
    Sum(usize),
    Apply(Operation, Input, Option<MaskId>),
}

impl Plan {
    fn sum(weights: Vec<Input>, at_once: usize) -> Self {
        Self {
            shares: weights.into_iter().map(|weight| [weight; 2]).collect(),
            combine: Combine::Sum(at_once),
        }
    }
}

impl Compiler<'_> {
    pub(super) fn mixer(&mut self, node: &Node, common: &Common, context: &Context) -> Result<Tree> {
        let (id, children) = (context.parent, node.children());
        ensure!(!children.is_empty(), Invalid, "a mixer needs at least one child");
        ensure!(children.len() <= limits::CHILDREN, Limit, "a mixer may have {} children", limits::CHILDREN);
        let label = |index: usize| match children[index].1 {
            Node::Clip(node) => format!("child {index} ({:?})", node.clip),
            _ => format!("child {index}"),
        };
        let Plan { shares, combine } = match node {
            Node::Direct(mixer) => self.direct(mixer, id)?,
            Node::Mixer1d(mixer) => self.line(mixer, id, label)?,
            Node::Mixer2d(mixer) => self.plane(mixer, id, label)?,
            Node::Blend(mixer) => {
                self.pair(Operation::Blend, mixer.weight.as_ref(), mixer.mask.as_deref(), id)?
            }
            Node::Add(mixer) => {
                self.pair(Operation::Add, mixer.weight.as_ref(), mixer.mask.as_deref(), id)?
            }
            Node::Subtract(mixer) => {
                self.pair(Operation::Subtract, mixer.weight.as_ref(), mixer.mask.as_deref(), id)?
            }
            _ => return Err(error!(Invalid, "a {} is not a mixer", common.kind)),
        };

        let (mut trees, mut timers) = (Vec::new(), Vec::new());
        for ((inner, child), &[weight, motion]) in children.iter().zip(&shares) {
            let seat = context.seat.map(|seat| Seat {
                weight: self.weights.product(seat.weight, weight),
                motion: self.weights.product(seat.motion, motion),
                ..seat
            });
            let place = format!("{}.{inner}", context.place);
            let tree = self.tree(child, &Context { seat, place: &place, ..*context }).at(inner)?;
            self.graph.outline[tree.id.index()].weight = weight;
            timers.push(Child { timer: tree.timer.outer, weight, motion });
            trees.push(tree);
        }
        let timer =
            if context.seat.is_some() { 0 } else { self.independent(timers, &trees, common.estimate)? };
        let (pose, cost, is_delta) = match combine {
            Combine::Sum(at_once) => self.sum(trees, &shares, at_once)?,
            Combine::Apply(operation, weight, mask) => apply(trees, operation, weight, mask)?,
        };
        Ok(Tree { pose, timer: Timed { outer: timer, inner: timer }, cost, is_delta, id })
    }

    fn sum(
        &mut self,
        mut trees: Vec<Tree>,
        shares: &[[Input; 2]],
        at_once: usize,
    ) -> Result<(Pose, Cost, Option<bool>)> {
        let is_delta = trees.iter().find_map(|tree| tree.is_delta);
        for (index, tree) in trees.iter_mut().enumerate() {
            let fits = is_delta.is_none_or(|is_delta| tree.settle(is_delta));
            ensure!(fits, Invalid, at format!("children[{index}]"), "an additive pose cannot be mixed with a whole pose");
        }
        let most = |part: fn(&Tree) -> usize| {
            let mut each: Vec<usize> = trees.iter().map(part).collect();
            each.sort_unstable();
            each.iter().rev().take(at_once).sum()
        };
        let cost = Cost { tasks: most(|tree| tree.cost.tasks), poses: most(|tree| tree.cost.poses) };
        let neutral = Pose::Still(if is_delta == Some(true) { ClipId::NO_CHANGE } else { ClipId::REST });
        let mut terms = Vec::new();
        for (pose, &[weight, _]) in trees.into_iter().map(|tree| tree.pose).chain([neutral]).zip(shares) {
            match pose {
                Pose::Sum(inner) => terms
                    .extend(inner.into_iter().map(|(own, pose)| (self.weights.product(weight, own), pose))),
                pose => terms.push((weight, pose)),
            }
        }
        Ok((Pose::Sum(terms), cost, is_delta))
    }

    /// The column of the key, or else of the mixer's own input.
    fn input(&mut self, key: Option<&String>, wanted: ParameterType, id: NodeId) -> Result<usize> {
        let name = &self.graph.outline[id.index()].name;
        match key {
            Some(key) => self.parameter(key, wanted, id).at("parameter"),
            None if name.is_empty() => {
                Err(error!(Invalid, "the mixer needs a `parameter`, or a `name` to be set by"))
            }
            None => self.own_input(&format!("@{name}"), wanted, id),
        }
    }

    fn own_input(&mut self, key: &str, default: ParameterType, id: NodeId) -> Result<usize> {
        self.weights.own_input(key, default)?;
        self.parameter(key, default, id)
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

    fn direct(&mut self, mixer: &Direct, id: NodeId) -> Result<Plan> {
        let mut inputs = Vec::new();
        for (index, (weight, _)) in mixer.children.iter().enumerate() {
            inputs
                .push(self.weight(weight, &format!("[{index}]"), id).at(format_args!("children[{index}]"))?);
        }
        let count = inputs.len();
        Ok(Plan::sum(
            self.weights.step(count + 1, |to| WeightStep::Direct { inputs: inputs.clone(), to }),
            count,
        ))
    }

    fn line(&mut self, mixer: &Mixer1d, id: NodeId, label: impl Fn(usize) -> String) -> Result<Plan> {
        let from = self.input(mixer.parameter.as_ref(), FLOAT, id)?;
        check_points(&mixer.children.iter().map(|child| [child.0, 0.0]).collect::<Vec<_>>(), label)?;
        let mut points: Vec<(f32, usize)> =
            mixer.children.iter().map(|child| child.0 as f32).zip(0..).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(Plan::sum(
            self.weights.step(points.len(), |to| WeightStep::Line { from, points: points.clone(), to }),
            2,
        ))
    }

    fn plane(&mut self, mixer: &Mixer2d, id: NodeId, label: impl Fn(usize) -> String) -> Result<Plan> {
        let from = match (&mixer.parameter, &mixer.x, &mixer.y) {
            (key, None, None) => self.input(key.as_ref(), VECTOR, id).map(|first| [first, first + 1])?,
            (None, Some(x), Some(y)) => {
                [self.parameter(x, FLOAT, id).at("x")?, self.parameter(y, FLOAT, id).at("y")?]
            }
            _ => return Err(error!(Invalid, "give either `parameter`, or both `x` and `y`")),
        };
        let points: Vec<[f64; 2]> = mixer.children.iter().map(|child| child.0).collect();
        check_points(&points, label)?;
        let count = points.len();
        Ok(if count == 1 {
            Plan::sum(vec![Input::ONE], 1)
        } else if mixer.directional {
            let shape = Compass::new(&points)?;
            let at_once = if shape.centre.is_some() { 5 } else { count };
            Plan::sum(
                self.weights.step(count, |to| WeightStep::Compass { from, shape: shape.clone(), to }),
                at_once,
            )
        } else {
            Plan::sum(
                self.weights.step(count, |to| WeightStep::Triangles {
                    from,
                    shape: Triangles::new(&points),
                    to,
                }),
                3,
            )
        })
    }

    fn pair(
        &mut self,
        operation: Operation,
        weight: Option<&Value>,
        mask: Option<&str>,
        id: NodeId,
    ) -> Result<Plan> {
        let weight = self.weight(weight.unwrap_or(&Value::Number(1.0)), "", id);
        let weight = weight.and_then(|weight| self.weights.clamped(weight)).at("weight")?;
        let mask = self.mask(mask)?;
        let root = mask.map_or(1.0, |mask| self.library.masks[mask.index()].root);
        let at_root = self.weights.product(weight, Input::Constant(root));
        let shares = match operation {
            Operation::Blend => {
                let beneath = self.weights.complement(at_root);
                // Outside a mask the base keeps all its weight.
                vec![[if mask.is_some() { Input::ONE } else { beneath }, beneath], [weight, at_root]]
            }
            Operation::Add => vec![[Input::ONE; 2], [weight, at_root]],
            _ => vec![[Input::ONE; 2], [weight, self.weights.product(at_root, Input::Constant(-1.0))]],
        };
        Ok(Plan { shares, combine: Combine::Apply(operation, weight, mask) })
    }
}

fn apply(
    trees: Vec<Tree>,
    operation: Operation,
    weight: Input,
    mask: Option<MaskId>,
) -> Result<(Pose, Cost, Option<bool>)> {
    let [mut base, mut over] =
        <[Tree; 2]>::try_from(trees).map_err(|_| error!(Invalid, "it needs `base` and `over`"))?;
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
    Ok((Pose::Apply { operation, weight, mask, operands: Box::new([base.pose, over.pose]) }, cost, is_delta))
}
