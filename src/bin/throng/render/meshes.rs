//! Draws lit, textured meshes, and their shadows on the ground.

use std::f32::consts::TAU;

use anyhow::Result;
use glam::{Mat4, Vec2, Vec3, Vec4};
use rayon::prelude::*;
use throng::{
    Alpha, Character, Crowd, Execution, Matrix, Mesh, Pixels, PoseBuffer, Rig, SkinnedVertex, Skinner,
};
use tiny_skia::Pixmap;

use super::canvas::{Canvas, signed_area};
use super::daylight::Daylight;
use super::lens::Lens;
use super::mipmap::{self, Mipmap};
use crate::output;
use crate::stage::{Stage, shown_meshes};

/// What is worked out once for a rig.
pub struct Meshes {
    skinner: Skinner,
    /// By image; a broken one has none.
    mipmaps: Vec<Option<Mipmap>>,
    /// By mesh, how much of each character's own colour it takes.
    tints: Vec<f32>,
}

/// One thread's working memory.
struct Scratch {
    skinner: Skinner,
    matrices: Vec<Matrix>,
    vertices: Vec<SkinnedVertex>,
    /// Each vertex projected, and its shadow.
    corners: Vec<[Vec3; 2]>,
}

impl Meshes {
    pub fn new(rig: &Rig, tint: impl Fn(&Mesh) -> f32) -> Result<Self> {
        let warn = |error: &throng::Error| {
            output::complain("warning", &format!("{error}; it gives way to a plain colour"))
        };
        let mipmaps = rig.images().iter().map(|image| Mipmap::new(image).inspect_err(warn).ok());
        let mut skinner = Skinner::new(rig);
        // It is characters that are shared out among threads.
        skinner.set_execution(Execution::default().threads(1)?);
        Ok(Self { skinner, mipmaps: mipmaps.collect(), tints: rig.meshes().iter().map(tint).collect() })
    }

    /// Pose `i`, in skinning space, is that of the crowd's row `i`, and is moved by `worlds[i]`.
    pub fn draw(
        &self,
        pixmap: &mut Pixmap,
        (stage, lens): (&Stage, &Lens),
        crowd: &Crowd,
        poses: &PoseBuffer,
        worlds: &[Mat4],
    ) -> Result<()> {
        let canvas = Canvas::new([pixmap.width(), pixmap.height()]);
        let daylight = Daylight { stage, lens: lens.finer(canvas.fineness as f32) };
        let mut seen: Vec<(f32, Character)> = Vec::new();
        for (character, world) in crowd.characters().zip(worlds) {
            let corners = crowd.rig().bounds(poses.matrices(character.row()))?;
            let [low, high] = corners.map(|corner| world.transform_point3(corner.into()));
            let (centre, radius) = (low.midpoint(high), low.distance(high));
            if lens.sees(centre, radius) || lens.sees(daylight.on_ground(centre), radius) {
                seen.push((lens.depth(centre), character));
            }
        }
        // The nearest come first, so that most of what they hide is never shaded.
        seen.sort_by(|a, b| a.0.total_cmp(&b.0));
        let scratch = || Scratch {
            skinner: self.skinner.clone(),
            matrices: Vec::new(),
            vertices: Vec::new(),
            corners: Vec::new(),
        };
        seen.into_iter().par_bridge().try_for_each_init(scratch, |scratch, (_, character)| {
            let row = character.row();
            scratch.matrices.clear();
            scratch.matrices.extend(
                poses.matrices(row).iter().map(|&matrix| Matrix::from(worlds[row] * Mat4::from(matrix))),
            );
            for index in shown_meshes(crowd, character) {
                let mesh = &crowd.rig().meshes()[index];
                scratch.project(index, mesh, poses.curves(row), &daylight)?;
                let surface = Surface {
                    mesh,
                    mipmap: mesh.texture.and_then(|texture| self.mipmaps[texture.image].as_ref()),
                    tint: Vec3::ONE.lerp(own_colour(row), self.tints[index]),
                };
                mesh.triangles.iter().for_each(|triangle| {
                    surface.draw(triangle.map(|corner| corner as usize), scratch, &canvas, &daylight)
                });
            }
            Ok::<(), throng::Error>(())
        })?;
        canvas.resolve(pixmap, |sample, is_shadowed| daylight.background(sample, is_shadowed));
        Ok(())
    }
}

impl Scratch {
    fn project(
        &mut self,
        index: usize,
        mesh: &Mesh,
        curves: &[f32],
        daylight: &Daylight,
    ) -> throng::Result<()> {
        self.vertices.resize(mesh.vertices.len(), SkinnedVertex::default());
        self.skinner.skin(index, bytemuck::cast_slice(&self.matrices), curves, &mut self.vertices)?;
        let points = self.vertices.iter().map(|vertex| Vec3::from(vertex.position));
        self.corners.clear();
        self.corners.extend(
            points.map(|point| {
                [daylight.lens.project(point), daylight.lens.project(daylight.on_ground(point))]
            }),
        );
        Ok(())
    }
}

fn own_colour(row: usize) -> Vec3 {
    let mut random = fastrand::Rng::with_seed(!(row as u64));
    let (hue, vivid, light) = (random.f32() * TAU, 0.3 + 0.45 * random.f32(), 0.65 + 0.35 * random.f32());
    Vec3::from(
        [0.0, 2.1, 4.2].map(|turn: f32| (light * (1.0 - vivid * (0.5 + 0.5 * (hue + turn).cos()))).powi(2)),
    )
}

/// Only what is nearly grey takes a tint, so that skin, wood and leather stay as they are.
fn tinted(colour: Vec3, tint: Vec3) -> Vec3 {
    let greyness = colour.min_element() / colour.max_element().max(1e-6);
    colour * Vec3::ONE.lerp(tint, ((greyness - 0.5) / 0.15).clamp(0.0, 1.0))
}

/// One mesh of one character.
struct Surface<'a> {
    mesh: &'a Mesh,
    mipmap: Option<&'a Mipmap>,
    tint: Vec3,
}

impl Surface<'_> {
    fn draw(&self, triangle: [usize; 3], scratch: &Scratch, canvas: &Canvas, daylight: &Daylight) {
        let [corners, shadow] = [0, 1].map(|which| triangle.map(|vertex| scratch.corners[vertex][which]));
        // Blending would need sorting, so it is cut out too.
        let cutoff = match self.mesh.alpha {
            Alpha::Cutout(cutoff) => Some(cutoff),
            Alpha::Blend => Some(0.5),
            _ => None,
        };
        canvas.shadow(shadow, |shares| {
            cutoff.is_none_or(|cutoff| {
                self.colour_at(triangle, self.level(triangle, shadow), shares).w >= cutoff
            })
        });
        let faces_camera = signed_area(corners) < 0.0;
        if !faces_camera && !self.mesh.is_double_sided {
            return;
        }
        let mut level = None;
        canvas.paint(corners, |shares| {
            let colour =
                self.colour_at(triangle, *level.get_or_insert_with(|| self.level(triangle, corners)), shares);
            let normal = mix(triangle.map(|vertex| Vec3::from(scratch.vertices[vertex].normal)), shares)
                .normalize_or_zero();
            let depth = mix(corners.map(|corner| corner.z.recip()), shares);
            let lit = daylight.lit(
                tinted(colour.truncate(), self.tint),
                if faces_camera { normal } else { -normal },
                1.0,
                depth,
            );
            cutoff.is_none_or(|cutoff| colour.w >= cutoff).then_some(lit)
        });
    }

    /// The level of its image for a triangle that is projected so.
    fn level(&self, triangle: [usize; 3], corners: [Vec3; 3]) -> Option<&Pixels> {
        let uvs = || triangle.map(|vertex| Vec2::from(self.mesh.uvs[vertex]).extend(0.0));
        self.mipmap.map(|mipmap| mipmap.level((signed_area(uvs()) / signed_area(corners)).abs()))
    }

    fn colour_at(&self, triangle: [usize; 3], level: Option<&Pixels>, shares: Vec3) -> Vec4 {
        let (mesh, mut colour) = (self.mesh, Vec4::from(self.mesh.base_color));
        if !mesh.colors.is_empty() {
            colour *= mix(triangle.map(|vertex| Vec4::from(mesh.colors[vertex])), shares);
        }
        if let Some((level, texture)) = level.zip(mesh.texture) {
            colour *= mipmap::sample(
                level,
                texture,
                mix(triangle.map(|vertex| Vec2::from(mesh.uvs[vertex])), shares),
            );
        }
        colour
    }
}

fn mix<T: std::ops::Mul<f32, Output = T> + std::ops::Add<Output = T>>([a, b, c]: [T; 3], shares: Vec3) -> T {
    a * shares.x + b * shares.y + c * shares.z
}
