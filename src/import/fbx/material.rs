//! An FBX material's base colour and its texture.

use std::path::Path;

use crate::asset::{Alpha, Asset, Mesh, Texture, Wrap};
use crate::base::error::Result;
use crate::base::exact;
use crate::import::images::Images;
use crate::import::paths::Folder;

pub(super) struct Materials<'a> {
    pub images: Images,
    pub folder: Folder<'a>,
    pub path: Option<&'a Path>,
}

/// The file behind a material's base colour, through any layers and shader nodes.
pub(super) fn base_texture(material: Option<&ufbx::Material>) -> Option<&ufbx::Texture> {
    let texture = material?.pbr.base_color.texture.as_deref()?;
    texture.file_textures.iter().map(AsRef::as_ref).next()
}

impl Materials<'_> {
    pub fn apply(&mut self, material: Option<&ufbx::Material>, mesh: &mut Mesh, asset: &mut Asset) {
        let color = material.map(|material| &material.pbr.base_color).filter(|map| map.has_value);
        let color =
            color.map(|map| exact::narrow([map.value_vec4.x, map.value_vec4.y, map.value_vec4.z, 1.0]));
        mesh.base_color =
            color.filter(|color| color.iter().all(|part| part.is_finite())).unwrap_or([0.8, 0.8, 0.8, 1.0]);
        // The format does not say, and the tools that write it show both sides.
        mesh.is_double_sided = true;
        let (Some(material), Some(texture)) = (material, base_texture(material)) else { return };
        let written = [&texture.relative_filename, &texture.absolute_filename].map(|path| &**path);
        let Some(written) =
            written.into_iter().find(|path| !path.is_empty()).filter(|_| !mesh.uvs.is_empty())
        else {
            return;
        };
        let (folder, path) = (self.folder, self.path);
        let load = || match &*texture.content {
            [] => read_beside(written, folder, path),
            embedded => Ok(embedded.to_vec()),
        };
        let Some(image) = self.images.index(asset, (texture.file_index as usize, written), load) else {
            return;
        };
        let wrap = [texture.wrap_u, texture.wrap_v].map(|mode| match mode {
            ufbx::WrapMode::Repeat => Wrap::Repeat,
            ufbx::WrapMode::Clamp => Wrap::Clamp,
        });
        // Here a texture takes the colour's place, where glTF's multiplies it.
        (mesh.texture, mesh.base_color) = (Some(Texture { wrap, ..Texture::new(image) }), [1.0; 4]);
        let transparency =
            [&material.pbr.opacity, &material.fbx.transparency_color, &material.fbx.transparency_factor];
        if transparency.iter().any(|map| map.texture.is_some()) {
            mesh.alpha = Alpha::Cutout(0.5);
        }
    }
}

/// The path is often one on the artist's machine, and the file has come along in a usual place.
fn read_beside(written: &str, folder: Folder, asset: Option<&Path>) -> Result<Vec<u8>> {
    let name = written.rsplit(['/', '\\']).next().unwrap_or(written);
    let stem = asset.and_then(Path::file_stem).unwrap_or_default().to_string_lossy();
    let places =
        [name, &format!("{stem}.fbm/{name}"), &format!("textures/{name}"), &format!("Textures/{name}")];
    folder.read(written, &places)
}
