//! x
#![allow(dead_code, unused)]
mod asset; mod clip; mod error; mod exact; mod files; mod import; pub mod limits; mod mesh; mod names; mod pose; mod profile; mod recipe; mod simd; mod skeleton; mod transform; mod workers;
pub use asset::*; pub use clip::*; pub use error::*; pub use import::*; pub use mesh::*; pub use pose::*; pub use recipe::*; pub use simd::*; pub use skeleton::*; pub use transform::*;
