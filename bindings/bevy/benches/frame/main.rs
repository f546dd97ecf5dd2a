//! A whole app's CPU time for a frame, with the plugin and with Bevy's own animation.
//!
//!     cargo bench -- blend2 FILE WALK JOG SPRINT [CHARACTERS]
//!     cargo bench -- crowd [CHARACTERS [FRAMES]]

mod blend2;
mod crowd;
mod meter;
#[path = "../../tests/plugin/scenes.rs"]
mod scenes;

use bevy::prelude::Result;

fn main() -> Result {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let number = |given: Option<&&str>, default: usize| given.map_or(Ok(default), |text| text.parse());
    match arguments[..] {
        ["blend2", file, walk, jog, sprint, ref more @ ..] => {
            blend2::run(file.as_ref(), [walk, jog, sprint], number(more.first(), 10_000)?)
        }
        ["crowd", ref more @ ..] => crowd::run(number(more.first(), 100_000)?, number(more.get(1), 3_000)?),
        _ => Err("usage: blend2 FILE WALK JOG SPRINT [CHARACTERS], or crowd [CHARACTERS [FRAMES]]".into()),
    }
}
