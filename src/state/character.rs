//! The handle of a character.

/// The handle of one character in a crowd.
///
/// It is generational: once its character is despawned it is refused, even if the row is used again. It carries over to
/// a receiver or a loaded save, so a crowd cannot tell another crowd's handle from its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Character {
    pub(crate) row: u32,
    pub(crate) generation: u32,
}

impl Character {
    /// Returns the character's row: its index in every bulk read and write, which is fixed for its life.
    pub fn row(self) -> usize {
        self.row as usize
    }

    /// Returns the handle as one number, for a host that stores it.
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.row)
    }

    /// Makes a handle from the number that [`Character::to_bits`] gave. Any other number gives a handle that a crowd
    /// refuses, or that is another character's.
    pub fn from_bits(bits: u64) -> Self {
        Self { row: bits as u32, generation: (bits >> 32) as u32 }
    }
}
