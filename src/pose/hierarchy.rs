//! The hierarchy phase: local poses to matrices, eight characters at a time.

use super::locals::LocalPoses;
use super::plan::{Form, Origin, Plan, Step};
use crate::base::transform::Matrix;
use crate::simd::{Affine, F32x8, Kernel, LANES, Lanes, Line, Quat, Vec3};

/// Cache lines in one matrix of eight characters.
const LINES_A_MATRIX: usize = LANES * size_of::<Matrix>() / size_of::<Line>();
/// Of those, the ones that are streamed out for each joint while rotations are chained.
const LINES_A_TURN: usize = 2;

/// The hierarchy's working memory.
#[derive(Default)]
pub(super) struct HierarchyScratch {
    rotations: Vec<[F32x8; 4]>,
    factors: Vec<F32x8>,
    numbers: Vec<F32x8>,
    origins: Vec<[F32x8; 3]>,
    registers: Vec<[[F32x8; 3]; 4]>,
    /// Eight characters' output, twice: one is filled while the other is streamed out.
    staging: [Vec<Line>; 2],
}

impl HierarchyScratch {
    pub fn make_room(&mut self, pose_len: usize, plan: &Plan) {
        fn grow<T: Clone + Default>(list: &mut Vec<T>, len: usize) {
            list.resize(len.max(list.len()), T::default());
        }
        grow(&mut self.rotations, pose_len / 4 * LANES + plan.constants.len());
        grow(&mut self.factors, self.rotations.len());
        grow(&mut self.numbers, pose_len * LANES);
        grow(&mut self.origins, plan.origins);
        grow(&mut self.registers, plan.registers);
        self.staging.iter_mut().for_each(|lines| grow(lines, plan.outputs * LINES_A_MATRIX));
    }
}

/// One block of eight characters, on its way down the skeleton.
struct Block<'a> {
    rotations: &'a mut [[F32x8; 4]],
    /// For each rotation, what makes up for its length.
    factors: &'a mut [F32x8],
    /// By place in a pose buffer; those of rotations are not used.
    numbers: &'a mut [F32x8],
    origins: &'a mut [[F32x8; 3]],
    registers: &'a mut [[[F32x8; 3]; 4]],
}

pub(super) struct Hierarchy<'a> {
    pub plan: &'a Plan,
    pub rotation_groups: usize,
    pub locals: &'a LocalPoses,
    pub hierarchy: &'a mut HierarchyScratch,
    /// Room for exactly the recipes of `locals`.
    pub out: &'a mut [f32],
    pub stream: bool,
}

impl Kernel for Hierarchy<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self { plan, rotation_groups, locals, hierarchy, out, stream } = self;
        let HierarchyScratch { rotations, factors, numbers, origins, registers, staging } = hierarchy;
        let (stride, stream) = (12 * plan.outputs, L::STREAMS && stream);
        let mut block = Block { rotations, factors, numbers, origins, registers };
        block.registers[0] = Affine::<L>::splat(&Matrix::IDENTITY).store();
        let [mut filling, mut draining]: [&mut [f32]; 2] =
            staging.each_mut().map(|lines| bytemuck::cast_slice_mut(lines));
        let mut waiting: &mut [f32] = &mut [];
        for (index, out) in out.chunks_mut(LANES * stride).enumerate() {
            let mut drain = Drain::new(draining, std::mem::take(&mut waiting));
            block.gather::<L>(locals, index * LANES, rotation_groups);
            // Rotations first: apart, each pass has short chains of dependent steps, and few live values.
            for (rotation, constant) in
                block.rotations[rotation_groups * LANES..].iter_mut().zip(&plan.constants)
            {
                *rotation = Quat::<L>::splat(constant).store();
            }
            for turn in &plan.turns {
                let parent = Quat::<L>::load(&block.rotations[turn.parent as usize]);
                let own = &mut block.rotations[turn.rotation as usize];
                let rotation = parent * Quat::load(own);
                *own = if turn.renormalise { rotation.normalize() } else { rotation }.store();
                drain.some::<L, LINES_A_TURN>();
            }
            for (factor, rotation) in block
                .factors
                .iter_mut()
                .zip(&block.rotations[..rotation_groups * LANES + plan.constants.len()])
            {
                let rotation = Quat::<L>::load(rotation);
                *factor = (L::splat(2.0) / rotation.dot(rotation)).store();
            }
            let is_staged = stream || out.len() < LANES * stride;
            let target = if is_staged { &mut *filling } else { &mut *out };
            for step in &plan.steps {
                block.walk::<L>(step, target, stride);
                drain.some::<L, { LINES_A_MATRIX - LINES_A_TURN }>();
            }
            drain.finish::<L>();
            if stream {
                std::mem::swap(&mut filling, &mut draining);
                waiting = out;
            } else if is_staged {
                out.copy_from_slice(&filling[..out.len()]);
            }
        }
        Drain::new(draining, waiting).finish::<L>();
    }
}

impl Block<'_> {
    /// Transposes eight poses. Past the last character, lanes repeat it.
    #[inline(always)]
    fn gather<L: Lanes>(&mut self, locals: &LocalPoses, first: usize, rotation_groups: usize) {
        let (last, len) = (locals.recipes.len() - 1, locals.pose_len);
        let [a, b, c, d, e, f, g, h] =
            std::array::from_fn(|lane| &locals.pose((first + lane).min(last))[..len]);
        let (rotations, numbers) =
            (self.rotations.as_chunks_mut::<LANES>().0, self.numbers.as_chunks_mut::<LANES>().0);
        for i in 0..len {
            let columns = L::transpose([&a[i], &b[i], &c[i], &d[i], &e[i], &f[i], &g[i], &h[i]]);
            if i < 4 * rotation_groups {
                for (rotation, column) in rotations[i / 4].iter_mut().zip(columns) {
                    rotation[i % 4] = column.store();
                }
            } else {
                for (number, column) in numbers[i].iter_mut().zip(columns) {
                    *number = column.store();
                }
            }
        }
    }

    #[inline(always)]
    fn vector<L: Lanes>(&self, place: usize) -> Vec3<L> {
        Vec3::load(&self.numbers[place..place + 3].as_chunks().0[0])
    }

    #[inline(always)]
    fn find_origin<L: Lanes>(&mut self, step: &Step) {
        let offset = match &step.origin {
            Origin::Given => return,
            Origin::Constant(offset) => Vec3::splat(offset),
            Origin::Moving { place, to_parent } => Affine::splat(to_parent).point(self.vector(*place)),
        };
        self.origins[step.own_origin] = Affine::<L>::load(&self.registers[step.parent]).point(offset).store();
    }

    #[inline(always)]
    fn walk<L: Lanes>(&mut self, step: &Step, out: &mut [f32], stride: usize) {
        self.find_origin::<L>(step);
        let (own, factor) =
            (Quat::<L>::load(&self.rotations[step.rotation]), L::load(&self.factors[step.rotation]));
        match &step.form {
            Form::Rigid { rotation, scale, pivot } => {
                let rotation = match rotation {
                    Some(rotation) => own * Quat::splat(rotation),
                    None => own,
                };
                let (axes, Vec3([x, y, z])) =
                    (rotation.axes(factor, L::splat(*scale)), Vec3::<L>::splat(pivot));
                let origin =
                    (Vec3::load(&self.origins[step.own_origin]) - axes[0] * x) - (axes[1] * y + axes[2] * z);
                let matrix = Affine { axes, origin };
                for (child, point) in &step.children {
                    self.origins[*child] = matrix.point(Vec3::splat(point)).store();
                }
                self.keep(step, matrix, out, stride);
            }
            Form::General { place, scale } => {
                let Vec3([x, y, z]) = match place {
                    Some(place) => self.vector::<L>(*place),
                    None => Vec3::splat(scale),
                };
                let (parent, [a, b, c]) =
                    (Affine::load(&self.registers[step.parent]), own.axes(factor, L::splat(1.0)));
                let axes = [parent.vector(a * x), parent.vector(b * y), parent.vector(c * z)];
                self.keep(
                    step,
                    Affine { axes, origin: Vec3::load(&self.origins[step.own_origin]) },
                    out,
                    stride,
                );
            }
        }
        for (output, bind) in &step.more_outputs {
            let matrix = Affine::<L>::load(&self.registers[step.register.unwrap_or(0)]);
            let matrix = match bind {
                Some(bind) => matrix * Affine::splat(bind),
                None => matrix,
            };
            L::scatter(matrix.rows(), &mut out[12 * output..], stride);
        }
    }

    #[inline(always)]
    fn keep<L: Lanes>(&mut self, step: &Step, matrix: Affine<L>, out: &mut [f32], stride: usize) {
        if let Some(register) = step.register {
            self.registers[register] = matrix.store();
        }
        if let Some(output) = step.output {
            L::scatter(matrix.rows(), &mut out[12 * output..], stride);
        }
    }
}

/// Streams a finished block out a little at a time, so that memory works while the next is computed.
struct Drain<'a> {
    from: &'a [[f32; 16]],
    to: &'a mut [Line],
}

impl<'a> Drain<'a> {
    /// Copies at once the ends of `to` that do not fill a cache line.
    #[inline(always)]
    fn new(from: &'a [f32], to: &'a mut [f32]) -> Self {
        let from = &from[..to.len()];
        let (head, lines, tail) = bytemuck::pod_align_to_mut::<f32, Line>(to);
        head.copy_from_slice(&from[..head.len()]);
        tail.copy_from_slice(&from[from.len() - tail.len()..]);
        Self { from: from[head.len()..].as_chunks().0, to: lines }
    }

    #[inline(always)]
    fn some<L: Lanes, const LINES: usize>(&mut self) {
        if self.to.len() >= LINES {
            let (to, from);
            (to, self.to) = std::mem::take(&mut self.to).split_at_mut(LINES);
            (from, self.from) = self.from.split_at(LINES);
            Drain { from, to }.finish::<L>();
        }
    }

    #[inline(always)]
    fn finish<L: Lanes>(self) {
        for (from, to) in self.from.iter().zip(self.to) {
            L::stream(from, to);
        }
    }
}
