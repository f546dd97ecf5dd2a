//! A user's debug build does not optimise throng. This workspace's does not either, where the library's own does.

use throng::{Crowd, Execution, Rig, Simd, Space};

/// That of the main thread on Windows.
const STACK_BYTES: usize = 1 << 20;

fn pose_with_every_modifier(simd: Simd) -> throng::Result<Vec<f32>> {
    let rig = Rig::from_baked(include_bytes!("../../../tests/frozen/version-2/hiker.throng"))?;
    let mut crowd = Crowd::new(&rig);
    crowd.set_execution(Execution::default().threads(1)?.simd(simd));
    crowd.keep_world_transforms();
    crowd.spawn_many(20)?;
    let mut poses = rig.pose_buffer(Space::Skinning, 20)?;
    crowd.follow_ground(|[x, _, _]| Some(0.2 * x))?;
    crowd.update(0.1, &mut poses)?;
    Ok(poses.to_vec())
}

#[test]
fn unoptimised_frame_fits_a_small_stack() {
    let [widest, others @ ..] = [Simd::Auto, Simd::Avx2, Simd::Portable].map(|simd| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn(move || pose_with_every_modifier(simd)).unwrap().join().unwrap().unwrap()
    });
    assert!(others.iter().all(|poses| *poses == widest));
}
