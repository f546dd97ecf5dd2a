//! Cheaper meshes for characters that are far away.

use meshopt::SimplifyOptions;

/// How far each level's surface may be from the whole mesh's, as a share of the character's size.
const ERRORS: [f32; 3] = [0.004, 0.011, 0.022];
/// The whole mesh, and the simpler ones.
pub(crate) const LEVELS: usize = ERRORS.len() + 1;

/// The corners of a mesh's triangles at each level. They use its own vertices, so weights and morph targets hold.
pub(crate) fn levels(corners: &[u32], positions: &[[f32; 3]], size: f32) -> [Vec<u32>; LEVELS] {
    let is_sound = size.is_finite() && positions.as_flattened().iter().all(|number| number.is_finite());
    // A mesh with flat faces is all seams, and would not give way at all unless they may be crossed.
    let options = SimplifyOptions::ErrorAbsolute | SimplifyOptions::Permissive | SimplifyOptions::Regularize;
    let mut levels = [const { Vec::new() }; LEVELS];
    levels[0] = corners.to_vec();
    for (level, error) in (1..).zip(ERRORS) {
        let simpler =
            is_sound.then(|| meshopt::simplify_decoder(corners, positions, 0, error * size, options, None));
        // A part that is left with nothing would be an empty mesh, which Bevy cannot draw.
        levels[level] =
            simpler.filter(|simpler| !simpler.is_empty()).unwrap_or_else(|| levels[level - 1].clone());
    }
    levels
}
