//! Random trees against a plain evaluator of their definitions.

use proptest::prelude::*;
use throng::def::*;
use throng::*;

use crate::common::*;
use crate::reference::{self, Pose, config, distance};

const KEYS: [&str; 3] = ["p", "q", "r"];

fn random_tree(random: &mut fastrand::Rng, depth: u32, may_sync: bool) -> Node {
    let key = KEYS[random.usize(..3)];
    let speed = [None, Some(Value::Number(-0.7)), Some(Value::Number(1.9)), Some(key.into())]
        [random.usize(..8).saturating_sub(4)]
    .clone();
    let sync = (may_sync && random.u8(..3) == 0).then_some(SyncMode::Phase);
    let child = |random: &mut fastrand::Rng| match sync {
        Some(_) => Node::from(format!("c{}", random.usize(..3)).as_str()),
        None => random_tree(random, depth.saturating_sub(1), may_sync),
    };
    macro_rules! with_time {
        ($mixer:expr) => {{
            let mut mixer = $mixer;
            (mixer.speed, mixer.sync) = (speed, sync);
            mixer.into()
        }};
    }
    match if depth == 0 { 0 } else { random.u8(..6) } {
        0 => {
            let mut clip = Clip::new(format!("c{}", random.usize(..3)))
                .looping([Looping::Loop, Looping::Once, Looping::PingPong][random.usize(..3)]);
            clip.speed = speed;
            clip.into()
        }
        1 => with_time!(
            (0..random.usize(1..4))
                .fold(Direct::new(), |mixer, _| mixer.child(KEYS[random.usize(..3)], child(random)))
        ),
        2 => with_time!(
            [0.9, 0.1, 0.5][..random.usize(1..4)]
                .iter()
                .fold(Mixer1d::new().parameter(key), |mixer, &at| mixer.child(at, child(random)))
        ),
        3 => with_time!(
            [[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]]
                .into_iter()
                .fold(Mixer2d::new().x(key).y("q"), |mixer, at| mixer.child(at, child(random)))
        ),
        4 => Blend::new(child(random), child(random)).weight(key).mask("half").into(),
        _ => Add::new(child(random), Subtract::new(child(random), child(random))).weight(key).into(),
    }
}

struct Plain<'a> {
    asset: &'a Asset,
    values: [f64; 3],
}

impl Plain<'_> {
    fn value(&self, value: Option<&Value>) -> f64 {
        match value {
            Some(Value::Number(number)) => *number,
            Some(Value::Key(key)) => self.key(key),
            _ => 1.0,
        }
    }

    fn key(&self, key: &str) -> f64 {
        self.values[KEYS.iter().position(|known| *known == key).unwrap()]
    }

    fn clip(&self, node: &Node) -> (usize, f64) {
        let Node::Clip(node) = node else { panic!("synchronised children are clips here") };
        let index = self.asset.find_clip(&node.clip).unwrap();
        (index, self.asset.clips[index].length.into())
    }

    /// The terms of a node's sum after `time`, which is negative if it plays from its end.
    fn terms(&self, node: &Node, time: f64) -> Vec<(f64, Pose)> {
        let pose = |node: &Node| reference::mix(&self.terms(node, time));
        let (speed, sync, children): (_, _, Vec<(f64, &Node)>) = match node {
            Node::Clip(clip) => {
                let (time, (index, length)) = (time * self.value(clip.speed.as_ref()), self.clip(node));
                let played = match clip.looping {
                    Some(Looping::Once) => time.abs().min(length),
                    Some(Looping::PingPong) => length - (time.abs() % (2.0 * length) - length).abs(),
                    _ => time.abs() % length,
                };
                return vec![(
                    1.0,
                    reference::sample(self.asset, index, if time < 0.0 { length - played } else { played }),
                )];
            }
            Node::Blend(blend) => {
                let weight = |joint: usize| self.value(blend.weight.as_ref()) * [1.0, 0.5, 0.0][joint.min(2)];
                return vec![(
                    1.0,
                    reference::apply(Operation::Blend, &pose(&blend.base), &pose(&blend.over), weight),
                )];
            }
            Node::Add(add) => {
                return vec![(
                    1.0,
                    reference::apply(Operation::Add, &pose(&add.base), &pose(&add.over), |_| {
                        self.value(add.weight.as_ref())
                    }),
                )];
            }
            Node::Subtract(less) => {
                return vec![(
                    1.0,
                    reference::apply(Operation::Difference, &pose(&less.base), &pose(&less.over), |_| 1.0),
                )];
            }
            Node::Direct(mixer) => (
                &mixer.speed,
                mixer.sync,
                mixer.children.iter().map(|(weight, child)| (self.value(Some(weight)), child)).collect(),
            ),
            Node::Mixer1d(mixer) => {
                let places = || mixer.children.iter().map(|child| child.0);
                let at = self
                    .key(mixer.parameter.as_ref().unwrap())
                    .clamp(places().fold(9.0, f64::min), places().fold(0.0, f64::max));
                let (low, high) = (
                    places().filter(|&p| p <= at).fold(0.0, f64::max),
                    places().filter(|&p| p >= at).fold(9.0, f64::min),
                );
                let weight = |place: f64| {
                    if place != low && place != high {
                        0.0
                    } else if low == high {
                        1.0
                    } else {
                        1.0 - (at - place).abs() / (high - low)
                    }
                };
                (
                    &mixer.speed,
                    mixer.sync,
                    mixer.children.iter().map(|(place, child)| (weight(*place), child)).collect(),
                )
            }
            Node::Mixer2d(mixer) => {
                let [u, v] = [&mixer.x, &mixer.y].map(|key| (self.key(key.as_ref().unwrap()) + 1.0) / 4.0);
                (
                    &mixer.speed,
                    mixer.sync,
                    [1.0 - u - v, u, v]
                        .into_iter()
                        .zip(mixer.children.iter().map(|child| &child.1))
                        .collect(),
                )
            }
            _ => panic!("not generated"),
        };
        let (time, total) =
            (time * self.value(speed.as_ref()), children.iter().map(|child| child.0).sum::<f64>());
        let period = sync
            .map(|_| children.iter().map(|(weight, child)| weight / total * self.clip(child).1).sum::<f64>());
        let each = children.iter().flat_map(|&(weight, child)| {
            let time = period.map_or(time, |period| time / period * self.clip(child).1);
            self.terms(child, time).into_iter().map(move |(own, pose)| (weight / total * own, pose))
        });
        each.filter(|term| term.0 > 0.0).collect()
    }
}

proptest! {
    #![proptest_config(config(96))]

    #[test]
    fn random_graphs_match_the_reference(seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (asset, tree) = (reference::random_asset(&mut random, 5), random_tree(&mut random, 3, true));
        let values = [(); 3].map(|()| 0.01 + 0.98 * random.f32());
        let def = KEYS.iter().zip(values).fold(RigDef::new(), |def, (key, value)| def.parameter(ParameterDef::new(*key, ParameterType::Float(value))));
        let mut solo = Solo::new(&def.mask(Mask::new("half").joint("j0", 1.0).joint("j1", 0.5)).graph(tree.clone()), &asset);
        for _ in 0..6 {
            let got = solo.step(random.f64() * 1.5).pose(Space::Skinning);
            let wanted = reference::mix(&Plain { asset: &asset, values: values.map(f64::from) }.terms(&tree, solo.time));
            let gap = distance(got.matrices(0), &reference::skinning(&asset, &wanted));
            prop_assert!(gap < 1e-2, "off by {gap} at {}: {tree:#?}", solo.time);
        }
    }
}
