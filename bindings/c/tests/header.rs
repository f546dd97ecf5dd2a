//! Makes the header with cbindgen, and checks that the committed one is the same.

use std::fs;
use std::path::Path;

/// The opaque handles that other crates define.
const HANDLES: &str = "
    /// Characters that share a rig, each with its own parameters, states and clocks.
    pub struct Crowd;
    /// Poses recipes, with no graph and no state.
    pub struct Evaluator;
    /// A few joints of a rig.
    pub struct JointSet;
    /// A list of valid recipes for one rig.
    pub struct Recipes;
    /// A copy of a crowd's state in memory.
    pub struct Snapshot;
    /// Writes a crowd's poses into packets.
    pub struct Sender;
    /// Characters as they stood at one tick, encoded once for many senders.
    pub struct Capture;
    /// Holds the recipes that packets bring, and poses them.
    pub struct Receiver;
    /// Writes a crowd's parameters into packets.
    pub struct ParameterSender;
    /// Writes the parameters that packets bring into a crowd.
    pub struct ParameterReceiver;
    /// Morphs and skins a rig's meshes on the CPU.
    pub struct Skinner;
    /// Keeps what a crowd did, to be written as a file.
    pub struct Recorder;
    /// A skeleton, clips and meshes that are being put together from arrays.
    pub struct Asset;
";

/// cbindgen would give each `In<T>` and `Out<T>` a typedef of its own, so it is shown the pointers that they are.
fn with_plain_pointers(source: &str) -> String {
    [(": In<", ": *const "), (": Out<", ": *mut ")].iter().fold(
        source.replace("In<In<c_char>>", "*const *const c_char"),
        |source, (wrapper, plain)| {
            let mut parts = source.split(wrapper);
            let start = parts.next().unwrap().to_owned();
            parts.fold(start, |text, part| text + plain + &part.replacen('>', "", 1))
        },
    )
}

#[test]
fn header_is_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = [
        "status",
        "pointers",
        "execution",
        "output",
        "rig",
        "crowd",
        "parameters",
        "control",
        "detail",
        "ground",
        "recipes",
        "sockets",
        "rollback",
        "packets",
        "sender",
        "receiver",
        "parameter_packets",
        "meshes",
        "export",
        "asset",
    ];
    assert_eq!(fs::read_dir(folder.join("src")).unwrap().count(), files.len() + 1, "list the new file here");
    let paths = ["formats", "records"]
        .map(|file| folder.join(format!("../flat/src/{file}.rs")))
        .into_iter()
        .chain(files.map(|file| folder.join(format!("src/{file}.rs"))));
    let source: String = paths
        .map(|path| with_plain_pointers(&fs::read_to_string(path).unwrap()).replace("//!", "//"))
        .collect();
    let combined = Path::new(env!("CARGO_TARGET_TMPDIR")).join("header.rs");
    fs::write(&combined, source + HANDLES).unwrap();

    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let mut bytes = Vec::new();
    cbindgen::Builder::new().with_config(config).with_src(combined).generate().unwrap().write(&mut bytes);
    let made = String::from_utf8(bytes).unwrap().replace("#define Throng", "#define THRONG_");

    let header = folder.join("include/throng.h");
    if std::env::var_os("THRONG_WRITE_HEADER").is_some() {
        fs::write(&header, &made).unwrap();
    }
    assert!(
        fs::read_to_string(header).unwrap() == made,
        "run `THRONG_WRITE_HEADER=1 cargo test -p throng-c`"
    );
}
