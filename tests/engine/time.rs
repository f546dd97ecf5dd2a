use throng::def::*;
use throng::*;

use crate::common::*;

pub fn named(clip: &str) -> Clip {
    Clip::new(clip).name(clip)
}

pub fn feet(name: &str, plants: &[(&str, f64)]) -> ClipDef {
    let track = plants.iter().fold(MarkerTrack::new(), |track, &(foot, time)| {
        track.marker(Marker::new(foot, time).key("footstep"))
    });
    ClipDef::new(name).track(track)
}

#[test]
fn estimation_mode_picks_the_reported_child() {
    let modes = [
        Estimate::LargerWeight,
        Estimate::LesserWeight,
        Estimate::Longer,
        Estimate::Shorter,
        Estimate::Child("y".into()),
    ];
    for (estimate, wanted) in modes.into_iter().zip([2.0, 3.0, 3.0, 2.0, 3.0]) {
        let graph = Direct::new()
            .estimate(estimate)
            .child(0.7, "x")
            .child(0.3, "y")
            .child(0.0, "long")
            .child(0.0, "short");
        let mut solo =
            Solo::graph(graph, [ramp("x", 2.0), ramp("y", 3.0), ramp("long", 9.0), ramp("short", 0.1)]);
        let info = solo.step(2.5).info("base");
        assert_eq!(
            (info.length, info.position, info.cycles),
            (wanted, 2.5 % wanted, u32::from(wanted < 2.5))
        );
        assert_eq!(info.remaining(), wanted - info.position);
    }
}

#[test]
fn custom_length_gives_the_common_period() {
    for unit in LENGTHS {
        let timeline = Timeline::new(6.0 * unit).looping(Looping::Loop);
        let graph = Mixer1d::new().parameter("mix").timeline(timeline).child(0.0, "x").child(1.0, "y");
        let mut solo = Solo::graph(graph, [ramp("x", 2.0 * unit), ramp("y", 3.0 * unit)]);
        let mut values = Vec::new();
        for step in 1..=180 {
            values
                .push(solo.set("mix", if step % 2 == 0 { 0.49_f32 } else { 0.51 }).step(unit / 10.0).value());
            assert_eq!(solo.info("base").cycles, step / 60);
        }
        (0..120).for_each(|step| assert_near(values[step + 60], values[step].into()));
    }
}

#[test]
fn timeline_without_loop_holds_its_end() {
    for (unit, steps) in
        LENGTHS.into_iter().flat_map(|unit| splits(4.0 * unit).into_iter().map(move |steps| (unit, steps)))
    {
        let graph = Direct::new().timeline(Timeline::new(2.5 * unit)).child(1.0, named("x"));
        let mut solo = Solo::graph(graph, [ramp("x", unit)]);
        assert!(!solo.info("base").ended);
        assert_near(solo.steps(&steps).value(), 0.5 * unit);
        assert!(solo.info("base").ended && solo.info("base").remaining() == 0.0);
        assert_eq!(solo.info("x").cycles, 2);
    }
}

#[test]
fn timeline_stretches_and_offsets() {
    let stretched = Clip::new("x").timeline(Timeline::new(4.0).stretch(true));
    assert_near(Solo::graph(stretched.clone(), [ramp("x", 1.0)]).step(1.0).value(), 0.25);
    assert_near(Solo::graph(stretched, [ramp("x", 1.0)]).step(9.0).value(), 1.0);
    let window = Clip::new("x").timeline(Timeline::new(0.5).offset(0.25).looping(Looping::Loop));
    for (total, wanted) in [(1.2, 0.45), (-0.1, 0.65), (3600.1, 0.35)] {
        splits(total).iter().for_each(|steps| {
            assert_near(Solo::graph(window.clone(), [ramp("x", 1.0)]).steps(steps).value(), wanted)
        });
    }
}

#[test]
fn ping_pong_reflects_time() {
    for unit in LENGTHS {
        for (total, wanted, cycles) in
            [(1.25, 0.75, 0), (2.25, 0.25, 1), (-0.25, 0.25, 0), (1001.25, 0.75, 500)]
        {
            for steps in splits(total * unit) {
                let mut solo = Solo::graph(Clip::new("x").looping(Looping::PingPong), [ramp("x", unit)]);
                assert_near(solo.steps(&steps).value(), wanted * unit);
                assert_eq!(solo.info("base").cycles, cycles);
            }
        }
    }
}

#[test]
fn reverse_play_is_not_a_loop() {
    for (unit, by_speed) in LENGTHS.into_iter().flat_map(|unit| [(unit, false), (unit, true)]) {
        for steps in splits(if by_speed { 0.6 } else { -0.6 } * unit) {
            let mut solo = Solo::graph(Clip::new("x").speed("rate"), [ramp("x", unit)]);
            solo.set("rate", if by_speed { -1.0_f32 } else { 1.0 }).seek(0.8 * unit).steps(&steps);
            assert_near(solo.value(), 0.2 * unit);
            assert_eq!(solo.info("base").cycles, 0);
        }
    }
}

#[test]
fn negative_speed_starts_at_the_end() {
    let mut solo = Solo::graph(once("x").speed(-2.0), [ramp("x", 1.0)]);
    assert_near(solo.step(0.1).value(), 0.8);
    assert_near(solo.info("base").remaining(), 0.4);
    assert!(!solo.info("base").ended && solo.step(0.4).info("base").ended);
}

#[test]
fn speed_carries_its_remainder() {
    let mut solo = Solo::graph(once("x").speed(0.1), [ramp("x", 1.0)]);
    assert!(!solo.steps(&[1.0 / 7.0; 69]).info("base").ended);
    assert!(solo.step(1.0 / 7.0).info("base").ended);
}

#[test]
fn synchronised_period_is_the_weighted_mean() {
    for (unit, sign) in LENGTHS.into_iter().flat_map(|unit| [(unit, 1.0), (unit, -1.0)]) {
        for steps in splits(0.75 * unit * sign) {
            let graph = Direct::new()
                .sync(SyncMode::Phase)
                .child(1.0, named("x"))
                .child(1.0, named("y"))
                .child("late", named("z"));
            let mut solo = Solo::graph(graph, [ramp("x", unit), ramp("y", 2.0 * unit), ramp("z", 5.0)]);
            assert_near(solo.steps(&steps).info("base").length, 1.5 * unit);
            assert_near(solo.value(), 0.75 * unit);
            solo.set("late", 1.0_f32).step(0.0);
            ["x", "y", "z"]
                .map(|name| solo.info(name))
                .iter()
                .for_each(|info| assert_near(info.position / info.length, 0.5));
        }
    }
}

#[test]
fn synchronised_children_may_be_reversed_sped_up_or_independent() {
    let inner = Direct::new().sync(SyncMode::Independent).child(1.0, named("z"));
    let graph = Direct::new()
        .sync(SyncMode::Phase)
        .child(1.0, named("x").speed(-1.0))
        .child(1.0, named("y").speed(2.0))
        .child(1.0, inner);
    for steps in splits(4.5) {
        let mut solo = Solo::graph(graph.clone(), [ramp("x", 1.0), ramp("y", 4.0), ramp("z", 3.0)]);
        assert_near(solo.steps(&steps).info("base").length, 2.0);
        [("x", 0.75), ("y", 1.0), ("z", 0.75)]
            .iter()
            .for_each(|(name, wanted)| assert_near(solo.info(name).position, *wanted));
        assert_near(solo.value(), 2.5 / 3.0);
    }
}

#[test]
fn marker_sync_keeps_feet_together() {
    let solo = |x: &[(&str, f64)], y: &[(&str, f64)]| {
        let graph = Direct::new().sync(SyncMode::Markers).child(1.0, named("x")).child(1.0, named("y"));
        Solo::new(
            &RigDef::new().clip(feet("x", x)).clip(feet("y", y)).graph(graph),
            &toy([ramp("x", 1.0), ramp("y", 1.6)]),
        )
    };
    let (even_x, even_y) =
        ([("left", 0.0), ("right", 0.5)], [("left", 0.0), ("right", 0.4), ("left", 0.8), ("right", 1.2)]);
    for steps in splits(1.8) {
        let mut solo = solo(&even_x, &even_y);
        assert_near(solo.steps(&steps).info("base").length, 1.8);
        assert_eq!((solo.info("base").cycles, solo.info("x").cycles, solo.count("footstep")), (1, 2, 5));
    }
    let (x, y) =
        ([("left", 0.2), ("right", 0.9)], [("right", 0.1), ("left", 0.3), ("right", 1.0), ("left", 1.5)]);
    for sign in [1.0, -1.0] {
        let times: Vec<f64> = solo(&x, &y).step(5.0 * sign).heard.iter().map(|heard| heard.0).collect();
        assert!(times.len() >= 10);
        for time in times {
            let mut solo = solo(&x, &y);
            solo.step(time * sign);
            let foot = |name: &str, plants: &[(&'static str, f64)]| {
                plants.iter().find(|plant| (plant.1 - solo.info(name).position).abs() < 1e-4).unwrap().0
            };
            assert_eq!(foot("x", &x), foot("y", &y));
            let (value, wanted) = (solo.info("x").position + solo.info("y").position, 2.0 * solo.value());
            assert_near(wanted, value);
        }
    }
}

#[test]
fn markers_that_cannot_be_synchronised_are_refused() {
    let build = |x: &[(&str, f64)], y: &[(&str, f64)]| {
        let graph = Direct::new().sync(SyncMode::Markers).child(1.0, "x").child(1.0, "y");
        RigDef::new()
            .clip(feet("x", x))
            .clip(feet("y", y))
            .graph(graph)
            .build_on(&toy([ramp("x", 1.0), ramp("y", 1.0)]))
    };
    assert_refused(
        build(&[("left", 0.0)], &[("Left", 0.0)]),
        ErrorKind::Invalid,
        &["graph.sync", "share no marker"],
    );
    let limping = [("left", 0.0), ("left", 0.3), ("right", 0.6)];
    assert_refused(
        build(&[("left", 0.0), ("right", 0.5)], &limping),
        ErrorKind::Invalid,
        &["\"y\" (left, left, right)", "sync_markers"],
    );
}

#[test]
fn clock_is_exact_after_thirty_days() {
    for graph in [
        Node::from("x"),
        Direct::new().sync(SyncMode::Phase).child(1.0, "x").into(),
        Clip::new("x").speed(1.0).into(),
    ] {
        let mut solo = Solo::graph(graph, [ramp("x", 7.0)]);
        let before = solo.steps(&[86_400.0; 30]).info("base");
        assert_eq!(before.cycles, 30 * 86_400 / 7);
        assert!((before.position - 5.0).abs() < 1e-8);
        assert!((solo.steps(&[1.0 / 60.0; 60]).info("base").position - before.position - 1.0).abs() < 1e-9);
    }
}

#[test]
fn crowds_sharing_a_rig_do_not_interfere() {
    let subtree = Direct::new().sync(SyncMode::Phase).child(1.0, "x");
    let graph = Direct::new().child(1.0, subtree.clone()).child(1.0, subtree.speed(3.0));
    let mut first = Solo::graph(graph, [ramp("x", 1.0)]);
    let mut second = Solo::of(first.rig.clone());
    first.step(0.1);
    second.step(0.2);
    assert_near(first.value(), 0.2);
    assert_near(second.value(), 0.4);
}

#[test]
fn clip_with_no_length_holds_its_pose() {
    let still = RawClip::new("still", vec![track(Target::Translation(0), &[0.0], &[4.0, 0.0, 0.0])]);
    let mut alone = Solo::graph("still", [still.clone()]);
    assert!(alone.step(3.0).value() == 4.0 && alone.info("base").ended);
    let mut mixed = Solo::graph(
        Direct::new().sync(SyncMode::Phase).child(1.0, "still").child(1.0, "x"),
        [still, ramp("x", 2.0)],
    );
    assert_near(mixed.step(1.0).value(), 2.5);
}

#[test]
fn reading_changes_nothing() {
    let [mut read, mut unread] = [(); 2].map(|()| Solo::of(game_rig()));
    for _ in 0..50 {
        read.rig.nodes().for_each(|(node, _)| _ = read.crowd.time_info(read.one, node).unwrap());
        [&mut read, &mut unread].into_iter().for_each(|solo| _ = solo.set("speed", 2.0_f32).step(0.05));
    }
    assert_eq!(bits(&read.pose(Space::Skinning)), bits(&unread.pose(Space::Skinning)));
}

#[test]
fn ended_child_waits_for_its_timeline_to_come_back() {
    let there_and_back = Timeline::new(2.0).looping(Looping::PingPong);
    let mixed =
        Direct::new().child(1.0, once("x").speed(2.0)).child(1.0, once("x")).timeline(there_and_back.clone());
    for (graph, wanted) in [(Node::from(once("x").timeline(there_and_back)), 0.75), (mixed.into(), 0.875)] {
        for steps in splits(3.25) {
            assert_near(Solo::graph(graph.clone(), [ramp("x", 1.0)]).steps(&steps).value(), wanted);
        }
    }
}

#[test]
fn seek_on_a_mixer_gives_the_position_that_it_reports() {
    for speed in [2.0, -0.5] {
        let mut solo = Solo::graph(Direct::new().child(1.0, Clip::new("x").speed(speed)), [ramp("x", 2.0)]);
        assert_near(solo.step(0.1).seek(0.5).info("base").position, 0.5);
    }
}
