//! The frozen rig, and random input for it that never changes either.

use throng::*;

pub fn rig() -> Rig {
    Rig::load(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen/rig.ron")).unwrap()
}

/// Its own generator, as a library's could change.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as u32 % bound
    }

    pub fn unit(&mut self) -> f32 {
        self.below(1_024) as f32 / 1_024.0
    }
}

/// Now and then, does something to a character.
pub fn push(crowd: &mut Crowd, one: Character, random: &mut Random) -> Result<()> {
    match random.below(120) {
        0..=3 => crowd.set_by_key(one, "speed", random.unit()),
        4..=7 => crowd.set_by_key(one, "move", [2.0 * random.unit() - 1.0, 2.0 * random.unit() - 1.0]),
        8 | 9 => crowd.set_by_key(one, "mix", random.unit()),
        10..=13 => crowd.set_by_key(one, "stance", random.below(3) as i32),
        14..=17 => crowd.set_by_key(one, "free", random.below(3) > 0),
        18..=23 => crowd.set_by_key(one, "fire", Trigger(true)),
        24..=26 => crowd.set_by_key(one, "act", Trigger(true)),
        27 => crowd.seek(one, NodeId::BASE, random.unit().into()),
        28 => crowd.set_detail(
            one,
            [Detail::FULL, Detail::FULL.pose_every(3), Detail::SHARED.step_every(4)]
                [random.below(3) as usize],
        ),
        29 => crowd.despawn(one).and_then(|()| crowd.spawn().map(drop)),
        _ => Ok(()),
    }
}
