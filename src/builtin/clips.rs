//! Everything that it does on the spot.

use glam::{DQuat, DVec3, dvec3};

use super::figure::{Arm, Figure, Side, ease, record, turn, wave};
use crate::asset::RawClip;

/// Where the jab, the cross and the kick start in `combo`, and where the kick ends.
pub(super) const BLOWS: [f64; 4] = [0.0, 0.7, 1.5, 2.5];
/// The part of `throw` that repeats.
pub(super) const WIND_UP: [f64; 2] = [0.4, 1.0];

const RELAXED: Arm = Arm { forward: 0.0, out: 3.0, twist: 8.0, elbow: 12.0, grip: 20.0 };
const GUARD: Arm = Arm { forward: 30.0, out: 6.0, twist: 22.0, elbow: 120.0, grip: 95.0 };
const PUNCH: Arm = Arm { forward: 88.0, out: 12.0, twist: 60.0, elbow: 8.0, grip: 95.0 };

pub(super) fn all() -> [RawClip; 7] {
    [
        record("idle", 2.0, |time| idle(time / 2.0)),
        record("jump", 1.1, jump),
        record("wave", 1.8, greet),
        record("cheer", 1.4, cheer),
        record("flinch", 0.6, flinch),
        record("combo", BLOWS[3], combo),
        record("throw", 1.7, throw),
    ]
}

fn mix(from: Arm, to: Arm, share: f64) -> Arm {
    let mix = |part: fn(Arm) -> f64| part(from) + (part(to) - part(from)) * share;
    Arm {
        forward: mix(|a| a.forward),
        out: mix(|a| a.out),
        twist: mix(|a| a.twist),
        elbow: mix(|a| a.elbow),
        grip: mix(|a| a.grip),
    }
}

/// With both feet flat; `stagger` puts the left one ahead.
fn standing(hips: DVec3, pelvis: DQuat, back: [f64; 3], arms: [Arm; 2], stagger: f64) -> Figure {
    let mut figure = Figure::new(hips - DVec3::Y * 0.012, pelvis, back, DQuat::IDENTITY);
    for (side, arm) in Side::BOTH.into_iter().zip(arms) {
        figure.foot(side, dvec3(side.sign() * (0.02 + 0.25 * stagger), 0.0, side.sign() * stagger), 0.0);
        figure.arm(side, arm);
    }
    figure
}

fn idle(phase: f64) -> Figure {
    let (breath, sway) = (wave(phase), wave(phase + 0.2));
    let arm = Arm {
        forward: 1.5 * breath,
        out: 3.5 + breath,
        elbow: 13.0 + 2.0 * breath,
        grip: 20.0 + 3.0 * breath,
        ..RELAXED
    };
    standing(
        dvec3(0.008 * sway, 0.003 * breath, 0.0),
        turn(0.0, sway, 0.8 * sway),
        [1.0 - 1.5 * breath, -sway, -1.2 * sway],
        [arm; 2],
        0.0,
    )
}

fn jump(time: f64) -> Figure {
    let flight = ((time - 0.33) / 0.5).clamp(0.0, 1.0);
    let rise = 1.6 * flight * (1.0 - flight);
    let crouch = ease(time, &[(0.0, 0.0), (0.2, 1.0), (0.35, -0.1), (0.8, -0.1), (0.93, 0.8), (1.1, 0.0)]);
    let reach = ease(time, &[(0.0, 0.0), (0.18, -45.0), (0.45, 130.0), (0.85, 35.0), (1.1, 0.0)]);
    let arm =
        Arm { forward: reach, out: 3.0 + 0.12 * reach.abs(), elbow: 12.0 + 0.2 * reach.abs(), ..RELAXED };
    let hips = dvec3(0.0, rise - 0.22 * crouch, -0.08 * crouch);
    let mut figure = standing(hips, turn(18.0 * crouch, 0.0, 0.0), [20.0 * crouch, 0.0, 0.0], [arm; 2], 0.0);
    let pitch = ease(time, &[(0.22, 0.0), (0.35, 35.0), (0.78, 25.0), (0.88, 0.0)]);
    for side in Side::BOTH {
        figure.foot(side, dvec3(side.sign() * 0.02, rise * (1.0 + 1.2 * rise), -0.1 * rise), pitch);
    }
    figure
}

fn greet(time: f64) -> Figure {
    let raised = ease(time, &[(0.0, 0.0), (0.4, 1.0), (1.4, 1.0), (1.8, 0.0)]);
    let up =
        Arm { forward: 10.0, out: 115.0, twist: -85.0, elbow: 55.0 + 25.0 * wave(2.5 * time), grip: 0.0 };
    standing(
        DVec3::ZERO,
        DQuat::IDENTITY,
        [0.0, 0.0, -5.0 * raised],
        [RELAXED, mix(RELAXED, up, raised)],
        0.0,
    )
}

fn cheer(time: f64) -> Figure {
    let raised = ease(time, &[(0.0, 0.0), (0.5, 1.0), (0.85, 1.0), (1.4, 0.0)]);
    let up = Arm { forward: 168.0, out: 16.0, twist: 0.0, elbow: 8.0, grip: 0.0 };
    let arm = mix(RELAXED, up, raised);
    let arm = Arm { elbow: arm.elbow + 240.0 * raised * (1.0 - raised), ..arm };
    standing(DVec3::ZERO, DQuat::IDENTITY, [-9.0 * raised, 0.0, 0.0], [arm; 2], 0.0)
}

fn flinch(time: f64) -> Figure {
    let struck = ease(time, &[(0.0, 0.0), (0.13, 1.0), (0.6, 0.0)]);
    let arm = mix(GUARD, Arm { forward: 20.0, out: 45.0, elbow: 70.0, ..GUARD }, struck);
    let hips = dvec3(0.0, -0.05 - 0.03 * struck, -0.1 * struck);
    standing(hips, turn(-5.0 * struck, -15.0, 0.0), [8.0 - 36.0 * struck, 20.0 * struck, 0.0], [arm; 2], 0.16)
}

fn combo(time: f64) -> Figure {
    let blow = |index: usize, lands: f64| {
        ease(
            time - BLOWS[index],
            &[(0.06, 0.0), (lands, 1.0), (lands + 0.07, 1.0), (BLOWS[index + 1] - BLOWS[index] - 0.1, 0.0)],
        )
    };
    let (jab, cross, kick) = (blow(0, 0.22), blow(1, 0.27), blow(2, 0.4));
    let hips = dvec3(0.1 * kick, -0.05 + 0.02 * kick, 0.05 * jab + 0.08 * cross + 0.14 * kick);
    let pelvis = turn(-22.0 * kick, -15.0 - 8.0 * jab + 30.0 * cross + 30.0 * kick, 0.0);
    let back = [8.0 + 5.0 * (jab + cross), -18.0 * jab + 22.0 * cross - 20.0 * kick, 0.0];
    let arms = [
        mix(GUARD, PUNCH, jab),
        mix(mix(GUARD, PUNCH, cross), Arm { forward: -30.0, out: 25.0, ..RELAXED }, kick),
    ];
    let mut figure = standing(hips, pelvis, back, arms, 0.16);
    let lifted = kick * (2.0 - kick);
    figure.foot(
        Side::Right,
        dvec3(-0.06 + 0.12 * kick, 0.85 * lifted, -0.16 + 1.1 * kick * kick),
        25.0 * cross - 60.0 * kick * kick,
    );
    figure
}

fn throw(time: f64) -> Figure {
    let [start, end] = WIND_UP;
    let wound = ease(time, &[(0.0, 0.0), (start, 1.0), (end, 1.0), (1.2, 0.0)]);
    let thrown = ease(time, &[(end, 0.0), (1.2, 1.0), (1.7, 0.0)]);
    let tremble = wave(((time - start) / (end - start)).clamp(0.0, 1.0));
    let back = Arm { forward: -20.0, out: 95.0, twist: -80.0, elbow: 95.0 + 8.0 * tremble, grip: 80.0 };
    let arms = [
        mix(RELAXED, Arm { forward: 70.0, ..RELAXED }, wound),
        mix(mix(RELAXED, back, wound), Arm { grip: 0.0, ..PUNCH }, thrown),
    ];
    let twist = 20.0 * thrown - (25.0 + 2.0 * tremble) * wound;
    let hips = dvec3(0.0, -0.04, 0.08 * (thrown - wound));
    standing(hips, turn(0.0, twist, 0.0), [20.0 * thrown - 8.0 * wound, twist, 0.0], arms, 0.16)
}
