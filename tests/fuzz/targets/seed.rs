//! Not a target: it writes a first corpus for the others, under `corpus/`.

#[path = "../../common/fbx_text.rs"]
mod fbx_text;
mod frozen;
mod links;

use frozen::RIG;
use throng::replication::{ParameterSender, Sender};
use throng::{Crowd, Trigger};

const BVH: &str = "HIERARCHY
ROOT hip { OFFSET 0 1 0 CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
JOINT knee { OFFSET 0 -.5 0 CHANNELS 3 Yrotation Xrotation Zrotation End Site { OFFSET 0 -.5 0 } } }
MOTION
Frames: 2
Frame Time: 0.04
0 1 0 0 0 0 0 0 0
0 1 1 10 20 30 5 45 -5
";

fn keep(target: &str, name: u32, bytes: &[u8]) {
    let folder = format!("{}/corpus/{target}", env!("CARGO_MANIFEST_DIR"));
    std::fs::create_dir_all(&folder)
        .and_then(|()| std::fs::write(format!("{folder}/{name}"), bytes))
        .unwrap();
}

fn main() -> throng::Result<()> {
    keep("baked", 0, &RIG.to_baked());
    keep("baked", 1, include_bytes!("../../frozen/version-2/arm.throng"));
    keep("asset", 0, include_bytes!("../../frozen/figure.gltf"));
    keep("asset", 1, BVH.as_bytes());
    let fbx = fbx_text::sample();
    keep("fbx", 0, fbx.as_bytes());
    for (text, name) in [BVH, &fbx, include_str!("../../frozen/figure.gltf")].into_iter().zip(0..) {
        keep("retarget", name, [text, text].join("\n=====\n").as_bytes());
    }
    keep("packet", 200, include_bytes!("../../frozen/version-1/poses.packet"));
    keep("packet", 201, include_bytes!("../../frozen/version-1/parameters.packet"));
    let mut links = links::Links::after(links::TICKS);
    let (acknowledgements, next) = (links.acknowledgements(), links.tick(links::TICKS));
    assert!(!next.poses.is_empty());
    (0..)
        .zip(acknowledgements.iter().chain(&next.packets))
        .for_each(|(name, bytes)| keep("link", name, bytes));
    let mut crowd = Crowd::new(&RIG);
    crowd.keep_world_transforms();
    let characters = crowd.spawn_many(2)?;
    let (mut poses, mut parameters) = (Sender::new(&mut crowd), ParameterSender::new(&crowd)?);
    for tick in 0..12 {
        crowd.set_by_key(characters[0], "stance", tick as i32 % 3)?;
        crowd.set_by_key(characters[1], ["act", "fire"][tick as usize % 2], Trigger(true))?;
        parameters.write(&crowd, tick, &characters, |packet| keep("packet", 100 + tick, packet))?;
        crowd.step(0.03 * f64::from(tick))?;
        poses.send_world_transforms(tick % 2 == 0);
        poses.queue_events(crowd.events());
        poses.write(&crowd, tick, &characters, |packet| keep("packet", tick, packet))?;
        keep("save", tick, &crowd.save());
    }
    Ok(())
}
