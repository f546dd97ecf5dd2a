//! Writes out a rig file's short forms before it is parsed: a clip node that is a bare name, and a list in `from`.
//!
//! RON cannot offer a value as either a string or a named variant, so serde cannot take the first.

use super::locate::{Token, tokens};
use crate::base::error::Error;

/// The fields whose values are nodes.
const NODE_FIELDS: [&str; 4] = ["graph", "node", "base", "over"];

/// The long form of a text, with the same lines.
pub(super) struct LongForm {
    pub text: String,
    is_json: bool,
    /// Where in `text` each insertion starts, and its length.
    insertions: Vec<(usize, usize)>,
}

impl LongForm {
    pub fn of(short: &str, is_json: bool) -> Self {
        let mut long = Self { text: String::new(), is_json, insertions: Vec::new() };
        // For each open bracket, the field whose value it is, or nothing if it is an item of a list.
        let mut fields: Vec<&str> = Vec::new();
        let mut tokens = tokens(short).peekable();
        let (mut previous, mut key, mut copied) = ((0, Token::Open), "", 0);
        while let Some((offset, token)) = tokens.next() {
            let next = tokens.peek().copied().unwrap_or((short.len(), Token::Close));
            let (before, field) = (std::mem::replace(&mut previous, (offset, token)), key);
            let word = match token {
                Token::Word(word) if next.1 != Token::Colon => word,
                _ => {
                    follow(token, &mut fields, &mut key);
                    continue;
                }
            };
            let is_in_graph = matches!(fields.get(1).unwrap_or(&field), &"graph" | &"layers");
            let Some(quoted) = short.get(offset..offset + word.len() + 2) else { continue };
            if !is_in_graph || !quoted.starts_with('"') {
                continue;
            }
            let is_node = match (before.1, &fields[..]) {
                (Token::Colon, _) => NODE_FIELDS.contains(&field),
                (_, [.., "children"]) | (Token::Comma, [.., "children", ""]) => true,
                _ => false,
            };
            // That is how JSON spells the empty node.
            if is_node && !(is_json && word == "Empty") {
                long.text.push_str(&short[copied..offset]);
                long.insert(["Clip(clip: ", r#"{"Clip": {"clip": "#]);
                long.text.push_str(quoted);
                long.insert([")", "}}"]);
                copied = offset + quoted.len();
            } else if before.1 == Token::Open
                && fields.last() == Some(&"from")
                && short[before.0..].starts_with('[')
            {
                // The list's bracket moves to after its first item, in place of any comma there.
                let end = if next.1 == Token::Comma { next.0 } else { offset + quoted.len() };
                long.text.extend([&short[copied..before.0], " ", &short[before.0 + 1..end]]);
                long.insert([", also_from: [", r#", "also_from": ["#]);
                long.text.extend((next.1 == Token::Comma).then_some(' '));
                copied = end + usize::from(next.1 == Token::Comma);
            }
        }
        long.text.push_str(&short[copied..]);
        long
    }

    fn insert(&mut self, [ron, json]: [&str; 2]) {
        let text = if self.is_json { json } else { ron };
        self.insertions.push((self.text.len(), text.len()));
        self.text.push_str(text);
    }

    /// Moves a parser's error to its column in the short form.
    pub fn claim(&self, error: Error) -> Error {
        let Some((line, column)) = error.line_and_column() else { return error };
        let start: usize = self.text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        // JSON's columns count bytes, and RON's count letters.
        let letters = self.text[start..].chars().take(column.saturating_sub(1));
        let end =
            start + if self.is_json { column.saturating_sub(1) } else { letters.map(char::len_utf8).sum() };
        let inserted = self.insertions.iter().filter(|(at, _)| (start..end).contains(at));
        error.on_line(line, column - inserted.map(|&(at, len)| len.min(end - at)).sum::<usize>())
    }
}

/// Keeps track of the open brackets, and of the key whose value comes next.
fn follow<'a>(token: Token<'a>, fields: &mut Vec<&'a str>, key: &mut &'a str) {
    match token {
        Token::Word(word) => *key = word,
        Token::Open => fields.push(std::mem::take(key)),
        Token::Close => (_, *key) = (fields.pop(), ""),
        Token::Comma => *key = "",
        Token::Colon => {}
    }
}
