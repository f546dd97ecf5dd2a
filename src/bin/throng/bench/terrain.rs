//! What the host of `ik` writes: a ground and a target for every character.

use std::f32::consts::TAU;

use anyhow::Result;
use fastrand::Rng;
use glam::{Vec2, Vec3, vec3};
use throng::def::{Feet, LookAt, RigDef, TargetSpace};
use throng::{Character, Crowd, Ground, Motion, Parameter};

const STEEPEST_DEGREES: f32 = 30.0;
/// The characters stand on a square of this side.
const SIDE: f32 = 200.0;
/// A target circles its character at this distance and height, by this many radians a frame.
const RADIUS: f32 = 3.0;
const HEIGHT: f32 = 1.5;
const TURN: f32 = 0.02;

/// Adds `Feet` and a look-at, whose weight is a parameter that starts at 0.
pub fn with_modifiers(def: RigDef) -> RigDef {
    let look = LookAt::new().joint("neck").joint("head").target("target").space(TargetSpace::World);
    def.modifier(Feet::new().weight("ik")).modifier(look.weight("ik"))
}

pub struct Terrain {
    /// By row and foot.
    grounds: Vec<Ground>,
    target: Parameter<[f32; 3]>,
    /// Each target's centre, and where it is from that.
    circles: Vec<(Vec3, Vec2)>,
    targets: Vec<[f32; 3]>,
}

impl Terrain {
    pub fn new(crowd: &mut Crowd, characters: &[Character], random: &mut Rng) -> Result<Self> {
        let weight = crowd.parameter("ik")?;
        crowd.set_all(weight, &vec![1.0_f32; characters.len()])?;
        let (mut grounds, mut circles) = (Vec::new(), Vec::new());
        for &character in characters {
            let position = vec3(random.f32(), 0.0, random.f32()) * SIDE;
            crowd.set_world(character, Motion { translation: position.into(), yaw: random.f32() * TAU })?;
            let (sine, cosine) = (random.f32() * STEEPEST_DEGREES).to_radians().sin_cos();
            let downhill = Vec2::from_angle(random.f32() * TAU) * sine;
            let ground = Ground { point: position.into(), normal: [downhill.x, cosine, downhill.y] };
            grounds.extend(std::iter::repeat_n(ground, crowd.rig().feet()));
            circles.push((position + Vec3::Y * HEIGHT, Vec2::from_angle(random.f32() * TAU) * RADIUS));
        }
        Ok(Self {
            grounds,
            target: crowd.parameter("target")?,
            circles,
            targets: vec![[0.0; 3]; characters.len()],
        })
    }

    pub fn write(&mut self, crowd: &mut Crowd) -> Result<()> {
        let turn = Vec2::from_angle(TURN);
        for (target, (centre, offset)) in self.targets.iter_mut().zip(&mut self.circles) {
            *offset = turn.rotate(*offset);
            *target = (*centre + vec3(offset.x, 0.0, offset.y)).into();
        }
        crowd.set_all(self.target, &self.targets)?;
        Ok(crowd.set_ground(&self.grounds)?)
    }
}
