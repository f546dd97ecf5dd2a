//! A plain, double-precision evaluator of raw clips: the oracle for the compiler and the kernels.

use glam::{DMat4, DQuat, DVec3, DVec4};
use throng::*;

#[derive(Clone, Copy, Debug)]
pub struct Local {
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
}

const NO_CHANGE: Local = Local { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE };

pub type Pose = Vec<Local>;

fn value(track: &Track, time: f64) -> DVec4 {
    let (times, is_cubic) = (track.times(), track.interpolation() == Interpolation::CubicSpline);
    let width = track.values().len() / times.len() / if is_cubic { 3 } else { 1 };
    let element = |index: usize| {
        DVec4::from_array(std::array::from_fn(|i| {
            if i < width { track.values()[index * width + i].into() } else { 0.0 }
        }))
    };
    let key = |index: usize| element(if is_cubic { 3 * index + 1 } else { index });
    let next = times.iter().filter(|&&key| f64::from(key) <= time).count();
    if next == 0 || next == times.len() || track.interpolation() == Interpolation::Step {
        return key(next.saturating_sub(1));
    }
    let span = f64::from(times[next]) - f64::from(times[next - 1]);
    let (t, from, to) = ((time - f64::from(times[next - 1])) / span, key(next - 1), key(next));
    match (is_cubic, width) {
        (true, _) => {
            let tangents = element(3 * next - 1) * (t.powi(3) - 2.0 * t * t + t)
                + element(3 * next) * (t.powi(3) - t * t);
            from * (2.0 * t.powi(3) - 3.0 * t * t + 1.0)
                + to * (3.0 * t * t - 2.0 * t.powi(3))
                + tangents * span
        }
        (false, 4) => DQuat::from_vec4(from).normalize().slerp(DQuat::from_vec4(to).normalize(), t).into(),
        _ => from.lerp(to, t),
    }
}

pub fn rest(asset: &Asset) -> Pose {
    let local = |rest: &Transform| Local {
        translation: glam::Vec3::from(rest.translation).as_dvec3(),
        rotation: glam::Quat::from_array(rest.rotation).as_dquat().normalize(),
        scale: glam::Vec3::from(rest.scale).as_dvec3(),
    };
    asset.skeleton.joints().iter().map(|joint| local(&joint.rest)).collect()
}

pub fn sample(asset: &Asset, clip: usize, time: f64) -> Pose {
    let mut pose = rest(asset);
    for track in &asset.clips[clip].tracks {
        let value = value(track, time.clamp(0.0, asset.clips[clip].length.into()));
        match *track.target() {
            Target::Translation(joint) => pose[joint].translation = value.truncate(),
            Target::Rotation(joint) => pose[joint].rotation = DQuat::from_vec4(value).normalize(),
            Target::Scale(joint) => pose[joint].scale = value.truncate(),
            _ => {}
        }
    }
    pose
}

fn mean(terms: &[(f64, Local)]) -> Local {
    let total: f64 = terms.iter().map(|term| term.0).sum();
    let mut sum = Local {
        translation: DVec3::ZERO,
        rotation: DQuat::from_xyzw(0.0, 0.0, 0.0, 0.0),
        scale: DVec3::ZERO,
    };
    for &(weight, local) in terms {
        sum.translation += local.translation * weight / total;
        sum.scale += local.scale * weight / total;
        sum.rotation += local.rotation * weight * sum.rotation.dot(local.rotation).signum();
    }
    Local { rotation: sum.rotation.normalize(), ..sum }
}

pub fn mix(terms: &[(f64, Pose)]) -> Pose {
    (0..terms[0].1.len())
        .map(|joint| mean(&terms.iter().map(|(weight, pose)| (*weight, pose[joint])).collect::<Vec<_>>()))
        .collect()
}

pub fn apply(operation: Operation, base: &Pose, over: &Pose, weight: impl Fn(usize) -> f64) -> Pose {
    let joint = |(index, (&base, &over)): (usize, (&Local, &Local))| {
        let towards = |from: Local, to: Local| mean(&[(1.0 - weight(index), from), (weight(index), to)]);
        let (translation, part) = (base.translation - over.translation, towards(NO_CHANGE, over));
        match operation {
            Operation::Blend => towards(base, over),
            Operation::Add => Local {
                translation: base.translation + part.translation,
                rotation: base.rotation * part.rotation,
                scale: base.scale * part.scale,
            },
            Operation::Subtract => Local {
                translation: base.translation - part.translation,
                rotation: base.rotation * part.rotation.inverse(),
                scale: base.scale / part.scale,
            },
            _ => towards(
                NO_CHANGE,
                Local {
                    translation,
                    rotation: over.rotation.inverse() * base.rotation,
                    scale: base.scale / over.scale,
                },
            ),
        }
    };
    base.iter().zip(over).enumerate().map(joint).collect()
}

pub fn models(asset: &Asset, pose: &Pose) -> Vec<DMat4> {
    let mut models: Vec<DMat4> = Vec::new();
    for (joint, local) in asset.skeleton.joints().iter().zip(pose) {
        let local = DMat4::from_scale_rotation_translation(local.scale, local.rotation, local.translation);
        models.push(joint.parent.map_or(local, |parent| models[parent] * local));
    }
    models
}

pub fn skinning(asset: &Asset, pose: &Pose) -> Vec<DMat4> {
    let models = models(asset, pose);
    let binds = asset.skins.iter().flat_map(|skin| skin.joints.iter().zip(&skin.inverse_binds));
    binds.map(|(&joint, &bind)| models[joint] * glam::Mat4::from(bind).as_dmat4()).collect()
}

/// The largest difference in any number, as a share of the largest number.
pub fn distance(got: &[Matrix], wanted: &[DMat4]) -> f64 {
    assert_eq!(got.len(), wanted.len());
    let largest = |numbers: &mut dyn Iterator<Item = f64>| {
        numbers
            .map(f64::abs)
            .fold(0.0, |most: f64, next| if next > most || next.is_nan() { next } else { most })
    };
    let gaps = got
        .iter()
        .zip(wanted)
        .flat_map(|(&got, &wanted)| (glam::Mat4::from(got).as_dmat4() - wanted).to_cols_array());
    largest(&mut { gaps }) / largest(&mut wanted.iter().flat_map(DMat4::to_cols_array))
}

/// A forest with two skins and three clips, in which each kind of track and scale may or may not appear.
/// Rotations stay within a quarter turn of each other, so that "the short way" is never in doubt.
pub fn random_asset(random: &mut fastrand::Rng, joints: usize) -> Asset {
    fn spread<const N: usize>(random: &mut fastrand::Rng, centre: [f32; N], reach: f32) -> [f32; N] {
        centre.map(|centre| centre + reach * (2.0 * random.f32() - 1.0))
    }
    fn transform(random: &mut fastrand::Rng, scaling: u8) -> Transform {
        let scale = [[1.0; 3], [spread(random, [1.0], 0.2)[0]; 3], spread(random, [1.0; 3], 0.2)]
            [usize::from(random.u8(..=scaling))];
        let rotation =
            glam::Quat::from_array(spread(random, [0.0, 0.0, 0.0, 1.0], 0.2)).normalize().to_array();
        Transform { translation: spread(random, [0.0; 3], 0.5), rotation, scale }
    }
    let scaling = random.u8(..4);
    let joint = |index: usize| {
        Joint::new(
            format!("j{index}"),
            (index > 0 && random.u8(..12) > 0).then(|| random.usize(..index)),
            transform(random, scaling.min(2)),
        )
    };
    let mut asset = Asset::new(Skeleton::new((0..joints).map(joint).collect()).unwrap());
    for count in [joints, joints.div_ceil(3)] {
        let binds = (0..count)
            .map(|_| (random.usize(..joints), glam::Mat4::from(transform(random, scaling.min(2))).into()));
        asset.skins.push(Skin::new(binds.collect::<Vec<_>>()));
    }
    for (clip, length) in [1.0, 0.6, 1.7].into_iter().enumerate() {
        let mut tracks = Vec::new();
        for (joint, channel) in (0..joints)
            .flat_map(|joint| (0..if scaling == 3 { 3 } else { 2 }).map(move |channel| (joint, channel)))
        {
            let keys = random.usize(..5);
            let interpolation = [
                Interpolation::Linear,
                Interpolation::Linear,
                Interpolation::Step,
                Interpolation::CubicSpline,
            ][random.usize(..4)];
            let times: Vec<f32> =
                (0..keys).map(|key| length * (key as f32 + 0.5 * random.f32()) / keys as f32).collect();
            let mut values = Vec::new();
            for _ in 0..keys {
                let key = transform(random, 2);
                let sign =
                    if interpolation != Interpolation::CubicSpline && random.bool() { -1.0 } else { 1.0 };
                let key = [
                    key.translation.to_vec(),
                    key.rotation.map(|part| part * sign).to_vec(),
                    key.scale.to_vec(),
                ][channel]
                    .clone();
                let tangent: Vec<f32> = key
                    .iter()
                    .filter(|_| interpolation == Interpolation::CubicSpline)
                    .map(|_| random.f32() - 0.5)
                    .collect();
                values.extend([&tangent[..], &key, &tangent].concat());
            }
            let target =
                [Target::Translation(joint), Target::Rotation(joint), Target::Scale(joint)][channel].clone();
            tracks.extend((keys > 0).then(|| Track::new(target, interpolation, times, values).unwrap()));
        }
        asset.clips.push(RawClip::new(format!("c{clip}"), tracks));
        asset.clips[clip].length = length;
    }
    asset
}

/// A fixed seed, so that a failure comes back; `PROPTEST_CASES` asks for more cases.
pub fn config(cases: u32) -> proptest::test_runner::Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |more| more.parse().unwrap());
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    }
}
