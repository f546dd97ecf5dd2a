//! The calls of replication that take handles.

use throng::Character;
use throng::replication::{ParameterReceiver, Receiver, Sender};

use crate::Result;
use crate::crowd::Crowd;
use crate::recipes::Recipes;

impl Crowd {
    /// A sender that has been given its options. If one is refused, the crowd does not start to round its recipes.
    pub fn sender(&mut self, configure: impl Fn(&mut Sender) -> throng::Result<()>) -> Result<Sender> {
        configure(&mut Sender::new(&mut throng::Crowd::new(&self.rig)))?;
        let mut sender = Sender::new(&mut self.inner);
        configure(&mut sender)?;
        Ok(sender)
    }

    /// Applies a packet of parameters. `local` has this crowd's handle for each of the sender's rows.
    pub fn receive_parameters(
        &mut self,
        receiver: &mut ParameterReceiver,
        packet: &[u8],
        local: &[u64],
    ) -> Result<Option<u32>> {
        let local = |sent: Character| local.get(sent.row()).copied().map(Character::from_bits);
        Ok(receiver.receive(packet, &mut self.inner, local)?)
    }
}

impl Recipes {
    /// Appends the recipes that a receiver has for some characters at a time in ticks.
    pub fn receive(&mut self, receiver: &Receiver, handles: &[u64], tick: f64) -> Result<()> {
        let mut characters = handles.iter().copied().map(Character::from_bits);
        characters.clone().try_for_each(|character| receiver.world(character, tick).map(drop))?;
        Ok(characters
            .try_for_each(|character| receiver.write_recipes(&[character], tick, &mut self.inner))?)
    }
}
