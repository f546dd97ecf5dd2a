//! Draws skeletons as lines, in perspective.

use anyhow::{Context, Result};
use glam::{Mat4, Vec2, Vec3, vec3};
use throng::{Crowd, Instance, Matrix, Output, PoseBuffer, Rig};
use tiny_skia::{Color, LineCap, Paint, PathBuilder, Pixmap, Stroke, Transform};

const BACKGROUND: [u8; 3] = [22, 25, 33];
const GRID: [u8; 3] = [52, 58, 72];
const COLOURS: [[u8; 3]; 6] =
    [[255, 184, 92], [112, 200, 255], [152, 226, 140], [255, 128, 140], [200, 164, 255], [240, 236, 220]];
const FIELD_OF_VIEW: f32 = 0.6;
/// Beyond this many a side, the camera stays with the nearest and the rest recede.
const MOST_FRAMED: f32 = 16.0;

/// Poses a crowd whose characters all have full detail, and returns each one's transform to the world, with its scale.
pub fn pose_in_world(crowd: &mut Crowd, poses: &mut PoseBuffer) -> Result<Vec<Matrix>> {
    let mut records = vec![Instance::NONE; crowd.instance_count()];
    // A new buffer may have the address of the last, which the crowd would take to be filled.
    crowd.rewrite_poses();
    crowd.pose(Output::from(poses).with_instances(&mut records))?;
    Ok(records[..crowd.len()].iter().map(Instance::matrix).collect())
}

/// Characters standing in rows, or following their root motion from there.
pub struct Stage {
    /// Each as a joint and its parent.
    bones: Vec<[usize; 2]>,
    centre: Vec3,
    size: f32,
    floor: f32,
    columns: usize,
    rows: usize,
}

pub struct Camera {
    /// Degrees round from the front, and down.
    pub angles: [f32; 2],
    pub pixels: [u32; 2],
    /// How far the camera has followed the characters.
    pub shift: Vec3,
}

impl Stage {
    /// Takes the characters' size from `poses`, which must not be empty.
    pub fn new(rig: &Rig, poses: &PoseBuffer, count: usize, columns: usize) -> Self {
        let joints = rig.skeleton().joints();
        let mut shown = vec![rig.skins().iter().all(|skin| skin.is_for_props); joints.len()];
        rig.skins()
            .iter()
            .filter(|skin| !skin.is_for_props)
            .flat_map(|skin| &skin.joints)
            .for_each(|&joint| shown[joint] = true);
        let is_helper = |joint: usize| {
            let name = joints[joint].name.to_lowercase();
            name == "root" || name.contains("control") || name.ends_with("ik") || name.contains("ik.")
        };
        let is_drawn = |joint: usize| shown[joint] && !is_helper(joint);
        let bone =
            |joint: usize| [joint, joints[joint].parent.filter(|&parent| is_drawn(parent)).unwrap_or(joint)];
        let mut bones: Vec<[usize; 2]> =
            (0..joints.len()).filter(|&joint| is_drawn(joint)).map(bone).collect();
        if bones.is_empty() {
            bones.push([0, 0]);
        }
        let points = (0..count.min(64)).flat_map(|pose| {
            bones.iter().map(move |bone| Vec3::from(poses.matrices(pose)[bone[0]].translation()))
        });
        let (low, high) =
            points.fold((Vec3::MAX, Vec3::MIN), |(low, high), point| (low.min(point), high.max(point)));
        let size = Some((high - low).max_element()).filter(|&size| size > 1e-12).unwrap_or(1.0);
        Self { bones, centre: (low + high) / 2.0, size, floor: low.y, columns, rows: count.div_ceil(columns) }
    }

    fn place(&self, index: usize) -> Vec3 {
        let (column, row) = ((index % self.columns) as f32, (index / self.columns) as f32);
        vec3(column - (self.columns - 1) as f32 / 2.0, 0.0, -row) * self.size * 0.9
    }

    /// Pose `i` stands at its place in the rows, moved by `worlds[i]`.
    pub fn draw(&self, camera: &Camera, poses: &PoseBuffer, worlds: &[Matrix]) -> Result<Pixmap> {
        let [width, height] = camera.pixels;
        let mut pixmap = Pixmap::new(width, height).context("the picture's size must be at least 1x1")?;
        pixmap.fill(Color::from_rgba8(BACKGROUND[0], BACKGROUND[1], BACKGROUND[2], 255));
        let lens = self.lens(camera);
        self.draw_floor(&mut pixmap, &lens, camera.shift);
        let mut order: Vec<(f32, usize, Mat4)> = worlds
            .iter()
            .enumerate()
            .map(|(index, &world)| {
                let to_world = Mat4::from_translation(self.place(index)) * Mat4::from(world);
                (lens.depth(to_world.transform_point3(self.centre)), index, to_world)
            })
            .collect();
        order.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (depth, index, to_world) in order.into_iter().filter(|item| item.0 > self.size) {
            let point =
                |joint: usize| to_world.transform_point3(poses.matrices(index)[joint].translation().into());
            let haze = (lens.distance / depth).min(1.0).sqrt();
            let colour = COLOURS[(index + index / self.columns * 3) % COLOURS.len()];
            let colour = [0, 1, 2]
                .map(|i| (f32::from(BACKGROUND[i]) + f32::from(colour[i] - BACKGROUND[i]) * haze) as u8);
            let thickness = (0.018 * self.size * lens.focal / depth).min(5.0);
            lens.stroke(&mut pixmap, self.bones.iter().map(|bone| bone.map(point)), colour, thickness);
        }
        Ok(pixmap)
    }

    fn lens(&self, &Camera { angles: [round, down], pixels: [width, height], shift }: &Camera) -> Lens {
        let (across, deep) = ((self.columns as f32).min(MOST_FRAMED), (self.rows as f32).min(MOST_FRAMED));
        let target = self.centre + shift - Vec3::Z * self.size * 0.9 * (deep - 1.0) * 0.4;
        let (round, down) = (round.to_radians(), down.to_radians());
        let focal = height as f32 / 2.0 / (FIELD_OF_VIEW / 2.0).tan();
        let wide = (across * round.cos().abs() + deep * round.sin().abs()) * 0.9 + 0.4;
        let tall = 1.5 + (deep - 1.0) * 0.9 * down.sin().abs();
        let distance = self.size * (focal * (wide / width as f32).max(tall / height as f32) + 0.15 * deep);
        let back = vec3(round.sin() * down.cos(), down.sin(), round.cos() * down.cos());
        let right = vec3(round.cos(), 0.0, -round.sin());
        let middle = Vec2::new(width as f32, height as f32) / 2.0;
        Lens {
            eye: target + back * distance,
            axes: [right, back.cross(right), back],
            focal,
            middle,
            distance,
        }
    }

    /// Lines that stay put, so that travel shows.
    fn draw_floor(&self, pixmap: &mut Pixmap, lens: &Lens, shift: Vec3) {
        let (step, reach) = (self.size * 0.45, 2 * self.columns.max(self.rows).min(24) as i32 + 6);
        let origin = ((self.centre + shift) / step).round() * step;
        let at = |x: i32, z: i32| vec3(origin.x + x as f32 * step, self.floor, origin.z + z as f32 * step);
        let cells = (-reach..reach).flat_map(|x| (-reach..reach).map(move |z| (x, z)));
        lens.stroke(
            pixmap,
            cells.flat_map(|(x, z)| [[at(x, z), at(x + 1, z)], [at(x, z), at(x, z + 1)]]),
            GRID,
            1.0,
        );
    }
}

struct Lens {
    eye: Vec3,
    /// Right, up and back.
    axes: [Vec3; 3],
    /// In pixels.
    focal: f32,
    middle: Vec2,
    distance: f32,
}

impl Lens {
    fn depth(&self, point: Vec3) -> f32 {
        (self.eye - point).dot(self.axes[2])
    }

    fn project(&self, point: Vec3) -> Option<Vec2> {
        let (offset, depth) = (point - self.eye, self.depth(point));
        let pixel =
            self.middle + Vec2::new(offset.dot(self.axes[0]), -offset.dot(self.axes[1])) * self.focal / depth;
        (depth > 0.0 && (pixel - self.middle).abs().cmplt(self.middle * 1.5).all()).then_some(pixel)
    }

    fn stroke(
        &self,
        pixmap: &mut Pixmap,
        lines: impl Iterator<Item = [Vec3; 2]>,
        [red, green, blue]: [u8; 3],
        width: f32,
    ) {
        let mut path = PathBuilder::new();
        for (from, to) in lines.filter_map(|[from, to]| self.project(from).zip(self.project(to))) {
            path.move_to(from.x, from.y);
            path.line_to(to.x + 0.01, to.y);
        }
        let mut paint = Paint::default();
        paint.set_color_rgba8(red, green, blue, 255);
        if let Some(path) = path.finish() {
            pixmap.stroke_path(
                &path,
                &paint,
                &Stroke { width, line_cap: LineCap::Round, ..Stroke::default() },
                Transform::identity(),
                None,
            );
        }
    }
}
