//! Saved crowds.

#![no_main]

mod frozen;

use frozen::RIG;
use throng::{Crowd, Space};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut crowd = Crowd::new(&RIG);
    if crowd.load(bytes).is_ok() {
        let mut poses = RIG.pose_buffer(Space::Model, crowd.pose_count()).unwrap();
        [0.0, 0.4, -3.0].into_iter().for_each(|dt| crowd.update(dt, &mut poses).unwrap());
        assert!(poses.iter().all(|number| number.is_finite()));
        Crowd::new(&RIG).load(&crowd.save()).unwrap();
    }
});
