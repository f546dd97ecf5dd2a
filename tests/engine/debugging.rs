//! Help with a graph that misbehaves.

use throng::def::*;
use throng::*;

use crate::common::*;
use crate::import::gltf;

#[test]
fn warnings_give_their_line() {
    let text = r#"(
        version: 1, asset: "arm.gltf",
        parameters: [(key: "speed", value: Float(1))],
        graph: Machine(
            states: [
                (name: "a", node: "Swing"),
                (name: "b", node: Clip(clip: "Swing", speed: "Speed")),
                (name: "lost", node: "Swing"),
            ],
            edges: [(from: "a", to: "b", at: End)],
        ),
    )"#;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("arm.gltf"), gltf().to_string()).unwrap();
    std::fs::write(folder.path().join("rig.ron"), text).unwrap();
    let rig = Rig::load(folder.path().join("rig.ron")).unwrap();
    for (line, words) in [(10, "never ends"), (8, "unreachable"), (7, "did you mean \"speed\"")] {
        let warning = rig.warnings().iter().find(|warning| warning.contains(words)).unwrap();
        assert!(warning.contains(&format!("rig.ron:{line}:")), "{warning}");
    }
}

fn fighter() -> Solo {
    let inner = machine([("rise", "x".into()), ("fall", "x".into())]).edge(Edge::new("entry", "fall"));
    let graph = machine([("idle", "x".into()), ("punch", once("x").into()), ("air", inner.into())])
        .edge(
            on("attack", "idle", "punch")
                .when(Condition::Below("speed".into(), 2.0))
                .fade(0.5)
                .interrupt(Interrupt::HigherPriority),
        )
        .edge(on("attack", "punch", "punch").during("window"))
        .edge(Edge::new("punch", "idle").at(Moment::Share(0.9)))
        .edge(Edge::new("idle", "air").when(Condition::Not("grounded".into())))
        .edge(Edge::new("idle", "air").at(Moment::End));
    let def = RigDef::new()
        .clip(ClipDef::new("x").track(MarkerTrack::new().region(Region::new("window", 0.7, 0.8))));
    let def = def.parameter(ParameterDef::new("grounded", ParameterType::Bool(true))).graph(graph);
    Solo::new(&def, &toy([ramp("x", 1.0)]))
}

#[test]
fn edges_are_listed_with_their_conditions() {
    let solo = fighter();
    let edges: Vec<_> =
        solo.rig.edges().map(|edge| format!("{}: {}", edge.name(), edge.terms().join(", "))).collect();
    let wanted = [
        "base: idle -> punch: attack, speed < 2, fade 0.5 s",
        "base: punch -> punch: attack, during window",
        "base: punch -> idle: at 0.9 of the state",
        "base: idle -> air: not grounded",
        "base: idle -> air (2): at the end",
        "base: air/entry -> air/fall: ",
    ];
    assert_eq!(edges, wanted);
}

#[test]
fn crowd_says_which_edge_fired_and_why_another_did_not() {
    let reasons = |solo: &Solo| -> Vec<String> {
        solo.crowd.explain_edges(solo.one).unwrap().into_iter().map(|(_, reason)| reason).collect()
    };
    let mut solo = fighter();
    solo.crowd.watch_edges();
    let idle = [
        "attack is not set, and speed < 2 fails at 3",
        "grounded is true",
        "it fires at the end, but the state loops",
    ];
    assert_eq!(reasons(solo.set("speed", 3.0_f32).step(0.0)), idle);
    assert!(reasons(solo.set("speed", 1.0_f32).fire("attack"))[0].contains("ready"));
    assert!(
        reasons(solo.step(0.1).fire("attack")).iter().all(|reason| reason.contains("may not be interrupted"))
    );
    let punch = ["the state is not in its region window", "it fires at 0.9 of the state, in 0.300 s"];
    assert_eq!(reasons(solo.step(0.5).fire("attack")), punch);

    solo.set("attack", Trigger(false)).set("grounded", false).step(0.5);
    let fired =
        ["base: idle -> punch", "base: punch -> idle", "base: idle -> air", "base: air/entry -> air/fall"];
    assert_eq!(solo.keys(EventKind::Edge), fired);
    assert_near(solo.events(EventKind::Edge, fired[1])[0].0, 0.9);
    assert_eq!(fighter().fire("attack").step(0.1).keys(EventKind::Edge), [""; 0]);
}
