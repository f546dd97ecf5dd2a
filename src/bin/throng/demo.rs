//! What `throng` does with no command.

use std::path::Path;

use anyhow::Result;
use glam::Vec3;
use throng::{Execution, Matrix, Motion, Simd, Space, mannequin};

use crate::bench::measure::measure;
use crate::bench::workload::{Kind, Workload};
use crate::output;
use crate::render::picture::{Camera, Stage};

const SIDE: usize = 100;
const PICTURE: &str = "crowd.png";

pub fn run() -> Result<()> {
    let (rig, count) = (mannequin::rig()?, SIDE * SIDE);
    let (threads, simd) = (rayon::current_num_threads(), Simd::Auto.name());
    output::print([format!(
        "{count} built-in characters walk, run, jump, fight and wave; threads {threads}, {simd}"
    )])?;
    let mut workload = Workload::new(
        Kind::Game,
        std::slice::from_ref(&rig),
        count,
        &Execution::default(),
        1,
        Space::Skinning,
    )?;
    output::print(measure(&mut workload, 60, 120, |_| Ok(()))?.lines())?;

    let mut poses = rig.pose_buffer(Space::Model, count)?;
    workload.troupes[0].crowd.pose(&mut poses)?;
    let mut random = fastrand::Rng::with_seed(1);
    let mut scatter = || random.f32() * 2.0 - 1.0;
    let worlds: Vec<Matrix> = (0..count)
        .map(|_| Motion { translation: [0.4 * scatter(), 0.0, 0.4 * scatter()], yaw: 1.5 * scatter() }.into())
        .collect();
    let camera = Camera { angles: [0.0, 17.0], pixels: [1600, 900], shift: Vec3::ZERO };
    let picture = Stage::new(&rig, &poses, count, SIDE).draw(&camera, &poses, &worlds)?.encode_png()?;
    output::write_file(Path::new(PICTURE), |file| Ok(file.write_all(&picture)?))?;
    output::print([format!("saved {PICTURE}; `throng --help` lists the commands")])
}
