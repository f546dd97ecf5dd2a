//! Standard output, progress bars, and files written whole.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use atomic_write_file::AtomicWriteFile;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::Value;

use crate::output_file;

/// Unlike `println!`, it does not panic when the reader has gone.
pub fn print(lines: impl IntoIterator<Item = String>) -> Result<()> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    lines.into_iter().try_for_each(|line| writeln!(out, "{}", printable(&line)))?;
    Ok(out.flush()?)
}

pub fn print_json(value: &Value) -> Result<()> {
    Ok(writeln!(std::io::stdout().lock(), "{value}")?)
}

/// Names come from files, and must not reach a terminal as escape sequences.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}")
}

pub fn complain(kind: &str, text: &str) {
    tell(&format!("{kind}: {text}"));
}

/// Unlike `eprintln!`, it does not panic when standard error is full or closed. There is no one left to tell.
pub fn tell(text: &str) {
    _ = writeln!(std::io::stderr().lock(), "{}", printable(text));
}

pub fn size(bytes: u64) -> String {
    indicatif::DecimalBytes(bytes).to_string()
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

pub fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| complain("warning", warning));
}

/// An `f32` with the digits that it has, and not those of its `f64`.
pub fn number(value: f32) -> Value {
    value.to_string().parse::<f64>().map_or(Value::Null, Value::from)
}

pub fn numbers(values: &[f32]) -> Value {
    values.iter().copied().map(number).collect()
}

/// On standard error, if that is a terminal. It goes when it is dropped.
pub fn progress(what: &'static str, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} {eta}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(steps as u64).with_style(style).with_message(what).with_finish(ProgressFinish::AndClear)
}

pub fn spinner(what: &'static str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner().with_message(what).with_finish(ProgressFinish::AndClear);
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(120));
    }
    spinner
}

/// The file appears only if `write` succeeds.
pub fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    output_file::write(path, write).with_context(|| format!("{} was not written", path.display()))
}

/// Fails now as [`write_file`] would later, so that no long work is done for nothing. It leaves no file.
pub fn check_writable(path: &Path) -> Result<()> {
    let trial =
        || output_file::plain_file(path)?.map_or(Ok(()), |real| AtomicWriteFile::open(real)?.discard());
    trial().with_context(|| format!("{} cannot be written", path.display()))
}

/// Lines up rows in columns.
pub fn table(indent: &str, rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<usize> =
        (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(|column| width(column).min(60)).collect();
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect::<String>()
    };
    rows.iter().map(|row| format!("{indent}{}", line(row).trim_end())).collect()
}
