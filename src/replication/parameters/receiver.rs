//! Writes the values that packets bring into a crowd.

use super::firings::Firings;
use super::shape::{Shape, frozen_hash};
use crate::base::bytes::Reader;
use crate::base::error::{Result, ensure, error};
use crate::base::limits;
use crate::crowd::Crowd;
use crate::def::ParameterType;
use crate::graph::parameter::MOST_WORDS;
use crate::replication::link::{self, Admission, Header, Inbox, PARAMETERS, Records, packet_number};
use crate::state::character::Character;

/// The receiving end of a connection, which writes the values that a [`ParameterSender`](super::ParameterSender) sends
/// into a crowd.
#[derive(Clone, Debug)]
pub struct ParameterReceiver {
    hash: u64,
    shape: Shape,
    capacity: usize,
    inbox: Inbox,
    /// By the sender's row, as far as the highest heard of: the newest tick that was applied.
    applied: Vec<Option<u32>>,
    /// By that row and trigger: the tick of the last firing that was played.
    played: Vec<Option<u32>>,
    newest: u32,
}

impl ParameterReceiver {
    /// Creates a receiver for the sender's rows below `capacity`. `schema_hash` is the sender's [`Crowd::schema_hash`].
    ///
    /// # Errors
    /// Fails if the crowd's schema is not frozen or is not the sender's, the capacity is over [`limits::CHARACTERS`],
    /// or there is not enough memory.
    pub fn new(crowd: &Crowd, schema_hash: u64, capacity: usize) -> Result<Self> {
        let (hash, shape) = (frozen_hash(crowd)?, Shape::of(crowd.schema()));
        ensure!(
            hash == schema_hash,
            Mismatch,
            "the sender has other parameters: its schema hash is {schema_hash:016x}, and this one's is {hash:016x}"
        );
        ensure!(
            capacity <= limits::CHARACTERS,
            Limit,
            "{capacity} characters; the limit is {}",
            limits::CHARACTERS
        );
        let (mut applied, mut played) = (Vec::new(), Vec::new());
        let room = applied
            .try_reserve_exact(capacity)
            .and(played.try_reserve_exact(capacity.saturating_mul(shape.triggers)));
        ensure!(room.is_ok(), Limit, "no memory for the triggers of {capacity} characters");
        Ok(Self { hash, shape, capacity, inbox: Inbox::new(&PARAMETERS), applied, played, newest: 0 })
    }

    /// Applies a packet, whole or not at all; `local` gives this crowd's character for each of the sender's.
    ///
    /// An older value never overwrites a newer. A trigger is set once for each time that it was at the sender; firings
    /// that arrive together are set one after another, with a step between them. The first packet of a new sender ends
    /// the last, as for a [`Receiver`](crate::replication::Receiver::receive).
    ///
    /// Returns a number that [acknowledges](super::ParameterSender::acknowledge) this packet alone, or `None` if a
    /// character was unknown and must come again.
    ///
    /// # Errors
    /// Fails if the packet is damaged, is of a later version or another schema, or has a row past the capacity; or if
    /// the crowd's schema is not the receiver's.
    pub fn receive(
        &mut self,
        packet: &[u8],
        crowd: &mut Crowd,
        local: impl Fn(Character) -> Option<Character>,
    ) -> Result<Option<u32>> {
        ensure!(
            Shape::of(crowd.schema()) == self.shape,
            Mismatch,
            "the crowd's schema is not the receiver's"
        );
        let (header, input) = link::open(&PARAMETERS, packet, (self.hash, "schema hash"))?;
        let (mut records, mut trial) = (Records::new(input.clone()), Records::new(input));
        self.apply(&mut trial, header, crowd, |_| None)
            .map_err(|error| trial.input.locate(error).about("in the packet"))?;
        match self.inbox.admit(&header) {
            Admission::Ignored => return Ok(None),
            Admission::Heard => self.newest = self.newest.max(header.tick),
            Admission::Replaces => {
                self.applied.clear();
                self.played.clear();
                self.newest = header.tick;
            }
        }
        let is_whole = self.apply(&mut records, header, crowd, local)?;
        if is_whole {
            self.inbox.take_packet(&header);
        }
        Ok(is_whole.then(|| packet_number(header.session, header.sequence)))
    }

    /// Returns the acknowledgement to send back to
    /// [`ParameterSender::receive_acknowledgement`](super::ParameterSender::receive_acknowledgement), about once a
    /// tick. It covers all the latest packets, so it may itself be lost or late.
    pub fn acknowledgement(&mut self) -> &[u8] {
        self.inbox.acknowledgement()
    }

    /// Returns whether every character was known. With none known, it only checks the packet.
    fn apply(
        &mut self,
        records: &mut Records,
        header: Header,
        crowd: &mut Crowd,
        local: impl Fn(Character) -> Option<Character>,
    ) -> Result<bool> {
        let mut is_whole = true;
        while let Some((character, kind)) = records.next(self.capacity)? {
            ensure!(kind == 0, Invalid, "a record is not of values");
            let target = local(character).filter(|&own| crowd.contains(own));
            self.apply_record(&mut records.input, (character.row(), header), crowd, target)?;
            is_whole &= target.is_some();
        }
        Ok(is_whole)
    }

    fn apply_record(
        &mut self,
        input: &mut Reader,
        (row, header): (usize, Header),
        crowd: &mut Crowd,
        target: Option<Character>,
    ) -> Result<()> {
        // A record that is older than the row's last has nothing that one lacked.
        let target = target.filter(|_| self.advance(row, header.tick));
        let present = input.take(self.shape.parameters.div_ceil(8))?;
        for index in (0..self.shape.parameters).filter(|index| present[index / 8] >> (index % 8) & 1 != 0) {
            let (value, mut words) = (crowd.schema().entries[index].def.value, [0; MOST_WORDS]);
            if value == ParameterType::Trigger {
                let firings = Firings::read(header.tick, input)?;
                let lifetime = if input.version == 1 { u32::MAX } else { header.setting };
                target.map_or(Ok(()), |target| self.play(&firings, lifetime, (row, index), crowd, target))?;
            } else {
                read_value(value, &mut words, input)?;
                let id = crowd.schema().typed::<()>(index).id;
                target.map_or(Ok(()), |target| crowd.set_words(target, id, |word| words[word]))?;
            }
        }
        Ok(())
    }

    /// Returns whether the tick is the row's newest.
    fn advance(&mut self, row: usize, tick: u32) -> bool {
        let rows = self.applied.len().max(row + 1);
        self.applied.resize(rows, None);
        self.played.resize(rows * self.shape.triggers, None);
        let is_news = Some(tick) > self.applied[row];
        self.applied[row] = self.applied[row].max(Some(tick));
        is_news
    }

    /// Sets a trigger for each of its firings that is neither played nor too old.
    fn play(
        &mut self,
        firings: &Firings,
        lifetime: u32,
        (row, index): (usize, usize),
        crowd: &mut Crowd,
        target: Character,
    ) -> Result<()> {
        let trigger = crowd.schema().triggers.partition_point(|&own| own < index);
        let played = &mut self.played[row * self.shape.triggers + trigger];
        for &tick in firings.ticks() {
            if Some(tick) > *played && self.newest - tick <= lifetime {
                *played = Some(tick);
                crowd.fire_in_turn(target, index)?;
            }
        }
        Ok(())
    }
}

fn read_value(value: ParameterType, words: &mut [u32], input: &mut Reader) -> Result<()> {
    match value {
        ParameterType::Int(_) | ParameterType::Bool(_) => {
            words[0] = i32::try_from(input.signed()?)
                .map_err(|_| error!(Invalid, "an int is out of range"))?
                .cast_unsigned();
        }
        _ => words[..value.words()].iter_mut().try_for_each(|word| input.word().map(|read| *word = read))?,
    }
    ensure!(
        words[..value.words()].iter().all(|&word| value.accepts(word)),
        Invalid,
        "a {value} is out of range"
    );
    Ok(())
}
