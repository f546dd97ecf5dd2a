//! A recipe's tasks, to and from their plain records.

use throng::Operation;

use crate::records::{
    TASK_ADD, TASK_BEGIN, TASK_BLEND, TASK_BLEND_WITH_NEXT, TASK_DIFFERENCE, TASK_INPUT, TASK_MERGE,
    TASK_SAMPLE, TASK_SUBTRACT, Task, unknown,
};
use crate::rig::Rig;
use crate::{Result, error};

const OPERATIONS: [(u32, Operation); 5] = [
    (TASK_BLEND, Operation::Blend),
    (TASK_ADD, Operation::Add),
    (TASK_SUBTRACT, Operation::Subtract),
    (TASK_DIFFERENCE, Operation::Difference),
    (TASK_BLEND_WITH_NEXT, Operation::BlendWithNext),
];

impl Task {
    /// Returns the library's own form of the task.
    pub fn resolve(self, rig: &Rig) -> Result<throng::Task> {
        let Self { kind, time, weight, .. } = self;
        Ok(match kind {
            TASK_SAMPLE => throng::Task::Sample { clip: rig.clip_id(self.clip)?, time, weight },
            TASK_BEGIN => throng::Task::Begin,
            TASK_MERGE => throng::Task::Merge { weight },
            TASK_INPUT => throng::Task::Input { index: self.clip, value: weight },
            _ => {
                let known = OPERATIONS.iter().find(|known| known.0 == kind);
                let operation = known.ok_or_else(|| error!(Invalid, "there is no kind of task {kind}"))?.1;
                let mask = (self.has_mask != 0).then(|| rig.mask_id(self.mask.into())).transpose()?;
                throng::Task::Apply { operation, weight, mask }
            }
        })
    }

    /// Makes the record of one of the library's tasks.
    pub fn new(task: throng::Task, rig: &Rig) -> Result<Self> {
        let plain = Self::default();
        Ok(match task {
            throng::Task::Sample { clip, time, weight } => {
                Self { kind: TASK_SAMPLE, clip: rig.clip_number(clip), time, weight, ..plain }
            }
            throng::Task::Begin => Self { kind: TASK_BEGIN, ..plain },
            throng::Task::Merge { weight } => Self { kind: TASK_MERGE, weight, ..plain },
            throng::Task::Apply { operation, weight, mask } => {
                let known = OPERATIONS.iter().find(|known| known.1 == operation);
                let kind = known.ok_or_else(|| unknown(operation))?.0;
                let (has_mask, mask) = mask.map_or((0, 0), |mask| (1, mask.index() as u16));
                Self { kind, weight, mask, has_mask, ..plain }
            }
            throng::Task::Input { index, value } => {
                Self { kind: TASK_INPUT, clip: index, weight: value, ..plain }
            }
            other => return Err(unknown(other)),
        })
    }
}
