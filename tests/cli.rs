//! The command line, run as a user would.

mod common;
#[path = "common/fbx_text.rs"]
mod fbx_text;
#[path = "common/flag.rs"]
mod flag;

use std::path::Path;
use std::process::{Command, Output};

use fbx_text::{Fbx, curve};
use serde_json::Value;

const FIGURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen/figure.gltf");
const RIG: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen/rig.ron");

/// `arguments` are split at spaces, but for the file.
fn throng(folder: &Path, command: &str, file: Option<&str>, arguments: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_throng"))
        .current_dir(folder)
        .arg(command)
        .args(file)
        .args(arguments.split_whitespace())
        .output()
        .unwrap()
}

fn lines(folder: &Path, command: &str, file: Option<&str>, arguments: &str) -> Vec<Value> {
    let output = throng(folder, command, file, &format!("{arguments} --json"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn json(command: &str, file: Option<&str>, arguments: &str) -> Value {
    lines(Path::new("."), command, file, arguments).remove(0)
}

#[test]
fn bench_reports_its_keys_and_one_checksum() {
    for workload in
        ["single", "blend2", "ik", "unweighted", "game", "varied", "mixed", "million", "drawn", "blend"]
    {
        let run = |more: &str| {
            json("bench", None, &format!("--workload {workload} --characters 600 --frames 2 {more}"))
        };
        let report = run("--threads 1");
        assert_eq!(
            (&report["characters"], &report["joints"], &report["frames"]),
            (&600.into(), &53.into(), &2.into())
        );
        assert!(["min", "median", "p99"].iter().all(|key| report["ns_per_character"][key].is_f64()));
        assert!(
            ["parameters", "time", "sampling", "blending", "hierarchy"]
                .iter()
                .all(|key| report["phase_ns_per_character"][key].is_f64())
        );
        assert_eq!(report["checksum"], run("--threads 2 --simd portable")["checksum"]);
        assert!(
            workload != "blend2"
                || (report["samples_per_character"] == 2.0
                    && report["checksum"] != run("--seed 2")["checksum"])
        );
    }
    for simd in [throng::Simd::Portable, throng::Simd::Avx2, throng::Simd::Avx512] {
        if simd.is_available() {
            assert_eq!(
                json("bench", None, &format!("--characters 9 --frames 1 --simd {}", simd.name()))["simd"],
                simd.name()
            );
        }
    }
    let game = json("bench", None, "--workload game --characters 600 --frames 2 --wire");
    assert!(
        game["samples_per_character"].as_f64() >= Some(4.0)
            && game["wire_bytes_per_character"]["mean"].as_f64().unwrap() <= 28.0
    );
    let [busy, idle] = ["mean", "idle"].map(|key| game["packet_bytes_per_character"][key].as_f64().unwrap());
    assert!(2.0 < idle && idle <= 6.0 && idle < busy && busy <= 20.0, "{busy} and {idle} bytes");
    [0, 1, 7, 9].iter().for_each(|count| {
        assert_eq!(
            json("bench", None, &format!("--characters {count} --frames 1 --wire"))["characters"],
            *count
        )
    });
}

#[test]
fn bench_times_the_graph_of_a_rig_file_or_a_baked_rig() {
    let folder = tempfile::tempdir().unwrap();
    let run = |file: &str, more: &str| {
        let arguments = format!("--workload rig --characters 200 --frames 2 {more}");
        lines(folder.path(), "bench", Some(file), &arguments).remove(0)
    };
    let (report, game) =
        (run(RIG, "--threads 1"), json("bench", None, "--workload game --characters 9 --frames 1"));
    assert!(report.as_object().unwrap().keys().eq(game.as_object().unwrap().keys()));
    assert!(report["joints"] != game["joints"] && report["state_bytes_per_character"].as_f64() > Some(0.0));
    assert!(throng(folder.path(), "bake", Some(RIG), "-o baked.throng").status.success());
    assert_eq!(report["checksum"], run("baked.throng", "--threads 2 --simd portable")["checksum"]);
    assert_ne!(report["checksum"], run(RIG, "--seed 2")["checksum"]);
}

#[test]
fn bench_sweeps_to_csv_and_svg() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = "--workload blend --characters 64,128 --threads 1,2 --depth 1,3 --frames 2 --csv runs.csv --svg runs.svg";
    assert_eq!(lines(folder.path(), "bench", None, arguments)[0]["runs"].as_array().unwrap().len(), 8);
    let [csv, svg] =
        ["runs.csv", "runs.svg"].map(|name| std::fs::read_to_string(folder.path().join(name)).unwrap());
    assert!(
        csv.lines().count() == 9 && csv.starts_with("workload,") && svg.matches("<polyline").count() == 4
    );
}

#[test]
fn pose_clamps_time_and_lists_joints_and_skins() {
    let report = json("pose", Some(FIGURE), "--clip run --time -1,0,0.7,9");
    let samples = report["samples"].as_array().unwrap();
    assert!(
        samples[0]["joints"] == samples[1]["joints"]
            && samples[2]["joints"] == samples[3]["joints"]
            && samples[1]["joints"] != samples[2]["joints"]
    );
    assert_eq!(
        (&samples[0]["clip_index"], &samples[0]["joints"][3]["name"], &samples[0]["joints"][3]["node"]),
        (&1.into(), &"head".into(), &3.into())
    );
    assert_eq!(samples[0]["skins"][0].as_array().unwrap().len(), 10);
}

#[test]
fn inspect_shows_who_uses_each_parameter() {
    let report = json("inspect", Some(RIG), "");
    assert_eq!(report["parameters"][1]["used_by"].as_array().unwrap().len(), 2);
    assert!(throng(Path::new("."), "inspect", Some(RIG), "--dot").stdout.starts_with(b"digraph"));
}

#[test]
fn inspect_says_how_far_a_clip_turns() {
    let folder = tempfile::tempdir().unwrap();
    let skeleton =
        "HIERARCHY\nROOT hips\n{\nOFFSET 0 1 0\nCHANNELS 1 Yrotation\nEnd Site\n{\nOFFSET 0 1 0\n}\n}";
    let motion = "MOTION\nFrames: 3\nFrame Time: 0.5\n0\n20\n40";
    std::fs::write(folder.path().join("turn.bvh"), format!("{skeleton}\n{motion}\n")).unwrap();
    let clip = r#"(name: "turn", root_motion: (joint: "hips", yaw: true))"#;
    let rig = format!(r#"(version: 1, asset: "turn.bvh", clips: [{clip}])"#);
    std::fs::write(folder.path().join("rig.ron"), rig).unwrap();
    let output = throng(folder.path(), "inspect", Some("rig.ron"), "");
    assert!(String::from_utf8_lossy(&output.stdout).contains("turns 40 degrees"), "{output:?}");
}

#[test]
fn run_follows_its_script() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("script"),
        "\u{feff}# a comment\r\n0 speed 1.4\r\n\r\n0.5\tjump for 1\r\n",
    )
    .unwrap();
    let frames = lines(
        folder.path(),
        "run",
        None,
        "--script script --characters 2 --show 0,1 --frames 45 --every 45 --joints head",
    );
    let states: Vec<&Value> = frames.iter().map(|frame| &frame["layers"][0]["slots"][0]["state"]).collect();
    assert_eq!(states, ["locomotion", "jump"]);
    assert!(
        frames[0]["world"]["translation"][2].as_f64() > Some(0.3) && frames[0]["joints"][0]["name"] == "head"
    );
}

#[test]
fn render_draws_pictures_that_move() {
    let folder = tempfile::tempdir().unwrap();
    let runs = ["-o a.png --clip run", "-o b.png --clip run --time 0.2", "-o c.gif --frames 2"];
    for arguments in
        runs.map(|run| format!("{run} --skeleton")).into_iter().chain(["-o d.gif --frames 2".into()])
    {
        assert!(
            throng(folder.path(), "render", None, &format!("{arguments} --size 200x120 --characters 4"))
                .status
                .success()
        );
    }
    let [a, b] =
        ["a.png", "b.png"].map(|name| tiny_skia::Pixmap::load_png(folder.path().join(name)).unwrap());
    assert!(a != b && a.pixels().iter().filter(|pixel| pixel.red() > 120).count() > 50);
    assert!(std::fs::read(folder.path().join("c.gif")).unwrap().starts_with(b"GIF89a"));
}

#[test]
fn frames_fill_a_sheet_to_its_edges() {
    let folder = tempfile::tempdir().unwrap();
    // Neither side divides by its tiles; and four frames on the tall sheet need only two rows.
    for arguments in ["--frames 10 --size 204x121", "--frames 4 --size 60x161"] {
        assert!(throng(folder.path(), "render", None, arguments).status.success());
        let sheet = tiny_skia::Pixmap::load_png(folder.path().join("crowd.png")).unwrap();
        assert!(sheet.pixels().last().unwrap().green() > 20, "{arguments}");
    }
}

/// For red, green, blue and magenta: how many pixels of the picture are so, and their mean place.
fn patches(document: &Value, arguments: &str) -> ([(usize, glam::Vec2); 4], String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("flag.gltf"), document.to_string()).unwrap();
    let output = throng(
        folder.path(),
        "render",
        Some("flag.gltf"),
        &format!("--characters 1 --size 100x100 {arguments}"),
    );
    assert!(output.status.success(), "{output:?}");
    let picture = tiny_skia::Pixmap::load_png(folder.path().join("crowd.png")).unwrap();
    let patches = [flag::RED, flag::GREEN, flag::BLUE, flag::CLEAR].map(|colour| {
        let is_like =
            |pixel: &[u8; 4]| (0..3).all(|i| if colour[i] > 0 { pixel[i] > 90 } else { pixel[i] < 30 });
        let like = picture.data().as_chunks().0.iter().zip(0..).filter(|(pixel, _)| is_like(pixel));
        let places: Vec<_> =
            like.map(|(_, index)| glam::vec2((index % 100) as f32, (index / 100) as f32)).collect();
        (places.len(), places.iter().sum::<glam::Vec2>() / places.len() as f32)
    });
    (patches, String::from_utf8(output.stderr).unwrap())
}

#[test]
fn render_draws_textures_cut_outs_and_morphs() {
    let mut document = flag::gltf();
    let [red, green, blue, cut_out] = patches(&document, "--angle 0").0;
    assert!([red, green, blue].iter().all(|patch| patch.0 > 500) && cut_out.0 == 0, "{red:?} {cut_out:?}");
    assert!(green.1.x > red.1.x + 20.0 && blue.1.y > red.1.y + 20.0);
    let [red_behind, green_behind, ..] = patches(&document, "--angle 180").0;
    assert!(green_behind.1.x < red_behind.1.x - 20.0);
    let [red_blown, green_blown, ..] = patches(&document, "--angle 0 --time 0.9").0;
    // All of the green is stretched by 1.9, and half of the red.
    assert!(green_blown.0 as f32 / red_blown.0 as f32 > 1.25 * green.0 as f32 / red.0 as f32);
    assert_eq!(patches(&document, "--skeleton").0[0].0, 0);

    document["materials"][0] =
        serde_json::json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}});
    assert!(patches(&document, "--angle 0").0[3].0 > 500);
    assert_eq!(patches(&document, "--angle 180").0[0].0, 0);
    document["images"][0]["uri"] = flag::uri(&flag::png()[..45]);
    let (plain, warnings) = patches(&document, "--angle 0");
    assert!(plain[0].0 == 0 && warnings.contains("warning: image \"cloth\" cannot be decoded"), "{warnings}");
}

#[test]
fn export_writes_a_crowd_that_stands_apart_and_moves() {
    let folder = tempfile::tempdir().unwrap();
    let told = throng(folder.path(), "export", None, "--clip run --characters 4 --frames 10 --fps 20").stderr;
    assert!(String::from_utf8(told).unwrap().starts_with("4 characters and 10 frames make about"));
    let report = &lines(folder.path(), "export", Some(RIG), "--characters 2 --frames 3 -o rig.glb")[0];
    assert_eq!(report["bytes"], folder.path().join("rig.glb").metadata().unwrap().len());

    let asset = throng::Asset::load(folder.path().join("crowd.glb")).unwrap();
    let paths = [0, 1, 2, 3].map(|row| {
        let target = throng::Target::Translation(asset.skeleton.find(&format!("character {row}")).unwrap());
        asset.clips[0].tracks.iter().find(|track| *track.target() == target).unwrap().values()
    });
    assert_eq!((asset.clips[0].length, asset.meshes.len()), (0.45, 16));
    assert!(
        paths[1][0] > paths[0][0] + 1.0
            && paths[2][2] < paths[0][2] - 1.0
            && paths[0][29] > paths[0][2] + 1.5
    );

    let before = std::fs::read(folder.path().join("crowd.glb")).unwrap();
    for (file, arguments, cause) in
        [(Some("crowd.glb"), "", "is an input"), (None, "--characters 100000", "GB that a GLB holds")]
    {
        let output = throng(folder.path(), "export", file, arguments);
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause),
            "{output:?}"
        );
    }
    assert!(std::fs::read(folder.path().join("crowd.glb")).unwrap() == before);
}

#[test]
fn output_never_takes_the_place_of_what_a_rig_is_made_of() {
    let (folder, mut document) = (tempfile::tempdir().unwrap(), flag::gltf());
    document["images"][0]["uri"] = "flag.png".into();
    let rig = r#"(version: 1, asset: "flag.gltf", clip_sets: [(file: "clips.glb")])"#;
    let text = document.to_string();
    let files = [
        ("flag.gltf", text.as_bytes()),
        ("clips.glb", text.as_bytes()),
        ("flag.png", &flag::png()),
        ("flag.ron", rig.as_bytes()),
    ];
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    let cases = [
        ("export", "-o clips.glb", "is an input"),
        ("render", "-o flag.png", "is an input"),
        ("export", "--clip Gsut", "did you mean"),
    ];
    for (command, arguments, cause) in cases {
        let output = throng(folder.path(), command, Some("flag.ron"), arguments);
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
    assert!(files.iter().all(|(name, bytes)| std::fs::read(folder.path().join(name)).unwrap() == *bytes));
}

#[test]
fn bake_can_leave_out_images_and_meshes() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("flag.gltf"), flag::gltf().to_string()).unwrap();
    for (arguments, counts) in [("", [1, 1]), ("--no-images", [1, 0]), ("--no-meshes", [0, 0])] {
        lines(folder.path(), "bake", Some("flag.gltf"), arguments);
        let baked = &lines(folder.path(), "inspect", Some("flag.throng"), "")[0];
        assert_eq!(["meshes", "images"].map(|key| baked[key].as_array().unwrap().len()), counts);
    }
}

#[test]
fn humanoid_with_no_clips_walks_and_shows_its_parts() {
    let folder = tempfile::tempdir().unwrap();
    let body = throng::mannequin::asset().skeleton;
    let nodes = body.joints().iter().enumerate().map(|(index, joint)| {
        let children: Vec<usize> =
            (0..53).filter(|&child| body.joints()[child].parent == Some(index)).collect();
        serde_json::json!({"name": joint.name, "translation": joint.rest.translation, "children": children})
    });
    let gltf = serde_json::json!({"asset": {"version": "2.0"}, "nodes": nodes.collect::<Value>()});
    std::fs::write(folder.path().join("body.gltf"), gltf.to_string()).unwrap();
    let pictures = ["", "--time 0.3", "--clip run", "--set speed=0 --time 2"].map(|arguments| {
        let arguments = format!("-o a.png --size 120x120 --characters 1 {arguments}");
        let output = throng(folder.path(), "render", Some("body.gltf"), &arguments);
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        std::fs::read(folder.path().join("a.png")).unwrap()
    });
    assert_eq!(std::collections::HashSet::from(pictures).len(), 4);

    let inspected = &lines(folder.path(), "inspect", Some("body.gltf"), "")[0];
    let elbow = inspected["humanoid"]["parts"]["left_lower_arm"].as_u64().unwrap() as usize;
    assert!(
        inspected["joints"][elbow]["name"] == "forearm_left" && inspected["clips"] == serde_json::json!([])
    );
    let table = String::from_utf8(throng(folder.path(), "inspect", Some("body.gltf"), "").stdout).unwrap();
    assert!(table.lines().any(|line| line.split_whitespace().eq([
        "left_toes",
        "toe_left",
        "right_toes",
        "toe_right"
    ])));
    assert!(
        json("inspect", Some(FIGURE), "")["humanoid"]["error"].as_str().unwrap().contains("not a humanoid")
    );
}

#[test]
fn bake_keeps_the_poses_and_a_failed_one_keeps_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let baked = &lines(folder.path(), "bake", Some(RIG), "-o rig.throng")[0];
    let before = std::fs::read(folder.path().join("rig.throng")).unwrap();
    assert_eq!(baked["bytes"], before.len());
    assert_eq!(
        lines(folder.path(), "run", Some("rig.throng"), "--joints --frames 3"),
        lines(folder.path(), "run", Some(RIG), "--joints --frames 3")
    );
    assert!(!throng(folder.path(), "bake", Some("missing.ron"), "-o rig.throng").status.success());
    assert_eq!(std::fs::read(folder.path().join("rig.throng")).unwrap(), before);
}

#[test]
fn mistakes_are_errors_that_say_why() {
    let cases = [
        ("pose", Some(FIGURE), "--clip wlak", "did you mean \"walk\""),
        ("pose", Some(FIGURE), "--clip-index 9", "figure.gltf: there is no clip 9"),
        ("pose", Some(FIGURE), "--clip walk --time nan", "finite"),
        ("inspect", Some("nowhere.glb"), "", "nowhere.glb: cannot be read"),
        ("run", None, "--set speeed=1", "did you mean \"speed\""),
        ("run", None, "--set speed=1,5", "of type float"),
        ("render", None, "-o x.jpg", ".png or .gif"),
        ("render", None, "--tint 2", "--tint"),
        ("export", None, "-o x.usd", "the Python package writes USD"),
        ("export", None, "--frames 0", "--frames"),
        ("export", None, "--fps 0", "--fps"),
        ("export", None, "--characters 0", "--characters"),
        ("export", None, "--characters 99999999999", "limit"),
        ("bench", Some(FIGURE), "--clips walk", "three clips"),
        ("bench", None, "--threads 0", "--threads"),
        ("bench", None, "--characters 99999999999", "limit"),
        ("bake", None, "-o source.glb", "could be a source"),
    ];
    for (command, file, arguments, cause) in cases {
        let output = throng(Path::new("."), command, file, arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && message.contains(cause) && output.stdout.is_empty(),
            "{command} {arguments}: {message}"
        );
    }
}

#[test]
fn example_rigs_run_on_their_real_files() {
    let Some(assets) = common::real("") else { return };
    let folder = tempfile::tempdir().unwrap();
    let sources = [Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/rigs"), assets.join("bvh")]
        .into_iter()
        .flat_map(|from| from.read_dir().unwrap());
    for path in sources
        .map(|entry| entry.unwrap().path())
        .chain(["gltf/Knight.glb", "gltf/UAL_Core.glb"].map(|name| assets.join(name)))
    {
        std::fs::copy(&path, folder.path().join(path.file_name().unwrap())).unwrap();
    }
    let end = |rig: &str, arguments: &str| {
        lines(folder.path(), "run", Some(rig), &format!("{arguments} --every 9999")).remove(0)
    };
    let ahead = |frame: &Value| frame["world"]["translation"][2].as_f64().unwrap();
    assert_eq!(end("knight.ron", "--set move=0.5,1.2")["recipe"].as_array().unwrap().len(), 4);
    assert!((ahead(&end("mocap.ron", "--set velocity=0,1.3 --frames 600")) - 13.0).abs() < 1.0);
    let [before, after] =
        [264, 420].map(|frames| end("hero.ron", &format!("--script hero.script --frames {frames}")));
    assert!((ahead(&after) - ahead(&before) - 4.99).abs() < 0.005);
    let punches = before["events"].as_array().unwrap().iter().filter(|event| event["key"] == "hit");
    assert_eq!(punches.count(), 2);
    lines(folder.path(), "export", Some("army.ron"), "--characters 30 --frames 2");
    let army = throng::Asset::load(folder.path().join("crowd.glb")).unwrap();
    let count = |name: &str| army.meshes.iter().filter(|mesh| mesh.name.contains(name)).count();
    assert!(count("Sword") == 30 && (5..25).contains(&count("Helmet")));
}

#[test]
fn inspect_lists_edges_and_run_says_why() {
    let edge = &json("inspect", Some(RIG), "")["edges"][0];
    assert_eq!((&edge["from"], &edge["to"]), (&"move".into(), &"acts".into()));
    assert_eq!(edge["terms"], serde_json::json!(["act", "speed > 0.2", "fade 0.2 s"]));

    let writes = "--set 0.1:attack --set 0.15:attack --frames 30 --every 30";
    let frame = json("run", None, &format!("{writes} --why"));
    let fired: Vec<_> =
        frame["events"].as_array().unwrap().iter().filter(|event| event["kind"] == "Edge").collect();
    assert!(fired.len() == 1 && fired[0]["key"] == "base: locomotion -> combo");
    let is_early_press =
        |held: &Value| held["time"] == 0.15 && held["reason"] == "the state is not in its region after_jab";
    assert!(frame["held_edges"].as_array().unwrap().iter().any(is_early_press), "{frame}");
    assert!(json("run", None, writes).get("held_edges").is_none());
}

#[test]
fn pose_counts_on_the_files_timeline() {
    let folder = tempfile::tempdir().unwrap();
    for start in [-1.0, 36_000.0 + 1.0 / 24.0] {
        let keys = [(start - 1.0, -1.0), (start + 3.0, 3.0)];
        let fbx = Fbx::chain(&["hub"], false).take(
            "take",
            [start, start + 2.0],
            &[curve(0, "Translation", 'X', &keys)],
        );
        std::fs::write(folder.path().join("take.fbx"), fbx.text()).unwrap();
        for (after, wanted) in [(-9.0, -1.0), (-0.5, -0.5), (0.5, 0.5), (2.5, 2.5), (9.0, 3.0)] {
            let posed = lines(
                folder.path(),
                "pose",
                Some("take.fbx"),
                &format!("--clip take --time {}", start + after),
            );
            common::assert_near(posed[0]["samples"][0]["joints"][0]["model"][12].as_f64().unwrap(), wanted);
        }
    }
}

#[test]
fn modifiers_are_set_inspected_and_sent() {
    let (folder, rig) = (tempfile::tempdir().unwrap(), Some("reach.ron"));
    let text = r#"(version: 1, extends: "@mannequin", modifiers: [Feet, TwoBone(end: "left_hand", target: "goal")])"#;
    std::fs::write(folder.path().join("reach.ron"), text).unwrap();
    let frame = lines(folder.path(), "run", rig, "--set goal=0.25,1.25,0.375 --frames 1").pop().unwrap();
    let tasks = frame["recipe"].as_array().unwrap();
    assert_eq!(
        tasks[tasks.len() - 1],
        serde_json::json!({"task": "Input", "input": "1.target.z", "value": 0.375})
    );
    assert!(!throng(folder.path(), "run", rig, "--set goal=0,1").status.success());

    let report = lines(folder.path(), "inspect", rig, "").remove(0);
    assert_eq!(report["modifiers"][1]["TwoBone"]["middle"], "forearm_left");
    let goal = report["parameters"].as_array().unwrap().iter().find(|parameter| parameter["key"] == "goal");
    assert_eq!(goal.unwrap()["used_by"][0], "TwoBone");

    let bytes = |workload: &str| {
        let report = json("bench", None, &format!("--workload {workload} --characters 70 --frames 2 --wire"));
        report["wire_bytes_per_character"]["mean"].as_f64().unwrap()
    };
    assert!((bytes("ik") - bytes("blend2") - 16.0).abs() < 0.1);
}
