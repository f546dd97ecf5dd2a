//! BVH motion capture. Position channels replace a joint's offset, and rotations multiply in the order listed.

use glam::{DQuat, DVec3};

use crate::asset::{Asset, Interpolation, Joint, RawClip, Skeleton, Target, Track};
use crate::base::error::{Error, Result, ensure, error};
use crate::base::exact::narrow;
use crate::base::limits;
use crate::base::transform::Transform;

const MOST_CHANNELS_A_JOINT: usize = 9;

#[derive(Clone, Copy, PartialEq)]
enum Channel {
    Position(usize),
    Rotation(usize),
    Scale(usize),
}

/// Words, with braces and colons as words of their own.
#[derive(Clone)]
struct Words<'a> {
    rest: &'a str,
    /// Of the last word taken.
    line: usize,
    column: usize,
    next_line: usize,
    next_column: usize,
}

fn is_blank(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '\0' | '\u{1a}' | '\u{feff}')
}

impl<'a> Words<'a> {
    fn skip(&mut self, len: usize) -> &'a str {
        let skipped;
        (skipped, self.rest) = self.rest.split_at(len);
        self.next_column += len;
        skipped
    }

    /// Skips blanks up to the end of the line, and says whether that is next.
    fn is_at_line_end(&mut self) -> bool {
        self.skip(
            self.rest
                .find(|letter| !is_blank(letter) || matches!(letter, '\n' | '\r'))
                .unwrap_or(self.rest.len()),
        );
        self.rest.is_empty() || self.rest.starts_with(['\n', '\r'])
    }

    fn is_at_end(&mut self) -> bool {
        while self.is_at_line_end() && !self.rest.is_empty() {
            self.skip(if self.rest.starts_with("\r\n") { 2 } else { 1 });
            (self.next_line, self.next_column) = (self.next_line + 1, 1);
        }
        self.rest.is_empty()
    }

    fn word(&mut self, wanted: &str) -> Result<&'a str> {
        ensure!(!self.is_at_end(), Invalid, "the file ends where {wanted} should come; it may be truncated");
        (self.line, self.column) = (self.next_line, self.next_column);
        let end = self
            .rest
            .find(|letter| is_blank(letter) || matches!(letter, '{' | '}' | ':'))
            .unwrap_or(self.rest.len());
        Ok(self.skip(end.max(1)))
    }

    fn accept(&mut self, keyword: &str) -> bool {
        let mut ahead = self.clone();
        let is_there = ahead.word(keyword).is_ok_and(|word| word.eq_ignore_ascii_case(keyword));
        if is_there {
            *self = ahead;
        }
        is_there
    }

    fn expect(&mut self, keyword: &str) -> Result<()> {
        let word = self.word(keyword)?;
        if word.eq_ignore_ascii_case(keyword) { Ok(()) } else { Err(unexpected(word, keyword)) }
    }

    /// The rest of the line, up to any brace.
    fn name(&mut self) -> &'a str {
        self.skip(self.rest.find(['\n', '\r', '{']).unwrap_or(self.rest.len())).trim_matches(is_blank)
    }

    fn number(&mut self) -> Result<f64> {
        let word = self.word("a number")?;
        match word.parse::<f64>() {
            Ok(number) if number.abs() <= f64::from(limits::MAGNITUDE) => Ok(number),
            Ok(_) => Err(error!(Invalid, "{:?} is not finite, or is too large", shown(word))),
            Err(_) if word.contains(',') => Err(error!(
                Invalid,
                "{:?} has a comma; numbers need a decimal point, and spaces between them",
                shown(word)
            )),
            Err(_) => Err(unexpected(word, "a number")),
        }
    }

    fn count(&mut self) -> Result<usize> {
        let number = self.number()?;
        ensure!(number >= 0.0 && number.fract() == 0.0, Invalid, "{number} is not a count");
        Ok(number as usize)
    }
}

fn shown(word: &str) -> String {
    word.chars().take(40).collect()
}

fn unexpected(word: &str, wanted: &str) -> Error {
    error!(Invalid, "expected {wanted}, but found {:?}", shown(word))
}

/// The clip is called `name`.
pub(super) fn parse(text: &str, name: &str) -> Result<Asset> {
    let mut words = Words { rest: text, line: 1, column: 1, next_line: 1, next_column: 1 };
    read(&mut words, name)
        .map_err(|error| if error.line().is_none() { error.on_line(words.line, words.column) } else { error })
}

fn read(words: &mut Words, name: &str) -> Result<Asset> {
    let (joints, channels) = hierarchy(words)?;
    let mut asset = Asset::new(Skeleton::new(joints)?);
    if words.is_at_end() {
        return Err(error!(Invalid, "the file ends where MOTION should come; it may be truncated"));
    }
    ["MOTION", "Frames"].into_iter().try_for_each(|keyword| words.expect(keyword))?;
    words.accept(":");
    let (frames, declared_on) = (words.count()?, words.line);
    if !words.accept("FrameTime") {
        ["Frame", "Time"].into_iter().try_for_each(|keyword| words.expect(keyword))?;
    }
    words.accept(":");
    let (step, step_on, width) = (words.number()?, words.line, channels.iter().map(Vec::len).sum::<usize>());
    ensure!(step >= 0.0, Invalid, "the frame time is {step} s; it must be above 0");

    let rows = rows(words, width, frames)?;
    let found = rows.len().checked_div(width).unwrap_or(0);
    if width == 0 || (found, frames) == (0, 0) {
        asset.warnings.push("the file has no motion".to_owned());
        return Ok(asset);
    }
    let miscount = format!("it says {frames} frames, but there are {found} rows");
    if found < frames {
        return Err(error!(Invalid, "{miscount}; it may be truncated").on_line(declared_on, 1));
    }
    // Some capture tools leave their first frame out of the count, or never write it.
    asset
        .warnings
        .extend((found > frames).then(|| format!("line {declared_on}: {miscount}; all are played")));
    let frames = found;
    if frames > 1 && step == 0.0 {
        return Err(error!(Invalid, "the frame time is 0 s; it must be above 0").on_line(step_on, 1));
    }
    let (length, most) = ((frames - 1) as f64 * step, limits::SECONDS);
    if length > most {
        return Err(error!(Limit, "{frames} frames of {step} s last {length} s; the limit is {most} s")
            .on_line(declared_on, 1));
    }
    let times: std::sync::Arc<[f32]> = (0..frames).map(|frame| (frame as f64 * step) as f32).collect();
    let (mut tracks, mut first, mut kept_offsets) = (Vec::new(), 0, Vec::new());
    for (index, (joint, channels)) in asset.skeleton.joints().iter().zip(&channels).enumerate() {
        let keys: Vec<Transform> =
            rows.chunks(width).map(|row| key(joint.rest, channels, &row[first..])).collect();
        let has = |kind: fn(usize) -> Channel| (0..3).any(|axis| channels.contains(&kind(axis)));
        // Some exporters write a position as a shift from the offset. Taken as it is, the bone would have no length.
        let has_no_length = joint.parent.is_some()
            && joint.rest.translation != [0.0; 3]
            && keys.iter().all(|key| key.translation == [0.0; 3]);
        kept_offsets.extend(has_no_length.then_some(&joint.name));
        let values = [
            (has(Channel::Position) && !has_no_length).then(|| {
                (Target::Translation(index), keys.iter().flat_map(|key| key.translation).collect::<Vec<_>>())
            }),
            has(Channel::Rotation)
                .then(|| (Target::Rotation(index), keys.iter().flat_map(|key| key.rotation).collect())),
            has(Channel::Scale)
                .then(|| (Target::Scale(index), keys.iter().flat_map(|key| key.scale).collect())),
        ];
        for (target, values) in values.into_iter().flatten() {
            tracks.push(Track::new(target, Interpolation::Linear, times.clone(), values)?);
        }
        first += channels.len();
    }
    if let Some(first) = kept_offsets.first() {
        let count = kept_offsets.len();
        asset.warnings.push(format!(
            "{count} joints, from {first:?} on, have positions that are always 0; they keep their OFFSET"
        ));
    }
    asset.clips.push(RawClip::new(name, tracks));
    Ok(asset)
}

/// An End Site becomes a joint named after its parent, with `_end`.
fn hierarchy(words: &mut Words) -> Result<(Vec<Joint>, Vec<Vec<Channel>>)> {
    words.accept("HIERARCHY");
    let (mut joints, mut channels, mut open) = (Vec::<Joint>::new(), Vec::new(), Vec::<usize>::new());
    while joints.is_empty() || !open.is_empty() || words.clone().accept("ROOT") {
        let word = words.word(if open.is_empty() { "ROOT" } else { "}" })?;
        match (word.to_ascii_uppercase().as_str(), open.last().copied()) {
            (keyword @ "ROOT", parent @ None)
            | (keyword @ ("JOINT" | "END" | "ENDSITE"), parent @ Some(_)) => {
                ensure!(joints.len() < limits::JOINTS, Limit, "the limit is {} joints", limits::JOINTS);
                let written = words.name();
                let site = parent
                    .filter(|_| keyword.starts_with("END"))
                    .map(|parent| format!("{}_end", shown(&joints[parent].name)));
                words.expect("{")?;
                open.push(joints.len());
                joints.push(Joint::new(
                    site.unwrap_or_else(|| written.to_owned()),
                    parent,
                    Transform::IDENTITY,
                ));
                channels.push(Vec::new());
            }
            ("OFFSET", Some(joint)) => {
                joints[joint].rest.translation = narrow([words.number()?, words.number()?, words.number()?])
            }
            ("CHANNELS", Some(joint)) => {
                let is_in_order = joint + 1 == joints.len() && channels[joint].is_empty();
                ensure!(is_in_order, Invalid, "a joint has one CHANNELS line, before its children");
                let count = words.count()?;
                ensure!(
                    count <= MOST_CHANNELS_A_JOINT,
                    Invalid,
                    "a joint has at most {MOST_CHANNELS_A_JOINT} channels, not {count}"
                );
                channels[joint] =
                    (0..count).map(|_| channel(words.word("a channel")?)).collect::<Result<_>>()?;
            }
            ("}", Some(_)) => _ = open.pop(),
            (_, None) => return Err(unexpected(word, "ROOT")),
            _ => return Err(unexpected(word, "OFFSET, CHANNELS, JOINT, End Site or }")),
        }
    }
    Ok((joints, channels))
}

fn channel(word: &str) -> Result<Channel> {
    let name = word.to_ascii_lowercase();
    match (["x", "y", "z"].iter().position(|axis| name.starts_with(axis)), name.get(1..)) {
        (Some(axis), Some("position")) => Ok(Channel::Position(axis)),
        (Some(axis), Some("rotation")) => Ok(Channel::Rotation(axis)),
        (Some(axis), Some("scale")) => Ok(Channel::Scale(axis)),
        _ => Err(unexpected(word, "a channel such as Xrotation")),
    }
}

/// Every number. A line holds a frame, unless rows are wrapped or joined and the header's count bears that out. That
/// count sizes nothing.
fn rows(words: &mut Words, width: usize, frames: usize) -> Result<Vec<f32>> {
    let (mut numbers, mut uneven, mut lengths) = (Vec::new(), None, std::collections::BTreeSet::new());
    while !words.is_at_end() {
        let start = numbers.len();
        while !words.is_at_line_end() {
            ensure!(
                numbers.len() < limits::DECODED_NUMBERS,
                Limit,
                "the limit is {} numbers",
                limits::DECODED_NUMBERS
            );
            numbers.push(words.number()? as f32);
        }
        let (found, row) = (numbers.len() - start, start / width.max(1) + 1);
        if found != width && uneven.is_none() {
            let hint =
                if found < width && words.clone().is_at_end() { "; the file may be truncated" } else { "" };
            let cause = error!(
                Invalid,
                "row {row} of {frames} has {found} numbers, but the joints have {width} channels{hint}"
            );
            uneven = Some(cause.on_line(words.line, words.column));
        }
        lengths.insert(found);
    }
    // Lines both longer and shorter than a row have lost a number from one frame to another.
    let is_reflowed = Some(numbers.len()) == frames.checked_mul(width)
        && (lengths.iter().all(|&length| length < width) || lengths.iter().all(|length| length % width == 0));
    uneven.filter(|_| !is_reflowed).map_or(Ok(numbers), Err)
}

fn key(mut transform: Transform, channels: &[Channel], values: &[f32]) -> Transform {
    let mut rotation = DQuat::IDENTITY;
    for (&channel, &value) in channels.iter().zip(values) {
        match channel {
            Channel::Position(axis) => transform.translation[axis] = value,
            Channel::Scale(axis) => transform.scale[axis] = value,
            Channel::Rotation(axis) => {
                let (sine, cosine) = libm::sincos(f64::from(value).to_radians() / 2.0);
                rotation *= DQuat::from_vec4((DVec3::AXES[axis] * sine).extend(cosine));
            }
        }
    }
    Transform { rotation: narrow(rotation.to_array()), ..transform }
}
