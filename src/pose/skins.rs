//! Finds the skins that repeat another's joints and binds, so that each is worked out once.

use std::collections::HashMap;
use std::ops::Range;

use crate::asset::Skin;
use crate::base::transform::Matrix;

/// Where each skin's matrices are.
#[derive(Debug)]
pub(crate) struct SkinLayout {
    /// For each skin, its matrices among those of the distinct skins.
    pub ranges: Vec<Range<usize>>,
    /// The joints and inverse binds of the distinct skins.
    pub(super) binds: Vec<(usize, Matrix)>,
    /// The matrices that the repeats add.
    pub(super) repeated: usize,
}

impl SkinLayout {
    pub fn new(skins: &[Skin]) -> Self {
        let (mut known, mut binds) = (HashMap::new(), Vec::new());
        let place = |skin| -> Range<usize> {
            let Skin { joints, inverse_binds, .. }: &Skin = skin;
            let range =
                known.entry((joints, bytemuck::cast_slice::<_, u32>(inverse_binds))).or_insert_with(|| {
                    binds.extend(Skin::binds(std::slice::from_ref(skin)));
                    binds.len() - joints.len()..binds.len()
                });
            range.clone()
        };
        let ranges: Vec<_> = skins.iter().map(place).collect();
        Self { repeated: Skin::binds(skins).count() - binds.len(), ranges, binds }
    }

    /// Turns a pose of the distinct skins into one of them all, in place. A matrix takes `each` items.
    #[inline(always)]
    pub(super) fn repeat<T: Copy>(&self, pose: &mut [T], each: usize) {
        // From the last, as no skin moves towards the start.
        let mut end = pose.len();
        for range in self.ranges.iter().rev() {
            end -= range.len() * each;
            if end != range.start * each {
                pose.copy_within(range.start * each..range.end * each, end);
            }
        }
    }
}
