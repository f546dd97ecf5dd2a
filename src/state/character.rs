//! The handle of a character.

/// A generational handle: once its character is despawned it is refused, even if the row is used again. It
/// carries over to a receiver or a loaded save, so a crowd cannot tell another's handle from its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Character {
    pub(crate) row: u32,
    pub(crate) generation: u32,
}

impl Character {
    /// Its index in every bulk read and write, fixed for its life.
    pub fn row(self) -> usize {
        self.row as usize
    }

    /// The handle as one number, for a host that stores it.
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.row)
    }

    /// Undoes [`Character::to_bits`]. Any other number gives a handle that a crowd refuses or that is another's.
    pub fn from_bits(bits: u64) -> Self {
        Self { row: bits as u32, generation: (bits >> 32) as u32 }
    }
}
