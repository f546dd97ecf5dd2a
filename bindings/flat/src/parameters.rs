//! Parameters by number, as arrays of floats or ints.

use throng::{Parameter, ParameterValue, Trigger, limits};

use crate::crowd::{Chosen, Crowd, Who};
use crate::parameter_ids::{Id, Parameters};
use crate::records::{
    self, PARAMETER_BOOL, PARAMETER_FLOAT, PARAMETER_INT, PARAMETER_TRIGGER, PARAMETER_VEC2, PARAMETER_VEC3,
};
use crate::{Error, Result, check_len, check_numbers, error};

/// Values to write.
#[derive(Clone, Copy, Debug)]
pub enum Values<'a> {
    /// One each for a float, and two or three for a vector.
    Floats(&'a [f32]),
    /// For an int, a bool or a trigger.
    Ints(&'a [i32]),
}

/// Room for [`Values`].
#[derive(Debug)]
pub enum ValuesMut<'a> {
    /// As [`Values::Floats`].
    Floats(&'a mut [f32]),
    /// As [`Values::Ints`].
    Ints(&'a mut [i32]),
}

fn resolve(crowd: &mut throng::Crowd, key: &str, kind: u32) -> Result<Id> {
    Ok(match kind {
        PARAMETER_FLOAT => Id::Float(crowd.parameter(key)?),
        PARAMETER_VEC2 => Id::Vec2(crowd.parameter(key)?),
        PARAMETER_VEC3 => Id::Vec3(crowd.parameter(key)?),
        PARAMETER_INT => Id::Int(crowd.parameter(key)?),
        PARAMETER_BOOL => Id::Bool(crowd.parameter(key)?),
        PARAMETER_TRIGGER => Id::Trigger(crowd.parameter(key)?),
        _ => {
            return Err(error!(
                WrongType,
                "{key:?} can be a float, a vector, an int, a bool or a trigger here"
            ));
        }
    })
}

impl Crowd {
    /// The number of a key, which comes into being with that `PARAMETER_` type if it is new.
    pub fn parameter(&mut self, key: &str, kind: u32) -> Result<u32> {
        resolve(&mut self.inner, key, kind)?;
        Ok(self.find_parameter(key)?.0)
    }

    /// The number and type of a key that exists.
    pub fn find_parameter(&self, key: &str) -> Result<(u32, u32)> {
        let found = self.inner.parameters().zip(0..).find(|(def, _)| def.key == key);
        let (def, number) = found.ok_or_else(|| {
            let keys: Vec<&str> = self.inner.parameters().map(|def| def.key.as_str()).collect();
            error!(UnknownName, "unknown parameter {key:?}; the keys are {keys:?}")
        })?;
        Ok((number, records::parameter_type(def.value)?))
    }

    /// The parameter of that number.
    pub fn parameter_def(&self, number: u32) -> Result<&throng::def::ParameterDef> {
        let (mut all, count) = (self.inner.parameters(), self.inner.parameters().len());
        all.nth(number as usize)
            .ok_or_else(|| error!(Invalid, "there is no parameter {number}; there are {count}"))
    }

    fn id(&mut self, number: u32) -> Result<Id> {
        if let Some(&Some(id)) = self.parameters.ids.get(number as usize) {
            return Ok(id);
        }
        let def = self.parameter_def(number)?.clone();
        let id = resolve(&mut self.inner, &def.key, records::parameter_type(def.value)?)?;
        self.parameters.ids.resize(self.inner.parameters().len(), None);
        Ok(*self.parameters.ids[number as usize].insert(id))
    }

    fn wrong_type(&self, number: u32) -> Error {
        let named = |def: &throng::def::ParameterDef| {
            error!(
                WrongType,
                "parameter {:?} is of type {}, so these are the wrong values", def.key, def.value
            )
        };
        self.parameter_def(number).map_or_else(|error| error, named)
    }

    /// Writes a parameter. With `snaps`, a smoothed one is at the values at once.
    pub fn set(&mut self, number: u32, who: Who, values: Values, snaps: bool) -> Result<()> {
        let id = self.id(number)?;
        let Self { inner: crowd, parameters: Parameters { bools, triggers, .. }, chosen, .. } = self;
        let count = who.map_or(crowd.rows(), <[_]>::len);
        let write = Write { crowd, chosen, who, snaps };
        match (id, values) {
            (Id::Float(id), Values::Floats(values)) => write.all(id, values, |value| [value]),
            (Id::Vec2(id), Values::Floats(values)) => write.all(id, vectors(values, count)?, |value| value),
            (Id::Vec3(id), Values::Floats(values)) => write.all(id, vectors(values, count)?, |value| value),
            (Id::Int(id), Values::Ints(values)) => write.all(id, values, |_| []),
            (Id::Bool(id), Values::Ints(values)) => write.all(id, flags(bools, values, |on| on), |_| []),
            (Id::Trigger(id), Values::Ints(values)) => {
                write.all(id, flags(triggers, values, Trigger), |_| [])
            }
            _ => Err(self.wrong_type(number)),
        }
    }

    /// Writes a parameter for the characters in some rows.
    pub fn set_rows(&mut self, number: u32, rows: &[u32], values: Values) -> Result<()> {
        let id = self.id(number)?;
        let Self { inner: crowd, parameters: Parameters { bools, triggers, .. }, .. } = self;
        let written = match (id, values) {
            (Id::Float(id), Values::Floats(values)) => crowd.set_rows(id, rows, values),
            (Id::Vec2(id), Values::Floats(values)) => crowd.set_rows(id, rows, vectors(values, rows.len())?),
            (Id::Vec3(id), Values::Floats(values)) => crowd.set_rows(id, rows, vectors(values, rows.len())?),
            (Id::Int(id), Values::Ints(values)) => crowd.set_rows(id, rows, values),
            (Id::Bool(id), Values::Ints(values)) => crowd.set_rows(id, rows, flags(bools, values, |on| on)),
            (Id::Trigger(id), Values::Ints(values)) => {
                crowd.set_rows(id, rows, flags(triggers, values, Trigger))
            }
            _ => return Err(self.wrong_type(number)),
        };
        Ok(written?)
    }

    /// Reads what was last written, by row.
    pub fn get(&mut self, number: u32, out: ValuesMut) -> Result<()> {
        let id = self.id(number)?;
        let Self { inner: crowd, parameters: Parameters { bools, triggers, .. }, .. } = self;
        match (id, out) {
            (Id::Float(id), ValuesMut::Floats(out)) => crowd.get_all(id, out)?,
            (Id::Vec2(id), ValuesMut::Floats(out)) => crowd.get_all(id, vectors_mut(out, crowd.rows())?)?,
            (Id::Vec3(id), ValuesMut::Floats(out)) => crowd.get_all(id, vectors_mut(out, crowd.rows())?)?,
            (Id::Int(id), ValuesMut::Ints(out)) => crowd.get_all(id, out)?,
            (Id::Bool(id), ValuesMut::Ints(out)) => {
                crowd.get_all(id, flags(bools, out, |on| on))?;
                out.iter_mut().zip(bools).for_each(|(out, on)| *out = (*on).into());
            }
            (Id::Trigger(id), ValuesMut::Ints(out)) => {
                crowd.get_all(id, flags(triggers, out, Trigger))?;
                out.iter_mut().zip(triggers).for_each(|(out, Trigger(on))| *out = (*on).into());
            }
            _ => return Err(self.wrong_type(number)),
        }
        Ok(())
    }

    /// Makes changes of a parameter raise events, and returns their key.
    pub fn watch(&mut self, number: u32) -> Result<u32> {
        let key = match self.id(number)? {
            Id::Float(id) => self.inner.watch(id),
            Id::Vec2(id) => self.inner.watch(id),
            Id::Vec3(id) => self.inner.watch(id),
            Id::Int(id) => self.inner.watch(id),
            Id::Bool(id) => self.inner.watch(id),
            Id::Trigger(id) => self.inner.watch(id),
        };
        Ok(key?.index() as u32)
    }
}

fn vectors<const LEN: usize>(floats: &[f32], count: usize) -> Result<&[[f32; LEN]]> {
    check_len("values", floats.len(), LEN * count).map(|()| floats.as_chunks().0)
}

fn vectors_mut<const LEN: usize>(floats: &mut [f32], count: usize) -> Result<&mut [[f32; LEN]]> {
    check_len("values", floats.len(), LEN * count).map(|()| floats.as_chunks_mut().0)
}

fn flags<'a, T>(room: &'a mut Vec<T>, ints: &[i32], flag: impl Fn(bool) -> T) -> &'a mut [T] {
    room.clear();
    room.extend(ints.iter().map(|&int| flag(int != 0)));
    room
}

struct Write<'a> {
    crowd: &'a mut throng::Crowd,
    chosen: &'a mut Chosen,
    who: Who<'a>,
    snaps: bool,
}

impl Write<'_> {
    /// `floats` gives those of a value, so that all are checked before any is written.
    fn all<T: ParameterValue, const LEN: usize>(
        self,
        id: Parameter<T>,
        values: &[T],
        floats: fn(T) -> [f32; LEN],
    ) -> Result<()> {
        let Self { crowd, chosen, who, snaps } = self;
        if who.is_none() && !snaps {
            return Ok(crowd.set_all(id, values)?);
        }
        chosen.choose(crowd, who, Some(("values", values.len())))?;
        let numbers = chosen.with(values).flat_map(|pair| floats(pair.1));
        check_numbers("values", numbers.map(f64::from), limits::MAGNITUDE.into())?;
        let write = if snaps { throng::Crowd::snap } else { throng::Crowd::set };
        Ok(chosen.with(values).try_for_each(|(character, value)| write(crowd, character, id, value))?)
    }
}
