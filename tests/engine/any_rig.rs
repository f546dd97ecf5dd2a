//! Random rigs with every kind of node and edge, and random things for a host to do to them.

use fastrand::Rng;
use glam::Quat;
use throng::def::*;
use throng::*;

use crate::common::*;

const LOOPING: [Looping; 4] = [Looping::Loop, Looping::Loop, Looping::Once, Looping::PingPong];
const FLOATS: [&str; 3] = ["mix", "eased", "rate"];
const TRIGGERS: [&str; 3] = ["one", "two", "buffered"];
const STATES: [&str; 4] = ["a", "b", "c", "d"];

pub fn pick<T: Clone>(random: &mut Rng, items: &[T]) -> T {
    items[random.usize(..items.len())].clone()
}

fn one_in(random: &mut Rng, odds: u8) -> bool {
    random.u8(..odds) == 0
}

fn speed(random: &mut Rng) -> Option<Value> {
    one_in(random, 3).then(|| {
        pick(random, &[Value::Number(-1.0), Value::Number(0.6), "rate".into(), "pace".into(), "eased".into()])
    })
}

fn enter(random: &mut Rng) -> Enter {
    let marker = Enter::Marker("left".into());
    pick(
        random,
        &[Enter::Time(0.2), marker, Enter::Share(0.3.into()), Enter::Share("mix".into()), Enter::Random],
    )
}

fn timeline(random: &mut Rng) -> Option<Timeline> {
    one_in(random, 10).then(|| {
        let timeline = Timeline::new(0.6 + random.f64()).offset(0.1 * random.f64());
        timeline.stretch(random.bool()).looping(pick(random, &LOOPING))
    })
}

fn clip(random: &mut Rng, is_synced: bool) -> Node {
    let names = ["x", "y", "turning", "bare", "still", "held", "paused", "gated"];
    let mut clip = Clip::new(pick(random, &names[..if is_synced { 5 } else { 8 }]));
    (clip.speed, clip.timeline) = (speed(random), timeline(random));
    clip.enter = (!is_synced && one_in(random, 8)).then(|| enter(random));
    if !is_synced && one_in(random, 5) {
        clip.clip = pick(random, &["x", "y"]).into();
        return clip.sync_group("feet").into();
    }
    clip.looping(pick(random, &LOOPING)).into()
}

/// `nests` is how deep machines may go beneath its mixers.
fn tree(random: &mut Rng, depth: u32, is_synced: bool, nests: u32) -> Node {
    if depth == 0 || one_in(random, 3) {
        return if one_in(random, 8) { Node::Empty } else { clip(random, is_synced) };
    }
    let sync = pick(
        random,
        &[None, None, Some(SyncMode::Phase), Some(SyncMode::Markers), Some(SyncMode::Independent)],
    );
    let starts_sync = matches!(sync, Some(SyncMode::Phase | SyncMode::Markers));
    let children_are_synced = starts_sync || (is_synced && sync.is_none());
    let child = |random: &mut Rng| match nests > 0 && one_in(random, 5) {
        true => machine(random, 1, nests - 1),
        false => tree(random, depth - 1, children_are_synced, nests),
    };
    let (key, count) = (pick(random, &FLOATS), random.usize(1..=5));
    macro_rules! with_time {
        ($mixer:expr) => {{
            let mut mixer = $mixer;
            (mixer.sync, mixer.speed, mixer.timeline) = (sync, speed(random), timeline(random));
            mixer.sync_group = (starts_sync && !is_synced && random.bool()).then(|| "feet".into());
            mixer.enter = (!is_synced && one_in(random, 8)).then(|| enter(random));
            mixer.estimate =
                pick(random, &[Estimate::LargerWeight, Estimate::LesserWeight, Estimate::Longer]);
            mixer.into()
        }};
    }
    match random.u8(..7) {
        0 => with_time!(
            (0..count).fold(Direct::new(), |mixer, _| mixer.child(pick(random, &FLOATS), child(random)))
        ),
        1..=3 => with_time!(
            [0.5, 0.0, 1.0, 2.0, -1.0][..count]
                .iter()
                .fold(Mixer1d::new().parameter(key), |mixer, &at| mixer.child(at, child(random)))
        ),
        4 => {
            let points = [[0.0, 1.0], [1.0, 0.0], [0.0, 0.0], [-1.0, -0.5], [0.0, 2.0]];
            let mixer = Mixer2d::new().parameter("aim").directional(random.bool());
            with_time!(points[..count].iter().fold(mixer, |mixer, &at| mixer.child(at, child(random))))
        }
        5 => {
            let mut blend = Blend::new(child(random), child(random)).weight(key);
            blend.mask = random.bool().then(|| "half".into());
            with_time!(blend)
        }
        _ => with_time!(Add::new(child(random), Subtract::new(child(random), child(random))).weight(key)),
    }
}

fn condition(random: &mut Rng) -> Condition {
    match random.u8(..8) {
        0 => Condition::Is("flag".into()),
        1 => Condition::Not("flag".into()),
        2 => Condition::Above(pick(random, &FLOATS).into(), 0.7),
        3 => Condition::Equals("choice".into(), random.i32(0..3)),
        _ => Condition::Trigger(pick(random, &TRIGGERS).into()),
    }
}

/// `states` are paths.
fn edge(random: &mut Rng, states: &[&str]) -> Edge {
    let (from, to) =
        (pick(random, &[states, &["any"]].concat()), pick(random, &[states, &["exit"]].concat()));
    let mut edge = Edge::new(from, to).fade(pick(random, &[0.0, 0.113, 0.47, 1.31]));
    edge.also_from.extend((from != "any" && one_in(random, 6)).then(|| pick(random, states).to_owned()));
    edge = edge
        .resume(one_in(random, 4))
        .cut_in(one_in(random, 4))
        .curve(pick(random, &[FadeCurve::Linear, FadeCurve::Smooth]));
    edge.interrupt =
        pick(random, &[Interrupt::Always, Interrupt::Always, Interrupt::HigherPriority, Interrupt::Never]);
    let moments = [
        Moment::End,
        Moment::BeforeEnd(0.07),
        Moment::Time(0.41),
        Moment::Marker("right".into()),
        Moment::Share(0.7),
        Moment::Share(2.0),
    ];
    edge.at = if random.bool() { Moment::Now } else { pick(random, &moments) };
    edge.break_loop = matches!(edge.at, Moment::End | Moment::BeforeEnd(_)) && !one_in(random, 4);
    edge.enter = if random.bool() { Enter::Start } else { enter(random) };
    edge.during = one_in(random, 6).then(|| "window".into());
    if edge.at == Moment::Now || one_in(random, 3) {
        edge = edge.when(condition(random));
    }
    edge
}

fn node(random: &mut Rng, depth: u32, nests: u32) -> Node {
    if depth == 0 || random.u8(..7) < 2 {
        tree(random, 2, false, nests)
    } else {
        machine(random, depth, nests)
    }
}

fn machine(random: &mut Rng, depth: u32, nests: u32) -> Node {
    let child = |random: &mut Rng| node(random, depth - 1, nests);
    match random.u8(..6) {
        0 => {
            let mut selector = Selector::new(pick(random, &["choice", "style"])).fade(0.2);
            selector.enter = one_in(random, 3).then(|| enter(random));
            (0..3).fold(selector, |selector, _| selector.child(child(random))).into()
        }
        1 => OneShot::new(pick(random, &TRIGGERS), child(random)).fade_in(0.1).fade_out(0.2).into(),
        2 => {
            let mut node = Random::new().fade(pick(random, &[0.0, 0.15])).never_repeat(random.bool());
            node.enter = one_in(random, 3).then(|| enter(random));
            [1.0, 3.0, 0.5].into_iter().fold(node, |node, odds| node.child(odds, child(random))).into()
        }
        _ => {
            let (mut machine, mut paths) = (Machine::new(), Vec::new());
            for name in &STATES[..random.usize(1..=STATES.len())] {
                let inner = if one_in(random, 3) { child(random) } else { node(random, 0, nests) };
                paths.push(name.to_string());
                paths.extend(matches!(inner, Node::Machine(_)).then(|| format!("{name}/a")));
                let mut state = State::new(*name, inner);
                state.mask = (depth > 1 && one_in(random, 4)).then(|| pick(random, &["half", "most"]).into());
                machine = machine.state(state);
            }
            let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
            if one_in(random, 3) {
                machine = machine.edge(Edge::new("entry", pick(random, &paths)).when(condition(random)));
            }
            (0..random.usize(1..7)).fold(machine, |machine, _| machine.edge(edge(random, &paths))).into()
        }
    }
}

fn asset() -> Asset {
    let headings = [0.0, 0.9, 0.4].map(|heading| Quat::from_rotation_y(heading).to_array());
    let times = [0.0, 0.3, 0.9];
    let path = track(Target::Translation(0), &times, &[0.0, 0.0, 0.0, 0.2, 0.0, 0.5, 0.1, 0.0, 1.2]);
    let turning =
        RawClip::new("turning", vec![path, track(Target::Rotation(0), &times, headings.as_flattened())]);
    toy([
        ramp("x", 1.0),
        ramp("y", 0.75),
        ramp("bare", 0.4),
        turning,
        turned("still", Quat::from_rotation_x(0.3)),
    ])
}

fn clips_and_parameters() -> RigDef {
    let marks = |length: f64, left: f64| {
        let track =
            MarkerTrack::new().marker(Marker::new("left", left)).marker(Marker::new("right", 0.625 * length));
        track.region(Region::new("window", 0.25 * length, 0.7713 * length))
    };
    let like_x = |name: &str, track: MarkerTrack| ClipDef::new(name).source("x").track(track);
    RigDef::new()
        .clip(ClipDef::new("x").velocity([0.0, 0.0, 1.0]).track(marks(1.0, 0.125)))
        .clip(ClipDef::new("y").velocity([1.0, 0.0, 2.0]).track(marks(0.75, 0.25)))
        .clip(ClipDef::new("turning").root_motion(RootMotion::new("a").yaw(true)).track(marks(0.9, 0.2)))
        .clip(like_x("held", marks(1.0, 0.125).region(Region::new("loop", 0.5, 0.875).repeat(true))))
        .clip(like_x("paused", marks(1.0, 0.125).marker(Marker::new("aim", 0.43).pause(true).until("one"))))
        .clip(like_x("gated", marks(1.0, 0.125).marker(Marker::new("aim", 0.3).pause(true).until("flag"))))
        .mask(Mask::new("half").joint("a", 0.5).joint("b", 1.0))
        .mask(Mask::new("most").joint("a", 1.0).joint("b", 1.0))
        .scale("height")
        .parameter(ParameterDef::new("height", ParameterType::Float(1.0)).random([0.5, 1.5]))
        .parameter(ParameterDef::new("pace", ParameterType::Float(1.0)).random([0.8, 1.2]))
        .parameter(ParameterDef::new("style", ParameterType::Int(0)).random([0.0, 2.0]))
        .parameter(ParameterDef::new("mix", ParameterType::Float(0.25)))
        .parameter(ParameterDef::new("rate", ParameterType::Float(1.25)))
        .parameter(ParameterDef::new("eased", ParameterType::Float(0.8)).smoothing(0.2))
        .parameter(ParameterDef::new("aim", ParameterType::Vec2(0.2, 0.4)).smoothing(0.1))
        .parameter(ParameterDef::new("flag", ParameterType::Bool(false)))
        .parameter(ParameterDef::new("choice", ParameterType::Int(0)))
        .parameter(ParameterDef::new("one", ParameterType::Trigger))
        .parameter(ParameterDef::new("two", ParameterType::Trigger))
        .parameter(ParameterDef::new("buffered", ParameterType::Trigger).buffer(0.2))
}

/// A random definition that compiles, and its rig. Many name a marker that their states lack, and are drawn again.
pub fn any_rig(random: &mut Rng) -> (RigDef, Rig) {
    let mut def = clips_and_parameters();
    for name in &["base", "upper", "top"][..random.usize(1..=3)] {
        def = std::iter::repeat_with(|| {
            let nests = random.u32(0..=2);
            let mut layer = Layer::new(*name, node(random, 2, nests)).slots(random.usize(2..=4));
            layer.mute_when_covered = random.bool();
            layer.weight =
                (*name != "base").then(|| pick(random, &[0.5.into(), 1.0.into(), Value::from("mix")]));
            layer.mask = (*name == "upper").then(|| "half".into());
            def.clone().layer(layer)
        })
        // The layers so far may leave no room in a recipe for another.
        .take(if *name == "base" { usize::MAX } else { 100 })
        .find(|def| def.build_on(&asset()).is_ok())
        .unwrap_or(def);
    }
    let rig = def.build_on(&asset()).unwrap();
    (def, rig)
}

/// Does something to a character, one time in `odds`. The same seed does the same.
pub fn any_order(crowd: &mut Crowd, one: Character, seed: u64, odds: u32) {
    let mut random = Rng::with_seed(seed);
    let number =
        pick(&mut Rng::with_seed(!seed), &[0.0, 1.0, 0.37, 0.81, 1.6, -0.6]) * (0.5 + random.f32()).min(1.0);
    let done = match random.u32(..16 * odds) {
        0..=4 => crowd.set_by_key(one, pick(&mut random, &TRIGGERS), Trigger(true)),
        5..=8 => crowd.set_by_key(one, pick(&mut random, &FLOATS), number),
        9 => crowd.set_by_key(one, "aim", [number, 2.0 * random.f32() - 0.5]),
        10 => crowd.set_by_key(one, "flag", random.bool()),
        11 if one_in(&mut random, 8) => crowd.set_by_key(one, "@seed", random.i32(..)),
        11 => crowd.set_by_key(one, "choice", random.i32(-1..4)),
        12 => crowd.seek(one, NodeId::BASE, random.f64() * 2.0),
        13 if random.bool() => crowd.sweep(one, NodeId::BASE, random.f64()),
        13 => crowd.release(one),
        14 => {
            let states: Vec<StateId> = crowd.rig().states().map(|(state, ..)| state).collect();
            crowd.play(one, pick(&mut random, &states), pick(&mut random, &[0.0, 0.3]), FadeCurve::Linear)
        }
        15 => {
            crowd.play_clip(one, LayerId::BASE, crowd.rig().find_clip("y").unwrap(), 0.3, FadeCurve::EaseOut)
        }
        _ => Ok(()),
    };
    done.unwrap();
}

/// The length of a step: mostly a frame's.
pub fn any_step(random: &mut Rng) -> f64 {
    if one_in(random, 6) {
        pick(random, &[0.0, 0.001, 0.125, 0.7, -0.03, 4.0])
    } else {
        pick(random, &[1.0 / 60.0, 0.033])
    }
}
