//! Memory that JavaScript has views of.

use bytemuck::Zeroable;
use throng_flat::error;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::error::Result;

/// Makes every view of the module's memory empty, so that none can show or spoil what comes to lie there.
pub fn empty_views() {
    // Any growth detaches the memory's buffer, even growth by nothing.
    #[cfg(target_arch = "wasm32")]
    std::arch::wasm32::memory_grow::<0>(0);
}

/// Makes sure of free memory. By itself the memory grows 64 KiB at a time, so that any small call could empty the views.
#[wasm_bindgen]
pub fn make_room() {
    const ROOM: usize = 32 << 20;
    let mut room = Vec::<u8>::new();
    // With no more to be had, the views are only emptied more often.
    let _ = room.try_reserve_exact(ROOM);
    std::hint::black_box(room);
}

/// A list that empties the views whenever it leaves its place.
pub struct Column<T>(Vec<T>);

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy + Zeroable> Column<T> {
    /// Its first `len` items, which keep what they held.
    pub fn first(&mut self, len: usize) -> Result<&mut [T]> {
        if len > self.0.len() {
            let (more, will_move) = (len - self.0.len(), len > self.0.capacity());
            let had_room = self.0.capacity() > 0;
            self.0.try_reserve(more).map_err(|_| error!(Limit, "no memory for {len} items"))?;
            self.0.resize(len, T::zeroed());
            if will_move && had_room {
                empty_views();
            }
        }
        Ok(&mut self.0[..len])
    }

    /// Has `write` fill its first `len` items, and returns their address.
    pub fn fill<E>(
        &mut self,
        len: usize,
        write: impl FnOnce(&mut [T]) -> std::result::Result<(), E>,
    ) -> Result<usize>
    where
        crate::error::Thrown: From<E>,
    {
        write(self.first(len)?)?;
        Ok(self.address())
    }

    pub fn address(&self) -> usize {
        self.0.as_ptr().expose_provenance()
    }
}

impl Column<bool> {
    /// Has `write` fill a flag for each row of each of a rig's meshes in turn, and returns their address.
    pub fn by_mesh(
        &mut self,
        rig: &throng::Rig,
        rows: usize,
        write: impl Fn(usize, &mut [bool]) -> throng::Result<()>,
    ) -> Result<usize> {
        self.fill(rows.saturating_mul(rig.meshes().len()), |flags| {
            flags.chunks_mut(rows.max(1)).enumerate().try_for_each(|(mesh, out)| write(mesh, out))
        })
    }
}

impl<T> Drop for Column<T> {
    fn drop(&mut self) {
        if self.0.capacity() > 0 {
            empty_views();
        }
    }
}
