//! Rows of one character. It opens any asset or rig.

use std::path::Path;

use anyhow::Result;
use glam::vec3;
use throng::{Rig, mannequin};

use super::{Scene, Stage};

struct Gallery {
    summary: String,
}

pub fn open(file: Option<&Path>, count: usize) -> Result<(Stage, Box<dyn Scene>)> {
    let rig = file.map_or_else(|| mannequin::varied_def().build_on(&mannequin::asset()), Rig::load)?;
    let mut stage = Stage::new(&rig, count)?;
    let side = (stage.characters.len() as f32).sqrt().ceil();
    for row in 0..stage.characters.len() {
        let [across, deep] =
            [row as f32 % side, (row as f32 / side).floor()].map(|place| (side - 1.0) / 2.0 - place);
        stage.put(row, vec3(across, 0.0, deep) * stage.size, 0.0)?;
    }
    if file.is_some() {
        stage.stagger()?;
    }
    stage.camera.distance = stage.size * (1.6 + 1.1 * side.min(40.0));
    let meshes = if rig.meshes().is_empty() { "; it has no mesh, so its bones are drawn" } else { "" };
    let summary = format!("{} joints and {} clips{meshes}", rig.skeleton().joints().len(), rig.clips().len());
    Ok((stage, Box::new(Gallery { summary })))
}

impl Scene for Gallery {
    fn direct(&mut self, stage: &mut Stage, _: f32) -> Result<()> {
        let side = (stage.characters.len() as f32).sqrt().ceil();
        // Those that travel come round again, so the rows stay in view.
        for (world, &character) in stage.worlds.iter_mut().zip(&stage.characters) {
            let wrap = |place: f32| {
                (place + side * stage.size / 2.0).rem_euclid(side * stage.size) - side * stage.size / 2.0
            };
            world.translation =
                [wrap(world.translation[0]), world.translation[1], wrap(world.translation[2])];
            stage.crowd.set_world(character, *world)?;
        }
        Ok(())
    }

    fn figures(&self) -> String {
        self.summary.clone()
    }
}
