//! What must hold of any machine under any input.

use proptest::prelude::*;
use throng::def::*;
use throng::*;

use crate::any_rig::pick;
use crate::common::*;
use crate::reference::config;

const LOOPING: [Looping; 3] = [Looping::Loop, Looping::Once, Looping::PingPong];

/// Whether a rig has sync groups, whose followers' times depend a little on the size of a step.
#[derive(Clone, Copy, PartialEq)]
pub enum Groups {
    None,
    Some,
}

fn random_tree(random: &mut fastrand::Rng, depth: u32, groups: Groups) -> Node {
    let clip = |random: &mut fastrand::Rng| Clip::new(pick(random, &["x", "y"]));
    let mixer = |random: &mut fastrand::Rng, sync| {
        Mixer1d::new().parameter("mix").sync(sync).child(0.0, clip(random)).child(1.0, clip(random))
    };
    match random.u8(..if depth > 0 { 10 } else { 9 }) {
        0 if groups == Groups::Some => clip(random).sync_group("feet").into(),
        6 if groups == Groups::Some && random.bool() => {
            mixer(random, SyncMode::Markers).sync_group("feet").into()
        }
        0 | 1 => clip(random).looping(pick(random, &LOOPING)).into(),
        2 => clip(random).looping(pick(random, &LOOPING)).speed(pick(random, &[-1.0, 0.5, 2.0])).into(),
        3 => Clip::new(pick(random, &["held", "paused"])).looping(pick(random, &LOOPING)).into(),
        4 => mixer(random, SyncMode::Independent).into(),
        5 => mixer(random, SyncMode::Phase).into(),
        6 => mixer(random, SyncMode::Markers).into(),
        7 => {
            let mut timeline = Timeline::new(0.6 + random.f64()).offset(0.1 * random.f64());
            timeline.stretch = random.bool();
            clip(random).timeline(timeline.looping(pick(random, &LOOPING))).into()
        }
        8 => mixer(random, SyncMode::Phase)
            .child(2.0, clip(random).looping(Looping::PingPong))
            .speed("rate")
            .into(),
        _ => random_machine(random, depth - 1, groups).into(),
    }
}

/// With no edge that is always instant, so that no step meets a cap.
pub fn random_machine(random: &mut fastrand::Rng, depth: u32, groups: Groups) -> Machine {
    let names = &["a", "b", "c", "d"][..random.usize(1..=4)];
    let mut machine = names.iter().fold(Machine::new(), |machine, name| {
        machine.state(State::new(*name, random_tree(random, depth, groups)))
    });
    for _ in 0..random.usize(1..8) {
        let (from, to) =
            (pick(random, &[names, &["any"]].concat()), pick(random, &[names, &["exit"]].concat()));
        let mut edge = Edge::new(from, to)
            .fade(pick(random, &[0.0, 0.113, 0.47, 1.31]))
            .resume(random.u8(..4) == 0)
            .cut_in(random.u8(..4) == 0);
        edge = edge.curve(pick(random, &[FadeCurve::Linear, FadeCurve::Smooth])).interrupt(pick(
            random,
            &[Interrupt::Always, Interrupt::Always, Interrupt::HigherPriority, Interrupt::Never],
        ));
        edge.at = pick(
            random,
            &[Moment::Now, Moment::Now, Moment::End, Moment::BeforeEnd(0.07), Moment::Marker("right".into())],
        );
        edge.break_loop = matches!(edge.at, Moment::End | Moment::BeforeEnd(_));
        edge.resume &= edge.at == Moment::Now;
        edge.enter = pick(random, &[Enter::Start, Enter::Start, Enter::Marker("left".into())]);
        if edge.at == Moment::Now || random.u8(..3) == 0 {
            edge = edge.when(Condition::Trigger(pick(random, &["one", "two"]).into()));
            edge.during = (random.u8(..4) == 0).then(|| "window".into());
        }
        machine = machine.edge(edge);
    }
    machine
}

/// The clips and parameters of those machines.
pub fn clips_def() -> RigDef {
    let marks = |length: f64, left: f64| {
        let track =
            MarkerTrack::new().marker(Marker::new("left", left)).marker(Marker::new("right", 0.625 * length));
        track
            .region(Region::new("window", 0.25 * length, 0.7713 * length))
            .region(Region::new("all", 0.0, length))
    };
    let held = marks(1.0, 0.125).region(Region::new("loop", 0.5, 0.875).repeat(true));
    let paused = marks(1.0, 0.125).marker(Marker::new("aim", 0.43).pause(true).until("one"));
    let def = RigDef::new()
        .clip(ClipDef::new("x").velocity([0.0, 0.0, 1.0]).track(marks(1.0, 0.125)))
        .clip(ClipDef::new("y").velocity([1.0, 0.0, 2.0]).track(marks(0.75, 0.25)));
    let def = def
        .clip(ClipDef::new("held").source("x").track(held))
        .clip(ClipDef::new("paused").source("x").track(paused))
        .parameter(ParameterDef::new("rate", ParameterType::Float(1.25)));
    def.parameter(ParameterDef::new("mix", ParameterType::Float(0.25)))
}

pub fn random_rig(random: &mut fastrand::Rng, groups: Groups) -> (Rig, RigDef) {
    let def = clips_def().graph(random_machine(random, 1, groups));
    let def = def.layer(Layer::new("upper", random_machine(random, 0, groups)).weight(0.5).slots(2));
    (def.build_on(&toy([ramp("x", 1.0), ramp("y", 0.75)])).unwrap(), def)
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn weights_sum_to_one_and_events_pair_up(seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut solo = Solo::of(random_rig(&mut random, Groups::Some).0);
        for _ in 0..150 {
            match random.u8(..16) {
                0..=2 => _ = solo.fire("one"),
                3..=5 => _ = solo.fire("two"),
                6 => _ = solo.set("mix", random.f32() * 3.0 - 0.5),
                7 => _ = solo.set("rate", random.f32() * 4.0 - 2.0),
                8 => _ = solo.seek(random.f64() * 2.0),
                9 => solo.crowd.release(solo.one).unwrap(),
                10 => solo.crowd.sweep(solo.one, NodeId::BASE, random.f64()).unwrap(),
                11 => solo.crowd.play_clip(solo.one, LayerId::BASE, solo.rig.find_clip("y").unwrap(), 0.3, FadeCurve::EaseOut).unwrap(),
                _ => {}
            }
            solo.step(pick(&mut random, &[0.0, 0.01, 0.016, 0.016, 0.125, 0.125, 0.4, 1.0, -0.25, -0.03, 3.3, if seed % 4 == 0 { 40.0 } else { 0.1 }]));
            prop_assert!(solo.crowd.events().is_sorted_by(|a, b| a.time <= b.time));
            for (layer, _) in solo.rig.layers() {
                let weights: Vec<f32> = solo.crowd.slots(solo.one, layer).unwrap().map(|slot| slot.weight).collect();
                prop_assert!((weights.iter().sum::<f32>() - 1.0).abs() < 1e-5 && weights.iter().all(|&weight| weight >= 0.0), "{weights:?}");
            }
            Recipes::new(&solo.rig).push(&solo.crowd.recipe(solo.one).unwrap()).unwrap();
            prop_assert!((0.0..=1.0001).contains(&solo.value()));
        }
        solo.assert_paired();
    }

    #[test]
    fn edge_at_a_marker_fires_with_that_marker(seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let node = Direct::new().sync(SyncMode::Phase).child(1.0, "x").child("mix", "y");
        let mut edge = Edge::new("a", "a").fade(0.0);
        edge.at = Moment::Marker("right".into());
        let track = MarkerTrack::new().marker(Marker::new("right", 0.2 + 0.7 * random.f64()));
        let def = RigDef::new().clip(ClipDef::new("x").track(track)).graph(Machine::new().state(State::new("a", node)).edge(edge));
        let mut solo = Solo::of(def.build_on(&toy([ramp("x", 1.0), ramp("y", 0.7)])).unwrap());
        // Each new weight puts the marker at another fraction of a tick.
        (0..100).for_each(|_| _ = solo.set("mix", random.f32()).step(0.3));
        let count = |kind| solo.heard.iter().filter(|(_, event)| event.kind == kind).count();
        prop_assert!(count(EventKind::Marker) > 1);
        prop_assert_eq!(count(EventKind::Marker) + 1, count(EventKind::StateEnter));
    }

    #[test]
    fn events_do_not_depend_on_how_time_is_split(seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (rig, def) = random_rig(&mut random, Groups::None);
        let (total, mix) = (0.3 + 2.0 * random.f64(), random.f32() * 2.4 - 0.3);
        let runs = splits(total).into_iter().map(|steps| {
            let mut solo = Solo::of(rig.clone());
            solo.set("mix", mix);
            ["one", "two", "one"].iter().for_each(|trigger| _ = solo.fire(trigger).step(0.0).steps(&steps));
            let mut heard: Vec<_> = solo.heard.iter().map(|(time, event)| ((event.slot.layer().index(), event.slot.serial(), event.key.index(), event.kind as u8), *time)).collect();
            heard.sort_by(|a, b| a.partial_cmp(b).unwrap());
            heard
        });
        let runs: Vec<_> = runs.collect();
        for run in &runs[1..] {
            let differs = run.iter().zip(&runs[0]).find(|(a, b)| a.0 != b.0 || (a.1 - b.1).abs() > 1e-4);
            prop_assert!(differs.is_none() && run.len() == runs[0].len(), "{differs:?}, of {} and {}: {:?} {:?}", run.len(), runs[0].len(), def.graph, def.layers);
        }
    }
}
