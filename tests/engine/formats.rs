//! Spaces, encodings and skins that repeat.

use glam::{Mat4, Quat, Vec3};
use proptest::prelude::*;
use throng::def::RigDef;
use throng::*;

use crate::common::*;
use crate::reference::{self, config};

const ENCODINGS: [Encoding; 4] =
    [Encoding::Matrix3x4, Encoding::Matrix4x4, Encoding::DualQuaternion, Encoding::ScaledDualQuaternion];

/// One joint, read as the manual says.
pub fn decode(encoding: Encoding, floats: &[f32]) -> Mat4 {
    match encoding {
        Encoding::Matrix3x4 => bytemuck::cast_slice::<_, Matrix>(floats)[0].into(),
        Encoding::Matrix4x4 => Mat4::from_cols_slice(floats),
        _ => {
            let (real, dual) = (Quat::from_slice(floats), Quat::from_slice(&floats[4..]));
            assert!(real.w >= 0.0 && (real.length() - 1.0).abs() < 1e-5, "{real}");
            let scale = floats.get(8..11).map_or(Vec3::ONE, Vec3::from_slice);
            Mat4::from_scale_rotation_translation(scale, real, 2.0 * (dual * real.conjugate()).xyz())
        }
    }
}

/// Characters in mid stride, each somewhere else.
pub fn placed_crowd(count: usize) -> (Crowd, Vec<Character>) {
    let ((mut crowd, characters), mut random) = (game_crowd(count, pool(2)), fastrand::Rng::with_seed(5));
    for &character in &characters {
        let [x, y, z, yaw] = [40.0, 1.0, 40.0, 7.0].map(|reach| reach * (random.f32() - 0.5));
        crowd.set_world(character, Motion { translation: [x, y, z], yaw }).unwrap();
    }
    stir(&mut crowd, &mut random, 1);
    (0..3).for_each(|_| crowd.step(0.1).unwrap());
    (crowd, characters)
}

pub fn posed(crowd: &mut Crowd, format: impl Into<Format>) -> PoseBuffer {
    let mut poses = crowd.rig().pose_buffer(format, crowd.pose_count()).unwrap();
    crowd.pose(&mut poses).unwrap();
    poses
}

#[test]
fn every_format_holds_the_same_pose() {
    let (mut crowd, characters) = placed_crowd(83);
    for (own, moved) in [(Space::Model, Space::World), (Space::Skinning, Space::WorldSkinning)] {
        let plain = posed(&mut crowd, own);
        for (space, encoding) in
            [own, moved].into_iter().flat_map(|space| ENCODINGS.map(|each| (space, each)))
        {
            let poses = posed(&mut crowd, space.encoded(encoding));
            for (pose, &character) in characters.iter().enumerate() {
                let world = if space == own { Motion::NONE } else { crowd.world(character).unwrap() };
                let joints = poses.joints(pose).chunks(encoding.floats());
                assert_eq!(joints.len(), plain.matrices(pose).len());
                for (floats, &matrix) in joints.zip(plain.matrices(pose)) {
                    let wanted = Mat4::from(Matrix::from(world)) * Mat4::from(matrix);
                    assert!(decode(encoding, floats).abs_diff_eq(wanted, 5e-5), "{space:?} {encoding:?}");
                }
            }
        }
    }
}

proptest! {
    #![proptest_config(config(32))]

    /// The largest count takes the stores that bypass the cache.
    #[test]
    fn any_back_end_and_buffer_get_the_same_bits(seed: u64, joints in 1_usize..40, count in prop::sample::select(vec![1_usize, 15, 16, 17, 70, 2_100])) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut asset = reference::random_asset(&mut random, joints);
        if random.bool() {
            asset.skins.insert(random.usize(..=2), asset.skins[random.usize(..2)].clone());
        }
        let rig = RigDef::new().build_on(&asset).unwrap();
        let clips: Vec<ClipId> = rig.clips().map(|(id, _)| id).collect();
        let samples: Vec<Sample> = (0..2 * count).map(|_| Sample { clip: clips[random.usize(..3)], time: random.f32(), weight: 0.5 }).collect();
        let space = [Space::Model, Space::Skinning, Space::WorldSkinning][random.usize(..3)];
        let format = space.encoded([Encoding::Matrix3x4, Encoding::Matrix4x4, Encoding::ScaledDualQuaternion][random.usize(..3)]);
        let len = count * rig.pose_len(format);
        let [portable, avx2, avx512] = BACK_ENDS.map(|simd| {
            let (mut floats, start, mut evaluator) = (vec![7.0; len + 32], random.usize(..4) * [1, 4][random.usize(..2)], Evaluator::new(&rig));
            evaluator.set_execution(pool(1).simd(simd));
            evaluator.blend(&samples, 2, Output::new(format, &mut floats[start..])).unwrap();
            assert!(floats[..start].iter().chain(&floats[start + len..]).all(|&number| number == 7.0));
            bits(&floats[start..][..len])
        });
        prop_assert!(portable == avx2 && portable == avx512);
    }

    #[test]
    fn repeated_skins_are_written_or_left_out(seed: u64, joints in 1_usize..20) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut asset = reference::random_asset(&mut random, joints);
        let distinct = RigDef::new().build_on(&asset).unwrap().pose_len(once());
        asset.skins.extend([0, 1, 0, 1].map(|skin| asset.skins[skin].clone()));
        let quantised = Mat4::from_translation(Vec3::new(0.1, 0.9, -0.2)) * Mat4::from_scale(Vec3::splat(0.25));
        for bind in &mut asset.skins.last_mut().unwrap().inverse_binds {
            *bind = (Mat4::from(*bind) * quantised).into();
        }
        random.shuffle(&mut asset.skins);
        let rig = RigDef::new().build_on(&asset).unwrap();
        let whole = skins_agree(&rig, rig.find_clip("c0").unwrap());
        let wanted = reference::skinning(&asset, &reference::sample(&asset, 0, 0.4));
        prop_assert!(reference::distance(whole.matrices(18), &wanted) < 5e-3);
        prop_assert_eq!(rig.pose_len(once()), distinct);
    }
}

fn once() -> Format {
    Format::from(Space::Skinning).without_repeated_skins()
}

/// Checks that each skin moves its vertices alike with and without the repeats. Returns the poses with them.
fn skins_agree(rig: &Rig, clip: ClipId) -> PoseBuffer {
    let [whole, short] = [Space::Skinning.into(), once()].map(|format| {
        let mut poses = rig.pose_buffer(format, 19).unwrap();
        Evaluator::new(rig).blend(&[Sample { clip, time: 0.4, weight: 1.0 }; 19], 1, &mut poses).unwrap();
        poses
    });
    for ((skin, own), shared) in
        rig.skins().iter().zip(rig.skin_places(Space::Skinning)).zip(rig.skin_places(once()))
    {
        assert_eq!(own.vertex_transform, Matrix::IDENTITY);
        for joint in 0..skin.joints.len() {
            let made =
                Mat4::from(short.matrices(18)[shared.start + joint]) * Mat4::from(shared.vertex_transform);
            let wanted = Mat4::from(whole.matrices(18)[own.start + joint]);
            assert!(made.abs_diff_eq(wanted, 1e-4), "{made} is not {wanted}");
        }
    }
    whole
}

#[test]
fn an_avatar_of_seven_parts_has_one_skin_to_work_out() {
    let Some(path) = real("characters/valid-avatar.glb") else { return };
    let rig = Rig::load(path).unwrap();
    assert_eq!(rig.pose_len(Space::Skinning), 7 * rig.pose_len(once()));
    skins_agree(&rig, ClipId::REST);
}

#[test]
fn a_skin_with_one_other_bind_is_no_repeat() {
    let mut asset = reference::random_asset(&mut fastrand::Rng::with_seed(1), 6);
    let binds = (0..6).map(|joint| (joint, Matrix::from(Mat4::from_translation(Vec3::Y * joint as f32))));
    asset.skins = vec![Skin::new(binds); 2];
    asset.skins[1].inverse_binds[3].rows[0][3] += 1e-4;
    let rig = RigDef::new().build_on(&asset).unwrap();
    assert_eq!(rig.pose_len(once()), rig.pose_len(Space::Skinning));
}

#[test]
fn a_scale_needs_the_scaled_dual_quaternion() {
    for scale in [[2.0, 2.0, 2.0], [1.0, 3.0, 0.5], [-1.0, 1.0, 1.0], [1.0, 0.0, 1.0]] {
        let turn = Quat::from_rotation_x(3.0).to_array();
        let tracks = vec![track(Target::Scale(0), &[0.0], &scale), track(Target::Rotation(0), &[0.0], &turn)];
        let mut hero = Solo::graph("c", [RawClip::new("c", tracks)]);
        let wanted = Mat4::from(hero.pose(Space::Model).matrices(0)[0]);
        let scaled = posed(&mut hero.crowd, Space::Model.encoded(Encoding::ScaledDualQuaternion));
        assert!(decode(Encoding::ScaledDualQuaternion, &scaled[..12]).abs_diff_eq(wanted, 1e-5), "{scale:?}");
        let mut floats = [7.0; 64];
        let refusal =
            hero.crowd.pose(Output::new(Space::Model.encoded(Encoding::DualQuaternion), &mut floats));
        assert_refused(refusal, ErrorKind::Invalid, &["joint or socket 0", "scaled dual quaternions"]);
        assert_eq!(floats, [7.0; 64]);
    }
}

#[test]
fn world_space_needs_a_place_for_every_pose() {
    let (mut bare, (mut crowd, characters)) = (Crowd::new(&game_rig()), placed_crowd(3));
    bare.spawn().unwrap();
    crowd.set_detail(characters[1], Detail::SHARED).unwrap();
    let (mut poses, saved) =
        (game_rig().pose_buffer(Space::World, crowd.pose_count()).unwrap(), crowd.save());
    assert_refused(bare.update(0.1, &mut poses), ErrorKind::Invalid, &["world transforms"]);
    assert_refused(crowd.update(0.1, &mut poses), ErrorKind::Invalid, &["shared"]);
    assert!(crowd.save() == saved && poses.iter().all(|&number| number == 0.0));
    crowd.set_detail(characters[1], Detail::UNSEEN).unwrap();
    crowd.update(0.1, &mut poses).unwrap();
}
