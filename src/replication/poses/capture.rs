//! The part of a tick's work that is the same for every client.

use std::fmt;

use bytemuck::{Pod, Zeroable};

use super::cells::Body;
use super::difference::Place;
use crate::base::BATCH;
use crate::base::error::{Result, ensure};
use crate::base::profile::zone;
use crate::base::rounding::Rounding;
use crate::crowd::{Crowd, Description};
use crate::recipe::{Number, Numbers, RecipeList};
use crate::simd::{Backend, prefetch, with_standard_floats};
use crate::state::character::Character;

const HEAD_WORDS: usize = size_of::<Head>() / 4;
/// Most entries are no longer than this.
const USUAL_WORDS: usize = 32;

/// The start of a character's entry. The places of its numbers follow, and then its body, so that a client which sees
/// few of the characters reads few lines of memory.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Head {
    place: Place,
    shape: [u32; 2],
    numbers: u32,
    body_len: u16,
    recipe_len: u16,
}

/// One captured character.
#[derive(Clone, Copy)]
pub(super) struct CapturedCharacter<'a> {
    pub place: &'a Place,
    /// A hash of all of its body but the numbers.
    pub shape: u64,
    pub numbers: &'a [Number],
    pub body: Body<'a>,
    pub recipe_len: usize,
}

#[derive(Clone, Copy, Debug, Default)]
struct Row {
    generation: u32,
    /// The capture that last had it, counting from 1.
    taken_in: u32,
    /// The first word of its entry.
    start: usize,
}

/// A copy of characters as they stood at one tick, encoded once for any number of [senders](super::Sender).
///
/// The senders only read it, so each can write on a thread of its own while the crowd goes on. Taken again, it reuses
/// its memory.
///
/// ```
/// use throng::replication::{Capture, Sender};
///
/// let mut crowd = throng::Crowd::new(&throng::mannequin::rig()?);
/// let characters = crowd.spawn_many(1_000)?;
/// let mut clients = [(Sender::new(&mut crowd), &characters[..600]), (Sender::new(&mut crowd), &characters[400..])];
/// let mut capture = Capture::default();
///
/// capture.take(&crowd, 1, &characters)?;
/// for (sender, seen) in &mut clients {
///     sender.write_captured(&capture, seen, |packet| { /* to that client */ })?;
/// }
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Capture {
    pub(super) tick: u32,
    /// `None` until it is first taken.
    pub(super) pose_hash: Option<u64>,
    pub(super) rounding: Rounding,
    pub(super) simd: Backend,
    pub(super) has_worlds: bool,
    /// Counts the times that it was taken.
    taken: u32,
    rows: Vec<Row>,
    /// The entries, end to end.
    words: Vec<u32>,
    /// By row: the generation of whoever is there, captured or not.
    generations: Vec<Option<u32>>,
    /// Working memory.
    recipe: RecipeList,
    body: Vec<u8>,
}

impl Capture {
    /// Captures some characters as they stand, in place of what the capture held. List all that any client sees; a
    /// character may be listed twice.
    ///
    /// # Errors
    /// Fails if a handle is stale.
    pub fn take(&mut self, crowd: &Crowd, tick: u32, characters: &[Character]) -> Result<()> {
        self.take_listed(crowd, tick, characters, true)?;
        self.generations.clear();
        self.generations.extend((0..crowd.rows()).map(|row| crowd.character(row).map(|own| own.generation)));
        Ok(())
    }

    /// [`Capture::take`], but for what [`Capture::contains`] needs. Only differences need shapes and numbers.
    pub(super) fn take_listed(
        &mut self,
        crowd: &Crowd,
        tick: u32,
        characters: &[Character],
        finds_numbers: bool,
    ) -> Result<()> {
        zone!("capture");
        characters.iter().try_for_each(|&character| crowd.check(character))?;
        (self.tick, self.pose_hash) = (tick, Some(crowd.rig().pose_hash()));
        (self.rounding, self.has_worlds) = (crowd.rounding(), crowd.keeps_worlds());
        self.simd = crowd.simd();
        self.taken = self.taken.checked_add(1).unwrap_or_else(|| {
            self.rows.clear();
            1
        });
        self.rows.resize(crowd.rows(), Row::default());
        self.words.clear();
        with_standard_floats(|| {
            crowd.simd().compiled(
                #[inline(always)]
                || self.add_all(crowd, characters, finds_numbers),
            )
        })?;
        self.words.extend([0; USUAL_WORDS]);
        Ok(())
    }

    #[inline(always)]
    fn add_all(&mut self, crowd: &Crowd, characters: &[Character], finds_numbers: bool) -> Result<()> {
        for (index, &character) in characters.iter().enumerate() {
            if let Some(&later) = characters.get(index + BATCH) {
                crowd.prefetch_recipes(later);
            }
            self.add(crowd, character, finds_numbers)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn add(&mut self, crowd: &Crowd, character: Character, finds_numbers: bool) -> Result<()> {
        let (row, start) = (&mut self.rows[character.row()], self.words.len());
        if row.taken_in == self.taken {
            return Ok(());
        }
        *row = Row { generation: character.generation, taken_in: self.taken, start };
        self.words.extend([0; HEAD_WORDS]);
        self.body.clear();
        let mut layout = Layout { words: &mut self.words, shape: Layout::SEED };
        let Description { placement, teleports, recipe_len } = match finds_numbers {
            true => crowd.describe(character, &mut self.recipe, &mut self.body, &mut layout)?,
            false => crowd.describe(character, &mut self.recipe, &mut self.body, &mut ())?,
        };
        let head = Head {
            place: Place::new(placement, teleports, self.rounding),
            shape: bytemuck::cast(layout.shape),
            numbers: (self.words.len() - start - HEAD_WORDS) as u32,
            body_len: self.body.len() as u16,
            recipe_len: recipe_len as u16,
        };
        self.words[start..][..HEAD_WORDS].copy_from_slice(bytemuck::cast_slice(&[head]));
        self.body.extend([0; 3]);
        self.words.extend(self.body.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)));
        Ok(())
    }

    /// Whether the character was alive.
    pub(super) fn contains(&self, character: Character) -> bool {
        self.generations.get(character.row()) == Some(&Some(character.generation))
    }

    #[inline(always)]
    pub(super) fn check(&self, Character { row, generation }: Character) -> Result<()> {
        let is_here = self
            .rows
            .get(row as usize)
            .is_some_and(|own| (own.generation, own.taken_in) == (generation, self.taken));
        ensure!(
            is_here,
            Stale,
            "the character of row {row}, generation {generation}, is not among those captured"
        );
        Ok(())
    }

    /// Asks for the entry of a row that has one.
    #[inline(always)]
    pub(super) fn prefetch(&self, row: usize) {
        prefetch(&self.words[self.rows[row].start..][..USUAL_WORDS]);
    }

    /// The entry of a row that has one.
    #[inline(always)]
    pub(super) fn entry(&self, row: usize) -> CapturedCharacter<'_> {
        let (head, rest) = self.words[self.rows[row].start..].split_at(HEAD_WORDS);
        let head = &bytemuck::cast_slice::<_, Head>(head)[0];
        let (numbers, body) = rest.split_at(head.numbers as usize);
        CapturedCharacter {
            place: &head.place,
            shape: bytemuck::cast(head.shape),
            numbers: bytemuck::cast_slice(numbers),
            body: Body { bytes: bytemuck::cast_slice(body), len: head.body_len.into() },
            recipe_len: head.recipe_len.into(),
        }
    }
}

/// Puts the places of a body's numbers at the end of some words, and hashes its shape.
struct Layout<'a> {
    words: &'a mut Vec<u32>,
    shape: u64,
}

impl Layout<'_> {
    const SEED: u64 = 0x9E37_79B9_7F4A_7C15;
}

impl Numbers for Layout<'_> {
    #[inline(always)]
    fn note(&mut self, number: Number) {
        self.words.push(bytemuck::cast(number));
    }

    #[inline(always)]
    fn note_shape(&mut self, part: u32) {
        self.shape = (self.shape ^ u64::from(part)).wrapping_mul(Self::SEED).rotate_left(29);
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Capture").field("tick", &self.tick).finish_non_exhaustive()
    }
}
