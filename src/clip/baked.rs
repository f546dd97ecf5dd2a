//! Compiled clips in a baked file. What is read is checked well enough that no kernel can index out of range.

use super::Layout;
use super::keys::{Keys, Rotations};
use super::layout::Places;
use super::root::RootTrack;
use super::times::Times;
use crate::base::bytes::{Reader, Writer};
use crate::base::error::{Result, ensure};
use crate::base::limits;
use crate::simd::{F32x8, LANES};

impl Layout {
    pub fn write(&self, out: &mut Vec<u8>) {
        [self.rotation_groups, self.curves.start, self.scales_start, self.len]
            .into_iter()
            .for_each(|count| out.count(count));
        let places =
            self.places.iter().flat_map(|places| [places.translation, places.rotation, places.scale]);
        places.for_each(|place| out.count(place.map_or(0, |place| place + 1)));
        out.array(&self.base);
        out.array(&self.folds);
    }

    pub fn read(input: &mut Reader, joints: usize, curves: usize) -> Result<Self> {
        let most = 2 * joints + curves + LANES;
        let (rotation_groups, first_curve) =
            (input.index(most, "group")?, input.index(most * LANES, "place")?);
        let (scales_start, len) = (input.index(most, "place")?, input.index(most, "place")?);
        let (numbers, curves) = (4 * rotation_groups * LANES..len * LANES, first_curve..first_curve + curves);
        let is_ordered = len > 0
            && [numbers.start, curves.start, curves.end, scales_start * LANES, numbers.end].is_sorted();
        ensure!(is_ordered, Invalid, "the parts of a pose are out of order");
        let mut place = |fits: &dyn Fn(usize) -> bool| {
            let place = input.index(numbers.end + 1, "place")?.checked_sub(1);
            ensure!(place.is_none_or(fits), Invalid, "a joint's place is outside its part of the pose");
            Ok(place)
        };
        let is_vector = |place: usize| numbers.start <= place && place + 3 <= numbers.end;
        let is_rotation = |place: usize| place < numbers.start && place % (4 * LANES) < LANES;
        let places = (0..joints).map(|_| {
            Ok(Places {
                translation: place(&is_vector)?,
                rotation: place(&is_rotation)?,
                scale: place(&is_vector)?,
            })
        });
        let places = places.collect::<Result<_>>()?;
        let (base, folds) = (input.floats()?, input.floats()?);
        ensure!(base.len() == joints && folds.len() == joints, Invalid, "the pose does not fit the skeleton");
        Ok(Self { places, base, folds, curves, rotation_groups, scales_start, len })
    }
}

fn read_times(input: &mut Reader) -> Result<Vec<f32>> {
    let times: Vec<f32> = input.floats()?;
    let is_sound = times.len() >= 2
        && times[0] == 0.0
        && times.is_sorted()
        && f64::from(times[times.len() - 1]) <= limits::SECONDS;
    ensure!(is_sound, Invalid, "a clip's times are out of order or out of range");
    Ok(times)
}

fn write_still<T: bytemuck::Pod>(still: &[(u32, T)], out: &mut Vec<u8>) {
    let (indices, values): (Vec<u32>, Vec<T>) = still.iter().copied().unzip();
    out.array(&indices);
    out.array(&values);
}

fn read_indices(input: &mut Reader, range: std::ops::Range<usize>) -> Result<Vec<u32>> {
    let indices: Vec<u32> = input.array()?;
    ensure!(
        indices.iter().all(|&index| range.contains(&(index as usize))),
        Invalid,
        "a clip's keys are for a place outside the pose"
    );
    Ok(indices)
}

impl Keys {
    pub fn write(&self, out: &mut Vec<u8>) {
        out.array(self.times.all());
        out.array(&self.moving_rotations);
        out.number(matches!(self.rotations, Rotations::Float(_)));
        match &self.rotations {
            Rotations::Packed(groups) => out.array(groups),
            Rotations::Float(groups) => out.array(groups),
        }
        write_still(&self.still_rotations, out);
        out.array(&self.moving_numbers);
        out.array(&self.numbers);
        write_still(&self.still_numbers, out);
    }

    pub fn read(input: &mut Reader, layout: &Layout) -> Result<Self> {
        let (groups, places) = (0..layout.rotation_groups, layout.numbers_start()..layout.len);
        let (times, moving_rotations) = (read_times(input)?, read_indices(input, groups.clone())?);
        let rotations = if input.index(2, "kind of key")? == 0 {
            Rotations::Packed(input.array()?)
        } else {
            Rotations::Float(input.floats()?)
        };
        let still_rotations: Vec<_> =
            read_indices(input, groups.clone())?.into_iter().zip(input.floats()?).collect();
        let (moving_numbers, numbers): (_, Vec<F32x8>) =
            (read_indices(input, places.clone())?, input.floats()?);
        let still_numbers: Vec<_> =
            read_indices(input, places.clone())?.into_iter().zip(input.floats()?).collect();
        let stored = match &rotations {
            Rotations::Packed(groups) => groups.len(),
            Rotations::Float(groups) => groups.len(),
        };
        let fits = stored == times.len() * moving_rotations.len()
            && numbers.len() == times.len() * moving_numbers.len();
        let covers = moving_rotations.len() + still_rotations.len() == groups.len()
            && moving_numbers.len() + still_numbers.len() == places.len();
        ensure!(fits && covers, Invalid, "a clip has the wrong number of keys");
        Ok(Self {
            times: Times::new(times),
            moving_rotations,
            rotations,
            still_rotations,
            moving_numbers,
            numbers,
            still_numbers,
        })
    }
}

impl RootTrack {
    pub fn write(&self, out: &mut Vec<u8>) {
        out.array(self.times.all());
        out.array(&self.places);
    }

    pub fn read(input: &mut Reader) -> Result<Self> {
        let (times, places) = (read_times(input)?, input.floats()?);
        ensure!(times.len() == places.len(), Invalid, "a clip's travel has the wrong number of keys");
        Ok(Self::new(times, places))
    }
}
