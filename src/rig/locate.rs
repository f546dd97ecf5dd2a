//! Finds a field's line in RON or JSON text, from the brackets, commas and colons that the two share.

use crate::base::error::{Result, error};

/// Above what the deepest graph needs, and below what would exhaust a parser's stack.
const MOST_BRACKETS: usize = 120;

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Open,
    Close,
    Comma,
    Colon,
    /// A name, a number, or the inside of a string.
    Word(&'a str),
}

/// Each token with its byte offset.
fn tokens(text: &str) -> impl Iterator<Item = (usize, Token<'_>)> {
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

fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..offset];
    (before.matches('\n').count() + 1, before.rsplit('\n').next().map_or(0, |line| line.chars().count()) + 1)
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
            let (line, column) = line_and_column(text, offset);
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

/// The value that the start of `path` names within `value`, and the rest of the path.
fn descend<'a>(text: &str, value: usize, path: &'a str) -> Option<(usize, &'a str)> {
    let items = items(text, value);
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

/// The line and column of the value at a place such as `clips[2].source`, or of the nearest one that is there.
pub(super) fn place(text: &str, mut path: &str) -> (usize, usize) {
    let mut value = tokens(text).next().map_or(0, |(offset, _)| offset);
    while let Some(inner) = descend(text, value, path).filter(|_| !path.is_empty()) {
        (value, path) = (inner.0, inner.1.trim_start_matches('.'));
    }
    line_and_column(text, value)
}

/// The whole number in a top-level field.
pub(super) fn number(text: &str, field: &str) -> Option<u32> {
    let (value, "") = descend(text, 0, field)? else { return None };
    let (_, Token::Word(word)) = tokens(&text[value..]).next()? else { return None };
    word.parse().ok()
}
