//! What tells one rig's ids from another's.

/// Sixteen bits of a hash of what an id indexes. Rigs that agree in that, such as a rig and its baked twin, share
/// their ids. Of the others, one pair in 65,535 does so by chance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Tag(u16);

impl Tag {
    /// Of the ids that every rig has.
    pub const ANY: Self = Self(0);

    pub fn of(hash: u64) -> Self {
        Self((hash % u64::from(u16::MAX)) as u16 + 1)
    }
}
