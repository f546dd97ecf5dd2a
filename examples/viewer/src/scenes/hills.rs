//! Walkers on hills and stairs, who watch a balloon.

use std::f32::consts::{PI, TAU};

use anyhow::Result;
use glam::{Quat, Vec3, vec3};
use throng::def::{Enter, Feet, LookAt, Mixer1d, SyncMode, TargetSpace};
use throng::{Parameter, mannequin};

use super::{Scene, Stage, add_quad, people};

/// In metres. Ridges run along x, and flights of stairs cross them along z.
const RIDGE_HEIGHT: f32 = 2.2;
const RIDGE_PERIOD: f32 = 36.0;
const FLIGHT_PERIOD: f32 = 18.0;
const FLIGHT_WIDTH: f32 = 6.0;
const KNOLL_HEIGHT: f32 = 1.6;
const STEP: f32 = 0.15;
const SQUARE_METRES_EACH: f32 = 3.2;
/// The grass is drawn in squares of this side, and stairs are looked for at this spacing.
const GRASS_CELL: f32 = 0.75;
const STAIR_CELL: f32 = 0.005;
const GRASS: Vec3 = vec3(0.2, 0.33, 0.13);
const STONE: Vec3 = vec3(0.5, 0.47, 0.42);
const BALLOON: Vec3 = vec3(1.0, 0.1, 0.04);

struct Hills {
    /// From the middle to each edge.
    half_side: f32,
    time: f32,
    balloon: Parameter<[f32; 3]>,
    targets: Vec<[f32; 3]>,
}

fn ridge(z: f32) -> f32 {
    RIDGE_HEIGHT * (TAU * z / RIDGE_PERIOD).sin()
}

fn tread(z: f32) -> f32 {
    (ridge(z) / STEP).round() * STEP
}

/// How far a point is across the grass between two flights, from 0 to 1. On a flight it is below 0.
fn across_grass(x: f32) -> f32 {
    (x.rem_euclid(FLIGHT_PERIOD) - FLIGHT_WIDTH) / (FLIGHT_PERIOD - FLIGHT_WIDTH)
}

fn grass(x: f32, z: f32) -> f32 {
    ridge(z) + KNOLL_HEIGHT * (PI * across_grass(x).max(0.0)).sin().powi(2)
}

fn height([x, _, z]: [f32; 3]) -> Option<f32> {
    Some(if across_grass(x) < 0.0 { tread(z) } else { grass(x, z) })
}

pub fn open(count: usize) -> Result<(Stage, Box<dyn Scene>)> {
    let gait = Mixer1d::new().parameter("speed").sync(SyncMode::Phase).enter(Enter::Random);
    let look = LookAt::new().joint("upper_chest").joint("neck").joint("head");
    let def = people().graph(gait.child(0.0, "idle").child(1.4, "walk")).modifier(Feet::new());
    let def = def.modifier(look.target("balloon").space(TargetSpace::World));
    let mut stage = Stage::new(&def.build_on(&mannequin::asset())?, count)?;
    let (count, speed) = (stage.characters.len(), stage.crowd.parameter("speed")?);
    let half_side = ((count as f32 * SQUARE_METRES_EACH).sqrt() / 2.0 / FLIGHT_PERIOD).ceil() * FLIGHT_PERIOD;
    for row in 0..count {
        let [x, z, turn, pace] = [(); 4].map(|()| stage.random.f32());
        let (stands, place) = (row % 3 == 0, vec3(2.0 * x - 1.0, 0.0, 2.0 * z - 1.0) * half_side);
        stage.put(row, place, if stands { TAU * turn } else { PI * turn.round() })?;
        stage.crowd.set(stage.characters[row], speed, if stands { 0.0 } else { 0.7 + 0.5 * pace })?;
    }
    add_ground(&mut stage.scenery, half_side);
    stage.floor = -RIDGE_HEIGHT - STEP;
    let camera = &mut stage.camera;
    (camera.target, camera.distance, camera.round, camera.down) = (vec3(3.0, 1.6, 0.0), 8.5, -2.35, 0.2);
    let balloon = stage.crowd.parameter("balloon")?;
    Ok((stage, Box::new(Hills { half_side, time: 0.0, balloon, targets: vec![[0.0; 3]; count] })))
}

fn add_ground(scenery: &mut Vec<[f32; 6]>, half_side: f32) {
    let along = |step: f32| {
        (0..(2.0 * half_side / step).round() as usize).map(move |index| index as f32 * step - half_side)
    };
    for x in along(GRASS_CELL).filter(|x| across_grass(x + GRASS_CELL / 2.0) > 0.0) {
        for z in along(GRASS_CELL) {
            let corners = [(0.0, 0.0), (0.0, 1.0), (1.0, 1.0), (1.0, 0.0)]
                .map(|(a, b)| (x + a * GRASS_CELL, z + b * GRASS_CELL));
            add_quad(scenery, corners.map(|(x, z)| vec3(x, grass(x, z), z)), GRASS);
        }
    }
    let edges = along(STAIR_CELL).filter(|&z| tread(z) != tread(z - STAIR_CELL));
    let edges: Vec<f32> = [-half_side].into_iter().chain(edges).chain([half_side]).collect();
    for (x, ends) in along(FLIGHT_PERIOD).flat_map(|x| edges.windows(2).map(move |ends| (x, ends))) {
        let (y, far) = (tread(ends[0].midpoint(ends[1])), x + FLIGHT_WIDTH);
        let top = [vec3(x, y, ends[0]), vec3(x, y, ends[1]), vec3(far, y, ends[1]), vec3(far, y, ends[0])];
        add_quad(scenery, top, STONE);
        for (from, to) in (0..4).map(|side| (top[side], top[(side + 1) % 4])) {
            add_quad(scenery, [to, from, from - Vec3::Y * STEP, to - Vec3::Y * STEP], STONE);
        }
    }
}

fn add_balloon(props: &mut Vec<[f32; 6]>, middle: Vec3) {
    const RINGS: usize = 12;
    let point = |ring: usize, segment: usize| {
        let [down, round] = [ring, segment].map(|step| PI * step as f32 / RINGS as f32);
        middle + Quat::from_rotation_y(round) * Quat::from_rotation_x(down) * Vec3::Y * 0.45
    };
    for (ring, segment) in (0..RINGS).flat_map(|ring| (0..2 * RINGS).map(move |segment| (ring, segment))) {
        add_quad(props, [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(a, b)| point(ring + a, segment + b)), BALLOON);
    }
}

impl Scene for Hills {
    fn direct(&mut self, stage: &mut Stage, dt: f32) -> Result<()> {
        self.time += dt;
        let (sine, cosine) = (0.5 * self.time).sin_cos();
        let balloon = vec3(3.0 + 3.0 * cosine, 3.2 + sine, 4.0 * sine);
        stage.props.clear();
        add_balloon(&mut stage.props, balloon);
        self.targets.fill(balloon.into());
        stage.crowd.set_all(self.balloon, &self.targets)?;
        for row in 0..stage.characters.len() {
            let world = stage.worlds[row];
            if world.translation[2].abs() > self.half_side {
                let z = world.translation[2];
                stage.put(
                    row,
                    Vec3::from(world.translation).with_z(z - 2.0 * self.half_side.copysign(z)),
                    world.yaw,
                )?;
            }
        }
        stage.crowd.place_on_ground(height)?;
        Ok(stage.crowd.follow_ground(height)?)
    }

    fn figures(&self) -> String {
        let steepest =
            (TAU * RIDGE_HEIGHT / RIDGE_PERIOD).hypot(PI * KNOLL_HEIGHT / (FLIGHT_PERIOD - FLIGHT_WIDTH));
        format!(
            "slopes of up to {:.0} degrees, and steps of {:.0} cm",
            steepest.atan().to_degrees(),
            100.0 * STEP
        )
    }
}
