//! The tutorial, followed step by step with the files that it names.

#[path = "../common/mod.rs"]
mod common;

use std::path::Path;
use std::process::Command;

use throng::Asset;

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");
const PROGRAM: &str = include_str!("program.rs");

mod program {
    include!("program.rs");

    pub fn run() -> throng::Result<()> {
        main()
    }
}

/// Each block of code in a language, after the text that leads up to it.
fn blocks(language: &str) -> Vec<(&'static str, &'static str)> {
    let parts: Vec<_> = TUTORIAL.split("```").collect();
    let pairs = parts.chunks_exact(2);
    pairs.filter_map(|pair| Some((pair[0], pair[1].strip_prefix(language)?.strip_prefix('\n')?))).collect()
}

#[test]
fn its_program_is_the_one_that_is_run_here() {
    assert_eq!(blocks("rust").iter().map(|(_, code)| *code).collect::<Vec<_>>(), [PROGRAM]);
}

#[test]
fn its_rigs_commands_and_program_make_the_files_that_it_says() {
    let Some(assets) = common::real("") else { return };
    let assets = assets.canonicalize().unwrap();
    let folder = tempfile::tempdir().unwrap();
    // The program names its files as a reader's would. No other test here uses the working directory.
    std::env::set_current_dir(&folder).unwrap();
    std::fs::copy(assets.join("characters/valid-avatar.glb"), "avatar.glb").unwrap();
    for name in ["AnimationLibrary_Godot_Standard.gltf", "AnimationLibrary_Godot_Standard.bin"] {
        std::fs::copy(assets.join("gltf").join(name), name).unwrap();
    }

    for (text, rig) in blocks("ron") {
        let name = text.rsplit("Save this as `").next().unwrap().split('`').next().unwrap();
        std::fs::write(name, rig).unwrap();
    }
    for line in blocks("sh").iter().flat_map(|(_, commands)| commands.lines()) {
        let Some(arguments) = line.strip_prefix("throng ") else { continue };
        let output = Command::new(env!("CARGO_BIN_EXE_throng")).args(arguments.split(' ')).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    }
    program::run().unwrap();

    for made in ["first.png", "walkers.png", "hiker.throng"] {
        assert!(Path::new(made).is_file(), "{made}");
    }
    let hikers = Asset::load("hikers.glb").unwrap();
    let count = hikers.skeleton.joints().iter().filter(|joint| joint.name.starts_with("character ")).count();
    assert_eq!((count, hikers.clips.len()), (50, 1));
}
