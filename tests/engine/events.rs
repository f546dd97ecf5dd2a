use throng::def::*;
use throng::*;

use crate::common::*;

fn marked(track: MarkerTrack, graph: impl Into<Node>, length: f64) -> Solo {
    Solo::new(&RigDef::new().clip(ClipDef::new("x").track(track)).graph(graph), &toy([ramp("x", length)]))
}

/// A loop with one marker, on a clock of its own and on a synchronised one.
fn loops(at: f64, length: f64) -> [Solo; 2] {
    let graphs = [Node::from("x"), Direct::new().sync(SyncMode::Phase).child(1.0, "x").into()];
    graphs.map(|graph| marked(MarkerTrack::new().marker(Marker::new("tick", at * length)), graph, length))
}

#[test]
fn event_fires_once_however_time_is_split() {
    for (unit, sign) in LENGTHS.into_iter().flat_map(|unit| [(unit, 1.0), (unit, -1.0)]) {
        for steps in splits(4.0 * unit * sign) {
            for mut solo in loops(0.5, unit) {
                assert_eq!(solo.steps(&steps).count("tick"), 4);
                solo.heard
                    .iter()
                    .zip(0..)
                    .for_each(|((time, _), lap)| assert_near(*time, (f64::from(lap) + 0.5) * unit));
            }
        }
    }
}

#[test]
fn long_step_fires_every_lap() {
    for unit in LENGTHS {
        for (dt, events) in [(3.5, 4), (-3.5, 3), (3600.5, 3601), (-3600.5, 3600)] {
            for mut solo in loops(0.5, unit) {
                assert_eq!(solo.seek(0.25 * unit).step(dt * unit).count("tick"), events);
                assert_near(solo.value(), 0.75 * unit);
                assert!(solo.heard.len() <= limits::LAPS as usize + 3);
            }
        }
    }
}

#[test]
fn paused_clock_does_not_refire() {
    for mut solo in loops(0.0, 1.0) {
        assert_eq!(solo.steps(&[0.0; 10]).step(0.5).count("tick"), 1);
        assert_eq!(solo.step(0.5).steps(&[0.0; 10]).step(0.5).count("tick"), 2);
    }
}

#[test]
fn seam_fires_the_end_and_then_the_start() {
    let track = MarkerTrack::new().marker(Marker::new("start", 0.0)).marker(Marker::new("end", 1.0));
    for steps in splits(2.0) {
        assert_eq!(
            marked(track.clone(), "x", 1.0).steps(&steps).keys(EventKind::Marker),
            ["start", "end", "start", "end", "start"]
        );
        let looped = Clip::new("x").timeline(Timeline::new(1.0).looping(Looping::Loop));
        assert_eq!(
            marked(track.clone(), looped, 1.0).steps(&steps).keys(EventKind::Marker),
            ["start", "end", "start", "end", "start"]
        );
        assert_eq!(
            marked(track.clone(), Clip::new("x").looping(Looping::PingPong), 1.0)
                .steps(&steps)
                .keys(EventKind::Marker),
            ["start", "end", "start"]
        );
    }
}

#[test]
fn seek_is_silent_and_sweep_is_not() {
    for (from, to) in [(0.25, 0.75), (0.75, 0.25)] {
        for mut solo in loops(0.5, 1.0) {
            assert_eq!(solo.seek(from).step(0.0).seek(to).step(0.0).count("tick"), 0);
            solo.seek(from);
            solo.crowd.sweep(solo.one, NodeId::BASE, to).unwrap();
            assert_eq!(solo.step(0.0).count("tick"), 1);
            assert_near(solo.value(), to);
        }
    }
}

#[test]
fn loop_region_fires_only_its_own_events() {
    for unit in LENGTHS {
        let held = Region::new("held", 0.5 * unit, unit).repeat(true);
        let track = MarkerTrack::new()
            .region(held)
            .marker(Marker::new("inside", 0.75 * unit))
            .marker(Marker::new("last", 2.0 * unit));
        for steps in splits(2.0 * unit) {
            let mut solo = marked(track.clone(), once("x"), 2.0 * unit);
            solo.seek(0.5 * unit).steps(&steps);
            assert_eq!((solo.count("inside"), solo.count("last")), (4, 0));
            assert_eq!(solo.keys(EventKind::RegionEnter), ["held"]);
            assert_eq!(solo.step(-0.7 * unit).count("inside"), 5);
            assert_near(solo.value(), 0.8 * unit);
            assert_eq!(solo.step(5000.0 * unit).count("inside"), 10_005);
            solo.crowd.release(solo.one).unwrap();
            solo.steps(&steps);
            assert_eq!(
                (solo.count("inside"), solo.count("last"), solo.info("base").ended),
                (10_005, 1, true)
            );
            solo.assert_paired();
        }
    }
}

#[test]
fn blend_raises_one_footstep_per_plant() {
    let feet = |name: &str, left: f64, right: f64| {
        ClipDef::new(name).track(
            MarkerTrack::new()
                .marker(Marker::new("left", left).key("footstep"))
                .marker(Marker::new("right", right).key("footstep")),
        )
    };
    let limp = ClipDef::new("limp").track(MarkerTrack::new().marker(Marker::new("drag", 0.5)));
    for (sync, sign) in
        [(SyncMode::Phase, 1.0), (SyncMode::Markers, 1.0), (SyncMode::Phase, -1.0), (SyncMode::Markers, -1.0)]
    {
        let graph = Mixer1d::new()
            .parameter("speed")
            .sync(sync)
            .child(0.0, "walk")
            .child(1.0, "run")
            .child(2.0, "limp");
        let def = RigDef::new()
            .clip(feet("walk", 0.2, 0.7))
            .clip(feet("run", 0.2, 0.45))
            .clip(limp.clone())
            .graph(graph);
        let mut solo = Solo::new(&def, &toy([ramp("walk", 1.0), ramp("run", 0.6), ramp("limp", 1.0)]));
        let mut random = fastrand::Rng::with_seed(1);
        while solo.info("base").cycles < 20 {
            solo.set("speed", 0.3 + 0.4 * random.f32()).step(0.02 * sign);
        }
        assert_eq!((solo.count("footstep"), solo.count("drag")), (40, 0));
        solo.heard.iter().for_each(|(_, event)| assert_near(event.weight, 1.0));
    }
}

#[test]
fn interrupted_region_still_exits() {
    let start = || {
        let track = MarkerTrack::new().region(Region::new("swing", 0.2, 0.8));
        let muted = Direct::new().child(1.0, Node::Empty).child("heard", "x");
        let machine = Machine::new()
            .state(State::new("a", muted))
            .state(State::new("b", Node::Empty))
            .edge(on("go", "a", "b").fade(1.0));
        let mut solo = marked(track, machine, 1.0);
        solo.set("heard", 1.0_f32).step(0.5);
        solo
    };
    let interruptions: [fn(&mut Solo); 4] = [
        |solo| _ = solo.fire("go"),
        |solo| _ = solo.seek(0.9),
        |solo| _ = solo.set("heard", 0.0_f32),
        |solo| {
            let gone = std::mem::replace(&mut solo.one, solo.crowd.spawn().unwrap());
            solo.crowd.despawn(gone).unwrap();
        },
    ];
    for interrupt in interruptions {
        let mut solo = start();
        interrupt(&mut solo);
        let exits = solo.step(0.01).events(EventKind::RegionExit, "swing");
        assert!(exits.len() == 1 && exits[0].1.interrupted && exits[0].1.character.row() == 0);
        solo.step(5.0).assert_paired();
    }
    let mut solo = start();
    assert!(!solo.step(0.3).events(EventKind::RegionExit, "swing")[0].1.interrupted);
    solo.steps(&[-0.1, -2.6, 100.0, -77.7]).assert_paired();
}

#[test]
fn pause_point_holds_until_released() {
    for (unit, sign) in LENGTHS.into_iter().flat_map(|unit| [(unit, 1.0), (unit, -1.0)]) {
        for steps in splits(3.0 * unit * sign) {
            let mut solo = marked(
                MarkerTrack::new().marker(Marker::new("wait", 0.5 * unit).pause(true).until("go")),
                "x",
                unit,
            );
            assert_near(solo.steps(&steps).value(), 0.5 * unit);
            solo.crowd.release(solo.one).unwrap();
            assert_near(solo.step(0.2 * unit * sign).value(), (0.5 + 0.2 * sign) * unit);
            assert_near(solo.steps(&steps).value(), 0.5 * unit);
            assert_near(solo.fire("go").step(0.1 * unit * sign).value(), (0.5 + 0.1 * sign) * unit);
            assert_eq!(solo.count("wait"), 2);
        }
    }
}

#[test]
fn bool_releases_a_hold_while_it_is_true() {
    let clip = ClipDef::new("x")
        .track(MarkerTrack::new().region(Region::new("held", 0.2, 0.4).repeat(true).until("free")));
    let def =
        RigDef::new().parameter(ParameterDef::new("free", ParameterType::Bool(true))).clip(clip).graph("x");
    let mut solo = Solo::new(&def, &toy([ramp("x", 1.0)]));
    assert_near(solo.step(1e6 + 0.9).value(), 0.9);
    assert_near(solo.set("free", false).step(1.0).value(), 0.3);
}

#[test]
fn slice_matches_its_source() {
    let times = [0.0, 0.7, 1.3, 2.0, 3.0];
    let path = [0.0, 0.0, 0.0, 1.0, 0.0, 0.5, 1.5, 0.0, 2.0, 0.0, 0.0, 3.0, 1.0, 0.0, 4.0];
    let clip = RawClip::new(
        "x",
        vec![track(Target::Translation(0), &times, &path), track(Target::Translation(1), &times, &path)],
    );
    let track = MarkerTrack::new()
        .fps(10.0)
        .region(Region::new("part", 10.0, 25.0).slice(Looping::Once))
        .region(Region::new("across", 5.0, 15.0));
    let track = [("before", 5.0), ("inside", 18.0), ("after", 28.0)]
        .into_iter()
        .fold(track, |track, (name, at)| track.marker(Marker::new(name, at)));
    let def = RigDef::new().clip(ClipDef::new("x").track(track).root_motion(RootMotion::new("a")));
    let [mut source, mut slice] =
        ["x", "part"].map(|name| Solo::new(&def.clone().graph(name), &toy([clip.clone()])));
    source.seek(1.0);
    for _ in 0..15 {
        assert_near(slice.step(0.1).joint(1).translation[2], source.step(0.1).joint(1).translation[2].into());
    }
    (0..3).for_each(|axis| {
        assert_near(slice.world().translation[axis], source.world().translation[axis].into())
    });
    assert_eq!(
        (slice.keys(EventKind::Marker), slice.keys(EventKind::RegionExit)),
        (vec!["inside"], vec!["across"])
    );
    assert_near(
        slice.events(EventKind::Marker, "inside")[0].0,
        source.events(EventKind::Marker, "inside")[0].0,
    );
    assert!(
        slice.info("base").ended
            && slice.rig.clip(slice.rig.find_clip("part").unwrap()).unwrap().bytes() == 0
    );
}

#[test]
fn combo_branches_within_one_clip() {
    // Blow n starts at n seconds; its window is from 0.4 to 0.7, and recovery starts at 6.
    const INPUTS: [&str; 6] = ["X", "Y", "X", "X", "X", "Y"];
    let mut track = MarkerTrack::new().marker(Marker::new("recovery", 6.0));
    let mut machine = Machine::new()
        .state(State::new("idle", Node::Empty))
        .state(State::new("combo", once("x")))
        .edge(on("X", "idle", "combo"));
    for (blow, start) in (0..6).map(|blow| (blow, blow as f64)) {
        track = track
            .marker(Marker::new(format!("blow {blow}"), start).key("blow"))
            .marker(Marker::new("branch", start + 0.8));
        track = track.region(Region::new(format!("window {blow}"), start + 0.4, start + 0.7));
        if let Some(input) = INPUTS.get(blow + 1) {
            let edge = on(input, "combo", "combo")
                .during(format!("window {blow}"))
                .at(Moment::Marker("branch".into()));
            machine = machine.edge(edge.enter(Enter::Marker(format!("blow {}", blow + 1))).fade(0.05));
        }
    }
    let machine = machine.edge(
        Edge::new("combo", "combo")
            .at(Moment::Marker("branch".into()))
            .enter(Enter::Marker("recovery".into())),
    );
    let machine = machine.edge(Edge::new("combo", "idle").at(Moment::End));
    let play = |inputs: [&str; 6], delay: f64| {
        let mut solo = marked(track.clone(), machine.clone(), 7.0);
        solo.fire(inputs[0]).step(delay);
        inputs[1..].iter().for_each(|input| _ = solo.fire(input).step(0.01).step(0.79));
        solo.step(0.1);
        (solo.count("blow"), solo.step(3.0).count("recovery").min(1), solo.state().to_owned())
    };
    assert_eq!(play(INPUTS, 0.5), (6, 1, "idle".into()));
    assert_eq!(play(["X", "Y", "Y", "Y", "Y", "Y"], 0.5), (2, 1, "idle".into()));
    assert_eq!(play(["X", "Y", "Y", "Y", "Y", "Y"], 0.75), (1, 1, "idle".into()));
    assert_eq!(play(["X", "Y", "Y", "Y", "Y", "Y"], 0.2), (1, 1, "idle".into()));
}

#[test]
fn queries_see_every_track() {
    let first = MarkerTrack::new()
        .marker(Marker::new("late", 0.9).comment("why"))
        .region(Region::new("long", 0.1, 0.6));
    let second = MarkerTrack::new()
        .fps(30.0)
        .marker(Marker::new("early", 6.0))
        .region(Region::new("short", 15.0, 18.0));
    let rig = RigDef::new()
        .clip(ClipDef::new("x").track(first).track(second))
        .build_on(&toy([ramp("x", 1.0)]))
        .unwrap();
    let clip = rig.clip(rig.find_clip("x").unwrap()).unwrap();
    assert_eq!((clip.marker("early").unwrap().time, clip.region("short").unwrap().end), (0.2, 0.6));
    assert_eq!(clip.next_marker(0.2).unwrap().comment.as_deref(), Some("why"));
    assert_eq!([0.1, 0.5, 0.6].map(|time| clip.regions_at(time).count()), [1, 2, 0]);
}

#[test]
fn bad_markers_are_refused_with_their_place() {
    let refused = |track: MarkerTrack, parts: &[&str]| {
        assert_refused(
            RigDef::new().clip(ClipDef::new("x").track(track)).build_on(&toy([ramp("x", 1.0)])),
            ErrorKind::Invalid,
            parts,
        );
    };
    let new = MarkerTrack::new;
    refused(new().marker(Marker::new("m", 1.5)), &["clips[0].tracks[0].markers[0]", "outside clip \"x\""]);
    refused(new().marker(Marker::new("m", f64::NAN)), &["markers[0]"]);
    refused(new().region(Region::new("r", 0.6, 0.2)), &["regions[0]", "not after its start"]);
    refused(
        new().region(Region::new("r", 0.1, 0.5).repeat(true)).region(Region::new("s", 0.4, 0.9).repeat(true)),
        &["overlap"],
    );
    refused(new().region(Region::new("x", 0.1, 0.5).slice(Looping::Once)), &["two clips or slices"]);
    refused(new().fps(0.0), &["fps"]);
}

#[test]
fn one_press_releases_one_pause() {
    let pause = |time| Marker::new("pause", time).pause(true).until("go");
    let def =
        RigDef::new().clip(ClipDef::new("x").track(MarkerTrack::new().marker(pause(0.5)).marker(pause(1.5))));
    let def = def.parameter(ParameterDef::new("go", ParameterType::Trigger).buffer(0.1));
    let machine = Machine::new().state(State::new("idle", "rest")).state(State::new("aim", once("x")));
    let def = def.graph(machine.edge(on("go", "idle", "aim").fade(1.005)));
    let mut solo = Solo::new(&def, &toy([ramp("x", 2.0), constant("rest", 0.0)]));
    assert_near(solo.fire("go").steps(&[1.0 / 60.0; 60]).info("base").position, 0.5);
    assert_near(solo.fire("go").steps(&[1.0 / 60.0; 180]).value(), 1.5);
}
