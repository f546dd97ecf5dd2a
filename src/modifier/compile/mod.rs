//! Compiles modifiers whose definitions name every joint and axis.

mod compiler;
mod limbs;
mod look_at;

use compiler::Compiler;

use super::chains;
use super::inputs::Quantity;
use super::tables::{Kind, Modifier, Modifiers, Override};
use crate::asset::{Curve, Skeleton};
use crate::base::error::{At, Result, ensure};
use crate::base::exact::narrow;
use crate::base::names;
use crate::clip::Layout;
use crate::def::{self, TargetSpace};

pub(crate) fn compile(
    defs: &[def::Modifier],
    skeleton: &Skeleton,
    layout: &Layout,
    curves: &[Curve],
) -> Result<Modifiers> {
    if defs.is_empty() {
        return Ok(Modifiers::default());
    }
    chains::check_counts(defs)?;
    // Only a damaged baked rig can fail this.
    let has_places =
        chains::written_channels(defs, skeleton)?.iter().zip(&layout.places).all(|(written, places)| {
            let places = [places.translation, places.rotation, places.scale];
            written.iter().zip(places).all(|(&is_written, place)| !is_written || place.is_some())
        });
    ensure!(has_places, Invalid, at "modifiers", "a joint that they move has no place in the pose");

    let (mut compiler, mut names) = (Compiler::new(skeleton, layout), Vec::new());
    for (index, def) in defs.iter().enumerate() {
        let place = format!("modifiers[{index}]");
        let name = def.common().name.map_or_else(|| index.to_string(), str::to_owned);
        ensure!(!names.contains(&name), Invalid, at format!("{place}.name"), "two modifiers are named {name:?}");
        compiler.modifier(def, &name, curves).at(place)?;
        names.push(name);
    }
    Ok(compiler.modifiers)
}

impl Compiler<'_> {
    fn modifier(&mut self, def: &def::Modifier, name: &str, curves: &[Curve]) -> Result<()> {
        let find_curve = |curve| names::find("curve", curve, curves.iter().map(|curve| &*curve.name));
        let curve = def.common().curve.map(find_curve).transpose().at("curve")?;
        let first = self.modifiers.inputs();
        self.modifiers.input_names.push("weight".to_owned());
        let (code, kind) = match def {
            def::Modifier::TwoBone(def) => (0, Kind::TwoBone(self.two_bone(def)?)),
            def::Modifier::LookAt(def) => (1, Kind::LookAt(self.look_at(def)?)),
            def::Modifier::Feet(def) => (2, Kind::Feet(self.feet(def)?)),
            def::Modifier::Override(def) => (3, Kind::Override(self.joint_override(def)?)),
        };
        self.sign([code, curve.map_or(u32::MAX, |curve| curve as u32)]);
        self.modifiers.input_names[first..].iter_mut().for_each(|own| *own = format!("{name}.{own}"));
        self.modifiers.list.push(Modifier {
            kind,
            inputs: first..self.modifiers.inputs(),
            fields: std::mem::take(&mut self.fields),
            curve: curve.map(|curve| self.layout.curves.start + curve),
        });
        Ok(())
    }

    fn joint_override(&mut self, def: &def::Override) -> Result<Override> {
        let changes = def.translation.is_some() || def.rotation.is_some() || def.scale.is_some();
        ensure!(changes, Invalid, "an override needs a `translation`, a `rotation` or a `scale`");
        let joint = self.skeleton.find(&def.joint).at("joint")?;
        let (fold, space) = (self.layout.folds[joint], TargetSpace::Model);
        self.sign([def.additive.into()]);
        Ok(Override {
            joint: self.link(joint),
            translation: self.operand("translation", &def.translation, Quantity::Vector, space)?,
            rotation: self.operand("rotation", &def.rotation, Quantity::Rotation, space)?,
            scale: self.operand("scale", &def.scale, Quantity::Vector, space)?,
            is_additive: def.additive,
            folds: [fold.of_parent(), fold.own()].map(|fold| narrow(fold.to_array())),
        })
    }
}
