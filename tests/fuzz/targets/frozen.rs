//! The frozen rig, for the targets that need one.

use std::sync::LazyLock;

use throng::Rig;

pub static RIG: LazyLock<Rig> =
    LazyLock::new(|| Rig::load(concat!(env!("CARGO_MANIFEST_DIR"), "/../frozen/rig.ron")).unwrap());
