//! Pose packets and parameter packets.

#![no_main]

mod frozen;

use frozen::RIG;
use throng::replication::{ParameterReceiver, Receiver};
use throng::{Crowd, Space};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut receiver = Receiver::new(&RIG, RIG.pose_hash(), 8).unwrap();
    receiver.event_key("step");
    if receiver.receive(bytes).is_ok() {
        receiver.pose(0.5, &mut RIG.pose_buffer(Space::Model, 8).unwrap()).unwrap();
    }
    let mut crowd = Crowd::new(&RIG);
    crowd.spawn_many(4).unwrap();
    if ParameterReceiver::new(&crowd, crowd.schema_hash(), 8)
        .unwrap()
        .receive(bytes, &mut crowd, Some)
        .is_ok()
    {
        crowd.step(0.1).unwrap();
    }
});
