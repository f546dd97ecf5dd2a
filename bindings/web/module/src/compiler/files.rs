//! Files that JavaScript holds, and that are copied in only when they are read.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use js_sys::Uint8Array;
use throng::limits;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
#[derive(Default)]
pub struct Files(BTreeMap<PathBuf, Uint8Array>);

#[wasm_bindgen]
impl Files {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn add(&mut self, path: &str, bytes: Uint8Array) {
        self.0.insert(path.trim_start_matches("./").into(), bytes);
    }
}

impl throng::Files for Files {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = self.0.get(path).ok_or_else(|| io::Error::other("it is not among the files given"))?;
        let (len, most) = (file.length(), limits::FILE_BYTES);
        if u64::from(len) > most {
            return Err(io::Error::other(format!("it has {len} bytes; the limit is {most}")));
        }
        let mut bytes = bytemuck::try_zeroed_vec(len as usize).map_err(|()| io::ErrorKind::OutOfMemory)?;
        file.copy_to(&mut bytes);
        Ok(bytes)
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        self.0.keys().filter(|path| path.parent() == Some(folder)).cloned().collect()
    }
}
