//! Senders and receivers of poses and of parameters.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use throng::{Character, replication};

use crate::arrays::{Any, In, filled, handles};
use crate::crowd::{Crowd, Handles, handle_array};
use crate::errors::Result;
use crate::output::{Format, Poses, SocketsOut};
use crate::recipes::Recipes;
use crate::records;
use crate::rig::Rig;
use crate::threads::Threads;

fn borrow<'py>(py: Python<'py>, crowd: &'py Py<Crowd>) -> PyResult<PyRefMut<'py, Crowd>> {
    Ok(crowd.try_borrow_mut(py)?)
}

/// The packets that `write` sends for some characters of a crowd.
fn packets<T: Send>(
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
#[pyclass(module = "throng")]
pub struct Sender(replication::Sender, Py<Crowd>);

#[pymethods]
impl Sender {
    #[new]
    #[pyo3(signature = (crowd, *, packet_limit = 1200, world_transforms = false))]
    fn new(py: Python, crowd: Py<Crowd>, packet_limit: usize, world_transforms: bool) -> Result<Self> {
        let sender = borrow(py, &crowd)?.flat.sender(packet_limit, world_transforms)?;
        Ok(Self(sender, crowd))
    }

    /// Keeps the events of the crowd's last step for the next write, which sends each once.
    fn queue_events(&mut self, py: Python) -> Result<()> {
        self.0.queue_events(borrow(py, &self.1)?.flat.inner.events());
        Ok(())
    }

    /// Packets for these characters as they stand, for despawns and for queued events. `tick` must not go down.
    #[pyo3(signature = (tick, characters = None))]
    fn write(&mut self, py: Python, tick: u32, characters: Option<&Any>) -> Result<Vec<Vec<u8>>> {
        packets((py, &self.1, characters), |crowd, characters, send| {
            self.0.write(crowd, tick, characters, send)
        })
    }
}

/// The client's end, for rows below `capacity`. It keeps `depth` recipes of each, and runs no graph. `pose_hash`
/// is that of the sender's rig.
#[pyclass(module = "throng")]
pub struct Receiver {
    inner: replication::Receiver,
    rig: throng_flat::Rig,
    threads: Threads,
}

#[pymethods]
impl Receiver {
    #[new]
    #[pyo3(signature = (rig, pose_hash, capacity, *, depth = 4, threads = None))]
    fn new(rig: &Rig, pose_hash: u64, capacity: usize, depth: usize, threads: Option<usize>) -> Result<Self> {
        let inner = replication::Receiver::with_depth(&rig.0, pose_hash, capacity, depth)?;
        Ok(Self { inner, rig: rig.0.clone(), threads: Threads::new(threads)? })
    }

    /// Takes in a packet, whole or not at all, in any order.
    fn receive(&mut self, packet: PyBackedBytes) -> Result<()> {
        Ok(self.inner.receive(&packet)?)
    }

    /// Takes in a whole crowd as if by packets, for lag compensation on a server.
    fn record(&mut self, py: Python, crowd: &Crowd, tick: u32) -> Result<()> {
        Ok(py.detach(|| self.inner.record(&crowd.flat.inner, tick))?)
    }

    /// Forgets characters that nothing has been heard of since before `tick`.
    fn forget_before(&mut self, tick: u32) {
        self.inner.forget_before(tick);
    }

    /// One more than the highest row heard of.
    #[getter]
    fn rows(&self) -> usize {
        self.inner.rows()
    }

    /// The highest tick so far.
    #[getter]
    fn newest_tick(&self) -> Option<u32> {
        self.inner.newest_tick()
    }

    /// The sender's handle of every character that is here, in order of rows.
    fn characters<'py>(&self, py: Python<'py>) -> Handles<'py> {
        handle_array(py, (0..self.inner.rows()).filter_map(|row| self.inner.character(row)))
    }

    /// A pose for each row at a time in ticks. Between two ticks it blends their poses.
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

    /// Each row's position and heading at a time in ticks.
    #[pyo3(signature = (tick, *, out = None))]
    fn worlds<'py>(&self, py: Python<'py>, tick: f64, out: Option<&Any<'py>>) -> Result<Any<'py>> {
        filled(py, out, &[self.inner.rows(), 4], |out: &mut [f32]| {
            self.inner.worlds(tick, bytemuck::cast_slice_mut(out))
        })
    }

    /// Their recipes at a time in ticks.
    #[pyo3(signature = (tick, characters = None))]
    fn recipes<'py>(&self, py: Python<'py>, tick: f64, characters: Option<Any<'py>>) -> Result<Recipes> {
        let characters = characters.unwrap_or_else(|| self.characters(py).into_any());
        let (who, mut recipes) =
            (&*In::new("characters", &characters, &[None])?, throng_flat::Recipes::new(&self.rig));
        py.detach(|| recipes.receive(&self.inner, who, tick))?;
        Ok(Recipes(recipes))
    }

    /// Asks for the events of a key, and returns the `key` that they will carry here. Others are dropped.
    fn event_key(&mut self, name: &str) -> usize {
        self.inner.event_key(name).index()
    }

    /// Takes the events that have arrived since the last call.
    fn drain_events<'py>(&mut self, py: Python<'py>) -> Result<Any<'py>> {
        records::events(py, &self.inner.drain_events().collect::<Vec<_>>())
    }
}

/// Sends a frozen crowd's parameters to one other crowd that runs the same graph.
#[pyclass(module = "throng")]
pub struct ParameterSender(replication::ParameterSender, Py<Crowd>);

#[pymethods]
impl ParameterSender {
    #[new]
    #[pyo3(signature = (crowd, *, packet_limit = 1200))]
    fn new(py: Python, crowd: Py<Crowd>, packet_limit: usize) -> Result<Self> {
        let mut sender = replication::ParameterSender::new(&borrow(py, &crowd)?.flat.inner)?;
        sender.set_packet_limit(packet_limit)?;
        Ok(Self(sender, crowd))
    }

    /// Packets of the values that have changed since each character's last acknowledged packet. Call it before
    /// each step, with a `tick` that goes up.
    #[pyo3(signature = (tick, characters = None))]
    fn write(&mut self, py: Python, tick: u32, characters: Option<&Any>) -> Result<Vec<Vec<u8>>> {
        packets((py, &self.1, characters), |crowd, characters, send| {
            self.0.write(crowd, tick, characters, send)
        })
    }

    /// Takes a number that the other end's `receive` returned.
    fn acknowledge(&mut self, packet: u32) {
        self.0.acknowledge(packet);
    }
}

/// Writes a `ParameterSender`'s values into a frozen crowd, for the sender's rows below `capacity`.
#[pyclass(module = "throng")]
pub struct ParameterReceiver(replication::ParameterReceiver, Py<Crowd>);

#[pymethods]
impl ParameterReceiver {
    #[new]
    fn new(py: Python, crowd: Py<Crowd>, schema_hash: u64, capacity: usize) -> Result<Self> {
        let receiver =
            replication::ParameterReceiver::new(&borrow(py, &crowd)?.flat.inner, schema_hash, capacity)?;
        Ok(Self(receiver, crowd))
    }

    /// Applies a packet. `local` has this crowd's handle for each of the sender's rows, or `NO_CHARACTER`.
    /// Returns the number to acknowledge, or None if a character was unknown and must come again.
    fn receive(&mut self, py: Python, packet: PyBackedBytes, local: &Any) -> Result<Option<u32>> {
        let local = In::new("local", local, &[None])?;
        Ok(borrow(py, &self.1)?.flat.receive_parameters(&mut self.0, &packet, &local)?)
    }
}
