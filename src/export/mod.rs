//! Records a crowd, and writes it as a file that other programs play. It needs the `export` feature.
//!
//! ```
//! use throng::export::Recorder;
//!
//! let rig = throng::mannequin::rig()?;
//! let (mut crowd, mut recorder) = (throng::Crowd::new(&rig), Recorder::new(&rig, 30.0)?);
//! let characters = crowd.spawn_many(5)?;
//! for _ in 0..60 {
//!     crowd.step(1.0 / 30.0)?;
//!     recorder.record(&crowd, &characters)?;
//! }
//! let mut bytes = Vec::new();
//! recorder.glb()?.write(&mut bytes)?; // or .save("crowd.glb", |_| Ok(()))
//! # Ok::<(), throng::Error>(())
//! ```

mod appearance;
mod glb;
mod recorder;
mod recording;

pub use appearance::Appearance;
pub use glb::Glb;
pub use recorder::Recorder;
