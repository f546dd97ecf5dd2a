//! Finds a field's line in RON or JSON text, from the brackets, commas and colons that the two share.

use std::collections::HashMap;

use crate::base::error::{Result, error};

/// Above what the deepest graph needs, and below what would exhaust a parser's stack.
const MOST_BRACKETS: usize = 120;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Token<'a> {
    Open,
    Close,
    Comma,
    Colon,
    /// A name, a number, or the inside of a string.
    Word(&'a str),
}

/// Each token with its byte offset.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = (usize, Token<'_>)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start();
            let end = match rest.get(..2) {
                Some("//" | "#!") => "\n",
                Some("/*") => "*/",
                _ => break,
            };
            rest = rest.split_once(end).map_or("", |(_, after)| after);
        }
        let offset = text.len() - rest.len();
        let (token, len) = match rest.chars().next()? {
            '(' | '[' | '{' => (Token::Open, 1),
            ')' | ']' | '}' => (Token::Close, 1),
            ',' => (Token::Comma, 1),
            ':' => (Token::Colon, 1),
            '"' => {
                let mut is_escaped = false;
                let closes = |letter: char| {
                    let was_escaped = is_escaped;
                    is_escaped = letter == '\\' && !was_escaped;
                    letter == '"' && !was_escaped
                };
                let len = rest[1..].find(closes).unwrap_or(rest.len() - 1);
                (Token::Word(&rest[1..=len]), (len + 2).min(rest.len()))
            }
            first => {
                let is_end = |letter: char| letter.is_whitespace() || "()[]{},:\"/".contains(letter);
                let len = rest.find(is_end).unwrap_or(rest.len()).max(first.len_utf8());
                (Token::Word(&rest[..len]), len)
            }
        };
        rest = &rest[len..];
        Some((offset, token))
    })
}

/// A rig file in JSON starts with a brace, and one in RON with a bracket or a name.
pub(super) fn is_json(text: &str) -> bool {
    // The tokens know RON's comments, but not those that start with `#`.
    let mut lines =
        text.lines().map(str::trim_start).skip_while(|line| line.is_empty() || line.starts_with('#'));
    let is_brace = |(offset, _)| text[offset..].starts_with('{');
    tokens(text).next().is_some_and(is_brace) || lines.next().is_some_and(|line| line.starts_with('{'))
}

pub(super) fn check_depth(text: &str) -> Result<()> {
    let mut depth = 0_usize;
    for (offset, token) in tokens(text) {
        depth =
            (depth + usize::from(token == Token::Open)).saturating_sub(usize::from(token == Token::Close));
        if depth > MOST_BRACKETS {
            let (line, column) = Locator::new(text).line_and_column(offset);
            let most = crate::base::limits::DEPTH;
            return Err(error!(
                Limit,
                "brackets are nested over {MOST_BRACKETS} deep; nodes may nest {most} deep"
            )
            .on_line(line, column));
        }
    }
    Ok(())
}

/// The items of the value that starts at `value`, each as the offset of its start.
fn items(text: &str, value: usize) -> Vec<usize> {
    let (mut depth, mut is_next, mut starts) = (0, true, Vec::new());
    for (offset, token) in tokens(&text[value..]) {
        if depth == 1 && std::mem::take(&mut is_next) && token != Token::Close {
            starts.push(value + offset);
        }
        match token {
            Token::Open => depth += 1,
            Token::Close if depth > 1 => depth -= 1,
            Token::Close => break,
            Token::Comma if depth == 0 => break,
            Token::Comma if depth == 1 => is_next = true,
            _ => {}
        }
    }
    starts
}

/// The key of the item at `item`, and the offset of its value.
fn keyed(text: &str, item: usize) -> Option<(&str, usize)> {
    let mut tokens = tokens(&text[item..]);
    match (tokens.next()?, tokens.next()?, tokens.next()?) {
        ((_, Token::Word(key)), (_, Token::Colon), (offset, _)) => Some((key, item + offset)),
        _ => None,
    }
}

/// The value that the start of `path` names within `value`, which has those items, and the rest of the path.
fn descend<'a>(text: &str, (value, items): (usize, &[usize]), path: &'a str) -> Option<(usize, &'a str)> {
    if let Some(indexed) = path.strip_prefix('[') {
        let (index, rest) = indexed.split_once(']')?;
        return Some((*items.get(index.parse::<usize>().ok()?)?, rest));
    }
    let fields = || items.iter().filter_map(|&item| keyed(text, item));
    let found = fields().find_map(|(key, value)| {
        path.strip_prefix(key)
            .filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
            .map(|rest| (value, rest))
    });
    // JSON wraps a variant's fields in an object of one key, and RON may wrap anything in `Some`.
    let variant =
        fields().next().filter(|(key, _)| key.starts_with(char::is_uppercase)).map(|(_, inner)| inner);
    let wrapped = variant.or(items.first().copied().filter(|_| text[value..].starts_with("Some")));
    found.or(wrapped.filter(|_| items.len() == 1).map(|inner| (inner, path)))
}

/// Finds places in one text. It keeps what it has scanned, as a large rig can have thousands of warnings.
pub(super) struct Locator<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    /// By the offset of a value.
    items: HashMap<usize, Vec<usize>>,
}

impl<'a> Locator<'a> {
    pub fn new(text: &'a str) -> Self {
        let later_lines = text.match_indices('\n').map(|(offset, _)| offset + 1);
        Self { text, line_starts: [0].into_iter().chain(later_lines).collect(), items: HashMap::new() }
    }

    /// The line and column of the value at a place such as `clips[2].source`, or of the nearest one that is there.
    pub fn place(&mut self, mut path: &str) -> (usize, usize) {
        let mut value = tokens(self.text).next().map_or(0, |(offset, _)| offset);
        while !path.is_empty() {
            let items = self.items.entry(value).or_insert_with(|| items(self.text, value));
            let Some(inner) = descend(self.text, (value, items), path) else { break };
            (value, path) = (inner.0, inner.1.trim_start_matches('.'));
        }
        self.line_and_column(value)
    }

    pub fn line_and_column(&self, offset: usize) -> (usize, usize) {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        (line, self.text[self.line_starts[line - 1]..offset].chars().count() + 1)
    }
}

/// The whole number in a top-level field.
pub(super) fn number(text: &str, field: &str) -> Option<u32> {
    let (value, "") = descend(text, (0, &items(text, 0)), field)? else { return None };
    let (_, Token::Word(word)) = tokens(&text[value..]).next()? else { return None };
    word.parse().ok()
}
