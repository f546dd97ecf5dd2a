//! Walks and runs. A planted foot moves back at exactly the gait's speed, so it does not slide.

use glam::{DVec3, dvec3};

use super::figure::{Arm, Figure, Side, ease, record, turn, wave};
use crate::asset::RawClip;

/// One cycle starts as the left foot lands.
pub(super) struct Gait {
    pub name: &'static str,
    /// To the left and ahead, in metres a second.
    pub velocity: [f64; 2],
    pub seconds: f64,
    /// The share of a cycle for which a foot is planted; under a half, it is a run.
    stance: f64,
    lift: f64,
}

const fn gait(name: &'static str, velocity: [f64; 2], seconds: f64, stance: f64, lift: f64) -> Gait {
    Gait { name, velocity, seconds, stance, lift }
}

pub(super) const GAITS: [Gait; 9] = [
    gait("walk", [0.0, 1.4], 1.0, 0.6, 0.09),
    gait("walk_back", [0.0, -1.0], 1.0, 0.6, 0.07),
    gait("walk_left", [0.9, 0.0], 0.8, 0.6, 0.09),
    gait("walk_right", [-0.9, 0.0], 0.8, 0.6, 0.09),
    gait("run", [0.0, 4.0], 0.7, 1.0 / 3.0, 0.3),
    gait("run_back", [0.0, -2.6], 0.6, 1.0 / 3.0, 0.16),
    gait("run_left", [2.2, 0.0], 0.6, 1.0 / 3.0, 0.16),
    gait("run_right", [-2.2, 0.0], 0.6, 1.0 / 3.0, 0.16),
    gait("jog_in_place", [0.0, 0.0], 0.7, 1.0 / 3.0, 0.13),
];

impl Gait {
    pub fn clip(&self) -> RawClip {
        record(self.name, self.seconds, |time| self.figure(time / self.seconds))
    }

    fn figure(&self, phase: f64) -> Figure {
        let ([sideways, ahead], runs) = (self.velocity, self.stance < 0.5);
        // A walk is lowest with both feet down, a run in the middle of a stance.
        let (crouch, bob, lowest) =
            if runs { (0.075, 0.03, self.stance / 2.0) } else { (0.042, 0.024, 0.04) };
        let height = -crouch - bob * wave(2.0 * (phase - lowest) + 0.25);
        let (stride, sway) =
            (wave(phase + 0.25) * (ahead / if runs { 4.0 } else { 1.4 }), wave(phase - 0.05));
        let open = sideways.signum() * sideways.abs().min(1.0) * 10.0;
        let pelvis = turn(1.5 * ahead, open - 7.0 * stride, 2.5 * sway);
        let back = [3.0 + 1.2 * ahead, 15.0 * stride - 0.7 * open, -3.5 * sway];
        let hips = dvec3(sway * if runs { 0.008 } else { 0.018 }, height, 0.0);
        let mut figure = Figure::new(hips, pelvis, back, turn(3.0, 0.0, 0.0));
        for side in Side::BOTH {
            let (offset, pitch) = self.foot(side, (phase + if side == Side::Left { 0.0 } else { 0.5 }) % 1.0);
            figure.foot(side, offset, pitch);
            let swing = -side.sign() * (stride + 0.25 * wave(phase + 0.25));
            let arm = match runs {
                true => Arm {
                    forward: 32.0 * swing - 10.0,
                    out: 9.0,
                    twist: 16.0,
                    elbow: 85.0 + 12.0 * swing,
                    grip: 80.0 + 6.0 * swing,
                },
                false => Arm {
                    forward: 17.0 * swing - 2.0,
                    out: 3.0,
                    twist: 8.0,
                    elbow: 22.0 + 9.0 * swing,
                    grip: 20.0 + 6.0 * swing,
                },
            };
            figure.arm(side, arm);
        }
        figure
    }

    /// A foot's offset and pitch, `phase` after it landed.
    fn foot(&self, side: Side, phase: f64) -> (DVec3, f64) {
        let ([sideways, ahead], stance) = (self.velocity, self.stance);
        let cycle = dvec3(sideways, 0.0, ahead) * self.seconds;
        let swing = ((phase - stance) / (1.0 - stance)).max(0.0);
        // Over the ground, the foot rests and then catches up by a whole cycle's travel.
        let caught_up = ease(swing, &[(0.0, 0.0), (1.0, 1.0)]);
        let caught_up =
            if stance < 0.5 { 0.55 * swing + 0.45 * caught_up * caught_up.sqrt() } else { caught_up };
        let landing = if ahead > 0.0 { 0.42 } else { 0.5 } * stance;
        let wide = sideways.abs().min(1.0);
        let home =
            dvec3(side.sign() * (0.08 * wide - 0.01), 0.0, -side.sign() * sideways.signum() * 0.09 * wide);
        let lift = self.lift * wave(0.5 * swing * (1.45 - 0.45 * swing)).max(0.0);
        // Up quickly, so that a blend with standing still clears the ground.
        let lift = lift * (1.5 - 0.5 * lift / self.lift);
        let (heel, push) = match (ahead > 0.0, stance < 0.5) {
            (true, false) => (-16.0, 42.0),
            (true, true) => (-4.0, 55.0),
            _ => (12.0, 14.0),
        };
        let roll = [
            (0.0, heel),
            (0.2 * stance, 0.0),
            (0.5 * stance, 0.0),
            (stance + 0.08, push),
            (0.95, heel),
            (1.0, heel),
        ];
        (home + cycle * (landing - phase + caught_up) + DVec3::Y * lift, ease(phase, &roll))
    }
}
