//! A crowd whose calls take many characters at once.

use throng::def::FadeCurve;
use throng::{Camera, Character, Motion, NodeId, limits};

use crate::levels::{KeptBands, Levels};
use crate::parameter_ids::Parameters;
use crate::records::{self, NO_CHARACTER};
use crate::rig::Rig;
use crate::{Result, check_len, check_numbers, error};

/// Characters by handle, each with its item of any other array; or with `None`, everyone, with items by row.
pub type Who<'a> = Option<&'a [u64]>;

/// [`Crowd::set_worlds`] or [`Crowd::teleport`].
pub type Placing = fn(&mut Crowd, Who, &[Motion]) -> Result<()>;

/// A [`throng::Crowd`], with working memory so that a steady frame still allocates nothing.
#[derive(Debug)]
pub struct Crowd {
    /// For the calls that need no translating.
    pub inner: throng::Crowd,
    /// The rig of `inner`.
    pub rig: Rig,
    pub(crate) parameters: Parameters,
    pub(crate) chosen: Chosen,
    bands: KeptBands,
}

/// The characters of one call, all alive.
#[derive(Debug, Default)]
pub(crate) struct Chosen {
    characters: Vec<Character>,
    is_by_row: bool,
}

impl Chosen {
    /// `items` is the name and length of an array that goes with them.
    pub fn choose(&mut self, crowd: &throng::Crowd, who: Who, items: Option<(&str, usize)>) -> Result<()> {
        items.map_or(Ok(()), |(what, len)| check_len(what, len, who.map_or(crowd.rows(), <[_]>::len)))?;
        self.is_by_row = who.is_none();
        self.characters.clear();
        match who {
            None => self.characters.extend(crowd.characters()),
            Some(handles) => self.characters.extend(handles.iter().copied().map(Character::from_bits)),
        }
        Ok(self.characters.iter().try_for_each(|&character| crowd.detail(character).map(drop))?)
    }

    /// Each with its item.
    pub fn with<T: Copy>(&self, items: &[T]) -> impl Iterator<Item = (Character, T)> {
        let index = |index, character: Character| if self.is_by_row { character.row() } else { index };
        self.characters
            .iter()
            .enumerate()
            .map(move |(at, &character)| (character, items[index(at, character)]))
    }
}

impl Crowd {
    /// An empty one.
    pub fn new(rig: &Rig) -> Self {
        let (parameters, chosen, bands) = Default::default();
        Self { inner: throng::Crowd::new(rig), rig: rig.clone(), parameters, chosen, bands }
    }

    /// The crowd and some of its characters, for a call that takes a slice of them.
    pub fn choose(&mut self, who: Who) -> Result<(&mut throng::Crowd, &[Character])> {
        self.chosen.choose(&self.inner, who, None)?;
        Ok((&mut self.inner, &self.chosen.characters))
    }

    /// For an action that fails for everyone or for no one who is alive.
    pub fn each(
        &mut self,
        who: Who,
        mut act: impl FnMut(&mut throng::Crowd, Character) -> throng::Result<()>,
    ) -> Result<()> {
        let (crowd, characters) = self.choose(who)?;
        Ok(characters.iter().try_for_each(|&character| act(crowd, character))?)
    }

    /// The handle in a row, or [`NO_CHARACTER`].
    pub fn handle(&self, row: usize) -> u64 {
        self.inner.character(row).map_or(NO_CHARACTER, Character::to_bits)
    }

    /// A handle may come twice.
    pub fn despawn(&mut self, who: Who) -> Result<()> {
        self.each(
            who,
            |crowd, character| if crowd.contains(character) { crowd.despawn(character) } else { Ok(()) },
        )
    }

    /// Fades to a state.
    pub fn play(&mut self, who: Who, state: u32, fade: f64, curve: FadeCurve) -> Result<()> {
        let state = self.rig.state_id(state)?;
        self.each(who, |crowd, character| crowd.play(character, state, fade, curve))
    }

    /// Fades to a bare clip.
    pub fn play_clip(&mut self, who: Who, layer: u32, clip: u32, fade: f64, curve: FadeCurve) -> Result<()> {
        let (layer, clip) = (self.rig.layer_id(layer)?, self.rig.clip_id(clip)?);
        self.each(who, |crowd, character| crowd.play_clip(character, layer, clip, fade, curve))
    }

    /// Moves a node to positions, by [`throng::Crowd::seek`] or [`throng::Crowd::sweep`].
    pub fn move_to(
        &mut self,
        who: Who,
        node: u32,
        positions: &[f64],
        how: fn(&mut throng::Crowd, Character, NodeId, f64) -> throng::Result<()>,
    ) -> Result<()> {
        let node = self.rig.node_id(node)?;
        self.chosen.choose(&self.inner, who, Some(("positions", positions.len())))?;
        check_numbers("positions", self.chosen.with(positions).map(|pair| pair.1), limits::STEP_SECONDS)?;
        for &character in &self.chosen.characters {
            let (name, row) = (self.rig.node(node)?.name(), character.row());
            let time = self.inner.time_info(character, node)?;
            time.ok_or_else(|| error!(Invalid, "node {name:?} is not playing in row {row}"))?;
        }
        Ok(self
            .chosen
            .with(positions)
            .try_for_each(|(character, to)| how(&mut self.inner, character, node, to))?)
    }

    /// Sets positions and headings.
    pub fn set_worlds(&mut self, who: Who, worlds: &[Motion]) -> Result<()> {
        self.place(who, worlds, throng::Crowd::set_world)
    }

    /// Sets them as jumps, which a receiver does not interpolate.
    pub fn teleport(&mut self, who: Who, worlds: &[Motion]) -> Result<()> {
        self.place(who, worlds, throng::Crowd::teleport)
    }

    fn place(
        &mut self,
        who: Who,
        worlds: &[Motion],
        how: impl Fn(&mut throng::Crowd, Character, Motion) -> throng::Result<()>,
    ) -> Result<()> {
        self.chosen.choose(&self.inner, who, Some(("worlds", worlds.len())))?;
        let numbers = self.chosen.with(worlds).flat_map(|pair| bytemuck::cast::<_, [f32; 4]>(pair.1));
        check_numbers("worlds", numbers.map(f64::from), limits::MAGNITUDE.into())?;
        Ok(self
            .chosen
            .with(worlds)
            .try_for_each(|(character, world)| how(&mut self.inner, character, world))?)
    }

    /// Gives them one level of detail.
    pub fn set_detail(&mut self, who: Who, detail: records::Detail) -> Result<()> {
        let detail = detail.resolve(&self.rig)?;
        self.each(who, |crowd, character| crowd.set_detail(character, detail))
    }

    /// Chooses levels from distances by row.
    pub fn set_details_by_distance(&mut self, levels: Levels, distances: &[f32]) -> Result<()> {
        Ok(self.inner.set_details_by_distance(self.bands.get(&self.rig, levels)?, distances)?)
    }

    /// Chooses levels by distance from a camera.
    pub fn set_details_by_camera(&mut self, levels: Levels, camera: &Camera) -> Result<()> {
        Ok(self.inner.set_details_by_camera(self.bands.get(&self.rig, levels)?, camera)?)
    }
}
