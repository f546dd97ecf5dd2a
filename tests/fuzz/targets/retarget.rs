//! Clips between two assets, which an input holds on either side of a line of `=====`; and the first, mirrored and as a
//! humanoid.

#![no_main]

use throng::def::{ClipDef, Retarget, RigDef};
use throng::{Asset, ImportOptions};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let load = |text: &str| Asset::from_bytes(text.as_bytes(), &ImportOptions::default());
    if let Some((first, second)) = text.split_once("\n=====\n")
        && let (Ok(first), Ok(second)) = (load(first), load(second))
    {
        drop(first.retarget(&second, 0, &Default::default()));
        drop(second.retarget(&first, 0, &Default::default()));
        let mirrored = ClipDef::new("mirrored").source("#0").mirror(true);
        let carried = ClipDef::new("jump").file("@mannequin").retarget(Retarget::Humanoid);
        [mirrored, carried].into_iter().for_each(|clip| drop(RigDef::new().clip(clip).build_on(&first)));
    }
});
