//! Parameters over a link that is slow, or loses them.

use throng::replication::*;
use throng::*;

use crate::common::*;
use crate::link::*;

/// A server and a client that runs the graph.
pub struct Mirror {
    pub server: Crowd,
    pub client: Crowd,
    pub all: Vec<Character>,
    pub sender: ParameterSender,
    pub receiver: ParameterReceiver,
    pub down: Link,
    pub up: Link,
    /// It acknowledges each packet by its number, and not many at once.
    by_number: bool,
    /// The ticks at which the client's first character was told to jump.
    pub jumps: Vec<u32>,
}

impl Mirror {
    pub fn new(count: usize, [down, up]: [Link; 2], by_number: bool) -> Self {
        let [(mut server, all), (mut client, _)] = [(); 2].map(|()| game_crowd(count, pool(1)));
        [&mut server, &mut client].into_iter().for_each(Crowd::freeze);
        let sender = ParameterSender::new(&server).unwrap();
        let receiver = ParameterReceiver::new(&client, server.schema_hash(), count).unwrap();
        Self { server, client, all, sender, receiver, down, up, by_number, jumps: Vec::new() }
    }

    /// One tick at both ends. Returns the packets that were sent.
    pub fn tick(&mut self, tick: u32, seen: std::ops::Range<usize>) -> Vec<Vec<u8>> {
        for bytes in self.up.arrivals(tick) {
            match self.by_number {
                true => self.sender.acknowledge(bytemuck::pod_read_unaligned(&bytes)),
                false => self.sender.receive_acknowledgement(&bytes).unwrap(),
            }
        }
        let mut packets = Vec::new();
        self.sender
            .write(&self.server, tick, &self.all[seen], |packet| packets.push(packet.to_vec()))
            .unwrap();
        packets.iter().for_each(|packet| self.down.send(tick, packet));
        let local: Vec<_> = (0..self.all.len()).map(|row| self.client.character(row)).collect();
        for packet in self.down.arrivals(tick) {
            let number = self.receiver.receive(&packet, &mut self.client, |sent| local[sent.row()]).unwrap();
            number.filter(|_| self.by_number).inspect(|number| self.up.send(tick, &number.to_ne_bytes()));
        }
        if !self.by_number {
            self.up.send(tick, self.receiver.acknowledgement());
        }
        let jump = self.client.parameter::<Trigger>("jump").unwrap();
        self.jumps.extend(local[0].filter(|&first| self.client.get(first, jump).unwrap().0).map(|_| tick));
        self.server.step(0.05).and(self.client.step(0.05)).unwrap();
        packets
    }

    pub fn set_speeds(&mut self, first: f32) {
        let (speed, speeds) =
            (self.server.parameter("speed").unwrap(), (0..self.all.len()).map(|row| first + row as f32));
        self.server.set_all(speed, &speeds.collect::<Vec<_>>()).unwrap();
    }

    pub fn jump(&mut self) {
        self.server.set_by_key(self.all[0], "jump", Trigger(true)).unwrap();
    }

    pub fn agrees(&mut self) -> bool {
        let [sent, got] = [&mut self.server, &mut self.client].map(|crowd| {
            let speed = crowd.parameter::<f32>("speed").unwrap();
            crowd.characters().map(|one| crowd.get(one, speed).unwrap()).collect::<Vec<_>>()
        });
        sent == got
    }
}

#[test]
fn returning_character_gets_its_parameters() {
    // It is away for one tick or for many, and is spawned there in time or late.
    for (by_number, back, spawned) in [(true, 11, 11), (false, 30, 30), (true, 30, 36), (false, 12, 20)] {
        let mut mirror = Mirror::new(65, [Link::clean(0), Link::clean(8)], by_number);
        mirror.set_speeds(0.5);
        for tick in 0..60 {
            if tick == 10 {
                mirror.client.despawn(mirror.all[64]).unwrap();
            }
            if tick == spawned {
                mirror.client.spawn().unwrap();
            }
            let sent = mirror.tick(tick, 0..if (10..back).contains(&tick) { 64 } else { 65 });
            assert!(tick < spawned || mirror.agrees(), "tick {tick}");
            assert!(tick < 50 || sent.is_empty());
        }
    }
}

#[test]
fn slow_acknowledgements_still_settle() {
    for (by_number, late) in [(true, 16), (true, 60), (false, 60), (false, 250)] {
        let mut mirror = Mirror::new(130, [Link::clean(0), Link::clean(late)], by_number);
        for tick in 0..late + 60 {
            if tick <= 20 {
                mirror.set_speeds(tick as f32);
            }
            assert_eq!(mirror.tick(tick, 0..130).is_empty(), tick >= 20 + late, "tick {tick}");
        }
        assert!(mirror.agrees());
    }
}

#[test]
fn triggers_are_counted_and_expire() {
    for by_number in [false, true] {
        let played = |fired: &[u32], outage: std::ops::Range<u32>, lifetime: Option<u32>| {
            let mut mirror = Mirror::new(2, [Link::clean(0), Link::clean(1)], by_number);
            lifetime.into_iter().for_each(|ticks| mirror.sender.set_trigger_lifetime(ticks));
            for tick in 0..outage.end + 60 {
                if fired.contains(&tick) {
                    mirror.jump();
                }
                mirror.down.is_down = outage.contains(&tick);
                let is_quiet = mirror.tick(tick, 0..2).is_empty();
                assert!(is_quiet || tick < outage.end + 50);
            }
            mirror.jumps
        };
        assert_eq!(played(&[2, 4], 2..4, None), [4, 5]);
        assert_eq!(played(&[2, 3, 4, 9], 0..0, None), [2, 3, 4, 9]);
        assert_eq!(played(&[2, 3, 4, 5, 6], 1..10, None), [10, 11, 12, 13, 14]);
        assert_eq!(played(&[2, 4], 2..3_600, None), [0; 0]);
        assert_eq!(played(&[2, 20], 2..25, Some(10)), [25]);
    }
}

#[test]
fn triggers_are_counted_over_a_bad_link() {
    for seed in 0..8 {
        let (mut mirror, mut fired) = (Mirror::new(2, [Link::bad(seed), Link::bad(!seed)], seed % 2 == 0), 0);
        let mut random = fastrand::Rng::with_seed(seed);
        for tick in 0..400 {
            if tick < 300 && random.u8(..8) == 0 {
                mirror.jump();
                fired += 1;
            }
            mirror.tick(tick, 0..2);
        }
        assert_eq!(mirror.jumps.len(), fired, "seed {seed}");
    }
}

#[test]
fn firings_wait_for_a_client_that_stalls_or_steps_seldom() {
    for step_every in [1, 8] {
        let Mirror { mut server, mut client, all, mut sender, mut receiver, .. } =
            Mirror::new(1, [Link::clean(0), Link::clean(0)], false);
        client.set_detail(all[0], Detail::UNSEEN.step_every(step_every)).unwrap();
        let (jump, mut snapshot) = (client.parameter::<Trigger>("jump").unwrap(), Snapshot::default());
        // The server's steps take no time, and the client takes none.
        for tick in 0..9 {
            server.set(all[0], jump, Trigger([2, 3, 4, 7].contains(&tick))).unwrap();
            sender
                .write(&server, tick, &all, |packet| _ = receiver.receive(packet, &mut client, Some).unwrap())
                .unwrap();
            sender.receive_acknowledgement(receiver.acknowledgement()).and(server.step(0.0)).unwrap();
        }
        client.snapshot(&mut snapshot);
        for _ in 0..2 {
            let mut seen = 0;
            for _ in 0..60 {
                let is_set = client.get(all[0], jump).unwrap().0;
                client.step(0.01).unwrap();
                seen += usize::from(is_set && client.stats().stepped > 0);
            }
            assert_eq!(client.restore(&snapshot).map(|()| seen).unwrap(), 4);
        }
    }
}

#[test]
fn trigger_that_waits_for_a_slow_step_is_one_firing() {
    let mut mirror = Mirror::new(1, [Link::clean(0), Link::clean(1)], false);
    mirror.server.set_detail(mirror.all[0], Detail::UNSEEN.step_every(8)).unwrap();
    for tick in 0..40 {
        if tick == 9 {
            mirror.jump();
        }
        mirror.tick(tick, 0..1);
    }
    assert_eq!(mirror.jumps, [9]);
}

#[test]
fn packet_that_is_minutes_late_sets_no_trigger() {
    let mut mirror = Mirror::new(2, [Link::clean(0), Link::clean(1)], false);
    (0..3).for_each(|tick| drop(mirror.tick(tick, 0..2)));
    mirror.jump();
    mirror.down.is_down = true;
    let late = mirror.tick(3, 0..2).remove(0);
    mirror.down.is_down = false;
    mirror.server.set_by_key(mirror.all[1], "speed", 9.0_f32).unwrap();
    mirror.tick(5_000, 0..2);
    mirror.down.send(5_001, &late);
    mirror.tick(5_001, 0..2);
    assert_eq!((mirror.agrees(), mirror.jumps), (true, vec![]));
}

#[test]
fn parameters_keep_to_a_budget() {
    let mut mirror = Mirror::new(130, [Link::clean(0), Link::clean(2)], false);
    mirror.sender.set_budget(Some(200)).and(mirror.sender.set_priorities(&[0.0; 129])).unwrap();
    let speed = mirror.client.parameter::<f32>("speed").unwrap();
    for tick in 0..200 {
        mirror.set_speeds(tick.min(100) as f32);
        assert!(bytes(&mirror.tick(tick, 0..130)) <= 200);
        let [first, last] =
            [0, 129].map(|row| mirror.client.get(mirror.all[row], speed).unwrap() - row as f32);
        assert!(tick > 60 || last == tick as f32, "tick {tick}");
        assert!(tick != 99 || first > 20.0);
    }
    assert!(mirror.agrees() && mirror.tick(200, 0..130).is_empty());
}
