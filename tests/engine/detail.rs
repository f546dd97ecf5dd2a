use glam::Vec3;
use throng::*;

use crate::common::*;

/// Each character's events, and where it ends up, after 96 frames at a level of detail.
fn simulate(
    detail: impl Fn(usize, usize) -> Detail,
    budget: Budget,
    is_stirred: bool,
) -> (Vec<Vec<(EventKind, EventKey)>>, Vec<Motion>) {
    let (mut crowd, characters) = game_crowd(200, Execution::default());
    let (mut poses, mut random) =
        (crowd.rig().pose_buffer(Space::Skinning, 2_000).unwrap(), fastrand::Rng::with_seed(4));
    let mut events = vec![Vec::new(); 200];
    crowd.set_budget(budget);
    stir(&mut crowd, &mut random, 1);
    crowd.step(0.0).unwrap();
    crowd.step(5.0).unwrap();
    for frame in 0..=96 {
        let details: Vec<Detail> =
            (0..200).map(|row| if frame < 96 { detail(row, frame) } else { Detail::FULL }).collect();
        crowd.set_details(&details).unwrap();
        if is_stirred {
            stir(&mut crowd, &mut random, 20);
        }
        crowd.update(1.0 / 60.0, &mut poses).unwrap();
        crowd.events().iter().for_each(|event| events[event.character.row()].push((event.kind, event.key)));
    }
    (events, characters.iter().map(|&character| crowd.world(character).unwrap()).collect())
}

#[test]
fn pose_rate_does_not_change_the_simulation() {
    let wanted = simulate(|_, _| Detail::FULL, Budget::Unlimited, true);
    let levels = [
        Detail::FULL.pose_every(4),
        Detail::FULL.pose_every(10),
        Detail::UNSEEN,
        Detail::SHARED,
        Detail::FULL,
    ];
    levels.iter().for_each(|&level| assert!(simulate(|_, _| level, Budget::Unlimited, true) == wanted));
    assert!(simulate(|row, frame| levels[(row + frame / 3) % 5], Budget::Poses(10), true) == wanted);
}

#[test]
fn step_rate_loses_no_event() {
    let (events, worlds) = simulate(|_, _| Detail::FULL, Budget::Unlimited, false);
    assert!(events.iter().all(|heard| !heard.is_empty()));
    let changing =
        |row: usize, frame: usize| Detail::SHARED.step_every([8, 1, 3, 8, 20][(row + frame / 7) % 5]);
    for (got, got_worlds) in [
        simulate(|_, _| Detail::UNSEEN.step_every(8), Budget::Unlimited, false),
        simulate(changing, Budget::Unlimited, false),
    ] {
        assert_eq!(got, events);
        assert!(
            got_worlds
                .iter()
                .zip(&worlds)
                .all(|(a, b)| Vec3::from(a.translation).abs_diff_eq(b.translation.into(), 1e-4))
        );
    }
}

#[test]
fn root_motion_is_reported_once_at_a_low_step_rate() {
    let (mut crowd, characters) = game_crowd(100, Execution::default());
    let (mut motions, mut sums) = (vec![Motion::NONE; 100], vec![0.0; 100]);
    for frame in 0..50 {
        crowd
            .set_details(
                &(0..100)
                    .map(|row| Detail::UNSEEN.step_every([5, 1, 3][(row + frame / 4) % 3]))
                    .collect::<Vec<_>>(),
            )
            .unwrap();
        crowd.step(0.02).unwrap();
        crowd.root_motions(&mut motions).unwrap();
        sums.iter_mut().zip(&motions).for_each(|(sum, motion)| *sum += motion.translation[2]);
    }
    characters.iter().for_each(|&character| {
        assert_near(sums[character.row()], crowd.world(character).unwrap().translation[2].into())
    });
}

/// How often each pose is written over 40 frames, and how many are written in each.
fn writes(crowd: &mut Crowd) -> (Vec<u32>, Vec<usize>) {
    let mut poses = crowd.rig().pose_buffer(Space::Skinning, crowd.pose_count()).unwrap();
    crowd.update(0.01, &mut poses).unwrap();
    let mut counts = vec![0; crowd.pose_count()];
    let frames = (0..40).map(|_| {
        let before = poses.clone();
        crowd.update(0.01, &mut poses).unwrap();
        let written: Vec<usize> = crowd.written_poses().iter().cloned().flatten().collect();
        let changed: Vec<usize> =
            (0..counts.len()).filter(|&pose| poses.matrices(pose) != before.matrices(pose)).collect();
        assert_eq!(written, changed);
        written.iter().for_each(|&pose| counts[pose] += 1);
        written.len()
    });
    let frames = frames.collect();
    (counts, frames)
}

#[test]
fn throttled_work_is_spread_evenly() {
    let (mut crowd, _) = game_crowd(1_000, Execution::default());
    crowd.set_details(&[Detail::FULL.pose_every(4); 1_000]).unwrap();
    let (counts, frames) = writes(&mut crowd);
    assert!(frames.iter().all(|written| (225..=275).contains(written)), "{frames:?}");
    assert!(crowd.characters().all(|character| counts[crowd.pose_index(character).unwrap().unwrap()] == 10));
}

#[test]
fn budget_lowers_rates_by_priority_and_starves_no_one() {
    let (mut crowd, characters) = game_crowd(1_280, Execution::default());
    crowd
        .set_details(
            &(0..1_280).map(|row| Detail::FULL.priority(if row < 128 { 8 } else { 1 })).collect::<Vec<_>>(),
        )
        .unwrap();
    crowd.set_budget(Budget::Poses(256));
    let (counts, frames) = writes(&mut crowd);
    assert!(frames.iter().all(|&written| written == 256), "{frames:?}");
    let count = |character: &Character| counts[crowd.pose_index(*character).unwrap().unwrap()];
    assert!(
        characters[..128].iter().all(|near| count(near) >= 18)
            && characters[128..].iter().all(|far| (3..=8).contains(&count(far)))
    );
}

#[test]
fn moved_character_never_shows_another_pose() {
    let (mut crowd, mut characters) = game_crowd(300, Execution::default());
    let (rig, mut random) = (crowd.rig().clone(), fastrand::Rng::with_seed(6));
    let (mut poses, mut wanted) =
        (rig.pose_buffer(Space::Model, 2_000).unwrap(), rig.pose_buffer(Space::Model, 300).unwrap());
    crowd.step(0.3).unwrap();
    for _ in 0..30 {
        for _ in 0..10 {
            let detail =
                [Detail::FULL.pose_every(50), Detail::FULL.pose_every(9), Detail::SHARED, Detail::UNSEEN]
                    [random.usize(..4)];
            crowd.set_detail(characters[random.usize(..characters.len())], detail).unwrap();
        }
        crowd.despawn(characters.swap_remove(random.usize(..characters.len()))).unwrap();
        crowd.pose(&mut poses).unwrap();
        let mut recipes = Recipes::new(&rig);
        crowd.write_recipes(&characters, &mut recipes).unwrap();
        Evaluator::new(&rig).evaluate(&recipes, &mut wanted).unwrap();
        for (index, &character) in characters
            .iter()
            .enumerate()
            .filter(|(_, character)| crowd.detail(**character).unwrap() != Detail::SHARED)
        {
            assert!(
                crowd
                    .pose_index(character)
                    .unwrap()
                    .is_none_or(|pose| poses.matrices(pose) == wanted.matrices(index))
            );
        }
    }
}

#[test]
fn shared_pose_is_the_heaviest_clip_at_its_nearest_key() {
    let (mut crowd, characters) = game_crowd(500, Execution::default());
    let (rig, mut random) = (crowd.rig().clone(), fastrand::Rng::with_seed(8));
    crowd.set_details(&[Detail::SHARED.step_every(8); 500]).unwrap();
    let palette = crowd.pose_count();
    let (mut poses, mut wanted) =
        (rig.pose_buffer(Space::Skinning, palette).unwrap(), rig.pose_buffer(Space::Skinning, 2).unwrap());
    for frame in 0..30 {
        stir(&mut crowd, &mut random, 10);
        crowd.update(0.02, &mut poses).unwrap();
        assert_eq!(crowd.stats().posed > 0, frame == 0);
    }
    for &character in &characters {
        let recipe = crowd.recipe(character).unwrap();
        let samples = recipe.iter().map_while(|task| {
            if let Task::Sample { clip, time, weight } = *task {
                Some(Sample { clip, time, weight })
            } else {
                None
            }
        });
        let heaviest =
            samples.reduce(|best, next| if next.weight > best.weight { next } else { best }).unwrap();
        let keys = [-1e-3, 1e-3]
            .map(|slack| Sample { time: (heaviest.time * 30.0 + slack).round() / 30.0, ..heaviest });
        Evaluator::new(&rig).blend(&keys, 1, &mut wanted).unwrap();
        let got: &[f32] = bytemuck::cast_slice(poses.matrices(crowd.pose_index(character).unwrap().unwrap()));
        assert!(wanted.chunks(got.len()).any(|key| key.iter().zip(got).all(|(a, b)| (a - b).abs() < 1e-3)));
    }
    let more = crowd.spawn_many(1_000).unwrap();
    more.iter().for_each(|&character| crowd.set_detail(character, Detail::SHARED).unwrap());
    assert_eq!(crowd.pose_count(), palette);
}

#[test]
fn fewer_joints_keep_the_rest_attached() {
    let (mut crowd, characters) = game_crowd(9, Execution::default());
    let rig = crowd.rig().clone();
    let [mut full, mut reduced] = [(); 2].map(|()| rig.pose_buffer(Space::Skinning, 128).unwrap());
    crowd.update(0.4, &mut full).unwrap();
    crowd.set_details(&[Detail::FULL.joints(rig.find_mask("no_fingers").unwrap()); 9]).unwrap();
    crowd.pose(&mut reduced).unwrap();
    let [hand, finger] = ["hand_left", "index_3_left"].map(|name| rig.skeleton().find(name).unwrap());
    for &character in &characters {
        let (full, reduced) =
            (full.matrices(character.row()), reduced.matrices(crowd.pose_index(character).unwrap().unwrap()));
        let is_near = |a: Matrix, b: Matrix| glam::Mat4::from(a).abs_diff_eq(b.into(), 1e-5);
        assert!(
            is_near(reduced[hand], full[hand])
                && is_near(reduced[finger], full[hand])
                && !is_near(full[finger], full[hand])
        );
    }
}

#[test]
fn joint_query_matches_the_full_pose() {
    let (mut crowd, characters) = game_crowd(70, Execution::default());
    let rig = crowd.rig().clone();
    stir(&mut crowd, &mut fastrand::Rng::with_seed(1), 1);
    let mut full = rig.pose_buffer(Space::Model, 70).unwrap();
    crowd.update(0.3, &mut full).unwrap();
    let joints = ["head", "hand_right", "toe_left", "head"].map(|name| rig.skeleton().find(name).unwrap());
    let (mut recipes, mut few) = (Recipes::new(&rig), vec![Matrix::IDENTITY; 70 * 4]);
    crowd.write_recipes(&characters, &mut recipes).unwrap();
    Evaluator::new(&rig).joints(&recipes, &rig.select_joints(&joints).unwrap(), &mut few).unwrap();
    (0..70).for_each(|pose| assert_eq!(few[4 * pose..][..4], joints.map(|joint| full.matrices(pose)[joint])));
    assert!(rig.select_joints(&[53]).is_err() && rig.select_joints(&[]).is_err());
}

#[test]
fn bands_choose_by_distance_with_hysteresis() {
    let (mut crowd, characters) = game_crowd(1, Execution::default());
    let bands = Bands::new(Detail::FULL).beyond(10.0, Detail::SHARED).beyond(f32::INFINITY, Detail::UNSEEN);
    let (near, far, out) = (Detail::FULL, Detail::SHARED, Detail::UNSEEN);
    for (distance, wanted) in
        [(10.9, near), (11.1, far), (9.1, far), (8.9, near), (f32::INFINITY, out), (10.1, far), (0.0, near)]
    {
        crowd.set_details_by_distance(&bands, &[distance]).unwrap();
        assert_eq!(crowd.detail(characters[0]).unwrap(), wanted, "at {distance}");
    }
    assert_refused(crowd.set_details_by_distance(&bands, &[f32::NAN]), ErrorKind::Invalid, &["row 0"]);
    assert_refused(
        crowd.set_details_by_distance(&bands.beyond(5.0, near), &[1.0]),
        ErrorKind::Invalid,
        &["go up"],
    );
}

#[test]
fn bounds_hold_every_vertex_and_little_more() {
    let mut solo = Solo::of(game_rig());
    for _ in 0..12 {
        let poses = solo.set("speed", 4.0_f32).fire("jump").step(0.2).pose(Space::Skinning);
        let ([low, high], matrices) =
            (solo.rig.bounds(poses.matrices(0)).unwrap().map(Vec3::from), poses.matrices(0));
        let part = |vertex: &Vertex, i: usize| {
            Vec3::from(matrices[usize::from(vertex.joints[i])].transform_point(vertex.position))
                * vertex.weights[i]
        };
        let points = solo
            .rig
            .meshes()
            .iter()
            .flat_map(|mesh| &mesh.vertices)
            .map(|vertex| (0..4).map(|i| part(vertex, i)).sum::<Vec3>());
        let (least, most) =
            points.fold((Vec3::MAX, Vec3::MIN), |(least, most), point| (least.min(point), most.max(point)));
        assert!(
            [least - low, high - most]
                .iter()
                .all(|slack| slack.min_element() > -1e-5 && slack.max_element() < 0.15)
        );
    }
}

#[test]
fn bounds_are_the_same_without_repeated_skins() {
    let mut asset = mannequin::asset();
    // The first mesh is stored in other units, as a quantised one is.
    let stored =
        glam::Mat4::from_translation(Vec3::new(1.0, -2.0, 3.0)) * glam::Mat4::from_scale(Vec3::splat(0.25));
    let binds =
        asset.skins[0].inverse_binds.iter().map(|&bind| (glam::Mat4::from(bind) * stored.inverse()).into());
    asset.skins.push(Skin::new(asset.skins[0].joints.iter().copied().zip(binds)));
    asset.meshes[0].skin = 1;
    for vertex in &mut asset.meshes[0].vertices {
        vertex.position = stored.transform_point3(vertex.position.into()).into();
    }
    let (mut solo, mut plain) = (Solo::new(&mannequin::def(), &asset), Solo::of(mannequin::rig().unwrap()));
    let format = Format::from(Space::Skinning).without_repeated_skins();
    let mut poses = solo.rig.pose_buffer(format, 1).unwrap();
    assert_eq!(2 * poses.len(), solo.rig.pose_len(Space::Skinning));
    solo.fire("jump").step(0.5).crowd.pose(&mut poses).unwrap();
    let whole = plain.fire("jump").step(0.5).pose(Space::Skinning);
    let (got, wanted) =
        (solo.rig.bounds(poses.matrices(0)).unwrap(), plain.rig.bounds(whole.matrices(0)).unwrap());
    assert!(
        (0..2).all(|corner| Vec3::from(got[corner]).abs_diff_eq(wanted[corner].into(), 1e-4)),
        "{got:?} {wanted:?}"
    );
}

#[test]
fn change_of_level_reports_travel_once() {
    let (mut crowd, characters) = game_crowd(2, pool(1));
    let (far, mut total) = (Detail::FULL.step_every(8), 0.0);
    let mut poses = crowd.rig().pose_buffer(Space::Local, 200).unwrap();
    crowd.set_detail(characters[1], far).unwrap();
    for frame in 0..16 {
        crowd.set_detail(characters[0], if frame < 2 { Detail::FULL } else { far }).unwrap();
        crowd.update(0.1, &mut poses).unwrap();
        total += crowd.root_motion(characters[0]).unwrap().translation[2];
    }
    assert_near(total, crowd.world(characters[0]).unwrap().translation[2].into());
}

#[test]
fn new_buffer_at_an_old_address_gets_every_pose() {
    let (mut crowd, _) = game_crowd(1, pool(1));
    crowd.set_details(&[Detail::FULL.pose_every(4)]).unwrap();
    for _ in 0..8 {
        let mut poses = crowd.rig().pose_buffer(Space::Model, 1).unwrap();
        crowd.update(0.1, &mut poses).unwrap();
        assert_eq!(crowd.stats().posed, 1);
    }
}

#[test]
fn rollback_keeps_the_turns_of_reduced_rates() {
    let ((mut crowd, _), mut snapshot) = (game_crowd(1, pool(1)), Snapshot::default());
    let mut poses = crowd.rig().pose_buffer(Space::Model, 1).unwrap();
    crowd.set_details(&[Detail::FULL.pose_every(4)]).unwrap();
    crowd.snapshot(&mut snapshot);
    let [first, again] = [(); 2].map(|()| {
        crowd.restore(&snapshot).unwrap();
        [(); 7].map(|()| crowd.update(0.1, &mut poses).map(|()| bits(&poses)).unwrap())
    });
    assert!(first == again);
}
