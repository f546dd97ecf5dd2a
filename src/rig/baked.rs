//! A rig and its assets in one file, which loads with no importer and compiles no clip.
//!
//! It holds the compiled clips, and the definition as JSON. The graph is quick to compile again, so its
//! tables are free to change between releases.

use std::path::Path;

use super::assets::CompiledAssets;
use super::baked_meshes::{self, BakedMeshes};
use super::{Rig, assemble};
use crate::asset::{Asset, Curve, Joint, Skeleton, Skin};
use crate::base::bytes::{BinaryFormat, Reader, Writer};
use crate::base::error::{Result, ensure, error};
use crate::base::ids::ClipId;
use crate::base::{files, limits};
use crate::clip::keys::Keys;
use crate::clip::{Layout, RootTrack};
use crate::def::import::ImportOptions;
use crate::def::{ClipDef, RigDef};
use crate::simd::with_standard_floats;

const FORMAT: BinaryFormat = BinaryFormat { name: "baked rig", tag: b"THRONGR", version: 2 };

#[cfg(feature = "rig-file")]
pub(super) fn is_baked(bytes: &[u8]) -> bool {
    bytes.starts_with(FORMAT.tag)
}

impl Rig {
    /// Returns the rig as one versioned, checksummed run of bytes, with its meshes and images. The bytes name no other
    /// file.
    pub fn to_baked(&self) -> Vec<u8> {
        self.to_baked_with(BakedMeshes::WithImages)
    }

    /// Returns the rig as baked bytes as [`Rig::to_baked`] does, with or without its images and meshes.
    pub fn to_baked_with(&self, meshes: BakedMeshes) -> Vec<u8> {
        let (rig, mut out) = (&self.0, Vec::new());
        let without_files = |clip: &ClipDef| ClipDef { file: None, import: None, ..clip.clone() };
        let clips = rig.def.clips.iter().map(without_files).collect();
        let def = RigDef {
            version: Some(1),
            asset: None,
            import: ImportOptions::default(),
            clips,
            ..rig.def.clone()
        };
        FORMAT.begin(&mut out);
        out.text(&serde_json::to_string(&def).expect("a definition with no paths is plain data"));
        out.list(rig.skeleton.joints(), |out, joint| {
            out.text(&joint.name);
            [joint.parent, joint.node]
                .into_iter()
                .for_each(|index| out.count(index.map_or(0, |index| index + 1)));
            out.array(&[joint.rest]);
        });
        out.list(&rig.skins, |out, skin| {
            out.list(&skin.joints, |out, &joint| out.count(joint));
            out.array(&skin.inverse_binds);
            out.number(skin.is_for_props);
        });
        baked_meshes::write(rig, meshes, &mut out);
        out.list(&rig.curves, |out, curve| {
            out.text(&curve.name);
            out.float(curve.default);
        });
        rig.tables.layout.write(&mut out);
        out.list(&rig.tables.keys, |out, keys| keys.write(out));
        out.list(&rig.clips[ClipId::BUILT_IN..rig.tables.keys.len()], |out, clip| {
            out.double(clip.error);
            out.list(clip.root.as_slice(), |out, root| root.write(out));
        });
        BinaryFormat::seal(&mut out);
        out
    }

    /// Writes the [baked rig](Rig::to_baked) to a file, whole or not at all. By custom the file's name ends in
    /// `.throng`.
    ///
    /// # Errors
    /// Fails if the file cannot be written; any old file then stays as it was.
    pub fn bake(&self, path: impl AsRef<Path>) -> Result<()> {
        files::write(path.as_ref(), &self.to_baked())
    }

    /// Loads a rig from the bytes that [`Rig::to_baked`] made, in this or any earlier release.
    ///
    /// # Errors
    /// Fails if the bytes are damaged, or are from a later release.
    pub fn from_baked(bytes: &[u8]) -> Result<Self> {
        let mut input = FORMAT.open(bytes)?;
        with_standard_floats(|| {
            let (def, assets) =
                read(&mut input).map_err(|error| input.locate(error).about("in the baked rig"))?;
            assemble::assemble(def, assets, &[])
        })
    }
}

fn read(input: &mut Reader) -> Result<(RigDef, CompiledAssets)> {
    let def: RigDef = serde_json::from_str(input.text()?)
        .map_err(|cause| error!(Invalid, "its definition is damaged: {cause}"))?;
    let joints = input.list(|input| {
        let (name, parent, node) = (input.text()?, input.number::<usize>()?, input.number::<usize>()?);
        let rest = input.floats()?.pop().ok_or_else(|| error!(Invalid, "a joint has no rest pose"))?;
        Ok(Joint { node: node.checked_sub(1), ..Joint::new(name, parent.checked_sub(1), rest) })
    })?;
    let mut asset = Asset::new(Skeleton::checked(joints)?);
    asset.skins = input.list(|input| {
        Ok(Skin {
            joints: input.list(Reader::number)?,
            inverse_binds: input.floats()?,
            is_for_props: input.index(2, "flag")? == 1,
        })
    })?;
    let measures = baked_meshes::read(input, &mut asset)?;
    asset.check_skins()?;
    asset.check_meshes()?;
    let curves = input.list(|input| Ok(Curve::new(input.text()?, input.float(f32::MAX)?)))?;
    ensure!(
        curves.len() <= limits::CURVES && def.clips.len() <= limits::CLIPS,
        Limit,
        "it has too many curves or clips"
    );
    let layout = Layout::read(input, asset.skeleton.joints().len(), curves.len())?;
    let keys = input.list(|input| Keys::read(input, &layout))?;
    let clips = input.list(|input| Ok((input.double(f64::MAX)?, input.list(RootTrack::read)?.pop())))?;
    ensure!(
        clips.len() == def.clips.len() && keys.len() == clips.len() + ClipId::BUILT_IN,
        Invalid,
        "its clips are not those of its definition"
    );
    input.finish()?;
    let (Asset { skeleton, skins, meshes, images, .. }, warnings) = (asset, Vec::new());
    Ok((
        def,
        CompiledAssets { skeleton, skins, meshes, images, measures, curves, layout, keys, clips, warnings },
    ))
}
