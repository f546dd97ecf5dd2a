//! A throw that winds up, holds in a loop region for as long as a button is down, and then plays out.

use throng::def::{Layer, OneShot};
use throng::{Crowd, Trigger, mannequin};

const FPS: u32 = 30;

fn main() -> throng::Result<()> {
    let throw = Layer::new("throw", OneShot::new("throw", "throw").fade_in(0.1).fade_out(0.2));
    let rig = mannequin::clips_def().graph("idle").layer(throw).build_on(&mannequin::asset())?;
    for held_seconds in [0, 2] {
        println!("held for {held_seconds} s");
        let mut crowd = Crowd::new(&rig);
        let thrower = crowd.spawn()?;
        crowd.set_by_key(thrower, "throw", Trigger(true))?;
        for frame in 0..4 * FPS {
            if frame == held_seconds * FPS + 1 {
                crowd.release(thrower)?;
            }
            crowd.step(1.0 / f64::from(FPS))?;
            for event in crowd.events().iter().filter(|event| crowd.event_name(event.key) != "idle") {
                println!(
                    "  {:.2} s  {:?} {}",
                    frame as f32 / FPS as f32 + event.time,
                    event.kind,
                    crowd.event_name(event.key)
                );
            }
        }
    }
    Ok(())
}
