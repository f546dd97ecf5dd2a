//! `Crowd` and `Snapshot`.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{IntoPyDict, PyBytes, PyDict};
use throng::def::FadeCurve;
use throng::{Character, LayerId, NodeId, Phase};
use throng_flat::records::{PARAMETER_FLOAT, PARAMETER_INT, PARAMETER_VEC2, PARAMETER_VEC3, fade_curve};
use throng_flat::{Values, ValuesMut};

use crate::arrays::{Any, In, filled, handles};
use crate::errors::Result;
use crate::posing::Written;
use crate::recipes::Recipes;
use crate::records::{self, PARAMETER_TYPES, choice, record};
use crate::rig::{Rig, parameter_types};
use crate::threads::Threads;

pub type Handles<'py> = Bound<'py, PyArray1<u64>>;

pub fn handle_array(py: Python<'_>, characters: impl IntoIterator<Item = Character>) -> Handles<'_> {
    PyArray1::from_iter(py, characters.into_iter().map(Character::to_bits))
}

/// A copy of a crowd's state in memory, which only that crowd can restore.
#[pyclass(module = "throng")]
pub struct Snapshot(throng::Snapshot);

/// Characters that share a rig, each with its own parameters, states and clocks. `threads` is by default one for
/// each core. With `world_transforms`, each character's root motion adds up to a position and a heading.
#[pyclass(module = "throng")]
pub struct Crowd {
    pub flat: throng_flat::Crowd,
    /// The rig.
    #[pyo3(get)]
    pub rig: Py<Rig>,
    pub threads: Threads,
    pub written: Written,
}

impl Crowd {
    fn node(&self, name: Option<&str>) -> Result<NodeId> {
        Ok(name.map_or(Ok(NodeId::BASE), |name| self.flat.rig.find_node(name))?)
    }

    fn layer(&self, name: Option<&str>) -> Result<LayerId> {
        Ok(name.map_or(Ok(LayerId::BASE), |name| self.flat.rig.find_layer(name))?)
    }

    /// The length of an array that goes with these characters.
    pub fn count(&self, who: Option<&[u64]>) -> Option<usize> {
        Some(who.map_or(self.flat.inner.rows(), <[_]>::len))
    }

    fn move_to(
        &mut self,
        (positions, characters, node): (&Any, Option<&Any>, Option<&str>),
        how: fn(&mut throng::Crowd, Character, NodeId, f64) -> throng::Result<()>,
    ) -> Result<()> {
        let (py, who, node) = (positions.py(), handles(characters)?, self.node(node)?.index() as u32);
        let (who, positions) =
            (who.as_deref(), &*In::new("positions", positions, &[self.count(who.as_deref())])?);
        Ok(py.detach(|| self.flat.move_to(who, node, positions, how))?)
    }

    fn move_phases(
        &mut self,
        (phases, node): (&Any, Option<&str>),
        how: fn(&mut throng::Crowd, NodeId, &[f32]) -> throng::Result<()>,
    ) -> Result<()> {
        let (py, node, phases) =
            (phases.py(), self.node(node)?, &*In::new("phases", phases, &[self.count(None)])?);
        Ok(py.detach(|| how(&mut self.flat.inner, node, phases))?)
    }
}

fn curve_named(name: &str) -> Result<FadeCurve> {
    Ok(fade_curve(choice("curve", name, &["linear", "smooth", "ease_in", "ease_out"])?)?)
}

#[pymethods]
impl Crowd {
    #[new]
    #[pyo3(signature = (rig, *, threads = None, world_transforms = false))]
    fn new(rig: Py<Rig>, threads: Option<usize>, world_transforms: bool) -> Result<Self> {
        let mut flat = throng_flat::Crowd::new(&rig.get().0);
        if world_transforms {
            flat.inner.keep_world_transforms();
        }
        Ok(Self { flat, rig, threads: Threads::new(threads)?, written: Written::default() })
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> Result<((Py<Rig>,), Bound<'py, PyDict>)> {
        Ok(((self.rig.clone_ref(py),), [("threads", self.threads.count)].into_py_dict(py)?))
    }

    fn __getstate__<'py>(&mut self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
        self.save(py, None)
    }

    fn __setstate__(&mut self, py: Python, state: PyBackedBytes) -> Result<()> {
        self.load(py, state)
    }

    fn __repr__(&self) -> String {
        format!("<throng.Crowd of {} characters>", self.flat.inner.len())
    }

    fn __len__(&self) -> usize {
        self.flat.inner.len()
    }

    fn __contains__(&self, character: &Any) -> bool {
        character.extract().is_ok_and(|bits| self.flat.inner.contains(Character::from_bits(bits)))
    }

    /// The length of every array by row: one more than the highest row ever used.
    #[getter]
    fn rows(&self) -> usize {
        self.flat.inner.rows()
    }

    /// Every living character's handle, in order of rows.
    fn characters<'py>(&self, py: Python<'py>) -> Handles<'py> {
        handle_array(py, self.flat.inner.characters())
    }

    /// Adds characters in the lowest free rows, and returns their handles.
    #[pyo3(signature = (count = 1))]
    fn spawn<'py>(&mut self, py: Python<'py>, count: usize) -> Result<Handles<'py>> {
        Ok(handle_array(py, py.detach(|| self.flat.inner.spawn_many(count))?))
    }

    /// Removes characters. Others may take over their pose indices.
    fn despawn(&mut self, py: Python, characters: &Any) -> Result<()> {
        let who = handles(Some(characters))?;
        let who = who.as_deref();
        Ok(py.detach(|| self.flat.despawn(who))?)
    }

    /// Each parameter's type, by key.
    #[getter]
    fn parameters<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        parameter_types(py, self.flat.inner.parameters())
    }

    /// Makes sure of a parameter: a key that the rig lacks comes into being, unless the schema is frozen.
    fn declare(&mut self, key: &str, kind: &str) -> Result<()> {
        self.flat.parameter(key, choice("kind", kind, &PARAMETER_TYPES)?)?;
        Ok(())
    }

    /// From now on, refuses any key that does not exist. Returns a hash of the parameters' keys and types.
    fn freeze(&mut self) -> u64 {
        self.flat.inner.freeze();
        self.flat.inner.schema_hash()
    }

    /// Writes a parameter: a value each, or one for all. With `snap`, a smoothed one is there at once.
    #[pyo3(signature = (key, values, characters = None, *, snap = false))]
    fn set(
        &mut self,
        py: Python,
        key: &str,
        values: &Any,
        characters: Option<&Any>,
        snap: bool,
    ) -> Result<()> {
        let ((number, kind), who) = (self.flat.find_parameter(key)?, handles(characters)?);
        let (who, count) = (who.as_deref(), self.count(who.as_deref()));
        with_values(key, kind, values, count, |values| py.detach(|| self.flat.set(number, who, values, snap)))
    }

    /// Writes a parameter for the characters in some rows: a value each, or one for all. A long write is shared among
    /// the crowd's threads.
    fn set_rows(&mut self, py: Python, key: &str, values: &Any, rows: &Any) -> Result<()> {
        let ((number, kind), rows) = (self.flat.find_parameter(key)?, In::<u32>::new("rows", rows, &[None])?);
        let rows = &*rows;
        self.flat.inner.set_execution(self.threads.execution()?);
        with_values(key, kind, values, Some(rows.len()), |values| {
            py.detach(|| self.flat.set_rows(number, rows, values))
        })
    }

    /// What was last written, by row.
    fn get<'py>(&mut self, py: Python<'py>, key: &str) -> Result<Any<'py>> {
        let ((number, kind), rows) = (self.flat.find_parameter(key)?, self.flat.inner.rows());
        let mut floats =
            |shape: &[usize]| filled(py, None, shape, |out| self.flat.get(number, ValuesMut::Floats(out)));
        match kind {
            PARAMETER_FLOAT => return floats(&[rows]),
            PARAMETER_VEC2 => return floats(&[rows, 2]),
            PARAMETER_VEC3 => return floats(&[rows, 3]),
            _ => {}
        }
        let ints = filled(py, None, &[rows], |out| self.flat.get(number, ValuesMut::Ints(out)))?;
        Ok(if kind == PARAMETER_INT { ints } else { ints.call_method1("astype", ("bool",))? })
    }

    /// From now on, a step that finds a character's value changed raises an event. Returns those events' key.
    fn watch(&mut self, key: &str) -> Result<u32> {
        Ok(self.flat.watch(self.flat.find_parameter(key)?.0)?)
    }

    /// Parameters, time, events and root motion alone, as on a server.
    fn step(&mut self, py: Python, dt: f64) -> Result<()> {
        self.flat.inner.set_execution(self.threads.execution()?);
        Ok(py.detach(|| self.flat.inner.step(dt))?)
    }

    /// What the last update, step or pose did.
    fn stats<'py>(&self, py: Python<'py>) -> Result<Any<'py>> {
        let stats = self.flat.inner.stats();
        let seconds = Phase::ALL.iter().map(|&phase| (phase.name(), stats.time(phase).as_secs_f64()));
        record(py, "Stats", (stats.stepped, stats.posed, stats.samples, seconds.into_py_dict(py)?))
    }

    /// The events of the last step, with the dtype `EVENT`.
    fn events<'py>(&self, py: Python<'py>) -> Result<Any<'py>> {
        records::events(py, self.flat.inner.events())
    }

    /// The `key` that the events of a marker, region or state carry.
    fn event_key(&mut self, name: &str) -> Result<usize> {
        Ok(self.flat.inner.event_key(name)?.index())
    }

    /// The text of each event key.
    #[getter]
    fn event_names(&self) -> Vec<&str> {
        self.flat.inner.event_keys().map(|(_, name)| name).collect()
    }

    /// Each row's travel in the last step, in its own frame: x, y, z, and a turn about +Y in radians.
    #[pyo3(signature = (*, out = None))]
    fn root_motions<'py>(&self, py: Python<'py>, out: Option<&Any<'py>>) -> Result<Any<'py>> {
        let crowd = &self.flat.inner;
        filled(py, out, &[crowd.rows(), 4], |out: &mut [f32]| {
            crowd.root_motions(bytemuck::cast_slice_mut(out))
        })
    }

    /// Each row's position and heading, likewise.
    #[pyo3(signature = (*, out = None))]
    fn worlds<'py>(&self, py: Python<'py>, out: Option<&Any<'py>>) -> Result<Any<'py>> {
        let crowd = &self.flat.inner;
        filled(py, out, &[crowd.rows(), 4], |out: &mut [f32]| crowd.worlds(bytemuck::cast_slice_mut(out)))
    }

    /// Fades to a state of a layer, by default the bottom one, at the start of the next step.
    #[pyo3(signature = (state, characters = None, *, layer = None, fade = 0.0, curve = "linear"))]
    fn play(
        &mut self,
        state: &str,
        characters: Option<&Any>,
        layer: Option<&str>,
        fade: f64,
        curve: &str,
    ) -> Result<()> {
        let state = self.flat.rig.state_number(self.flat.rig.find_state(self.layer(layer)?, state)?);
        Ok(self.flat.play(handles(characters)?.as_deref(), state, fade, curve_named(curve)?)?)
    }

    /// The same for a bare clip.
    #[pyo3(signature = (clip, characters = None, *, layer = None, fade = 0.0, curve = "linear"))]
    fn play_clip(
        &mut self,
        clip: &Any,
        characters: Option<&Any>,
        layer: Option<&str>,
        fade: f64,
        curve: &str,
    ) -> Result<()> {
        let (layer, clip) = (self.layer(layer)?.index() as u32, records::clip(&self.flat.rig, clip)?);
        Ok(self.flat.play_clip(handles(characters)?.as_deref(), layer, clip, fade, curve_named(curve)?)?)
    }

    /// Puts a node at positions in seconds, in silence. With no node, it gives new characters their phases.
    #[pyo3(signature = (positions, characters = None, *, node = None))]
    fn seek(&mut self, positions: &Any, characters: Option<&Any>, node: Option<&str>) -> Result<()> {
        self.move_to((positions, characters, node), throng::Crowd::seek)
    }

    /// The same, but raises what it passes with the next step's events. A position counts from the start of the node's
    /// current cycle: in a 1 s loop, 1.25 is in the next cycle. To follow a phase, use `sweep_phases`.
    #[pyo3(signature = (positions, characters = None, *, node = None))]
    fn sweep(&mut self, positions: &Any, characters: Option<&Any>, node: Option<&str>) -> Result<()> {
        self.move_to((positions, characters, node), throng::Crowd::sweep)
    }

    /// Each row's position in a node, by default the bottom layer, as a share of its length. It is NaN in a vacant row,
    /// and where the node is not playing.
    #[pyo3(signature = (*, node = None, out = None))]
    fn phases<'py>(&self, py: Python<'py>, node: Option<&str>, out: Option<&Any<'py>>) -> Result<Any<'py>> {
        let (crowd, node) = (&self.flat.inner, self.node(node)?);
        filled(py, out, &[crowd.rows()], |out: &mut [f32]| crowd.phases(node, out))
    }

    /// Sweeps a node of each row to a phase from 0 to 1; round a loop, by the nearer way. NaN leaves a row alone. For one
    /// crowd to drive another, give the driven node a speed of 0.
    #[pyo3(signature = (phases, *, node = None))]
    fn sweep_phases(&mut self, phases: &Any, node: Option<&str>) -> Result<()> {
        self.move_phases((phases, node), throng::Crowd::sweep_phases)
    }

    /// Puts a node of each row at a phase from 0 to 1, in silence. NaN leaves a row alone.
    #[pyo3(signature = (phases, *, node = None))]
    fn seek_phases(&mut self, phases: &Any, node: Option<&str>) -> Result<()> {
        self.move_phases((phases, node), throng::Crowd::seek_phases)
    }

    /// From now on, each edge that fires raises an event, whose key is the edge's name.
    fn watch_edges(&mut self) {
        self.flat.inner.watch_edges();
    }

    /// What keeps each edge out of a character's current states from firing, by its name. Ask between your writes and
    /// the step.
    fn explain_edges<'py>(&self, py: Python<'py>, character: u64) -> Result<Bound<'py, PyDict>> {
        let reasons = self.flat.inner.explain_edges(Character::from_bits(character))?;
        Ok(reasons.into_iter().map(|(edge, reason)| (edge.name(), reason)).into_py_dict(py)?)
    }

    /// Lets their clips go on past the next pause point or loop region.
    #[pyo3(signature = (characters = None))]
    fn release(&mut self, characters: Option<&Any>) -> Result<()> {
        Ok(self.flat.each(handles(characters)?.as_deref(), throng::Crowd::release)?)
    }

    /// A node's time, by default the bottom layer's; None if it is not playing.
    #[pyo3(signature = (character, node = None))]
    fn time_info<'py>(
        &self,
        py: Python<'py>,
        character: u64,
        node: Option<&str>,
    ) -> Result<Option<Any<'py>>> {
        let info = self.flat.inner.time_info(Character::from_bits(character), self.node(node)?)?;
        info.map(|info| records::time_info(py, info)).transpose()
    }

    /// A node's weight within its mixer, a layer's weight, or the weight of a state's slots.
    fn weight(&self, character: u64, node: &str) -> Result<f32> {
        Ok(self.flat.inner.weight(Character::from_bits(character), self.node(Some(node))?)?)
    }

    /// A layer's slots, from the oldest to the current state's.
    #[pyo3(signature = (character, layer = None))]
    fn slots<'py>(&self, py: Python<'py>, character: u64, layer: Option<&str>) -> Result<Vec<Any<'py>>> {
        let each = self.flat.inner.slots(Character::from_bits(character), self.layer(layer)?)?.map(|slot| {
            let (state, time) = (self.flat.rig.state_name(slot.state)?, records::time_info(py, slot.time)?);
            record(py, "Slot", (slot.id.serial(), state, slot.weight, time))
        });
        each.collect()
    }

    /// Their recipes as they stand, whatever their level of detail, to be posed whole or for a few joints.
    #[pyo3(signature = (characters = None))]
    fn recipes(&mut self, py: Python, characters: Option<&Any>) -> Result<Recipes> {
        let mut recipes = throng_flat::Recipes::new(&self.flat.rig);
        let (crowd, characters) = self.flat.choose(handles(characters)?.as_deref())?;
        py.detach(|| crowd.write_recipes(characters, &mut recipes.inner))?;
        Ok(Recipes(recipes))
    }

    /// A copy for `restore`, of the crowd or of some characters. An old snapshot as `out` gives its memory.
    #[pyo3(signature = (characters = None, *, out = None))]
    fn snapshot<'py>(
        &mut self,
        py: Python<'py>,
        characters: Option<&Any>,
        out: Option<Bound<'py, Snapshot>>,
    ) -> Result<Bound<'py, Snapshot>> {
        let out = out.map_or_else(|| Bound::new(py, Snapshot(throng::Snapshot::default())), Ok)?;
        let mut borrowed = out.try_borrow_mut().map_err(PyErr::from)?;
        let snapshot = &mut borrowed.0;
        match handles(characters)? {
            None => py.detach(|| self.flat.inner.try_snapshot(snapshot))?,
            Some(who) => {
                let (crowd, characters) = self.flat.choose(Some(&who))?;
                py.detach(|| crowd.snapshot_characters(characters, snapshot))?;
            }
        }
        drop(borrowed);
        Ok(out)
    }

    /// Goes back to a snapshot; from there, the same calls give the same bits.
    fn restore(&mut self, py: Python, snapshot: &Snapshot) -> Result<()> {
        Ok(py.detach(|| self.flat.inner.restore(&snapshot.0))?)
    }

    /// The crowd, or some characters, as bytes that open in any later release.
    #[pyo3(signature = (characters = None))]
    fn save<'py>(&mut self, py: Python<'py>, characters: Option<&Any>) -> Result<Bound<'py, PyBytes>> {
        let saved = match handles(characters)? {
            None => py.detach(|| self.flat.inner.try_save())?,
            Some(who) => {
                let (crowd, characters) = self.flat.choose(Some(&who))?;
                py.detach(|| crowd.save_characters(characters))?
            }
        };
        // A plain conversion would panic where this raises `MemoryError`.
        Ok(PyBytes::new_with(py, saved.len(), |bytes| {
            bytes.copy_from_slice(&saved);
            Ok(())
        })?)
    }

    /// Replaces every character with those of a save. Handles from the saved crowd are valid again.
    fn load(&mut self, py: Python, data: PyBackedBytes) -> Result<()> {
        Ok(py.detach(|| self.flat.inner.load(&data))?)
    }

    /// Spawns the characters of a save beside those that are there, and returns their handles.
    fn load_characters<'py>(&mut self, py: Python<'py>, data: PyBackedBytes) -> Result<Handles<'py>> {
        Ok(handle_array(py, py.detach(|| self.flat.inner.load_characters(&data))?))
    }
}

/// Hands `write` the values of `count` characters, as the parameter's type has them.
fn with_values(
    key: &str,
    kind: u32,
    values: &Any,
    count: Option<usize>,
    write: impl FnOnce(Values) -> throng_flat::Result<()>,
) -> Result<()> {
    Ok(match kind {
        PARAMETER_FLOAT => write(Values::Floats(&In::new(key, values, &[count])?)),
        PARAMETER_VEC2 => write(Values::Floats(&In::new(key, values, &[count, Some(2)])?)),
        PARAMETER_VEC3 => write(Values::Floats(&In::new(key, values, &[count, Some(3)])?)),
        PARAMETER_INT => write(Values::Ints(&In::new(key, values, &[count])?)),
        _ => {
            let flags = In::<bool>::new(key, values, &[count])?;
            write(Values::Ints(&flags.iter().map(|&on| on.into()).collect::<Vec<_>>()))
        }
    }?)
}
