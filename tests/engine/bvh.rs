use glam::{Quat, Vec3};
use throng::def::RigDef;
use throng::*;

use crate::common::*;

const CLEAN: &str = "HIERARCHY
ROOT Hips
{
  OFFSET 100 100 100
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT Bras é gauche
  {
    OFFSET 0 1 0
    CHANNELS 3 Xrotation Yrotation Zrotation
    End Site
    {
      OFFSET 0 0 2
    }
  }
}
MOTION
Frames: 2
Frame Time: 0.5
0 0 0 0 0 0 0 0 0
1 2 0.001 30 40 50 10 20 70
";

fn load(bytes: impl AsRef<[u8]>) -> Result<Asset> {
    Asset::from_bytes(bytes.as_ref(), &ImportOptions::default())
}

#[test]
fn channels_apply_in_their_own_order_and_positions_replace_the_offset() {
    let asset = load(CLEAN).unwrap();
    assert!(asset.skeleton.joints().iter().map(|joint| &joint.name).eq([
        "Hips",
        "Bras é gauche",
        "Bras é gauche_end"
    ]));
    let turn = |axis: Vec3, degrees: f32| Quat::from_axis_angle(axis, degrees.to_radians());
    let (hips, arm) = (
        turn(Vec3::Z, 30.0) * turn(Vec3::X, 40.0) * turn(Vec3::Y, 50.0),
        turn(Vec3::X, 10.0) * turn(Vec3::Y, 20.0) * turn(Vec3::Z, 70.0),
    );
    let tip = Solo::new(&RigDef::new().graph(once("take")), &asset).step(0.5).pose(Space::Model).matrices(0)
        [2]
    .translation();
    assert!(
        Vec3::from(tip)
            .abs_diff_eq(Vec3::new(1.0, 2.0, 0.001) + hips * (Vec3::Y + arm * (2.0 * Vec3::Z)), 1e-3)
    );
}

#[test]
fn ordinary_variations_give_the_same_asset() {
    let wanted = load(CLEAN).unwrap();
    let mixed: String = CLEAN
        .lines()
        .zip(["\r\n", "\r", "\n\n \n"].iter().cycle())
        .flat_map(|(line, end)| [line, end])
        .collect();
    let recased = [
        "HIERARCHY",
        "ROOT",
        "OFFSET",
        "CHANNELS",
        "JOINT",
        "MOTION",
        "Frames",
        "Frame Time",
        "End Site",
        "Xrotation",
    ];
    let texts = [
        mixed,
        format!("\u{feff}\n{}\u{1a}", CLEAN.trim_end()),
        CLEAN.replace("  ", "\t").replace(" 0", "\t 0"),
        recased.iter().fold(CLEAN.to_owned(), |text, word| text.replace(word, &word.to_lowercase())),
        CLEAN
            .replace("Hips\n{", "Hips{")
            .replace("gauche\n  {", "gauche {")
            .replace("Site\n    {\n", "Site {"),
        CLEAN
            .replace("0.5", ".5")
            .replace("0.001", "1e-3")
            .replace("Frames: 2", "Frames :2")
            .replace(" 30 ", " +30. "),
    ];
    let latin1: Vec<u8> = CLEAN.chars().map(|letter| letter as u8).collect();
    for bytes in texts.map(String::into_bytes).into_iter().chain([latin1]) {
        let got = load(&bytes).unwrap();
        assert!(
            got.skeleton == wanted.skeleton && got.clips == wanted.clips,
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn ambiguous_or_damaged_files_name_the_line_and_the_cause() {
    let cases = [
        ("0.001", "0,001", 20, "comma"),
        ("Time: 0.5", "Time: 0,5", 18, "comma"),
        ("Frames: 2", "Frames: 3", 17, "3 frames, but there are 2 rows"),
        ("Frames: 2", "Frames: 99999999999", 17, "2 rows"),
        ("Time: 0.5", "Time: 0", 18, "above 0"),
        ("Time: 0.5", "Time: 1e9", 17, "limit"),
        (" 20 70", " 20", 20, "8 numbers"),
        (" 20 70", " 20 nan", 20, "not finite"),
        ("CHANNELS 3", "CHANNELS 4000000000", 9, "at most 9"),
        ("3 Xrotation", "3 Wrotation", 9, "Wrotation"),
        ("  }\n}", "  }", 15, "MOTION"),
    ];
    for (from, to, line, cause) in cases {
        for ending in ["\n", "\r\n", "\r"] {
            let error = load(CLEAN.replace(from, to).replace('\n', ending)).unwrap_err();
            assert!(error.line() == Some(line) && error.to_string().contains(cause), "{to}: {error}");
        }
    }
    assert!((0..CLEAN.len() - 3).all(|end| load(&CLEAN.as_bytes()[..end]).is_err()));
    assert_refused(
        load(format!("HIERARCHY\nROOT a {{\n{}", "JOINT a {\n".repeat(1_000_000))),
        ErrorKind::Limit,
        &["16384 joints"],
    );
}

#[test]
fn rows_past_the_headers_count_are_played_with_a_warning() {
    for count in ["1", "0"] {
        let asset = load(CLEAN.replace("Frames: 2", &format!("Frames: {count}"))).unwrap();
        assert_eq!(asset.clips, load(CLEAN).unwrap().clips);
        assert!(asset.warnings[0].contains("line 17") && asset.warnings[0].contains("there are 2 rows"));
    }
}

#[test]
fn rows_may_be_wrapped_or_joined_but_not_uneven() {
    let (head, rows) = CLEAN.split_once("0.5\n").unwrap();
    let with_lines_of = |numbers: usize| {
        let lines = rows
            .split_whitespace()
            .collect::<Vec<_>>()
            .chunks(numbers)
            .map(|line| line.join(" ") + "\n")
            .collect::<String>();
        load(format!("{head}0.5\n{lines}"))
    };
    [1, 4, 18]
        .into_iter()
        .for_each(|numbers| assert_eq!(with_lines_of(numbers).unwrap().clips, load(CLEAN).unwrap().clips));
    assert_refused(with_lines_of(10), ErrorKind::Invalid, &["row 1 of 2 has 10 numbers"]);
}

#[test]
fn positions_that_are_always_zero_keep_the_offset() {
    let text = CLEAN
        .replace("3 Xrotation Yrotation Zrotation", "3 Xposition Yposition Zposition")
        .replace("10 20 70", "0 0 0");
    let asset = load(text).unwrap();
    assert_eq!(Solo::new(&RigDef::new(), &asset).step(0.25).joint(1).translation, [0.0, 1.0, 0.0]);
    assert!(asset.warnings[0].contains("OFFSET"));
}
