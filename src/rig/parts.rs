//! What a compiled rig holds, as the rest of the crate sees it.

use std::sync::OnceLock;

use super::bounds::Boxes;
use super::measures::Measures;
use super::mesh_rules::ShownBy;
use crate::asset::{Curve, Image, Mesh, Skeleton, Skin};
use crate::base::error::{Result, ensure};
use crate::base::tag::Tag;
use crate::clip::ClipInfo;
use crate::def::RigDef;
use crate::graph::schema::{Field, Schema};
use crate::graph::{Graph, MaskInfo};
use crate::humanoid::Humanoid;
use crate::pose::PoseTables;
use crate::recipe::Wire;

pub(crate) struct Parts {
    /// Searched for when a name is first found to be no joint's own.
    pub humanoid: OnceLock<Option<Humanoid>>,
    /// With every clip listed and every marker in place.
    pub def: RigDef,
    pub skeleton: Skeleton,
    pub skins: Vec<Skin>,
    pub meshes: Vec<Mesh>,
    /// By mesh: who shows it, and the curve of each of its morph targets.
    pub shown_by: Vec<ShownBy>,
    pub morph_curves: Vec<Vec<usize>>,
    pub images: Vec<Image>,
    pub measures: Measures,
    pub(super) boxes_without_repeats: Boxes,
    pub curves: Vec<Curve>,
    /// By [`ClipId`](crate::ClipId).
    pub clips: Vec<ClipInfo>,
    pub masks: Vec<MaskInfo>,
    pub tables: PoseTables,
    pub wire: Wire,
    pub graph: Graph,
    pub schema: Schema,
    pub pose_hash: u64,
    /// Of its clips' and masks' ids.
    pub pose_tag: Tag,
    pub warnings: Vec<String>,
    /// The path to the field that each is about.
    #[cfg_attr(not(feature = "rig-file"), expect(dead_code, reason = "only a file has lines"))]
    pub warning_places: Vec<String>,
}

impl Parts {
    pub fn check_mesh(&self, mesh: usize) -> Result<()> {
        let count = self.meshes.len();
        ensure!(mesh < count, Invalid, "there is no mesh {mesh}; the rig has {count}");
        Ok(())
    }

    /// Whether a character shows a mesh, given a way to read its parameters.
    pub fn shows_mesh(&self, mesh: usize, read: impl Fn(Field) -> u32) -> bool {
        match &self.shown_by[mesh] {
            ShownBy::Choosers { rule, values } => values.contains(&read(self.graph.mesh_choices[rule])),
            shown_by => *shown_by == ShownBy::Everyone,
        }
    }

    #[cfg(feature = "export")]
    pub fn shows_mesh_by_default(&self, mesh: usize) -> bool {
        self.shows_mesh(mesh, |field| self.schema.default_of(field))
    }
}
