//! The ways in to compiling a definition.

use super::inheritance::Inheritance;
use super::{Rig, assemble, assets, clip_files};
use crate::asset::Asset;
use crate::base::error::{At, Result, ensure, error};
use crate::base::store::Store;
use crate::def::RigDef;
use crate::simd::with_standard_floats;

impl RigDef {
    /// Loads the definition's `asset` and compiles the rig.
    ///
    /// # Errors
    /// Fails as [`RigDef::build_on`] does, or if there is no `asset` or it cannot be loaded.
    pub fn build(&self) -> Result<Rig> {
        self.build_with(None)
    }

    /// Compiles the rig on an asset that is already loaded, or was made in code. It starts no thread; called
    /// within a rayon pool, it compiles clips in parallel there.
    ///
    /// # Errors
    /// Fails if a name is unknown, a value is out of range, or the graph breaks a rule or a [limit](crate::limits). The
    /// error's [place](crate::Error::place) is the path to the field at fault.
    pub fn build_on(&self, asset: &Asset) -> Result<Rig> {
        self.build_with(Some(asset))
    }

    #[cfg(feature = "rig-file")]
    fn build_with(&self, asset: Option<&Asset>) -> Result<Rig> {
        super::file::compile(self, asset, None, Store::Disk)
    }

    #[cfg(not(feature = "rig-file"))]
    fn build_with(&self, asset: Option<&Asset>) -> Result<Rig> {
        self.compile(asset, &Inheritance::default(), Store::Disk)
    }

    /// On `asset`, or else on its own. It must name no other rig file or marker file.
    pub(crate) fn compile(
        &self,
        asset: Option<&Asset>,
        inheritance: &Inheritance,
        store: Store,
    ) -> Result<Rig> {
        crate::graph::check_size(self)?;
        let is_whole = self.marker_file.is_none() && self.extends.is_none();
        ensure!(
            is_whole,
            Unsupported,
            "`marker_file` and `extends` are read by `RigDef::build`, with the `rig-file` feature"
        );
        let Some(asset) = asset else {
            let path = self.asset.as_ref().ok_or_else(|| error!(Invalid, "the rig names no `asset`"))?;
            return self.compile(
                Some(&clip_files::load(store, path, &self.import).at("asset")?),
                inheritance,
                store,
            );
        };
        with_standard_floats(|| {
            let mut def = self.clone();
            let (assets, other_clips) = assets::compile(&mut def, asset, inheritance, store)?;
            assemble::assemble(def, assets, &other_clips.iter().map(String::as_str).collect::<Vec<_>>())
        })
    }
}
