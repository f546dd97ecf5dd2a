//! Gathers a crowd's recipes, frame by frame.

use std::collections::{HashMap, HashSet};
use std::fmt;

use super::appearance::Appearance;
use super::glb::{self, Glb};
use super::recording::Recording;
use crate::asset::Image;
use crate::base::error::{Result, ensure, error};
use crate::base::limits;
use crate::crowd::Crowd;
use crate::evaluator::Recipes;
use crate::rig::Rig;
use crate::schedule::workers::Execution;
use crate::state::character::Character;

/// At a higher rate, two frames at the end of the longest recording would have one time as floats.
const MOST_FPS: f64 = 480.0;

/// A recording of what a crowd did, kept as a recipe and a place for each character and frame. Poses are made only as a
/// file is written, and are exact at every level of detail.
///
/// ```
/// use throng::export::Recorder;
/// use throng::{Crowd, mannequin};
///
/// let rig = mannequin::rig()?;
/// let mut crowd = Crowd::new(&rig);
/// let characters = crowd.spawn_many(2)?;
/// let mut recorder = Recorder::new(&rig, 30.0)?;
/// for _ in 0..10 {
///     crowd.step(1.0 / 30.0)?;
///     recorder.record(&crowd, &characters)?;
/// }
///
/// let mut bytes = Vec::new();
/// recorder.glb()?.write(&mut bytes)?;
/// assert!(bytes.starts_with(b"glTF"));
/// # Ok::<(), throng::Error>(())
/// ```
pub struct Recorder {
    recording: Recording,
    /// The indices of each character's appearances.
    by_character: HashMap<Character, Vec<usize>>,
    poses: usize,
    warnings: Vec<String>,
}

impl Recorder {
    /// Creates a recorder for a rig, whose frames are played at `fps`. It decodes the rig's images, to be
    /// sure of them.
    ///
    /// # Errors
    /// Fails unless the rate is above 0 and at most 480.
    pub fn new(rig: &Rig, fps: f64) -> Result<Self> {
        let (rate, most) = (fps, MOST_FPS);
        ensure!(
            rate > 0.0 && rate <= most,
            Invalid,
            "a recording has over 0 and up to {most} frames a second, not {rate}"
        );
        let mut warnings = Vec::new();
        let images = rig.images().iter().map(|image| {
            image
                .portable()
                .inspect_err(|error| warnings.push(format!("{error}; it gives way to a plain colour")))
                .ok()
        });
        let recording = Recording {
            rig: rig.clone(),
            fps,
            images: images.collect(),
            execution: Execution::default(),
            frames: 0,
            appearances: Vec::new(),
        };
        Ok(Self { recording, by_character: HashMap::new(), poses: 0, warnings })
    }

    /// Chooses the threads and SIMD instructions that pose a file's characters.
    pub fn set_execution(&mut self, execution: Execution) {
        self.recording.execution = execution;
    }

    /// Adds a frame of some characters, as they stand. They may come and go from frame to frame.
    ///
    /// # Errors
    /// Fails if the crowd is of another rig, a character is stale or listed twice, or the recording would pass
    /// [`limits::SECONDS`] or [`limits::RECORDED_POSES`].
    pub fn record(&mut self, crowd: &Crowd, characters: &[Character]) -> Result<()> {
        let (rig, mut recipes) = (self.rig(), Recipes::new(self.rig()));
        crowd.write_recipes(characters, &mut recipes)?;
        let [own, given] = [rig, crowd.rig()].map(|rig| rig.meshes().iter().map(|mesh| &mesh.name));
        ensure!(own.eq(given), Mismatch, "the crowd's rig has other meshes than the recorder's");
        self.add_frame(&recipes, characters, |character, mesh| {
            crowd.shows_mesh(character, mesh).unwrap_or(false)
        })
    }

    /// Adds a frame from a recipe for each character, as from a [`Receiver`](crate::replication::Receiver) or a host's
    /// own logic. [Any handles](Character::from_bits) that tell the characters apart will do. The characters show the
    /// meshes that the parameters' defaults choose.
    ///
    /// # Errors
    /// Fails if the recipes are for another rig or are not as many as the characters, a character is listed twice, or
    /// the recording would pass the limits of [`Recorder::record`].
    pub fn record_recipes(&mut self, recipes: &Recipes, characters: &[Character]) -> Result<()> {
        let (rig, has, needs) = (self.rig().clone(), recipes.len(), characters.len());
        recipes.check_rig(&rig)?;
        ensure!(has == needs, BufferSize, "there are {has} recipes for {needs} characters");
        self.add_frame(recipes, characters, |_, mesh| rig.0.shows_mesh_by_default(mesh))
    }

    fn add_frame(
        &mut self,
        recipes: &Recipes,
        characters: &[Character],
        shows: impl Fn(Character, usize) -> bool,
    ) -> Result<()> {
        self.check_size(self.poses + characters.len(), self.frames() + 1)?;
        let mut seen = HashSet::with_capacity(characters.len());
        if let Some(twice) = characters.iter().find(|&character| !seen.insert(character)) {
            return Err(error!(Invalid, "the character in row {} is listed twice", twice.row()));
        }
        let (Recording { rig, appearances, frames, .. }, mut meshes) = (&mut self.recording, Vec::new());
        for (index, &character) in characters.iter().enumerate() {
            meshes.clear();
            meshes.extend((0..rig.meshes().len()).filter(|&mesh| shows(character, mesh)));
            let known = self.by_character.entry(character).or_default();
            let own = known.iter().copied().rfind(|&own| appearances[own].meshes() == meshes).unwrap_or_else(
                || {
                    known.push(appearances.len());
                    appearances.push(Appearance::new(rig, character, meshes.clone()));
                    appearances.len() - 1
                },
            );
            appearances[own].push(*frames as u32, recipes, index);
        }
        *frames += 1;
        self.poses += characters.len();
        Ok(())
    }

    fn check_size(&self, poses: usize, frames: usize) -> Result<()> {
        let (seconds, most) = (frames.saturating_sub(1) as f64 / self.fps(), limits::SECONDS);
        ensure!(seconds <= most, Limit, "{frames} frames last {seconds:.0} s; the limit is {most} s");
        let most = limits::RECORDED_POSES;
        ensure!(poses <= most, Limit, "characters times frames is {poses}; the limit is {most}");
        Ok(())
    }

    /// Keeps only the first `frames` frames, as after a rollback.
    pub fn truncate(&mut self, frames: usize) {
        let recording = &mut self.recording;
        recording.frames = recording.frames.min(frames);
        recording.appearances.iter_mut().for_each(|appearance| appearance.truncate(frames));
        // They are in the order of their first frames, so those that are left keep their indices.
        recording.appearances.retain(|appearance| !appearance.frames().is_empty());
        self.by_character
            .values_mut()
            .for_each(|own| own.retain(|&index| index < recording.appearances.len()));
        self.poses = recording.appearances.iter().map(|appearance| appearance.frames().len()).sum();
    }

    /// Returns the rig that is recorded.
    pub fn rig(&self) -> &Rig {
        &self.recording.rig
    }

    /// Returns the rate at which the recording is played, in frames a second.
    pub fn fps(&self) -> f64 {
        self.recording.fps
    }

    /// Returns the number of frames recorded.
    pub fn frames(&self) -> usize {
        self.recording.frames
    }

    /// Returns all that has been recorded, as characters' appearances, for a writer of another format.
    pub fn appearances(&self) -> &[Appearance] {
        &self.recording.appearances
    }

    /// Returns each of [`Rig::images`] as a PNG or a JPEG. A broken image is `None`, and has a
    /// [warning](Recorder::warnings).
    pub fn images(&self) -> &[Option<Image>] {
        &self.recording.images
    }

    /// Returns a warning for each image that will be left out, which says why.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Estimates the size in bytes of a GLB file with that many characters and frames. It needs nothing recorded.
    ///
    /// # Errors
    /// Fails if a recording or a GLB file could not hold so many.
    pub fn estimate_glb(&self, characters: usize, frames: usize) -> Result<u64> {
        self.check_size(characters.saturating_mul(frames.max(1)), frames)?;
        glb::estimate(&self.recording, characters, frames)
    }

    /// Lays out the recording as a binary glTF file, which then knows its size and can be written.
    ///
    /// # Errors
    /// Fails if no character is recorded, a vertex is not finite, or the file would be over the format's 4 GiB.
    pub fn glb(&self) -> Result<Glb<'_>> {
        Glb::new(&self.recording)
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut recorder = f.debug_struct("Recorder");
        recorder.field("frames", &self.frames()).field("appearances", &self.appearances().len());
        recorder.finish_non_exhaustive()
    }
}
