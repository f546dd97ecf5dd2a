//! The hierarchy phase: local poses to matrices, eight characters at a time.

use super::cook::LocalPoses;
use super::plan::{Form, Local, Offset, Plan, Step};
use crate::Matrix;
use crate::simd::{Affine, F32x8, Kernel, LANES, Lanes, Line, Quat, Vec3};

/// A joint of eight characters, kept for its children.
#[derive(Clone, Copy, Default)]
struct Register {
    /// In model space; only a rigid joint has one.
    rotation: [F32x8; 4],
    matrix: [[F32x8; 3]; 4],
}

/// The hierarchy's working memory.
pub(super) struct HierarchyScratch {
    /// One for each float of a pose buffer, across eight characters.
    columns: Vec<F32x8>,
    registers: Vec<Register>,
    /// Eight characters' output, twice: one is filled while the other is streamed out.
    staging: [Vec<Line>; 2],
}

impl HierarchyScratch {
    pub fn new(pose_len: usize, plans: [&Plan; 2]) -> Self {
        let [registers, outputs] =
            [plans.map(|plan| plan.registers), plans.map(|plan| plan.outputs)].map(|[a, b]| a.max(b));
        Self {
            columns: vec![F32x8::default(); pose_len * LANES],
            registers: vec![Register::default(); registers],
            staging: [(); 2].map(|()| vec![Line::default(); outputs * LINES_A_MATRIX]),
        }
    }
}

/// Cache lines in one matrix of eight characters.
const LINES_A_MATRIX: usize = LANES * size_of::<Matrix>() / size_of::<Line>();

pub(super) struct Hierarchy<'a> {
    pub plan: &'a Plan,
    pub locals: &'a LocalPoses,
    pub hierarchy: &'a mut HierarchyScratch,
    /// Room for exactly the locals's recipes.
    pub out: &'a mut [f32],
    pub stream: bool,
}

impl Kernel for Hierarchy<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self { plan, locals, hierarchy: HierarchyScratch { columns, registers, staging }, out, stream } =
            self;
        let stride = 12 * plan.outputs;
        registers.resize(registers.len().max(plan.registers), Register::default());
        registers[0] = Register {
            rotation: Quat::<L>::identity().store(),
            matrix: Affine::<L>::splat(&Matrix::IDENTITY).store(),
        };
        for lines in staging.iter_mut().filter(|lines| lines.len() < plan.outputs * LINES_A_MATRIX) {
            lines.resize(plan.outputs * LINES_A_MATRIX, Line::default());
        }
        let [filling, draining] = staging;
        let (mut filling, mut draining): (&mut [f32], &mut [f32]) =
            (bytemuck::cast_slice_mut(filling), bytemuck::cast_slice_mut(draining));
        let mut waiting: &mut [f32] = &mut [];
        for (block, out) in out.chunks_mut(LANES * stride).enumerate() {
            gather::<L>(locals, block * LANES, columns);
            let is_staged = (L::STREAMS && stream) || out.len() < LANES * stride;
            let mut drain = Drain::new(draining, std::mem::take(&mut waiting));
            let target = if is_staged { &mut *filling } else { &mut *out };
            for step in &plan.steps {
                walk::<L>(step, columns, registers, target, stride);
                drain.some::<L>();
            }
            drain.finish::<L>();
            if L::STREAMS && stream {
                std::mem::swap(&mut filling, &mut draining);
                waiting = out;
            } else if is_staged {
                out.copy_from_slice(&filling[..out.len()]);
            }
        }
        Drain::new(draining, waiting).finish::<L>();
    }
}

/// Transposes eight poses into columns. Past the last character, lanes repeat it.
#[inline(always)]
fn gather<L: Lanes>(locals: &LocalPoses, first: usize, columns: &mut [F32x8]) {
    let columns = columns.as_chunks_mut::<LANES>().0;
    let last = locals.recipes.len() - 1;
    let len = columns.len();
    let [a, b, c, d, e, f, g, h] = std::array::from_fn(|lane| locals.pose((first + lane).min(last), len));
    for (i, columns) in columns.iter_mut().enumerate() {
        for (column, lanes) in
            columns.iter_mut().zip(L::transpose([&a[i], &b[i], &c[i], &d[i], &e[i], &f[i], &g[i], &h[i]]))
        {
            *column = lanes.store();
        }
    }
}

#[inline(always)]
fn vector_at<L: Lanes>(columns: &[F32x8], place: usize) -> Vec3<L> {
    Vec3::load(&columns[place..place + 3].as_chunks().0[0])
}

#[inline(always)]
fn walk<L: Lanes>(
    step: &Step,
    columns: &[F32x8],
    registers: &mut [Register],
    out: &mut [f32],
    stride: usize,
) {
    let local: Quat<L> = match &step.rotation {
        Local::Place(place) => {
            let group = &columns[*place..][..3 * LANES + 1];
            Quat::load(&[group[0], group[LANES], group[2 * LANES], group[3 * LANES]])
        }
        Local::Constant(rotation) => Quat::splat(rotation),
    };
    let offset = match &step.offset {
        Offset::Constant(offset) => Vec3::splat(offset),
        Offset::Moving { place, to_parent } => Affine::splat(to_parent).point(vector_at(columns, *place)),
    };
    let parent = &registers[step.parent];
    let matrix = match &step.form {
        Form::Rigid { bind_rotation, scale, pivot, renormalise } => {
            let position = Affine::load(&parent.matrix).point(offset);
            let mut rotation = Quat::load(&parent.rotation) * local;
            if *renormalise {
                rotation = rotation.normalize();
            }
            if let Some(register) = step.register {
                registers[register].rotation = rotation.store();
            }
            if let Some(bind) = bind_rotation {
                rotation = rotation * Quat::splat(bind);
            }
            let turned = Affine { axes: rotation.axes(L::splat(*scale)), origin: position };
            Affine { origin: position - turned.vector(Vec3::splat(pivot)), ..turned }
        }
        Form::General { scale } => {
            let Vec3([x, y, z]) = match scale {
                Local::Place(place) => vector_at::<L>(columns, *place),
                Local::Constant(scale) => Vec3::splat(scale),
            };
            let axes = local.axes(L::splat(1.0));
            Affine::load(&parent.matrix)
                * Affine { axes: [axes[0] * x, axes[1] * y, axes[2] * z], origin: offset }
        }
    };
    if let Some(register) = step.register {
        registers[register].matrix = matrix.store();
    }
    if let Some(output) = step.output {
        L::scatter(matrix.rows(), &mut out[12 * output..], stride);
    }
    for (output, bind) in &step.more_outputs {
        L::scatter((matrix * Affine::splat(bind)).rows(), &mut out[12 * output..], stride);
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
    fn some<L: Lanes>(&mut self) {
        if self.to.len() >= LINES_A_MATRIX {
            let (to, from);
            (to, self.to) = std::mem::take(&mut self.to).split_at_mut(LINES_A_MATRIX);
            (from, self.from) = self.from.split_at(LINES_A_MATRIX);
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
