//! What a controller from another engine needs: edges across levels, shares of a state, masks and short forms.

use std::collections::BTreeMap;

use glam::Vec3;
use throng::def::*;
use throng::replication::{Receiver, Sender};
use throng::*;

use crate::common::*;

#[test]
fn edge_crosses_levels_of_nesting() {
    let states = |names: [&str; 3]| machine(names.map(|name| (name, Node::from("x"))));
    let air = states(["rise", "loop", "land"]).edge(on("land", "loop", "land")).edge(on(
        "rest",
        "land",
        "ground/run",
    ));
    let graph = machine([("ground", states(["idle", "walk", "run"]).into()), ("air", air.into())])
        .edge(on("fall", "ground/idle", "air/loop").also_from("ground/run").fade(0.5))
        .edge(on("walk", "any", "ground/walk"));
    let mut solo = Solo::graph(graph, [ramp("x", 1.0)]);
    assert_eq!(solo.rig.warnings(), [""; 0]);
    let orders = [("fall", "air/loop"), ("land", "air/land"), ("rest", "ground/run"), ("fall", "air/loop")];
    for (trigger, state) in orders.into_iter().chain([("walk", "ground/walk"), ("fall", "ground/walk")]) {
        assert_eq!(solo.fire(trigger).step(0.1).state(), state);
    }
    assert_eq!(solo.rig.to_dot().matches("label=\"fall").count(), 2);
    assert_eq!(solo.rig.to_dot().matches("label=\"rest").count(), 1);
    solo.assert_paired();
}

#[test]
fn edge_that_leads_nowhere_is_refused() {
    let refused = |outer: Edge, inner: Edge, parts: &[&str]| {
        let air = machine([("loop", "x".into())]).edge(inner);
        let def = RigDef::new().graph(machine([("idle", "x".into()), ("air", air.into())]).edge(outer));
        let error = def.build_on(&toy([ramp("x", 1.0)])).unwrap_err().to_string();
        assert!(parts.iter().all(|part| error.contains(part)), "{error}");
    };
    let (outer, inner) = (|| on("go", "idle", "air"), || on("go", "loop", "idle"));
    refused(on("go", "idle", "air/lop"), inner(), &["graph.edges[0].to:", "\"air/loop\""]);
    refused(outer().also_from("air/lop"), inner(), &["graph.edges[0].from[1]:", "\"air/loop\""]);
    refused(outer().also_from("any"), inner(), &["graph.edges[0].from[1]:", "several sources"]);
    refused(outer(), on("go", "loop", "idel"), &["graph.states[1].node.edges[0].to:", "idel"]);
    refused(outer(), Edge::new("entry", "idle"), &["graph.states[1].node.edges[0].to:"]);
    refused(outer().at(Moment::Share(-0.5)), inner(), &["graph.edges[0].at:", "-0.5"]);
    refused(outer().enter(Enter::Share(1.5.into())), inner(), &["graph.edges[0].enter:", "1.5"]);
}

#[test]
fn exit_time_is_a_share_of_the_state() {
    let mixer = |sync| Direct::new().sync(sync).child(1.0, "short").child(1.0, "long");
    let cases: [(Node, f64, f64); 10] = [
        (once("x").into(), 0.75, 1.5),
        (once("x").speed(4.0).into(), 0.75, 0.375),
        (once("x").speed(-0.5).into(), 0.75, 3.0),
        (once("x").into(), 1.2, 2.0),
        (mixer(SyncMode::Phase).into(), 0.75, 1.5),
        (mixer(SyncMode::Phase).speed(2.0).into(), 2.5, 2.5),
        (Direct::new().child(1.0, "short").child(2.0, "long").into(), 0.75, 2.25),
        ("x".into(), 1.0, 2.0),
        ("x".into(), 2.5, 5.0),
        (Clip::new("x").speed(-1.0).into(), 2.25, 4.5),
    ];
    for (length, (node, share, wanted)) in
        LENGTHS.into_iter().flat_map(|length| cases.clone().map(|case| (length, case)))
    {
        for steps in splits(5.3 * length) {
            let graph = machine([("a", node.clone()), ("b", "x".into())])
                .edge(Edge::new("a", "b").at(Moment::Share(share)));
            let mut solo = Solo::graph(
                graph,
                [ramp("x", 2.0 * length), ramp("short", length), ramp("long", 3.0 * length)],
            );
            assert_near(solo.steps(&steps).events(EventKind::StateEnter, "b")[0].0, wanted * length);
        }
    }
}

#[test]
fn exit_time_with_a_condition_comes_in_each_lap() {
    let edge = Edge::new("a", "b").when(Condition::Is("go".into())).at(Moment::Share(0.75));
    let mut solo = Solo::graph(machine([("a", "x".into()), ("b", "x".into())]).edge(edge), [ramp("x", 2.0)]);
    assert_near(solo.step(3.8).set("go", true).step(3.0).events(EventKind::StateEnter, "b")[0].0, 5.5);
}

/// Joint `a` is the head, and `b` the arm.
fn masked(additive: bool) -> Solo {
    let states = Machine::new()
        .state(State::new("both", "three").mask("upper"))
        .state(State::new("arm", "five").mask("arm"));
    let states = states.state(State::new("all", "five")).state(State::new("none", Node::Empty));
    let graph = ["both", "arm", "all", "none"]
        .iter()
        .fold(states, |graph, to| graph.edge(on(to, "any", to).fade(1.0)));
    let clip = |name| ClipDef::new(name).velocity([0.0, 0.0, 4.0]);
    let clips = ["three", "five"]
        .map(|name| if additive { clip(name).additive(Reference::Rest) } else { clip(name) });
    let def = clips
        .into_iter()
        .fold(RigDef::new().clip(ClipDef::new("one").velocity([0.0, 0.0, 1.0])), RigDef::clip);
    let def =
        def.mask(Mask::new("upper").joint("a", 1.0).joint("b", 1.0)).mask(Mask::new("arm").joint("b", 1.0));
    let def = def.parameter(ParameterDef::new("weight", ParameterType::Float(1.0))).graph("one");
    let def = def.layer(Layer::new("upper", graph).weight("weight").additive(additive));
    Solo::new(&def, &toy([constant("one", 1.0), constant("three", 3.0), constant("five", 5.0)]))
}

#[track_caller]
fn assert_joints(solo: &mut Solo, wanted: [f64; 3]) {
    (0..3).for_each(|joint| assert_near(solo.joint(joint).translation[0], wanted[joint]));
}

#[test]
fn state_has_its_own_mask() {
    for steps in splits(0.5) {
        let mut solo = masked(false);
        assert_joints(solo.step(0.0), [3.0, 3.0, 1.0]);
        assert_joints(solo.fire("arm").steps(&steps), [2.0, 4.0, 1.0]);
        assert_joints(solo.set("weight", 0.5_f32).step(0.0), [1.5, 2.5, 1.0]);
        // The newest slot has a quarter, and the two before it share the rest as 1 to 3.
        solo.set("weight", 1.0_f32).fire("all").step(0.25);
        assert_joints(&mut solo, [0.1875 * 3.0 + 0.5625 + 1.25, 0.1875 * 3.0 + 0.8125 * 5.0, 2.0]);
        assert_joints(solo.step(1.0).fire("none").steps(&steps), [3.0; 3]);
        assert_joints(masked(true).fire("arm").steps(&steps), [2.5, 5.0, 1.0]);
    }
}

#[test]
fn state_mask_counts_in_root_motion_and_at_a_receiver() {
    let mut solo = masked(false);
    assert_near(solo.step(1.0).world().translation[2], 4.0);
    assert_near(solo.fire("arm").steps(&[0.1; 20]).world().translation[2], 4.0 + 2.5 + 1.0);

    let mut def = solo.rig.definition().clone();
    (def.graph, def.layers) = (Some(Node::Empty), Vec::new());
    let rig =
        def.build_on(&toy([constant("one", 1.0), constant("three", 3.0), constant("five", 5.0)])).unwrap();
    let (mut sender, mut receiver) =
        (Sender::new(&mut solo.crowd), Receiver::new(&rig, solo.rig.pose_hash(), 1).unwrap());
    let mut remote = rig.pose_buffer(Space::Local, 1).unwrap();
    solo.fire("both").step(0.4);
    sender.write(&solo.crowd, 0, &[solo.one], |packet| receiver.receive(packet).unwrap()).unwrap();
    receiver.pose(0.0, &mut remote).unwrap();
    assert_eq!(bits(&remote), bits(&solo.pose(Space::Local)));
    assert!((remote.transforms(0)[1].translation[0] - 4.2).abs() < 0.01);
}

fn parsed(text: &str, extension: &str) -> Result<RigDef> {
    let file = tempfile::Builder::new().suffix(extension).tempfile().unwrap();
    std::fs::write(file.path(), text).unwrap();
    RigDef::load(file.path())
}

#[test]
fn bare_name_is_a_clip() {
    let ron = r#"(version: 1, clips: [(name: "node", joint_names: {"base": "over"})], graph: "a \"b\"", layers: [
        (name: "node", node: Machine(
            states: [(name: "over", node: Blend(base: "a", over: Selector(parameter: "node", children: ["b", Clip(clip: "c", name: "d"), Empty, "é"])))],
            edges: [(from: ["over", /* also */ "b", "c"], to: "over"), (from: [ "over" ], to: "base", enter: Share("node"))],
        )),
        (name: "b", node: Direct(sync_markers: ["x", "y"], children: [("base", "a"), (1, Mixer2d(children: [((0, 1), "b")]))])),
    ])"#;
    let json = r#"{"version": 1, "clips": [{"name": "node", "joint_names": {"base": "over"}}], "graph": "a \"b\"", "layers": [
        {"name": "node", "node": {"Machine": {
            "states": [{"name": "over", "node": {"Blend": {"base": "a", "over": {"Selector": {"parameter": "node", "children": ["b", {"Clip": {"clip": "c", "name": "d"}}, "Empty", "é"]}}}}}],
            "edges": [{"from": ["over" , "b", "c"], "to": "over"}, {"from": ["over"], "to": "base", "enter": {"Share": "node"}}]}}},
        {"name": "b", "node": {"Direct": {"sync_markers": ["x", "y"], "children": [["base", "a"], [1, {"Mixer2d": {"children": [[[0, 1], "b"]]}}]]}}}
    ]}"#;
    let selector =
        Selector::new("node").child("b").child(Clip::new("c").name("d")).child(Node::Empty).child("é");
    let states = machine([("over", Blend::new("a", selector).into())])
        .edge(Edge::new("over", "over").also_from("b").also_from("c"))
        .edge(Edge::new("over", "base").enter(Enter::Share("node".into())));
    let direct = Direct::new().sync_markers(vec!["x".into(), "y".into()]).child("base", "a");
    let wanted = RigDef::new()
        .version(1_u32)
        .clip(ClipDef::new("node").joint_names([("base".into(), "over".into())].into()))
        .graph("a \"b\"")
        .layer(Layer::new("node", states))
        .layer(Layer::new("b", direct.child(1.0, Mixer2d::new().child([0.0, 1.0], "b"))));
    assert_eq!(parsed(ron, ".ron").unwrap(), wanted);
    assert_eq!(parsed(json, ".json").unwrap(), wanted);
    for extension in [".ron", ".json"] {
        let long = tempfile::Builder::new().suffix(extension).tempfile().unwrap();
        wanted.save(long.path()).unwrap();
        assert_eq!(RigDef::load(long.path()).unwrap(), wanted);
    }
}

#[test]
fn error_after_a_bare_name_has_its_own_column() {
    let text = "(version: 1,\ngraph: Blend(base: \"é\", over: \"b\", wieght: 1))";
    assert_refused(parsed(text, ".ron"), ErrorKind::Invalid, &[":2:36:", "\"weight\""]);
}

#[test]
fn short_forms_that_are_mistyped_are_refused() {
    let edge = |fields: &str| format!(r#"Machine(edges: [({fields}, to: "a")])"#);
    let cases = [
        (r#"Random(children: ["a", "b"])"#.to_owned(), "its odds, and then its node"),
        (r#"Selector(parameter: "p", children: [(0, "a")])"#.to_owned(), "nodes alone"),
        (edge(r#"from: ["a" "b"]"#), ":1:"),
        (edge(r#"from: "a", at: 0.75"#), "`Share(0.75)`"),
    ];
    for (graph, words) in cases {
        assert_refused(
            parsed(&format!("(version: 1, graph: {graph})"), ".ron"),
            ErrorKind::Invalid,
            &[words],
        );
    }
    let json = r#"{"version": 1, "graph": {"Mixer1d": {"children": ["a"]}}}"#;
    assert_refused(parsed(json, ".json"), ErrorKind::Invalid, &[":1:51:", "its place"]);
    assert_eq!(parsed(r#"(version: 1, graph: "Empty")"#, ".ron").unwrap().graph, Some(Node::Empty));
}

/// How far a foot slides while it is planted, as a share of the travel meanwhile, and of that in the whole cycle.
fn slide(def: &RigDef, asset: &Asset, feet: [&str; 2]) -> [f32; 2] {
    let mut solo = Solo::new(def, asset);
    let (joints, length) =
        (feet.map(|foot| solo.rig.skeleton().find(foot).unwrap()), solo.step(0.0).info("base").length);
    let path: Vec<_> = (0..=240)
        .map(|_| {
            let poses = solo.step(length / 240.0).pose(Space::World);
            (
                joints.map(|joint| Vec3::from(poses.matrices(0)[joint].translation())),
                Vec3::from(solo.world().translation),
            )
        })
        .collect();
    let (mut slid, mut travelled) = (0.0, 0.0);
    for foot in 0..2 {
        let (low, high) = path
            .iter()
            .fold((f32::MAX, f32::MIN), |(low, high), at| (low.min(at.0[foot].y), high.max(at.0[foot].y)));
        let is_planted = |at: &([Vec3; 2], Vec3)| at.0[foot].y < low + 0.03 * (high - low);
        for plant in path.split(|at| !is_planted(at)).filter(|plant| plant.len() > 1) {
            let (first, last) = (plant[0], plant[plant.len() - 1]);
            slid += (last.0[foot] - first.0[foot]).with_y(0.0).length();
            travelled += first.1.distance(last.1);
        }
    }
    [slid / travelled, slid / 2.0 / path[0].1.distance(path[240].1)]
}

fn from_feet(clip: &str, [left, right]: [&str; 2]) -> RigDef {
    let feet = BTreeMap::from([("left".into(), left.into()), ("right".into(), right.into())]);
    RigDef::new().clip(ClipDef::new(clip).foot_plants(feet).velocity_from_feet(true)).graph(clip)
}

#[test]
fn speed_is_read_from_planted_feet() {
    let (asset, known, feet) = (mannequin::asset(), mannequin::clips_def(), ["foot_left", "foot_right"]);
    for clip in ["idle", "walk", "walk_back", "walk_left", "jog_in_place", "run", "run_right"] {
        let velocity = |def: &RigDef| {
            def.clips.iter().find(|own| own.name == clip).unwrap().velocity.unwrap_or_default()
        };
        let found = velocity(from_feet(clip, feet).build_on(&asset).unwrap().definition());
        let [found, wanted] = [found, velocity(&known)].map(glam::DVec3::from);
        assert!(found.distance(wanted) <= 0.03 * wanted.length() + 1e-3, "{clip}: {found} for {wanted}");
    }
    assert!(slide(&from_feet("walk", feet), &asset, ["toe_left", "toe_right"])[0] < 0.05);
    let lacking = RigDef::new().clip(ClipDef::new("walk").velocity_from_feet(true));
    assert_refused(
        lacking.build_on(&asset),
        ErrorKind::Invalid,
        &["clips[0].velocity_from_feet", "`foot_plants`"],
    );

    let library = (
        "gltf/AnimationLibrary_Godot_Standard.gltf",
        ["DEF-foot.L", "DEF-foot.R"],
        ["DEF-toe.L", "DEF-toe.R"],
        &["Walk_Loop", "Walk_Formal_Loop", "Jog_Fwd_Loop", "Sprint_Loop"][..],
    );
    let knight = (
        "gltf/Knight.glb",
        ["foot.l", "foot.r"],
        ["toes.l", "toes.r"],
        &["Walking_A", "Walking_B", "Walking_Backwards", "Running_A"][..],
    );
    for (file, ankles, feet, clips) in [library, knight] {
        let Some(path) = real(file) else { return };
        let asset = Asset::load(path).unwrap();
        for clip in clips {
            let slid = slide(&from_feet(clip, ankles), &asset, feet);
            assert!(slid[1] < 0.05, "{clip}: {slid:?}");
        }
    }
}

#[test]
fn covered_layer_can_be_muted() {
    let marks = MarkerTrack::new().marker(Marker::new("step", 0.5)).region(Region::new("all", 0.0, 1.0));
    let cases = [
        (true, None, 1.0, 1),
        (true, Some("upper"), 1.0, 1),
        (true, Some("arm"), 1.0, 3),
        (true, None, 0.9, 3),
        (false, None, 1.0, 3),
    ];
    for (mutes, mask, weight, steps) in cases {
        let mut upper = Layer::new("action", OneShot::new("go", "roll").fade_in(0.1)).weight(weight);
        upper.mask = mask.map(str::to_owned);
        let def = RigDef::new().clip(ClipDef::new("walk").track(marks.clone()));
        let def = def
            .mask(Mask::new("upper").joint("a", 1.0).joint("b", 1.0))
            .mask(Mask::new("arm").joint("b", 1.0));
        let def = def.layer(Layer::new("walk", "walk").mask("upper").mute_when_covered(mutes)).layer(upper);
        let mut solo = Solo::new(&def, &toy([ramp("walk", 1.0), ramp("roll", 2.0)]));
        assert_eq!(solo.fire("go").steps(&[0.05; 60]).count("step"), steps, "{mask:?} at {weight}");
        assert_eq!(solo.events(EventKind::RegionEnter, "all").len(), if steps == 1 { 2 } else { 1 });
        solo.assert_paired();
    }
}
