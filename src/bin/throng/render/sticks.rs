//! Draws skeletons as lines.

use glam::{Mat4, Vec3, vec3};
use throng::PoseBuffer;
use tiny_skia::{Color, LineCap, Paint, PathBuilder, Pixmap, Stroke, Transform};

use super::lens::Lens;
use crate::stage::Stage;

const BACKGROUND: [u8; 3] = [22, 25, 33];
const GRID: [u8; 3] = [52, 58, 72];
const COLOURS: [[u8; 3]; 6] =
    [[255, 184, 92], [112, 200, 255], [152, 226, 140], [255, 128, 140], [200, 164, 255], [240, 236, 220]];

pub struct Sticks<'a> {
    pub stage: &'a Stage,
    pub lens: &'a Lens,
    /// Each as a joint and its parent.
    pub bones: &'a [[usize; 2]],
}

impl Sticks<'_> {
    /// Pose `i`, in model space, is moved by `worlds[i]`. The floor is drawn round `middle`.
    pub fn draw(&self, pixmap: &mut Pixmap, poses: &PoseBuffer, worlds: &[Mat4], middle: Vec3) {
        let Self { stage, lens, bones } = *self;
        pixmap.fill(Color::from_rgba8(BACKGROUND[0], BACKGROUND[1], BACKGROUND[2], 255));
        self.draw_floor(pixmap, middle);
        let depths = worlds.iter().map(|world| lens.depth(world.transform_point3(stage.centre)));
        let mut order: Vec<(f32, usize)> = depths.zip(0..).filter(|&(depth, _)| depth > stage.size).collect();
        order.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (depth, index) in order {
            let point = |joint: usize| {
                worlds[index].transform_point3(poses.matrices(index)[joint].translation().into())
            };
            let haze = (lens.distance / depth).min(1.0).sqrt();
            let colour = COLOURS[(index + index / stage.columns * 3) % COLOURS.len()];
            let colour = [0, 1, 2]
                .map(|i| (f32::from(BACKGROUND[i]) + f32::from(colour[i] - BACKGROUND[i]) * haze) as u8);
            let thickness = (0.018 * stage.size * lens.focal / depth).min(5.0);
            self.stroke(pixmap, bones.iter().map(|bone| bone.map(point)), colour, thickness);
        }
    }

    /// Lines that stay put, so that travel shows.
    fn draw_floor(&self, pixmap: &mut Pixmap, middle: Vec3) {
        let stage = self.stage;
        let (step, reach) = (stage.size * 0.45, 2 * stage.columns.max(stage.rows).min(24) as i32 + 6);
        let origin = (middle / step).round() * step;
        let at = |x: i32, z: i32| vec3(origin.x + x as f32 * step, stage.floor, origin.z + z as f32 * step);
        let cells = (-reach..reach).flat_map(|x| (-reach..reach).map(move |z| (x, z)));
        self.stroke(
            pixmap,
            cells.flat_map(|(x, z)| [[at(x, z), at(x + 1, z)], [at(x, z), at(x, z + 1)]]),
            GRID,
            1.0,
        );
    }

    fn stroke(
        &self,
        pixmap: &mut Pixmap,
        lines: impl Iterator<Item = [Vec3; 2]>,
        [red, green, blue]: [u8; 3],
        width: f32,
    ) {
        let (lens, mut path) = (self.lens, PathBuilder::new());
        let is_near_picture =
            |at: &Vec3| at.z > 0.0 && (at.truncate() - lens.middle).abs().cmplt(lens.middle * 1.5).all();
        for [from, to] in lines
            .map(|ends| ends.map(|end| lens.project(end)))
            .filter(|ends| ends.iter().all(is_near_picture))
        {
            path.move_to(from.x, from.y);
            path.line_to(to.x + 0.01, to.y);
        }
        let mut paint = Paint::default();
        paint.set_color_rgba8(red, green, blue, 255);
        if let Some(path) = path.finish() {
            let stroke = Stroke { width, line_cap: LineCap::Round, ..Stroke::default() };
            pixmap.stroke_path(&path, &paint, &stroke, Transform::identity(), None);
        }
    }
}
