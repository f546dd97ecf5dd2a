use throng::def::*;
use throng::*;

use crate::common::*;

/// States `A`, `B` and `C`, with the values 0, 10 and 20.
fn abc(edges: impl IntoIterator<Item = Edge>) -> Solo {
    let machine = machine(["A", "B", "C"].map(|name| (name, name.into())));
    Solo::graph(
        edges.into_iter().fold(machine, Machine::edge),
        [constant("A", 0.0), constant("B", 10.0), constant("C", 20.0)],
    )
}

#[track_caller]
fn assert_restart_blends(solo: &mut Solo, unit: f64, steps: &[f64]) {
    assert_near(solo.step(0.3 * unit).fire("again").steps(steps).value(), 0.25 * unit);
    let slots = solo.slots();
    assert!(slots.len() == 2 && slots[0].id != slots[1].id && slots[0].state == slots[1].state);
    slots.iter().zip([0.4, 0.1]).for_each(|(slot, wanted)| assert_near(slot.time.position, wanted * unit));
    assert_near(solo.step(0.15 * unit).value(), 0.25 * unit);
    assert_eq!(solo.slots().len(), 1);
}

#[test]
fn self_transition_blends_two_clocks() {
    let trees = [
        Node::from("x"),
        Direct::new().sync(SyncMode::Phase).child(1.0, "x").child(2.0, "x").into(),
        Blend::new("x", "x").weight(0.5).into(),
    ];
    for (unit, tree) in LENGTHS.into_iter().flat_map(|unit| trees.iter().map(move |tree| (unit, tree))) {
        let graph = machine([("A", tree.clone())]).edge(on("again", "A", "A").fade(0.2 * unit));
        splits(0.1 * unit).iter().for_each(|steps| {
            assert_restart_blends(&mut Solo::graph(graph.clone(), [ramp("x", unit)]), unit, steps)
        });
    }
}

#[test]
fn reentry_through_exit_is_a_self_transition() {
    let inner = machine([("A", "x".into())]).edge(on("again", "A", "exit"));
    let graph = machine([("M", inner.into())]).edge(Edge::new("M", "M").at(Moment::End).fade(0.2));
    for steps in splits(0.1) {
        let mut solo = Solo::graph(graph.clone(), [ramp("x", 1.0)]);
        assert_restart_blends(&mut solo, 1.0, &steps);
        let (enters, exits) =
            (solo.events(EventKind::StateEnter, "M/A"), solo.events(EventKind::StateExit, "M/A"));
        assert!(enters.len() == 2 && exits.len() == 1 && exits[0].1.slot == enters[0].1.slot);
        assert_near(exits[0].0, 0.5);
        solo.assert_paired();
    }
}

#[test]
fn interruption_does_not_pop() {
    for steps in splits(0.25) {
        let mut solo = abc([on("b", "A", "B").fade(1.0), on("c", "B", "C").fade(1.0)]);
        assert_near(solo.fire("b").step(0.5).fire("c").step(0.0).value(), 5.0);
        assert_near(solo.steps(&steps).value(), 10.625);
    }
}

#[test]
fn trigger_spam_stays_bounded() {
    for (slots, dt) in [(0, 1.0 / 60.0), (2, 1.0 / 240.0), (8, 1.0 / 60.0)] {
        let names = ["A", "B", "C"];
        let graph = names.iter().fold(machine(names.map(|name| (name, name.into()))), |machine, name| {
            machine.edge(on(name, "any", name).fade(0.5))
        });
        let mut solo = Solo::new(
            &RigDef::new().layer(Layer::new("base", graph).slots(slots)),
            &toy(names.map(|name| constant(name, 0.0))),
        );
        let (mut random, mut last) = (fastrand::Rng::with_seed(2), "A");
        for _ in 0..1_000 {
            let before = solo.slots();
            last = names[random.usize(..3)];
            let after = solo.fire(last).step(dt).slots();
            assert!(after.len() <= if slots == 0 { 4 } else { slots });
            assert_near(after.iter().map(|slot| slot.weight).sum::<f32>(), 1.0);
            for slot in before {
                let now = after.iter().find(|now| now.id == slot.id).map_or(0.0, |now| now.weight);
                // At most the pace of a slot that is making room, and of the fades above it.
                assert!(
                    slot.weight - now <= (dt / 0.05 + 7.0 * dt / 0.5) as f32 * 1.01,
                    "from {} to {now}",
                    slot.weight
                );
            }
        }
        assert_eq!(solo.step(0.05).state(), last);
        solo.assert_paired();
    }
}

#[test]
fn cut_in_does_not_wait_for_a_slot() {
    for cut_in in [false, true] {
        let mut solo = abc([on("b", "any", "B").fade(1.0), on("c", "any", "C").fade(1.0).cut_in(cut_in)]);
        (0..3).for_each(|_| _ = solo.fire("b").step(0.1));
        assert_eq!(solo.fire("c").step(0.01).state(), if cut_in { "C" } else { "B" });
        assert_eq!(solo.step(0.04).state(), "C");
    }
}

#[test]
fn resume_takes_up_a_slot_that_is_fading_out() {
    let mut solo = abc([on("b", "A", "B").fade(1.0), on("a", "B", "A").fade(1.0).resume(true)]);
    let first = solo.step(0.2).slots()[0].id;
    assert_near(solo.fire("b").step(0.4).fire("a").step(0.0).value(), 4.0);
    assert_near(solo.step(0.25).value(), 3.0);
    assert_eq!((solo.slots().len(), solo.slots()[1].id), (2, first));
    assert_near(solo.slots()[1].time.position, 0.85);
    solo.assert_paired();
}

#[test]
fn interrupt_rule_and_order_decide_between_edges() {
    for (rule, earlier, later) in
        [(Interrupt::Always, "A", "C"), (Interrupt::HigherPriority, "A", "B"), (Interrupt::Never, "B", "B")]
    {
        for (trigger, wanted) in [("a", earlier), ("c", later)] {
            let mut solo =
                abc([on("a", "B", "A"), on("b", "A", "B").fade(1.0).interrupt(rule), on("c", "B", "C")]);
            assert_eq!(solo.fire("b").step(0.5).fire(trigger).step(0.1).state(), wanted);
        }
    }
    assert_eq!(abc([on("go", "A", "C"), on("go", "any", "B")]).fire("go").step(0.1).state(), "C");
}

#[test]
fn trigger_fires_at_most_one_edge_a_layer() {
    let chain = machine(["A", "B", "C"].map(|name| (name, "x".into())))
        .edge(on("go", "A", "B"))
        .edge(on("go", "B", "C"));
    let def = RigDef::new()
        .parameter(ParameterDef::new("go", ParameterType::Trigger).buffer(1.0))
        .graph(chain.clone())
        .layer(Layer::new("upper", chain));
    assert_eq!(
        Solo::new(&def, &toy([ramp("x", 1.0)])).fire("go").steps(&[0.1; 3]).keys(EventKind::StateEnter),
        ["A", "B", "A", "B"]
    );
}

#[test]
fn conditions_compare_each_type() {
    use Condition::*;
    let key = |text: &str| text.to_owned();
    let cases = [
        (Above(key("f"), 0.5), false),
        (AtLeast(key("f"), 0.5), true),
        (Below(key("f"), 0.5), false),
        (AtMost(key("f"), 0.5), true),
        (Equals(key("i"), -3), true),
        (NotEquals(key("i"), -3), false),
        (Is(key("b")), true),
        (Not(key("b")), false),
    ];
    for (condition, fires) in cases {
        let mut solo = abc([Edge::new("A", "B").when(condition.clone())]);
        assert_eq!(
            solo.set("f", 0.5_f32).set("i", -3).set("b", true).step(0.0).state() == "B",
            fires,
            "{condition:?}"
        );
    }
}

#[test]
fn break_loop_carries_the_remainder() {
    for unit in LENGTHS {
        let trees = [
            Node::from("x"),
            Direct::new().sync(SyncMode::Phase).child(1.0, "x").into(),
            Clip::new("x").speed(1.0).into(),
        ];
        for (tree, break_loop) in trees.iter().flat_map(|tree| [(tree, true), (tree, false)]) {
            for steps in splits(0.25 * unit) {
                let graph = machine([("A", tree.clone()), ("B", "y".into())])
                    .edge(Edge::new("A", "B").at(Moment::End).break_loop(break_loop));
                let def = RigDef::new()
                    .clip(ClipDef::new("x").track(MarkerTrack::new().marker(Marker::new("start", 0.0))))
                    .graph(graph);
                let mut solo = Solo::new(&def, &toy([ramp("x", unit), ramp("y", unit)]));
                assert_near(solo.seek(0.9 * unit).steps(&steps).value(), 0.15 * unit);
                assert_eq!(
                    (solo.count("start"), solo.step(9.0 * unit).state()),
                    if break_loop { (0, "B") } else { (1, "A") }
                );
                assert_eq!(
                    solo.rig.warnings().iter().any(|warning| warning.contains("never ends")),
                    !break_loop
                );
            }
        }
    }
}

#[test]
fn edges_fire_at_their_moments() {
    let marker = MarkerTrack::new().marker(Marker::new("m", 0.6)).region(Region::new("r", 0.3, 0.4));
    let edge = || Edge::new("A", "B");
    let cases = [
        (Node::from(once("x")), edge().at(Moment::End), 1.0),
        (once("x").speed(-0.5).into(), edge().at(Moment::End), 2.0),
        (once("x").speed(2.0).into(), edge().at(Moment::BeforeEnd(0.1)), 0.4),
        (Clip::new("x").looping(Looping::PingPong).into(), edge().at(Moment::End).break_loop(true), 2.0),
        ("x".into(), edge().at(Moment::Time(0.7)), 0.7),
        ("x".into(), edge().at(Moment::Time(2.7)), 2.7),
        (Clip::new("x").speed(0.3).into(), edge().at(Moment::Marker("m".into())), 2.0),
        (
            Clip::new("x").timeline(Timeline::new(2.0).stretch(true)).into(),
            edge().at(Moment::Marker("m".into())),
            1.2,
        ),
        (
            Direct::new().sync(SyncMode::Phase).child(1.0, "x").child(1.0, "y").into(),
            edge().at(Moment::Marker("m".into())),
            3.3,
        ),
        ("x".into(), edge().during("r"), 0.3),
        (Clip::new("x").speed(-1.0).into(), edge().during("r"), 0.6),
    ];
    for (tree, edge, wanted) in cases {
        let def = RigDef::new()
            .clip(ClipDef::new("x").track(marker.clone()))
            .graph(machine([("A", tree), ("B", "y".into())]).edge(edge.clone()));
        for steps in splits(5.0) {
            let value = Solo::new(&def, &toy([ramp("x", 1.0), ramp("y", 10.0)])).steps(&steps).value();
            assert!((f64::from(value) - (5.0 - wanted)).abs() < 1e-5, "{edge:?}: {value}");
        }
    }
}

#[test]
fn one_shot_fades_out_before_its_end() {
    let start = || {
        let shot = OneShot::new("fire", "shot").abort("stop").fade_in(0.1).fade_out(0.2);
        let mut solo = Solo::new(
            &RigDef::new().graph("rest").layer(Layer::new("shot", shot)),
            &toy([constant("rest", 2.0), constant("shot", 12.0)]),
        );
        assert_eq!(solo.step(0.3).value(), 2.0);
        solo.fire("fire");
        solo
    };
    for (time, wanted) in [(0.05, 7.0), (0.5, 12.0), (0.8, 12.0), (0.9, 7.0), (1.0, 2.0), (5.0, 2.0)] {
        splits(time).iter().for_each(|steps| assert_near(start().steps(steps).value(), wanted));
    }
    assert_near(start().step(0.5).fire("fire").step(0.8).value(), 12.0);
    assert_near(start().step(0.5).fire("fire").step(0.9).value(), 7.0);
    assert_near(start().step(0.3).fire("stop").step(0.1).value(), 7.0);
    for (break_loop, wanted) in [(true, 0.0), (false, 0.5)] {
        let shot = OneShot::new("fire", Clip::new("x").looping(Looping::Loop)).break_loop(break_loop);
        assert_near(Solo::graph(shot, [ramp("x", 1.0)]).fire("fire").step(1.5).value(), wanted);
    }
}

#[test]
fn transition_enters_at_a_marker() {
    let track = [("early", 0.1), ("here", 0.4), ("late", 0.45)]
        .into_iter()
        .fold(MarkerTrack::new(), |track, (name, at)| track.marker(Marker::new(name, at)));
    for tree in [Node::from("x"), Direct::new().sync(SyncMode::Phase).child(1.0, "x").into()] {
        let graph = machine([("A", Node::Empty), ("B", tree)])
            .edge(on("go", "A", "B").enter(Enter::Marker("here".into())));
        let mut solo = Solo::new(
            &RigDef::new().clip(ClipDef::new("x").track(track.clone())).graph(graph),
            &toy([ramp("x", 1.0)]),
        );
        assert_near(solo.fire("go").step(0.1).value(), 0.5);
        assert_eq!(solo.keys(EventKind::Marker), ["here", "late"]);
    }
}

#[test]
fn cycle_of_instant_edges_terminates() {
    let cycle = machine([("A", "x".into()), ("B", "x".into())])
        .edge(Edge::new("A", "B"))
        .edge(Edge::new("B", "A").fade(0.5));
    assert_refused(
        RigDef::new().graph(cycle).build_on(&toy([ramp("x", 1.0)])),
        ErrorKind::Invalid,
        &["\"A\" leads back to itself"],
    );
    for fade in [0.0, 0.3] {
        let always =
            |from: &str, to: &str| Edge::new(from, to).when(Condition::Not("never".into())).fade(fade);
        let mut solo = abc([always("A", "B"), always("B", "A")]);
        assert!(solo.step(3600.0).keys(EventKind::StateEnter).len() <= limits::EDGES_A_STEP + 2);
        solo.assert_paired();
    }
}

#[test]
fn hour_long_step_is_bounded() {
    let graph = machine([("A", once("x").into())]).edge(Edge::new("A", "A").at(Moment::End));
    let mut solo = Solo::graph(graph, [ramp("x", 1.0)]);
    assert_eq!(solo.step(3600.0).keys(EventKind::StateEnter).len(), limits::EDGES_A_STEP + 1);
    assert_near(solo.step(0.25).value(), 0.25);
}

#[test]
fn entry_edges_and_selectors_follow_parameters() {
    let selector = Selector::new("weapon").fade(1.0).child("A").child("B").child("C");
    let mut solo = Solo::graph(selector, [constant("A", 0.0), constant("B", 10.0), constant("C", 20.0)]);
    assert_near(solo.set("weapon", 1).step(0.5).value(), 10.0);
    assert_near(solo.set("weapon", 99).step(0.5).value(), 15.0);
    assert_near(solo.step(0.5).set("weapon", -1).step(0.25).value(), 15.0);
    assert_eq!(solo.keys(EventKind::StateEnter), ["1", "2", "0"]);
}

#[test]
fn host_plays_a_state_or_a_clip() {
    let def = RigDef::new()
        .clip(ClipDef::new("shot").looping(Looping::Once))
        .graph(machine([("A", "A".into()), ("B", "B".into())]));
    let mut solo = Solo::new(&def, &toy([constant("A", 0.0), constant("B", 10.0), constant("shot", 100.0)]));
    assert!(solo.rig.warnings()[0].contains("graph.states[1]: state \"B\" is unreachable"));
    let (state, clip) =
        (solo.rig.find_state(LayerId::BASE, "B").unwrap(), solo.rig.find_clip("shot").unwrap());
    solo.crowd.play(solo.one, state, 1.0, FadeCurve::EaseIn).unwrap();
    assert_near(solo.step(0.5).value(), 2.5);
    solo.step(0.5);
    solo.crowd.play_clip(solo.one, LayerId::BASE, clip, 0.2, FadeCurve::Linear).unwrap();
    assert_near(solo.step(0.1).value(), 55.0);
    assert_near(solo.step(0.8).value(), 50.0);
    assert_eq!((solo.step(0.1).value(), solo.state()), (0.0, "A"));
    assert!(solo.crowd.play(solo.one, state, -1.0, FadeCurve::Linear).is_err());
    solo.assert_paired();
}

#[test]
fn played_clip_can_be_sought_after_a_step_of_no_time() {
    let def = RigDef::new().clip(ClipDef::new("shot")).graph("base");
    let mut solo = Solo::new(&def, &toy([constant("base", 2.0), slide("shot", 1.0, 0.0, 10.0)]));
    let shot = solo.step(0.1).rig.find_clip("shot").unwrap();
    solo.crowd.play_clip(solo.one, LayerId::BASE, shot, 0.0, FadeCurve::Linear).unwrap();
    assert_near(solo.step(0.0).seek(0.5).step(0.1).value(), 6.0);
}

#[test]
fn additive_layer_adds_by_its_weight() {
    let def = RigDef::new().clip(ClipDef::new("delta").additive(Reference::FirstFrame)).graph("base");
    let def = def.layer(Layer::new("extra", "delta").additive(true).weight("amount"));
    let mut solo = Solo::new(&def, &toy([constant("base", 2.0), slide("delta", 1.0, 5.0, 9.0)]));
    assert_near(solo.set("amount", 0.5_f32).step(0.5).value(), 3.0);
    assert_near(solo.set("amount", 7.0_f32).step(0.0).value(), 4.0);
}

#[test]
fn broken_machines_are_refused_with_their_place() {
    let refused = |edge: Edge, kind, parts: &[&str]| {
        let graph = machine([("walk", Mixer1d::new().parameter("speed").child(0.0, "x").into())]).edge(edge);
        assert_refused(RigDef::new().graph(graph).build_on(&toy([ramp("x", 1.0)])), kind, parts);
    };
    let edge = || on("go", "walk", "walk");
    refused(on("go", "walk", "wlak"), ErrorKind::UnknownName, &["graph.edges[0].to", "\"walk\""]);
    refused(
        edge().when(Condition::Is("speed".into())),
        ErrorKind::WrongType,
        &["edges[0].when[1]", "float", "bool"],
    );
    refused(edge().at(Moment::Marker("nowhere".into())), ErrorKind::UnknownName, &["edges[0].at", "nowhere"]);
    refused(edge().during("nowhere"), ErrorKind::UnknownName, &["edges[0].during"]);
    refused(edge().fade(-1.0), ErrorKind::Invalid, &["edges[0].fade"]);
    refused(edge().break_loop(true), ErrorKind::Invalid, &["edges[0].break_loop"]);
}
