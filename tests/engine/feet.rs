//! Feet on the host's ground.

use std::f32::consts::FRAC_PI_2;

use glam::{Mat4, Vec3, vec3};
use throng::def::*;
use throng::*;

use crate::bodies::*;
use crate::common::*;

const DT: f64 = 1.0 / 60.0;

fn slope([_, _, z]: [f32; 3]) -> Option<f32> {
    Some(z * 30_f32.to_radians().tan())
}

fn stairs([_, _, z]: [f32; 3]) -> Option<f32> {
    Some((z / 0.4).floor() * 0.15)
}

fn hills([x, _, z]: [f32; 3]) -> Option<f32> {
    Some((0.3 * x + 1.0).sin() + (0.35 * z).cos())
}

/// A character whose `Feet` can be turned off, and the vertices of its soles.
struct Walker {
    solo: Solo,
    figure: Figure,
    /// For each foot: each vertex's joints, with its place in that joint and its weight.
    soles: [Vec<Vec<(usize, Vec3, f32)>>; 2],
}

impl Walker {
    fn new(rig: Rig) -> Self {
        let (figure, joints) = (Figure::new(rig.clone()), rig.skeleton().joints());
        let soles = ["left_foot", "right_foot"].map(|part| {
            let foot = figure.parts.joint(part).unwrap();
            let is_of_foot = |joint: usize| {
                std::iter::successors(Some(joint), |&at| joints[at].parent).any(|at| at == foot)
            };
            let vertices = rig
                .meshes()
                .iter()
                .flat_map(|mesh| mesh.vertices.iter().map(|vertex| (&rig.skins()[mesh.skin], vertex)));
            let parts = vertices.map(|(skin, vertex)| {
                let slots = vertex
                    .joints
                    .map(usize::from)
                    .into_iter()
                    .zip(vertex.weights)
                    .filter(|slot| slot.1 > 0.0);
                let within =
                    |slot: usize| Vec3::from(skin.inverse_binds[slot].transform_point(vertex.position));
                slots.map(|(slot, weight)| (skin.joints[slot], within(slot), weight)).collect::<Vec<_>>()
            });
            parts
                .filter(|parts| {
                    parts.iter().filter(|part| is_of_foot(part.0)).map(|part| part.2).sum::<f32>() > 0.98
                })
                .collect()
        });
        let mut solo = Solo::of(rig);
        solo.set("feet", 1.0);
        Self { solo, figure, soles }
    }

    fn on(body: &Asset, clip: &str) -> Self {
        let def = mannequin::clips_def().graph(clip).modifier(Feet::new().weight("feet"));
        Self::new(mannequin::build_on(&def, body).unwrap())
    }

    fn face(&mut self, yaw: f32) {
        self.solo.crowd.set_world(self.solo.one, Motion { translation: [0.0, 0.0, 0.13], yaw }).unwrap();
    }

    /// Its pose in the world, as a host would have it a frame later.
    fn frame(&mut self, height: impl Fn([f32; 3]) -> Option<f32> + Sync) -> Pose {
        self.solo.crowd.place_on_ground(&height).unwrap();
        self.solo.crowd.follow_ground(&height).unwrap();
        self.solo.step(DT).pose(Space::World).matrices(0).iter().map(|&matrix| matrix.into()).collect()
    }

    fn animated(&mut self) -> Pose {
        let pose = model_pose(self.solo.set("feet", 0.0));
        self.solo.set("feet", 1.0);
        pose
    }

    fn sole<'a>(&'a self, pose: &'a Pose, foot: usize) -> impl Iterator<Item = Vec3> + 'a {
        let moved = |&(joint, at, weight): &(usize, Vec3, f32)| pose[joint].transform_point3(at) * weight;
        self.soles[foot].iter().map(move |parts| parts.iter().map(moved).sum())
    }

    /// How far the lowest of a sole is above the ground.
    fn gap(&self, pose: &Pose, foot: usize, height: impl Fn([f32; 3]) -> Option<f32>) -> f32 {
        self.sole(pose, foot).map(|vertex| vertex.y - height(vertex.into()).unwrap()).fold(f32::MAX, f32::min)
    }

    /// Walks for 6 s. Returns, for each frame of each planted sole, how much nearer to the ground or further from it
    /// that is than on the flat; and the hips' largest acceleration.
    fn walk(&mut self, yaw: f32, height: impl Fn([f32; 3]) -> Option<f32> + Sync) -> (Vec<f32>, f32) {
        self.face(yaw);
        (0..60).for_each(|_| drop(self.frame(&height)));
        let (mut errors, mut hips, mut before) = (Vec::new(), Vec::new(), [Vec3::MAX; 2]);
        for _ in 0..360 {
            let (pose, flat) = (self.frame(&height), self.animated());
            hips.push(self.figure.place(&pose, "hips").unwrap().y);
            for (foot, part) in ["left_foot", "right_foot"].into_iter().enumerate() {
                let on_flat = self.gap(&flat, foot, |_| Some(0.0));
                let place = self.figure.place(&pose, part).unwrap().with_y(on_flat);
                let moved = place - std::mem::replace(&mut before[foot], place);
                if moved.length() < 0.01 && moved.y.abs() < 0.003 && on_flat.abs() < 0.02 {
                    errors.push((self.gap(&pose, foot, &height) - on_flat).abs());
                }
            }
        }
        let jolts = hips.windows(3).map(|y| (y[0] - 2.0 * y[1] + y[2]).abs() / (DT * DT) as f32);
        (errors, jolts.fold(0.0, f32::max))
    }
}

fn bodies() -> Vec<(&'static str, Asset)> {
    let real_ones = [LIBRARY, AVATAR, KNIGHT]
        .into_iter()
        .filter_map(|file| Some((file, Asset::load(real(file)?).unwrap())));
    [(MANNEQUIN, mannequin::asset())].into_iter().chain(real_ones).collect()
}

#[test]
fn flat_ground_changes_nothing() {
    for clip in ["idle", "walk", "run", "jump"] {
        let (mut walker, mut highest) = (Walker::on(&mannequin::asset(), clip), 0.0_f32);
        walker.face(1.0);
        for _ in 0..60 {
            walker.frame(|_| Some(12.5));
            let pose = model_pose(&mut walker.solo);
            assert_eq!(pose, walker.animated(), "{clip}");
            highest = highest.max(walker.gap(&pose, 0, |_| Some(0.0)));
        }
        assert!(clip != "jump" || highest > 0.2);
    }
}

#[test]
fn jump_leaves_a_slope() {
    let (mut walker, mut highest) = (Walker::on(&mannequin::asset(), "jump"), [0.0_f32; 2]);
    for _ in 0..60 {
        let (pose, flat) = (walker.frame(slope), walker.animated());
        highest = [
            highest[0].max(walker.gap(&pose, 0, slope)),
            highest[1].max(walker.gap(&flat, 0, |_| Some(0.0))),
        ];
    }
    assert!(highest[0] > 0.9 * highest[1], "{highest:?}");
}

#[test]
fn feet_follow_a_slope_and_stairs() {
    for (name, body) in bodies() {
        let grounds = [("a slope", slope as fn(_) -> _), ("hills", hills), ("stairs", stairs)];
        // A step is two fifths of the Knight's leg, and its sole is as long as a tread.
        for (ground, height) in
            grounds.into_iter().filter(|&(ground, _)| (name, ground) != (KNIGHT, "stairs"))
        {
            let (mut errors, mut worst_jolt) = (Vec::new(), 0.0_f32);
            for clip in ["idle", "walk"] {
                let rig = Walker::on(&body, clip).solo.rig;
                let (_, on_the_flat) = Walker::new(rig.clone()).walk(0.0, |_| Some(0.0));
                // Up, down, across and aslant.
                for yaw in [0.0, 2.0 * FRAC_PI_2, FRAC_PI_2, 0.7] {
                    let (own, jolt) = Walker::new(rig.clone()).walk(yaw, height);
                    // A step of 15 cm in one frame would be 540.
                    assert!(
                        jolt < 6.0 * on_the_flat + 1.0,
                        "{name} {clip} on {ground} at {yaw}: {jolt} m/s²"
                    );
                    assert!(own.len() > 200, "{name} {clip} is planted in {} frames", own.len());
                    worst_jolt = worst_jolt.max(jolt);
                    errors.extend(own);
                }
            }
            let worst = errors.iter().copied().fold(0.0, f32::max);
            println!("{name} on {ground}: off by {:.1} mm; the hips reach {worst_jolt:.0} m/s²", 1e3 * worst);
            assert!(worst < 0.005, "{name} on {ground}");
        }
    }
}

#[test]
fn walk_that_is_blended_with_an_idle_finds_its_treads() {
    let rig = mannequin::def().modifier(Feet::new().weight("feet")).build_on(&mannequin::asset()).unwrap();
    for (speed, yaw) in [(0.6, 0.0), (1.0, 2.0 * FRAC_PI_2)] {
        let mut walker = Walker::new(rig.clone());
        walker.solo.set("speed", speed);
        let (errors, _) = walker.walk(yaw, stairs);
        let off = errors.iter().filter(|&&error| error > 0.005).count();
        assert!(errors.len() > 200 && off == 0, "at {speed}: {off} of {}", errors.len());
    }
}

#[test]
fn hips_come_back_up_when_there_is_no_ground() {
    // The left foot is on the step, and the right is beside it. Then there is no ground, or it is out of reach.
    for gone in [None, Some(-5.0), Some(f32::NAN)] {
        let mut walker = Walker::on(&mannequin::asset(), "idle");
        let lowered = |walker: &mut Walker, height: &(dyn Fn([f32; 3]) -> Option<f32> + Sync)| {
            walker.solo.crowd.follow_ground(height).unwrap();
            let (pose, animated) = (model_pose(walker.solo.step(DT)), walker.animated());
            walker.figure.place(&animated, "hips").unwrap().y - walker.figure.place(&pose, "hips").unwrap().y
        };
        let first = lowered(&mut walker, &|[x, ..]| Some(if x > 0.0 { 0.0 } else { -0.15 }));
        assert!((0.15..0.17).contains(&first), "a new character is {first} down");
        let after: Vec<f32> = (0..180).map(|_| lowered(&mut walker, &|_| gone)).collect();
        assert!(
            after[0] > 0.13 && after.windows(2).all(|pair| (-1e-6..0.025).contains(&(pair[0] - pair[1]))),
            "{after:?}"
        );
        assert!(after[179].abs() < 1e-4, "{}", after[179]);
    }
}

#[test]
fn lift_and_teleport_leave_no_lag() {
    let mut walker = Walker::on(&mannequin::asset(), "idle");
    let rides = (1..30).map(|frame| [0.0, 0.05 * frame as f32, 0.0]);
    for translation in rides.chain([[0.0, 0.5, 0.0], [100.0, 1.0, 100.0]]) {
        if translation[0] != 0.0 {
            (0..30).for_each(|_| drop(walker.frame(slope)));
        }
        walker.solo.crowd.set_world(walker.solo.one, Motion { translation, yaw: 0.0 }).unwrap();
        walker.frame(|_| Some(translation[1]));
        let (pose, animated) = (model_pose(&mut walker.solo), walker.animated());
        assert!(pose.iter().zip(animated).all(|(a, b)| at(*a).distance(at(b)) < 1e-3), "at {translation:?}");
    }
}

#[test]
fn host_gives_a_plane_for_each_foot() {
    let def = mannequin::clips_def().graph("idle").scale(0.5).modifier(Feet::new().weight("feet"));
    let mut walker = Walker::new(def.build_on(&mannequin::asset()).unwrap());
    let (one, normal) = (walker.solo.one, vec3(0.3, 1.0, -0.4));
    walker.solo.crowd.set_world(one, Motion { translation: [900.0, 40.0, -70.0], yaw: 0.8 }).unwrap();
    let tilted = |[x, _, z]: [f32; 3]| Some(40.0 - normal.x * (x - 900.0) - normal.z * (z + 70.0));
    let grounds =
        [Ground { point: [901.0, 39.7, -70.0], normal: (normal * 3.0).into() }, Ground::level(40.1)];
    walker.solo.crowd.set_ground(&grounds).unwrap();
    let pose: Pose = walker.solo.pose(Space::World).matrices(0).iter().map(|&matrix| matrix.into()).collect();
    let flat = walker.animated();
    assert!((walker.gap(&pose, 0, tilted) - 0.5 * walker.gap(&flat, 0, |_| Some(0.0))).abs() < 1e-3);
    assert!((walker.gap(&pose, 1, |_| Some(40.1)) - 0.5 * walker.gap(&flat, 1, |_| Some(0.0))).abs() < 1e-3);
    let foot = walker.figure.parts.joint("left_foot").unwrap();
    assert!(degrees((pose[foot] * flat[foot].inverse()).transform_vector3(Vec3::Y), normal) < 0.1);

    let (crowd, saved) =
        (&mut walker.solo.crowd, Ground { point: [0.0, f32::NAN, 0.0], ..Ground::level(0.0) });
    let before = crowd.save();
    assert_refused(crowd.set_ground(&[Ground::NONE, saved]), ErrorKind::Invalid, &["row 0", "not finite"]);
    assert_refused(crowd.set_ground(&[Ground::NONE]), ErrorKind::BufferSize, &["1 rows of 2 feet"]);
    assert!(crowd.save() == before);
    assert_refused(Crowd::new(&game_rig()).follow_ground(slope), ErrorKind::Invalid, &["no `Feet`"]);
    assert_refused(Crowd::new(&game_rig()).set_ground(&[]), ErrorKind::Invalid, &["no `Feet`"]);
}

#[test]
fn every_humanoid_keeps_its_legs_on_a_slope() {
    for (file, ..) in HUMANOIDS {
        let Some(path) = real(file) else { return };
        let mut walker = Walker::on(&Asset::load(path).unwrap(), "walk");
        let leg = walker.figure.leg_length();
        for _ in 0..40 {
            let (pose, flat) = (walker.frame(slope), walker.animated());
            for side in ["left", "right"] {
                let [hip, knee, foot] =
                    ["upper_leg", "lower_leg", "foot"].map(|bone| format!("{side}_{bone}"));
                for (from, to) in [(&hip, &knee), (&knee, &foot)] {
                    let [now, then] =
                        [&pose, &flat].map(|pose| walker.figure.bone(pose, from, to).unwrap().length());
                    assert!((now - then).abs() < 1e-3 * leg, "{file}: {from} is {now} long, not {then}");
                }
                let [now, then] = [&pose, &flat].map(|pose| walker.figure.place(pose, &foot).unwrap());
                // A body that does not rest on its origin's floor is only raised.
                let wanted = slope(now.into()).unwrap() + then.y.max(then.y / 30_f32.to_radians().cos());
                assert!(
                    then.y > 0.3 * leg || (now.y - wanted).abs() < 2e-3 * leg,
                    "{file}: {} for {wanted}",
                    now.y
                );
            }
        }
    }
}

#[test]
fn beast_names_its_four_feet() {
    let Some(path) = real("gltf/Fox.glb") else { return };
    let (fox, def) = (Asset::load(path).unwrap(), RigDef::new().graph("Survey"));
    assert_refused(
        def.clone().modifier(Feet::new()).build_on(&fox),
        ErrorKind::Invalid,
        &["modifiers[0]", "name its feet"],
    );
    let paws = ["b_RightHand_08", "b_LeftHand_011", "b_LeftFoot01_017", "b_RightFoot01_021"];
    let mut solo = Solo::new(&def.modifier(paws.into_iter().fold(Feet::new(), Feet::leg)), &fox);
    let flat = model_pose(&mut solo);
    solo.crowd.follow_ground(|[x, ..]| Some(if x > 0.0 { 4.0 } else { -2.0 })).unwrap();
    let pose: Vec<Mat4> = model_pose(&mut solo);
    for paw in paws.map(|name| fox.skeleton.find(name).unwrap()) {
        let wanted = at(flat[paw]) + Vec3::Y * if at(flat[paw]).x > 0.0 { 4.0 } else { -2.0 };
        assert!(at(pose[paw]).distance(wanted) < 0.01, "{} for {wanted}", at(pose[paw]));
    }
}

#[test]
fn grid_is_bilinear_with_holes_and_edges() {
    let heights = [0.0, 1.0, 2.0, 10.0, 11.0, f32::NAN];
    let grid = HeightGrid::new(&heights, 3, [-1.0, 4.0], [2.0, 0.5]).unwrap();
    let at = |x, z| grid.height([x, 7.0, z]);
    assert_eq!([at(-1.0, 4.0), at(0.0, 4.25), at(0.5, 4.5)], [Some(0.0), Some(5.5), Some(10.75)]);
    assert_eq!([at(2.0, 4.1), at(-1.1, 4.0), at(0.0, 4.6), at(f32::NAN, 4.0)], [None; 4]);
    assert_refused(HeightGrid::new(&heights, 4, [0.0; 2], [1.0; 2]), ErrorKind::BufferSize, &["6 heights"]);
    assert_refused(HeightGrid::new(&heights, 0, [0.0; 2], [1.0; 2]), ErrorKind::BufferSize, &["rows of 0"]);
    assert_refused(HeightGrid::new(&heights, 3, [0.0; 2], [1.0, 0.0]), ErrorKind::Invalid, &["spacing"]);
}
