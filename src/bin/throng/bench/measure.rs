//! Times a workload, and reports it.

use std::time::Instant;

use anyhow::Result;
use serde_json::{Value, json};
use throng::Phase;

use super::workload::Workload;
use crate::output;

pub struct Measurement {
    pub characters: usize,
    /// Each frame's wall time in nanoseconds, sorted.
    frames: Vec<f64>,
    /// Added up over threads and frames, in nanoseconds.
    phases: Vec<f64>,
    samples: usize,
    posed: usize,
    events: usize,
    state_bytes: usize,
    checksum: u64,
}

/// `after_frame` runs between the frames, and is told whether they are timed.
pub fn measure(
    workload: &mut Workload,
    warm_up: usize,
    frames: usize,
    mut after_frame: impl FnMut(&Workload, bool) -> Result<()>,
) -> Result<Measurement> {
    let characters = workload.troupes.iter().map(|troupe| troupe.crowd.len()).sum();
    let phases = vec![0.0; Phase::ALL.len()];
    let mut result = Measurement {
        characters,
        frames: Vec::new(),
        phases,
        samples: 0,
        posed: 0,
        events: 0,
        state_bytes: 0,
        checksum: 0,
    };
    let progress = output::progress("timing", warm_up + frames);
    for frame in 0..warm_up + frames {
        let start = Instant::now();
        workload.frame()?;
        let took = start.elapsed();
        progress.inc(1);
        if frame < warm_up {
            after_frame(workload, false)?;
            continue;
        }
        result.frames.push(took.as_nanos() as f64);
        for crowd in workload.troupes.iter().map(|troupe| &troupe.crowd) {
            let stats = crowd.stats();
            result
                .phases
                .iter_mut()
                .zip(Phase::ALL)
                .for_each(|(total, &phase)| *total += stats.time(phase).as_nanos() as f64);
            (result.samples, result.posed, result.events) = (
                result.samples + stats.samples,
                result.posed + stats.posed,
                result.events + crowd.events().len(),
            );
        }
        after_frame(workload, true)?;
    }
    result.frames.sort_by(f64::total_cmp);
    result.state_bytes = workload.troupes.iter().map(|troupe| troupe.crowd.state_bytes()).sum();
    result.checksum = xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&workload.poses));
    if let Some(view) = &workload.view {
        result.checksum =
            xxhash_rust::xxh3::xxh3_64_with_seed(bytemuck::cast_slice(&view.instances), result.checksum);
    }
    Ok(result)
}

impl Measurement {
    /// A frame's nanoseconds, that share of the way from the fastest to the slowest.
    pub fn frame(&self, share: f64) -> f64 {
        self.frames[((self.frames.len() as f64 * share) as usize).min(self.frames.len() - 1)]
    }

    fn each(&self, total: f64) -> f64 {
        if self.characters == 0 { 0.0 } else { total / self.characters as f64 }
    }

    /// A total over the run, for one character in one frame.
    fn mean(&self, total: f64) -> f64 {
        self.each(total) / self.frames.len() as f64
    }

    pub fn ns_per_character(&self, share: f64) -> f64 {
        self.each(self.frame(share))
    }

    pub fn json(&self) -> Value {
        let round = |number: f64| (number * 1e3).round() / 1e3;
        let spread = |of: &dyn Fn(f64) -> f64| json!({"min": round(of(0.0)), "median": round(of(0.5)), "p99": round(of(0.99))});
        let phases = Phase::ALL
            .iter()
            .zip(&self.phases)
            .map(|(phase, &total)| (phase.name(), round(self.mean(total))));
        json!({
            "frames": self.frames.len(),
            "ns_per_character": spread(&|share| self.ns_per_character(share)),
            "frame_ms": spread(&|share| self.frame(share) / 1e6),
            "phase_ns_per_character": phases.collect::<Value>(),
            "samples_per_character": round(self.mean(self.samples as f64)),
            "poses_per_frame": self.posed / self.frames.len(),
            "events_per_frame": self.events / self.frames.len(),
            "state_bytes_per_character": round(self.each(self.state_bytes as f64)),
            "checksum": format!("{:016x}", self.checksum),
        })
    }

    pub fn lines(&self) -> Vec<String> {
        let [least, median, slow] = [0.0, 0.5, 0.99].map(|share| self.ns_per_character(share));
        let phases = Phase::ALL
            .iter()
            .zip(&self.phases)
            .map(|(phase, &total)| format!("  {:<11}{:8.1} ns", phase.name(), self.mean(total)));
        let (samples, bytes) = (self.mean(self.samples as f64), self.each(self.state_bytes as f64));
        let frame = format!(
            "a frame takes {:.2} ms: {median:.1} ns a character (min {least:.1}, p99 {slow:.1})",
            self.frame(0.5) / 1e6
        );
        let rest = format!(
            "a character samples {samples:.2} clips and holds {bytes:.0} bytes; checksum {:016x}",
            self.checksum
        );
        [frame, "phases, a character, added up over threads:".to_owned()]
            .into_iter()
            .chain(phases)
            .chain([rest])
            .collect()
    }
}
