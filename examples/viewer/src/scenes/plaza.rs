//! Walkers who steer to goals and avoid each other. Only root motion moves them, so their feet hold the ground.

use std::path::Path;

use anyhow::{Context, Result};
use glam::{Vec2, Vec3};
use throng::def::{Enter, Mixer2d, ParameterDef, ParameterType, RigDef, SyncMode};
use throng::{Asset, Joint, Parameter, Rig, Skeleton, mannequin};

use super::feet::Feet;
use super::grid::Grid;
use super::{Scene, Stage, people};

const SQUARE_METRES_EACH: f32 = 4.5;
/// How far off others are seen, how many seconds ahead, and the gap that is kept.
const SIGHT: f32 = 4.5;
const FORESIGHT: f32 = 2.5;
const GAP: f32 = 0.9;
/// A body from a file is made this tall, in metres, whatever its units.
const TALL: f32 = 1.8;
/// A turn swings a planted foot round, and a change of direction drags it, so both are kept gentle: radians a
/// second at a pace of 1, radians from straight ahead, and seconds.
const TURNING: f32 = 0.38;
const SIDESTEP: f32 = 0.25;
const SMOOTHING: f64 = 1.2;

#[derive(Clone, Copy)]
struct Walker {
    goal: Vec2,
    velocity: Vec2,
    height: f32,
    usual_pace: f32,
    pace: f32,
    sidestep: f32,
}

struct Plaza {
    side: f32,
    /// The walk's speed at a pace and a height of 1.
    walk: f32,
    walkers: Vec<Walker>,
    grid: Grid,
    direction: Parameter<[f32; 2]>,
    pace: Parameter<f32>,
    arrivals: usize,
    /// Pairs closer than a body's width, now.
    touching: usize,
    feet: Feet,
}

pub fn open(file: Option<&Path>, count: usize) -> Result<(Stage, Box<dyn Scene>)> {
    let spokes = [
        ([0.0, 1.0], "walk"),
        ([0.0, -1.0], "walk_back"),
        ([1.0, 0.0], "walk_left"),
        ([-1.0, 0.0], "walk_right"),
    ];
    let mixer = Mixer2d::new()
        .parameter("direction")
        .directional(true)
        .sync(SyncMode::Markers)
        .speed("pace")
        .enter(Enter::Random)
        .child([0.0, 0.0], "idle");
    let def = people()
        .parameter(ParameterDef::new("direction", ParameterType::Vec2(0.0, 1.0)).smoothing(SMOOTHING))
        .parameter(ParameterDef::new("pace", ParameterType::Float(1.0)).random([0.8, 1.1]))
        .graph(spokes.into_iter().fold(mixer, |mixer, (place, clip)| mixer.child(place, clip)));
    let rig = match file {
        Some(file) => {
            on_body(&def, file).with_context(|| format!("{} cannot walk the plaza", file.display()))?
        }
        None => def.build_on(&mannequin::asset())?,
    };
    let walk = rig.clip(rig.find_clip("walk")?)?;
    let walk = walk.travel().translation[2] / walk.length() as f32;
    let mut stage = Stage::new(&rig, count)?;
    let (direction, pace) = (stage.crowd.parameter("direction")?, stage.crowd.parameter("pace")?);
    let height = stage.crowd.parameter("height")?;
    let across = (stage.characters.len() as f32).sqrt().ceil();
    let (side, mut walkers) = ((across * SQUARE_METRES_EACH.sqrt()).max(10.0), Vec::new());
    for row in 0..stage.characters.len() {
        let cell = Vec2::new(row as f32 % across, (row as f32 / across).floor());
        let start = ((cell + 0.5 + anywhere(&mut stage, 0.7)) / across - 0.5) * side;
        let (goal, character) = (anywhere(&mut stage, side), stage.characters[row]);
        let (pace, height) = (stage.crowd.get(character, pace)?, stage.crowd.get(character, height)?);
        let heading = Vec2::from_angle(stage.random.f32() - 0.5).rotate(goal - start);
        stage.put(row, Vec3::new(start.x, 0.0, start.y), heading.x.atan2(heading.y))?;
        walkers.push(Walker { goal, velocity: Vec2::ZERO, height, usual_pace: pace, pace, sidestep: 0.0 });
    }
    (stage.camera.distance, stage.camera.down) = (13.0, 0.27);
    // Their first step puts them at their phases, which would count as a slide.
    stage.crowd.step(0.0)?;
    let feet = Feet::new(&rig)?;
    let grid = Grid::new(SIGHT);
    Ok((
        stage,
        Box::new(Plaza { side, walk, walkers, grid, direction, pace, arrivals: 0, touching: 0, feet }),
    ))
}

/// The definition, on the body in an asset or a rig.
fn on_body(def: &RigDef, file: &Path) -> Result<Rig> {
    let mut body = if Rig::is_rig_file(file) {
        let rig = Rig::load(file)?;
        let mut body = Asset::new(rig.skeleton().clone());
        (body.skins, body.meshes) = (rig.skins().to_vec(), rig.meshes().to_vec());
        body.humanoid = rig.definition().humanoid.clone();
        body
    } else {
        Asset::load(file)?
    };
    let scale = TALL / Stage::new(&mannequin::build_on(def, &body)?, 1)?.size;
    let scaled = |joint: &Joint| {
        let (mut joint, scale) = (joint.clone(), if joint.parent.is_none() { scale } else { 1.0 });
        joint.rest.translation.iter_mut().chain(&mut joint.rest.scale).for_each(|number| *number *= scale);
        joint
    };
    body.skeleton = Skeleton::new(body.skeleton.joints().iter().map(scaled).collect())?;
    Ok(mannequin::build_on(def, &body)?)
}

fn anywhere(stage: &mut Stage, side: f32) -> Vec2 {
    (Vec2::new(stage.random.f32(), stage.random.f32()) - 0.5) * side
}

impl Scene for Plaza {
    fn direct(&mut self, stage: &mut Stage, dt: f32) -> Result<()> {
        self.feet.measure(stage)?;
        self.grid.fill(stage);
        self.touching = 0;
        for row in 0..stage.characters.len() {
            let mut own = self.walkers[row];
            if own.goal.distance(stage.position(row)) < 4.0 {
                (own.goal, self.arrivals) = (anywhere(stage, self.side), self.arrivals + 1);
            }
            // Away from where each neighbour will be when it is closest.
            let mut push = Vec2::ZERO;
            for (other, way) in self.grid.near(row) {
                let closing = self.walkers[other].velocity - own.velocity;
                let when = (-way.dot(closing) / (closing.length_squared() + 1e-3)).clamp(0.0, FORESIGHT);
                let (towards, miss) = (way + closing * when).normalize_and_length();
                push -= towards * (1.0 - miss / GAP).max(0.0) / (0.4 + when);
                self.touching += usize::from(other < row && way.length() < 0.35);
            }
            let ahead = Vec2::from_angle(-stage.worlds[row].yaw).rotate(Vec2::Y);
            let to_goal = (own.goal - stage.position(row)).normalize_or(ahead);
            let wish = ahead + 0.25 * (to_goal - ahead) + 6.0 * push.reject_from_normalized(ahead);
            // A change of pace moves no planted foot, so it may be sudden.
            let wanted = own.usual_pace * (1.0 + 3.0 * push.dot(ahead)).clamp(0.1, 1.3);
            own.pace += (wanted - own.pace) * (5.0 * dt).min(1.0);
            let direction = stage.turn(row, wish, TURNING * own.pace * dt)?;
            // One who has nearly stopped changes direction as slowly, or drags a foot on the spot.
            let aside = direction.x.atan2(direction.y).clamp(-SIDESTEP, SIDESTEP);
            own.sidestep += (aside - own.sidestep) * (own.pace * dt).min(1.0);
            let (left, forward) = own.sidestep.sin_cos();
            stage.crowd.set(stage.characters[row], self.direction, [left, forward])?;
            stage.crowd.set(stage.characters[row], self.pace, own.pace)?;
            self.walkers[row] = Walker { velocity: ahead * self.walk * own.height * own.pace, ..own };
        }
        Ok(())
    }

    fn figures(&self) -> String {
        let Self { arrivals, touching, feet, .. } = self;
        format!("{arrivals} goals reached; {touching} pairs touching; {}", feet.figures())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn planted_feet_slide_by_under_a_tenth() {
        let mut show = crate::show::Show::new(super::open(None, 200).unwrap()).unwrap();
        (0..500).for_each(|_| show.frame(0.04, 1.5).unwrap());
        let figures = show.scene.figures();
        let most: u32 = figures.rsplit(' ').next().unwrap().trim_end_matches("%)").parse().unwrap();
        assert!((1..=10).contains(&most), "{figures}");
    }

    #[test]
    fn body_from_a_file_walks_in_metres() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("body.ron");
        std::fs::write(&path, r#"(version: 1, asset: "@mannequin", import: (scale: 100, up: Z))"#).unwrap();
        let opened = super::open(Some(&path), 20);
        let mut show = crate::show::Show::new(opened.unwrap()).unwrap();
        let (start, ahead) =
            (show.stage.position(0), glam::Vec2::from_angle(-show.stage.worlds[0].yaw).perp());
        (0..25).for_each(|_| show.frame(0.04, 1.5).unwrap());
        let way = (show.stage.position(0) - start).dot(ahead);
        assert!((0.5..2.0).contains(&way) && (1.2..2.2).contains(&show.stage.size), "{way} m");
    }
}
