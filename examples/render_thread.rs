//! The next frame is computed while a render thread reads the last. Two buffers go round between them.

use std::sync::mpsc::sync_channel;

use throng::{Crowd, PoseBuffer, Space, mannequin};

const FRAMES: usize = 120;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let rig = mannequin::rig()?;
    let mut crowd = Crowd::new(&rig);
    crowd.spawn_many(2_000)?;
    let speed = crowd.parameter::<f32>("speed")?;
    crowd.set_all(speed, &[1.4; 2_000])?;

    let ((to_renderer, finished), (to_game, spare)) = (sync_channel::<PoseBuffer>(2), sync_channel(2));
    for _ in 0..2 {
        to_game.send(rig.pose_buffer(Space::Skinning, crowd.pose_count())?)?;
    }
    let renderer = std::thread::spawn(move || {
        let mut uploaded = Vec::new();
        let frames = finished.iter().map(|poses| {
            // A real renderer would copy to the GPU here.
            poses[..].clone_into(&mut uploaded);
            // After the last frame the game has gone, and wants nothing back.
            _ = to_game.send(poses);
        });
        frames.count()
    });
    for mut poses in spare.iter().take(FRAMES) {
        crowd.update(1.0 / 60.0, &mut poses)?;
        to_renderer.send(poses)?;
    }
    drop(to_renderer);
    println!("the render thread read {} frames", renderer.join().map_err(|_| "the render thread panicked")?);
    Ok(())
}
