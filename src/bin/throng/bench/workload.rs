//! The workloads: what a host does in each frame. They use the public API with its defaults.

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use fastrand::Rng;
use throng::def::{ClipDef, Mixer1d, RigDef, SyncMode};
use throng::{
    Asset, Character, Crowd, Execution, NodeId, Output, Parameter, ParameterValue, PoseBuffer, Rig, Space,
    Trigger, mannequin,
};

use super::orders::Orders;
use super::terrain::{self, Terrain};
use super::view::{LEVELS, View};

pub const DT: f64 = 1.0 / 60.0;
const MIXED_RIGS: usize = 20;
/// A `game` or `rig` character gets an order about once in this many frames.
const FRAMES_AN_ORDER: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Kind {
    /// One looping clip each.
    Single,
    /// A synchronised 1D mixer over three clips, two with weight; every speed is written every frame.
    Blend2,
    /// blend2 with both feet on a slope and a look-at; every ground and target is written every frame.
    Ik,
    /// blend2 with the modifiers of ik declared, at no weight.
    Unweighted,
    /// The built-in character's whole graph, with events and root motion.
    Game,
    /// game, with each character's height, pace and phase left to the rig's chance.
    Varied,
    /// blend2, split over 20 separately compiled rigs.
    Mixed,
    /// game, with 0.2% posed every frame, 1.8% every 4th, and the rest stepped every 8th with a shared pose.
    Million,
    /// million as a renderer needs it: on a square kilometre, with levels from a moving camera, and instance records.
    Drawn,
    /// A synchronised mixer in which --depth clips all have weight.
    Blend,
    /// The graph of FILE, a rig file or baked rig, with random values and about one order a second.
    Rig,
}

impl Kind {
    pub fn is_game(self) -> bool {
        matches!(self, Self::Game | Self::Varied) || self.has_levels()
    }

    /// Whether it has levels of detail.
    pub fn has_levels(self) -> bool {
        matches!(self, Self::Million | Self::Drawn)
    }

    /// Whether it has world transforms, and characters that follow orders.
    pub fn has_orders(self) -> bool {
        self.is_game() || self == Self::Rig
    }

    /// The rigs, on the clips of `asset` that have these indices.
    pub fn rigs(self, asset: &Asset, clips: &[usize], depth: usize) -> Result<Vec<Rig>> {
        if self.is_game() {
            let def = if self == Self::Varied { mannequin::varied_def() } else { mannequin::def() };
            return Ok(vec![def.build_on(asset)?]);
        }
        ensure!(!clips.is_empty(), "it has no clips");
        let name = |index: usize| format!("clip {}", index % clips.len());
        let listed =
            (0..clips.len()).map(|index| ClipDef::new(name(index)).source(format!("#{}", clips[index])));
        let def = listed.fold(RigDef::new(), RigDef::clip);
        let def = match self {
            Self::Single => def.graph(name(0).as_str()),
            Self::Blend => {
                let children = (0..depth).map(|index| (format!("weight {index}"), name(index)));
                let mixer = throng::def::Direct::new().sync(SyncMode::Phase);
                def.graph(children.fold(mixer, |mixer, (key, clip)| mixer.child(key.as_str(), clip.as_str())))
            }
            _ if clips.len() != 3 => {
                bail!("this workload needs three clips, not {}; name them with --clips A,B,C", clips.len())
            }
            _ => {
                let mixer = Mixer1d::new().parameter("speed").sync(SyncMode::Phase);
                def.graph((0..3).fold(mixer, |mixer, index| mixer.child(index as f64, name(index).as_str())))
            }
        };
        let def =
            if matches!(self, Self::Ik | Self::Unweighted) { terrain::with_modifiers(def) } else { def };
        (0..if self == Self::Mixed { MIXED_RIGS } else { 1 }).map(|_| Ok(def.build_on(asset)?)).collect()
    }
}

/// What the host writes before each step.
enum Driver {
    Still,
    /// Each speed drifts between the first clip and the last.
    Speeds {
        parameter: Parameter<f32>,
        speeds: Vec<f32>,
        changes: Vec<f32>,
    },
    Game {
        speeds: Writes<f32>,
        directions: Writes<[f32; 2]>,
        triggers: Box<[Writes<Trigger>; 3]>,
    },
    Rig(Orders),
}

pub struct Troupe {
    pub crowd: Crowd,
    pub characters: Vec<Character>,
    driver: Driver,
    terrain: Option<Terrain>,
    random: Rng,
    /// The row that gets the next order.
    next: usize,
}

impl Troupe {
    fn new(kind: Kind, rig: &Rig, count: usize, execution: Execution, seed: u64) -> Result<Self> {
        let (mut crowd, mut random) = (Crowd::new(rig), Rng::with_seed(seed));
        crowd.set_execution(execution);
        if kind.has_orders() || kind == Kind::Ik {
            crowd.keep_world_transforms();
        }
        let characters = crowd.spawn_many(count)?;
        let driver = match kind {
            Kind::Single => Driver::Still,
            Kind::Blend => {
                for key in rig.parameters().map(|parameter| &parameter.key) {
                    let parameter = crowd.parameter(key)?;
                    crowd.set_all(parameter, &(0..count).map(|_| 0.1 + random.f32()).collect::<Vec<_>>())?;
                }
                Driver::Still
            }
            Kind::Blend2 | Kind::Ik | Kind::Unweighted | Kind::Mixed => Driver::Speeds {
                parameter: crowd.parameter("speed")?,
                speeds: (0..count).map(|row| 0.01 + 1.98 * draw(seed, row, 0)).collect(),
                changes: (0..count).map(|row| (draw(seed, row, 1) - 0.5) * DT as f32).collect(),
            },
            Kind::Game | Kind::Varied | Kind::Million | Kind::Drawn => {
                let (speed, direction) = (crowd.parameter("speed")?, crowd.parameter("direction")?);
                for &character in &characters {
                    let target = new_target(&mut random);
                    crowd.snap(character, speed, target.0)?;
                    crowd.snap(character, direction, target.1)?;
                }
                let triggers =
                    [crowd.parameter("jump")?, crowd.parameter("attack")?, crowd.parameter("wave")?];
                Driver::Game {
                    speeds: Writes::new(speed),
                    directions: Writes::new(direction),
                    triggers: Box::new(triggers.map(Writes::new)),
                }
            }
            Kind::Rig => {
                let orders = Orders::new(&mut crowd)?;
                characters.iter().try_for_each(|&one| orders.scatter(&mut crowd, one, &mut random))?;
                Driver::Rig(orders)
            }
        };
        for &character in characters.iter().filter(|_| kind != Kind::Varied) {
            let length = crowd.time_info(character, NodeId::BASE)?.map_or(0.0, |time| time.length);
            crowd.seek(character, NodeId::BASE, f64::from(draw(seed, character.row(), 2)) * length)?;
        }
        if kind == Kind::Million {
            let mut scattered = characters.clone();
            random.shuffle(&mut scattered);
            let mut details = vec![LEVELS[2]; count];
            for (rank, character) in scattered[..count / 50].iter().enumerate() {
                details[character.row()] = if rank < count / 500 { LEVELS[0] } else { LEVELS[1] };
            }
            crowd.set_details(&details)?;
        }
        let terrain =
            (kind == Kind::Ik).then(|| Terrain::new(&mut crowd, &characters, &mut random)).transpose()?;
        Ok(Self { crowd, characters, driver, terrain, random, next: 0 })
    }

    fn write_parameters(&mut self) -> Result<()> {
        let Self { crowd, characters, driver, terrain, random, next } = self;
        terrain.as_mut().map_or(Ok(()), |terrain| terrain.write(crowd))?;
        match driver {
            Driver::Still => {}
            Driver::Speeds { parameter, speeds, changes } => {
                for (speed, change) in speeds.iter_mut().zip(changes) {
                    *change = if (0.01..=1.99).contains(&(*speed + *change)) { *change } else { -*change };
                    *speed += *change;
                }
                crowd.set_all(*parameter, speeds)?;
            }
            Driver::Game { speeds, directions, triggers } => {
                give_orders(characters.len(), next, random, |row, random| {
                    match random.u8(..20) {
                        0 => triggers[0].push(row, Trigger(true)),
                        1..=3 => triggers[1].push(row, Trigger(true)),
                        4 | 5 => triggers[2].push(row, Trigger(true)),
                        _ => {
                            let target = new_target(random);
                            speeds.push(row, target.0);
                            directions.push(row, target.1);
                        }
                    }
                    Ok(())
                })?;
                triggers.iter_mut().try_for_each(|writes| writes.flush(crowd))?;
                speeds.flush(crowd).and(directions.flush(crowd))?;
            }
            Driver::Rig(orders) => give_orders(characters.len(), next, random, |row, random| {
                orders.give(crowd, characters[row], random)
            })?,
        }
        Ok(())
    }
}

/// One frame's writes of a parameter.
struct Writes<T> {
    parameter: Parameter<T>,
    rows: Vec<u32>,
    values: Vec<T>,
}

impl<T: ParameterValue + Sync> Writes<T> {
    fn new(parameter: Parameter<T>) -> Self {
        Self { parameter, rows: Vec::new(), values: Vec::new() }
    }

    fn push(&mut self, row: usize, value: T) {
        self.rows.push(row as u32);
        self.values.push(value);
    }

    fn flush(&mut self, crowd: &mut Crowd) -> throng::Result<()> {
        crowd.set_rows(self.parameter, &self.rows, &self.values)?;
        self.rows.clear();
        self.values.clear();
        Ok(())
    }
}

/// Goes in order of rows, as a host's own loop would, with a random gap from one order to the next.
fn give_orders(
    rows: usize,
    next: &mut usize,
    random: &mut Rng,
    mut give: impl FnMut(usize, &mut Rng) -> throng::Result<()>,
) -> throng::Result<()> {
    while *next < rows {
        let row = *next;
        *next += random.usize(1..2 * FRAMES_AN_ORDER);
        give(row, random)?;
    }
    *next -= rows;
    Ok(())
}

/// One of a row's three numbers from 0 to 1. It is a hash, so that the bindings' benchmark can draw the same.
fn draw(seed: u64, row: usize, which: u64) -> f32 {
    let hash = xxhash_rust::xxh3::xxh3_64_with_seed(&(3 * row as u64 + which).to_le_bytes(), seed);
    (hash >> 40) as f32 / (1 << 24) as f32
}

/// Between a walk and a run, and anywhere in the square of directions, so that up to six clips have weight.
fn new_target(random: &mut Rng) -> (f32, [f32; 2]) {
    (1.4 + 2.6 * random.f32(), [random.f32() * 2.0 - 1.0, random.f32() * 2.0 - 1.0])
}

/// One troupe for each rig, and the one buffer that they all write.
pub struct Workload {
    pub troupes: Vec<Troupe>,
    pub poses: PoseBuffer,
    pub view: Option<View>,
}

impl Workload {
    pub fn new(
        kind: Kind,
        rigs: &[Rig],
        characters: usize,
        execution: &Execution,
        seed: u64,
        space: Space,
    ) -> Result<Self> {
        let share = |index: usize| (characters + rigs.len() - 1 - index) / rigs.len();
        let troupes = rigs.iter().enumerate().map(|(index, rig)| {
            Troupe::new(kind, rig, share(index), execution.clone(), seed.wrapping_add(index as u64))
        });
        let mut troupes: Vec<Troupe> = troupes.collect::<Result<_>>()?;
        let view = (kind == Kind::Drawn).then(|| View::new(&mut troupes[0].crowd, seed)).transpose()?;
        let poses =
            rigs[0].pose_buffer(space, troupes.iter().map(|troupe| troupe.crowd.pose_count()).sum())?;
        Ok(Self { troupes, poses, view })
    }

    pub fn frame(&mut self) -> Result<()> {
        self.troupes.iter_mut().try_for_each(Troupe::write_parameters)?;
        if let [troupe] = &mut self.troupes[..] {
            return match &mut self.view {
                Some(view) => view.frame(&mut troupe.crowd, DT, &mut self.poses),
                None => Ok(troupe.crowd.update(DT, &mut self.poses)?),
            };
        }
        let mut rest = &mut self.poses[..];
        let mut crowds = Vec::with_capacity(self.troupes.len());
        for Troupe { crowd, .. } in &mut self.troupes {
            let own;
            (own, rest) = rest.split_at_mut(crowd.pose_count() * crowd.rig().pose_len(Space::Skinning));
            crowds.push((crowd, Output::new(Space::Skinning, own)));
        }
        Ok(Crowd::update_all(DT, &mut crowds)?)
    }
}
