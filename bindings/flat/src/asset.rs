//! An asset from plain arrays: a skeleton, clips and meshes with no file between.

use std::sync::Arc;

use throng::{
    Alpha, Image, Interpolation, Joint, Mesh, Morph, RawClip, Skeleton, Skin, Target, Texture, Track,
    Transform, Vertex,
};

use crate::{Error, Result, check_len, check_numbers, error};

/// Local transforms, by key and then by joint. An array that is empty gives nothing.
#[derive(Clone, Copy, Debug)]
pub struct Locals<'a> {
    /// Three floats each.
    pub translations: &'a [f32],
    /// Four floats each: x, y, z and w.
    pub rotations: &'a [f32],
    /// Three floats each.
    pub scales: &'a [f32],
}

/// A clip with a key for every joint at each time. What it does not give holds the rest pose.
#[derive(Clone, Copy, Debug)]
pub struct ClipArrays<'a> {
    /// Unique among the asset's clips.
    pub name: &'a str,
    /// In seconds, and never falling.
    pub times: &'a [f32],
    /// The keys.
    pub locals: Locals<'a>,
    /// For a clip that has no other translations: those of the first joint alone, or none.
    pub root_translations: &'a [f32],
    /// Curves by name, each with a value at each time.
    pub curves: &'a [(&'a str, &'a [f32])],
}

/// A mesh. Arrays are by vertex, and those that may be empty say so.
#[derive(Clone, Copy, Debug)]
pub struct MeshArrays<'a> {
    /// What a rig's `meshes` calls it.
    pub name: &'a str,
    /// In the bind pose.
    pub positions: &'a [[f32; 3]],
    /// Counter-clockwise.
    pub triangles: &'a [[u32; 3]],
    /// As many for each vertex. The four heaviest are kept.
    pub weights: &'a [f32],
    /// The skeleton's joint for each weight; or empty, if a vertex has a weight for each joint in turn.
    pub joints: &'a [i32],
    /// If it is empty, they are worked out from the triangles.
    pub normals: &'a [[f32; 3]],
    /// It may be empty.
    pub uvs: &'a [[f32; 2]],
    /// It may be empty.
    pub colors: &'a [[f32; 4]],
    /// Three rows of four for each joint; or empty, for a mesh that was modelled round the rest pose.
    pub inverse_binds: &'a [f32],
    /// Linear red, green, blue and alpha.
    pub base_color: [f32; 4],
    /// An image file's bytes, or none.
    pub image: &'a [u8],
    /// The alpha below which the surface is cut out; with 0 it is opaque.
    pub cutoff: f32,
    /// Morph targets by the names of their curves, each with an offset for each vertex.
    pub morphs: &'a [(&'a str, &'a [[f32; 3]])],
}

/// A [`throng::Asset`] that is being put together. A call that fails adds nothing.
#[derive(Debug)]
pub struct Asset {
    /// For building a rig.
    pub inner: throng::Asset,
}

fn check_finite(what: &str, numbers: &[f32]) -> Result<()> {
    check_numbers(what, numbers.iter().map(|&number| number.into()), throng::limits::MAGNITUDE.into())
}

impl Locals<'_> {
    fn check(&self, transforms: usize) -> Result<()> {
        let arrays = [
            ("translations", self.translations, 3),
            ("rotations", self.rotations, 4),
            ("scales", self.scales, 3),
        ];
        let mut given = arrays.into_iter().filter(|(_, numbers, _)| !numbers.is_empty());
        given.try_for_each(|(what, numbers, width)| check_len(what, numbers.len(), width * transforms))
    }
}

impl Asset {
    /// A skeleton in its rest pose. A root's parent is -1, and any other comes before its children.
    pub fn new(names: &[&str], parents: &[i32], rest: Locals) -> Result<Self> {
        check_len("parents", parents.len(), names.len())?;
        rest.check(names.len())?;
        let (identity, mut joints) = (Transform::IDENTITY, Vec::new());
        for (index, (&name, &parent)) in names.iter().zip(parents).enumerate() {
            if parent < -1 {
                return Err(error!(Invalid, "the parent of {name:?} is {parent}; a root's is -1"));
            }
            let rest = Transform {
                translation: *rest.translations.as_chunks().0.get(index).unwrap_or(&identity.translation),
                rotation: *rest.rotations.as_chunks().0.get(index).unwrap_or(&identity.rotation),
                scale: *rest.scales.as_chunks().0.get(index).unwrap_or(&identity.scale),
            };
            joints.push(Joint::new(name, parent.try_into().ok(), rest));
        }
        Ok(Self { inner: throng::Asset::new(Skeleton::new(joints)?) })
    }

    /// How many joints it has.
    pub fn joints(&self) -> usize {
        self.inner.skeleton.joints().len()
    }

    /// Adds a clip, whose keys are interpolated linearly.
    pub fn add_clip(&mut self, clip: &ClipArrays) -> Result<()> {
        let tracks = self.tracks(clip).map_err(|error| error.about(format_args!("clip {:?}", clip.name)))?;
        let mut raw = RawClip::new(clip.name, tracks);
        raw.length = clip.times.iter().copied().fold(0.0, f32::max);
        self.inner.clips.push(raw);
        Ok(())
    }

    fn tracks(&self, clip: &ClipArrays) -> Result<Vec<Track>> {
        let (joints, keys, locals) = (self.inner.skeleton.joints(), clip.times.len(), clip.locals);
        if clip.name.is_empty() || self.inner.clips.iter().any(|other| other.name == clip.name) {
            return Err(error!(Invalid, "a clip needs a name of its own"));
        }
        if clip.times.first().is_none_or(|&first| first < 0.0) {
            return Err(error!(Invalid, "it needs a key, and its times count from 0"));
        }
        if !clip.root_translations.is_empty() && !locals.translations.is_empty() {
            return Err(error!(Invalid, "give `translations` or `root_translations`, and not both"));
        }
        locals.check(keys * joints.len())?;
        let (times, mut tracks) = (Arc::<[f32]>::from(clip.times), Vec::new());
        let mut add = |target: Target, values: Vec<f32>, what: String| {
            let track = Track::new(target, Interpolation::Linear, times.clone(), values);
            track.map(|track| tracks.push(track)).map_err(|error| Error::from(error).about(what))
        };
        for (index, joint) in joints.iter().enumerate() {
            let arrays = [
                ("translations", Target::Translation(index), locals.translations, 3),
                ("rotations", Target::Rotation(index), locals.rotations, 4),
                ("scales", Target::Scale(index), locals.scales, 3),
            ];
            for (what, target, numbers, width) in arrays.into_iter().filter(|array| !array.2.is_empty()) {
                let own = numbers.chunks(width).skip(index).step_by(joints.len()).flatten().copied();
                add(target, own.collect(), format!("`{what}` of joint {:?}", joint.name))?;
            }
        }
        if !clip.root_translations.is_empty() {
            add(Target::Translation(0), clip.root_translations.to_vec(), "`root_translations`".to_owned())?;
        }
        for &(name, values) in clip.curves {
            add(Target::Curve(name.to_owned()), values.to_vec(), format!("curve {name:?}"))?;
        }
        Ok(tracks)
    }

    /// Adds a mesh. Those with the same inverse binds share a skin, and those with the same image share that.
    pub fn add_mesh(&mut self, arrays: &MeshArrays) -> Result<()> {
        let (mut mesh, skin, image) =
            self.mesh(arrays).map_err(|error| error.about(format_args!("mesh {:?}", arrays.name)))?;
        fn index_among<T>(items: &mut Vec<T>, item: T, is_same: impl Fn(&T, &T) -> bool) -> usize {
            items.iter().position(|known| is_same(known, &item)).unwrap_or_else(|| {
                items.push(item);
                items.len() - 1
            })
        }
        mesh.skin = index_among(&mut self.inner.skins, skin, Skin::eq);
        let image =
            image.map(|image| index_among(&mut self.inner.images, image, |a, b| a.bytes() == b.bytes()));
        mesh.texture = image.map(Texture::new);
        self.inner.meshes.push(mesh);
        Ok(())
    }

    fn mesh(&self, arrays: &MeshArrays) -> Result<(Mesh, Skin, Option<Image>)> {
        for (what, colors) in
            [("base_color", &arrays.base_color[..]), ("colors", arrays.colors.as_flattened())]
        {
            if let Some(channel) = colors.iter().find(|channel| !(0.0..=1.0).contains(*channel)) {
                return Err(error!(Invalid, "`{what}` has {channel}, but a colour is from 0 to 1"));
            }
        }
        let image = (!arrays.image.is_empty()).then(|| Image::new(arrays.name, arrays.image)).transpose();
        let (image, skin) = (image.map_err(|error| Error::from(error).about("`image`"))?, self.skin(arrays)?);
        let mut mesh = Mesh::default();
        (mesh.name, mesh.base_color) = (arrays.name.to_owned(), arrays.base_color);
        (mesh.vertices, mesh.triangles) = (self.vertices(arrays)?, arrays.triangles.to_vec());
        (mesh.uvs, mesh.colors) = (arrays.uvs.to_vec(), arrays.colors.to_vec());
        mesh.texture = image.as_ref().map(|_| Texture::new(0));
        mesh.alpha = if arrays.cutoff == 0.0 { Alpha::Opaque } else { Alpha::Cutout(arrays.cutoff) };
        // Arrays come with either winding.
        mesh.is_double_sided = true;
        for &(curve, offsets) in arrays.morphs {
            check_len(curve, offsets.len(), mesh.vertices.len())?;
            mesh.morphs.push(Morph::new(curve, offsets, &[]));
        }
        mesh.check(std::slice::from_ref(&skin), 1)?;
        if arrays.normals.is_empty() {
            mesh.compute_normals();
        }
        Ok((mesh, skin, image))
    }

    fn skin(&self, arrays: &MeshArrays) -> Result<Skin> {
        if arrays.inverse_binds.is_empty() {
            return Ok(Skin::at_rest(&self.inner.skeleton));
        }
        check_len("inverse_binds", arrays.inverse_binds.len(), 12 * self.joints())?;
        check_finite("inverse_binds", arrays.inverse_binds)?;
        Ok(Skin::new(bytemuck::cast_slice(arrays.inverse_binds).iter().copied().enumerate()))
    }

    fn vertices(&self, arrays: &MeshArrays) -> Result<Vec<Vertex>> {
        let (count, joints) = (arrays.positions.len(), self.joints());
        if count == 0 {
            return Err(error!(Invalid, "it has no vertices"));
        }
        let each = if arrays.joints.is_empty() { joints } else { arrays.joints.len().div_ceil(count) };
        check_len("weights", arrays.weights.len(), each * count)?;
        check_len("joints", arrays.joints.len(), if arrays.joints.is_empty() { 0 } else { each * count })?;
        check_len("normals", arrays.normals.len(), if arrays.normals.is_empty() { 0 } else { count })?;
        check_finite("positions", arrays.positions.as_flattened())?;
        check_finite("normals", arrays.normals.as_flattened())?;
        check_finite("weights", arrays.weights)?;
        let vertex = |(index, weights): (usize, &[f32])| {
            let mut influences = Vec::new();
            for (slot, &weight) in weights.iter().enumerate().filter(|(_, weight)| **weight != 0.0) {
                let joint = arrays.joints.get(index * each + slot).copied().unwrap_or(slot as i32);
                if weight < 0.0 || !(0..joints as i32).contains(&joint) {
                    let rule = format!("a weight is not negative, and there are {joints} joints");
                    return Err(error!(
                        Invalid,
                        "vertex {index} has a weight of {weight} for joint {joint}; {rule}"
                    ));
                }
                influences.push((joint as u16, weight));
            }
            if influences.is_empty() {
                return Err(error!(Invalid, "vertex {index} has no weight"));
            }
            let normal = arrays.normals.get(index).copied().unwrap_or_default();
            let length = normal.iter().map(|part| part * part).sum::<f32>().sqrt();
            let normal = if length > 0.0 { normal.map(|part| part / length) } else { [0.0, 1.0, 0.0] };
            let mut vertex = Vertex { position: arrays.positions[index], normal, ..Vertex::default() };
            vertex.set_influences(&mut influences);
            Ok(vertex)
        };
        arrays.weights.chunks(each).enumerate().map(vertex).collect()
    }

    /// Its rig by the text of a rig file, whose paths are relative to `folder`; or with none, one of all its clips.
    pub fn rig(&self, text: Option<&str>, folder: &std::path::Path) -> throng::Result<throng::Rig> {
        match text {
            Some(text) => throng::Rig::from_text_on(text, folder, &self.inner),
            None => throng::Rig::from_asset(&self.inner),
        }
    }
}
