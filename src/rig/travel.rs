//! Follows what a clip's definition says of its travel and its feet, on the skeleton that it is measured on.

use glam::{DMat3, DVec3};

use super::joint_names::Cast;
use crate::asset::RawClip;
use crate::base::error::{At, Result, ensure};
use crate::base::time::{self, Looping};
use crate::base::{exact, limits};
use crate::clip::{self, RootTrack, Source};
use crate::def::{ClipDef, Marker, MarkerTrack, RootMotion};
use crate::retarget::Mirror;

/// The skeleton that a clip is on. A definition tells of the clip as its file has it, before any reflection.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub cast: &'a Cast<'a>,
    /// Other bodies whose joints the definition may name.
    pub others: &'a [&'a Cast<'a>],
    /// If the clip has been through it.
    pub mirror: Option<&'a Mirror<'a>>,
}

impl Setting<'_> {
    /// Takes the travel out of `source`, which is of `raw`, and closes its loop. Foot plants become markers of `clip`.
    pub fn follow(
        &self,
        clip: &mut ClipDef,
        raw: &RawClip,
        source: &mut Source,
    ) -> Result<Option<RootTrack>> {
        let find = |name: &str| self.cast.clip_joint(name, self.others, raw);
        let partner = |joint: usize| self.mirror.map_or(joint, |mirror| mirror.partner(joint));
        let reflection = self.mirror.map_or(DMat3::IDENTITY, |mirror| mirror.reflection);
        let reflected = |velocity: [f64; 3]| match self.mirror {
            Some(_) => (reflection * DVec3::from(velocity)).to_array(),
            None => velocity,
        };
        if let Some(velocity) = clip.velocity {
            ensure!(clip.root_motion.is_none(), Invalid, at "velocity", "give `root_motion` or `velocity`, not both");
            ensure!(is_sound(velocity), Invalid, at "velocity", "{velocity:?} is not a velocity");
        }
        if let Some(root) = &mut clip.root_motion {
            let joint = find(&root.joint).at("root_motion.joint")?;
            if self.cast.asset.find_bone(&root.joint).is_err() {
                root.joint = self.cast.asset.skeleton.unique_name(joint);
            }
            let axes = axes(root).at("root_motion")?;
            // A retargeted clip faces as the rig's body does, which is known.
            root.facing = root.facing.filter(|_| clip.retarget.is_none());
            let at_rest = || source.skeleton.rest_models()[joint];
            let rest = self.mirror.map_or_else(at_rest, |mirror| mirror.reflected_rest(joint));
            source.extraction = Some(clip::extract(source, partner(joint), rest, axes, root));
        }
        if let Some(seconds) = clip.close_loop {
            time::duration(seconds).at("close_loop")?;
            source.close_loop(seconds as f32);
        }
        let feet = std::mem::take(&mut clip.foot_plants)
            .into_iter()
            .map(|(name, foot)| Ok((name, partner(find(&foot)?))));
        let feet: Vec<(String, usize)> = feet.collect::<Result<_>>().at("foot_plants")?;
        if std::mem::take(&mut clip.velocity_from_feet) {
            let joints: Vec<usize> = feet.iter().map(|foot| foot.1).collect();
            clip.velocity =
                Some(reflected(velocity_from_feet(clip, source, &joints).at("velocity_from_feet")?));
        }
        let (mut plants, loops) = (
            MarkerTrack::new().name("foot_plants"),
            clip.looping.is_none_or(|looping| looping == Looping::Loop),
        );
        for (name, foot) in feet {
            let times = clip::foot_plants(source, foot, loops);
            plants.markers.extend(times.into_iter().map(|time| Marker::new(&name, time).key("footstep")));
        }
        clip.tracks.extend((!plants.markers.is_empty()).then_some(plants));
        Ok(match clip.velocity {
            Some(velocity) => Some(RootTrack::steady(exact::narrow(reflected(velocity)), source.length)),
            None => source.extraction.as_ref().map(|extraction| extraction.track.clone()),
        })
    }
}

fn is_sound(velocity: [f64; 3]) -> bool {
    velocity.iter().all(|speed| speed.abs() <= f64::from(limits::MAGNITUDE))
}

fn axes(root: &RootMotion) -> Result<[bool; 3]> {
    let axes = root.axes.as_deref().unwrap_or("xz").to_lowercase();
    ensure!(axes.chars().all(|axis| "xyz".contains(axis)), Invalid, at "axes", "{axes:?} has letters other than x, y and z");
    ensure!(root.facing.is_none_or(|degrees| degrees.abs() <= 360.0), Invalid, at "facing", "it must be from -360 to 360");
    Ok(['x', 'y', 'z'].map(|axis| axes.contains(axis)))
}

fn velocity_from_feet(clip: &ClipDef, source: &Source, feet: &[usize]) -> Result<[f64; 3]> {
    let is_alone = clip.velocity.is_none() && clip.root_motion.is_none();
    ensure!(is_alone, Invalid, "it is for a clip with no `velocity` and no `root_motion`");
    ensure!(!feet.is_empty(), Invalid, "it needs `foot_plants`, to know the feet");
    let velocity = clip::velocity_from_feet(source, feet);
    ensure!(is_sound(velocity), Invalid, "the feet move at {velocity:?}, which is not a velocity");
    Ok(velocity)
}
