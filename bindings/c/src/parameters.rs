//! Parameters. Floats and vectors go as floats; ints, bools and triggers as ints.

use std::ffi::c_char;

use throng_flat::{Crowd, Values, ValuesMut, records};

use crate::pointers::{In, Out};
use crate::status::{Status, guard};

/// Gives the number of the parameter called `key`, whose type `kind` is one of the `PARAMETER_` numbers. A new key
/// comes into being, unless the schema is frozen.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_parameter(
    mut crowd: Out<Crowd>,
    key: In<c_char>,
    kind: u32,
    mut out: Out<u32>,
) -> Status {
    guard(|| {
        let out = out.place("out")?;
        out.write(crowd.get("crowd")?.parameter(key.text("key")?, kind)?);
        Ok(())
    })
}

/// Gives a parameter's type, as one of the `PARAMETER_` numbers.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_parameter_type(crowd: In<Crowd>, parameter: u32, mut out: Out<u32>) -> Status {
    guard(|| {
        out.place("out")?
            .write(records::parameter_type(crowd.get("crowd")?.parameter_def(parameter)?.value)?);
        Ok(())
    })
}

/// Writes a float or vector parameter for some characters. `len` counts floats.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_set_floats(
    mut crowd: Out<Crowd>,
    parameter: u32,
    characters: In<u64>,
    count: usize,
    values: In<f32>,
    len: usize,
) -> Status {
    guard(|| {
        crowd.get("crowd")?.set(
            parameter,
            Some(characters.array(count, "characters")?),
            Values::Floats(values.array(len, "values")?),
            false,
        )
    })
}

/// Writes a float or vector parameter for some characters, so that even a smoothed one is at the values at once. `len`
/// counts floats.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_snap_floats(
    mut crowd: Out<Crowd>,
    parameter: u32,
    characters: In<u64>,
    count: usize,
    values: In<f32>,
    len: usize,
) -> Status {
    guard(|| {
        crowd.get("crowd")?.set(
            parameter,
            Some(characters.array(count, "characters")?),
            Values::Floats(values.array(len, "values")?),
            true,
        )
    })
}

/// Writes an int, bool or trigger parameter for some characters.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_set_ints(
    mut crowd: Out<Crowd>,
    parameter: u32,
    characters: In<u64>,
    count: usize,
    values: In<i32>,
    len: usize,
) -> Status {
    guard(|| {
        crowd.get("crowd")?.set(
            parameter,
            Some(characters.array(count, "characters")?),
            Values::Ints(values.array(len, "values")?),
            false,
        )
    })
}

/// Writes a float or vector parameter for every character, by row. `len` counts floats.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_set_all_floats(
    mut crowd: Out<Crowd>,
    parameter: u32,
    values: In<f32>,
    len: usize,
) -> Status {
    guard(|| crowd.get("crowd")?.set(parameter, None, Values::Floats(values.array(len, "values")?), false))
}

/// Writes an int, bool or trigger parameter for every character, by row.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_set_all_ints(
    mut crowd: Out<Crowd>,
    parameter: u32,
    values: In<i32>,
    len: usize,
) -> Status {
    guard(|| crowd.get("crowd")?.set(parameter, None, Values::Ints(values.array(len, "values")?), false))
}

/// Writes a float or vector parameter for the characters in some rows. `len` counts floats. A long write is shared
/// among the crowd's threads.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_set_rows_floats(
    mut crowd: Out<Crowd>,
    parameter: u32,
    rows: In<u32>,
    count: usize,
    values: In<f32>,
    len: usize,
) -> Status {
    guard(|| {
        crowd.get("crowd")?.set_rows(
            parameter,
            rows.array(count, "rows")?,
            Values::Floats(values.array(len, "values")?),
        )
    })
}

/// Writes an int, bool or trigger parameter for the characters in some rows. A long write is shared among the crowd's
/// threads.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_set_rows_ints(
    mut crowd: Out<Crowd>,
    parameter: u32,
    rows: In<u32>,
    count: usize,
    values: In<i32>,
    len: usize,
) -> Status {
    guard(|| {
        crowd.get("crowd")?.set_rows(
            parameter,
            rows.array(count, "rows")?,
            Values::Ints(values.array(len, "values")?),
        )
    })
}

/// Reads the values that were last written to a float or vector parameter, by row. `len` counts floats.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_get_all_floats(
    mut crowd: Out<Crowd>,
    parameter: u32,
    mut out: Out<f32>,
    len: usize,
) -> Status {
    guard(|| crowd.get("crowd")?.get(parameter, ValuesMut::Floats(out.array(len, "out")?)))
}

/// Reads the values that were last written to an int, bool or trigger parameter, by row.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_get_all_ints(
    mut crowd: Out<Crowd>,
    parameter: u32,
    mut out: Out<i32>,
    len: usize,
) -> Status {
    guard(|| crowd.get("crowd")?.get(parameter, ValuesMut::Ints(out.array(len, "out")?)))
}

/// Watches a parameter: from now on, a step that finds a character's value changed raises an event. Gives the key of
/// those events.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_watch(mut crowd: Out<Crowd>, parameter: u32, mut out: Out<u32>) -> Status {
    guard(|| {
        let out = out.place("out")?;
        out.write(crowd.get("crowd")?.watch(parameter)?);
        Ok(())
    })
}

/// Freezes a crowd's schema, so that from now on it refuses any key that does not exist. Gives a hash of the
/// parameters' keys and types.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_freeze(mut crowd: Out<Crowd>, mut schema_hash: Out<u64>) -> Status {
    guard(|| {
        let (crowd, hash) = (&mut crowd.get("crowd")?.inner, schema_hash.place("schema_hash")?);
        crowd.freeze();
        hash.write(crowd.schema_hash());
        Ok(())
    })
}
