//! The processor's floating-point mode.
//!
//! Game engines and audio libraries set their threads to flush subnormal numbers to zero, and a few change the
//! rounding. Either would change the bits of a compiled rig or a frame, so throng's work runs in the standard mode.

use std::hint::black_box;

/// Does `work` in IEEE's default mode, and then gives the thread its own mode back.
#[inline]
pub(crate) fn with_standard_floats<T>(work: impl FnOnce() -> T) -> T {
    let own = register::read();
    let _restore = (own & register::MODE != register::STANDARD).then(|| {
        register::write(register::STANDARD);
        Restore(own)
    });
    apart(work)
}

/// The compiler takes the mode to be constant, so it must not see arithmetic that it could move past a change.
#[inline(never)]
fn apart<T>(work: impl FnOnce() -> T) -> T {
    black_box(black_box(work)())
}

struct Restore(u32);

impl Drop for Restore {
    fn drop(&mut self) {
        register::write(self.0);
    }
}

#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    /// The bits of MXCSR that are settings, and not reports.
    pub const MODE: u32 = 0xFFC0;
    pub const STANDARD: u32 = 0x1F80;

    #[inline]
    pub fn read() -> u32 {
        let mut bits = 0;
        // SAFETY: it writes the four bytes of `bits`, and nothing else.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags)) };
        bits
    }

    pub fn write(bits: u32) {
        // SAFETY: the bits are the mode that Rust assumes, or what the register held when the host called.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const bits, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    /// All of FPCR is settings.
    pub const MODE: u32 = u32::MAX;
    pub const STANDARD: u32 = 0;

    #[inline]
    pub fn read() -> u32 {
        let bits: u64;
        // SAFETY: reading the register has no effect.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack, preserves_flags)) };
        bits as u32
    }

    pub fn write(bits: u32) {
        // SAFETY: the bits are the mode that Rust assumes, or what the register held when the host called.
        unsafe { asm!("msr fpcr, {}", in(reg) u64::from(bits), options(nostack)) };
    }
}

/// WebAssembly has no modes, and on other processors the host must leave the default.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub const MODE: u32 = 0;
    pub const STANDARD: u32 = 0;

    pub fn read() -> u32 {
        STANDARD
    }

    pub fn write(_: u32) {}
}

#[cfg(all(test, any(target_arch = "x86_64", target_arch = "aarch64")))]
mod tests {
    use super::*;
    use crate::def::{Direct, RigDef};
    use crate::{
        Asset, Crowd, Execution, Interpolation, Joint, NodeId, RawClip, Skeleton, Space, Target, Track,
        Transform,
    };

    /// Flushing to zero, and that with rounding towards zero.
    const HOSTS: [u32; 2] = if cfg!(target_arch = "x86_64") { [0x9FC0, 0xFFC0] } else { [1 << 24, 7 << 22] };

    /// A rig with subnormal numbers in it, and all the bits of a short run.
    fn compile_and_run() -> (u64, Vec<u32>, Vec<u8>) {
        let tiny = f32::from_bits(0x000A_E398);
        let joint = Joint::new(
            "n",
            None,
            Transform { rotation: [0.1, 0.2, 0.3, 0.9], ..Transform::from_translation([0.0, tiny, 0.0]) },
        );
        let mut asset = Asset::new(Skeleton::new(vec![joint]).unwrap());
        let track = Track::new(
            Target::Translation(0),
            Interpolation::Linear,
            [0.0, 0.7],
            [tiny, tiny, 0.0, tiny, tiny, 1.0],
        );
        asset.clips.push(RawClip::new("x", vec![track.unwrap()]));
        let rig =
            RigDef::new().graph(Direct::new().child("mix", "x").child(0.3, "x")).build_on(&asset).unwrap();
        let (mut crowd, mut poses) = (Crowd::new(&rig), rig.pose_buffer(Space::Model, 130).unwrap());
        crowd.set_execution(Execution::default().threads(2).unwrap());
        for character in crowd.spawn_many(130).unwrap() {
            crowd.set_by_key(character, "mix", tiny).unwrap();
            crowd.seek(character, NodeId::BASE, 0.1).unwrap();
        }
        crowd.update(1.0 / 59.94, &mut poses).unwrap();
        (rig.pose_hash(), poses.iter().map(|float| float.to_bits()).collect(), crowd.save())
    }

    #[test]
    fn hosts_mode_changes_no_bit_and_is_kept() {
        let wanted = compile_and_run();
        assert!(wanted.1.iter().any(|&bits| f32::from_bits(bits).is_subnormal()));
        for mode in HOSTS {
            let restore = Restore(register::read());
            register::write(mode);
            let (got, after) = (apart(compile_and_run), register::read());
            drop(restore);
            assert!(got == wanted && after & register::MODE == mode, "in mode {mode:#x}");
        }
    }
}
