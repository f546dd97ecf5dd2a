//! Spectators in a bowl, with a wave going round on a layer over their upper bodies.

use std::f32::consts::{PI, TAU};

use anyhow::Result;
use glam::{Vec3, vec3};
use throng::def::{Clip, Enter, Layer, OneShot, ParameterDef, ParameterType};
use throng::{Parameter, Trigger, mannequin};

use super::{PAVING, Scene, Stage, add_quad, people};

/// In metres: between neighbours, between tiers, and up to the next tier.
const SEAT: f32 = 0.75;
const DEPTH: f32 = 0.9;
const RISE: f32 = 0.55;
const WAVES: f32 = 6.0;
const WAVE_METRES_A_SECOND: f32 = 12.0;
const CHEER_SECONDS: f32 = 1.5;

struct Stadium {
    /// For each spectator, the seconds until a wave comes.
    waits: Vec<f32>,
    period: f32,
    cheer: Parameter<Trigger>,
    cheers: usize,
}

fn on_ring(radius: f32, angle: f32, height: f32) -> Vec3 {
    vec3(radius * angle.sin(), height, radius * angle.cos())
}

pub fn open(count: usize) -> Result<(Stage, Box<dyn Scene>)> {
    let cheer =
        Layer::new("wave", OneShot::new("cheer", "cheer").fade_in(0.1).fade_out(0.2)).mask("upper_body");
    let idle = Clip::new("idle").speed("pace").enter(Enter::Random);
    let pace = ParameterDef::new("pace", ParameterType::Float(1.0)).random([0.8, 1.25]);
    let rig = people().parameter(pace).graph(idle).layer(cheer).build_on(&mannequin::asset())?;
    let mut stage = Stage::new(&rig, count)?;
    let (count, mut waits) = (stage.characters.len(), Vec::new());
    let inner = (0.2 * (count as f32).sqrt()).max(4.0);
    let period = (TAU * inner / WAVES / WAVE_METRES_A_SECOND).max(2.0 * CHEER_SECONDS);
    for tier in (0..).map(|tier| tier as f32) {
        let (radius, height) = (inner + DEPTH * tier, RISE * (tier + 1.0));
        let seats = (TAU * radius / SEAT) as usize;
        for angle in (0..seats.min(count - waits.len())).map(|seat| TAU * seat as f32 / seats as f32) {
            let [turn, late] = [(); 2].map(|()| stage.random.f32());
            stage.put(waits.len(), on_ring(radius, angle, height), angle + PI + 0.6 * (turn - 0.5))?;
            waits.push((angle / TAU * WAVES).fract() * period + 0.2 * late);
        }
        add_tier(&mut stage.scenery, radius, height);
        if waits.len() == count {
            break;
        }
    }
    let camera = &mut stage.camera;
    (camera.target, camera.distance, camera.round, camera.down) =
        (on_ring(inner + 4.0, 0.0, 5.5), 15.0, 2.15, 0.1);
    let cheer = stage.crowd.parameter("cheer")?;
    Ok((stage, Box::new(Stadium { waits, period, cheer, cheers: 0 })))
}

/// A riser and a tread, all the way round.
fn add_tier(scenery: &mut Vec<[f32; 6]>, radius: f32, height: f32) {
    const SEGMENTS: usize = 128;
    let profile = [
        (radius - DEPTH / 2.0, height - RISE),
        (radius - DEPTH / 2.0, height),
        (radius + DEPTH / 2.0, height),
    ];
    for (segment, face) in (0..SEGMENTS).flat_map(|segment| [(segment, 0), (segment, 1)]) {
        let corners = [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(round, out)| {
            let ((radius, height), angle) =
                (profile[face + out], TAU * (segment + round) as f32 / SEGMENTS as f32);
            on_ring(radius, angle, height)
        });
        add_quad(scenery, corners, 0.75 * PAVING);
    }
}

impl Scene for Stadium {
    fn direct(&mut self, stage: &mut Stage, dt: f32) -> Result<()> {
        for (row, wait) in self.waits.iter_mut().enumerate() {
            *wait -= dt;
            if *wait < 0.0 {
                stage.crowd.set(stage.characters[row], self.cheer, Trigger(true))?;
                (*wait, self.cheers, stage.needs_own_pose[row]) =
                    (*wait + self.period, self.cheers + 1, true);
            }
            stage.needs_own_pose[row] &= *wait > self.period - CHEER_SECONDS;
        }
        Ok(())
    }

    fn figures(&self) -> String {
        format!("{} cheers; a wave passes every {:.1} s", self.cheers, self.period)
    }
}
