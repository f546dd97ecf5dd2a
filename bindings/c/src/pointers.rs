//! The caller's pointers. Only C can make these types, and the header states what it promises of them, so
//! all the `unsafe` that follows a pointer is here.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::ops::Range;

use bytemuck::Pod;
use throng_flat::{Result, error};

/// To something that is read.
#[repr(transparent)]
pub struct In<T>(*const T);

/// To something that is changed or written.
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// A struct of numbers and pointers, whose first field is a `size_t` that holds its size. A field that is added later
/// must start at the old size, past any padding at the end, or the two sizes could not be told apart.
pub trait StartsWithSize {}

fn check<T>(pointer: *const T, len: usize, what: &str) -> Result<()> {
    let fault = match len.checked_mul(size_of::<T>()).and_then(|bytes| isize::try_from(bytes).ok()) {
        _ if pointer.is_null() => "null",
        _ if !pointer.is_aligned() => "not aligned",
        None => "longer than memory",
        Some(_) => return Ok(()),
    };
    Err(error!(Invalid, "`{what}` is {fault}"))
}

fn check_size<T: StartsWithSize>(pointer: *const T, what: &str) -> Result<()> {
    let (has, needs) = (*In(pointer.cast::<usize>()).get(what)?, size_of::<T>());
    if has != needs {
        return Err(error!(Invalid, "the `size` of `{what}` is {has}, and must be its sizeof, {needs}"));
    }
    Ok(())
}

impl<T> In<T> {
    pub fn get(&self, what: &str) -> Result<&T> {
        Ok(&self.array(1, what)?[0])
    }

    /// Null is none.
    pub fn optional(&self, what: &str) -> Result<Option<&T>> {
        (!self.0.is_null()).then(|| self.get(what)).transpose()
    }

    /// A copy of a struct that starts with its own size. A later release can then add to it.
    pub fn sized(&self, what: &str) -> Result<T>
    where
        T: StartsWithSize,
    {
        check_size(self.0, what)?;
        // SAFETY: it is a valid reference, and these structs are numbers and pointers that own nothing.
        Ok(unsafe { std::ptr::read(self.get(what)?) })
    }

    /// [`In::array`], or no items if it is null.
    pub fn array_or_empty(&self, len: usize, what: &str) -> Result<&[T]> {
        self.array(if self.0.is_null() { 0 } else { len }, what)
    }

    pub fn array(&self, len: usize, what: &str) -> Result<&[T]> {
        if len == 0 {
            return Ok(&[]);
        }
        check(self.0, len, what)?;
        // SAFETY: it is aligned and not null, and the caller promises `len` items that hold still for the call.
        Ok(unsafe { std::slice::from_raw_parts(self.0, len) })
    }
}

impl In<c_char> {
    pub fn text(&self, what: &str) -> Result<&str> {
        check(self.0, 1, what)?;
        // SAFETY: it is not null, and the caller promises that text ends in a zero.
        unsafe { CStr::from_ptr(self.0) }.to_str().map_err(|_| error!(Invalid, "`{what}` is not UTF-8"))
    }
}

impl<T> Out<T> {
    /// A handle, which `create` made and so initialised.
    pub fn get(&mut self, what: &str) -> Result<&mut T> {
        check(self.0, 1, what)?;
        // SAFETY: it is aligned and not null, and the caller promises a live handle that nothing else uses during
        // the call.
        Ok(unsafe { &mut *self.0 })
    }

    /// The addresses that an array takes.
    pub fn span(&self, len: usize) -> Range<usize> {
        self.0.addr()..self.0.wrapping_add(len).addr()
    }

    /// [`Out::array`], or none if it is null and has no length.
    pub fn optional_array(&mut self, len: usize, what: &str) -> Result<Option<&mut [T]>>
    where
        T: Pod,
    {
        (len > 0 || !self.0.is_null()).then(|| self.array(len, what)).transpose()
    }

    /// Room for one result. The caller need not have initialised it.
    pub fn place(&mut self, what: &str) -> Result<&mut MaybeUninit<T>> {
        Ok(&mut self.places(1, what)?[0])
    }

    /// [`Out::place`] for a struct in which the caller has set only its size.
    pub fn sized_place(&mut self, what: &str) -> Result<&mut MaybeUninit<T>>
    where
        T: StartsWithSize,
    {
        check_size(self.0, what)?;
        self.place(what)
    }

    fn places(&mut self, len: usize, what: &str) -> Result<&mut [MaybeUninit<T>]> {
        if len == 0 {
            return Ok(&mut []);
        }
        check(self.0, len, what)?;
        // SAFETY: it is aligned and not null, and the caller promises room for `len` items that nothing else uses
        // during the call. Any bytes, or none, are a valid `MaybeUninit`.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.0.cast(), len) })
    }

    /// An array of numbers for the library to write. It cannot be zeroed first, as an output keeps earlier poses.
    pub fn array(&mut self, len: usize, what: &str) -> Result<&mut [T]>
    where
        T: Pod,
    {
        let start = self.places(len, what)?.as_mut_ptr().cast::<T>();
        // SAFETY: the empty block may have written any bytes of the array, for all that the compiler knows. So they
        // count as initialised afterwards, to whatever they hold, and every bit pattern is a valid `Pod`.
        unsafe {
            std::arch::asm!("/* {} */", in(reg) start, options(nostack, preserves_flags));
            Ok(std::slice::from_raw_parts_mut(start, len))
        }
    }

    /// Writes a list whose length the caller cannot know, and gives that length even if there is no room.
    pub fn fill(
        &mut self,
        capacity: usize,
        count: Out<usize>,
        items: impl ExactSizeIterator<Item = T>,
    ) -> Result<()> {
        self.try_fill(capacity, count, items.map(Ok))
    }

    /// [`Out::fill`] with items that may be refused.
    pub fn try_fill(
        &mut self,
        capacity: usize,
        count: Out<usize>,
        items: impl ExactSizeIterator<Item = Result<T>>,
    ) -> Result<()> {
        let room = self.list(capacity, count, items.len())?;
        room.iter_mut().zip(items).try_for_each(|(place, item)| item.map(|item| _ = place.write(item)))
    }

    /// Gives the length of a list, and returns the room for it if there is enough.
    pub fn list(
        &mut self,
        capacity: usize,
        mut count: Out<usize>,
        len: usize,
    ) -> Result<&mut [MaybeUninit<T>]> {
        let room = self.places(capacity, "out")?;
        count.place("count")?.write(len);
        room.get_mut(..len)
            .ok_or_else(|| error!(BufferSize, "there are {len} items, and room for {capacity}"))
    }

    /// Frees a handle, unless it is null.
    pub fn free(self) {
        if !self.0.is_null() {
            // SAFETY: the caller promises that it came from `create`, and is not used again.
            drop(unsafe { Box::from_raw(self.0) });
        }
    }
}

impl<T> Out<*mut T> {
    /// Gives the caller a new handle, or null if it cannot be made.
    pub fn create(mut self, make: impl FnOnce() -> Result<T>) -> Result<()> {
        let out = self.place("out")?.write(std::ptr::null_mut());
        *out = Box::into_raw(Box::new(make()?));
        Ok(())
    }
}
