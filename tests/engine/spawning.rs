//! What the host does to a character before its first step.

use throng::def::*;
use throng::*;

use crate::common::*;

fn picker() -> Solo {
    let track = MarkerTrack::new().region(Region::new("early", 0.0, 0.2));
    let selector = Selector::new("clip").fade(0.2).child(once("short")).child("long").child(Node::Empty);
    let def = RigDef::new().clip(ClipDef::new("short").track(track)).graph(selector);
    Solo::new(&def, &toy([ramp("short", 0.25), ramp("long", 2.0)]))
}

#[test]
fn seek_straight_after_a_spawn_holds() {
    assert_near(picker().set("clip", 1).seek(1.5).step(0.1).value(), 1.6);
    assert_near(picker().seek(1.5).set("clip", 1).step(0.1).value(), 1.6);
    assert_near(picker().seek(0.1).step(0.1).value(), 0.2);
    assert_near(picker().set("clip", 2).seek(0.1).step(0.1).value(), 0.0);
    // It is for the start alone.
    assert_near(picker().seek(0.1).step(0.1).set("clip", 1).step(0.5).value(), 0.5);
}

#[test]
fn crowd_that_is_given_phases_has_them() {
    let mut crowd = Crowd::new(&picker().rig);
    let characters = crowd.spawn_many(100).unwrap();
    for &one in &characters {
        crowd.set_by_key(one, "clip", 1).unwrap();
        crowd.seek(one, NodeId::BASE, 0.01 * one.row() as f64).unwrap();
        crowd.set_detail(one, Detail::FULL.step_every(1 + one.row() as u16 % 2)).unwrap();
    }
    (0..2).for_each(|_| crowd.step(0.25).unwrap());
    for &one in &characters {
        assert_near(
            crowd.time_info(one, NodeId::BASE).unwrap().unwrap().position,
            0.5 + 0.01 * one.row() as f64,
        );
    }
}

#[test]
fn seek_after_a_spawn_outranks_where_the_entry_starts() {
    let graph = machine([("A", "x".into())]).edge(Edge::new("entry", "A").enter(Enter::Time(0.5)));
    assert_near(Solo::graph(graph.clone(), [ramp("x", 2.0)]).step(0.1).value(), 0.6);
    assert_near(Solo::graph(graph, [ramp("x", 2.0)]).seek(1.0).step(0.1).value(), 1.1);
}

#[test]
fn seek_after_a_spawn_is_for_a_state_that_was_asked_for_first() {
    let play = |solo: &mut Solo| {
        let clip = solo.rig.find_clip("long").unwrap();
        solo.crowd.play_clip(solo.one, LayerId::BASE, clip, 0.0, FadeCurve::Linear).unwrap();
    };
    let (mut before, mut after) = (picker(), picker());
    play(&mut before);
    assert_near(before.seek(1.5).step(0.1).value(), 1.6);
    play(after.seek(1.5));
    assert_near(after.step(0.1).value(), 0.1);
}

#[test]
fn sweep_after_a_spawn_leaves_no_region_open() {
    let mut solo = picker();
    solo.crowd.sweep(solo.one, NodeId::BASE, 0.1).unwrap();
    assert_near(solo.set("clip", 1).step(0.1).value(), 0.2);
    solo.assert_paired();
}
