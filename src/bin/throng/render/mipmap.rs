//! A decoded image, and its colour at a point.

use glam::{Vec2, Vec4};
use throng::{Image, Pixels, Texture, Wrap};

use super::colour;

/// A larger image is shrunk to this as it is decoded.
const MOST_SIDE: u32 = 2_048;

/// From the whole image down to one pixel.
pub struct Mipmap(Vec<Pixels>);

impl Mipmap {
    pub fn new(image: &Image) -> throng::Result<Self> {
        Ok(Self(image.decode(MOST_SIDE)?.mipmap()))
    }

    /// The level that has about one pixel for a sample, where a sample covers that share of the image.
    pub fn level(&self, share: f32) -> &Pixels {
        let halvings = 0.5 * (share * self.0[0].rgba.len() as f32).log2();
        &self.0[(halvings as usize).min(self.0.len() - 1)]
    }
}

pub fn sample(level: &Pixels, texture: Texture, uv: Vec2) -> Vec4 {
    let pixel = |at: Vec2| {
        let [column, row] = [0, 1].map(|axis| {
            let (place, side) = (at[axis] as i64, i64::from(level.size[axis]));
            match texture.wrap[axis] {
                Wrap::Repeat => place.rem_euclid(side),
                Wrap::Clamp => place.clamp(0, side - 1),
                Wrap::Mirror => place.rem_euclid(2 * side).min((!place).rem_euclid(2 * side)),
            }
        });
        colour::decode(level.rgba[(row * i64::from(level.size[0]) + column) as usize])
    };
    let at = uv * Vec2::from(level.size.map(|side| side as f32));
    if texture.is_nearest {
        return pixel(at.floor());
    }
    let first = (at - 0.5).floor();
    let share = at - 0.5 - first;
    let [top, bottom] = [first, first + Vec2::Y].map(|left| pixel(left).lerp(pixel(left + Vec2::X), share.x));
    top.lerp(bottom, share.y)
}
