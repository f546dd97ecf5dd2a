//! Writes out a rig file's short forms before it is parsed: a clip node that is a bare name, a list in `from`, a bare
//! `Feet`, and a leg that is its foot's name.
//!
//! RON cannot offer a value as either a string or a named variant, so serde cannot take the first.

use super::locate::{Locator, Token, tokens};
use crate::base::error::{Error, Result, ensure};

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
    /// It refuses children that the long form would only blame for what it had made of them.
    pub fn of(short: &str, is_json: bool) -> Result<Self> {
        let mut long = Self { text: String::new(), is_json, insertions: Vec::new() };
        let (mut nesting, mut tokens) = (Nesting::default(), tokens(short).peekable());
        let (mut previous, mut copied) = ((0, Token::Open), 0);
        while let Some((offset, token)) = tokens.next() {
            let next = tokens.peek().copied().unwrap_or((short.len(), Token::Close));
            let before = std::mem::replace(&mut previous, (offset, token));
            let is_string = short[offset..].starts_with('"') && next.1 != Token::Colon;
            let is_pair = short[offset..].starts_with(['(', '[']) && !matches!(before.1, Token::Word(_));
            nesting.check_child(is_string, is_pair).map_err(|error| {
                let (line, column) = Locator::new(short).line_and_column(offset);
                error.on_line(line, column)
            })?;
            if token == Token::Word("Feet") && nesting.is_in_modifiers() && next.1 != Token::Open {
                // The quotes of JSON give way to spaces, which keeps the columns.
                let (end, quotes) =
                    if is_string { (offset + r#""Feet""#.len(), "  ") } else { (offset + "Feet".len(), "") };
                long.text.push_str(&short[copied..offset]);
                long.insert(["", r#"{""#]);
                long.text.push_str("Feet");
                long.insert(["()", r#"": {}}"#]);
                long.text.push_str(quotes);
                copied = end.min(short.len());
            }
            let quoted = match token {
                Token::Word(word) if is_string && (nesting.is_in_graph() || nesting.is_in_legs()) => {
                    short.get(offset..offset + word.len() + 2)
                }
                _ => None,
            };
            match quoted {
                Some(quoted) if nesting.is_in_legs() => {
                    long.text.push_str(&short[copied..offset]);
                    long.insert(["(foot: ", r#"{"foot": "#]);
                    long.text.push_str(quoted);
                    long.insert([")", "}"]);
                    copied = offset + quoted.len();
                }
                // That is how JSON spells the empty node.
                Some(r#""Empty""#) if nesting.takes_node(before.1) && !is_json => {
                    long.text.extend([&short[copied..offset], " Empty "]);
                    copied = offset + " Empty ".len();
                }
                Some(quoted) if nesting.takes_node(before.1) && quoted != r#""Empty""# => {
                    long.text.push_str(&short[copied..offset]);
                    long.insert(["Clip(clip: ", r#"{"Clip": {"clip": "#]);
                    long.text.push_str(quoted);
                    long.insert([")", "}}"]);
                    copied = offset + quoted.len();
                }
                // The list's bracket moves to after its first item, in place of any comma there.
                Some(_) if nesting.innermost() == "from" && short[before.0..].starts_with('[') => {
                    if let (end, Token::Comma | Token::Close) = next {
                        long.text.extend([&short[copied..before.0], " ", &short[before.0 + 1..end]]);
                        long.insert([", also_from: [", r#", "also_from": ["#]);
                        long.text.extend((next.1 == Token::Comma).then_some(' '));
                        copied = end + usize::from(next.1 == Token::Comma);
                    }
                }
                _ => {}
            }
            nesting.follow(token, next.1);
        }
        long.text.push_str(&short[copied..]);
        Ok(long)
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

/// Where in a file a token is.
#[derive(Default)]
struct Nesting<'a> {
    /// For each open bracket, the field whose value it is, and the kind of node that it holds the fields of.
    brackets: Vec<(&'a str, &'a str)>,
    /// The same for the value that comes next. In JSON, a kind is a key.
    key: &'a str,
    kind: &'a str,
}

impl<'a> Nesting<'a> {
    fn follow(&mut self, token: Token<'a>, next: Token) {
        match token {
            Token::Word(word) if next == Token::Colon => (self.key, self.kind) = (word, word),
            Token::Word(word) => self.kind = word,
            Token::Colon => {}
            Token::Open => {
                self.brackets.push((std::mem::take(&mut self.key), std::mem::take(&mut self.kind)))
            }
            Token::Close => (_, self.key, self.kind) = (self.brackets.pop(), "", ""),
            Token::Comma => (self.key, self.kind) = ("", ""),
        }
    }

    fn innermost(&self) -> &str {
        self.brackets.last().map_or("", |bracket| bracket.0)
    }

    /// Elsewhere, a user's own names can be keys.
    fn is_in_graph(&self) -> bool {
        matches!(self.brackets.get(1).map_or(self.key, |bracket| bracket.0), "graph" | "layers")
    }

    fn is_in_modifiers(&self) -> bool {
        matches!(self.brackets[..], [_, ("modifiers", _)])
    }

    fn is_in_legs(&self) -> bool {
        matches!(self.brackets[..], [_, ("modifiers", _), .., ("legs", _)])
    }

    /// Whether a value that comes after that token is a node.
    fn takes_node(&self, before: Token) -> bool {
        match (before, &self.brackets[..]) {
            (Token::Colon, _) => NODE_FIELDS.contains(&self.key),
            (_, [.., ("children", _)]) | (Token::Comma, [.., ("children", _), ("", _)]) => true,
            _ => false,
        }
    }

    /// Refuses a name where a child has to be a pair, and a pair where it cannot be.
    fn check_child(&self, is_name: bool, is_pair: bool) -> Result<()> {
        let ([.., (_, kind), ("children", _)], true) = (&self.brackets[..], self.is_in_graph()) else {
            return Ok(());
        };
        let first = match *kind {
            "Direct" => "weight",
            "Random" => "odds",
            "Mixer1d" | "Mixer2d" => "place",
            _ => "",
        };
        ensure!(
            first.is_empty() || !is_name,
            Invalid,
            "each child of a {kind} is a pair: its {first}, and then its node"
        );
        ensure!(
            *kind != "Selector" || !is_pair,
            Invalid,
            "a Selector's children are nodes alone, counted from 0"
        );
        Ok(())
    }
}
