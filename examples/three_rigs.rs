//! One piece of game code drives three differently shaped graphs. It sets `speed`, and knows nothing else.

use throng::def::{Mixer1d, Node, SyncMode};
use throng::{Crowd, Rig, Task, mannequin};

fn drive(rig: &Rig) -> throng::Result<()> {
    let mut crowd = Crowd::new(rig);
    crowd.keep_world_transforms();
    let character = crowd.spawn()?;
    let speed = crowd.parameter::<f32>("speed")?;
    for wanted in [0.0, 1.4, 3.0] {
        crowd.set(character, speed, wanted)?;
        crowd.step(2.0)?;
        let mut clips = Vec::new();
        for task in crowd.recipe(character)? {
            if let Task::Sample { clip, weight: weight @ 0.005.., .. } = task {
                clips.push(format!("{} {weight:.2}", rig.clip(clip)?.name()));
            }
        }
        println!(
            "  speed {wanted:.1}: at {:5.2} m, playing {}",
            crowd.world(character)?.translation[2],
            clips.join(", ")
        );
    }
    Ok(())
}

fn main() -> throng::Result<()> {
    let asset = mannequin::asset();
    let gaits = Mixer1d::new()
        .parameter("speed")
        .sync(SyncMode::Markers)
        .child(0.0, "idle")
        .child(1.4, "walk")
        .child(4.0, "run");
    for (title, def) in [
        ("a lone clip", mannequin::clips_def().graph(Node::from("walk"))),
        ("a 1D mixer", mannequin::clips_def().graph(gaits)),
        ("a machine over a 1D mixer of 2D mixers", mannequin::def()),
    ] {
        println!("{title}");
        drive(&def.build_on(&asset)?)?;
    }
    Ok(())
}
