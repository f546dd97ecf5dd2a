//! The rigs of the manual's pages on porting and on variety do what those say.

use throng::*;

use crate::common::*;

fn first_rig_in(page: &str) -> &str {
    page.split("```ron").nth(1).unwrap().split("```").next().unwrap()
}

#[test]
fn ported_controller_runs() {
    let Some(folder) = real("gltf") else { return };
    let rig = Rig::from_text(first_rig_in(include_str!("../../docs/porting.md")), folder).unwrap();
    assert_eq!(rig.warnings(), [""; 0]);
    let (mut solo, second) = (Solo::of(rig), [1.0 / 60.0; 60]);
    solo.set("Stance", 1).steps(&second).set("Speed", 1.05_f32).steps(&second);
    let start = solo.world().translation[2];
    assert!((solo.steps(&second).world().translation[2] - start - 1.05).abs() < 0.05);
    assert!(solo.count("footstep") >= 2);

    solo.fire("Jump")
        .set("Grounded", false)
        .steps(&second)
        .steps(&second)
        .set("Grounded", true)
        .steps(&second);
    assert_near(solo.events(EventKind::StateEnter, "air/loop")[0].0, 3.0 + 0.75 * 4.0 / 3.0);
    assert_near(solo.events(EventKind::StateEnter, "ground/move")[1].0, 5.0 + (0.5 - 0.1) * 1.25);
    solo.set("Aiming", true).steps(&second).fire("Attack").steps(&second).set("Dead", true).steps(&second);
    let entered: Vec<_> = solo
        .keys(EventKind::StateEnter)
        .into_iter()
        .map(|key| key.trim_end_matches(['/', '0', '1']))
        .collect();
    let jump = [
        "ground/move",
        "ground/move",
        "none",
        "air/rise",
        "air/loop",
        "ground/land",
        "ground/move",
        "ground/move",
    ];
    assert_eq!(entered, [&jump[..], &["aim", "punch", "none", "aim", "dead"]].concat());
    solo.assert_paired();
}

#[test]
fn varied_rig_of_the_manual_varies() {
    let file = tempfile::Builder::new().suffix(".ron").tempfile().unwrap();
    let text = format!("(version: 1, {})", first_rig_in(include_str!("../../docs/variety.md")));
    std::fs::write(file.path(), text).unwrap();
    let clips = ["Idle", "LookRound", "Stretch", "Walk", "Stroll"].map(|name| ramp(name, 1.0));
    let mut crowd = Crowd::new(&def::RigDef::load(file.path()).unwrap().build_on(&toy(clips)).unwrap());
    let all = crowd.spawn_many(50).unwrap();
    crowd.step(0.0).unwrap();
    let recipes: Vec<_> = all.iter().map(|&one| crowd.recipe(one).unwrap()).collect();
    assert!((1..all.len()).all(|index| !recipes[..index].contains(&recipes[index])));
}
