//! A primitive's material, texture coordinates, colours and morph targets. Posing needs none of them, so a fault in one
//! is only a warning.

use glam::{DMat2, DVec2};
use serde_json::Value;

use super::accessor::AccessorReader;
use super::document::{Document, Primitive};
use super::mesh::{finite, one_each};
use crate::asset::{Alpha, Asset, Curve, Mesh, Morph, Texture, Wrap};
use crate::base::error::{At, Result, error};
use crate::base::exact::narrow;
use crate::import::images::Images;

pub(super) struct Surfaces<'a> {
    pub document: &'a Document,
    pub images: Images,
    /// For each node, a curve for each morph target of its mesh.
    pub curves: &'a [Vec<Curve>],
}

impl Surfaces<'_> {
    /// Completes a mesh that was read from a primitive of a node.
    pub fn add(
        &mut self,
        mesh: &mut Mesh,
        (node, primitive): (usize, &Primitive),
        reader: &mut AccessorReader,
        asset: &mut Asset,
    ) {
        let material = primitive.material.map_or(&Value::Null, |index| &self.document.materials[index]);
        let results = reader.on_own_budget(|reader| {
            [
                ("base colour was", add_material(mesh, material)),
                ("texture was", self.add_texture(mesh, (primitive, material), reader, asset)),
                ("colours were", add_colors(mesh, primitive, reader)),
                ("morph targets were", add_morphs(mesh, primitive, &self.curves[node], reader)),
            ]
        });
        for (what, error) in results.into_iter().filter_map(|(what, result)| Some((what, result.err()?))) {
            asset.warnings.push(format!("mesh {:?}: its {what} left out: {error}", mesh.name));
        }
    }

    fn add_texture(
        &mut self,
        mesh: &mut Mesh,
        (primitive, material): (&Primitive, &Value),
        reader: &mut AccessorReader,
        asset: &mut Asset,
    ) -> Result<()> {
        let usage = in_either_model(material, "baseColorTexture", "diffuseTexture");
        let transform = &usage["extensions"]["KHR_texture_transform"];
        let set =
            format!("TEXCOORD_{}", index(&transform["texCoord"]).or(index(&usage["texCoord"])).unwrap_or(0));
        if let Some(&accessor) = primitive.attributes.get(&set) {
            let uvs = reader.floats(accessor, &[2]).and_then(|uvs| one_each(uvs, 2, mesh.vertices.len()));
            let moved = uvs.map(|uvs| transformed(uvs.as_chunks().0, transform));
            mesh.uvs = finite(moved).at(&set)?.as_chunks().0.to_vec();
        }
        match index(&usage["index"]) {
            Some(_) if mesh.uvs.len() < mesh.vertices.len() => Err(error!(Invalid, "it has no {set}")),
            Some(texture) => self.texture(texture, reader, asset).map(|texture| mesh.texture = texture),
            None => Ok(()),
        }
    }

    fn texture(
        &mut self,
        number: usize,
        reader: &mut AccessorReader,
        asset: &mut Asset,
    ) -> Result<Option<Texture>> {
        let (document, texture) = (self.document, &self.document.textures[number]);
        // An extension has another format of the same picture, which counts only if there is no plain one.
        let others = texture["extensions"].as_object().into_iter().flat_map(|all| all.values());
        let source = [texture].into_iter().chain(others).find_map(|holder| index(&holder["source"]));
        let source = source.ok_or_else(|| error!(Invalid, "there is no texture {number} with an image"))?;
        let (image, uri) = (&document.images[source], document.images[source]["uri"].as_str());
        let name = uri.filter(|uri| !uri.starts_with("data:")).or(image["name"].as_str());
        let load = || match (index(&image["bufferView"]), uri) {
            (Some(view), _) => reader.buffers.view(view).map(<[u8]>::to_vec),
            (None, Some(uri)) => reader.buffers.fetch(uri),
            (None, None) => Err(error!(Invalid, "there is no image {source} with a uri or a buffer view")),
        };
        let name = name.map_or_else(|| format!("#{source}"), str::to_owned);
        let sampler = index(&texture["sampler"]).map_or(&Value::Null, |sampler| &document.samplers[sampler]);
        let wrap = ["wrapS", "wrapT"].map(|axis| {
            Wrap::ALL.into_iter().find(|wrap| sampler[axis] == wrap.gltf_code()).unwrap_or(Wrap::Repeat)
        });
        let image = self.images.index(asset, (source, &name), load);
        Ok(image.map(|image| Texture {
            image,
            wrap,
            is_nearest: sampler["magFilter"] == Texture::GLTF_NEAREST,
        }))
    }
}

/// A field of a material's metal and roughness, or else of the older specular and gloss.
fn in_either_model<'a>(material: &'a Value, newer: &str, older: &str) -> &'a Value {
    match &material["pbrMetallicRoughness"][newer] {
        Value::Null => &material["extensions"]["KHR_materials_pbrSpecularGlossiness"][older],
        field => field,
    }
}

fn add_material(mesh: &mut Mesh, material: &Value) -> Result<()> {
    (mesh.base_color, mesh.is_double_sided) = ([1.0; 4], material["doubleSided"] == true);
    mesh.alpha = match material["alphaMode"].as_str() {
        Some("MASK") => Alpha::Cutout(material["alphaCutoff"].as_f64().unwrap_or(0.5).clamp(0.0, 2.0) as f32),
        Some("BLEND") => Alpha::Blend,
        _ => Alpha::Opaque,
    };
    let factor = in_either_model(material, "baseColorFactor", "diffuseFactor");
    if !factor.is_null() {
        let color =
            numbers(factor).map(narrow).filter(|color| color.iter().all(|channel| channel.is_finite()));
        mesh.base_color = color.ok_or_else(|| error!(Invalid, "its factor is not four numbers"))?;
    }
    Ok(())
}

/// Applies `KHR_texture_transform`, so that no renderer has to.
fn transformed(uvs: &[[f32; 2]], transform: &Value) -> Vec<f32> {
    let pair = |key: &str, default: f64| numbers(&transform[key]).map_or(DVec2::splat(default), DVec2::from);
    let turn = -transform["rotation"].as_f64().unwrap_or(0.0);
    let (matrix, offset) = (DMat2::from_scale_angle(pair("scale", 1.0), turn), pair("offset", 0.0));
    uvs.iter().flat_map(|uv| narrow((matrix * DVec2::from(uv.map(f64::from)) + offset).to_array())).collect()
}

fn add_colors(mesh: &mut Mesh, primitive: &Primitive, reader: &mut AccessorReader) -> Result<()> {
    let Some(&accessor) = primitive.attributes.get("COLOR_0") else { return Ok(()) };
    let (numbers, count) = (finite(reader.floats(accessor, &[3, 4])).at("COLOR_0")?, mesh.vertices.len());
    let width = if numbers.len() == 3 * count { 3 } else { 4 };
    let colors = one_each(numbers, width, count).at("COLOR_0")?;
    mesh.colors =
        colors.chunks(width).map(|rgb| [rgb[0], rgb[1], rgb[2], *rgb.get(3).unwrap_or(&1.0)]).collect();
    Ok(())
}

fn add_morphs(
    mesh: &mut Mesh,
    primitive: &Primitive,
    curves: &[Curve],
    reader: &mut AccessorReader,
) -> Result<()> {
    let count = mesh.vertices.len();
    let morphs = primitive.targets.iter().zip(curves).enumerate().map(|(number, (target, curve))| {
        let [positions, normals] = ["POSITION", "NORMAL"].map(|name| match index(&target[name]) {
            Some(accessor) => finite(reader.floats(accessor, &[3]))
                .and_then(|offsets| one_each(offsets, 3, count))
                .at(format_args!("targets[{number}].{name}")),
            None => reader.spend(3 * count).map(|()| vec![0.0; 3 * count]),
        });
        Ok(Morph::new(&curve.name, positions?.as_chunks().0, normals?.as_chunks().0))
    });
    mesh.morphs = morphs.collect::<Result<_>>()?;
    Ok(())
}

fn index(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

fn numbers<const N: usize>(value: &Value) -> Option<[f64; N]> {
    value.as_array()?.iter().map(Value::as_f64).collect::<Option<Vec<_>>>()?.try_into().ok()
}
