//! What `throng` does with no command.

use std::path::Path;

use anyhow::Result;
use glam::Vec3;
use throng::{Execution, Motion, Simd, Space, mannequin};

use crate::bench::measure::measure;
use crate::bench::workload::{Kind, Troupe, Workload};
use crate::output;
use crate::render::picture::{Camera, Stage, pose_in_world};

const SIDE: usize = 100;
const PICTURE: &str = "crowd.png";

pub fn run() -> Result<()> {
    let (rig, count) = (mannequin::varied_def().build_on(&mannequin::asset())?, SIDE * SIDE);
    let (threads, simd) = (rayon::current_num_threads(), Simd::Auto.name());
    output::print([format!(
        "{count} built-in characters walk, run, jump, fight and wave; threads {threads}, {simd}"
    )])?;
    let mut workload = Workload::new(
        Kind::Varied,
        std::slice::from_ref(&rig),
        count,
        &Execution::default(),
        1,
        Space::Skinning,
    )?;
    output::print(measure(&mut workload, 60, 120, |_| Ok(()))?.lines())?;

    let Troupe { crowd, characters, .. } = &mut workload.troupes[0];
    let mut random = fastrand::Rng::with_seed(1);
    let mut scatter = || random.f32() * 2.0 - 1.0;
    for &character in &*characters {
        let translation = [0.4 * scatter(), 0.0, 0.4 * scatter()];
        crowd.set_world(character, Motion { translation, yaw: 1.5 * scatter() })?;
    }
    let mut poses = rig.pose_buffer(Space::Model, count)?;
    let worlds = pose_in_world(crowd, &mut poses)?;
    let camera = Camera { angles: [0.0, 17.0], pixels: [1600, 900], shift: Vec3::ZERO };
    let picture = Stage::new(&rig, &poses, count, SIDE).draw(&camera, &poses, &worlds)?.encode_png()?;
    output::write_file(Path::new(PICTURE), |file| Ok(file.write_all(&picture)?))?;
    output::print([format!("saved {PICTURE}; `throng --help` lists the commands")])
}
