//! Timed parameter writes, for `run`, `render` and `export`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use throng::def::ParameterType;
use throng::{Character, Crowd, Trigger};

const MOST_BYTES: u64 = 64 << 20;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// A file of writes, one a line: `SECONDS KEY [VALUE...] [for ROW]`. A trigger has no value, a vector has
    /// two or three, and `#` starts a comment.
    #[arg(long)]
    script: Option<PathBuf>,
    /// One more write, as `[SECONDS:]KEY[=VALUE]`, such as `speed=1.4`, `0.5:move=0,1` or `2:jump`.
    #[arg(long = "set", value_name = "WRITE")]
    writes: Vec<String>,
}

impl Arguments {
    pub fn is_given(&self) -> bool {
        self.script.is_some() || !self.writes.is_empty()
    }
}

#[derive(Clone, Copy)]
enum Value {
    Float(f32),
    Vec2([f32; 2]),
    Vec3([f32; 3]),
    Int(i32),
    Bool(bool),
    Trigger,
}

struct Write {
    time: f64,
    key: String,
    value: Value,
    row: Option<usize>,
}

/// The writes still to come, the next one last.
pub struct Script(Vec<Write>);

impl Script {
    pub fn next_time(&self) -> Option<f64> {
        self.0.last().map(|write| write.time)
    }

    pub fn new(arguments: &Arguments, crowd: &mut Crowd) -> Result<Self> {
        // So that a mistyped key is an error, and not a new parameter.
        crowd.freeze();
        let mut writes = Vec::new();
        if let Some(path) = &arguments.script {
            let text = read(path).with_context(|| format!("{} cannot be read", path.display()))?;
            for (number, line) in text.replace("\r\n", "\n").split(['\n', '\r']).enumerate() {
                let line = line.split('#').next().unwrap_or_default().trim();
                if !line.is_empty() {
                    let (time, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
                    writes.push(
                        parse(time, rest, crowd)
                            .with_context(|| format!("{}:{}", path.display(), number + 1))?,
                    );
                }
            }
        }
        for write in &arguments.writes {
            let (time, rest) =
                write.split_once(':').filter(|(time, _)| time.parse::<f64>().is_ok()).unwrap_or(("0", write));
            writes.push(parse(time, rest, crowd).with_context(|| format!("--set {write}"))?);
        }
        writes.sort_by(|a, b| a.time.total_cmp(&b.time));
        writes.reverse();
        Ok(Self(writes))
    }

    /// Makes the writes that are due by `time`, and returns whether there were any.
    pub fn apply(&mut self, time: f64, crowd: &mut Crowd, characters: &[Character]) -> Result<bool> {
        let before = self.0.len();
        while let Some(Write { key, value, row, .. }) = self.0.pop_if(|write| write.time <= time + 1e-9) {
            for &character in row.map_or(characters, |row| &characters[row..=row]) {
                match value {
                    Value::Float(value) => crowd.set_by_key(character, &key, value),
                    Value::Vec2(value) => crowd.set_by_key(character, &key, value),
                    Value::Vec3(value) => crowd.set_by_key(character, &key, value),
                    Value::Int(value) => crowd.set_by_key(character, &key, value),
                    Value::Bool(value) => crowd.set_by_key(character, &key, value),
                    Value::Trigger => crowd.set_by_key(character, &key, Trigger(true)),
                }?;
            }
        }
        Ok(self.0.len() < before)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn read(path: &PathBuf) -> Result<String> {
    let about = std::fs::metadata(path)?;
    ensure!(
        about.is_file() && about.len() <= MOST_BYTES,
        "it is not a plain file of up to {MOST_BYTES} bytes"
    );
    let bytes = std::fs::read(path)?;
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    Ok(if is_damaged { encoding_rs::WINDOWS_1252.decode(&bytes).0 } else { text }.into_owned())
}

fn parse(time: &str, rest: &str, crowd: &mut Crowd) -> Result<Write> {
    let time = time
        .parse()
        .ok()
        .filter(|time: &f64| *time >= 0.0 && time.is_finite())
        .ok_or_else(|| anyhow!("{time:?} is not a time in seconds"))?;
    let rest = rest.trim();
    let is_break = |letter: char| letter.is_whitespace() || letter == '=' || letter == ',';
    // The longest key that fits, as a key may hold spaces.
    let fits = |key: &str| {
        rest.strip_prefix(key).is_some_and(|after| after.is_empty() || after.starts_with(is_break))
    };
    let Some(parameter) =
        crowd.parameters().filter(|def| fits(&def.key)).max_by_key(|def| def.key.len()).cloned()
    else {
        crowd.parameter::<f32>(rest.split(is_break).next().unwrap_or_default())?;
        bail!("expected a key");
    };
    let (key, kind) = (parameter.key, parameter.value);
    let mut words: Vec<&str> = rest[key.len()..].split(is_break).filter(|word| !word.is_empty()).collect();
    let mut row = None;
    if let [.., "for", written] = words[..] {
        row = Some(
            written
                .parse()
                .ok()
                .filter(|&row| row < crowd.rows())
                .ok_or_else(|| anyhow!("there is no character {written}; there are {}", crowd.rows()))?,
        );
        words.truncate(words.len() - 2);
    }
    let float = |word: &str| word.parse().ok().filter(|value: &f32| value.abs() <= throng::limits::MAGNITUDE);
    let value = match (kind, &words[..]) {
        (ParameterType::Float(_), [word]) => float(word).map(Value::Float),
        (ParameterType::Vec2(..), [x, y]) => float(x).zip(float(y)).map(|(x, y)| Value::Vec2([x, y])),
        (ParameterType::Vec3(..), [x, y, z]) => {
            float(x).zip(float(y)).zip(float(z)).map(|((x, y), z)| Value::Vec3([x, y, z]))
        }
        (ParameterType::Int(_), [word]) => word.parse().ok().map(Value::Int),
        (ParameterType::Bool(_), [word]) => word.to_lowercase().parse().ok().map(Value::Bool),
        (ParameterType::Trigger, []) => Some(Value::Trigger),
        _ => None,
    };
    let value = value.ok_or_else(|| {
        anyhow!(
            "{key:?} is of type {kind}, which {:?} is not a value of; write values as 1.5, 0,1, 0,1,2 or true",
            words.join(" ")
        )
    })?;
    Ok(Write { time, key, value, row })
}
