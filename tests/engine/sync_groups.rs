use throng::def::*;
use throng::*;

use crate::common::*;
use crate::time::{feet, named};

fn member(clip: &str) -> Clip {
    named(clip).sync_group("feet")
}

fn travelling(clip: ClipDef) -> ClipDef {
    clip.velocity([0.0, 0.0, 1.0])
}

#[test]
fn sync_group_carries_phase_across_transitions_and_layers() {
    let machine = Machine::new()
        .state(State::new("walk", member("walk")))
        .state(State::new("run", member("run")))
        .edge(on("go", "walk", "run").fade(1.0));
    let def = RigDef::new().graph(machine).layer(Layer::new("arms", member("swing")).weight(0.5));
    let def = ["walk", "run", "swing"]
        .into_iter()
        .zip([0.5, 0.25, 1.5])
        .fold(def, |def, (clip, time)| def.clip(feet(clip, &[("left", time)])));
    for steps in splits(0.6) {
        let mut solo = Solo::new(&def, &toy([ramp("walk", 1.0), ramp("run", 0.5), ramp("swing", 3.0)]));
        solo.step(0.2).fire("go").steps(&steps);
        ["walk", "run", "swing"]
            .map(|name| solo.info(name))
            .iter()
            .for_each(|info| assert_near(info.position / info.length, 0.4));
        assert_eq!(solo.count("footstep"), 1);
    }
}

#[test]
fn self_transition_in_a_group_raises_each_marker_once() {
    let machine =
        || Machine::new().state(State::new("walk", member("walk"))).edge(on("go", "walk", "walk").fade(2.0));
    let def = || RigDef::new().clip(feet("walk", &[("left", 0.5)]));
    for def in [def().graph(machine()), def().graph(member("swing")).layer(Layer::new("legs", machine()))] {
        for steps in splits(1.5) {
            let mut solo = Solo::new(&def, &toy([ramp("walk", 1.0), ramp("swing", 1.0)]));
            solo.step(0.2).fire("go").steps(&steps);
            assert_eq!((solo.slots().len() + def.layers.len(), solo.count("footstep")), (2, 2));
        }
    }
}

fn walk_and_run(edges: impl IntoIterator<Item = Edge>) -> Solo {
    let machine =
        Machine::new().state(State::new("walk", member("walk"))).state(State::new("run", member("run")));
    let def = RigDef::new().clip(feet("walk", &[("left", 0.5)])).clip(feet("run", &[("left", 0.25)]));
    Solo::new(
        &def.graph(edges.into_iter().fold(machine, Machine::edge)),
        &toy([ramp("walk", 1.0), ramp("run", 0.5)]),
    )
}

#[test]
fn state_that_joins_at_a_marker_keeps_the_phase_and_does_not_raise_it_again() {
    for (fade, steps) in
        [0.0, 0.3].into_iter().flat_map(|fade| splits(0.6).into_iter().map(move |steps| (fade, steps)))
    {
        let mut solo = walk_and_run([Edge::new("walk", "run").at(Moment::Marker("left".into())).fade(fade)]);
        assert_near(solo.steps(&steps).info("run").position, 0.35);
        assert_eq!(solo.count("footstep"), 1);
    }
}

#[test]
fn state_that_joins_at_the_end_plays_a_whole_cycle() {
    for (fade, steps) in
        [0.0, 0.3].into_iter().flat_map(|fade| splits(1.7).into_iter().map(move |steps| (fade, steps)))
    {
        let at_end = |from, to| Edge::new(from, to).at(Moment::End).break_loop(true).fade(fade);
        let mut solo = walk_and_run([at_end("walk", "run"), at_end("run", "walk")]);
        assert_near(solo.steps(&steps).info("walk").position, 0.2);
        assert_eq!(solo.keys(EventKind::StateEnter), ["walk", "run", "walk"]);
        assert_eq!(solo.count("footstep"), 2);
    }
}

#[test]
fn edge_on_a_follower_fires_at_the_leaders_pace() {
    let edge = || Edge::new("follow", "after");
    let edges = [
        (edge().at(Moment::Marker("left".into())), 0.35),
        (edge().at(Moment::Time(1.5)), 0.525),
        (edge().at(Moment::End).break_loop(true), 0.7),
    ];
    for (edge, wanted) in edges {
        let machine =
            Machine::new().state(State::new("follow", member("slow"))).state(State::new("after", "quick"));
        let def = RigDef::new().clip(feet("slow", &[("left", 1.0)])).graph(member("quick"));
        let def = def.layer(Layer::new("upper", machine.edge(edge)));
        for steps in splits(1.0) {
            let mut solo = Solo::new(&def, &toy([ramp("quick", 0.7), ramp("slow", 2.0)]));
            assert_near(solo.steps(&steps).events(EventKind::StateEnter, "after")[0].0, wanted);
            assert_near(solo.value(), (1.0 - wanted) % 0.7);
            assert_eq!(solo.count("footstep"), 1);
        }
    }
}

#[test]
fn follower_does_not_play_through_its_leaders_jump() {
    let clips = RigDef::new()
        .clip(travelling(feet("short", &[("left", 0.3)])))
        .clip(travelling(ClipDef::new("long")));
    let asset = toy([ramp("short", 1.0), ramp("long", 2.0)]);

    let layered = clips.clone().graph(member("long")).layer(Layer::new("upper", member("short")));
    let mut solo = Solo::new(&layered, &asset);
    solo.step(0.1).seek(0.9).step(0.02);
    assert_near(solo.info("short").position, 0.46);
    assert_near(solo.world().translation[2], 0.06);
    assert_eq!(solo.count("footstep"), 0);

    let machine =
        Machine::new().state(State::new("a", member("short"))).state(State::new("b", member("long")));
    let mut solo =
        Solo::new(&clips.graph(machine.edge(on("go", "a", "b").fade(1.0).enter(Enter::Time(1.0)))), &asset);
    solo.step(0.1).fire("go").steps(&[0.01; 2]);
    assert_near(solo.info("short").position, 0.11);
    assert_near(solo.info("long").position, 1.02);
    assert_eq!(solo.count("footstep"), 0);
}

#[test]
fn follower_raises_the_markers_of_a_leader_with_no_weight() {
    for weight in [0.0, 1.0] {
        let def = RigDef::new().clip(feet("short", &[("left", 0.25)])).clip(feet("long", &[("left", 0.5)]));
        let def = def
            .layer(Layer::new("lower", member("short")).weight(weight))
            .layer(Layer::new("upper", member("long")));
        for steps in splits(3.0) {
            assert_eq!(
                Solo::new(&def, &toy([ramp("short", 1.0), ramp("long", 2.0)]))
                    .steps(&steps)
                    .count("footstep"),
                3
            );
        }
    }
}
