//! Writes recipes, root transforms, events and despawns into packets.

use super::packet::{Kind, POSES, Packer, Stamp, UNSCALED_POSES};
use crate::base::bytes::Writer;
use crate::base::error::{Result, ensure};
use crate::base::profile::zone;
use crate::crowd::Crowd;
use crate::recipe::RecipeList;
use crate::rig::Rig;
use crate::state::character::Character;
use crate::state::event::{Event, EventKind};

/// A despawn is sent in this many writes, so that it gets through a lossy link.
const FAREWELLS: u8 = 8;
pub(super) const EVENT_KINDS: [EventKind; 5] = [
    EventKind::Marker,
    EventKind::RegionEnter,
    EventKind::RegionExit,
    EventKind::StateEnter,
    EventKind::StateExit,
];

/// What one [`Sender::write`] sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sent {
    /// How many packets.
    pub packets: usize,
    /// The bytes of them all.
    pub bytes: usize,
    /// The bytes of the recipes alone.
    pub recipe_bytes: usize,
    /// The bytes of the largest recipe.
    pub largest_recipe: usize,
}

/// The server's end of one connection.
#[derive(Clone, Debug)]
pub struct Sender {
    rig: Rig,
    packer: Packer,
    recipe: RecipeList,
    sends_worlds: bool,
    /// By row: the generation that was last sent, and how many times its despawn has yet to be.
    known: Vec<(u32, u8)>,
    events: Vec<Event>,
    tick: u32,
}

impl Sender {
    /// From now on the crowd rounds its recipes to what the wire carries, so that both ends pose the same
    /// numbers. That moves a joint by under 0.2% of the skeleton's size, and changes no clock or event.
    pub fn new(crowd: &mut Crowd) -> Self {
        crowd.quantise_recipes();
        let (rig, recipe) = (
            crowd.rig().clone(),
            RecipeList::with_capacity(1, crowd.rig().0.graph.cost.tasks, crowd.rig().modifier_inputs().len()),
        );
        Self {
            rig,
            packer: Packer::new(),
            recipe,
            sends_worlds: false,
            known: Vec::new(),
            events: Vec::new(),
            tick: 0,
        }
    }

    /// Sets the size of a packet, which is 1,200 bytes by default.
    ///
    /// # Errors
    /// Unless it is from 64 to 65,507.
    pub fn set_packet_limit(&mut self, bytes: usize) -> Result<()> {
        self.packer.set_limit(bytes)
    }

    /// Also sends each character's [world transform](Crowd::world), in 16 bytes; and in 4 more its scale, if the rig
    /// gives it one.
    pub fn send_world_transforms(&mut self, on: bool) {
        self.sends_worlds = on;
    }

    /// Keeps events for the next [`Sender::write`], which sends each once. Changes of parameters are left out.
    pub fn queue_events<'a>(&mut self, events: impl IntoIterator<Item = &'a Event>) {
        let keys = self.rig.0.graph.names.list.len();
        self.events.extend(
            events.into_iter().filter(|event| event.kind != EventKind::Changed && event.key.index() < keys),
        );
    }

    /// Calls `send` with each packet for these characters as they stand, for the despawns of any that it has
    /// sent before, and for the queued events.
    ///
    /// # Errors
    /// If `tick` has gone down, a handle is stale, the crowd is of another rig, or it keeps no world transforms and should; then
    /// nothing is sent. Also if one recipe does not fit a packet, after those before it have been sent.
    pub fn write(
        &mut self,
        crowd: &Crowd,
        tick: u32,
        characters: &[Character],
        mut send: impl FnMut(&[u8]),
    ) -> Result<Sent> {
        zone!("encode");
        ensure!(
            crowd.rig().pose_hash() == self.rig.pose_hash(),
            Mismatch,
            "the crowd's pose hash is not the sender's"
        );
        characters.iter().try_for_each(|&character| crowd.check(character))?;
        ensure!(
            tick >= self.tick,
            Invalid,
            "tick {tick} is before {}, and receivers would drop it as late",
            self.tick
        );
        self.tick = tick;
        let sends_scales = self.sends_worlds && crowd.rig().0.graph.scale.is_some();
        let format = if sends_scales { &POSES } else { &UNSCALED_POSES };
        let (stamp, mut sent) = (Stamp { format, hash: self.rig.pose_hash(), tick }, Sent::default());
        let (mut packets, mut bytes) = (0, 0);
        let send = &mut |packet: &[u8]| {
            (packets, bytes) = (packets + 1, bytes + packet.len());
            send(packet);
        };
        self.known.resize(self.known.len().max(crowd.rows()), (0, 0));
        for &character in characters {
            let world = self.sends_worlds.then(|| crowd.world(character)).transpose()?;
            crowd.encode_recipe(character, &mut self.recipe, &mut self.packer.body)?;
            (sent.recipe_bytes, sent.largest_recipe) =
                (sent.recipe_bytes + self.packer.body.len(), sent.largest_recipe.max(self.packer.body.len()));
            if let Some(world) = world {
                bytemuck::cast::<_, [f32; 4]>(world)
                    .into_iter()
                    .for_each(|number| self.packer.body.float(number));
            }
            if sends_scales {
                self.packer.body.float(crowd.placement(character)?.scale);
            }
            self.packer.add(
                stamp,
                character,
                if world.is_some() { Kind::WithWorld } else { Kind::Plain },
                send,
            )?;
            self.known[character.row()] = (character.generation, FAREWELLS);
        }
        for ((generation, farewells), row) in self.known.iter_mut().zip(0..) {
            let character = Character { row, generation: *generation };
            if *farewells > 0 && !crowd.contains(character) {
                *farewells -= 1;
                self.packer.add(stamp, character, Kind::Gone, send)?;
            }
        }
        for event in self.events.drain(..) {
            write_event(&self.rig, &event, &mut self.packer.body);
            self.packer.add(stamp, event.character, Kind::Event, send)?;
        }
        self.packer.flush(send);
        Ok(Sent { packets, bytes, ..sent })
    }
}

/// A key goes by a hash of its text, as a receiver's rig need not have the same graph.
pub(super) fn key_hash(key: &str) -> u32 {
    xxhash_rust::xxh3::xxh3_64(key.as_bytes()) as u32
}

fn write_event(rig: &Rig, event: &Event, out: &mut Vec<u8>) {
    out.number(event.kind as u8 * 2 + u8::from(event.interrupted));
    out.word(key_hash(&rig.0.graph.names.list[event.key.index()]));
    [event.time, event.weight].into_iter().for_each(|number| out.float(number));
    [event.count, event.slot.layer.0.into(), event.slot.serial.into()]
        .into_iter()
        .for_each(|small: u32| out.number(small));
}
