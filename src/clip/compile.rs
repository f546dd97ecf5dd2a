//! Compiles all the clips of a rig together, as they share one layout.

use super::fit::{self, Fit};
use super::keys::Keys;
use super::layout::Layout;
use super::parallel::try_map;
use super::source::{ExactPose, Source};
use super::survey::{SCALE_NOISE, Survey};
use crate::asset::Asset;
use crate::base::error::Result;
use crate::base::warning::Warning;

/// Changes smaller than this share of the tolerance are taken for exporters' noise.
const NOISE: f64 = 0.02;

pub(crate) struct Compiled {
    pub layout: Layout,
    pub rest: Keys,
    pub no_change: Keys,
    /// For each source, its keys and its largest error as a share of the skeleton's size.
    pub clips: Vec<(Keys, f64)>,
    pub warnings: Vec<Warning>,
}

/// The asset gives the skins, and the joints whose bounding box is the skeleton's size. `modified` says of
/// each joint's translation, rotation and scale whether a modifier writes it.
pub(crate) fn compile(
    sources: &[Source],
    rest: &ExactPose,
    asset: &Asset,
    modified: &[[bool; 3]],
    tolerance: f64,
) -> Result<Compiled> {
    let mut attempt = fit_all(sources, rest, asset, modified, tolerance, tolerance * NOISE)?;
    let misses = |fits: &[Fit]| fits.iter().filter(|fit| fit.error > tolerance).count();
    if misses(&attempt.1) > 0 {
        // Down a long chain, what looked like noise can add up.
        let careful = fit_all(sources, rest, asset, modified, tolerance, 0.0)?;
        if misses(&careful.1) < misses(&attempt.1) {
            attempt = careful;
        }
    }
    let (layout, fits) = attempt;
    let missed = sources.iter().zip(&fits).enumerate().filter(|(_, (_, fit))| fit.error > tolerance);
    let warnings = missed.map(|(index, (source, fit))| {
        let text = format!(
            "clip {:?} is off by up to {:.1e} of the skeleton's size, over the tolerance of {tolerance:.1e}, \
             with 32-bit keys at up to {} Hz",
            source.name,
            fit.error,
            fit::HIGHEST_RATE
        );
        Warning::about(format!("clips[{index}]"), text)
    });
    Ok(Compiled {
        warnings: warnings.collect(),
        rest: fit::still(rest, false, &layout),
        no_change: fit::still(&rest.no_change(), true, &layout),
        clips: fits.into_iter().map(|fit| (fit.keys, fit.error)).collect(),
        layout,
    })
}

fn fit_all(
    sources: &[Source],
    rest: &ExactPose,
    asset: &Asset,
    modified: &[[bool; 3]],
    tolerance: f64,
    noise: f64,
) -> Result<(Layout, Vec<Fit>)> {
    let used = asset.used_joints();
    let surveys = for_each(sources, |index| Survey::new(&sources[index], rest, &used, noise))?;
    let mut layout = Layout::new(rest, &surveys, modified, noise * SCALE_NOISE);
    layout.fold(&asset.skeleton, &asset.skins);
    let fits = for_each(sources, |index| fit::fit(&sources[index], &surveys[index], &layout, tolerance))?;
    Ok((layout, fits))
}

fn for_each<T: Send>(sources: &[Source], work: impl Fn(usize) -> Result<T> + Sync + Send) -> Result<Vec<T>> {
    let named =
        |index: usize| work(index).map_err(|error| error.about(format!("clip {:?}", sources[index].name)));
    try_map((0..sources.len()).collect(), named)
}
