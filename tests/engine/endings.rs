//! When a nested machine ends.

use throng::def::*;

use crate::common::*;

fn at_end(from: &str, to: &str) -> Edge {
    Edge::new(from, to).at(Moment::End)
}

/// `draw` and then `fire`.
fn sequence() -> Machine {
    machine([("draw", "draw".into()), ("fire", "fire".into())]).edge(at_end("draw", "fire"))
}

/// A fired one-shot over a base of 0. `draw` is 1 and `fire` is 2, and each lasts `unit`.
fn fired(node: impl Into<Node>, fade_out: f64, unit: f64) -> Solo {
    let track = MarkerTrack::new().marker(Marker::new("done", 0.75 * unit));
    let shot = Layer::new("shot", OneShot::new("go", node.into()).fade_out(fade_out * unit));
    let def = RigDef::new().clip(ClipDef::new("fire").track(track)).graph("idle").layer(shot);
    let mut solo = Solo::new(
        &def,
        &toy([constant("idle", 0.0), slide("draw", unit, 1.0, 1.0), slide("fire", unit, 2.0, 2.0)]),
    );
    solo.fire("go");
    solo
}

#[test]
fn one_shot_of_a_machine_plays_it_through_and_ends() {
    let with_exit = || sequence().edge(at_end("fire", "exit"));
    let kinds: [Node; 6] = [
        with_exit().into(),
        sequence().into(),
        sequence().edge(on("cancel", "any", "exit")).into(),
        Selector::new("kind").child(with_exit()).child("idle").into(),
        machine([("inner", with_exit().into())]).edge(at_end("inner", "exit")).into(),
        machine([("inner", sequence().into())]).edge(at_end("inner", "exit")).into(),
    ];
    for (node, unit) in kinds.iter().flat_map(|node| LENGTHS.map(|unit| (node, unit))) {
        for (fade_out, time, wanted) in [
            (0.4, 0.8, 1.0),
            (0.4, 1.5, 2.0),
            (0.4, 1.8, 1.0),
            (0.4, 2.5, 0.0),
            (0.0, 1.9, 2.0),
            (0.0, 2.1, 0.0),
        ] {
            for steps in splits(time * unit) {
                let mut solo = fired(node.clone(), fade_out, unit);
                assert_near(solo.steps(&steps).value(), wanted);
                solo.assert_paired();
            }
        }
    }
}

#[test]
fn one_shot_has_faded_out_when_its_machine_exits_at_any_moment() {
    for moment in [Moment::BeforeEnd(0.25), Moment::Time(0.75), Moment::Marker("done".into())] {
        let node = sequence().edge(Edge::new("fire", "exit").at(moment));
        for (time, wanted) in [(1.3, 2.0), (1.55, 1.0), (1.8, 0.0)] {
            splits(time)
                .iter()
                .for_each(|steps| assert_near(fired(node.clone(), 0.4, 1.0).steps(steps).value(), wanted));
        }
    }
}

#[test]
fn one_shot_waits_while_its_machine_has_somewhere_to_go() {
    let waiting = sequence().edge(on("release", "fire", "exit"));
    let mut solo = fired(waiting, 0.4, 1.0);
    assert_near(solo.step(5.0).value(), 2.0);
    assert_near(solo.fire("release").step(0.2).value(), 1.0);
    assert_near(solo.step(3.0).value(), 0.0);

    let again = sequence()
        .edge(at_end("fire", "draw").when(Condition::Is("held".into())))
        .edge(at_end("fire", "exit"));
    let mut solo = fired(again, 0.4, 1.0);
    assert_near(solo.set("held", true).step(1.9).value(), 2.0);
    assert_near(solo.step(0.6).value(), 1.0);
    assert_near(solo.set("held", false).step(1.3).value(), 1.0);
    assert_near(solo.step(0.3).value(), 0.0);
}
