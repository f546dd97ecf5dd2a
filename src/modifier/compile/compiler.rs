//! What the compilers of every kind of modifier share.

use glam::{DAffine3, DVec3};

use crate::asset::Skeleton;
use crate::base::error::{At, Result, ensure, error};
use crate::base::exact::{self, narrow};
use crate::base::limits;
use crate::base::motion::rotation_about;
use crate::clip::Layout;
use crate::def::{TargetSpace, Vector};
use crate::modifier::chains;
use crate::modifier::inputs::{Field, InputSource, Quantity};
use crate::modifier::links::Link;
use crate::modifier::tables::{ModifierTarget, Modifiers, Operand, Path};

pub(super) struct Compiler<'a> {
    pub skeleton: &'a Skeleton,
    pub layout: &'a Layout,
    /// The rest pose, in model space.
    pub rest: Vec<DAffine3>,
    pub modifiers: Modifiers,
    /// Those of the modifier that is being compiled.
    pub fields: Vec<Field>,
    /// By joint, its index among the links.
    linked: Vec<Option<usize>>,
}

impl<'a> Compiler<'a> {
    pub fn new(skeleton: &'a Skeleton, layout: &'a Layout) -> Self {
        let (rest, linked) = (skeleton.rest_models(), vec![None; skeleton.joints().len()]);
        Self { skeleton, layout, rest, modifiers: Modifiers::default(), fields: Vec::new(), linked }
    }

    /// Adds something that decides a pose to the pose hash.
    pub fn sign(&mut self, words: impl IntoIterator<Item = u32>) {
        self.modifiers.signature.extend(words);
    }

    pub fn link(&mut self, joint: usize) -> usize {
        self.sign([joint as u32]);
        let links = &mut self.modifiers.links;
        *self.linked[joint].get_or_insert_with(|| {
            links.push(Link::new(self.layout, joint));
            links.len() - 1
        })
    }

    /// The joints from the top of the skeleton to the last of `upwards`, which goes the other way.
    fn path(&mut self, upwards: impl Iterator<Item = usize>) -> Path {
        let joints: Vec<usize> = upwards.filter(|&joint| !Link::new(self.layout, joint).is_idle()).collect();
        joints.into_iter().rev().map(|joint| self.link(joint)).collect()
    }

    pub fn path_above(&mut self, joint: usize) -> Path {
        self.path(self.skeleton.ancestors(joint))
    }

    /// A joint, and those between it and one beneath it.
    pub fn path_towards(&mut self, top: usize, beneath: usize) -> Path {
        let between = self.skeleton.line_from(top, beneath).into_iter().filter(|&joint| joint != beneath);
        [top].into_iter().chain(between).map(|joint| self.link(joint)).collect()
    }

    pub fn number(&mut self, field: &str, number: f64, [least, most]: [f64; 2]) -> Result<f64> {
        ensure!((least..=most).contains(&number), Invalid, at field, "{number} is not from {least} to {most}");
        self.sign([(number as f32).to_bits()]);
        Ok(number)
    }

    pub fn vector(&mut self, field: &str, numbers: [f32; 3]) -> Result<DVec3> {
        let is_sound = numbers.iter().all(|number| number.abs() <= limits::MAGNITUDE);
        ensure!(is_sound, Invalid, at field, "{numbers:?} is not finite, or is beyond {:e}", limits::MAGNITUDE);
        self.sign(numbers.map(f32::to_bits));
        Ok(exact::vector(numbers))
    }

    /// A direction that was filled in if the definition did not give it. It has unit length.
    pub fn direction(&mut self, field: &str, numbers: Option<[f32; 3]>) -> Result<DVec3> {
        let vector = self.vector(field, numbers.unwrap_or_default())?;
        vector.try_normalize().ok_or_else(|| error!(Invalid, "a direction needs some length")).at(field)
    }

    /// Takes the next inputs of a recipe, and returns the first.
    pub fn field(&mut self, name: &str, quantity: Quantity, source: InputSource) -> usize {
        let first = self.modifiers.inputs();
        self.sign([first as u32]);
        self.modifiers.input_names.extend(quantity.suffixes().iter().map(|suffix| format!("{name}{suffix}")));
        self.fields.push(Field { name: name.to_owned(), quantity, first, source });
        first
    }

    /// What is the same in every character's model space needs no input.
    pub fn operand(
        &mut self,
        name: &str,
        value: &Option<Vector>,
        quantity: Quantity,
        space: TargetSpace,
    ) -> Result<Option<Operand>> {
        self.sign([value.is_some().into()]);
        let Some(value) = value else { return Ok(None) };
        let is_in_world = space == TargetSpace::World;
        if let &Vector::Fixed(numbers @ [x, y, z]) = value {
            let length = self.vector(name, numbers)?.length();
            let is_sound = quantity != Quantity::Rotation || length <= std::f64::consts::TAU + 1e-3;
            ensure!(is_sound, Invalid, at name, "its angle is {length}, which is over a whole turn; give radians, not degrees");
            if !is_in_world {
                let is_rotation = quantity == Quantity::Rotation;
                return Ok(Some(Operand::Fixed(if is_rotation {
                    rotation_about(numbers)
                } else {
                    [x, y, z, 0.0]
                })));
            }
        }
        let source = InputSource::Given { value: value.clone(), is_in_world };
        Ok(Some(Operand::Input(self.field(name, quantity, source))))
    }

    /// `moved` are the highest joints that the modifier moves.
    pub fn target(
        &mut self,
        point: &Option<Vector>,
        joint: Option<&str>,
        space: TargetSpace,
        moved: &[usize],
    ) -> Result<ModifierTarget> {
        let joint = chains::target_joint(joint, self.skeleton, moved)?;
        ensure!(point.is_some() || joint.is_some(), Invalid, "it needs a `target`, or a `target_joint`");
        ensure!(
            joint.is_none() || space == TargetSpace::Model,
            Invalid,
            at "space",
            "with a `target_joint` the target is in that joint's frame, and not in the world"
        );
        let point = self.operand("target", point, Quantity::Vector, space)?;
        let joint = joint.map(|joint| {
            (self.path(self.skeleton.at_and_above(joint)), narrow(self.layout.folds[joint].own().to_array()))
        });
        Ok(ModifierTarget { point: point.unwrap_or(Operand::Fixed([0.0; 4])), joint })
    }
}
