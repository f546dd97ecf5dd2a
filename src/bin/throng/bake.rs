//! `throng bake`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

use throng::BakedMeshes;
use throng::def::RigDef;

use crate::input::Input;
use crate::{inspect, output};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The file to write; by default FILE with the extension .throng.
    #[arg(long, short)]
    output: Option<PathBuf>,
    /// Leave the images out, for an engine that loads its own.
    #[arg(long)]
    no_images: bool,
    /// Leave the meshes and their images out, as for a server.
    #[arg(long)]
    no_meshes: bool,
    /// Print one JSON object.
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let source = arguments.input.file.as_ref();
    let path = arguments
        .output
        .clone()
        .unwrap_or_else(|| source.map_or("mannequin".into(), PathBuf::clone).with_extension("throng"));
    let is_source = arguments.input.is_at(&path);
    // Through a link, it is the file at the far end that could be lost.
    let real = path.canonicalize().unwrap_or_else(|_| path.clone());
    let extension =
        real.extension().map(|extension| extension.to_string_lossy().to_lowercase()).unwrap_or_default();
    let is_named_like_one = ["gltf", "glb", "fbx", "bvh", "ron", "json"].contains(&&*extension);
    ensure!(
        extension == "throng" || !(is_source || is_named_like_one),
        "{} could be a source; choose an --output that ends in .throng",
        path.display()
    );
    output::check_writable(&path)?;
    let rig = arguments.input.rig(|_| Ok(RigDef::new()))?;
    let baked = rig.to_baked_with(match arguments {
        Arguments { no_meshes: true, .. } => BakedMeshes::WithoutMeshes,
        Arguments { no_images: true, .. } => BakedMeshes::WithoutImages,
        _ => BakedMeshes::WithImages,
    });
    output::write_file(&path, |file| Ok(file.write_all(&baked)?))?;
    let bytes = baked.len();
    if arguments.json {
        let (hash, clips) = (format!("{:016x}", rig.pose_hash()), inspect::clips_json(&rig));
        return output::print_json(
            &json!({"file": path.to_string_lossy(), "bytes": bytes, "pose_hash": hash, "clips": clips}),
        );
    }
    let saved = format!("saved {} ({:.1} KB)", path.display(), bytes as f64 / 1e3);
    output::print(
        [inspect::clips_title(&rig)]
            .into_iter()
            .chain(output::table("  ", &inspect::clip_rows(&rig)))
            .chain([saved]),
    )
}
