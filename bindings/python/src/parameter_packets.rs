//! Senders and receivers of parameters.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use throng::replication;

use crate::arrays::{Any, In};
use crate::crowd::Crowd;
use crate::errors::Result;
use crate::replication::{borrow, packets};

/// A sender of a frozen crowd's parameters to one other crowd that runs the same graph. A trigger that is over
/// `trigger_lifetime` ticks late, by default 100, is dropped. `session` is as for a `Sender`.
#[pyclass(module = "throng")]
pub struct ParameterSender(replication::ParameterSender, Py<Crowd>);

#[pymethods]
impl ParameterSender {
    #[new]
    #[pyo3(signature = (crowd, *, packet_limit = 1200, trigger_lifetime = None, session = None))]
    fn new(
        py: Python,
        crowd: Py<Crowd>,
        packet_limit: usize,
        trigger_lifetime: Option<u32>,
        session: Option<u64>,
    ) -> Result<Self> {
        let mut sender = replication::ParameterSender::new(&borrow(py, &crowd)?.flat.inner)?;
        sender.set_packet_limit(packet_limit)?;
        trigger_lifetime.into_iter().for_each(|ticks| sender.set_trigger_lifetime(ticks));
        session.map_or(Ok(()), |session| sender.set_session(session))?;
        Ok(Self(sender, crowd))
    }

    /// Returns packets of the parameter values that have changed since each character's last acknowledged packet. Call
    /// it before each step, with a `tick` that goes up.
    #[pyo3(signature = (tick, characters = None))]
    fn write(&mut self, py: Python, tick: u32, characters: Option<&Any>) -> Result<Vec<Vec<u8>>> {
        packets((py, &self.1, characters), |crowd, characters, send| {
            self.0.write(crowd, tick, characters, send)
        })
    }

    /// Acknowledges one packet, by the number that `ParameterReceiver.receive` returned at the other end.
    fn acknowledge(&mut self, packet: u32) {
        self.0.acknowledge(packet);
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

    /// Takes in what `ParameterReceiver.acknowledgement` gave at the other end, whole or not at all, in any order.
    fn receive_acknowledgement(&mut self, acknowledgement: PyBackedBytes) -> Result<()> {
        Ok(self.0.receive_acknowledgement(&acknowledgement)?)
    }
}

/// A receiver that writes a `ParameterSender`'s values into a frozen crowd, for the sender's rows below `capacity`.
/// `schema_hash` is what `freeze` returned for the sender's crowd.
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

    /// Applies a packet of parameters to the crowd. `local` has this crowd's handle for each of the sender's rows, or
    /// `NO_CHARACTER`. Returns the number to acknowledge, or None if a character was unknown and must come again.
    fn receive(&mut self, py: Python, packet: PyBackedBytes, local: &Any) -> Result<Option<u32>> {
        let local = In::new("local", local, &[None])?;
        Ok(borrow(py, &self.1)?.flat.receive_parameters(&mut self.0, &packet, &local)?)
    }

    /// Returns the acknowledgement to send back to the `ParameterSender`, about once a tick.
    fn acknowledgement(&mut self) -> &[u8] {
        self.0.acknowledgement()
    }
}
