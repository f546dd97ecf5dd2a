//! Baked rigs, and with them the compiler of graphs.

#![no_main]

use throng::{Crowd, Rig, Skinner, Space};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(rig) = Rig::from_baked(bytes) {
        let mut crowd = Crowd::new(&rig);
        crowd.spawn().unwrap();
        for space in [Space::Local, Space::Skinning] {
            crowd.update(0.7, &mut rig.pose_buffer(space, 1).unwrap()).unwrap();
        }
        let (mut skinner, pose) = (Skinner::new(&rig), rig.pose_buffer(Space::Skinning, 1).unwrap());
        for (index, mesh) in rig.meshes().iter().enumerate() {
            skinner.skin(index, &pose, &[], &mut vec![Default::default(); mesh.vertices.len()]).unwrap();
        }
    }
});
