//! A character's place in the world.

use crate::base::exact;
use crate::base::motion::{Motion, sin_cos};

/// Accumulated root motion. An `f32` position would lose a slow walk within a kilometre.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct World {
    pub position: [f64; 3],
    pub yaw: f64,
    pub sine: f32,
    pub cosine: f32,
}

impl World {
    pub const ORIGIN: Self = Self { position: [0.0; 3], yaw: 0.0, sine: 0.0, cosine: 1.0 };

    #[inline(always)]
    pub fn new(position: [f64; 3], yaw: f64) -> Self {
        let yaw =
            if yaw.abs() > std::f64::consts::PI { libm::remainder(yaw, std::f64::consts::TAU) } else { yaw };
        let (sine, cosine) = sin_cos(yaw as f32);
        Self { position, yaw, sine, cosine }
    }

    #[inline(always)]
    pub fn advance(&mut self, motion: Motion) {
        let Motion { translation: [x, y, z], yaw } = motion.turned_by((self.sine, self.cosine));
        self.position = [
            self.position[0] + f64::from(x),
            self.position[1] + f64::from(y),
            self.position[2] + f64::from(z),
        ];
        if yaw != 0.0 {
            *self = Self::new(self.position, self.yaw + f64::from(yaw));
        }
    }
}

impl From<World> for Motion {
    fn from(world: World) -> Self {
        Self { translation: exact::narrow(world.position), yaw: world.yaw as f32 }
    }
}
