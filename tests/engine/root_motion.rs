use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::{Mat4, Quat, Vec3};
use throng::def::*;
use throng::*;

use crate::common::*;

/// Joint `a` goes in a straight line while it turns from one heading to another.
fn travelling(name: &str, length: f64, to: Vec3, headings: [f32; 2]) -> RawClip {
    let rotations = headings.map(|heading| Quat::from_rotation_y(heading).to_array());
    let translation = track(Target::Translation(0), &[0.0, length], &[0.0, 0.0, 0.0, to.x, to.y, to.z]);
    RawClip::new(
        name,
        vec![translation, track(Target::Rotation(0), &[0.0, length], rotations.as_flattened())],
    )
}

fn extracted(name: &str) -> ClipDef {
    ClipDef::new(name).root_motion(RootMotion::new("a").yaw(true))
}

#[test]
fn root_motion_closes_a_square() {
    for (unit, sign) in LENGTHS.into_iter().flat_map(|unit| [(unit, 1.0), (unit, -1.0)]) {
        let asset = toy([travelling("x", unit, Vec3::Z, [0.0, FRAC_PI_2])]);
        for graph in [Node::from("x"), Direct::new().sync(SyncMode::Phase).child(1.0, "x").into()] {
            let rig = RigDef::new().clip(extracted("x")).graph(graph).build_on(&asset).unwrap();
            let corner = Solo::of(rig.clone()).step(2.0 * unit).world();
            assert!(Vec3::from(corner.translation).abs_diff_eq(Vec3::new(1.0, 0.0, 1.0), 1e-4));
            let rates = [7, 30, 144].map(|rate| vec![unit * sign / rate as f64; 4 * rate]);
            for steps in rates.into_iter().chain(splits(4.0 * unit * sign)).chain([vec![400.0 * unit * sign]])
            {
                let world = Solo::of(rig.clone()).steps(&steps).world();
                assert!(Vec3::from(world.translation).length() < 1e-3 && world.yaw.abs() < 1e-3, "{world:?}");
            }
        }
    }
}

#[test]
fn root_motion_blends_in_the_local_frame() {
    let asset =
        toy([travelling("x", 1.0, Vec3::Z, [0.0; 2]), travelling("y", 2.0, 2.0 * Vec3::X, [FRAC_PI_2; 2])]);
    for sync in [SyncMode::Independent, SyncMode::Phase] {
        let def = RigDef::new()
            .clip(extracted("x"))
            .clip(extracted("y"))
            .graph(Direct::new().sync(sync).child(1.0, "x").child(1.0, "y"));
        for steps in splits(3.0) {
            let world = Solo::new(&def, &asset).steps(&steps).world();
            assert!(Vec3::from(world.translation).abs_diff_eq(3.0 * Vec3::Z, 1e-3), "{world:?}");
        }
    }
}

#[test]
fn root_motion_follows_fades_layers_and_masks() {
    let moving = |name: &str, speed: f64| ClipDef::new(name).source("x").velocity([0.0, 0.0, speed]);
    let def = RigDef::new()
        .clip(moving("slow", 1.0))
        .clip(moving("fast", 3.0))
        .mask(Mask::new("upper").joint("b", 1.0));
    let distance = |def: RigDef, steps: &[f64]| {
        Solo::new(&def, &toy([ramp("x", 1.0)])).fire("go").steps(steps).world().translation[2]
    };
    let machine = Machine::new()
        .state(State::new("slow", "slow"))
        .state(State::new("fast", "fast"))
        .edge(on("go", "slow", "fast").fade(1.0));
    for steps in splits(2.0) {
        assert_near(distance(def.clone().graph(machine.clone()), &steps), 5.0);
        assert_near(
            distance(def.clone().graph("slow").layer(Layer::new("over", "fast").weight(0.5)), &steps),
            4.0,
        );
        assert_near(
            distance(def.clone().graph("slow").layer(Layer::new("over", "fast").mask("upper")), &steps),
            2.0,
        );
        assert_near(
            distance(def.clone().graph("slow").layer(Layer::new("over", OneShot::new("go", "fast"))), &steps),
            4.0,
        );
    }
}

fn assert_restores(asset: &Asset, clip: &str, root: RootMotion, tolerance: f32) -> Motion {
    let mut source = Solo::new(&RigDef::new().graph(once(clip)), asset);
    let mut in_place =
        Solo::new(&RigDef::new().clip(ClipDef::new(clip).root_motion(root)).graph(once(clip)), asset);
    let used = asset.used_joints();
    for _ in 0..100 {
        let (wanted, got) = (source.step(0.017).pose(Space::Model), in_place.step(0.017).pose(Space::Model));
        let world = Mat4::from(Matrix::from(in_place.world()));
        for joint in (0..used.len()).filter(|&joint| used[joint]) {
            assert!(
                (world * Mat4::from(got.matrices(0)[joint]))
                    .abs_diff_eq(wanted.matrices(0)[joint].into(), tolerance),
                "joint {joint}"
            );
        }
    }
    in_place.world()
}

#[test]
fn extracted_motion_restores_the_source() {
    let asset = toy([travelling("x", 1.5, Vec3::new(1.0, 0.5, 2.0), [0.0, FRAC_PI_4])]);
    assert_near(
        assert_restores(&asset, "x", RootMotion::new("a").axes("xyz").yaw(true), 1e-3).translation[1],
        0.5,
    );
    assert_eq!(assert_restores(&asset, "x", RootMotion::new("a").axes("z"), 1e-3).translation[..2], [0.0; 2]);
    let Some(path) = real("gltf/UAL_Core.glb") else { return };
    let world =
        assert_restores(&Asset::load(path).unwrap(), "Roll_RM", RootMotion::new("root").yaw(true), 5e-3);
    assert!((Vec3::from(world.translation).length() - 4.99).abs() < 0.005, "{world:?}");
}

#[test]
fn world_transform_keeps_a_slow_walk_far_from_the_origin() {
    let def = RigDef::new().clip(ClipDef::new("x").velocity([0.0, 0.0, 0.01])).graph("x");
    let mut solo = Solo::new(&def, &toy([ramp("x", 1.0)]));
    solo.crowd.set_world(solo.one, Motion { translation: [50_000.0, 0.0, 0.0], yaw: FRAC_PI_2 }).unwrap();
    assert_eq!(solo.steps(&[0.1; 1_000]).world().translation[0], 50_001.0);
    assert!(Crowd::new(&solo.rig).worlds(&mut []).is_err());
}

/// The mean speed over the ground of a toe that is down, and the character's own.
fn slide(speed: f32, direction: [f32; 2]) -> (f32, f32) {
    let mut solo = Solo::of(game_rig());
    solo.set("speed", speed).set("direction", direction).step(5.0);
    let (toe, start) = (solo.rig.skeleton().find("toe_left").unwrap(), Vec3::from(solo.world().translation));
    let mut place = || {
        let model = solo.step(1.0 / 120.0).pose(Space::Model).matrices(0)[toe];
        Vec3::from(Matrix::from(solo.world()).transform_point(model.translation()))
    };
    let places: Vec<Vec3> = (0..480).map(|_| place()).collect();
    // The toe joint rests 2 cm above the ground.
    let floor = 0.02;
    let planted: Vec<f32> = places
        .windows(2)
        .filter(|pair| pair[0].y.max(pair[1].y) < floor + 0.004)
        .map(|pair| pair[0].with_y(0.0).distance(pair[1].with_y(0.0)) * 120.0)
        .collect();
    assert!(planted.len() > 40, "the toe is hardly down at {speed} {direction:?}");
    (
        planted.iter().sum::<f32>() / planted.len() as f32,
        Vec3::from(solo.world().translation).distance(start) / 4.0,
    )
}

#[test]
fn built_in_feet_do_not_slide() {
    for (speed, direction) in [
        (1.4, [0.0, 1.0]),
        (0.9, [0.0, 1.0]),
        (1.4, [0.0, -1.0]),
        (1.4, [1.0, 0.0]),
        (1.4, [0.5, 0.85]),
        (4.0, [0.0, 1.0]),
    ] {
        let (toe, body) = slide(speed, direction);
        assert!(toe < 0.1 * body, "at {speed} {direction:?} the toe moves at {toe} and the body at {body}");
    }
}

#[test]
fn steady_travel_is_straight_and_faces_ahead() {
    let asset = toy([travelling("x", 1.0, 2.0 * Vec3::X, [-0.2, 0.2])]);
    let def = RigDef::new()
        .clip(ClipDef::new("x").root_motion(RootMotion::new("a").yaw(true).facing(90.0).steady(true)));
    let world = Solo::new(&def, &asset).step(3.5).world();
    assert!(Vec3::from(world.translation).abs_diff_eq(7.0 * Vec3::Z, 1e-3) && world.yaw == 0.0, "{world:?}");
}

#[test]
fn loop_region_of_a_ping_pong_travels_on_every_lap() {
    let held = MarkerTrack::new().region(Region::new("held", 0.2, 0.3).repeat(true));
    let clip = ClipDef::new("x").velocity([0.0, 0.0, 1.0]).looping(Looping::PingPong).track(held);
    for steps in splits(5.05) {
        let mut solo = Solo::new(&RigDef::new().clip(clip.clone()).graph("x"), &toy([ramp("x", 1.0)]));
        assert_near(solo.steps(&steps).world().translation[2], 5.05);
    }
}

#[test]
fn subtract_takes_travel_back_out() {
    let def = RigDef::new().clip(ClipDef::new("x").velocity([0.0, 0.0, 1.0]));
    let def =
        def.clip(ClipDef::new("delta").source("x").additive(Reference::FirstFrame).velocity([0.0, 0.0, 3.0]));
    for sync in [SyncMode::Independent, SyncMode::Phase] {
        let graph = Subtract::new(Add::new("x", "delta"), "delta").weight(0.5).sync(sync);
        assert_near(
            Solo::new(&def.clone().graph(graph), &toy([ramp("x", 1.0)])).step(2.0).world().translation[2],
            5.0,
        );
    }
}
