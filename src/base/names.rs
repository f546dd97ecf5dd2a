//! Looking things up by name, with suggestions when the name is unknown.

use crate::base::error::{Error, Result, error};

const MOST_SUGGESTIONS: usize = 4;
const MOST_LISTED: usize = 16;
/// Edit distance is quadratic, and no one mistypes a name this long.
const LONGEST_COMPARED: usize = 200;

/// The position of `name` among `known`, or an error that lists the near ones.
pub(crate) fn find<'a>(
    what: &str,
    name: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Result<usize> {
    known.clone().position(|candidate| candidate == name).ok_or_else(|| unknown(what, name, known))
}

pub(crate) fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let known: Vec<&str> = known.filter(|candidate| !candidate.is_empty()).collect();
    let near = nearest(name, &known);
    let hint = match (near.is_empty(), known.len()) {
        (false, _) => format!("did you mean {}?", quoted(&near, " or ")),
        (true, 0) => "there are none".to_owned(),
        (true, 1..=MOST_LISTED) => format!("there are {}", quoted(&known, ", ")),
        (true, all) => {
            format!("there are {} and {} more", quoted(&known[..MOST_LISTED], ", "), all - MOST_LISTED)
        }
    };
    error!(UnknownName, "unknown {what} {name:?}; {hint}")
}

/// Whether one name looks like a slip for another: in case or spacing, or by one letter. Those that differ only in
/// their last letter or in a digit, such as `move_x` and `move_y`, do not.
pub(crate) fn is_slip(name: &str, other: &str) -> bool {
    let is_spacing =
        |letter: char| letter.is_whitespace() || matches!(letter, '_' | '-' | '\u{200b}' | '\u{feff}');
    let [name, other] = &[name, other].map(|text| text.replace(is_spacing, "").to_lowercase());
    let stem = |text: &str| {
        text.chars().take(text.chars().count() - 1).filter(|c| !c.is_ascii_digit()).collect::<String>()
    };
    name == other
        || ([name, other].iter().all(|text| (4..=LONGEST_COMPARED).contains(&text.len()))
            && name.len().abs_diff(other.len()) <= 1
            && strsim::osa_distance(name, other) == 1
            && stem(name) != stem(other))
}

/// A name in lower case, without its spaces and punctuation.
pub(crate) fn letters_and_digits(name: &str) -> String {
    name.to_lowercase().chars().filter(|letter| letter.is_alphanumeric()).collect()
}

fn nearest<'a>(name: &str, known: &[&'a str]) -> Vec<&'a str> {
    let fold = |text: &str| text.chars().take(LONGEST_COMPARED).collect::<String>().to_lowercase();
    let wanted = fold(name);
    let mut scored: Vec<(f64, &str)> = known
        .iter()
        .filter_map(|&candidate| {
            let folded = fold(candidate);
            let whole = strsim::normalized_damerau_levenshtein(&wanted, &folded);
            let words = folded.split(|c: char| !c.is_alphanumeric());
            let by_word = words.map(|word| strsim::normalized_damerau_levenshtein(&wanted, word));
            let contained = wanted.len() >= 3 && folded.contains(&wanted);
            let near = whole >= 0.6 || contained || by_word.fold(0.0, f64::max) >= 0.7;
            near.then_some((whole, candidate))
        })
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.dedup_by_key(|(_, candidate)| *candidate);
    scored.into_iter().take(MOST_SUGGESTIONS).map(|(_, candidate)| candidate).collect()
}

fn quoted(names: &[&str], separator: &str) -> String {
    names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(separator)
}
