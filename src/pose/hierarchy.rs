//! The hierarchy phase: local poses to matrices, with a character in each lane.

use super::encode::Encoder;
use super::format::Format;
use super::lane_pose::LanePose;
use super::locals::LocalPoses;
use super::modify::Modifying;
use super::plan::Plan;
use super::staging::{Staging, ring_len};
use super::step::{Form, Origin, Step};
use crate::base::motion::Placement;
use crate::base::transform::Matrix;
use crate::clip::Layout;
use crate::simd::{Affine, GroupLanes, Kernel, LANES, Line, LineWriter, MOST_LANES, Quat, Register, Vec3};

/// The hierarchy's working memory, with room for the widest lanes.
#[derive(Default)]
pub(super) struct HierarchyScratch {
    rotations: Vec<[Line; 4]>,
    factors: Vec<Line>,
    numbers: Vec<Line>,
    origins: Vec<[Line; 3]>,
    registers: Vec<[Line; 12]>,
    ring: Vec<[Line; 4]>,
    /// Takes the poses of lanes that are not all in use.
    spare: Vec<f32>,
}

impl HierarchyScratch {
    /// Returns the length of the ring.
    pub fn make_room(&mut self, layout: &Layout, plan: &Plan, format: Format) -> usize {
        fn grow<T: Clone + Default>(list: &mut Vec<T>, len: usize) {
            list.resize(len.max(list.len()), T::default());
        }
        let ring = ring_len(plan.window * format.encoding.floats() / 4);
        grow(&mut self.rotations, layout.rotation_groups * LANES + plan.constants.len());
        grow(&mut self.factors, plan.steps.len());
        grow(&mut self.numbers, layout.len * LANES);
        grow(&mut self.origins, plan.origins);
        grow(&mut self.registers, plan.registers);
        grow(&mut self.ring, ring);
        grow(&mut self.spare, MOST_LANES * plan.outputs * format.encoding.floats());
        ring
    }
}

/// One register's worth of characters, on its way down the skeleton.
struct Descent<'a, L> {
    pose: LanePose<'a, L>,
    /// By step, what makes up for the length of its rotation.
    factors: &'a mut [L],
    origins: &'a mut [Vec3<L>],
    registers: &'a mut [Affine<L>],
}

pub(super) struct Hierarchy<'a> {
    pub plan: &'a Plan,
    pub format: Format,
    pub layout: &'a Layout,
    pub locals: &'a LocalPoses,
    /// It is `None` if no modifier has weight.
    pub modifying: Option<Modifying<'a>>,
    /// Those of the recipes of `locals`, or none.
    pub placements: &'a [Placement],
    pub scratch: &'a mut HierarchyScratch,
    /// Room for exactly those recipes.
    pub out: &'a mut [f32],
    pub streams: bool,
}

impl Kernel for Hierarchy<'_> {
    #[inline(always)]
    fn run<L: GroupLanes>(self) {
        self.by_registers::<L::Register>();
    }
}

impl Hierarchy<'_> {
    #[inline(always)]
    fn by_registers<L: Register>(self) {
        let Self { plan, format, layout, locals, mut modifying, placements, scratch, out, streams } = self;
        let ring = scratch.make_room(layout, plan, format);
        let mut descent = Descent::<L> {
            pose: LanePose {
                rotations: bytemuck::cast_slice_mut(&mut scratch.rotations),
                numbers: bytemuck::cast_slice_mut(&mut scratch.numbers),
            },
            factors: bytemuck::cast_slice_mut(&mut scratch.factors),
            origins: bytemuck::cast_slice_mut(&mut scratch.origins),
            registers: bytemuck::cast_slice_mut(&mut scratch.registers),
        };
        descent.registers[0] = Affine::splat(&Matrix::IDENTITY);
        let (quads, floats) = (format.encoding.floats() / 4, out.len() / locals.recipes() * L::WIDTH);
        for (first, out) in (0..).step_by(L::WIDTH).zip(out.chunks_mut(floats)) {
            let is_whole = out.len() == floats;
            let target = if is_whole { &mut *out } else { &mut scratch.spare[..floats] };
            let writer = LineWriter::new(target, streams && is_whole);
            L::apart(
                #[inline(always)]
                || descent.pose.gather(locals, first, layout),
            );
            if let Some(modifying) = &mut modifying {
                modifying.apply(&mut descent.pose, first);
            }
            L::apart(
                #[inline(always)]
                || descent.turn(plan, layout),
            );
            let staging = Staging::new(&mut scratch.ring[..ring], writer);
            let mut encoder = Encoder::new(staging, format, placements.get(first..).unwrap_or_default());
            for (index, step) in plan.steps.iter().enumerate() {
                descent.walk(step, descent.factors[index], &mut encoder);
                encoder.staging.write_up_to(step.complete * quads);
                for late in &step.late_outputs {
                    let matrix = descent.registers[late.register];
                    let matrix = match &late.bind {
                        Some(bind) => matrix * Affine::splat(bind),
                        None => matrix,
                    };
                    encoder.put(late.output, matrix);
                    encoder.staging.write_up_to(late.complete * quads);
                }
            }
            encoder.staging.finish();
            if !is_whole {
                out.copy_from_slice(&scratch.spare[..out.len()]);
            }
        }
    }
}

/// Runs the modifiers and puts their results back in the local poses, for an output of those.
pub(super) struct ModifyingLocals<'a> {
    pub layout: &'a Layout,
    pub locals: &'a mut LocalPoses,
    pub modifying: Modifying<'a>,
    pub scratch: &'a mut HierarchyScratch,
}

impl Kernel for ModifyingLocals<'_> {
    #[inline(always)]
    fn run<L: GroupLanes>(self) {
        self.by_registers::<L::Register>();
    }
}

impl ModifyingLocals<'_> {
    #[inline(always)]
    fn by_registers<L: Register>(self) {
        let Self { layout, locals, mut modifying, scratch } = self;
        let mut pose = LanePose::<L> {
            rotations: bytemuck::cast_slice_mut(&mut scratch.rotations),
            numbers: bytemuck::cast_slice_mut(&mut scratch.numbers),
        };
        for first in (0..locals.recipes()).step_by(L::WIDTH) {
            pose.gather(locals, first, layout);
            modifying.apply(&mut pose, first);
            for link in &modifying.modifiers.links {
                pose.scatter(link.joint, locals, first, layout);
            }
        }
    }
}

impl<L: Register> Descent<'_, L> {
    /// Takes the rotations of rigid joints to model space.
    #[inline(always)]
    fn turn(&mut self, plan: &Plan, layout: &Layout) {
        let (rotations, factors) = (&mut *self.pose.rotations, &mut *self.factors);
        for (rotation, constant) in
            rotations[layout.rotation_groups * LANES..].iter_mut().zip(&plan.constants)
        {
            *rotation = Quat::splat(constant);
        }
        for turn in &plan.turns {
            let mut rotation = rotations[turn.rotation as usize];
            if let Some(parent) = turn.parent {
                rotation = rotations[parent as usize] * rotation;
                if turn.renormalise {
                    rotation = rotation.normalize();
                }
                rotations[turn.rotation as usize] = rotation;
            }
            factors[turn.step as usize] = L::splat(2.0) / rotation.dot(rotation);
        }
    }

    #[inline(always)]
    fn origin(&self, step: &Step) -> Vec3<L> {
        let offset = match &step.origin {
            Origin::Given(origin) => return self.origins[*origin],
            Origin::Constant(offset) => Vec3::splat(offset),
            Origin::Moving { place, to_parent } => Affine::splat(to_parent).point(self.pose.vector(*place)),
        };
        self.registers[step.parent].point(offset)
    }

    #[inline(always)]
    fn walk(&mut self, step: &Step, factor: L, encoder: &mut Encoder<L>) {
        let (own, origin) = (self.pose.rotations[step.rotation], self.origin(step));
        let matrix = match &step.form {
            Form::Rigid { rotation, scale, pivot } => {
                let rotation = match rotation {
                    Some(rotation) => own * Quat::splat(rotation),
                    None => own,
                };
                let (axes, Vec3([x, y, z])) =
                    (rotation.axes(factor, L::splat(*scale)), Vec3::<L>::splat(pivot));
                Affine { axes, origin: (origin - axes[0] * x) - (axes[1] * y + axes[2] * z) }
            }
            Form::General { place, scale } => {
                let Vec3([x, y, z]) = match place {
                    Some(place) => self.pose.vector(*place),
                    None => Vec3::splat(scale),
                };
                let (parent, [a, b, c]) = (self.registers[step.parent], own.axes(factor, L::splat(1.0)));
                Affine { axes: [parent.vector(a * x), parent.vector(b * y), parent.vector(c * z)], origin }
            }
        };
        for (child, point) in &step.children {
            self.origins[*child] = matrix.point(Vec3::splat(point));
        }
        if let Some(register) = step.register {
            self.registers[register] = matrix;
        }
        if let Some(output) = step.output {
            encoder.put(output, matrix);
        }
        for (bind, register) in &step.products {
            self.registers[*register] = self.registers[step.register.unwrap_or(0)] * Affine::splat(bind);
        }
    }
}
