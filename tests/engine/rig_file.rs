use std::path::{Path, PathBuf};

use throng::def::*;
use throng::*;

use crate::common::*;
use crate::import::gltf;

const RIG: &str = r#"// A comment, with (brackets), "quotes" and: colons.
(
    version: 1,
    asset: "assets/arm.gltf",
    clips: [
        (name: "swing", source: "Swing", tracks: [(fps: 10, markers: [(name: "top", time: 5)])]),
    ],
    masks: [(name: "tip", subtrees: {"hand": 1})],
    parameters: [(key: "speed", value: Float(1), smoothing: 0.2)],
    graph: Machine(
        states: [
            (name: "idle", node: Mixer1d(parameter: "speed", sync: Phase, children: [
                (0, Clip(clip: "swing")),
                (2.0, Clip(clip: "swing", speed: -1)), /* backwards */
            ])),
            (name: "hit", node: Clip(clip: "swing", looping: Once)),
        ],
        edges: [
            (from: "idle", to: "hit", when: [Trigger("hit"), Above("speed", 0)], fade: 0.1),
            (from: "hit", to: "idle", at: Marker("top")),
        ],
    ),
)
"#;

fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("assets")).unwrap();
    std::fs::write(folder.path().join("assets/arm.gltf"), gltf().to_string()).unwrap();
    folder
}

fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    std::fs::write(folder.join(name), bytes).unwrap();
    folder.join(name)
}

#[test]
fn file_and_builder_make_the_same_definition() {
    let folder = folder();
    let idle = Mixer1d::new()
        .parameter("speed")
        .sync(SyncMode::Phase)
        .child(0.0, "swing")
        .child(2.0, Clip::new("swing").speed(-1.0));
    let machine = Machine::new().state(State::new("idle", idle)).state(State::new("hit", once("swing")));
    let machine =
        machine.edge(on("hit", "idle", "hit").when(Condition::Above("speed".into(), 0.0)).fade(0.1));
    let built = RigDef::new()
        .version(1_u32)
        .asset(folder.path().join("assets/arm.gltf"))
        .clip(
            ClipDef::new("swing")
                .source("Swing")
                .track(MarkerTrack::new().fps(10.0).marker(Marker::new("top", 5.0))),
        )
        .mask(Mask::new("tip").subtree("hand", 1.0))
        .parameter(ParameterDef::new("speed", ParameterType::Float(1.0)).smoothing(0.2))
        .graph(machine.edge(Edge::new("hit", "idle").at(Moment::Marker("top".into()))));
    let path = write(folder.path(), "rig.ron", RIG);
    assert_eq!(RigDef::load(&path).unwrap(), built);
    assert_eq!(Solo::of(Rig::load(&path).unwrap()).fire("hit").step(0.2).state(), "hit");
    for (def, name) in [
        (&built, "copy.ron"),
        (&built, "copy.JSON"),
        (&mannequin::def().version(1_u32), "game.ron"),
        (&mannequin::def().version(1_u32), "game.json"),
    ] {
        def.save(folder.path().join(name)).unwrap();
        assert_eq!(&RigDef::load(folder.path().join(name)).unwrap(), def);
    }
}

#[test]
fn ordinary_variations_read_the_same() {
    let folder = folder();
    let wanted = RigDef::load(write(folder.path(), "rig.ron", RIG)).unwrap();
    let utf16: Vec<u8> =
        "\u{feff}".encode_utf16().chain(RIG.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{RIG}"),
        RIG.replace('\n', "\r\n"),
        RIG.replace('\n', "\r"),
        RIG.replace("    ", "\t"),
        RIG.replace("assets/", "assets\\\\"),
    ];
    for bytes in texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16, RIG.replace("fade: 0.1", "fade: 1e-1").into_bytes()])
    {
        assert_eq!(RigDef::load(write(folder.path(), "RIG.RON", bytes)).unwrap(), wanted);
    }
}

#[test]
fn errors_give_the_file_the_line_and_the_nearest_name() {
    let folder = folder();
    let cases = [
        ("source: \"Swing\"", "source: \"Swnig\"", 6, "did you mean \"Swing\""),
        ("time: 5", "time: 50", 6, "outside clip"),
        ("{\"hand\"", "{\"hnad\"", 8, "did you mean \"hand\""),
        ("smoothing", "smothing", 9, "did you mean \"smoothing\""),
        ("Mixer1d(", "Mixer1D(", 12, "did you mean \"Mixer1d\""),
        ("\"swing\", speed", "\"swign\", speed", 14, "did you mean \"swing\""),
        ("(2.0, Clip", "(0.0, Clip", 14, "same point"),
        ("speed: -1", "speed: [1]", 14, "expected a number"),
        ("Trigger(\"hit\")", "Is(\"speed\")", 19, "float, not bool"),
        ("to: \"idle\"", "to: \"idel\"", 20, "did you mean \"idle\""),
        ("Marker(\"top\")", "Marker(\"tpo\")", 20, "\"top\""),
        ("arm.gltf", "leg.gltf", 4, "leg.gltf: cannot be read"),
        ("version: 1,", "version: 2, hologram: true,", 3, "later throng"),
        ("version: 1,", "", 2, "`version: 1`"),
    ];
    for (from, to, line, cause) in cases {
        for ending in ["\n", "\r\n"] {
            let error =
                Rig::load(write(folder.path(), "bad.ron", RIG.replace(from, to).replace('\n', ending)))
                    .unwrap_err();
            assert!(
                error.to_string().contains(cause) && error.file().unwrap().ends_with("bad.ron"),
                "{error}"
            );
            assert_eq!(error.line(), Some(line), "{error}");
        }
    }
    RigDef::load(write(folder.path(), "rig.ron", RIG)).unwrap().save(folder.path().join("rig.json")).unwrap();
    let json = std::fs::read_to_string(folder.path().join("rig.json")).unwrap();
    for (from, to) in [
        ("\"to\": \"idle\"", "\"to\": \"idel\""),
        ("\"smoothing\"", "\"smothing\""),
        ("\"parameter\": \"speed\"", "\"parameter\": \"@x\""),
    ] {
        let line = json.lines().position(|line| line.contains(from)).unwrap() + 1;
        assert_eq!(
            Rig::load(write(folder.path(), "bad.json", json.replace(from, to))).unwrap_err().line(),
            Some(line),
            "{to}"
        );
    }
}

#[test]
fn truncated_or_absurd_files_are_errors() {
    let folder = folder();
    for end in (0..RIG.len() - 2).step_by(7) {
        assert!(Rig::load(write(folder.path(), "cut.ron", &RIG[..end])).unwrap_err().line().is_some());
    }
    let deep = format!("(version: 1, graph: {}", "Blend(over: Empty, base: ".repeat(100_000));
    assert_refused(Rig::load(write(folder.path(), "deep.ron", deep)), ErrorKind::Limit, &["nested"]);
    assert_refused(Rig::load(folder.path()), ErrorKind::Io, &["not a plain file"]);
}

#[test]
fn marker_file_adds_tracks_and_owns_its_errors() {
    let folder = folder();
    let rig = write(
        folder.path(),
        "rig.ron",
        RIG.replace("    clips: [", "    marker_file: \"marks.ron\", clips: ["),
    );
    let mut markers = MarkerFile::default();
    markers.clips.insert(
        "swing".into(),
        vec![MarkerTrack::new().marker(Marker::new("whoosh", 0.25).comment("a \"quoted\"\nline"))],
    );
    markers.save(folder.path().join("marks.ron")).unwrap();
    assert_eq!(MarkerFile::load(folder.path().join("marks.ron")).unwrap().clips, markers.clips);
    assert_eq!(Solo::of(Rig::load(&rig).unwrap()).fire("hit").step(0.3).count("whoosh"), 1);
    write(
        folder.path(),
        "marks.ron",
        "(version: 1, clips: {\n\"swing\": [(markers: [\n(name: \"late\", time: 9)])]})",
    );
    assert_refused(Rig::load(&rig), ErrorKind::Invalid, &["marks.ron:3:", "outside clip"]);
    write(folder.path(), "marks.ron", "(version: 1, clips: {\n\"Swnig\": []})");
    assert_refused(Rig::load(&rig), ErrorKind::UnknownName, &["marks.ron:2:", "\"Swing\""]);
}

#[test]
fn clips_come_from_other_files_by_joint_name() {
    let folder = folder();
    let renamed = gltf().to_string().replace("\"arm\"", "\"mixamorig:Arm\"").replace("\"hand\"", "\"paw\"");
    let clip = ClipDef::new("other").file(write(folder.path(), "other.gltf", renamed));
    let def = RigDef::new().asset(folder.path().join("assets/arm.gltf"));
    let own = Solo::of(def.clone().graph("Swing").build().unwrap()).step(0.3).pose(Space::Model);
    let mut partial = Solo::of(def.clone().clip(clip.clone()).build().unwrap());
    assert_eq!(partial.step(0.3).pose(Space::Model).matrices(0)[0], own.matrices(0)[0]);
    assert!(
        partial.rig.warnings()[0].contains("skeleton lacks: paw")
            && partial.rig.warnings()[1].contains("at rest: hand")
    );
    let mut mapped =
        Solo::of(def.clip(clip.joint_names([("paw".into(), "hand".into())].into())).build().unwrap());
    assert!(mapped.rig.warnings().is_empty() && mapped.step(0.3).pose(Space::Model)[..] == own[..]);
}

#[test]
fn clips_can_be_trimmed_and_their_loops_closed() {
    let asset = toy([ramp("x", 4.0)]);
    let mut trimmed = Solo::new(&RigDef::new().clip(ClipDef::new("x").trim([1.0, 2.5])), &asset);
    assert_near(trimmed.step(2.0).value(), 1.5);
    let mut closed = Solo::new(&RigDef::new().clip(ClipDef::new("x").close_loop(1.0)), &asset);
    [(3.0, 3.0), (0.5, 1.5), (0.4999, 0.0003)]
        .into_iter()
        .for_each(|(dt, wanted)| assert_near(closed.step(dt).value(), wanted));
    assert_refused(
        RigDef::new().clip(ClipDef::new("x").trim([3.0, 9.0])).build_on(&asset),
        ErrorKind::Invalid,
        &["clips[0].trim"],
    );
}

#[test]
fn dot_keeps_names_as_text() {
    let machine =
        Machine::new().state(State::new("say \"hi\" \\", "x")).edge(on("a\"b", "any", "say \"hi\" \\"));
    let dot = Solo::graph(machine, [ramp("x", 1.0)]).rig.to_dot();
    assert!(
        dot.contains(r#"[label="say \"hi\" \\"]"#) && dot.contains(r#"n0_any -> n0_0 [label="a\"b"]"#),
        "{dot}"
    );
}

#[test]
fn text_compiles_as_its_file_does() {
    let folder = folder();
    let from_file = Rig::load(write(folder.path(), "rig.ron", RIG)).unwrap();
    assert_eq!(Rig::from_text(RIG, folder.path()).unwrap().to_baked(), from_file.to_baked());
    let error = Rig::from_text(&RIG.replace("to: \"hit\"", "to: \"hti\""), folder.path()).unwrap_err();
    assert_eq!((error.kind(), error.line()), (ErrorKind::UnknownName, Some(19)), "{error}");
}

#[test]
fn asset_loads_as_a_rig_whose_parameter_picks_the_clip() {
    let (folder, mut twice) = (folder(), gltf());
    twice["animations"] = serde_json::json!([twice["animations"][0], twice["animations"][0]]);
    let rig = Rig::load(write(folder.path(), "twice.gltf", twice.to_string())).unwrap();
    assert_eq!(rig.clips().map(|(_, clip)| clip.name()).collect::<Vec<_>>(), ["Swing", "#1"]);
    let mut crowd = Crowd::new(&rig);
    let one = crowd.spawn().unwrap();
    crowd.set_by_key(one, "clip", 1).unwrap();
    crowd.step(0.5).unwrap();
    let second = rig.find_clip("#1").unwrap();
    assert!(matches!(crowd.recipe(one).unwrap()[..], [Task::Sample { clip, .. }] if clip == second));
}

#[test]
fn asset_of_many_clips_can_pick_any() {
    let (folder, mut many) = (folder(), gltf());
    many["animations"] = vec![many["animations"][0].clone(); 500].into();
    let mut solo = Solo::of(Rig::load(write(folder.path(), "many.gltf", many.to_string())).unwrap());
    for index in [400, 499] {
        let wanted = solo.rig.find_clip(&format!("#{index}")).unwrap();
        solo.set("clip", index).step(0.5);
        assert!(
            matches!(solo.crowd.recipe(solo.one).unwrap()[..], [Task::Sample { clip, .. }] if clip == wanted)
        );
    }
}

#[test]
fn likely_slips_get_advice() {
    let folder = folder();
    let edited = |from: &str, to: &str| Rig::from_text(&RIG.replace(from, to), folder.path());
    let warnings = edited("Above(\"speed\"", "Above(\"spede\"").unwrap().warnings().join("");
    assert!(warnings.contains("\"spede\" is not declared; did you mean \"speed\""), "{warnings}");
    for declared in ["SPEED", " speed ", "Speed", "spe_ed"] {
        let def = RigDef::new().parameter(ParameterDef::new(declared, ParameterType::Float(0.0)));
        let rig = def.graph(Clip::new("x").speed("speed")).build_on(&toy([ramp("x", 1.0)])).unwrap();
        assert!(rig.warnings().concat().contains(&format!("did you mean {declared:?}")), "{declared}");
    }
    for (text, line) in [
        ("// A rig.\n{}", 1),
        ("\n/* A rig. */ {}", 2),
        ("# A rig.\n{}", 1),
        ("{\"version\": 1, // one\n}", 1),
    ] {
        let error = Rig::from_text(text, ".").unwrap_err();
        assert!(error.to_string().contains("JSON has no comments") && error.line() == Some(line), "{error}");
    }
    assert!(edited("Above(\"speed\"", "Above(\"speey\"").unwrap().warnings().is_empty());
    assert_refused(
        edited("Clip(clip: \"swing\")", "Clip(\"swing\")"),
        ErrorKind::Invalid,
        &[":13:", "Clip(clip:"],
    );
}
