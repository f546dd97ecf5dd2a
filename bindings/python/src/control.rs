//! Moving a `Crowd`'s states and clocks, and asking about them.

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use throng::def::FadeCurve;
use throng::{Character, LayerId, NodeId};
use throng_flat::records::fade_curve;

use crate::arrays::{Any, In, filled, handles};
use crate::crowd::Crowd;
use crate::errors::Result;
use crate::records::{self, choice, record};

impl Crowd {
    fn node(&self, name: Option<&str>) -> Result<NodeId> {
        Ok(name.map_or(Ok(NodeId::BASE), |name| self.flat.rig.find_node(name))?)
    }

    fn layer(&self, name: Option<&str>) -> Result<LayerId> {
        Ok(name.map_or(Ok(LayerId::BASE), |name| self.flat.rig.find_layer(name))?)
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
    /// Fades characters to a state over `fade` seconds, from the start of the next step. By default they are all the
    /// characters, and the layer is the bottom one. `curve` is "linear", "smooth", "ease_in" or "ease_out".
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

    /// Fades characters to a bare clip over `fade` seconds, from the start of the next step. By default they are all
    /// the characters, and the layer is the bottom one. `curve` is "linear", "smooth", "ease_in" or "ease_out".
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

    /// Puts a node at a position in seconds for each character, without raising the events that it skips. The node is
    /// by default the bottom layer, which gives new characters their phases.
    #[pyo3(signature = (positions, characters = None, *, node = None))]
    fn seek(&mut self, positions: &Any, characters: Option<&Any>, node: Option<&str>) -> Result<()> {
        self.move_to((positions, characters, node), throng::Crowd::seek)
    }

    /// Plays a node, by default the bottom layer, to a position in seconds for each character, and raises what it
    /// passes with the next step's events. A position counts from the start of the node's current cycle: in a 1 s loop,
    /// 1.25 is in the next cycle. To follow a phase, use `sweep_phases`.
    #[pyo3(signature = (positions, characters = None, *, node = None))]
    fn sweep(&mut self, positions: &Any, characters: Option<&Any>, node: Option<&str>) -> Result<()> {
        self.move_to((positions, characters, node), throng::Crowd::sweep)
    }

    /// Returns each row's phase in a node, by default the bottom layer: its position as a share of the node's length.
    /// It is NaN in a vacant row, and where the node is not playing.
    #[pyo3(signature = (*, node = None, out = None))]
    fn phases<'py>(&self, py: Python<'py>, node: Option<&str>, out: Option<&Any<'py>>) -> Result<Any<'py>> {
        let (crowd, node) = (&self.flat.inner, self.node(node)?);
        filled(py, out, &[crowd.rows()], |out: &mut [f32]| crowd.phases(node, out))
    }

    /// Plays a node of each row, by default the bottom layer, to a phase from 0 to 1, and raises what it passes with
    /// the next step's events. It goes round a loop by the nearer way. NaN leaves a row alone. For one crowd to drive
    /// another, give the driven node a speed of 0.
    #[pyo3(signature = (phases, *, node = None))]
    fn sweep_phases(&mut self, phases: &Any, node: Option<&str>) -> Result<()> {
        self.move_phases((phases, node), throng::Crowd::sweep_phases)
    }

    /// Puts a node of each row, by default the bottom layer, at a phase from 0 to 1, without raising the events that it
    /// skips. NaN leaves a row alone.
    #[pyo3(signature = (phases, *, node = None))]
    fn seek_phases(&mut self, phases: &Any, node: Option<&str>) -> Result<()> {
        self.move_phases((phases, node), throng::Crowd::seek_phases)
    }

    /// Makes each edge that fires from now on raise an event, whose key is the edge's name.
    fn watch_edges(&mut self) {
        self.flat.inner.watch_edges();
    }

    /// Returns what keeps each edge out of a character's current states from firing, by the edge's name. Ask between
    /// your writes and the step.
    fn explain_edges<'py>(&self, py: Python<'py>, character: u64) -> Result<Bound<'py, PyDict>> {
        let reasons = self.flat.inner.explain_edges(Character::from_bits(character))?;
        Ok(reasons.into_iter().map(|(edge, reason)| (edge.name(), reason)).into_py_dict(py)?)
    }

    /// Lets the clips of some characters, by default all, go on past the next pause point or loop region.
    #[pyo3(signature = (characters = None))]
    fn release(&mut self, characters: Option<&Any>) -> Result<()> {
        Ok(self.flat.each(handles(characters)?.as_deref(), throng::Crowd::release)?)
    }

    /// Returns the `TimeInfo` of a character's node, by default the bottom layer, or None if the node is not playing.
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

    /// Returns a character's weight for a node within its mixer, for a layer, or for a state's slots.
    fn weight(&self, character: u64, node: &str) -> Result<f32> {
        Ok(self.flat.inner.weight(Character::from_bits(character), self.node(Some(node))?)?)
    }

    /// Returns the slots of a character's layer, by default the bottom one, from the oldest to the current state's.
    #[pyo3(signature = (character, layer = None))]
    fn slots<'py>(&self, py: Python<'py>, character: u64, layer: Option<&str>) -> Result<Vec<Any<'py>>> {
        let each = self.flat.inner.slots(Character::from_bits(character), self.layer(layer)?)?.map(|slot| {
            let (state, time) = (self.flat.rig.state_name(slot.state)?, records::time_info(py, slot.time)?);
            record(py, "Slot", (slot.id.serial(), state, slot.weight, time))
        });
        each.collect()
    }
}
