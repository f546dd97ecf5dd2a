//! A server's app, and a client's that shows its crowd.

use bevy::prelude::*;
use bevy_throng::throng::EventKind;
use bevy_throng::throng::replication::{Receiver, Sender};
use bevy_throng::*;

use crate::apps::*;
use crate::log;

/// A connection that loses nothing, with a tick in each frame.
pub struct Link {
    rig: Handle<RigAsset>,
    sender: Sender,
    pub crowd: Entity,
    tick: u32,
}

impl Link {
    /// `rig` is the server's, and is added to the client.
    pub fn new(server: &mut App, rig: &Handle<RigAsset>, client: &mut App) -> Self {
        server.update();
        let (mut sender, own) = server.crowd(rig, |crowd| (Sender::new(crowd), crowd.rig().clone()));
        sender.send_world_transforms(true);
        let (shown, receiver) = (client.add_rig(&own), Receiver::new(&own, own.pose_hash(), 100).unwrap());
        Self { rig: rig.clone(), sender, crowd: client.spawn(ReplicatedCrowd::new(shown, receiver)), tick: 0 }
    }

    pub fn frame(&mut self, server: &mut App, client: &mut App) {
        server.update();
        self.tick += 1;
        let mut shown = client.world_mut().get_mut::<ReplicatedCrowd>(self.crowd).unwrap();
        server.crowd(&self.rig, |crowd| {
            let everyone: Vec<_> = crowd.characters().collect();
            self.sender.queue_events(crowd.events());
            self.sender
                .write(crowd, self.tick, &everyone, |packet| shown.receiver.receive(packet).unwrap())
                .unwrap();
        });
        self.sender.receive_acknowledgement(shown.receiver.acknowledgement()).unwrap();
        shown.tick = self.tick.into();
        client.update();
    }
}

fn members(app: &mut App) -> Vec<(throng::Character, Entity)> {
    let mut members = app.world_mut().query::<(&CrowdMember, Entity)>();
    let mut found: Vec<_> =
        members.iter(app.world()).map(|(member, entity)| (member.character(), entity)).collect();
    found.sort();
    found
}

#[test]
fn client_has_an_entity_for_each_character_with_its_place_events_and_riders() {
    let (mut server, mut client) = (server(), server());
    let rig = server.add_rig(&MANNEQUIN);
    let mut link = Link::new(&mut server, &rig, &mut client);
    let walker = |turn: f32| {
        (Character(rig.clone()), Speed(1.4), Transform::from_rotation(Quat::from_rotation_y(turn)))
    };
    let [leaver, jumper] = [1.0, 2.0].map(|turn| server.spawn(walker(turn)));
    link.frame(&mut server, &mut client);
    let (shown_leaver, shown_jumper) = (members(&mut client)[0].1, members(&mut client)[1].1);
    let hand = server.spawn((Socket::new("hand_left"), ChildOf(jumper)));
    let shown_hand = client.spawn((Socket::new("hand_left"), ChildOf(shown_jumper)));
    server.entity(jumper).insert(Jump);
    for frame in 0..60 {
        if frame == 20 {
            server.entity(leaver).despawn();
            server.spawn(walker(3.0));
        }
        link.frame(&mut server, &mut client);
        let (theirs, ours) = (members(&mut server), members(&mut client));
        assert_eq!(theirs.len(), ours.len());
        for ((character, entity), (shown_character, shown)) in theirs.into_iter().zip(ours) {
            assert_eq!(character, shown_character);
            assert_near(
                client.get::<Transform>(shown).translation,
                server.get::<Transform>(entity).translation,
            );
        }
        // Recipes are quantised on the way.
        let apart = client.get::<GlobalTransform>(shown_hand).translation()
            - server.get::<GlobalTransform>(hand).translation();
        assert!(apart.length() < 0.01, "{apart}");
    }
    assert!(!client.has::<Transform>(shown_leaver));
    assert!(client.heard(shown_jumper, EventKind::Marker).contains(&"land"));
    assert_eq!(client.heard(shown_jumper, EventKind::Marker), server.heard(jumper, EventKind::Marker));

    client.entity(link.crowd).despawn();
    client.update();
    assert!(
        members(&mut client).is_empty()
            && !client.has::<Transform>(shown_jumper)
            && !client.has::<Socket>(shown_hand)
    );
}

#[test]
fn receiver_of_another_rig_is_refused() {
    let mut client = server();
    let other = client.add_rig(&rig_of(r#"asset: "@mannequin", graph: "run""#));
    let receiver = Receiver::new(&MANNEQUIN, MANNEQUIN.pose_hash(), 10).unwrap();
    let crowd = client.spawn(ReplicatedCrowd::new(other, receiver));
    client.frames(3);
    assert!(!client.has::<ReplicatedCrowd>(crowd));
    assert_eq!(log::lines_with("was made from another rig").len(), 1);
}
