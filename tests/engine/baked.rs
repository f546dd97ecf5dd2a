use throng::def::RigDef;
use throng::*;

use crate::common::*;
use crate::replication::resealed;

#[test]
fn baked_rig_plays_the_same_bits() {
    let folder = tempfile::tempdir().unwrap();
    let (rig, path) = (game_rig(), folder.path().join("no extension"));
    rig.bake(&path).unwrap();
    let baked = Rig::load(&path).unwrap();
    assert!(
        Rig::is_rig_file(&path)
            && baked.pose_hash() == rig.pose_hash()
            && baked.meshes() == rig.meshes()
            && baked.to_baked() == rig.to_baked()
    );
    let [got, wanted] = [baked, rig].map(|rig| {
        let mut solo = Solo::of(rig);
        solo.set("speed", 2.0_f32).fire("wave").step(0.7).fire("attack").step(0.1);
        (bits(&solo.pose(Space::Skinning)), solo.world(), solo.heard)
    });
    assert!(got == wanted);
}

#[test]
fn failed_bake_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("taken/inner")).unwrap();
    assert_refused(game_rig().bake(folder.path().join("taken")), ErrorKind::Io, &["taken"]);
    assert!(folder.path().join("taken/inner").is_dir());
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn damaged_baked_rig_is_an_error_or_a_rig_that_runs() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut asset = crate::reference::random_asset(&mut random, 3);
    asset.clips = vec![ramp("x", 1.0), turned("y", glam::Quat::from_rotation_x(1.0))];
    let bytes = RigDef::new().build_on(&asset).unwrap().to_baked();
    assert_refused(
        Rig::from_baked(&[b"THRONGR\x03", &bytes[8..]].concat()),
        ErrorKind::Unsupported,
        &["version 3"],
    );
    for round in 0..3_000 {
        let mut damaged = bytes.clone();
        if round % 9 == 0 {
            damaged.truncate(random.usize(..bytes.len()))
        } else {
            damaged[random.usize(..bytes.len())] ^= random.u8(1..)
        }
        assert!(Rig::from_baked(&damaged).is_err());
        if let Ok(rig) = Rig::from_baked(&resealed(damaged)) {
            let mut solo = Solo::of(rig);
            [Space::Local, Space::Model, Space::Skinning]
                .into_iter()
                .for_each(|space| drop(solo.step(0.3).pose(space)));
        }
    }
}
