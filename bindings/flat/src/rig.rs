//! A rig whose clips, masks, layers, states and nodes go by their positions in its lists.

use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use throng::{ClipId, LayerId, MaskId, NodeId, StateId};

use crate::records::{NO_CHANGE, NO_STATE, REST};
use crate::{Result, numbered};

/// A [`throng::Rig`]. A clone shares it.
#[derive(Clone, Debug)]
pub struct Rig(Arc<Ids>);

#[derive(Debug)]
struct Ids {
    rig: throng::Rig,
    clips: Vec<ClipId>,
    masks: Vec<MaskId>,
    layers: Vec<LayerId>,
    states: Vec<StateId>,
    nodes: Vec<NodeId>,
}

impl From<throng::Rig> for Rig {
    fn from(rig: throng::Rig) -> Self {
        Self(Arc::new(Ids {
            clips: rig.clips().map(|(id, _)| id).collect(),
            masks: rig.masks().map(|(id, _)| id).collect(),
            layers: rig.layers().map(|(id, _)| id).collect(),
            states: rig.states().map(|(id, ..)| id).collect(),
            nodes: rig.nodes().map(|(id, _)| id).collect(),
            rig: rig.clone(),
        }))
    }
}

impl Deref for Rig {
    type Target = throng::Rig;

    fn deref(&self) -> &throng::Rig {
        &self.0.rig
    }
}

/// The built-in character's clips and graph, on the humanoid in an asset's file.
pub fn mannequin_on(body: &Path) -> throng::Result<throng::Rig> {
    throng::mannequin::build_on(&throng::mannequin::def(), &throng::Asset::load(body)?)
}

impl Rig {
    /// A clip by number, or [`REST`] or [`NO_CHANGE`].
    #[inline]
    pub fn clip_id(&self, number: u32) -> Result<ClipId> {
        match number {
            REST => Ok(ClipId::REST),
            NO_CHANGE => Ok(ClipId::NO_CHANGE),
            _ => numbered(&self.0.clips, number, "clip").copied(),
        }
    }

    /// Undoes [`Rig::clip_id`].
    pub fn clip_number(&self, clip: ClipId) -> u32 {
        let built_in = if clip == ClipId::NO_CHANGE { NO_CHANGE } else { REST };
        self.0.clips.binary_search(&clip).map_or(built_in, |number| number as u32)
    }

    /// A mask by number.
    pub fn mask_id(&self, number: u32) -> Result<MaskId> {
        numbered(&self.0.masks, number, "mask").copied()
    }

    /// A layer by number.
    pub fn layer_id(&self, number: u32) -> Result<LayerId> {
        numbered(&self.0.layers, number, "layer").copied()
    }

    /// A state by number.
    pub fn state_id(&self, number: u32) -> Result<StateId> {
        numbered(&self.0.states, number, "state").copied()
    }

    /// Undoes [`Rig::state_id`]; [`NO_STATE`] for a clip that is played directly.
    pub fn state_number(&self, state: StateId) -> u32 {
        self.0.states.iter().position(|&other| other == state).map_or(NO_STATE, |number| number as u32)
    }

    /// A node by number.
    pub fn node_id(&self, number: u32) -> Result<NodeId> {
        numbered(&self.0.nodes, number, "node").copied()
    }

    /// Where a skin's matrices start in a skinning pose.
    pub fn first_matrix(&self, skin: usize) -> usize {
        self.skins().iter().take(skin).map(|skin| skin.joints.len()).sum()
    }

    /// The box of each of some skinning poses, as two corners.
    pub fn bounds_of(&self, poses: &[f32], out: &mut [[[f32; 3]; 2]]) -> Result<()> {
        let stride = self.pose_len(throng::Space::Skinning);
        crate::check_len("poses", poses.len(), stride.saturating_mul(out.len()))?;
        for (pose, corners) in poses.chunks(stride).zip(out) {
            *corners = self.bounds(bytemuck::cast_slice(pose))?;
        }
        Ok(())
    }
}
