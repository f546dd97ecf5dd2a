//! Toy rigs, and a lone character to try them on.

#![allow(dead_code, reason = "each test binary uses a part")]

use std::path::PathBuf;

use throng::def::{Clip, Condition, Edge, Machine, Node, RigDef, State};
use throng::*;

/// Clip lengths that every timing case is scaled by.
pub const LENGTHS: [f64; 4] = [1.0, 0.4, 31.0 / 30.0, 7.3];
/// One that the processor lacks gives the next narrower.
pub const BACK_ENDS: [Simd; 3] = [Simd::Portable, Simd::Avx2, Simd::Avx512];

/// A real file, or `None` with a word on why. In CI, a missing folder is a failure.
pub fn real(path: &str) -> Option<PathBuf> {
    let Some(folder) = std::env::var_os("THRONG_ASSETS") else {
        assert!(std::env::var_os("CI").is_none(), "CI must set THRONG_ASSETS");
        let note = format!("skipped a test on {path}: set THRONG_ASSETS to the folder of real files\n");
        // Written directly, as the harness hides what a passing test prints.
        std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes()).unwrap();
        return None;
    };
    Some(PathBuf::from(folder).join(path))
}

pub fn track(target: Target, times: &[f64], values: &[f32]) -> Track {
    let times: Vec<f32> = times.iter().map(|&time| time as f32).collect();
    Track::new(target, Interpolation::Linear, times, values).unwrap()
}

/// Joints `a`, `b` and `c`, with no parents.
pub fn toy(clips: impl IntoIterator<Item = RawClip>) -> Asset {
    let joints = ["a", "b", "c"].map(|name| Joint::new(name, None, Transform::IDENTITY));
    let mut asset = Asset::new(Skeleton::new(joints.into()).unwrap());
    asset.clips = clips.into_iter().collect();
    asset
}

/// Moves every toy joint along X from one value to another.
pub fn slide(name: &str, length: f64, from: f32, to: f32) -> RawClip {
    let tracks = (0..3)
        .map(|joint| track(Target::Translation(joint), &[0.0, length], &[from, 0.0, 0.0, to, 0.0, 0.0]));
    RawClip::new(name, tracks.collect())
}

pub fn constant(name: &str, value: f32) -> RawClip {
    slide(name, 1.0, value, value)
}

/// Its value is its time.
pub fn ramp(name: &str, length: f64) -> RawClip {
    slide(name, length, 0.0, length as f32)
}

pub fn turned(name: &str, rotation: glam::Quat) -> RawClip {
    RawClip::new(name, vec![track(Target::Rotation(0), &[0.0], &rotation.to_array())])
}

pub fn once(clip: &str) -> Clip {
    Clip::new(clip).looping(Looping::Once)
}

pub fn machine<const N: usize>(states: [(&str, Node); N]) -> Machine {
    states.into_iter().fold(Machine::new(), |machine, (name, node)| machine.state(State::new(name, node)))
}

pub fn on(trigger: &str, from: &str, to: &str) -> Edge {
    Edge::new(from, to).when(Condition::Trigger(trigger.into()))
}

/// `total` cut into one step, even steps and uneven ones, each a whole number of ticks but for the last.
pub fn splits(total: f64) -> Vec<Vec<f64>> {
    let mut random = fastrand::Rng::with_seed(7);
    let mut cuts: Vec<f64> = (0..40).map(|_| random.f64() * total).chain([0.0, total]).collect();
    cuts.sort_by(|a, b| a.abs().total_cmp(&b.abs()));
    vec![
        vec![total],
        vec![total / 8.0; 8],
        vec![total / 240.0; 240],
        cuts.windows(2).map(|pair| pair[1] - pair[0]).collect(),
    ]
}

pub fn pool(threads: usize) -> Execution {
    Execution::default().threads(threads).unwrap()
}

pub fn bits(floats: &[f32]) -> Vec<u32> {
    floats.iter().map(|float| float.to_bits()).collect()
}

#[track_caller]
pub fn assert_near(got: impl Into<f64>, wanted: f64) {
    let got = got.into();
    assert!((got - wanted).abs() <= 2e-4 * wanted.abs().max(1.0), "got {got}, wanted {wanted}");
}

/// The call fails in that way, and its message has each of the parts.
#[track_caller]
pub fn assert_refused<T>(result: Result<T>, kind: ErrorKind, parts: &[&str]) {
    let Err(error) = result else { panic!("it was accepted") };
    assert_eq!(error.kind(), kind, "{error}");
    parts.iter().for_each(|part| assert!(error.to_string().contains(part), "{part:?} is not in: {error}"));
}

/// One character, with every event that it has raised.
pub struct Solo {
    pub rig: Rig,
    pub crowd: Crowd,
    pub one: Character,
    pub time: f64,
    /// Each with the time since the start.
    pub heard: Vec<(f64, Event)>,
}

impl Solo {
    pub fn new(def: &RigDef, asset: &Asset) -> Self {
        Self::of(def.build_on(asset).unwrap())
    }

    pub fn graph(node: impl Into<Node>, clips: impl IntoIterator<Item = RawClip>) -> Self {
        Self::new(&RigDef::new().graph(node), &toy(clips))
    }

    pub fn of(rig: Rig) -> Self {
        let mut crowd = Crowd::new(&rig);
        crowd.keep_world_transforms();
        Self { one: crowd.spawn().unwrap(), rig, crowd, time: 0.0, heard: Vec::new() }
    }

    pub fn set<T: ParameterValue>(&mut self, key: &str, value: T) -> &mut Self {
        self.crowd.set_by_key(self.one, key, value).unwrap();
        self
    }

    pub fn fire(&mut self, key: &str) -> &mut Self {
        self.set(key, Trigger(true))
    }

    pub fn step(&mut self, dt: f64) -> &mut Self {
        self.crowd.step(dt).unwrap();
        self.heard
            .extend(self.crowd.events().iter().map(|&event| (self.time + f64::from(event.time), event)));
        self.time += dt.abs();
        self
    }

    pub fn steps(&mut self, steps: &[f64]) -> &mut Self {
        steps.iter().fold(self, |solo, &dt| solo.step(dt))
    }

    pub fn seek(&mut self, position: f64) -> &mut Self {
        self.crowd.seek(self.one, NodeId::BASE, position).unwrap();
        self
    }

    pub fn pose(&mut self, space: Space) -> PoseBuffer {
        let mut poses = self.rig.pose_buffer(space, self.crowd.pose_count()).unwrap();
        self.crowd.rewrite_poses();
        self.crowd.pose(&mut poses).unwrap();
        poses
    }

    pub fn joint(&mut self, joint: usize) -> Transform {
        self.pose(Space::Local).transforms(0)[joint]
    }

    pub fn value(&mut self) -> f32 {
        self.joint(0).translation[0]
    }

    pub fn info(&self, node: &str) -> TimeInfo {
        self.crowd.time_info(self.one, self.rig.find_node(node).unwrap()).unwrap().unwrap()
    }

    pub fn slots(&self) -> Vec<SlotInfo> {
        self.crowd.slots(self.one, LayerId::BASE).unwrap().collect()
    }

    pub fn state(&self) -> &str {
        self.rig.state_name(self.slots().last().unwrap().state).unwrap()
    }

    pub fn world(&self) -> Motion {
        self.crowd.world(self.one).unwrap()
    }

    pub fn events(&self, kind: EventKind, key: &str) -> Vec<(f64, Event)> {
        self.heard
            .iter()
            .copied()
            .filter(|(_, event)| event.kind == kind && self.crowd.event_name(event.key) == key)
            .collect()
    }

    /// How often a marker has fired.
    pub fn count(&self, key: &str) -> u32 {
        self.events(EventKind::Marker, key).iter().map(|(_, event)| event.count).sum()
    }

    pub fn keys(&self, kind: EventKind) -> Vec<&str> {
        self.heard
            .iter()
            .filter(|(_, event)| event.kind == kind)
            .map(|(_, event)| self.crowd.event_name(event.key))
            .collect()
    }

    /// Despawns it, and checks that every enter had one exit, in the same slot and after it.
    #[track_caller]
    pub fn assert_paired(&mut self) {
        self.crowd.despawn(self.one).unwrap();
        self.step(0.0);
        let mut open = std::collections::HashMap::new();
        let is_folded = self.heard.iter().any(|(_, event)| event.count > 1);
        for (time, event) in &self.heard {
            let (is_state, sign) = match event.kind {
                EventKind::RegionEnter => (false, 1),
                EventKind::RegionExit => (false, -1),
                EventKind::StateEnter => (true, 1),
                EventKind::StateExit => (true, -1),
                _ => continue,
            };
            let count = open.entry((is_state, event.slot, event.key)).or_insert(0_i64);
            *count += sign * i64::from(event.count);
            assert!(*count >= 0 || is_folded, "an exit with no enter at {time}: {event:?}");
        }
        open.retain(|_, count| *count != 0);
        assert!(open.is_empty(), "left open: {open:?}");
    }
}

/// Gives the built-in character's parameters a random push, as a game would.
pub fn stir(crowd: &mut Crowd, random: &mut fastrand::Rng, one_in: u32) {
    for character in crowd.characters().collect::<Vec<_>>() {
        match random.u32(..5 * one_in) {
            0 => crowd.set_by_key(character, "speed", 4.5 * random.f32()),
            1 => {
                crowd.set_by_key(character, "direction", [random.f32() * 2.0 - 1.0, random.f32() * 2.0 - 1.0])
            }
            2 => crowd.set_by_key(character, "attack", Trigger(true)),
            3 => crowd.set_by_key(character, "jump", Trigger(true)),
            4 => crowd.set_by_key(character, "wave", Trigger(true)),
            _ => Ok(()),
        }
        .unwrap();
    }
}

/// The built-in rig, compiled once.
pub fn game_rig() -> Rig {
    static RIG: std::sync::OnceLock<Rig> = std::sync::OnceLock::new();
    RIG.get_or_init(|| mannequin::rig().unwrap()).clone()
}

/// That many built-in characters, each at its own speed and phase.
pub fn game_crowd(count: usize, execution: Execution) -> (Crowd, Vec<Character>) {
    let mut crowd = Crowd::new(&game_rig());
    crowd.set_execution(execution);
    crowd.keep_world_transforms();
    let (characters, mut random) = (crowd.spawn_many(count).unwrap(), fastrand::Rng::with_seed(3));
    let speed = crowd.parameter("speed").unwrap();
    for &character in &characters {
        crowd.snap(character, speed, 0.5 + 3.5 * random.f32()).unwrap();
        crowd.seek(character, NodeId::BASE, 2.0 * random.f64()).unwrap();
    }
    (crowd, characters)
}
