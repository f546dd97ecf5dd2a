//! Rig files that extend others, and that take whole files and folders of clips.

use std::path::Path;

use glam::{Quat, Vec3};
use throng::def::*;
use throng::*;

use crate::bodies::*;
use crate::common::*;

const BASE: &str = r#"(
    version: 1,
    asset: "hero.gltf",
    marker_file: "marks.ron",
    clips: [
        (name: "walk", foot_plants: {"left": "foot_left", "right": "foot_right"}, velocity_from_feet: true),
        (name: "hop", source: "jump", looping: Once, root_motion: (joint: "root")),
    ],
    masks: [(name: "upper", subtrees: {"upper_chest": 1, "hand_left": 0})],
    parameters: [(key: "speed", value: Float(1), smoothing: 0.2)],
    graph: Machine(
        states: [(name: "go", node: Mixer1d(parameter: "speed", children: [(0, "idle"), (1, "walk")])), (name: "hop", node: "hop")],
        edges: [(from: "go", to: "hop", when: [Trigger("hop")], fade: 0.1), (from: "hop", to: "go", at: End)],
    ),
    layers: [(name: "arms", mask: "upper", node: OneShot(trigger: "wave", node: "wave"))],
)"#;

/// The built-in body in other names, axes and units, with no clips.
fn stranger() -> Asset {
    let mut joints = joints_of(&with_other_axes(&with_arms_out(60.0), 4, 50.0));
    for (name, ..) in &mut joints {
        *name = format!("{}.{}", name.replace("root", "base").replace("upper_chest", "spine2"), "001");
    }
    body(&joints)
}

fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    save(folder.path(), "shared/hero.gltf", gltf_of(&mannequin::asset()));
    save(folder.path(), "shared/base.ron", BASE);
    save(
        folder.path(),
        "shared/marks.ron",
        r#"(version: 1, clips: {"wave": [(markers: [(name: "hello", time: 0.5)])]})"#,
    );
    save(folder.path(), "stranger.gltf", gltf_of(&stranger()));
    folder
}

fn load(folder: &Path, fields: &str) -> Result<Rig> {
    Rig::load(save(folder, "rig.ron", format!("(\n version: 1,\n {fields}\n)")))
}

fn clip_names(rig: &Rig) -> Vec<&str> {
    rig.clips().map(|(_, clip)| clip.name()).collect()
}

fn play(rig: &Rig) -> (Vec<(f64, EventKind, String)>, Solo) {
    let mut solo = Solo::of(rig.clone());
    solo.steps(&[0.13; 12]).fire("hop").steps(&[0.07; 30]).fire("wave").steps(&[0.1; 8]);
    let heard = solo
        .heard
        .iter()
        .map(|(time, event)| (*time, event.kind, solo.crowd.event_name(event.key).to_owned()));
    (heard.collect(), solo)
}

#[test]
fn two_bodies_share_one_rig_file() {
    let folder = folder();
    let base = Rig::load(folder.path().join("shared/base.ron")).unwrap();
    let other = load(folder.path(), r#"extends: "shared/base.ron", asset: "stranger.gltf""#).unwrap();
    let built = RigDef::new().extends(folder.path().join("shared/base.ron")).build_on(&stranger()).unwrap();
    let (events, mut hero) = play(&base);
    assert!(
        events.iter().any(|event| event.2 == "hello") && events.iter().any(|event| event.2 == "footstep")
    );
    for rig in
        [other.definition().build().unwrap(), Rig::from_baked(&other.to_baked()).unwrap(), built, other]
    {
        assert_eq!(rig.warnings(), [""; 0]);
        assert!(rig.parameters().eq(base.parameters()));
        assert!(rig.states().map(|state| state.2).eq(base.states().map(|state| state.2)));
        let (heard, mut solo) = play(&rig);
        assert_eq!(heard, events);
        assert!(
            Vec3::from(solo.world().translation).distance(Vec3::from(hero.world().translation) * 50.0) < 0.1
        );
        // It is waving, through the mask, as it walks.
        let poses = [hero.pose(Space::Model), solo.pose(Space::Model)];
        let parts = [&base, &rig].map(|rig| rig.find_humanoid().unwrap());
        for ((part, own), (_, other)) in parts[0].parts().zip(parts[1].parts()) {
            let [own, other] = [poses[0].matrices(0)[own], poses[1].matrices(0)[other]]
                .map(|joint| Vec3::from(joint.translation()));
            assert!(own.distance(other / 50.0) < 0.01, "{part}");
        }
    }
    assert_eq!(load(folder.path(), r#"extends: "shared/base.ron""#).unwrap().pose_hash(), base.pose_hash());
}

#[test]
fn real_bodies_share_the_knights_rig() {
    let Some(root) = real("") else { return };
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(root.join(KNIGHT), folder.path().join("Knight.glb")).unwrap();
    let knight = save(folder.path(), "knight.ron", include_str!("../../examples/rigs/knight.ron"));
    let base = Rig::load(&knight).unwrap();
    for body in [AVATAR, "gltf/CesiumMan.glb", "gltf/GodotRobot.glb"] {
        let rig = RigDef::new().extends(&knight).asset(root.join(body)).build().unwrap();
        assert_eq!(markers(&rig, "Running_A"), markers(&base, "Running_A"));
        assert_eq!(clip_names(&rig), clip_names(&base));
    }
}

#[test]
fn what_has_the_same_name_is_replaced() {
    let folder = folder();
    let fields = r#"extends: "shared/base.ron",
        clips: [(name: "hop", source: "flinch", looping: Once), (name: "extra", source: "run")],
        parameters: [(key: "mood", value: Int(2)), (key: "speed", value: Float(0))],
        layers: [(name: "arms", node: Empty)]"#;
    save(folder.path(), "middle.ron", format!("(version: 1, {fields})"));
    let rig =
        Rig::load(save(folder.path(), "top.json", r#"{"version": 1, "extends": "middle.ron", "scale": 2}"#))
            .unwrap();
    assert_eq!(clip_names(&rig), ["walk", "hop", "extra", "wave", "idle"]);
    assert_near(rig.clip(rig.find_clip("hop").unwrap()).unwrap().length(), 0.6);
    let parameters: Vec<_> =
        rig.parameters().map(|parameter| (parameter.key.as_str(), parameter.value)).collect();
    assert_eq!(
        parameters,
        [
            ("speed", ParameterType::Float(0.0)),
            ("mood", ParameterType::Int(2)),
            ("hop", ParameterType::Trigger)
        ]
    );
    assert_eq!((rig.layers().len(), &rig.definition().scale), (2, &Some(2.0.into())));
}

#[test]
fn a_body_keeps_its_own_clips_and_the_same_bones_are_copied() {
    let (folder, mut twin) = (folder(), mannequin::asset());
    twin.clips = vec![RawClip::new(
        "idle",
        vec![track(
            Target::Rotation(6),
            &[0.0, 5.0],
            [Quat::IDENTITY, Quat::from_rotation_y(1.0)].map(<[f32; 4]>::from).as_flattened(),
        )],
    )];
    save(folder.path(), "twin.gltf", gltf_of(&twin));
    let def = RigDef::new().extends(folder.path().join("shared/base.ron"));
    let rig = def.build_on(&twin).unwrap();
    assert_near(rig.clip(rig.find_clip("idle").unwrap()).unwrap().length(), 5.0);
    assert!(
        rig.definition()
            .clips
            .iter()
            .all(|clip| clip.retarget.is_none() && clip.file.is_some() == (clip.name != "idle"))
    );
    // One with every clip needs nothing of the old asset.
    std::fs::remove_file(folder.path().join("shared/hero.gltf")).unwrap();
    assert!(def.build_on(&mannequin::asset()).is_ok());
    assert_refused(def.build_on(&twin), ErrorKind::Io, &["extends: ", "hero.gltf"]);
}

#[test]
fn faults_are_traced_to_their_own_file() {
    let folder = folder();
    let refused = |base: String, fields: &str, words: &[&str]| {
        save(folder.path(), "shared/base.ron", base);
        let message =
            load(folder.path(), &format!("extends: \"shared/base.ron\",\n{fields}")).unwrap_err().to_string();
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    };
    refused(
        BASE.replace("\"jump\"", "\"jupm\""),
        "",
        &["base.ron:7:", "clips[1].source", "did you mean \"jump\""],
    );
    refused(
        BASE.replace("\"idle\"", "\"idel\""),
        "asset: \"stranger.gltf\"",
        &["base.ron:12:", "did you mean \"idle\""],
    );
    refused(BASE.replace("version: 1", "version: 1, colour: 3"), "", &["base.ron:2:", "colour"]);
    refused(BASE.replace("marks.ron", "lost.ron"), "", &["base.ron:4:", "lost.ron"]);
    refused(
        BASE.into(),
        "masks: [(name: \"more\", joints: {\"nek\": 1})]",
        &["rig.ron:4:", "masks[0].joints", "\"neck\""],
    );
    assert_refused(
        load(folder.path(), r#"extends: "none.ron""#),
        ErrorKind::Io,
        &["rig.ron:3:", "extends: ", "none.ron"],
    );
    assert_refused(
        load(folder.path(), r#"extends: "stranger.gltf""#),
        ErrorKind::Invalid,
        &["cannot be extended"],
    );

    save(folder.path(), "shared/base.ron", BASE.replace("looping: Once, ", ""));
    let rig = load(folder.path(), r#"extends: "shared/base.ron""#).unwrap();
    assert!(
        rig.warnings()[0].contains("base.ron:13:") && rig.warnings()[0].contains("never ends"),
        "{:?}",
        rig.warnings()
    );
}

#[test]
fn ring_of_files_is_refused() {
    let folder = folder();
    save(folder.path(), "shared/a.ron", r#"(version: 1, extends: "b.ron")"#);
    save(folder.path(), "shared/b.ron", "(version: 1,\nextends: \"../rig.ron\")");
    assert_refused(
        load(folder.path(), r#"extends: "shared/a.ron""#),
        ErrorKind::Invalid,
        &["b.ron:2:", "in a ring", "a.ron -> "],
    );
    assert_refused(
        load(folder.path(), r#"extends: "./rig.ron""#),
        ErrorKind::Invalid,
        &["rig.ron:3:", "in a ring"],
    );
    for depth in 0..=limits::EXTENDS {
        save(folder.path(), &format!("{depth}.ron"), format!("(version: 1, extends: \"{}.ron\")", depth + 1));
    }
    assert_refused(load(folder.path(), r#"extends: "0.ron""#), ErrorKind::Limit, &["32 deep"]);
}

#[test]
fn rig_takes_every_clip_of_a_file_or_a_folder() {
    let folder = folder();
    let with = |names: &[(usize, &str)]| {
        let mut asset = mannequin::asset();
        let own = std::mem::take(&mut asset.clips);
        asset.clips =
            names.iter().map(|&(clip, name)| RawClip::new(name, own[clip].tracks.clone())).collect();
        gltf_of(&asset)
    };
    save(folder.path(), "takes/Walking.GLTF", with(&[(0, "mixamo.com")]));
    save(folder.path(), "takes/Run fast.gltf", with(&[(4, "mixamo.com")]));
    save(folder.path(), "takes/pack.gltf", with(&[(1, "back"), (2, "left")]));
    save(folder.path(), "takes/body.gltf", with(&[]));
    for other in ["takes/._Walking.GLTF", "takes/notes.txt", "empty/notes.txt"] {
        save(folder.path(), other, "no asset");
    }
    let set = r#"asset: "stranger.gltf", clip_sets: [(file: "takes", retarget: Humanoid)"#;
    let rig = load(folder.path(), &format!(r#"{set}, (file: "takes/pack.gltf", prefix: "p_", retarget: Humanoid)],
        clips: [(name: "Walking", foot_plants: {{"left": "left_foot"}}), (name: "right", source: "pack/left", mirror: true)]"#)).unwrap();
    assert_eq!(
        clip_names(&rig),
        ["Walking", "right", "Run fast", "pack/back", "pack/left", "p_back", "p_left"]
    );
    assert_eq!((markers(&rig, "Walking").len(), rig.warnings().len()), (1, 0));
    assert_eq!(rig.definition().build().unwrap().pose_hash(), rig.pose_hash());

    let twice = load(folder.path(), &format!(r#"{set}, (file: "takes/", retarget: Humanoid)]"#)).unwrap();
    assert!(twice.warnings()[0].contains("clip_sets[1]") && twice.warnings()[0].contains("Walking"));
    assert_refused(
        load(folder.path(), &format!(r#"{set}, (file: "empty")]"#)),
        ErrorKind::Invalid,
        &["clip_sets[1].file", "no file that ends in"],
    );
    assert_refused(
        load(folder.path(), &format!(r#"{set}, (file: "stranger.gltf")]"#)),
        ErrorKind::Invalid,
        &["has no clips"],
    );
    save(folder.path(), "takes/door.gltf", gltf_of(&toy([ramp("open", 1.0)])));
    let with_door = load(folder.path(), &format!("{set}]")).unwrap();
    assert!(with_door.clips().len() == 4 && with_door.warnings()[0].contains("door.gltf was left out"));
    let unmirrored = r#"], clips: [(name: "a", source: "Walking"), (name: "b", source: "a")]"#;
    assert_refused(
        load(folder.path(), &format!("{set}{unmirrored}")),
        ErrorKind::UnknownName,
        &["only with `mirror`"],
    );
    save(folder.path(), "takes/broken.glb", "glTF");
    assert_refused(
        load(folder.path(), &format!("{set}]")),
        ErrorKind::Invalid,
        &["rig.ron:3:", "clip_sets[0].file", "broken.glb"],
    );
}

#[test]
fn any_humanoid_gets_the_built_in_locomotion() {
    let folder = folder();
    let backwards = bent(&stranger(), "Armature.001", Quat::from_rotation_y(std::f32::consts::PI));
    let by_file = load(folder.path(), r#"extends: "@mannequin", asset: "stranger.gltf""#).unwrap();
    for rig in [mannequin::build_on(&mannequin::def(), &backwards).unwrap(), by_file] {
        assert!(rig.parameters().eq(game_rig().parameters()) && rig.warnings().is_empty());
        let mut solo = Solo::of(rig);
        let speed = solo.crowd.parameter("speed").unwrap();
        solo.crowd.snap(solo.one, speed, 1.4_f32).unwrap();
        solo.fire("wave").steps(&[0.1; 18]);
        assert!(Vec3::from(solo.world().translation).distance(Vec3::Z * 1.4 * 1.8 * 50.0) < 0.5);
        assert_eq!(solo.count("footstep"), 4);
    }
    assert_eq!(Rig::load(folder.path().join("stranger.gltf")).unwrap().clips().len(), 0);
    assert_refused(mannequin::build_on(&mannequin::def(), &toy([])), ErrorKind::Invalid, &["not a humanoid"]);
}

#[test]
fn clips_that_go_by_no_name_are_still_found() {
    let (folder, mut one) = (folder(), mannequin::asset());
    one.clips = vec![RawClip::new("", one.clips[2].tracks.clone())];
    save(folder.path(), "step.gltf", gltf_of(&one));
    let steps = r#"asset: "stranger.gltf", clips: [
        (name: "left", file: "step.gltf", retarget: Humanoid, velocity: (1, 0, 0)), (name: "right", source: "left", mirror: true),
    ]"#;
    let rig = load(folder.path(), steps).unwrap();
    assert_near(travel(&rig, "right").translation[0], -f64::from(travel(&rig, "left").translation[0]));
    assert_eq!(rig.definition().build().unwrap().pose_hash(), rig.pose_hash());

    // The old asset's unnamed first clip does not hide the new one's first, and its later ones go by number.
    let base = save(
        folder.path(),
        "step.ron",
        r#"(version: 1, asset: "step.gltf", masks: [(name: "m", joints: {"hips": 1})])"#,
    );
    let mut body = stranger();
    body.clips = vec![RawClip::new("still", vec![]), ramp("nod", 3.0), ramp("", 0.0)];
    let rig = RigDef::new().extends(base).graph("still").build_on(&body).unwrap();
    assert_eq!(rig.clips().map(|(_, clip)| clip.length()).collect::<Vec<_>>(), [0.0]);
    let numbered = RigDef::new().extends("@mannequin").graph("#4").build_on(&body).unwrap();
    assert_near(numbered.clip(numbered.find_clip("#4").unwrap()).unwrap().length(), 0.7);
    // With no graph, a set's first clip plays, and not the asset's first that moves.
    let set = ClipSet::new(folder.path().join("step.gltf")).retarget(Retarget::Humanoid);
    assert_eq!(clip_names(&RigDef::new().clip_set(set).build_on(&body).unwrap()), ["step"]);
}
