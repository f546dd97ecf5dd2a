//! What `throng` does with no command.

use std::path::Path;

use anyhow::Result;
use glam::Vec3;
use throng::{Execution, Simd, Space, mannequin};

use crate::bench::measure::measure;
use crate::bench::workload::{Kind, Troupe, Workload};
use crate::output;
use crate::render::lens::Camera;
use crate::render::picture::{Painter, Style};
use crate::show::scatter_headings;

const CHARACTERS: usize = 10_000;
const PICTURE: &str = "crowd.png";

pub fn run() -> Result<()> {
    let (rig, count) = (mannequin::varied_def().build_on(&mannequin::asset())?, CHARACTERS);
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
    output::print(measure(&mut workload, 60, 120, |_, _| Ok(()))?.lines())?;

    let Troupe { crowd, characters, .. } = &mut workload.troupes[0];
    scatter_headings(crowd, characters, 1.0)?;
    let camera = Camera { angles: [0.0, 15.0], zoom: 1.6, pixels: [1600, 900], shift: Vec3::ZERO };
    let picture = Painter::new(crowd, &Style::Shirts, 1.0)?.draw(crowd, &camera)?.encode_png()?;
    output::write_file(Path::new(PICTURE), |file| Ok(file.write_all(&picture)?))?;
    output::print([format!("saved {PICTURE}; `throng --help` lists the commands")])
}
