//! Reads a name as words, one of which may be a side.

use std::ops::Range;

use super::part::BodySide;

/// Words that riggers add to any name.
const FILLERS: [&str; 10] = ["bone", "joint", "jnt", "jt", "bn", "bind", "def", "skin", "bend", "stretch"];
/// Words that mark where a bone ends, and are no bone themselves.
const TIPS: [&str; 7] = ["end", "nub", "tip", "leaf", "endsite", "site", "effector"];
/// Words that motion capture runs together with the side's letter, as in `lfemur`.
const AFTER_A_LETTER: [&str; 23] = [
    "clavicle", "collar", "shoulder", "humerus", "upperarm", "arm", "elbow", "radius", "forearm", "wrist",
    "hand", "thumb", "hip", "femur", "thigh", "leg", "knee", "tibia", "shin", "ankle", "foot", "toe", "toes",
];
/// Longer names are cut from the front, as it is their ends that say what they are.
const MOST_WORDS: usize = 16;

/// A joint's name without its namespace, numbers and fillers. `CC_Base_L_Upperarm`, `mixamorig:LeftArm` and
/// `DEF-upper_arm.L.001` are all on the left, and end in `upperarm`, `arm` and `upperarm`.
pub(crate) struct Words {
    pub side: Option<BodySide>,
    /// In lower case, and without the side.
    words: Vec<String>,
}

impl Words {
    pub fn new(name: &str) -> Self {
        let name = name.rsplit([':', '|']).next().unwrap_or(name);
        let mut words: Vec<String> = spans(name).into_iter().map(|span| name[span].to_lowercase()).collect();
        words.retain(|word| !FILLERS.contains(&word.as_str()));
        words.drain(..words.len().saturating_sub(MOST_WORDS));
        let side = take_side(&mut words);
        Self { side, words }
    }

    /// Whether its last words, run together, are `ending`.
    pub fn ends_with(&self, ending: &str) -> bool {
        let mut rest = ending;
        for word in self.words.iter().rev() {
            match rest.strip_suffix(word.as_str()) {
                Some("") => return true,
                Some(before) => rest = before,
                None => return false,
            }
        }
        false
    }

    pub fn ends_with_any(&self, endings: &[&str]) -> bool {
        endings.iter().any(|ending| self.ends_with(ending))
    }

    pub fn has_any(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(&word.as_str()))
    }

    pub fn is_tip(&self) -> bool {
        self.has_any(&TIPS)
    }

    /// Whether the two say the same but for their sides and numbers.
    pub fn is_opposite(&self, other: &Self) -> bool {
        self.side.is_some() && other.side == self.side.map(BodySide::other) && self.words == other.words
    }
}

/// The name with `left` and `right` exchanged, and `l` and `r`, where they are whole words. Case is kept.
pub(crate) fn other_side(name: &str) -> String {
    const PAIRS: [[&str; 2]; 5] =
        [["left", "right"], ["Left", "Right"], ["LEFT", "RIGHT"], ["l", "r"], ["L", "R"]];
    let (mut swapped, mut copied) = (String::new(), 0);
    for span in spans(name) {
        let word = &name[span.clone()];
        let other =
            PAIRS.iter().find(|pair| pair.contains(&word)).map(|&[a, b]| if a == word { b } else { a });
        swapped.extend([&name[copied..span.start], other.unwrap_or(word)]);
        copied = span.end;
    }
    swapped + &name[copied..]
}

/// Where each word is. Anything but a letter ends one, and so does a change of case: `LHipJoint2` has three.
fn spans(name: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    let (mut letters, mut previous) = (name.char_indices().peekable(), ' ');
    while let Some((at, letter)) = letters.next() {
        let is_before_small = letters.peek().is_some_and(|(_, next)| next.is_lowercase());
        let starts_word = !previous.is_alphabetic()
            || (letter.is_uppercase() && (previous.is_lowercase() || is_before_small));
        match spans.last_mut() {
            _ if !letter.is_alphabetic() => {}
            Some(span) if !starts_word => span.end = at + letter.len_utf8(),
            _ => spans.push(at..at + letter.len_utf8()),
        }
        previous = letter;
    }
    spans
}

/// Takes out the last word that gives a side. A side in full counts before a letter, which a prefix may also have.
fn take_side(words: &mut Vec<String>) -> Option<BodySide> {
    let spelt = |word: &str| {
        [("left", BodySide::Left), ("right", BodySide::Right)]
            .into_iter()
            .find_map(|(spelling, side)| Some((side, word.rsplit_once(spelling)?.1.to_owned())))
    };
    let by_letter = |word: &str| {
        [('l', BodySide::Left), ('r', BodySide::Right)].into_iter().find_map(|(letter, side)| {
            let rest =
                word.strip_prefix(letter).filter(|rest| rest.is_empty() || AFTER_A_LETTER.contains(rest))?;
            Some((side, rest.to_owned()))
        })
    };
    let last = |read: &dyn Fn(&str) -> Option<(BodySide, String)>| {
        words.iter().enumerate().rev().find_map(|(index, word)| Some((index, read(word)?)))
    };
    // A prefix such as `Wright` has no say against a side of its own.
    let whole = |word: &str| spelt(word).filter(|_| word.starts_with("left") || word.starts_with("right"));
    let (index, (side, rest)) = last(&whole).or_else(|| last(&by_letter)).or_else(|| last(&spelt))?;
    words.splice(index..=index, (!rest.is_empty()).then_some(rest));
    Some(side)
}
