//! The FILE argument that every command takes.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use clap::ValueEnum;
use throng::def::RigDef;
use throng::{Asset, ImportOptions, Rig, UpAxis, mannequin};

use crate::output;

#[derive(clap::Args)]
pub struct Input {
    /// An asset, a rig file (.ron or .json) or a baked rig; by default the built-in character.
    pub file: Option<PathBuf>,
    /// Multiply an asset's distances, such as by 0.01 for centimetres to metres.
    #[arg(long, help_heading = "Import")]
    scale: Option<f64>,
    /// An asset's up axis, which is turned to +Y.
    #[arg(long, value_enum, ignore_case = true, help_heading = "Import")]
    up: Option<Axis>,
    /// Let the path of a buffer or an image leave the asset's folder.
    #[arg(long, help_heading = "Import")]
    allow_outside_folder: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Axis {
    X,
    Y,
    Z,
}

pub enum Loaded {
    Asset(Box<Asset>),
    Rig(Rig),
}

impl Input {
    pub fn load(&self) -> Result<Loaded> {
        let mut options = ImportOptions::default();
        options.scale = self.scale;
        options.up = match self.up {
            Some(Axis::X) => UpAxis::X,
            Some(Axis::Y) | None => UpAxis::Y,
            Some(Axis::Z) => UpAxis::Z,
        };
        options.allow_outside_folder = self.allow_outside_folder;
        if let Some(path) = self.file.as_ref().filter(|path| !Rig::is_rig_file(path)) {
            return Ok(Loaded::Asset(Box::new(Asset::load_with(path, &options)?)));
        }
        ensure!(
            options == ImportOptions::default(),
            "the import options are for an asset; a rig file gives its own under `import`"
        );
        Ok(Loaded::Rig(on_every_core(|| self.file.as_ref().map_or_else(mannequin::rig, Rig::load))?))
    }

    /// The rig; for an asset, the one that `def` describes. Its warnings go to standard error.
    pub fn rig(&self, def: impl FnOnce(&Asset) -> Result<RigDef>) -> Result<Rig> {
        self.rig_by(|asset| self.build(&def(asset).map_err(|error| self.blame(error))?, asset))
    }

    /// The rig; for an asset, the one that `build` makes. Its warnings go to standard error.
    pub fn rig_by(&self, build: impl FnOnce(&Asset) -> Result<Rig>) -> Result<Rig> {
        let rig = match self.load()? {
            Loaded::Rig(rig) => rig,
            Loaded::Asset(asset) => build(&asset)?,
        };
        output::warn(rig.warnings());
        Ok(rig)
    }

    pub fn build(&self, def: &RigDef, asset: &Asset) -> Result<Rig> {
        self.compile(|| def.build_on(asset))
    }

    pub fn compile(&self, build: impl FnOnce() -> throng::Result<Rig> + Send) -> Result<Rig> {
        let _spinner = output::spinner("compiling clips");
        on_every_core(build).map_err(|error| self.blame(error.into()))
    }

    /// Puts the file's name in front of an error that lacks it.
    pub fn blame(&self, error: anyhow::Error) -> anyhow::Error {
        anyhow!("{}: {error:#}", self.name().display())
    }

    /// Whether writing to a path would replace it.
    pub fn is_at(&self, path: &Path) -> bool {
        self.file.as_ref().is_some_and(|file| output::is_same_file(file, path))
    }

    pub fn name(&self) -> &Path {
        self.file.as_deref().unwrap_or(Path::new("the built-in character"))
    }
}

/// Clips compile in parallel only within a pool.
fn on_every_core<T: Send>(compile: impl FnOnce() -> T + Send) -> T {
    rayon::scope(|_| compile())
}

/// A rig that loops one clip of an asset: the named one, or else its default.
pub fn lone_clip(asset: &Asset, clip: Option<&str>) -> Result<RigDef> {
    let index = clip.map(|name| asset.find_clip(name)).transpose()?.unwrap_or_else(|| asset.default_clip());
    Ok(asset.clip_names().get(index).map_or_else(RigDef::new, |name| RigDef::new().graph(name.as_str())))
}
