//! Two armies. A blow lands when its `hit` region opens, and the flinch that it causes can interrupt itself.

use std::f32::consts::PI;

use anyhow::{Result, bail};
use glam::{Vec2, vec3};
use throng::def::{Condition, Edge, Moment, Node, State};
use throng::{EventKey, EventKind, LayerId, Parameter, StateId, Trigger, mannequin};

use super::grid::Grid;
use super::{Scene, Stage};

const SIGHT: f32 = 3.0;
const REACH: f32 = 1.25;
const RANKS: usize = 10;

struct Battle {
    grid: Grid,
    speed: Parameter<f32>,
    direction: Parameter<[f32; 2]>,
    attack: Parameter<Trigger>,
    struck: Parameter<Trigger>,
    hit: EventKey,
    flinch: StateId,
    /// Blows thrown, blows landed, and those that landed on a fighter who was flinching.
    tally: [usize; 3],
}

/// Even rows march one way, and odd rows the other.
fn onward(row: usize) -> Vec2 {
    if row.is_multiple_of(2) { Vec2::Y } else { Vec2::NEG_Y }
}

pub fn open(count: usize) -> Result<(Stage, Box<dyn Scene>)> {
    let mut def = mannequin::varied_def();
    let Some(Node::Machine(machine)) = &mut def.graph else { bail!("the built-in graph is not a machine") };
    machine.states.push(State::new("flinch", "flinch"));
    machine.edges.insert(
        0,
        Edge::new("any", "flinch").when(Condition::Trigger("struck".into())).fade(0.08).cut_in(true),
    );
    machine.edges.push(Edge::new("flinch", "locomotion").at(Moment::BeforeEnd(0.15)).fade(0.15));
    let rig = def.build_on(&mannequin::asset())?;
    let mut stage = Stage::new(&rig, count)?;
    let files = stage.characters.len().div_ceil(2 * RANKS) as f32;
    for row in 0..stage.characters.len() {
        let ([x, z, shade], army) = ([(); 3].map(|()| stage.random.f32()), row % 2);
        let (file, rank) = ((row / 2 / RANKS) as f32, (row / 2 % RANKS) as f32);
        stage.put(
            row,
            vec3(1.7 * (file - files / 2.0) + x, 0.0, -onward(row).y * (4.0 + 1.8 * rank + z)),
            PI * army as f32,
        )?;
        stage.colours[row] = [[225.0, 60.0, 45.0, 0.0], [55.0, 105.0, 230.0, 0.0]][army]
            .map(|full: f32| (full * (0.75 + 0.25 * shade)) as u8);
    }
    (stage.camera.distance, stage.camera.round) = (11.0, 1.35);
    let crowd = &mut stage.crowd;
    let (speed, direction, attack, struck) = (
        crowd.parameter("speed")?,
        crowd.parameter("direction")?,
        crowd.parameter("attack")?,
        crowd.parameter("struck")?,
    );
    let (hit, flinch) = (crowd.event_key("hit")?, rig.find_state(LayerId::BASE, "flinch")?);
    Ok((
        stage,
        Box::new(Battle {
            grid: Grid::new(SIGHT),
            speed,
            direction,
            attack,
            struck,
            hit,
            flinch,
            tally: [0; 3],
        }),
    ))
}

impl Battle {
    fn nearest_enemy(&self, row: usize) -> Option<(usize, Vec2)> {
        self.grid
            .near(row)
            .filter(|(other, _)| other % 2 != row % 2)
            .min_by(|a, b| a.1.length().total_cmp(&b.1.length()))
    }

    fn land_blows(&mut self, stage: &mut Stage) -> Result<()> {
        let blows: Vec<usize> = stage
            .crowd
            .events_of(self.hit)
            .filter(|event| event.kind == EventKind::RegionEnter)
            .map(|event| event.character.row())
            .collect();
        self.tally[0] += blows.len();
        for row in blows {
            if let Some((enemy, _)) = self.nearest_enemy(row).filter(|(_, way)| way.length() < REACH) {
                let state = stage
                    .crowd
                    .slots(stage.characters[enemy], LayerId::BASE)?
                    .next_back()
                    .map(|slot| slot.state);
                self.tally[1] += 1;
                self.tally[2] += usize::from(state == Some(self.flinch));
                stage.crowd.set(stage.characters[enemy], self.struck, Trigger(true))?;
            }
        }
        Ok(())
    }
}

impl Scene for Battle {
    fn direct(&mut self, stage: &mut Stage, dt: f32) -> Result<()> {
        self.grid.fill(stage);
        self.land_blows(stage)?;
        for (row, character) in stage.characters.clone().into_iter().enumerate() {
            let enemy = self.nearest_enemy(row).map(|(_, way)| way);
            // One who has broken through turns back.
            let onward = if stage.position(row).dot(onward(row)) > 4.0 { -onward(row) } else { onward(row) };
            let facing = stage.turn(row, enemy.unwrap_or(onward).normalize_or(onward), 4.0 * dt)?;
            let is_in_reach = enemy.is_some_and(|way| way.length() < REACH);
            let press: Vec2 = self
                .grid
                .near(row)
                .map(|(_, way)| way.normalize_or_zero() * (2.5 - 2.0 * way.length()).max(0.0))
                .sum();
            let wish = if is_in_reach { Vec2::ZERO } else { facing }
                - Vec2::from_angle(stage.worlds[row].yaw).rotate(press);
            let top_speed = if enemy.is_some() { 1.4 } else { 2.6 };
            stage.crowd.set(character, self.speed, top_speed * wish.length().min(1.0))?;
            stage.crowd.set(character, self.direction, wish.normalize_or(Vec2::Y).into())?;
            if is_in_reach && stage.random.f32() < 2.5 * dt {
                stage.crowd.set(character, self.attack, Trigger(true))?;
            }
        }
        Ok(())
    }

    fn figures(&self) -> String {
        let [thrown, landed, again] = self.tally;
        format!("{thrown} blows thrown; {landed} landed, {again} of them during a flinch")
    }
}
