//! Rigs from the host's own store of files.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde_json::json;
use throng::*;

use crate::common::*;
use crate::flag;

struct Archive(BTreeMap<PathBuf, Vec<u8>>);

impl Files for Archive {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(path).cloned().ok_or_else(|| io::Error::other("it is not in the archive"))
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        self.0.keys().filter(|path| path.parent() == Some(folder)).cloned().collect()
    }
}

fn archive(files: &[(&str, &[u8])]) -> Archive {
    Archive(files.iter().map(|(path, bytes)| (path.into(), bytes.to_vec())).collect())
}

fn flag_with_image(uri: &str) -> Vec<u8> {
    let mut gltf = flag::gltf();
    gltf["images"][0]["uri"] = json!(uri);
    gltf.to_string().into()
}

#[test]
fn every_file_that_a_rig_names_comes_from_the_host_as_from_the_disk() {
    let files = archive(&[
        (
            "rigs/top.ron",
            br#"(version: 1, extends: "..\\base.ron", marker_file: "./marks.ron", graph: "more")"#,
        ),
        ("rigs/marks.ron", b"(version: 1)"),
        ("base.ron", br#"(version: 1, asset: "art/flag.gltf", clip_sets: [(file: "rigs/../clips/")])"#),
        ("art/flag.gltf", &flag_with_image("maps/a%20flag.png")),
        ("art/maps/a flag.png", &flag::png()),
        ("clips/more.gltf", flag::gltf().to_string().as_bytes()),
        ("clips/notes.txt", b"not a clip"),
    ]);
    let folder = tempfile::tempdir().unwrap();
    for (path, bytes) in &files.0 {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, bytes)).unwrap();
    }
    for path in ["rigs/top.ron", "art/flag.gltf"] {
        let (rig, wanted) =
            (Rig::load_from(&files, path).unwrap(), Rig::load(folder.path().join(path)).unwrap());
        assert_eq!(
            (rig.pose_hash(), rig.meshes(), rig.images().len()),
            (wanted.pose_hash(), wanted.meshes(), 1)
        );
    }
}

#[test]
fn host_is_never_passed_over_for_the_disk() {
    let folder = tempfile::tempdir().unwrap();
    let base = folder.path().join("base.ron");
    std::fs::write(&base, r#"(version: 1, asset: "@mannequin")"#).unwrap();
    assert!(Rig::load(&base).is_ok());
    let files = archive(&[("top.ron", format!("(version: 1,\nextends: {base:?})").as_bytes())]);
    assert_refused(
        Rig::load_from(&files, "top.ron"),
        ErrorKind::Io,
        &["top.ron:2:", "it is not in the archive"],
    );
}

#[test]
fn hosts_files_keep_the_rules_of_rings_and_folders() {
    let files = archive(&[
        ("ring.ron", br#"(version: 1, extends: "other/../ring.ron")"#),
        ("flag.gltf", &flag_with_image("../flag.png")),
        ("art/flag.gltf", &flag_with_image("maps/../../flag.png")),
        ("flag.png", &flag::png()),
        ("../flag.png", &flag::png()),
    ]);
    assert_refused(Rig::load_from(&files, "ring.ron"), ErrorKind::Invalid, &["in a ring"]);
    for path in ["flag.gltf", "art/flag.gltf"] {
        let rig = Rig::load_from(&files, path).unwrap();
        assert!(
            rig.images().is_empty() && rig.warnings()[0].contains("outside the asset's folder"),
            "{path}"
        );
    }
}

#[test]
fn asset_and_its_image_come_from_the_host() {
    let files = archive(&[("art/flag.gltf", &flag_with_image("flag.png")), ("art/flag.png", &flag::png())]);
    let load = |path| Asset::load_from(&files, path, &ImportOptions::default());
    assert_eq!(load("art/flag.gltf").unwrap().images[0].bytes(), flag::png());
    let message = load("art/other.gltf").unwrap_err().to_string();
    assert!(message.contains("art/other.gltf") && message.contains("not in the archive"), "{message}");
}
