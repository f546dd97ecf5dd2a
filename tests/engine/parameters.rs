use throng::def::*;
use throng::*;

use crate::common::*;

fn line(key: &str, low: &str, high: &str) -> Mixer1d {
    Mixer1d::new().parameter(key).child(0.0, low).child(1.0, high)
}

fn clips() -> [RawClip; 4] {
    [constant("0", 0.0), constant("10", 10.0), constant("100", 100.0), constant("200", 200.0)]
}

#[test]
fn one_script_drives_differently_shaped_rigs() {
    let plane = |near: &str, far: &str| {
        Mixer2d::new().parameter("aim").child([0.0, 0.0], near).child([1.0, 0.0], far).child([0.0, 1.0], far)
    };
    let nested =
        Mixer1d::new().parameter("speed").child(0.0, plane("100", "0")).child(1.0, plane("200", "0"));
    for (graph, wanted) in
        [(Node::from("10"), 10.0), (line("speed", "0", "10").into(), 2.5), (nested.into(), 125.0)]
    {
        assert_near(Solo::graph(graph, clips()).set("speed", 0.25_f32).step(0.1).value(), wanted);
    }
}

#[test]
fn one_key_drives_every_mixer_bound_to_it() {
    let graph = Mixer1d::new()
        .parameter("speed")
        .child(0.0, line("turn", "0", "10"))
        .child(1.0, line("turn", "100", "200"));
    assert_near(
        Solo::graph(graph, clips()).set("speed", 0.5_f32).set("turn", 0.2_f32).step(0.0).value(),
        61.0,
    );
}

#[test]
fn unkeyed_mixer_is_set_directly() {
    let unkeyed =
        |name: &str, low: &str, high: &str| Mixer1d::new().name(name).child(0.0, low).child(1.0, high);
    let graph = Direct::new()
        .name("both")
        .child(1.0, unkeyed("left", "0", "10"))
        .child(1.0, unkeyed("right", "100", "200"));
    let mut solo = Solo::graph(graph, clips());
    assert_near(solo.set("@left", 1.0_f32).step(0.0).value(), 55.0);
    assert_near(solo.set("@both[1]", 0.0_f32).step(0.0).value(), 10.0);
    assert_refused(solo.crowd.parameter::<f32>("@lft"), ErrorKind::UnknownName, &["@left"]);
}

#[test]
fn parameter_is_created_on_first_use() {
    let mut solo = Solo::graph(line("speed", "0", "10"), clips());
    let others = solo.crowd.spawn_many(100).unwrap();
    solo.set("speed", 0.5_f32);
    let mood = solo.crowd.parameter::<i32>("mood").unwrap();
    solo.crowd.set(others[99], mood, -4).unwrap();
    assert_eq!([others[0], others[99]].map(|one| solo.crowd.get(one, mood).unwrap()), [0, -4]);
    assert_near(solo.step(0.0).value(), 5.0);
    assert_refused(solo.crowd.parameter::<bool>("mood"), ErrorKind::WrongType, &["mood", "int", "bool"]);
}

#[test]
fn frozen_schema_refuses_unknown_key() {
    let def = RigDef::new().parameter(ParameterDef::new("speed", ParameterType::Float(0.0))).frozen(true);
    let mut solo = Solo::new(&def.clone().graph(line("speed", "0", "10")), &toy(clips()));
    assert_refused(
        solo.crowd.parameter::<f32>("speeed"),
        ErrorKind::UnknownName,
        &["did you mean \"speed\""],
    );
    let mistyped = def.graph(line("speeed", "0", "10")).build_on(&toy(clips()));
    assert_refused(mistyped, ErrorKind::UnknownName, &["graph.parameter", "did you mean \"speed\""]);
}

#[test]
fn schema_hash_follows_keys_types_and_order() {
    let hash = |keys: [(&str, ParameterType); 2]| {
        let def = keys
            .iter()
            .fold(RigDef::new(), |def, (key, value)| def.parameter(ParameterDef::new(*key, *value)));
        Solo::new(&def, &toy(clips())).crowd.schema_hash()
    };
    let (float, int) = (ParameterType::Float(0.0), ParameterType::Int(0));
    assert_eq!(hash([("a", float), ("b", int)]), hash([("a", ParameterType::Float(3.0)), ("b", int)]));
    assert_ne!(hash([("a", float), ("b", int)]), hash([("b", int), ("a", float)]));
    assert_ne!(hash([("a", float), ("b", int)]), hash([("a", float), ("b", float)]));
}

#[test]
fn watched_parameter_reports_each_change_once() {
    let mut solo = Solo::graph("0", clips());
    solo.set("aim", [1.0_f32, 2.0]);
    let aim = solo.crowd.parameter::<[f32; 2]>("aim").unwrap();
    let key = solo.crowd.watch(aim).unwrap();
    let mut changes = |value: [f32; 2]| solo.set("aim", value).step(0.1).crowd.events_of(key).count();
    assert_eq!(
        [[1.0, 2.0], [3.0, 4.0], [3.0, 4.0], [3.0, 0.0], [3.0, -0.0]].map(&mut changes),
        [0, 1, 0, 1, 0]
    );
    assert_eq!(solo.keys(EventKind::Changed), ["aim", "aim"]);
}

#[test]
fn smoothing_is_independent_of_frame_rate() {
    let def = RigDef::new()
        .parameter(ParameterDef::new("speed", ParameterType::Float(0.0)).smoothing(0.5))
        .graph(line("speed", "0", "10"));
    for steps in [vec![1.0 / 30.0; 15], vec![1.0 / 144.0; 72]].into_iter().chain(splits(0.5)) {
        let mut solo = Solo::new(&def, &toy(clips()));
        assert_near(solo.set("speed", 1.0_f32).steps(&steps).value(), 5.93994);
        let speed = solo.crowd.parameter::<f32>("speed").unwrap();
        assert_near(solo.crowd.get_smoothed(solo.one, speed).unwrap(), 0.593994);
        assert_eq!(solo.crowd.get(solo.one, speed).unwrap(), 1.0);
        assert_eq!(solo.step(60.0).value(), 10.0);
    }
}

#[test]
fn non_finite_input_is_contained() {
    let def = RigDef::new().parameter(ParameterDef::new("speed", ParameterType::Float(0.5)).smoothing(0.1));
    let mut solo = Solo::new(&def.graph(line("speed", "0", "10").speed("speed")), &toy(clips()));
    let (one, other) = (solo.one, solo.crowd.spawn().unwrap());
    let (speed, sender) = (solo.crowd.parameter::<f32>("speed").unwrap(), solo.crowd.commands(4).unwrap());
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX] {
        assert!(solo.crowd.step(bad.into()).is_err());
        assert_refused(solo.crowd.set(one, speed, bad), ErrorKind::Invalid, &["speed"]);
        assert_refused(solo.crowd.set_all(speed, &[1.0, bad]), ErrorKind::Invalid, &["speed", "row 1"]);
        assert!(solo.crowd.seek(one, NodeId::BASE, bad.into()).is_err());
        sender.send(Command::set(other, speed, bad)).unwrap();
        assert_eq!(solo.step(0.1).crowd.stats().refused_commands, 1);
        assert_eq!(solo.value(), 5.0);
    }
    for extreme in [limits::MAGNITUDE, -limits::MAGNITUDE, f32::MIN_POSITIVE] {
        assert!(
            solo.set("speed", extreme)
                .step(1e6)
                .step(1e-3)
                .pose(Space::Skinning)
                .iter()
                .all(|number| number.is_finite())
        );
    }
}

#[test]
fn every_type_reads_back_singly_and_in_bulk() {
    fn check<T: ParameterValue + PartialEq + std::fmt::Debug>(
        crowd: &mut Crowd,
        key: &str,
        zero: T,
        value: T,
    ) {
        let parameter = crowd.parameter::<T>(key).unwrap();
        let written: Vec<T> = (0..crowd.rows()).map(|row| if row % 3 == 0 { value } else { zero }).collect();
        crowd.set_all(parameter, &written).unwrap();
        let mut read = vec![value; crowd.rows()];
        crowd.get_all(parameter, &mut read).unwrap();
        assert_eq!(read, written);
        assert_eq!(crowd.get(crowd.character(69).unwrap(), parameter).unwrap(), value);
        assert_refused(crowd.set_all(parameter, &written[1..]), ErrorKind::BufferSize, &["69", "70"]);
    }
    let mut crowd = Solo::graph("0", clips()).crowd;
    let gone = crowd.spawn_many(69).unwrap()[0];
    crowd.despawn(gone).unwrap();
    check(&mut crowd, "float", 0.0, 1.5_f32);
    check(&mut crowd, "vector", [0.0; 2], [1.5_f32, -2.0]);
    check(&mut crowd, "int", 0, i32::MIN);
    check(&mut crowd, "bool", false, true);
    check(&mut crowd, "trigger", Trigger(false), Trigger(true));
    check(&mut crowd, "odd", Custom([0_u8; 7]), Custom([1, 2, 3, 4, 5, 6, 7]));
    assert_refused(crowd.parameter::<Custom<[u8; 257]>>("large"), ErrorKind::Limit, &["256"]);
}

#[test]
fn trigger_lasts_one_step_or_its_buffer() {
    for (buffer, wait, fires) in [(None, 0.01, false), (Some(0.3), 0.2, true), (Some(0.3), 0.3, false)] {
        let mut trigger = ParameterDef::new("go", ParameterType::Trigger);
        trigger.buffer = buffer;
        let edge = on("go", "a", "b").when(Condition::Is("ready".into()));
        let machine = Machine::new().state(State::new("a", "0")).state(State::new("b", "10")).edge(edge);
        let mut solo = Solo::new(&RigDef::new().parameter(trigger).graph(machine), &toy(clips()));
        solo.fire("go").steps(&[wait / 2.0; 2]).set("ready", true).step(0.01);
        assert_eq!(solo.state() == "b", fires, "{buffer:?} {wait}");
    }
}

#[test]
fn id_from_another_crowd_is_refused() {
    let (mut first, mut second) = (Solo::graph("0", clips()), Solo::graph("0", clips()));
    let speed = first.crowd.parameter::<f32>("speed").unwrap();
    second.set("other", 1.0_f32);
    assert_refused(second.crowd.set(second.one, speed, 1.0), ErrorKind::Stale, &["another crowd"]);
}

#[test]
fn rig_says_which_values_it_tells_apart() {
    let text = r#"(version: 1, extends: "@mannequin", scale: "size",
        meshes: [Choice(parameter: "top", options: ["shirt", [], ["shirt", "trousers"]])],
        layers: [(name: "act", node: Selector(parameter: "act", children: [Empty, "wave"]))])"#;
    let ranges = Rig::from_text(text, ".").unwrap().definition().parameter_ranges();
    let keys = [("speed", 0), ("direction", 1), ("size", 0), ("top", 0), ("act", 0), ("unread", 0)];
    let wanted = [[0.0, 4.0], [-1.0, 1.0], [0.5, 1.5], [0.0, 2.0], [0.0, 1.0], [0.0, 1.0]];
    assert_eq!(keys.map(|(key, axis)| ranges.range(key, axis)), wanted);
    assert_eq!(ranges.choices("top"), ["shirt", "", "shirt, trousers"]);
    assert_eq!(ranges.choices("act"), ["", "wave"]);
    assert!(ranges.choices("speed").is_empty());
}
