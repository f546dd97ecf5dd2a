//! Each thread logs the events of its batches, and the logs are then gathered in the order of storage.

use std::ops::Range;

use super::workers::Execution;
use crate::state::event::Event;
use crate::state::storage::{Place, Row};

/// Fewer events than this are copied sooner than another thread can be woken.
const EVENTS_A_JOB: usize = 8_192;

/// Any thread may get all of a small step's batches, so each log has room for a whole step up to this many events.
const MOST_RESERVED: usize = 1 << 16;

/// One thread's events.
#[derive(Default)]
pub(crate) struct EventLog {
    pub events: Vec<Event>,
    /// For each batch that raised any: a place in it, and where its events end.
    batches: Vec<(Place, usize)>,
}

impl EventLog {
    /// Marks the end of a batch's events, and gives their characters their generations.
    pub fn end_batch(&mut self, rows: &[Row]) {
        let new = &mut self.events[self.batches.last().map_or(0, |&(_, end)| end)..];
        new.iter_mut().for_each(|event| event.character.generation = rows[event.character.row()].generation);
        let place = new.first().and_then(|event| rows[event.character.row()].place());
        self.batches.extend(place.map(|place| (place, self.events.len())));
    }

    /// Empties it, and makes room for that many events from that many batches.
    fn clear(&mut self, events: usize, batches: usize) {
        self.events.clear();
        self.batches.clear();
        self.events.reserve_exact(events.min(MOST_RESERVED));
        self.batches.reserve(batches);
    }
}

/// One batch's events in a log.
struct Run {
    place: Place,
    log: usize,
    events: Range<usize>,
}

/// The events of a crowd's last step.
#[derive(Default)]
pub(crate) struct StepEvents {
    /// It stays as long as it has ever been, so that threads can fill it with no `unsafe`.
    events: Vec<Event>,
    len: usize,
    logs: Vec<EventLog>,
    runs: Vec<Run>,
}

impl StepEvents {
    pub fn as_slice(&self) -> &[Event] {
        &self.events[..self.len]
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Borrows a thread's log for [`StepEvents::gather`]. A second call gives it back.
    pub fn swap_log(&mut self, thread: usize, log: &mut EventLog) {
        if self.logs.len() <= thread {
            self.logs.resize_with(thread + 1, EventLog::default);
        }
        std::mem::swap(&mut self.logs[thread], log);
    }

    /// Becomes the host's events, and then those of the logs. The crowd has `batches` batches. Without `execution`,
    /// it starts no job.
    pub fn gather(&mut self, from_host: &[Event], batches: usize, execution: Option<&Execution>) {
        self.len = from_host.len() + self.logs.iter().map(|log| log.events.len()).sum::<usize>();
        if self.events.len() < self.len {
            // The room follows from the high alone, whatever highs came before it.
            self.events.reserve_exact(self.len.next_power_of_two() - self.events.len());
            self.events.resize(self.len, Event::BLANK);
        }
        let room = self.events.capacity();
        self.runs.clear();
        self.runs.reserve(batches);
        for (index, log) in self.logs.iter().enumerate() {
            let starts = std::iter::once(0).chain(log.batches.iter().map(|&(_, end)| end));
            self.runs.extend(log.batches.iter().zip(starts).map(|(&(place, end), start)| Run {
                place,
                log: index,
                events: start..end,
            }));
        }
        self.runs.sort_unstable_by_key(|run| run.place);

        let (own, logged) = self.events[..self.len].split_at_mut(from_host.len());
        own.copy_from_slice(from_host);
        let (runs, logs) = (&self.runs[..], &self.logs[..]);
        match execution {
            Some(execution) => execution
                .install(logged.len() / EVENTS_A_JOB, |is_parallel| copy(runs, logs, logged, is_parallel)),
            None => copy(runs, logs, logged, false),
        }
        self.logs.iter_mut().for_each(|log| log.clear(room, batches));
    }
}

fn copy(runs: &[Run], logs: &[EventLog], mut out: &mut [Event], is_parallel: bool) {
    if is_parallel && out.len() > EVENTS_A_JOB && runs.len() > 1 {
        let (first, second) = runs.split_at(runs.len() / 2);
        let (first_out, second_out) = out.split_at_mut(first.iter().map(|run| run.events.len()).sum());
        rayon::join(|| copy(first, logs, first_out, true), || copy(second, logs, second_out, true));
        return;
    }
    for run in runs {
        let own;
        (own, out) = out.split_at_mut(run.events.len());
        own.copy_from_slice(&logs[run.log].events[run.events.clone()]);
    }
}
