//! The WebAssembly half of the npm package. Its classes are private: the TypeScript in `src/` checks each argument, and
//! is the public face. What is set or read once crosses as JSON, and what a frame writes is read where it lies.

#[cfg(feature = "compiler")]
mod compiler;
mod error;
#[cfg(feature = "runtime")]
mod runtime;

use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen(start)]
fn start() {
    // Otherwise a panic is a bare trap, which says nothing of its cause.
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&format!("throng {panic}"))));
}
