//! Marker files.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::document::{Document, VERSION, write};
use super::origins::{Origin, Origins};
use crate::base::error::Result;
use crate::base::store::Store;
use crate::def::{ClipDef, MarkerTrack, RigDef};

/// The file that a definition's `marker_file` names: marker tracks, kept apart so that a tool can rewrite them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct MarkerFile {
    version: Option<u32>,
    /// Each clip's tracks, by the clip's name in the rig.
    #[serde(default)]
    pub clips: BTreeMap<String, Vec<MarkerTrack>>,
}

impl MarkerFile {
    /// Reads a marker file, in RON or JSON.
    ///
    /// # Errors
    /// Fails if the file cannot be read or parsed.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Document::read(Store::Disk, path.as_ref())?.parse(|file: &Self| file.version)
    }

    /// Writes a marker file, whole or not at all: JSON if the name ends in `.json`, otherwise RON.
    ///
    /// # Errors
    /// Fails if the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write(path.as_ref(), &Self { version: Some(VERSION), clips: self.clips.clone() })
    }

    /// Moves the tracks of a marker file into the definition's clips.
    pub(super) fn merge_into(document: Document, def: &mut RigDef, origins: &mut Origins) -> Result<()> {
        let document = Arc::new(document);
        let origin = |place: String| Origin { document: Some(document.clone()), place };
        for (name, tracks) in document.parse(|file: &Self| file.version)?.clips {
            let listed = def.clips.iter().position(|clip| clip.name == name);
            let index = listed.unwrap_or(def.clips.len());
            if listed.is_none() {
                def.clips.push(ClipDef::new(&name));
                origins.insert(format!("clips[{index}].name"), origin(format!("clips.{name}")));
            }
            let own = &mut def.clips[index].tracks;
            for (number, track) in tracks.into_iter().enumerate() {
                let place = format!("clips[{index}].tracks[{}]", own.len());
                origins.insert(place, origin(format!("clips.{name}[{number}]")));
                own.push(track);
            }
        }
        Ok(())
    }
}
