//! Senders and receivers of poses.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use throng::{Character, replication};

use crate::arrays::{Any, In, filled, handles};
use crate::crowd::{Crowd, Handles, handle_array};
use crate::errors::Result;
use crate::meshes::shown_meshes;
use crate::output::{Format, Poses, SocketsOut};
use crate::recipes::Recipes;
use crate::records;
use crate::rig::Rig;
use crate::threads::Threads;

pub fn borrow<'py>(py: Python<'py>, crowd: &'py Py<Crowd>) -> PyResult<PyRefMut<'py, Crowd>> {
    Ok(crowd.try_borrow_mut(py)?)
}

/// The packets that `write` sends for some characters of a crowd.
pub fn packets<T: Send>(
    (py, crowd, characters): (Python, &Py<Crowd>, Option<&Any>),
    write: impl FnOnce(&throng::Crowd, &[Character], &mut dyn FnMut(&[u8])) -> throng::Result<T> + Send,
) -> Result<Vec<Vec<u8>>> {
    let (mut packets, mut crowd) = (Vec::new(), borrow(py, crowd)?);
    let (crowd, characters) = crowd.flat.choose(handles(characters)?.as_deref())?;
    py.detach(|| write(crowd, characters, &mut |packet| packets.push(packet.to_vec())))?;
    Ok(packets)
}

/// The server's end of one connection. From now on the crowd rounds its recipes to what the wire carries, so that
/// both ends pose the same bits.
///
/// With `departures`, a character that leaves the client's set is as if despawned there. The events of each key in
/// `reliable_events` are sent until they are acknowledged, and arrive exactly once. `session` numbers it, so that the
/// same calls give the same packets; by default the number comes from the clock.
#[pyclass(module = "throng")]
pub struct Sender(replication::Sender, Py<Crowd>);

#[pymethods]
impl Sender {
    #[new]
    #[pyo3(signature = (
        crowd, *, packet_limit = 1200, world_transforms = false, departures = false, reliable_events = None, session = None
    ))]
    fn new(
        py: Python,
        crowd: Py<Crowd>,
        packet_limit: usize,
        world_transforms: bool,
        departures: bool,
        reliable_events: Option<Vec<String>>,
        session: Option<u64>,
    ) -> Result<Self> {
        let sender = borrow(py, &crowd)?.flat.sender(|sender| {
            sender.send_world_transforms(world_transforms);
            sender.send_departures(departures);
            reliable_events.iter().flatten().try_for_each(|key| sender.send_reliably(key))?;
            session.map_or(Ok(()), |session| sender.set_session(session))?;
            sender.set_packet_limit(packet_limit)
        })?;
        Ok(Self(sender, crowd))
    }

    /// Keeps the events of the crowd's last step for the next write, which sends those of the characters that it is
    /// given.
    fn queue_events(&mut self, py: Python) -> Result<()> {
        self.0.queue_events(borrow(py, &self.1)?.flat.inner.events());
        Ok(())
    }

    /// Returns packets for some characters as they stand, by default all, and for despawns and queued events.
    /// `tick` must not go down.
    #[pyo3(signature = (tick, characters = None))]
    fn write(&mut self, py: Python, tick: u32, characters: Option<&Any>) -> Result<Vec<Vec<u8>>> {
        packets((py, &self.1, characters), |crowd, characters, send| {
            self.0.write(crowd, tick, characters, send)
        })
    }

    /// Returns packets as `write` does, but from a capture and at its tick. Senders on other threads may share the
    /// capture.
    fn write_captured(&mut self, py: Python, capture: &Capture, characters: &Any) -> Result<Vec<Vec<u8>>> {
        let (handles, mut packets) = (In::<u64>::new("characters", characters, &[None])?, Vec::new());
        let characters: Vec<_> = handles.iter().copied().map(Character::from_bits).collect();
        py.detach(|| self.0.write_captured(&capture.0, &characters, |packet| packets.push(packet.to_vec())))?;
        Ok(packets)
    }

    /// Limits the bytes of all the packets of a tick. The limit must be at least 64. With None, which is the default,
    /// there is no limit.
    fn set_budget(&mut self, bytes: Option<usize>) -> Result<()> {
        Ok(self.0.set_budget(bytes)?)
    }

    /// Sets each row's share of the budget; rows past the array's end have 1. Twice the priority is sent about twice as
    /// often, and after 64 writes without a turn any character goes first.
    fn set_priorities(&mut self, priorities: &Any) -> Result<()> {
        Ok(self.0.set_priorities(&In::<f32>::new("priorities", priorities, &[None])?)?)
    }

    /// Takes in what `Receiver.acknowledgement` gave at the other end, whole or not at all, in any order.
    fn receive_acknowledgement(&mut self, acknowledgement: PyBackedBytes) -> Result<()> {
        Ok(self.0.receive_acknowledgement(&acknowledgement)?)
    }
}

/// Characters as they stood at one tick, encoded once for any number of senders.
#[pyclass(module = "throng")]
pub struct Capture(replication::Capture);

#[pymethods]
impl Capture {
    #[new]
    fn new() -> Self {
        Self(replication::Capture::default())
    }

    /// Replaces what the capture holds with some characters as they stand, by default all. List all that any client
    /// sees.
    #[pyo3(signature = (crowd, tick, characters = None))]
    fn take(&mut self, py: Python, crowd: &mut Crowd, tick: u32, characters: Option<&Any>) -> Result<()> {
        let (crowd, characters) = crowd.flat.choose(handles(characters)?.as_deref())?;
        Ok(py.detach(|| self.0.take(crowd, tick, characters))?)
    }
}

/// The client's end of a connection, for rows below `capacity`. It keeps `depth` recipes of each row, and runs no
/// graph. `pose_hash` is that of the sender's rig. A character that moves over `teleport_distance` between two ticks is
/// never shown on the way; by default that is ten times the skeleton's size, and at least 10.
#[pyclass(module = "throng")]
pub struct Receiver {
    inner: replication::Receiver,
    rig: throng_flat::Rig,
    threads: Threads,
}

#[pymethods]
impl Receiver {
    #[new]
    #[pyo3(signature = (rig, pose_hash, capacity, *, depth = 4, threads = None, teleport_distance = None))]
    fn new(
        rig: &Rig,
        pose_hash: u64,
        capacity: usize,
        depth: usize,
        threads: Option<usize>,
        teleport_distance: Option<f32>,
    ) -> Result<Self> {
        let mut inner = replication::Receiver::with_depth(&rig.0, pose_hash, capacity, depth)?;
        teleport_distance.map_or(Ok(()), |distance| inner.set_teleport_distance(distance))?;
        Ok(Self { inner, rig: rig.0.clone(), threads: Threads::new(threads)? })
    }

    /// Takes in a sender's packet, whole or not at all, in any order.
    fn receive(&mut self, packet: PyBackedBytes) -> Result<()> {
        Ok(self.inner.receive(&packet)?)
    }

    /// Returns the acknowledgement to send back to the `Sender`, about once a tick.
    fn acknowledgement(&mut self) -> &[u8] {
        self.inner.acknowledgement()
    }

    /// Takes in a whole crowd as if by packets, for lag compensation on a server. Recording a tick again replaces it,
    /// and forgets all that came after.
    fn record(&mut self, py: Python, crowd: &Crowd, tick: u32) -> Result<()> {
        Ok(py.detach(|| self.inner.record(&crowd.flat.inner, tick))?)
    }

    /// Forgets characters that nothing has been heard of since before `tick`.
    fn forget_before(&mut self, tick: u32) {
        self.inner.forget_before(tick);
    }

    /// The length of every array by row: one more than the highest row heard of.
    #[getter]
    fn rows(&self) -> usize {
        self.inner.rows()
    }

    /// The highest tick that has been taken in so far, or None before the first.
    #[getter]
    fn newest_tick(&self) -> Option<u32> {
        self.inner.newest_tick()
    }

    /// Returns the sender's handle of every character that was here at a time in ticks, by default the latest, in order
    /// of rows.
    #[pyo3(signature = (tick = None))]
    fn characters<'py>(&self, py: Python<'py>, tick: Option<f64>) -> Handles<'py> {
        let tick = tick.unwrap_or(f64::INFINITY);
        handle_array(py, (0..self.inner.rows()).filter_map(|row| self.inner.character_at(row, tick)))
    }

    /// Returns which meshes each row showed at a time in ticks: (rows, meshes) of bool.
    fn shown_meshes<'py>(&self, py: Python<'py>, tick: f64) -> Result<Any<'py>> {
        shown_meshes(py, [self.rows(), self.rig.meshes().len()], |mesh, column| {
            self.inner.rows_showing_mesh(mesh, tick, column)
        })
    }

    /// Returns a pose for each row at a time in ticks, by default in skinning space. Between two ticks it blends their
    /// poses.
    #[pyo3(signature = (tick, *, space = Format::SKINNING, out = None, curves = None, sockets = None, instances = None))]
    #[allow(clippy::too_many_arguments, reason = "most are keywords")]
    fn pose<'py>(
        &mut self,
        py: Python<'py>,
        tick: f64,
        space: Format,
        out: Option<&Any<'py>>,
        curves: Option<&Any<'py>>,
        sockets: Option<SocketsOut<'py>>,
        instances: Option<&Any<'py>>,
    ) -> Result<Any<'py>> {
        self.inner.set_execution(self.threads.execution()?);
        Poses { space, out, curves, sockets, instances: instances.zip(Some(self.rows())) }.write(
            py,
            (&self.rig, self.inner.rows()),
            |out| self.inner.pose(tick, out),
        )
    }

    /// Returns each row's world transform at a time in ticks, as (rows, 4): x, y, z, and a heading about +Y in radians.
    #[pyo3(signature = (tick, *, out = None))]
    fn worlds<'py>(&self, py: Python<'py>, tick: f64, out: Option<&Any<'py>>) -> Result<Any<'py>> {
        filled(py, out, &[self.inner.rows(), 4], |out: &mut [f32]| {
            self.inner.worlds(tick, bytemuck::cast_slice_mut(out))
        })
    }

    /// Returns the recipes of some characters at a time in ticks. By default they are the characters that are here at
    /// the latest tick.
    #[pyo3(signature = (tick, characters = None))]
    fn recipes<'py>(&self, py: Python<'py>, tick: f64, characters: Option<Any<'py>>) -> Result<Recipes> {
        let characters = characters.unwrap_or_else(|| self.characters(py, None).into_any());
        let (who, mut recipes) =
            (&*In::new("characters", &characters, &[None])?, throng_flat::Recipes::new(&self.rig));
        py.detach(|| recipes.receive(&self.inner, who, tick))?;
        Ok(Recipes(recipes))
    }

    /// Asks for the events of a key, and returns the `key` that they will carry here. Events of keys that were not
    /// asked for are dropped.
    fn event_key(&mut self, name: &str) -> usize {
        self.inner.event_key(name).index()
    }

    /// Takes the events that have arrived since the last call.
    fn drain_events<'py>(&mut self, py: Python<'py>) -> Result<Any<'py>> {
        records::events(py, &self.inner.drain_events().collect::<Vec<_>>())
    }

    /// Takes the events that are due at a time in ticks, in order, so that they play in step with the poses. Returns
    /// two arrays: their ticks, and the events.
    fn drain_due_events<'py>(&mut self, py: Python<'py>, tick: f64) -> Result<(Any<'py>, Any<'py>)> {
        let (ticks, events): (Vec<_>, Vec<_>) = self.inner.drain_due_events(tick).unzip();
        Ok((PyArray1::from_vec(py, ticks).into_any(), records::events(py, &events)?))
    }
}
