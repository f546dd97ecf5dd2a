//! What a receiver's characters were like at a time: who was there, their poses, places and meshes.

use super::cells::Body;
use super::history::Showing;
use super::receiver::Receiver;
use crate::base::bytes::Reader;
use crate::base::error::{Result, ensure, error};
use crate::base::motion::{Motion, Placement};
use crate::base::operation::Operation;
use crate::evaluator::Recipes;
use crate::pose::{Instance, Output};
use crate::recipe::{RecipeList, Task, Wire};
use crate::simd::with_standard_floats;
use crate::state::character::Character;

impl Receiver {
    /// Returns the number of rows, which is one more than the highest row heard of. [`Receiver::pose`] writes that many
    /// poses.
    pub fn rows(&self) -> usize {
        self.history.rows
    }

    /// Returns the sender's handle of the character that is in a row by the latest news, or `None` if the row is
    /// vacant.
    pub fn character(&self, row: usize) -> Option<Character> {
        self.character_at(row, f64::INFINITY)
    }

    /// Returns the character that was in a row at a time in ticks, or `None` if the row was vacant. A character is
    /// there from its first tick until it is despawned.
    pub fn character_at(&self, row: usize, tick: f64) -> Option<Character> {
        self.present(row, tick).map(|showing| showing.character)
    }

    fn present(&self, row: usize, tick: f64) -> Option<Showing<'_>> {
        self.history.showing(row, None, tick).filter(|showing| showing.is_present && !tick.is_nan())
    }

    fn find(&self, character: Character, tick: f64) -> Result<Showing<'_>> {
        check_tick(tick)?;
        self.history.showing(character.row(), Some(character.generation), tick).ok_or_else(|| {
            error!(Stale, "the receiver has no such character in row {} at tick {tick}", character.row)
        })
    }

    fn check_rows(&self, len: usize) -> Result<()> {
        let rows = self.rows();
        ensure!(len == rows, BufferSize, "the slice has {len} items, but the receiver has {rows} rows");
        Ok(())
    }

    /// Writes a pose for each row at a time in ticks. Between two ticks it blends their poses, and outside
    /// those that it has it holds the nearest. A vacant row gets the rest pose. Only a row that
    /// [has a character](Receiver::character_at) at that time gets an instance record.
    ///
    /// # Errors
    /// Fails if the time is not finite, the output has no room for [`Receiver::rows`] poses or instance records, or its
    /// format cannot hold the joints.
    pub fn pose<'a>(&mut self, tick: f64, out: impl Into<Output<'a>>) -> Result<()> {
        check_tick(tick)?;
        let (wire, history, mut out) = (&self.rig.0.wire, &self.history, out.into());
        let (rows, instances, is_in_world) =
            (history.rows, out.instances.take(), out.format.space.is_in_world());
        let has = instances.as_ref().map_or(rows, |instances| instances.len());
        ensure!(
            has >= rows,
            BufferSize,
            "{rows} rows need as many instance records, but the buffer has {has}"
        );
        out.format.check_scale(|| history.has_scales)?;
        self.evaluator.run(rows, 2 * self.most_poses, out, |rows, list| {
            for showing in rows.map(|row| history.showing(row, None, tick)) {
                showing.into_iter().for_each(|showing| push_tasks(wire, showing, list));
                list.end_recipe();
                list.placements
                    .extend(is_in_world.then(|| showing.map_or_else(Placement::default, Showing::placement)));
            }
        })?;
        with_standard_floats(|| {
            for (instance, row) in instances.into_iter().flatten().zip(0..rows as u32) {
                let showing = self.present(row as usize, tick);
                *instance =
                    showing.map_or(Instance::NONE, |showing| Instance::new(showing.placement(), row, row));
            }
        });
        Ok(())
    }

    /// Appends the recipes of some characters at a time in ticks, as for
    /// [`Evaluator::joints`](crate::Evaluator::joints).
    ///
    /// # Errors
    /// Fails if the time is not finite, a character is not in the receiver or had gone by then, or the list is for
    /// another rig.
    pub fn write_recipes(&self, characters: &[Character], tick: f64, out: &mut Recipes) -> Result<()> {
        out.check_rig(&self.rig)?;
        characters.iter().try_for_each(|&character| self.find(character, tick).map(drop))?;
        for &character in characters {
            let showing = self.find(character, tick)?;
            push_tasks(&self.rig.0.wire, showing, &mut out.list);
            out.list.end_recipe();
            out.list.placements.push(showing.placement());
        }
        out.most_poses = out.most_poses.max(2 * self.most_poses);
        Ok(())
    }

    /// Returns a character's world transform at a time in ticks, or the origin if world transforms are not sent.
    ///
    /// # Errors
    /// Fails if the time is not finite, or the character is not in the receiver or had gone by then.
    pub fn world(&self, character: Character, tick: f64) -> Result<Motion> {
        self.find(character, tick).map(|showing| showing.placement().world)
    }

    /// Fills a slice by row with the world transform that goes with each [pose](Receiver::pose) at a time in ticks. A
    /// vacant row gets the origin.
    ///
    /// # Errors
    /// Fails if the time is not finite, or the slice's length is not [`Receiver::rows`].
    pub fn worlds(&self, tick: f64, out: &mut [Motion]) -> Result<()> {
        self.check_rows(out.len()).and(check_tick(tick))?;
        for (row, world) in out.iter_mut().enumerate() {
            *world = self
                .history
                .showing(row, None, tick)
                .map_or(Motion::NONE, |showing| showing.placement().world);
        }
        Ok(())
    }

    /// Fills a slice by row with whether each character shows a mesh at a time in ticks, as
    /// [`Crowd::rows_showing_mesh`](crate::Crowd::rows_showing_mesh) does. The rig needs the sender's
    /// [choices](crate::def::MeshRule::Choice) in the same order; any that it has beyond those keep their defaults.
    ///
    /// # Errors
    /// Fails if there is no such mesh, the time is not finite, or the slice's length is not [`Receiver::rows`].
    pub fn rows_showing_mesh(&self, mesh: usize, tick: f64, out: &mut [bool]) -> Result<()> {
        let rig = &*self.rig.0;
        rig.check_mesh(mesh).and(check_tick(tick)).and(self.check_rows(out.len()))?;
        for (row, shows) in out.iter_mut().enumerate() {
            *shows = self.present(row, tick).is_some_and(|showing| {
                rig.shows_mesh(mesh, |field| {
                    let index = rig.graph.mesh_choices.values().position(|&own| own == field);
                    let sent = index.and_then(|index| choices(showing).nth(index));
                    sent.unwrap_or_else(|| rig.schema.default_of(field))
                })
            });
        }
        Ok(())
    }
}

fn check_tick(tick: f64) -> Result<()> {
    ensure!(tick.is_finite(), Invalid, "the tick is {tick}");
    Ok(())
}

fn choices(showing: Showing) -> impl Iterator<Item = u32> {
    let mut input = Reader::new(showing.choices());
    std::iter::from_fn(move || (!input.rest().is_empty()).then(|| input.number().ok())?)
}

fn push_tasks(wire: &Wire, showing: Showing, list: &mut RecipeList) {
    let decode = |body: Body, tasks: &mut Vec<Task>| {
        let decoded = wire.decode(body.bytes, tasks, &mut ());
        debug_assert!(decoded.is_ok(), "it was checked when it came");
    };
    decode(showing.body(), &mut list.tasks);
    if let Some((next, weight)) = showing.next_body() {
        // The modifiers act once, on the blend, so that a hand stays on its target between two ticks.
        wire.inputs.set_aside(list);
        list.tasks.push(Task::Begin);
        decode(next, &mut list.tasks);
        wire.inputs.set_aside(list);
        list.tasks.push(Task::Apply { operation: Operation::Blend, weight, mask: None });
        wire.inputs.push_between(weight, list);
    }
}
