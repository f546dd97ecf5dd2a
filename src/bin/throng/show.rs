//! A crowd that plays from the command line's arguments, for `render` and `export`.

use std::path::Path;

use anyhow::{Result, ensure};
use throng::def::{FadeCurve, ParameterType};
use throng::{Asset, Character, Crowd, Image, LayerId, Motion, NodeId, RawClip, Rig, mannequin};

use crate::input::{self, Input};
use crate::output;
use crate::script::{self, Script};

/// The `speed` at which the built-in graph walks.
const WALKING_SPEED: f32 = 1.4;
/// With a `--scatter` of 1, the most that anyone is turned, in radians.
const MOST_TURN: f32 = 1.5;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    pub input: Input,
    /// Play this clip, in place of the rig's graph or an asset's first clip.
    #[arg(long)]
    clip: Option<String>,
    #[command(flatten)]
    pub script: script::Arguments,
    /// Seconds to play before the first frame.
    #[arg(long, default_value_t = 0.0)]
    pub time: f64,
    /// From 0 to 1: how far characters stray from their rows, and from facing ahead.
    #[arg(long, default_value_t = 0.0)]
    pub scatter: f32,
    /// Chooses each character's phase; the first starts at 0.
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

impl Arguments {
    /// It refuses an output that cannot be written, or that the rig is made of.
    pub fn rig(&self, output: &Path) -> Result<Rig> {
        let most = throng::limits::SECONDS;
        ensure!((0.0..=most).contains(&self.time), "--time must be from 0 to {most}");
        ensure!((0.0..=1.0).contains(&self.scatter), "--scatter must be from 0 to 1");
        output::check_writable(output)?;
        let rig = self.input.rig_by(|asset| rig_of_asset(&self.input, asset, self.clip.as_deref()))?;
        let is_input = self.input.is_at(output) || is_source(&rig, output);
        ensure!(!is_input, "{} is an input; choose another --output", output.display());
        Ok(rig)
    }
}

/// Whether a file is a rig's asset, holds one of its clips, or is one of its images.
fn is_source(rig: &Rig, path: &Path) -> bool {
    let (def, len) = (rig.definition(), path.metadata().map_or(0, |about| about.len()));
    let mut files = def.asset.iter().chain(def.clips.iter().flat_map(|clip| &clip.file));
    let mut images = rig.images().iter().map(Image::bytes).filter(|bytes| bytes.len() as u64 == len);
    files.any(|file| output::is_same_file(file, path))
        || images.any(|bytes| std::fs::read(path).is_ok_and(|own| own == bytes))
}

/// One that loops a clip. A humanoid with none that moves walks by the built-in character's graph.
fn rig_of_asset(input: &Input, asset: &Asset, clip: Option<&str>) -> Result<Rig> {
    let has_own =
        asset.clips.iter().any(RawClip::moves) || clip.is_some_and(|name| asset.find_clip(name).is_ok());
    if has_own || asset.find_humanoid().is_err() {
        return input.build(&input::lone_clip(asset, clip).map_err(|error| input.blame(error))?, asset);
    }
    let mut def = mannequin::varied_def();
    for speed in def.parameters.iter_mut().filter(|parameter| parameter.key == "speed") {
        speed.value = ParameterType::Float(WALKING_SPEED);
    }
    input.compile(|| mannequin::build_on(&def, asset))
}

/// Stands everyone at the origin, and turns all but the first from facing ahead, by chance.
pub fn scatter_headings(crowd: &mut Crowd, characters: &[Character], scatter: f32) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    for (index, &character) in characters.iter().enumerate() {
        let yaw = if index == 0 { 0.0 } else { scatter * MOST_TURN * (2.0 * random.f32() - 1.0) };
        crowd.set_world(character, Motion { yaw, ..Motion::NONE })?;
    }
    Ok(())
}

pub struct Show {
    pub crowd: Crowd,
    pub characters: Vec<Character>,
    script: Script,
    time: f64,
}

impl Show {
    /// Everyone starts at the origin, and has played for `--time`.
    pub fn new(arguments: &Arguments, rig: &Rig, count: usize) -> Result<Self> {
        ensure!(count > 0, "--characters must be at least 1");
        let mut crowd = Crowd::new(rig);
        crowd.keep_world_transforms();
        let characters = crowd.spawn_many(count)?;
        // An asset's rig of one clip was made for this one, which it may call by another name.
        let is_rig_file = arguments.input.file.as_ref().is_some_and(Rig::is_rig_file);
        let has_choice = is_rig_file || rig.nodes().len() > 2 || rig.clips().len() > 1;
        if let Some(name) = arguments.clip.as_ref().filter(|_| has_choice) {
            let clip = rig.find_clip(name)?;
            characters.iter().try_for_each(|&character| {
                crowd.play_clip(character, LayerId::BASE, clip, 0.0, FadeCurve::Linear)
            })?;
            crowd.step(0.0)?;
        }
        let mut random = fastrand::Rng::with_seed(arguments.seed);
        for &character in &characters[1..] {
            let length = crowd.time_info(character, NodeId::BASE)?.map_or(0.0, |time| time.length);
            crowd.seek(character, NodeId::BASE, random.f64() * length)?;
        }
        scatter_headings(&mut crowd, &characters, arguments.scatter)?;
        let mut show =
            Self { script: Script::new(&arguments.script, &mut crowd)?, crowd, characters, time: 0.0 };
        show.play_to(arguments.time)?;
        Ok(show)
    }

    /// Plays on to a time, in steps no longer than a game's.
    pub fn play_to(&mut self, end: f64) -> Result<()> {
        loop {
            self.script.apply(self.time, &mut self.crowd, &self.characters)?;
            let left = (end - self.time).max(0.0);
            let dt = if self.script.is_empty() && left > 60.0 { left - 10.0 } else { left.min(1.0 / 60.0) };
            self.crowd.step(dt)?;
            self.time += dt;
            if self.time >= end - 1e-9 {
                return Ok(());
            }
        }
    }
}
