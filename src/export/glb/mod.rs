//! A recording as a binary glTF file: each character has its own nodes and skins, and all share the meshes.

mod channels;
mod document;
mod geometry;
mod nodes;

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use super::appearance::Appearance;
use super::recording::Recording;
use crate::base::error::{Result, ensure, error};
use crate::base::files;
use crate::base::transform::Transform;
use crate::evaluator::Evaluator;
use crate::pose::Space;
use document::Document;
use geometry::Geometry;
use nodes::Outline;

/// The file's header, and those of its two chunks.
const HEADER_BYTES: u64 = 28;
/// The header has 32 bits for the length.
const MOST_BYTES: u64 = u32::MAX as u64;
const TOO_LARGE: &str =
    "more than the 4.29 GB that a GLB holds; record fewer characters or frames, or write USD";

/// A recording that is laid out as a GLB file, from [`Recorder::glb`](super::Recorder::glb). It has one animation, of
/// every character.
pub struct Glb<'a> {
    recording: &'a Recording,
    geometry: Geometry,
    document: Document,
}

fn json_bytes(document: &Document) -> u64 {
    document.json().iter().map(|piece| piece.len() as u64).sum()
}

fn file_bytes(document: &Document) -> u64 {
    HEADER_BYTES + json_bytes(document).next_multiple_of(4) + document.buffer_bytes()
}

/// It goes by a character that shows what the parameters' defaults choose.
pub(super) fn estimate(recording: &Recording, characters: usize, frames: usize) -> Result<u64> {
    let rig = &recording.rig.0;
    let meshes: Vec<usize> = (0..rig.meshes.len()).filter(|&mesh| rig.shows_mesh_by_default(mesh)).collect();
    let mut document = Document::default();
    let geometry = Geometry::new(recording, &vec![true; rig.meshes.len()], &mut document)?;
    let (name, span) = (format!("character {characters}"), [0, frames.saturating_sub(1) as u32]);
    let outline = Outline {
        name,
        row: characters,
        meshes: &meshes,
        span,
        frames,
        place: Transform::IDENTITY,
        sizes: &[],
    };
    let [one, two] = [(); 2].map(|()| {
        nodes::add(&outline, recording, &geometry, &mut document);
        file_bytes(&document)
    });
    let bytes = (one + (two - one) * characters as u64).saturating_sub(two - one);
    ensure!(bytes <= MOST_BYTES, Limit, "the file would have {:.1} GB, {TOO_LARGE}", bytes as f64 / 1e9);
    Ok(bytes)
}

impl<'a> Glb<'a> {
    pub(super) fn new(recording: &'a Recording) -> Result<Self> {
        ensure!(!recording.appearances.is_empty(), Invalid, "no character has been recorded");
        let mut is_shown = vec![false; recording.rig.meshes().len()];
        recording.appearances.iter().flat_map(Appearance::meshes).for_each(|&mesh| is_shown[mesh] = true);
        let mut document = Document::default();
        let geometry = Geometry::new(recording, &is_shown, &mut document)?;
        for (number, appearance) in recording.appearances.iter().enumerate() {
            let frames = appearance.frames();
            let outline = Outline {
                name: format!("character {number}"),
                row: appearance.character().row(),
                meshes: appearance.meshes(),
                span: [frames[0], frames[frames.len() - 1]],
                frames: frames.len(),
                place: appearance.places().next().unwrap_or_default(),
                sizes: &channels::sizes(recording, appearance),
            };
            nodes::add(&outline, recording, &geometry, &mut document);
            ensure!(file_bytes(&document) <= MOST_BYTES, Limit, "the file would be {TOO_LARGE}");
        }
        Ok(Self { recording, geometry, document })
    }

    /// Returns the file's exact size, in bytes.
    pub fn size(&self) -> u64 {
        file_bytes(&self.document)
    }

    /// Writes the GLB file to `out`, posing one character after another as it goes.
    ///
    /// # Errors
    /// Fails if writing to `out` fails.
    pub fn write(&self, mut out: impl Write) -> Result<()> {
        self.write_to(&mut out, |_| Ok(())).map_err(|cause| error!(Io, "the GLB cannot be written: {cause}"))
    }

    /// Writes the GLB file to a path, whole or not at all. `progress` is told from time to time how many bytes are
    /// done, and can end the work with an error.
    ///
    /// # Errors
    /// Fails if the file cannot be written, or `progress` fails; any old file then stays as it was.
    pub fn save(&self, path: impl AsRef<Path>, progress: impl FnMut(u64) -> io::Result<()>) -> Result<()> {
        files::write_with(path.as_ref(), |out| self.write_to(out, progress))
    }

    fn write_to(
        &self,
        out: &mut dyn Write,
        mut progress: impl FnMut(u64) -> io::Result<()>,
    ) -> io::Result<()> {
        let Self { recording, document, .. } = self;
        let (json, size) = (json_bytes(document), self.size());
        let word = |number: u64| (number as u32).to_le_bytes();
        out.write_all(
            [*b"glTF", word(2), word(size), word(json.next_multiple_of(4)), *b"JSON"].as_flattened(),
        )?;
        document.json().iter().try_for_each(|piece| out.write_all(piece))?;
        out.write_all(&b"   "[..(json.next_multiple_of(4) - json) as usize])?;
        out.write_all([word(document.buffer_bytes()), *b"BIN\0"].as_flattened())?;
        out.write_all(&document.geometry)?;

        let longest = recording.appearances.iter().map(|appearance| appearance.frames().len()).max();
        let mut poses =
            recording.rig.pose_buffer(Space::Local, longest.unwrap_or(0)).map_err(io::Error::other)?;
        let mut evaluator = Evaluator::new(&recording.rig);
        evaluator.set_execution(recording.execution.clone());
        let (mut keys, mut done) = (Vec::<f32>::new(), size - document.key_bytes);
        for appearance in &recording.appearances {
            evaluator.evaluate(appearance.recipes(), &mut poses).map_err(io::Error::other)?;
            keys.clear();
            keys.extend(appearance.frames().iter().map(|&frame| recording.time(frame)));
            for channel in channels::channels(recording, &self.geometry, appearance.meshes()) {
                channel.append_keys(appearance, &poses, &mut keys);
            }
            if let sizes @ [_, _, ..] = &channels::sizes(recording, appearance)[..] {
                keys.extend(sizes.iter().map(|&(frame, _)| recording.time(frame)));
                keys.extend(sizes.iter().flat_map(|&(_, size)| [size; 3]));
            }
            out.write_all(bytemuck::cast_slice(&keys))?;
            done += size_of_val(&keys[..]) as u64;
            progress(done)?;
        }
        out.flush()
    }
}

impl fmt::Debug for Glb<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Glb").field("size", &self.size()).finish_non_exhaustive()
    }
}
