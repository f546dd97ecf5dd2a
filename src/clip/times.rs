//! The times of frames, and a way to find a frame with no search.

/// The index may have this many entries a frame.
const MOST_SLICES_A_FRAME: usize = 4;

/// At least two times, from 0, that never decrease.
#[derive(Clone, Debug, Default)]
pub(crate) struct Times {
    times: Vec<f32>,
    /// Slices a second.
    rate: f32,
    /// The frame at the start of each slice of time. A slice is no longer than a frame, unless frames are very
    /// uneven; for even frames this is empty, as slices and frames are the same.
    frames: Vec<u32>,
}

impl Times {
    pub fn new(times: Vec<f32>) -> Self {
        let (intervals, length) = (times.len() - 1, times[times.len() - 1].max(1e-9));
        let rate = intervals as f32 / length;
        if times.iter().zip(0..).all(|(time, frame)| (time * rate - frame as f32).abs() < 0.01) {
            return Self { times, rate, frames: Vec::new() };
        }
        let shortest =
            times.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0).fold(length, f32::min);
        let slices = ((length / shortest) as usize).saturating_add(1).min(MOST_SLICES_A_FRAME * intervals);
        let rate = slices as f32 / length;
        let frame = |slice: usize| {
            times.partition_point(|&start| start <= slice as f32 / rate).saturating_sub(1) as u32
        };
        Self { frames: (0..slices).map(frame).collect(), times, rate }
    }

    pub fn all(&self) -> &[f32] {
        &self.times
    }

    pub fn length(&self) -> f32 {
        self.times[self.times.len() - 1]
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.times[..]) + size_of_val(&self.frames[..])
    }

    /// The frame at or before `time`, and how far `time` is towards the next one.
    #[inline(always)]
    pub fn locate(&self, time: f32) -> (usize, f32) {
        let (frame, into, span) = self.bracket(time);
        (frame, into / span)
    }

    /// [`Times::locate`], with the seconds past the frame and between the two frames left undivided. `time`
    /// must not be negative.
    #[inline(always)]
    pub fn bracket(&self, time: f32) -> (usize, f32, f32) {
        let (times, slice) = (&self.times[..], (time * self.rate) as i32 as usize);
        let mut frame = slice;
        if let Some(&first) = self.frames.get(slice) {
            frame =
                first as usize + usize::from(times.get(first as usize + 1).is_some_and(|&next| next <= time));
        }
        match times.get(frame..).and_then(<[f32]>::first_chunk) {
            Some(&[start, end]) if start <= time && time < end => (frame, time - start, end - start),
            _ => self.search(time),
        }
    }

    #[cold]
    fn search(&self, time: f32) -> (usize, f32, f32) {
        let times = &self.times;
        match times.partition_point(|&start| start <= time).saturating_sub(1) {
            frame if frame + 1 == times.len() => (frame - 1, 1.0, 1.0),
            frame => (frame, time - times[frame], times[frame + 1] - times[frame]),
        }
    }
}
