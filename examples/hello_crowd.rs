//! Ten thousand characters, each at its own speed, posed for a second.

use throng::{Crowd, NodeId, Space, mannequin};

fn main() -> throng::Result<()> {
    let rig = mannequin::rig()?;
    let mut crowd = Crowd::new(&rig);
    let speed = crowd.parameter::<f32>("speed")?;
    for (index, character) in crowd.spawn_many(10_000)?.into_iter().enumerate() {
        crowd.set(character, speed, (index % 40) as f32 / 10.0)?;
        // Out of step with its neighbours.
        crowd.seek(character, NodeId::BASE, index as f64 * 0.37)?;
    }

    let footstep = crowd.event_key("footstep")?;
    let mut poses = rig.pose_buffer(Space::Skinning, crowd.pose_count())?;
    let mut footsteps = 0;
    for _ in 0..60 {
        crowd.update(1.0 / 60.0, &mut poses)?;
        footsteps += crowd.events_of(footstep).count();
    }
    println!(
        "{footsteps} footsteps; {} MB of matrices a frame, ready to upload",
        size_of_val(&poses[..]) >> 20
    );
    Ok(())
}
