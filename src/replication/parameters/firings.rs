//! The latest times that one character's trigger was set, which are sent until they are acknowledged.

use crate::base::bytes::{Reader, Writer};
use crate::base::error::{Result, ensure};

/// Older ones than this many are dropped.
const MOST_FIRINGS: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Firings {
    /// From the oldest.
    ticks: [u32; MOST_FIRINGS],
    len: u8,
    /// If the trigger was set at the last write, the [mark](crate::Crowd::step_mark) of its character's last step.
    set_since: Option<u64>,
}

impl Firings {
    pub fn ticks(&self) -> &[u32] {
        &self.ticks[..self.len.into()]
    }

    /// Notes whether the trigger is set at a write. Until its character is stepped, that is one firing.
    pub fn notice(&mut self, set_since: Option<u64>, tick: u32, lifetime: u32) {
        self.drop_oldest(self.ticks().partition_point(|&own| tick - own > lifetime));
        if std::mem::replace(&mut self.set_since, set_since) != set_since && set_since.is_some() {
            self.drop_oldest(usize::from(self.ticks().len() == MOST_FIRINGS));
            self.ticks[usize::from(self.len)] = tick;
            self.len += 1;
        }
    }

    /// Notes that a packet of that tick has arrived.
    pub fn acknowledge(&mut self, tick: u32) {
        self.drop_oldest(self.ticks().partition_point(|&own| own <= tick));
    }

    fn drop_oldest(&mut self, count: usize) {
        if count > 0 {
            self.ticks.rotate_left(count);
            self.len -= count as u8;
        }
    }

    pub fn write(&self, tick: u32, out: &mut Vec<u8>) {
        out.list(self.ticks(), |out, &own| out.number(tick - own));
    }

    /// Undoes [`Firings::write`]. Version 1 has only the latest.
    pub fn read(tick: u32, input: &mut Reader) -> Result<Self> {
        let len = if input.version == 1 { 1 } else { input.number()? };
        ensure!(len <= MOST_FIRINGS, Invalid, "a trigger has {len} firings; the limit is {MOST_FIRINGS}");
        let mut firings = Self { len: len as u8, ..Self::default() };
        for own in &mut firings.ticks[..len] {
            let age: u32 = input.number()?;
            ensure!(age <= tick, Invalid, "a trigger was set before tick 0");
            *own = tick - age;
        }
        Ok(firings)
    }
}
