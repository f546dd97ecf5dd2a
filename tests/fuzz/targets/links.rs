//! Not a target: links of poses and of parameters that have run for a while, the same each time.

use throng::replication::{ParameterReceiver, ParameterSender, Receiver, Sender};
use throng::{Crowd, Space, Trigger};

use crate::frozen::RIG;

pub const TICKS: u32 = 4;
const ROWS: usize = 4;

pub struct Links {
    server: Crowd,
    client: Crowd,
    poses: (Sender, Receiver),
    parameters: (ParameterSender, ParameterReceiver),
}

/// What one tick gave.
pub struct Traffic {
    pub packets: Vec<Vec<u8>>,
    pub poses: Vec<u32>,
}

impl Links {
    pub fn after(ticks: u32) -> Self {
        let [mut server, client] = [(); 2].map(|()| {
            let mut crowd = Crowd::new(&RIG);
            crowd.keep_world_transforms();
            crowd.spawn_many(ROWS).and(crowd.round_world_transforms(0.01)).unwrap();
            crowd
        });
        let mut poses = (Sender::new(&mut server), Receiver::new(&RIG, RIG.pose_hash(), 2 * ROWS).unwrap());
        let receiver = ParameterReceiver::new(&client, client.schema_hash(), 2 * ROWS).unwrap();
        let mut parameters = (ParameterSender::new(&server).unwrap(), receiver);
        poses.0.set_session(1).and(parameters.0.set_session(2)).and(poses.0.send_reliably("step")).unwrap();
        poses.0.send_world_transforms(true);
        poses.1.event_key("step");
        let mut links = Self { server, client, poses, parameters };
        (0..ticks).for_each(|tick| _ = links.tick(tick));
        links
    }

    pub fn acknowledgements(&mut self) -> [Vec<u8>; 2] {
        [self.poses.1.acknowledgement(), self.parameters.1.acknowledgement()].map(<[u8]>::to_vec)
    }

    /// Gives bytes to every end. Returns whether any took them.
    pub fn offer(&mut self, bytes: &[u8]) -> bool {
        self.poses.0.receive_acknowledgement(bytes).is_ok()
            | self.parameters.0.receive_acknowledgement(bytes).is_ok()
            | self.poses.1.receive(bytes).is_ok()
            | self.parameters.1.receive(bytes, &mut self.client, Some).is_ok()
    }

    pub fn tick(&mut self, tick: u32) -> Traffic {
        // After a forgery, either end may have reason to refuse what the other says.
        self.acknowledgements().iter().for_each(|bytes| _ = self.offer(bytes));
        let (server, mut packets) = (&mut self.server, Vec::new());
        if tick == TICKS {
            server.despawn(server.character(ROWS - 1).unwrap()).unwrap();
        }
        let all: Vec<_> = server.characters().collect();
        server.set_by_key(all[0], "stance", tick as i32 % 3).unwrap();
        server
            .set_by_key(all[1], "fire", Trigger(true))
            .and(server.set_by_key(all[2], "speed", 1.0_f32))
            .unwrap();
        self.parameters.0.write(server, tick, &all, |packet| packets.push(packet.to_vec())).unwrap();
        server.step(0.3).and(self.client.step(0.3)).unwrap();
        self.poses.0.queue_events(server.events());
        self.poses.0.write(server, tick, &all, |packet| packets.push(packet.to_vec())).unwrap();
        packets.iter().for_each(|packet| _ = self.offer(packet));

        let (receiver, mut poses) = (&mut self.poses.1, RIG.pose_buffer(Space::World, 2 * ROWS).unwrap());
        receiver.pose(f64::from(tick) - 0.5, &mut poses).unwrap();
        let ticks = receiver.drain_due_events(f64::MAX).map(|(tick, _)| tick);
        Traffic { packets, poses: poses.iter().map(|number| number.to_bits()).chain(ticks).collect() }
    }
}
