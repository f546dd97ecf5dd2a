//! Simulations. They know nothing of drawing, and steering is theirs, not the library's.

mod battle;
mod feet;
mod gallery;
mod grid;
mod hills;
mod plaza;
mod stadium;

use std::f32::consts::{PI, TAU};
use std::path::Path;

use anyhow::Result;
use glam::{Vec2, Vec3, Vec3Swizzles};
use throng::def::{ParameterDef, ParameterType, RigDef};
use throng::{Character, Crowd, Motion, NodeId, Rig, Space, mannequin};

use crate::camera::Camera;

/// As in `draw.wgsl`.
const SUN: Vec3 = Vec3::new(0.45, 0.77, 0.45);
pub const PAVING: Vec3 = Vec3::new(0.47, 0.44, 0.39);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Kind {
    /// Rows of one character, under your control.
    Gallery,
    /// 10,000 walkers who steer to goals and avoid each other. They can be any humanoid.
    Plaza,
    /// 100,000 spectators and a wave.
    Stadium,
    /// Two armies, with combos and hit reactions.
    Battle,
    /// 10,000 walkers on hills and stairs, who watch a balloon.
    Hills,
}

/// Only the gallery and the plaza take a file.
pub fn open(kind: Kind, file: Option<&Path>, count: Option<usize>) -> Result<(Stage, Box<dyn Scene>)> {
    match kind {
        Kind::Gallery => gallery::open(file, count.unwrap_or(100)),
        Kind::Plaza => plaza::open(file, count.unwrap_or(10_000)),
        Kind::Stadium => stadium::open(count.unwrap_or(100_000)),
        Kind::Battle => battle::open(count.unwrap_or(4_000)),
        Kind::Hills => hills::open(count.unwrap_or(10_000)),
    }
}

/// The built-in character's clips, for people of many heights.
fn people() -> RigDef {
    let height = ParameterDef::new("height", ParameterType::Float(1.0)).random([0.72, 1.15]);
    mannequin::clips_def().parameter(height).scale("height")
}

/// Adds four corners, counter-clockwise, as the sun lights them.
pub fn add_quad(triangles: &mut Vec<[f32; 6]>, [a, b, c, d]: [Vec3; 4], colour: Vec3) {
    let sunlight = (c - a).cross(d - b).normalize_or_zero().dot(SUN).max(0.0);
    let lit = colour * (0.45 + 0.7 * sunlight);
    triangles.extend([a, b, c, a, c, d].map(|corner| bytemuck::cast::<_, [f32; 6]>([corner, lit])));
}

pub trait Scene {
    /// Reads the last step's results, and sets parameters for the next.
    fn direct(&mut self, stage: &mut Stage, dt: f32) -> Result<()>;
    fn figures(&self) -> String;
}

/// A crowd, and what a renderer needs to know of it. Every list is by row.
pub struct Stage {
    pub crowd: Crowd,
    pub characters: Vec<Character>,
    pub worlds: Vec<Motion>,
    pub colours: Vec<[u8; 4]>,
    /// Those whose upper layers must show however far off they are, as a shared pose has none.
    pub needs_own_pose: Vec<bool>,
    /// Triangles that stand still, and those that move. Each corner is a position and a colour.
    pub scenery: Vec<[f32; 6]>,
    pub props: Vec<[f32; 6]>,
    /// A character's longest side, and the height of the ground.
    pub size: f32,
    pub floor: f32,
    pub camera: Camera,
    pub random: fastrand::Rng,
}

impl Stage {
    /// At the origin, each with its own colour.
    fn new(rig: &Rig, count: usize) -> Result<Self> {
        let (mut crowd, mut random) = (Crowd::new(rig), fastrand::Rng::with_seed(1));
        crowd.keep_world_transforms();
        let mut characters = vec![crowd.spawn()?];
        let mut pose = rig.pose_buffer(Space::Skinning, 1)?;
        crowd.pose(&mut pose)?;
        characters.extend(crowd.spawn_many(count.saturating_sub(1))?);
        let [low, high] = rig.bounds(pose.matrices(0))?.map(Vec3::from);
        let size = Some((high - low).max_element()).filter(|&size| size > 1e-9).unwrap_or(1.0);
        let mut colour = || {
            let (hue, vivid) = (random.f32() * TAU, 0.25 + 0.5 * random.f32());
            let light = 130.0 + 110.0 * random.f32();
            [0.0, 2.1, 4.2, 0.0]
                .map(|turn: f32| (light * (1.0 - vivid * (0.5 + 0.5 * (hue + turn).cos()))) as u8)
        };
        let (count, floor) = (characters.len(), if low.y.abs() < 0.1 * size { 0.0 } else { low.y });
        let (colours, worlds, needs_own_pose) =
            ((0..count).map(|_| colour()).collect(), vec![Motion::NONE; count], vec![false; count]);
        let camera =
            Camera { target: Vec3::Y * (floor + size / 2.0), distance: 6.0 * size, round: 0.5, down: 0.3 };
        Ok(Self {
            crowd,
            characters,
            worlds,
            colours,
            needs_own_pose,
            scenery: Vec::new(),
            props: Vec::new(),
            size,
            floor,
            camera,
            random,
        })
    }

    /// Stands a character somewhere.
    fn put(&mut self, row: usize, position: Vec3, yaw: f32) -> Result<()> {
        self.worlds[row] = Motion { translation: position.into(), yaw };
        Ok(self.crowd.set_world(self.characters[row], self.worlds[row])?)
    }

    /// Puts everyone out of step, for a rig that may not see to that itself.
    pub fn stagger(&mut self) -> Result<()> {
        let phases: Vec<f32> = self.characters.iter().map(|_| self.random.f32()).collect();
        Ok(self.crowd.seek_phases(NodeId::BASE, &phases)?)
    }

    /// On the ground.
    pub fn position(&self, row: usize) -> Vec2 {
        Vec3::from(self.worlds[row].translation).xz()
    }

    /// Turns a character towards a direction, by at most `most` radians, and returns that direction in its own
    /// frame: to the left, and ahead.
    fn turn(&mut self, row: usize, towards: Vec2, most: f32) -> Result<Vec2> {
        let world = &mut self.worlds[row];
        let gap = (towards.x.atan2(towards.y) - world.yaw + PI).rem_euclid(TAU) - PI;
        world.yaw += gap.clamp(-most, most);
        self.crowd.set_world(self.characters[row], *world)?;
        Ok(Vec2::from_angle(world.yaw).rotate(towards))
    }
}
