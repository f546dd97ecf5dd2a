//! What all modifiers have in common, and overrides.

use glam::{Mat4, Quat, Vec3, vec3};
use throng::def::*;
use throng::replication::{Receiver, Sender};
use throng::*;

use crate::bodies::*;
use crate::common::*;
use crate::replication::resealed;

/// How far two poses are apart: in metres, or in radians for a tenth of a metre.
fn change(a: &Pose, b: &Pose) -> f32 {
    let gap = |(a, b): (&Mat4, &Mat4)| {
        (0..3).map(|axis| 0.1 * a.col(axis).distance(b.col(axis))).fold(at(*a).distance(at(*b)), f32::max)
    };
    a.iter().zip(b).map(gap).fold(0.0, f32::max)
}

#[test]
fn sweeping_a_target_does_not_pop() {
    let modifiers: [(Modifier, Vec3, f32); 7] = [
        (
            LookAt::new().joint("head").target("goal").max_yaw_degrees(179.0).max_pitch_degrees(90.0).into(),
            vec3(0.0, 1.6, 0.0),
            2.0,
        ),
        (TwoBone::new("left_hand").target("goal").into(), vec3(0.3, 1.35, 0.0), 0.35),
        // This one goes in and out of reach.
        (TwoBone::new("left_hand").target("goal").softness(0.1).into(), vec3(0.0, 1.3, 0.0), 0.5),
        (TwoBone::new("right_hand").target("goal").weight(0.6).into(), vec3(0.0, 1.3, 0.0), 2.0),
        (TwoBone::new("left_foot").target("goal").into(), vec3(0.0, 0.6, 0.0), 1.5),
        (LookAt::new().joint("neck").joint("head").target("goal").into(), vec3(0.0, 1.6, 0.0), 2.0),
        (
            LookAt::new().joint("spine").joint("head").target("goal").weight(0.7).into(),
            vec3(0.0, 1.2, 0.0),
            3.0,
        ),
    ];
    for (modifier, centre, radius) in modifiers {
        for asset in [mannequin::asset(), with_arms_out(90.0)] {
            let mut solo = Solo::new(&RigDef::new().graph(Node::Empty).modifier(modifier.clone()), &asset);
            // Round the character, over it from front to back, and aslant.
            for (from, by) in [(Vec3::Z, Vec3::X), (Vec3::Z, Vec3::Y), (Vec3::Z, vec3(0.8, 0.6, 0.0))] {
                let largest_change = |steps: usize| {
                    let goal = |step: usize| {
                        let (sine, cosine) = (step as f32 / steps as f32 * std::f32::consts::TAU).sin_cos();
                        centre + (from * cosine + by * sine) * radius
                    };
                    let poses: Vec<Pose> =
                        (0..=steps).map(|step| model_pose(solo.set("goal", goal(step).to_array()))).collect();
                    poses.windows(2).map(|pair| change(&pair[0], &pair[1])).fold(0.0, f32::max)
                };
                let [coarse, fine] = [360, 720].map(largest_change);
                assert!(fine < 0.6 * coarse, "{modifier:?} by {by}: {coarse} and then {fine}");
            }
        }
    }
}

/// One of each kind, whose weights are all the parameter `weight`.
fn with_every_kind(def: RigDef) -> RigDef {
    let hand = TwoBone::new("right_hand").target("goal").pole("pole").rotation("turn").softness(0.05);
    let look =
        LookAt::new().joint("chest").joint("neck").joint("head").target("goal").space(TargetSpace::World);
    let change =
        Override::new("head").scale("size").translation([0.0, 0.02, 0.0]).rotation("turn").additive(true);
    def.modifier(Feet::new().weight("weight"))
        .modifier(change.weight("weight"))
        .modifier(look.weight("weight").except_state("combo"))
        .modifier(hand.weight("weight"))
        .modifier(TwoBone::new("left_hand").target_joint("right_hand").keep_rotation(true).weight("weight"))
}

fn bumps([x, _, z]: [f32; 3]) -> Option<f32> {
    Some(0.3 * (x + 0.7 * z).sin() + (z * 0.4).floor() * 0.15)
}

/// Gives the characters new targets and weights, a third of which are 0, and their ground.
fn direct(crowd: &mut Crowd, random: &mut fastrand::Rng) {
    stir(crowd, random, 6);
    for one in crowd.characters().collect::<Vec<_>>() {
        for key in ["goal", "pole", "turn"] {
            crowd.set_by_key(one, key, [(); 3].map(|()| 3.0 * random.f32() - 1.0)).unwrap();
        }
        crowd.set_by_key(one, "size", [(); 3].map(|()| 0.8 + 0.4 * random.f32())).unwrap();
        crowd.set_by_key(one, "weight", 3.0 * random.f32() - 1.0).unwrap();
    }
    crowd.place_on_ground(bumps).and(crowd.follow_ground(bumps)).unwrap();
}

fn modified_crowd(count: usize, execution: Execution) -> Crowd {
    static RIG: std::sync::OnceLock<Rig> = std::sync::OnceLock::new();
    let mut crowd = Crowd::new(
        RIG.get_or_init(|| with_every_kind(mannequin::varied_def()).build_on(&mannequin::asset()).unwrap()),
    );
    crowd.set_execution(execution);
    crowd.keep_world_transforms();
    crowd.spawn_many(count).unwrap();
    crowd
}

fn posed(crowd: &mut Crowd, space: Space) -> PoseBuffer {
    let mut poses = crowd.rig().pose_buffer(space, crowd.pose_count()).unwrap();
    crowd.pose(&mut poses).unwrap();
    poses
}

fn pose_of(poses: &PoseBuffer, index: usize) -> Pose {
    poses.matrices(index).iter().map(|&matrix| matrix.into()).collect()
}

#[test]
fn modifier_with_no_weight_changes_no_bit() {
    let mut crowds = [
        modified_crowd(65, pool(1)),
        modified_crowd(65, pool(1)),
        Crowd::new(&mannequin::varied_def().build_on(&mannequin::asset()).unwrap()),
    ];
    crowds[2].keep_world_transforms();
    crowds[2].spawn_many(65).unwrap();
    for frame in 0..20 {
        // In the first, each has neighbours with weight. The second has no weight and no targets.
        direct(&mut crowds[0], &mut fastrand::Rng::with_seed(frame));
        crowds[1..].iter_mut().for_each(|crowd| stir(crowd, &mut fastrand::Rng::with_seed(frame), 6));
        crowds.iter_mut().for_each(|crowd| crowd.step(0.05).unwrap());
        let weight = crowds[0].parameter::<f32>("weight").unwrap();
        for space in [Space::Local, Space::Model, Space::Skinning] {
            let [directed, still, plain] = crowds.each_mut().map(|crowd| posed(crowd, space));
            for one in crowds[0].characters() {
                let is_same = bits(directed.joints(one.row())) == bits(still.joints(one.row()));
                assert_eq!(is_same, crowds[0].get(one, weight).unwrap() <= 0.0);
            }
            assert!(
                space == Space::Local || still.iter().zip(plain.iter()).all(|(a, b)| (a - b).abs() < 2e-4)
            );
        }
    }
}

#[test]
fn modified_pose_is_the_same_everywhere() {
    let mut first_run = None;
    for (simd, threads) in BACK_ENDS.into_iter().zip([1, 2, 3]) {
        let (execution, mut run) = (pool(threads).simd(simd), Vec::new());
        let mut crowd = modified_crowd(65, execution.clone());
        let (rig, everyone) = (crowd.rig().clone(), crowd.characters().collect::<Vec<_>>());
        let all_joints = rig.select_joints(&(0..rig.skeleton().joints().len()).collect::<Vec<_>>()).unwrap();
        let [mut client, mut past] = [(); 2].map(|()| Receiver::new(&rig, rig.pose_hash(), 65).unwrap());
        let (mut evaluator, mut sender, mut earlier) = (Evaluator::new(&rig), None, None::<PoseBuffer>);
        evaluator.set_execution(execution);
        for tick in 0..24 {
            if tick == 12 {
                sender = Some(Sender::new(&mut crowd));
            }
            direct(&mut crowd, &mut fastrand::Rng::with_seed(tick.into()));
            crowd.step(0.031).unwrap();
            let (output, mut other) =
                (posed(&mut crowd, Space::Model), rig.pose_buffer(Space::Model, 65).unwrap());
            let mut check =
                |what: &str, wanted: &PoseBuffer, write: &mut dyn FnMut(&mut PoseBuffer) -> Result<()>| {
                    other.fill(0.0);
                    write(&mut other).unwrap();
                    assert!(bits(&other) == bits(wanted), "{what} differs at tick {tick}");
                };
            check("a joint query", &output, &mut |out| crowd.sockets(&all_joints, Space::Model, out));
            let mut joints = vec![0.0; output.len()];
            check("the sockets", &output, &mut |out| {
                crowd.pose(Output::new(Space::Model, &mut joints).with_sockets(&all_joints, out))
            });
            let [mut written, mut pushed] = [(); 2].map(|()| Recipes::new(&rig));
            crowd.write_recipes(&everyone, &mut written).unwrap();
            everyone.iter().for_each(|&one| pushed.push(&crowd.recipe(one).unwrap()).unwrap());
            check("an evaluator", &output, &mut |out| evaluator.evaluate(&written, out));
            check("pushed tasks", &output, &mut |out| evaluator.evaluate(&pushed, out));
            if let Some(sender) = &mut sender {
                sender.write(&crowd, tick, &everyone, |packet| client.receive(packet).unwrap()).unwrap();
                check("a receiver", &output, &mut |out| client.pose(tick.into(), out));
                past.record(&crowd, tick).unwrap();
                if let Some(earlier) = earlier.replace(output.clone()) {
                    written.clear();
                    past.write_recipes(&everyone, (tick - 1).into(), &mut written).unwrap();
                    check("lag compensation", &earlier, &mut |out| {
                        evaluator.sockets(&written, &all_joints, Space::Model, out)
                    });
                }
            }
            let locals = posed(&mut crowd, Space::Local);
            for row in 0..65 {
                let mut pose = Pose::new();
                for (joint, &local) in rig.skeleton().joints().iter().zip(locals.transforms(row)) {
                    pose.push(joint.parent.map_or(Mat4::IDENTITY, |parent| pose[parent]) * Mat4::from(local));
                }
                assert!(change(&pose, &pose_of(&output, row)) < 1e-4, "the local pose differs");
            }
            run.extend(bits(&output));
        }
        assert!(*first_run.get_or_insert(run.clone()) == run, "{simd:?} differs");
    }
}

#[test]
fn receiver_keeps_a_hand_on_its_target_between_ticks() {
    let reach = TwoBone::new("left_hand").target("goal").weight("weight");
    let mut solo = Solo::new(&mannequin::def().modifier(reach), &mannequin::asset());
    let (rig, hand) = (solo.rig.clone(), solo.rig.skeleton().find("hand_left").unwrap());
    let (mut sender, mut client) =
        (Sender::new(&mut solo.crowd), Receiver::new(&rig, rig.pose_hash(), 1).unwrap());
    let (goals, mut bytes) = ([vec3(0.6, 1.3, 0.1), vec3(0.0, 1.35, 0.4), Vec3::ZERO], Vec::new());
    for (tick, (goal, weight)) in (0..).zip(goals.into_iter().zip([1.0, 1.0, 0.0])) {
        solo.set("goal", goal.to_array()).set("weight", weight);
        bytes.push(
            sender
                .write(&solo.crowd, tick, &[solo.one], |packet| client.receive(packet).unwrap())
                .unwrap()
                .recipe_bytes,
        );
    }
    let (animated, mut poses) = (at(model_pose(&mut solo)[hand]), rig.pose_buffer(Space::Model, 1).unwrap());
    for (tick, wanted) in [(0.25, goals[0].lerp(goals[1], 0.25)), (1.5, goals[1].midpoint(animated))] {
        client.pose(tick, &mut poses).unwrap();
        assert!(at(pose_of(&poses, 0)[hand]).distance(wanted) < 1e-3, "at {tick}");
    }
    assert_eq!(bytes[0] - bytes[2], 5);
}

#[test]
fn modifiers_are_saved_rolled_back_and_baked() {
    let mut crowd = modified_crowd(65, pool(2));
    let play = |crowd: &mut Crowd, frames: std::ops::Range<u64>| {
        let poses = frames.flat_map(|frame| {
            direct(crowd, &mut fastrand::Rng::with_seed(frame));
            crowd.step(0.02).unwrap();
            bits(&posed(crowd, Space::World))
        });
        poses.collect::<Vec<_>>()
    };
    play(&mut crowd, 0..20);
    crowd.set_detail(crowd.character(3).unwrap(), Detail::FULL.without_modifiers()).unwrap();
    play(&mut crowd, 20..22);
    let (saved, mut snapshot) = (crowd.save(), Snapshot::default());
    crowd.snapshot(&mut snapshot);
    let wanted = play(&mut crowd, 22..30);
    crowd.restore(&snapshot).unwrap();
    assert!(play(&mut crowd, 22..30) == wanted);
    let baked = Rig::from_baked(&crowd.rig().to_baked()).unwrap();
    assert_eq!(baked.pose_hash(), crowd.rig().pose_hash());
    let mut loaded = Crowd::new(&baked);
    loaded.load(&saved).unwrap();
    assert!(play(&mut loaded, 22..30) == wanted);
}

/// A toy whose joint `a` is at x = 1 if its modifier acts, and at 0 if not.
fn lifted(change: Override, def: RigDef, asset: &Asset) -> Solo {
    Solo::new(&def.modifier(change.translation([1.0, 0.0, 0.0])), asset)
}

#[test]
fn modifiers_fade_with_level_of_detail() {
    let mut solo = lifted(Override::new("a"), RigDef::new(), &toy([constant("still", 0.0)]));
    let (one, set) = (solo.one, solo.rig.select_joints(&[0]).unwrap());
    let bands =
        Bands::new(Detail::FULL).beyond(10.0, Detail::FULL.without_modifiers()).beyond(20.0, Detail::SHARED);
    let shown_at = |solo: &mut Solo, distance: f32, frames: usize| {
        let frame = |_| {
            solo.crowd.set_details_by_distance(&bands, &[distance]).unwrap();
            let poses = solo.step(1.0 / 60.0).pose(Space::Local);
            poses.transforms(solo.crowd.pose_index(one).unwrap().unwrap())[0].translation[0]
        };
        (0..frames).map(frame).collect::<Vec<f32>>()
    };
    // One that has not been drawn has nothing to fade from.
    assert_eq!(shown_at(&mut solo, 15.0, 2), [0.0; 2]);
    let mut shown = vec![0.0];
    for (distance, wanted, level) in [
        (1.0, 1.0, Detail::FULL),
        (15.0, 0.0, Detail::FULL.without_modifiers()),
        (1.0, 1.0, Detail::FULL),
        (50.0, 0.0, Detail::SHARED),
        (1.0, 1.0, Detail::FULL),
    ] {
        shown.extend(shown_at(&mut solo, distance, 25));
        assert_eq!((shown[shown.len() - 1], solo.crowd.detail(one).unwrap()), (wanted, level));
        let mut exact = [0.0; 12];
        solo.crowd.sockets(&set, Space::Model, &mut exact).unwrap();
        assert_eq!(exact[3], 1.0);
    }
    assert!(shown.windows(2).all(|pair| (pair[0] - pair[1]).abs() < 0.09), "{shown:?}");
    solo.crowd.set_detail(one, Detail::UNSEEN).unwrap();
    assert_eq!(shown_at(solo.step(1.0), 1.0, 1), [1.0]);
}

#[test]
fn weight_comes_from_a_parameter_a_state_or_a_curve() {
    let mut asset = toy([constant("still", 0.0)]);
    asset.clips[0].tracks.push(track(Target::Curve("grip".into()), &[0.0, 1.0], &[0.0, 2.0]));
    let mut solo = lifted(Override::new("a").weight("weight").curve("grip"), RigDef::new(), &asset);
    assert_near(solo.set("weight", 0.5).step(0.25).value(), 0.25);
    assert_near(solo.step(0.5).value(), 0.5);

    let inner =
        machine([("rest", "still".into()), ("aim", "still".into())]).edge(on("aim", "rest", "aim").fade(1.0));
    let mixer = Direct::new().child(1.0, "still").child(3.0, inner.clone());
    let graph = machine([("idle", "still".into()), ("armed", inner.into()), ("mixed", mixer.into())]);
    let def = RigDef::new()
        .graph(graph.edge(on("arm", "idle", "armed").fade(1.0)).edge(on("mix", "idle", "mixed")));
    for (change, wanted) in [
        (Override::new("a").state("armed"), 0.25),
        (Override::new("a").except_state("base/armed/rest"), 0.75),
    ] {
        let mut solo = lifted(change, def.clone(), &asset);
        assert_near(solo.step(0.1).fire("arm").step(0.25).value(), wanted);
    }
    let mut solo = lifted(Override::new("a").state("mixed/aim"), def, &asset);
    assert_near(solo.step(0.1).fire("mix").step(1.0).fire("aim").step(0.5).value(), 0.75 * 0.5);
}

#[test]
fn override_sets_or_adds_to_a_local_transform() {
    let (asset, turn, offset) = (
        with_clip(with_other_axes(&mannequin::asset(), 3, 1.0), "run"),
        vec3(0.5, -0.2, 0.9),
        vec3(0.1, 0.2, 0.3),
    );
    let (knee, given) = (asset.skeleton.find("shin_left").unwrap(), Quat::from_scaled_axis(turn));
    for (additive, weight, size) in [(false, 1.0, 2.0), (true, 1.0, 2.0), (true, 0.5, 3.0), (true, 1.0, 1.0)]
    {
        let mut change =
            Override::new("left_lower_leg").rotation("turn").translation("offset").additive(additive);
        // With no scale, its rotation is stored folded.
        change.scale = (size != 1.0).then(|| "size".into());
        let def = RigDef::new().parameter(ParameterDef::new("size", ParameterType::Float(size)));
        let mut solo = Solo::new(&def.modifier(change.weight("weight")), &asset);
        let old = solo.step(0.2).set("turn", turn.to_array()).set("offset", offset.to_array()).joint(knee);
        let new = solo.set("weight", weight).joint(knee);
        let base = if additive { old } else { Transform::IDENTITY };
        let rotation = Quat::from_array(base.rotation) * Quat::IDENTITY.slerp(given, weight);
        assert!(Quat::from_array(new.rotation).angle_between(rotation) < 2e-3);
        assert!(Vec3::from(new.translation).distance(Vec3::from(base.translation) + offset * weight) < 1e-5);
        assert_near(new.scale[1], f64::from(1.0 + (size - 1.0) * weight));
    }
}

#[test]
fn target_that_is_not_finite_is_refused() {
    let mut crowd = modified_crowd(2, pool(1));
    direct(&mut crowd, &mut fastrand::Rng::with_seed(1));
    let (goal, one, before) = (crowd.parameter("goal").unwrap(), crowd.character(0).unwrap(), crowd.save());
    for bad in [f32::NAN, f32::INFINITY, 1e16] {
        assert_refused(crowd.set(one, goal, [0.0, 1.0, bad]), ErrorKind::Invalid, &["goal", "not finite"]);
        assert_refused(crowd.set_all(goal, &[[1.0; 3], [bad, 0.0, 0.0]]), ErrorKind::Invalid, &["row 1"]);
        let pushed = Recipes::new(crowd.rig()).push(&[Task::Input { index: 0, value: bad }]);
        assert_refused(pushed, ErrorKind::Invalid, &["tasks[0]", "not finite"]);
    }
    assert!(crowd.save() == before);
    let (input, mut recipes) = (|index| Task::Input { index, value: 1.0 }, Recipes::new(crowd.rig()));
    assert_refused(recipes.push(&[input(999)]), ErrorKind::Invalid, &["no input 999"]);
    assert_refused(recipes.push(&[input(0), Task::Begin]), ErrorKind::Invalid, &["come after"]);

    // Any finite inputs give a finite pose.
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..400 {
        let value =
            |random: &mut fastrand::Rng| random.choice([0.0, 1.0, -1.0, 0.3, 1e-30, 1e15, -1e15]).unwrap();
        let indices = 0..crowd.rig().modifier_inputs().len() as u32;
        recipes
            .push(&indices.map(|index| Task::Input { index, value: value(&mut random) }).collect::<Vec<_>>())
            .unwrap();
    }
    let mut poses = crowd.rig().pose_buffer(Space::Model, 400).unwrap();
    Evaluator::new(crowd.rig()).evaluate(&recipes, &mut poses).unwrap();
    assert!(poses.iter().all(|number| number.is_finite()));
}

fn from_file(modifiers: &str) -> Result<Rig> {
    let text = format!("(version: 1, extends: \"@mannequin\", modifiers: [\nFeet,\n{modifiers}\n])");
    Rig::load(save(tempfile::tempdir().unwrap().path(), "rig.ron", text))
}

#[test]
fn chain_that_cannot_work_is_refused_at_its_line() {
    let cases = [
        (r#"TwoBone(end: "hnad_left", target: "goal")"#, "did you mean \"hand_left\""),
        (r#"TwoBone(end: "hips", target: "goal")"#, "two joints above it"),
        (r#"TwoBone(end: "hand_left", upper: "head", target: "goal")"#, "is not beneath \"head\""),
        (r#"TwoBone(end: "forearm_left", middle: "forearm_left", target: "goal")"#, "does not move it"),
        (r#"TwoBone(end: "hand_left")"#, "needs a `target`"),
        (r#"TwoBone(end: "hand_left", target: "speed")"#, "float, not 3D vector"),
        (r#"TwoBone(end: "hand_left", target: (1, 2))"#, "three numbers"),
        (r#"TwoBone(end: "hand_left", target: (1, 2, NaN))"#, "not finite"),
        (r#"TwoBone(end: "hand_left", target_joint: "forearm_left")"#, "cannot be its target"),
        (r#"TwoBone(end: "foot_left", target: "goal", hinge: (0, 1, 0))"#, "along the upper bone"),
        (r#"TwoBone(end: "hand_left", target: "goal", softness: 2)"#, "not from 0 to 1"),
        (r#"TwoBone(end: "hand_left", target: "goal", weight: 2)"#, "from 0 to 1"),
        (r#"LookAt(joints: ["head", "neck"], target: "goal")"#, "from the top down"),
        (r#"LookAt(target: "goal")"#, "at least one joint"),
        (r#"LookAt(joints: ["head"], shares: [1, 2], target: "goal")"#, "2 shares"),
        (r#"LookAt(joints: ["head"], shares: [0], target: "goal")"#, "no joint has a share"),
        (r#"LookAt(joints: ["head"], forward: (0, 0, 0), target: "goal")"#, "some length"),
        (r#"LookAt(joints: ["head"], target: "goal", states: ["jmup"])"#, "did you mean \"jump\""),
        (r#"LookAt(joints: ["head"], target: "goal", curve: "grip")"#, "unknown curve"),
        (r#"Override(joint: "head")"#, "needs a `translation`"),
        (r#"Override(joint: "head", scale: "size", name: "0")"#, "two modifiers are named"),
        (r#"Feet(hips: "head")"#, "is not beneath \"head\""),
        (r#"Override(joint: "head", rotation: (0, 90, 0))"#, "not degrees"),
        (r#"LookAt(joints: ["head"], target: "goal", space: "World")"#, "has no quotes"),
        (r#"Feet(legs: ["left_foot", (foot: "left_foot")])"#, "shares a joint"),
        ("Feet", "one `Feet`"),
    ];
    for (modifier, cause) in cases {
        let error = from_file(modifier).expect_err(modifier);
        assert!(error.line() == Some(3) && error.to_string().contains(cause), "{modifier}: {error}");
    }
    let rig = from_file(r#"TwoBone(end: "hand_left", target: "hand_right")"#).unwrap();
    assert!(rig.warnings()[0].contains("rig.ron:3") && rig.warnings()[0].contains("`target_joint`"));
    let rig = from_file(r#"LookAt(joints: ["neck", "head"], target: "goal", max_yaw_degrees: 180)"#).unwrap();
    assert!(rig.warnings()[0].contains("flip"));
}

#[test]
fn modifiers_follow_a_rig_file_to_another_body() {
    let folder = tempfile::tempdir().unwrap();
    let base = r#"{"version": 1, "extends": "@mannequin", "modifiers": ["Feet",
        {"TwoBone": {"name": "reach", "end": "hand_left", "target": [0.2, 1.2, 0.3]}},
        {"LookAt": {"joints": ["neck", "head"], "target": "goal", "space": "World"}}]}"#;
    let named_feet = base.replace(r#""Feet""#, r#"{"Feet": {"legs": ["left_foot", "right_foot"]}}"#);
    let base = Rig::load(save(folder.path(), "base.json", base)).unwrap();
    assert_eq!(Rig::from_text(&named_feet, ".").unwrap().pose_hash(), base.pose_hash());
    assert_eq!(base.modifier_inputs()[12..15], ["reach.weight", "2.weight", "2.target.x"]);
    let over = r#"(version: 1, extends: "base.json", modifiers: [Feet(reach: 0.5), Override(name: "reach", joint: "head", scale: "size")])"#;
    let over = Rig::load(save(folder.path(), "over.ron", over)).unwrap();
    assert!(matches!(
        &over.definition().modifiers[..],
        [Modifier::Feet(_), Modifier::Override(_), Modifier::LookAt(_)]
    ));
    assert_ne!(over.pose_hash(), base.pose_hash());

    let Some(knight) = real(KNIGHT) else { return };
    let knight = Rig::load(save(
        folder.path(),
        "knight.ron",
        format!("(version: 1, extends: \"base.json\", asset: {knight:?})"),
    ))
    .unwrap();
    let [_, Modifier::TwoBone(reach), Modifier::LookAt(look)] = &knight.definition().modifiers[..] else {
        panic!()
    };
    assert_eq!((reach.middle.as_deref(), &look.joints[..]), (Some("lowerarm.l"), &["head".to_owned()][..]));
}

#[test]
fn damaged_inputs_and_baked_modifiers_are_refused_or_posed() {
    let (mut crowd, mut random) = (modified_crowd(3, pool(1)), fastrand::Rng::with_seed(4));
    let (rig, everyone, mut packet) =
        (crowd.rig().clone(), crowd.characters().collect::<Vec<_>>(), Vec::new());
    direct(&mut crowd, &mut random);
    Sender::new(&mut crowd).write(&crowd, 0, &everyone, |bytes| packet = bytes.to_vec()).unwrap();
    let (mut poses, mut accepted) = (rig.pose_buffer(Space::Model, 3).unwrap(), 0);
    for _ in 0..500 {
        let (mut damaged, mut receiver) = (packet.clone(), Receiver::new(&rig, rig.pose_hash(), 3).unwrap());
        damaged[random.usize(14..packet.len())] = random.u8(..);
        if receiver.receive(&resealed(damaged)).is_ok() {
            receiver.pose(0.0, &mut poses).unwrap();
            assert!(poses.iter().all(|number| number.is_finite()));
            accepted += 1;
        }
    }
    assert!((100..500).contains(&accepted), "{accepted}");

    // The pose has no place for the scale of another joint.
    let (mut baked, [from, to]) = (rig.to_baked(), [br#""joint":"head""#, br#""joint":"neck""#]);
    let start = baked.windows(from.len()).position(|bytes| bytes == from).unwrap();
    baked[start..][..to.len()].copy_from_slice(to);
    assert_refused(Rig::from_baked(&resealed(baked)), ErrorKind::Invalid, &["no place in the pose"]);
}
