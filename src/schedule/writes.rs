//! Writes one parameter of many characters. Each thread writes those of its own batches.

use super::workers::Execution;
use crate::base::BATCH;
use crate::graph::schema::Entry;
use crate::state::batch::Batch;
use crate::state::storage::{Place, Storage};

/// Fewer writes than this are done sooner than another thread can be woken.
const WRITES_A_JOB: usize = 1_024;

/// How many writes ahead memory is asked for.
const AHEAD: usize = 12;

/// Writes the characters at `places`, in that order. `word` takes an index into those, and that of a word.
pub(crate) fn write_places(
    storage: &mut Storage,
    entry: &Entry,
    places: &[Place],
    word: impl Fn(usize, usize) -> u32 + Sync,
    execution: &Execution,
) {
    let lists = storage.lists.each_mut().map(|list| &mut list[..]);
    execution.install(places.len() / WRITES_A_JOB, |is_parallel| {
        let jobs =
            if is_parallel { rayon::current_num_threads().min(places.len() / WRITES_A_JOB) } else { 1 };
        write_part(lists, [0; 2], jobs, &|lists, firsts| {
            let own = |place: &Place| (place.index() / BATCH).wrapping_sub(firsts[place.list()]);
            for (index, place) in places.iter().enumerate() {
                // Each write would wait for memory twice: for its batch, and then for that one's column.
                let batch_at = |ahead: usize| {
                    places
                        .get(index + ahead)
                        .and_then(|place| Some((lists[place.list()].get(own(place))?, place.lane())))
                };
                batch_at(2 * AHEAD)
                    .into_iter()
                    .for_each(|(batch, lane)| batch.parameters.prefetch_lane(lane));
                batch_at(AHEAD)
                    .into_iter()
                    .for_each(|(batch, lane)| batch.parameters.prefetch_value(entry, lane));
                if let Some(batch) = lists[place.list()].get_mut(own(place)) {
                    batch.parameters.write(entry, place.lane(), |at| word(index, at));
                }
            }
        });
    });
}

/// Shares some batches of each list among jobs. `firsts` are the indices in the lists that they start at.
fn write_part(
    lists: [&mut [Batch]; 2],
    firsts: [usize; 2],
    jobs: usize,
    write: &(impl Fn([&mut [Batch]; 2], [usize; 2]) + Sync),
) {
    if jobs <= 1 {
        return write(lists, firsts);
    }
    let [(posed, more_posed), (others, more_others)] =
        lists.map(|list| list.split_at_mut(list.len() * (jobs / 2) / jobs));
    let middles = [firsts[0] + posed.len(), firsts[1] + others.len()];
    rayon::join(
        || write_part([posed, others], firsts, jobs / 2, write),
        || write_part([more_posed, more_others], middles, jobs - jobs / 2, write),
    );
}
