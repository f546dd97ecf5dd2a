//! What a back end provides, and the shapes of its data in memory.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Sub};

use bytemuck::{Pod, Zeroable};

/// The floats in a stored group.
pub(crate) const LANES: usize = 8;
/// The [width](Lanes::WIDTH) of the widest back end.
pub(crate) const MOST_LANES: usize = 16;

/// A group of eight floats in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct F32x8(pub [f32; LANES]);

/// Eight pairs of 16-bit integers in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Pairs(pub [i32; LANES]);

/// One cache line of floats.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Line(pub [f32; 16]);

/// Four, eight or sixteen floats in registers. Every four neighbours are a *quad*.
pub(crate) trait Lanes:
    Pod
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
{
    const WIDTH: usize = size_of::<Self>() / size_of::<f32>();

    type Mask: Mask<Self>;

    fn splat(value: f32) -> Self;
    fn sqrt(self) -> Self;
    fn less_than(self, other: Self) -> Self::Mask;

    /// Transposes each 4x4 matrix that is made of one quad of each.
    fn transpose_within_quads(rows: [Self; 4]) -> [Self; 4];
    /// Runs work in a function of its own, where its loops have the registers to themselves. The closure must be
    /// `#[inline(always)]`.
    fn apart(work: impl FnOnce());

    /// The first [`Lanes::WIDTH`] of some floats.
    #[inline(always)]
    fn read(floats: &[f32]) -> Self {
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&floats[..Self::WIDTH]))
    }

    #[inline(always)]
    fn write(self, floats: &mut [f32]) {
        floats[..Self::WIDTH].copy_from_slice(bytemuck::cast_slice(&[self]));
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self & Self::splat(f32::from_bits(u32::MAX >> 1))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        other.less_than(self).select(other, self)
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        self.less_than(other).select(other, self)
    }

    #[inline(always)]
    fn clamp(self, least: f32, most: f32) -> Self {
        self.max(Self::splat(least)).min(Self::splat(most))
    }
}

/// The lanes of a back end, which hold one whole group or two.
pub(crate) trait GroupLanes: Lanes {
    /// One group, and two groups, with the same instructions.
    type Eight: Eight;
    type Halves: Halves;
    /// What one register holds. A kernel with many values in hand would spill them if each took two.
    type Register: Register;

    /// Two groups side by side; with eight lanes, the first alone.
    fn join(first: &F32x8, last: &F32x8) -> Self;
    /// Its first group and its last, which with eight lanes are the same.
    fn split(self) -> [F32x8; 2];
}

/// Lanes that are one register, with a character in each, on their way from groups to an output.
pub(crate) trait Register: Lanes {
    /// Lane `j` of result `i` is lane `i` of `row(j)`.
    fn transpose<'a>(row: impl Fn(usize) -> &'a F32x8) -> [Self; LANES];
    /// The first quad of each row end to end, then the second of each, and so on.
    fn join_quads(rows: [Self; 4]) -> [Self; 4];
    /// Stores past the cache, if the back end can.
    ///
    /// # Safety
    /// `to` is aligned and can be written. A [`fence`](super::fence) comes before any other use of it.
    unsafe fn stream(self, to: *mut Self);
}

/// The lanes in which a comparison holds.
pub(crate) trait Mask<L>: Copy + BitAnd<Output = Self> {
    /// `yes` in those lanes, and `no` in the others.
    fn select(self, yes: L, no: L) -> L;
    /// One bit a lane.
    fn bits(self) -> u16;

    /// Whether it holds in every lane.
    #[inline(always)]
    fn is_full(self) -> bool
    where
        L: Lanes,
    {
        self.bits() == u16::MAX >> (MOST_LANES - L::WIDTH)
    }
}

/// Lanes that hold exactly one group.
pub(crate) trait Eight: GroupLanes {
    /// Each whole word, and its low half moved to the top, as floats.
    fn unpack(from: &Pairs) -> [Self; 2];

    /// Pairs each of its lanes with the other's: lanes 0, 1, 4 and 5 in the first result, and the rest in the second.
    fn interleave(self, other: Self) -> [Self; 2];

    #[inline(always)]
    fn load(from: &F32x8) -> Self {
        bytemuck::cast(*from)
    }

    #[inline(always)]
    fn store(self) -> F32x8 {
        bytemuck::cast(self)
    }
}

/// Two groups, in one register or in two.
pub(crate) trait Halves:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + BitAnd<Output = Self>
    + BitXor<Output = Self>
{
    fn splat(value: f32) -> Self;
    fn load(from: &[F32x8; 2]) -> Self;
    fn store(self) -> [F32x8; 2];
    /// As [`Eight::unpack`].
    fn unpack(from: &Pairs) -> Self;
    /// The sum of its halves, in both.
    fn sum(self) -> Self;
}

/// The [`Halves`] of a back end with eight lanes.
#[derive(Clone, Copy)]
pub(crate) struct TwoEights<E>(E, E);

macro_rules! operators {
    ($($name:ident $method:ident),+) => {$(
        impl<E: Eight> $name for TwoEights<E> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0), self.1.$method(other.1))
            }
        }
    )+};
}

operators!(Add add, Sub sub, Mul mul, BitAnd bitand, BitXor bitxor);

impl<E: Eight> Halves for TwoEights<E> {
    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self(E::splat(value), E::splat(value))
    }

    #[inline(always)]
    fn load([first, second]: &[F32x8; 2]) -> Self {
        Self(E::load(first), E::load(second))
    }

    #[inline(always)]
    fn store(self) -> [F32x8; 2] {
        [self.0.store(), self.1.store()]
    }

    #[inline(always)]
    fn unpack(from: &Pairs) -> Self {
        let [high, low] = E::unpack(from);
        Self(high, low)
    }

    /// The compiler sees that both halves are the same, and does what follows from them once.
    #[inline(always)]
    fn sum(self) -> Self {
        let sum = self.0 + self.1;
        Self(sum, sum)
    }
}

/// Work written once for every back end.
///
/// `run` and all that it calls with lanes must be `#[inline(always)]`, and must not put lanes in
/// closures: only inlined code is compiled with the back end's instructions.
pub(crate) trait Kernel {
    fn run<L: GroupLanes>(self);
}
