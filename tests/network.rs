//! An hour of a game over a bad link, with outages, restarts and rollbacks: the client is never wrong, and nothing
//! grows.

#[path = "common/mod.rs"]
mod common;
#[path = "common/link.rs"]
mod link;

use std::alloc::System;
use std::collections::{BTreeSet, VecDeque};

use common::{game_crowd, pool, stir};
use link::{Connection, LATEST, Likeness, Link, likeness, likeness_at};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use throng::replication::{ParameterReceiver, ParameterSender, Sender};
use throng::*;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const TICKS: u32 = 20 * 3_600;
const ROWS: usize = 24;
/// Every period has an outage each way, and ends in a calm in which everything must settle.
const PERIOD: u32 = 3_000;
const CALM: u32 = 300;
/// A list may still double once.
const SLACK_BYTES: usize = 32 << 10;

struct Game {
    crowd: Crowd,
    random: fastrand::Rng,
    snapshot: Snapshot,
    connection: Connection,
    /// A client that runs the graph, and what serves it.
    mirror: Crowd,
    parameters: (ParameterSender, ParameterReceiver, [Link; 2]),
    /// The rows that the clients see.
    sight: [bool; ROWS],
    /// What each row has lately been, from the newest.
    truth: VecDeque<Vec<Option<(Character, Likeness)>>>,
    /// The hits that the client has yet to hear.
    owed: BTreeSet<(u32, Character, u8, u32, u16)>,
    hits: usize,
}

fn new_sender(crowd: &mut Crowd) -> Sender {
    let mut sender = Sender::new(crowd);
    sender.send_world_transforms(true);
    sender.send_departures(true);
    sender.send_reliably("hit").and(sender.set_budget(Some(450))).and(sender.set_packet_limit(200)).unwrap();
    sender
}

impl Game {
    fn disturb(&mut self) -> Result<()> {
        let Self { crowd, random, snapshot, sight, .. } = self;
        let row = random.usize(..ROWS);
        match (random.u32(..200), crowd.character(row)) {
            (0..=4, _) if crowd.len() < ROWS => drop(crowd.spawn()?),
            (5..=7, Some(one)) => crowd.despawn(one)?,
            (8..=11, _) => sight[row] = random.u8(..4) > 0,
            (12, Some(one)) => {
                crowd.teleport(one, Motion { translation: [random.f32() * 50.0; 3], yaw: 1.0 })?
            }
            (13, Some(one)) => crowd.set_detail(one, Detail::UNSEEN.step_every(random.u16(1..5)))?,
            (14, _) => crowd.snapshot(snapshot),
            (15, _) if random.u8(..4) == 0 => crowd.restore(snapshot)?,
            (16, _) if random.u8(..4) == 0 => crowd.load(&crowd.save())?,
            _ => stir(crowd, random, 12),
        }
        Ok(())
    }

    fn seen(&self) -> Vec<Character> {
        self.crowd.characters().filter(|one| self.sight[one.row()]).collect()
    }

    fn send_parameters(&mut self, tick: u32) -> Result<()> {
        let (seen, (sender, receiver, [down, up])) = (self.seen(), &mut self.parameters);
        (down.is_down, up.is_down) = (self.connection.down.is_down, self.connection.up.is_down);
        up.arrivals(tick).iter().try_for_each(|bytes| sender.receive_acknowledgement(bytes))?;
        sender.write(&self.crowd, tick, &seen, |packet| down.send(tick, packet))?;
        let own: Vec<_> = self.mirror.characters().collect();
        for packet in down.arrivals(tick) {
            receiver.receive(&packet, &mut self.mirror, |sent| Some(own[sent.row()]))?;
        }
        up.send(tick, receiver.acknowledgement());
        self.mirror.step(0.05)
    }

    fn send_poses(&mut self, tick: u32) -> Result<()> {
        let (seen, hit, crowd) = (self.seen(), self.crowd.event_key("hit")?, &self.crowd);
        let name = |tick, event: &Event| {
            (tick, event.character, event.kind as u8, event.time.to_bits(), event.slot.serial())
        };
        let raised = crowd.events_of(hit).filter(|event| seen.contains(&event.character));
        self.owed.extend(raised.map(|event| name(tick, event)));
        assert!(link::bytes(&self.connection.tick(crowd, tick, &seen)) <= 450);
        let client = &mut self.connection.receiver;
        for (own, event) in client.drain_due_events(tick.into()) {
            // A despawn's exits come when its character is in no set, so they are not owed.
            assert!(
                self.owed.remove(&name(own, &event)) || event.interrupted,
                "tick {tick}: {event:?} is not owed"
            );
            self.hits += 1;
        }

        let now = (0..ROWS).map(|row| crowd.character(row).map(|one| (one, likeness(crowd, one))));
        self.truth.push_front(now.collect());
        self.truth.truncate(700);
        for one in (0..ROWS).filter_map(|row| client.character(row)) {
            let got = Some((one, likeness_at(client, crowd.rig(), one, LATEST)));
            assert!(
                self.truth.iter().any(|then| then[one.row()] == got),
                "tick {tick}: the server never had {got:?}"
            );
        }
        Ok(())
    }

    fn assert_settled(&mut self) -> Result<()> {
        let (seen, speed) = (self.seen(), self.crowd.parameter::<f32>("speed")?);
        let shown: Vec<_> = (0..ROWS).filter_map(|row| self.connection.receiver.character(row)).collect();
        assert_eq!((&shown, &self.owed), (&seen, &BTreeSet::new()));
        for one in seen {
            assert_eq!(
                self.mirror.get(self.mirror.character(one.row()).unwrap(), speed)?,
                self.crowd.get(one, speed)?
            );
        }
        Ok(())
    }
}

#[test]
fn hour_over_a_bad_link_stays_right_and_does_not_grow() -> Result<()> {
    let [(mut crowd, _), (mut mirror, _)] = [(); 2].map(|()| game_crowd(ROWS, pool(1)));
    [&mut crowd, &mut mirror].into_iter().for_each(Crowd::freeze);
    crowd.round_world_transforms(0.001)?;
    let (mut connection, mut snapshot) =
        (Connection::new(&mut crowd, ROWS, [Link::bad(1), Link::bad(2)]), Snapshot::default());
    connection.sender = new_sender(&mut crowd);
    connection.receiver.event_key("hit");
    crowd.snapshot(&mut snapshot);
    let receiver = ParameterReceiver::new(&mirror, crowd.schema_hash(), ROWS)?;
    let parameters = (ParameterSender::new(&crowd)?, receiver, [Link::bad(3), Link::bad(4)]);
    let (random, truth, owed) = (fastrand::Rng::with_seed(5), VecDeque::new(), BTreeSet::new());
    let mut game = Game {
        crowd,
        random,
        snapshot,
        connection,
        mirror,
        parameters,
        sight: [true; ROWS],
        truth,
        owed,
        hits: 0,
    };

    // The most that is held at the end of a period, in each half of the run.
    let mut highs = [0; 2];
    for tick in 0..TICKS {
        let phase = tick % PERIOD;
        (game.connection.down.is_down, game.connection.up.is_down) =
            ((500..1_100).contains(&phase), (1_500..2_100).contains(&phase));
        if phase < PERIOD - CALM {
            game.disturb()?;
        }
        game.send_parameters(tick).and(game.crowd.step(0.05)).and(game.send_poses(tick))?;
        if phase == PERIOD - 1 {
            game.assert_settled()?;
            game.truth.truncate(30);
            let (stats, high) = (ALLOCATOR.stats(), &mut highs[usize::from(tick >= TICKS / 2)]);
            *high = (stats.bytes_allocated - stats.bytes_deallocated).max(*high);
            // The server restarts more often than a receiver remembers, and then runs for over half an hour.
            if tick < 10 * PERIOD {
                game.connection.sender = new_sender(&mut game.crowd);
                game.parameters.0 = ParameterSender::new(&game.crowd)?;
            }
        }
    }
    println!("{} hits; at most {highs:?} bytes in each half", game.hits);
    assert!(game.hits > 10_000 && highs[1] <= highs[0] + SLACK_BYTES, "{} hits, {highs:?}", game.hits);
    Ok(())
}
