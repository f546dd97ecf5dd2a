//! Machines beneath mixers.

use fastrand::Rng;
use proptest::prelude::*;
use throng::def::*;
use throng::*;

use crate::any_rig::pick;
use crate::common::*;
use crate::random_machines::{Groups, clips_def, random_machine};
use crate::reference::config;

fn at_full_weight(node: impl Into<Node>) -> Direct {
    Direct::new().child(1.0, node)
}

fn marked(clip: &str, name: &str, time: f64) -> ClipDef {
    ClipDef::new(clip).track(MarkerTrack::new().marker(Marker::new(name, time)))
}

#[test]
fn machine_plays_beneath_a_mixer() {
    for sync in [SyncMode::Independent, SyncMode::Phase] {
        for steps in splits(0.5) {
            let idles = Selector::new("idle").fade(1.0).child("calm").child("tired");
            let gait = Mixer1d::new().parameter("speed").sync(sync).child(0.0, idles).child(1.0, "walk");
            let graph = machine([("move", gait.into())]).edge(on("again", "move", "move").fade(2.0));
            let mut solo =
                Solo::graph(graph, [constant("calm", 2.0), ramp("tired", 8.0), constant("walk", 10.0)]);
            assert_near(solo.set("speed", 0.5_f32).step(0.3).value(), 6.0);
            // Half way through its fade, the new idle has played 0.5 s.
            assert_near(solo.set("idle", 1).steps(&steps).value(), 5.0 + 0.5 * (0.5 * 2.0 + 0.5 * 0.5));
            assert_near(
                solo.crowd.weight(solo.one, solo.rig.find_node("base/move/1").unwrap()).unwrap(),
                0.5,
            );

            // The old instance goes on with its fade and its clock, and the new one starts in the second idle.
            let (old, new) = (0.5 * 1.0, 0.5 * 0.5);
            assert_near(solo.fire("again").steps(&steps).value(), 5.0 + 0.75 * old + 0.25 * new);
            assert_near(solo.info("base/move/1").position, 0.5);
            let entries = solo.events(EventKind::StateEnter, "move/1");
            assert!(entries.len() == 2 && entries[0].1.slot != entries[1].1.slot);
            solo.assert_paired();
        }
    }
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn machine_with_all_of_a_mixer_is_as_it_is_in_a_layer(seed: u64) {
        let mut random = Rng::with_seed(seed);
        let graph = random_machine(&mut random, 1, Groups::Some);
        let asset = toy([ramp("x", 1.0), ramp("y", 0.75)]);
        let mut solos = [graph.clone().into(), Node::from(at_full_weight(graph))].map(|node| Solo::new(&clips_def().graph(node), &asset));
        for _ in 0..120 {
            let (order, number, dt) = (random.u8(..12), random.f32(), pick(&mut random, &[0.0, 0.016, 0.016, 0.125, 0.7, -0.03]));
            for solo in &mut solos {
                match order {
                    0 | 1 => _ = solo.fire("one"),
                    2 | 3 => _ = solo.fire("two"),
                    4 => _ = solo.set("mix", 2.0 * number),
                    5 => _ = solo.set("rate", 3.0 * number - 1.0),
                    6 => solo.crowd.release(solo.one).unwrap(),
                    _ => {}
                }
                solo.step(dt);
            }
            let [flat, nested] = solos.each_ref().map(|solo| {
                let events: Vec<_> = solo.crowd.events().iter().map(|event| (event.kind, solo.crowd.event_name(event.key), event.weight)).collect();
                (solo.crowd.recipe(solo.one).unwrap(), solo.world(), events)
            });
            prop_assert_eq!(flat, nested);
        }
    }
}

#[test]
fn machine_keeps_its_time_at_the_speeds_above_it_and_travels_by_its_weight() {
    for steps in splits(1.0) {
        let inner =
            machine([("a", once("x").into()), ("b", "x".into())]).edge(Edge::new("a", "b").at(Moment::End));
        let mixer =
            Direct::new().speed(3.0).child(1.0, at_full_weight(inner).speed("rate")).child(3.0, "still");
        let def = RigDef::new().clip(marked("x", "step", 0.25).velocity([0.0, 0.0, 2.0])).graph(mixer);
        let mut solo = Solo::new(&def, &toy([ramp("x", 1.0), constant("still", 0.0)]));
        assert_near(solo.set("rate", 0.5_f32).steps(&steps).value(), 0.25 * 0.5);
        assert_near(solo.world().translation[2], 0.25 * 3.0);
        assert_near(solo.events(EventKind::StateEnter, "b")[0].0, 1.0 / 1.5);
        let (time, step) = solo.events(EventKind::Marker, "step")[1];
        assert_near(time, 1.25 / 1.5);
        assert_near(step.weight, 0.25);
    }
}

#[test]
fn state_waits_for_the_end_and_the_markers_of_its_machine() {
    let chain = || {
        machine([("a", once("x").into()), ("b", once("y").into())]).edge(Edge::new("a", "b").at(Moment::End))
    };
    let exiting = || chain().edge(Edge::new("b", "exit").at(Moment::End));
    let moments = [(Moment::End, 3.0), (Moment::BeforeEnd(0.25), 2.5), (Moment::Marker("hit".into()), 1.2)];
    for ((moment, wanted), inner) in
        moments.into_iter().flat_map(|case| [(case.clone(), chain()), (case, exiting())])
    {
        for steps in splits(2.0) {
            let graph =
                machine([("act", at_full_weight(inner.clone()).speed(2.0).into()), ("rest", "x".into())]);
            let graph = graph.edge(Edge::new("act", "rest").at(moment.clone()).fade(5.0));
            let def = RigDef::new().clip(marked("y", "hit", 0.2)).graph(graph);
            let mut solo = Solo::new(&def, &toy([ramp("x", 1.0), ramp("y", 2.0)]));
            assert_near(solo.steps(&steps).events(EventKind::StateEnter, "rest")[0].0, wanted / 2.0);
            assert_eq!(solo.keys(EventKind::StateEnter), ["act", "act/a", "act/b", "rest"], "{moment:?}");
        }
    }
}

#[test]
fn machines_side_by_side_all_hear_a_trigger_unless_the_state_takes_it() {
    let shot =
        |clip: &str| machine([("wait", "zero".into()), ("go", clip.into())]).edge(on("go", "any", "go"));
    let both = Direct::new().child(1.0, shot("two")).child(1.0, shot("four"));
    let graph = machine([("both", both.into()), ("away", "zero".into())])
        .edge(on("go", "both", "away").when(Condition::Is("leave".into())).fade(1.0));
    let def =
        RigDef::new().parameter(ParameterDef::new("go", ParameterType::Trigger).buffer(1.0)).graph(graph);
    let asset = toy([constant("zero", 0.0), constant("two", 2.0), constant("four", 4.0)]);
    let mut solo = Solo::new(&def, &asset);
    assert_near(solo.fire("go").steps(&[0.1; 3]).value(), 3.0);
    assert_eq!(solo.keys(EventKind::StateEnter)[3..], ["both/go", "both/#2/go"]);
    assert_near(Solo::new(&def, &asset).set("leave", true).fire("go").step(0.1).value(), 0.0);
}

#[test]
fn empty_state_over_a_blend_lets_the_base_show_and_travel() {
    let blend = Blend::new("walk", OneShot::new("go", "roll").fade_in(0.2).fade_out(0.2));
    let def = RigDef::new().clip(marked("walk", "step", 0.05).velocity([0.0, 0.0, 1.0])).graph(blend);
    let mut solo = Solo::new(&def, &toy([constant("walk", 1.0), slide("roll", 2.0, 5.0, 5.0)]));
    assert_near(solo.step(0.5).value(), 1.0);
    assert_near(solo.world().translation[2], 0.5);
    assert_near(solo.fire("go").step(0.1).value(), 3.0);
    assert_near(solo.step(0.1).value(), 5.0);
    let before = solo.world();
    assert_eq!((solo.steps(&[0.1; 10]).world(), solo.count("step")), (before, 1));
    assert_near(solo.steps(&[0.1; 10]).value(), 1.0);
}

#[test]
fn one_shot_over_a_state_does_not_end_it() {
    let shot = || OneShot::new("go", "flinch").fade_out(0.1);
    let overlays: [Node; 2] = [
        Blend::new(once("reload"), shot()).into(),
        Direct::new().child(1.0, once("reload")).child(2.0, shot()).into(),
    ];
    for (node, fires) in overlays.into_iter().zip([true, false]) {
        let graph = machine([("a", node), ("b", "flinch".into())]).edge(Edge::new("a", "b").at(Moment::End));
        let mut solo = Solo::graph(graph, [ramp("reload", 2.0), ramp("flinch", 0.5)]);
        solo.step(0.25).set("go", Trigger(fires)).steps(&[0.05; 40]);
        assert_near(solo.events(EventKind::StateEnter, "b")[0].0, 2.0);
    }
}

#[test]
fn states_start_at_their_ends_beneath_a_negative_speed() {
    let picks = Random::new().child(1.0, "x").child(1.0, once("x"));
    let mut solo = Solo::graph(at_full_weight(picks).speed(-1.0), [ramp("x", 1.0)]);
    assert_near(solo.steps(&[0.25; 9]).value(), 0.75);
    assert_eq!(solo.keys(EventKind::StateEnter).len(), 3);
}

#[test]
fn additive_one_shot_adds_nothing_while_it_waits() {
    let def = RigDef::new().clip(ClipDef::new("nod").additive(Reference::Rest));
    let def = def.graph(Add::new("walk", OneShot::new("go", "nod")));
    let mut solo = Solo::new(&def, &toy([constant("walk", 1.0), constant("nod", 0.5)]));
    assert_near(solo.step(0.1).value(), 1.0);
    assert_near(solo.fire("go").step(0.1).value(), 1.5);
}

#[test]
fn sync_group_keeps_a_machine_in_step_with_the_mixer_round_it() {
    for steps in splits(0.9) {
        let walk = |clip: &str| Clip::new(clip).name(clip).sync_group("feet");
        let walks = Selector::new("style").fade(0.2).child(walk("stroll")).child(walk("march"));
        let gait = Mixer1d::new().parameter("speed").sync(SyncMode::Phase).sync_group("feet");
        let gait = gait.child(0.0, walks).child(1.0, Clip::new("run").name("run"));
        let mut solo = Solo::graph(gait, [ramp("stroll", 2.0), ramp("march", 1.3), ramp("run", 0.7)]);
        let phase = |solo: &Solo, node| solo.info(node).position / solo.info(node).length;
        solo.set("speed", 0.5_f32).steps(&steps);
        assert_near(phase(&solo, "stroll"), phase(&solo, "run"));
        solo.set("style", 1).steps(&steps);
        assert_near(phase(&solo, "march"), phase(&solo, "run"));
    }
}

#[test]
fn host_reaches_a_machine_beneath_a_mixer() {
    let idles = machine([("a", "x".into()), ("b", Clip::new("x").name("second").into())]);
    let graph = machine([("move", at_full_weight(idles).into()), ("away", "x".into())]);
    let mut solo =
        Solo::new(&RigDef::new().clip(marked("x", "step", 0.5)).graph(graph), &toy([ramp("x", 2.0)]));
    let play = |solo: &mut Solo, name: &str| {
        solo.crowd.play(solo.one, solo.rig.find_state(LayerId::BASE, name).unwrap(), 0.0, FadeCurve::Linear)
    };
    assert_near(solo.seek(1.5).step(0.0).value(), 1.5);
    play(&mut solo, "move/b").unwrap();
    assert_near(solo.step(0.25).info("second").position, 0.25);
    solo.crowd.sweep(solo.one, NodeId::BASE, 1.0).unwrap();
    assert_eq!((solo.step(0.0).count("step"), solo.value()), (1, 1.0));
    play(&mut solo, "away").unwrap();
    assert_eq!(solo.step(0.0).state(), "away");
    play(&mut solo, "move/b").unwrap();
    solo.crowd.load(&solo.crowd.save()).unwrap();
    assert_near(solo.step(0.5).info("second").position, 0.5);
    solo.assert_paired();
}

#[test]
fn save_survives_a_machine_that_is_added_or_taken_away() {
    let rig = |child: Node| {
        let def =
            RigDef::new().graph(machine([("move", Direct::new().child(1.0, "x").child(1.0, child).into())]));
        def.parameter(ParameterDef::new("idle", ParameterType::Int(1)))
            .build_on(&toy([ramp("x", 4.0)]))
            .unwrap()
    };
    let (plain, nested) = (rig("x".into()), rig(Selector::new("idle").child("x").child("x").into()));
    let mut solo = Solo::of(nested.clone());
    solo.crowd.load(&Solo::of(plain.clone()).step(1.0).crowd.save()).unwrap();
    assert_near(solo.step(0.5).info("base/move/1").position, 0.5);
    assert_refused(Crowd::new(&plain).load(&solo.crowd.save()), ErrorKind::UnknownName, &["move/1"]);
}

#[test]
fn states_that_are_not_played_add_no_machines() {
    let bytes = [2, 200].map(|states| {
        let node = || Node::from(at_full_weight(Selector::new("idle").child("x").child("x")));
        let graph = (0..states)
            .fold(Machine::new(), |graph, index| graph.state(State::new(format!("s{index}"), node())));
        Solo::graph(graph, [ramp("x", 1.0)]).step(0.1).crowd.state_bytes()
    });
    assert_eq!(bytes[0], bytes[1]);
}

#[test]
fn machines_that_cannot_work_beneath_a_mixer_are_refused() {
    let asset = toy([ramp("x", 1.0)]);
    let refused = |node: Direct, kind, parts: &[&str]| {
        let def = RigDef::new()
            .mask(Mask::new("arm"))
            .clip(ClipDef::new("delta").source("x").additive(Reference::Rest));
        assert_refused(def.graph(node).build_on(&asset), kind, parts);
    };
    let selector = |child: Node| Selector::new("idle").child(child);
    let nested = |depth| {
        (1..depth).fold(at_full_weight(selector("x".into())), |node, _| at_full_weight(selector(node.into())))
    };
    Solo::graph(nested(limits::MACHINE_DEPTH), asset.clips.clone()).step(1e6);
    refused(nested(limits::MACHINE_DEPTH + 1), ErrorKind::Limit, &["over 3 deep"]);
    refused(
        nested(1).timeline(Timeline::new(1.0)),
        ErrorKind::Invalid,
        &["graph.children[0][1]:", "timeline"],
    );
    refused(nested(1).sync(SyncMode::Phase), ErrorKind::Invalid, &["nothing to synchronise"]);
    refused(
        at_full_weight(selector("y".into())),
        ErrorKind::UnknownName,
        &["graph.children[0][1].children[0].clip:"],
    );
    refused(at_full_weight(selector("x".into()).child("delta")), ErrorKind::Invalid, &["additive"]);
    let masked = Machine::new().state(State::new("a", "x").mask("arm"));
    refused(at_full_weight(masked), ErrorKind::Invalid, &["graph.children[0][1].states[0].mask:"]);
}
