//! The packets of one write.

use throng::Character;
use throng_flat::{Result, error};

use crate::pointers::{In, Out};
use crate::status::{Status, guard};

/// A list of the packets that one of a sender's writes made. Written again and again, it reuses its memory.
#[derive(Default)]
pub struct Packets {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// Working memory for a write that has no crowd to lend its own.
    pub(crate) characters: Vec<Character>,
}

impl Packets {
    /// Replaces them with what `write` sends, and returns how many that is.
    pub(crate) fn collect<T>(
        &mut self,
        write: impl FnOnce(&mut dyn FnMut(&[u8])) -> throng::Result<T>,
    ) -> Result<usize> {
        self.bytes.clear();
        self.ends.clear();
        write(&mut |packet| {
            self.bytes.extend_from_slice(packet);
            self.ends.push(self.bytes.len());
        })?;
        Ok(self.ends.len())
    }
}

/// Creates an empty list of packets, for a sender to write into.
#[unsafe(no_mangle)]
pub extern "C" fn throng_packets_new(out: Out<*mut Packets>) -> Status {
    guard(|| out.create(|| Ok(Packets::default())))
}

/// Frees a list of packets. Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_packets_free(packets: Out<Packets>) {
    packets.free();
}

/// Gives the caller bytes that a handle owns.
pub(crate) fn lend<'a>(
    mut bytes: Out<*const u8>,
    mut len: Out<usize>,
    find: impl FnOnce() -> Result<&'a [u8]>,
) -> Result<()> {
    let (bytes, len, found) = (bytes.place("bytes")?, len.place("len")?, find()?);
    bytes.write(found.as_ptr());
    len.write(found.len());
    Ok(())
}

/// Gives the bytes of one packet of a list, which last until the list is written again.
#[unsafe(no_mangle)]
pub extern "C" fn throng_packets_get(
    packets: In<Packets>,
    index: usize,
    bytes: Out<*const u8>,
    len: Out<usize>,
) -> Status {
    guard(|| {
        let packets = packets.get("packets")?;
        lend(bytes, len, || {
            let count = packets.ends.len();
            let end = packets
                .ends
                .get(index)
                .ok_or_else(|| error!(Invalid, "there is no packet {index}; there are {count}"))?;
            Ok(&packets.bytes[packets.ends[..index].last().copied().unwrap_or(0)..*end])
        })
    })
}
