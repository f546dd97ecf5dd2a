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

/// A list whose views stay safe. It empties them when it is dropped.
pub struct Column<T> {
    items: Vec<T>,
    /// What it has outgrown. Freeing that would mean emptying every view, which asking for one must not do.
    outgrown: Vec<Vec<T>>,
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self { items: Vec::new(), outgrown: Vec::new() }
    }
}

impl<T: Copy + Zeroable> Column<T> {
    /// Its first `len` items, which keep what they held.
    pub fn first(&mut self, len: usize) -> Result<&mut [T]> {
        let had = self.items.len();
        if len > had {
            let grown = bytemuck::try_zeroed_vec(len.max(2 * had));
            let mut grown = grown.map_err(|()| error!(Limit, "no memory for {len} items"))?;
            grown[..had].copy_from_slice(&self.items);
            self.outgrown.extend(Some(std::mem::replace(&mut self.items, grown)).filter(|_| had > 0));
        }
        Ok(&mut self.items[..len])
    }

    /// The same for a list that frames write, where a view that was left behind would seem to be up to date.
    pub fn first_for_frame(&mut self, len: usize) -> Result<&mut [T]> {
        self.first(len)?;
        if self.outgrown.pop().is_some() {
            empty_views();
        }
        Ok(&mut self.items[..len])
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
        self.items.as_ptr().expose_provenance()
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
        if !self.items.is_empty() {
            empty_views();
        }
    }
}
