//! Links, pipes, full devices and limits on memory.

#![cfg(target_os = "linux")]

use std::fs::File;
use std::os::unix::fs::{FileTypeExt, symlink};
use std::path::Path;
use std::process::Command;

use throng::{Crowd, ErrorKind, Execution, Rig, Snapshot, mannequin};

const QUICK_BENCH: [&str; 7] = ["bench", "--workload", "single", "--characters", "8", "--frames", "1"];

fn throng(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
    command.current_dir(folder);
    command
}

#[test]
fn output_goes_through_links_to_files_that_need_not_exist() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    std::fs::create_dir(path("deep")).unwrap();
    std::fs::write(path("source.gltf"), "precious").unwrap();
    let links = [
        ("first", "deep/second.throng"),
        ("deep/second", "../real.throng"),
        ("ring", "ring.throng"),
        ("trap", "source.gltf"),
    ];
    links.iter().for_each(|(link, target)| symlink(target, path(&format!("{link}.throng"))).unwrap());

    let bake = |name: &str| throng(folder.path()).args(["bake", "-o", name]).output().unwrap();
    assert!(bake("first.throng").status.success() && Rig::load(path("real.throng")).is_ok());
    std::fs::write(path("real.throng"), "").unwrap();
    mannequin::rig().unwrap().bake(path("first.throng")).unwrap();
    assert!(path("first.throng").is_symlink() && Rig::load(path("real.throng")).is_ok());
    assert!(String::from_utf8_lossy(&bake("ring.throng").stderr).contains("ring of symbolic links"));
    assert!(
        !bake("trap.throng").status.success() && std::fs::read(path("source.gltf")).unwrap() == b"precious"
    );
}

#[test]
fn output_goes_into_a_pipe_and_leaves_it_one() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = std::thread::spawn({
        let pipe = pipe.clone();
        || std::fs::read_to_string(pipe).unwrap()
    });
    assert!(
        throng(folder.path()).args(QUICK_BENCH).args(["--csv", "pipe"]).output().unwrap().status.success()
    );
    assert!(pipe.metadata().unwrap().file_type().is_fifo());
    assert!(reader.join().unwrap().starts_with("workload,characters"));
}

#[test]
fn output_that_cannot_be_written_fails_before_any_work() {
    // The input is missing too, so the message shows which was looked at first.
    let folder = tempfile::tempdir().unwrap();
    for arguments in [
        "bench no.glb --workload single --csv no/a.csv",
        "render no.glb -o no/a.png",
        "bake no.glb -o no/a.throng",
    ] {
        let said = throng(folder.path()).args(arguments.split(' ')).output().unwrap().stderr;
        assert!(String::from_utf8_lossy(&said).contains("no/a."), "{}", String::from_utf8_lossy(&said));
    }
}

#[test]
fn full_standard_error_is_no_panic() {
    let folder = tempfile::tempdir().unwrap();
    let miscounted = "HIERARCHY\nROOT a { CHANNELS 1 Xposition }\nMOTION\nFrames: 1\nFrame Time: 1\n0\n1\n";
    std::fs::write(folder.path().join("a.bvh"), miscounted).unwrap();
    for (file, code) in [("a.bvh", 0), ("missing.bvh", 1)] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        let done =
            throng(folder.path()).args(["pose", file, "--clip-index", "0"]).stderr(full).output().unwrap();
        assert_eq!(done.status.code(), Some(code));
    }
}

#[test]
fn running_out_of_memory_is_an_error() {
    const NAME: &str = "running_out_of_memory_is_an_error";
    if std::env::var_os(NAME).is_none() {
        // The limit is for a process, so the test runs again in one of its own.
        let mut limited = Command::new("sh");
        limited.args(["-c", "ulimit -v 400000 && exec \"$@\"", "sh"]).arg(std::env::current_exe().unwrap());
        let done =
            limited.args(["--exact", NAME]).env(NAME, "1").env("MALLOC_ARENA_MAX", "1").output().unwrap();
        let said = String::from_utf8_lossy(&done.stdout);
        return assert!(
            done.status.success() && said.contains("1 passed"),
            "{said} {}",
            String::from_utf8_lossy(&done.stderr)
        );
    }
    let mut crowd = Crowd::new(&mannequin::rig().unwrap());
    crowd.set_execution(Execution::default().threads(1).unwrap());
    crowd.spawn_many(150_000).unwrap();
    let (saved, mut snapshot) = (crowd.try_save().unwrap(), Snapshot::default());
    let spawned = std::iter::repeat_with(|| crowd.spawn()).find_map(Result::err);
    let (count, some) = (crowd.len(), crowd.characters().take(400_000).collect::<Vec<_>>());
    let refusals = [
        spawned,
        crowd.try_snapshot(&mut snapshot).err(),
        crowd.snapshot_characters(&some, &mut snapshot).err(),
        crowd.try_save().err(),
        crowd.save_characters(&some).err(),
        crowd.load(&saved).err(),
        crowd.load_characters(&saved).err(),
    ];
    for refusal in refusals.map(Option::unwrap) {
        assert!(refusal.kind() == ErrorKind::Limit && refusal.to_string().contains("no memory"), "{refusal}");
    }
    assert_eq!(crowd.len(), count);
}
