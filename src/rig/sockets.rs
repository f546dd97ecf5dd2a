//! Choosing a few joints of a rig.

use super::Rig;
use crate::base::error::{At, Result, ensure};
use crate::base::exact::{self, Exact};
use crate::base::limits;
use crate::base::transform::{Matrix, Transform};
use crate::pose::JointSet;
use crate::simd::with_standard_floats;

impl Rig {
    /// Plans a query for some joints, given by index in the order wanted.
    ///
    /// # Errors
    /// Fails if there are no joints or more than [`limits::SKINNING_MATRICES`], or one is not in the skeleton.
    pub fn select_joints(&self, joints: &[usize]) -> Result<JointSet> {
        let count = self.skeleton().joints().len();
        let stray = joints.iter().find(|&&joint| joint >= count);
        ensure!(
            stray.is_none(),
            Invalid,
            "there is no joint {}; the skeleton has {count}",
            stray.unwrap_or(&0)
        );
        self.select(joints.iter().map(|&joint| (joint, Matrix::IDENTITY)).collect())
    }

    /// Plans a query for sockets, in the order wanted. Each is a [joint's name](Rig::find_joint), and an offset in that
    /// joint's own frame. The offset's rotation is made a unit one.
    ///
    /// ```
    /// use throng::{Crowd, Space, Transform};
    ///
    /// let rig = throng::mannequin::rig()?;
    /// let hat = rig.select_sockets(&[("head", Transform::from_translation([0.0, 0.25, 0.0]))])?;
    /// let mut crowd = Crowd::new(&rig);
    /// crowd.spawn_many(100)?;
    /// let mut matrices = vec![0.0; 12 * hat.len() * crowd.rows()];
    /// crowd.sockets(&hat, Space::Model, &mut matrices)?;
    /// assert!(matrices[7] > 1.7);
    /// # Ok::<(), throng::Error>(())
    /// ```
    ///
    /// # Errors
    /// Fails if there are no sockets or more than [`limits::SKINNING_MATRICES`], a name is unknown, an offset is not
    /// finite or is beyond [`limits::MAGNITUDE`], or its rotation is all zeros.
    pub fn select_sockets(&self, sockets: &[(impl AsRef<str>, Transform)]) -> Result<JointSet> {
        let resolve = |name: &str, offset: Transform| {
            let numbers: [f32; 10] = bytemuck::cast(offset);
            let is_sound = numbers.iter().all(|number| number.abs() <= limits::MAGNITUDE);
            ensure!(is_sound, Invalid, "the offset is not finite, or is beyond {:e}", limits::MAGNITUDE);
            ensure!(
                offset.rotation != [0.0; 4],
                Invalid,
                "the offset's rotation is all zeros; no turn is 0, 0, 0, 1"
            );
            Ok((self.find_joint(name)?, exact::matrix(&Exact::from(offset).affine())))
        };
        let each = sockets.iter().enumerate().map(|(index, (name, offset))| {
            with_standard_floats(|| resolve(name.as_ref(), *offset)).at(format_args!("sockets[{index}]"))
        });
        self.select(each.collect::<Result<_>>()?)
    }

    pub(crate) fn select(&self, sockets: Vec<(usize, Matrix)>) -> Result<JointSet> {
        let (rig, most) = (&self.0, limits::SKINNING_MATRICES);
        ensure!((1..=most).contains(&sockets.len()), Invalid, "a set has from 1 to {most} joints");
        Ok(with_standard_floats(|| {
            JointSet::new(&rig.skeleton, &rig.tables.layout, rig.masks.len(), rig.pose_hash, sockets)
        }))
    }
}
