//! To and from the plain values of `_records.py`.

use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use throng_flat::records::{self, Detail, Event, Task, TimeInfo};
use throng_flat::{Rig, error};

use crate::arrays::{Any, In, structured};
use crate::errors::Result;

/// In the order of their numbers.
pub const PARAMETER_TYPES: [&str; 7] = ["float", "vec2", "int", "bool", "trigger", "custom", "vec3"];
const OPERATIONS: [&str; 5] = ["blend", "add", "subtract", "difference", "blend_with_next"];

/// The position of a word among those allowed.
pub fn choice(what: &str, word: &str, words: &[&str]) -> Result<u32> {
    let found = words.iter().position(|&known| known == word);
    Ok(found.ok_or_else(|| error!(Invalid, "{what} must be one of {words:?}, not {word:?}"))? as u32)
}

pub fn record<'py>(py: Python<'py>, class: &str, fields: impl PyCallArgs<'py>) -> Result<Any<'py>> {
    Ok(py.import("throng._records")?.call_method1(class, fields)?)
}

pub fn is(value: &Any, class: &str) -> Result<bool> {
    Ok(value.is_instance(&value.py().import("throng._records")?.getattr(class)?)?)
}

/// A field of a record that holds that many floats.
pub fn floats<const COUNT: usize>(record: &Any, field: &str) -> Result<[f32; COUNT]> {
    let floats = In::<f32>::new(field, &record.getattr(field)?, &[Some(COUNT)])?;
    Ok(std::array::from_fn(|index| floats[index]))
}

pub fn events<'py>(py: Python<'py>, events: &[throng::Event]) -> Result<Any<'py>> {
    structured(py, &events.iter().map(Event::try_from).collect::<throng_flat::Result<Vec<_>>>()?, "EVENT")
}

pub fn time_info(py: Python<'_>, info: throng::TimeInfo) -> Result<Any<'_>> {
    let TimeInfo { length, position, speed, remaining, cycles, looping, .. } = info.try_into()?;
    let looping = ["once", "loop", "ping_pong"][usize::from(looping)];
    record(py, "TimeInfo", (length, position, speed, remaining, cycles, looping, info.ended))
}

/// A clip by name or number.
pub fn clip(rig: &Rig, clip: &Any) -> Result<u32> {
    Ok(match clip.extract::<String>() {
        Ok(name) => rig.clip_number(rig.find_clip(&name)?),
        Err(_) => clip.extract()?,
    })
}

/// A mask by name, or `None`, as a record's `mask` and `has_mask`.
fn mask(rig: &Rig, name: &Any) -> Result<(u16, u16)> {
    let found = name.extract::<Option<String>>()?.map(|name| rig.find_mask(&name)).transpose()?;
    Ok(found.map_or((0, 0), |mask| (mask.index() as u16, 1)))
}

pub fn detail(rig: &Rig, detail: &Any) -> Result<Detail> {
    if !is(detail, "Detail")? {
        return Err(error!(WrongType, "{detail} is not a Detail").into());
    }
    let within = |field: &str, most: u16| -> Result<u16> {
        let value = detail.getattr(field)?;
        let fitting = value.extract::<u16>().ok().filter(|number| (1..=most).contains(number));
        Ok(fitting.ok_or_else(|| error!(Invalid, "{field} must be an int from 1 to {most}, not {value}"))?)
    };
    let posing =
        choice("posing", &detail.getattr("posing")?.extract::<String>()?, &["own", "shared", "unseen"])?
            as u8;
    let is_unmodified = posing == records::POSING_OWN && !detail.getattr("modifiers")?.is_truthy()?;
    let (pose_every, step_every) = (within("pose_every", u16::MAX)?, within("step_every", u16::MAX)?);
    let (mask, has_mask) = mask(rig, &detail.getattr("joints")?)?;
    Ok(Detail {
        posing: if is_unmodified { records::POSING_WITHOUT_MODIFIERS } else { posing },
        priority: within("priority", u8::MAX.into())? as u8,
        pose_every,
        step_every,
        mask,
        has_mask,
    })
}

pub fn task(rig: &Rig, task: &Any) -> Result<Task> {
    let (plain, float) = (Task::default(), |field| task.getattr(field)?.extract::<f32>());
    Ok(if is(task, "Sample")? {
        let clip = clip(rig, &task.getattr("clip")?)?;
        Task { kind: records::TASK_SAMPLE, clip, time: float("time")?, weight: float("weight")?, ..plain }
    } else if is(task, "Begin")? {
        Task { kind: records::TASK_BEGIN, ..plain }
    } else if is(task, "Merge")? {
        Task { kind: records::TASK_MERGE, weight: float("weight")?, ..plain }
    } else if is(task, "Apply")? {
        let operation = choice("operation", &task.getattr("operation")?.extract::<String>()?, &OPERATIONS)?;
        let (mask, has_mask) = mask(rig, &task.getattr("mask")?)?;
        Task { kind: records::TASK_BLEND + operation, weight: float("weight")?, mask, has_mask, ..plain }
    } else if is(task, "Input")? {
        let (name, names) = (task.getattr("name")?.extract::<String>()?, rig.modifier_inputs());
        let index = names.iter().position(|known| *known == name);
        let index =
            index.ok_or_else(|| error!(UnknownName, "unknown input {name:?}; there are {names:?}"))?;
        Task { kind: records::TASK_INPUT, clip: index as u32, weight: float("value")?, ..plain }
    } else {
        return Err(error!(WrongType, "{task} is not a Sample, Begin, Merge, Apply or Input").into());
    })
}

/// Undoes [`task`].
pub fn task_object<'py>(py: Python<'py>, rig: &Rig, task: Task) -> Result<Any<'py>> {
    let Task { kind, clip, time, weight, .. } = task;
    match (kind, rig.clips().nth(clip as usize)) {
        (records::TASK_SAMPLE, Some((_, clip))) => record(py, "Sample", (clip.name(), time, weight)),
        (records::TASK_SAMPLE, None) => record(py, "Sample", (clip, time, weight)),
        (records::TASK_BEGIN, _) => record(py, "Begin", ()),
        (records::TASK_MERGE, _) => record(py, "Merge", (weight,)),
        (records::TASK_INPUT, _) => record(py, "Input", (&rig.modifier_inputs()[clip as usize], weight)),
        _ => {
            let mask = rig.masks().nth(task.mask.into()).filter(|_| task.has_mask != 0).map(|(_, name)| name);
            record(py, "Apply", (OPERATIONS[(kind - records::TASK_BLEND) as usize], weight, mask))
        }
    }
}
