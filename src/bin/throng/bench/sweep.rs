//! Several runs as a table, a CSV file and a plot; and the largest crowd that fits a frame.

use anyhow::Result;
use serde_json::Value;

/// Each heading, with where a run's report has it.
const COLUMNS: [(&str, &str); 14] = [
    ("workload", "/workload"),
    ("characters", "/characters"),
    ("threads", "/threads"),
    ("samples", "/samples_per_character"),
    ("frame_ms", "/frame_ms/median"),
    ("ns_min", "/ns_per_character/min"),
    ("ns_median", "/ns_per_character/median"),
    ("ns_p99", "/ns_per_character/p99"),
    ("parameters", "/phase_ns_per_character/parameters"),
    ("time", "/phase_ns_per_character/time"),
    ("sampling", "/phase_ns_per_character/sampling"),
    ("blending", "/phase_ns_per_character/blending"),
    ("hierarchy", "/phase_ns_per_character/hierarchy"),
    ("state_bytes", "/state_bytes_per_character"),
];
const COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];

/// The headings, then a row a run. No cell holds a user's text.
pub fn rows(runs: &[Value]) -> Vec<Vec<String>> {
    let cell = |run: &Value, pointer: &str| {
        run.pointer(pointer).map(|value| value.to_string().replace('"', "")).unwrap_or_default()
    };
    let body = runs.iter().map(|run| COLUMNS.iter().map(|(_, pointer)| cell(run, pointer)).collect());
    [COLUMNS.iter().map(|(heading, _)| (*heading).to_owned()).collect()].into_iter().chain(body).collect()
}

/// The median time a character against the first thing that varies, with a line for each mix of the others.
pub fn svg(runs: &[Value]) -> String {
    let keys = ["characters", "depth", "threads"];
    let varies = |key: &&str| runs.iter().any(|run| run[*key] != runs[0][*key]);
    let across = keys.into_iter().find(varies).unwrap_or(keys[0]);
    let number = |value: &Value| value.as_f64().unwrap_or(0.0);
    let place = |run: &Value| {
        if across == "characters" { number(&run[across]).max(1.0).ln() } else { number(&run[across]) }
    };
    let median = |run: &Value| number(&run["ns_per_character"]["median"]);
    let (low, high) =
        runs.iter().map(place).fold((f64::MAX, f64::MIN), |(low, high), x| (low.min(x), high.max(x)));
    let most = runs.iter().map(median).fold(1.0, f64::max);
    let step = [1.0, 2.0, 5.0, 10.0]
        .map(|step| step * 10_f64.powf((most / 5.0).log10().floor()))
        .into_iter()
        .find(|step| step * 5.0 >= most)
        .unwrap_or(most);
    let (x, y) = (
        |run: &Value| 90.0 + 460.0 * (place(run) - low) / (high - low).max(1e-9),
        |ns: f64| 340.0 - 290.0 * ns / (5.0 * step),
    );

    let mut parts = vec![
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 740 400" font-family="sans-serif" font-size="13">"#.to_owned(),
        r#"<rect width="740" height="400" fill="white"/>"#.to_owned(),
        format!(r#"<text x="70" y="26" font-size="15">{}: median nanoseconds a character</text>"#, runs[0]["workload"].as_str().unwrap_or_default()),
        format!(r#"<text x="320" y="388" text-anchor="middle">{across}</text>"#),
    ];
    for ns in (0..=5).map(|line| f64::from(line) * step) {
        parts.push(format!(r##"<path d="M70 {0:.1}H570" stroke="#ddd"/><text x="62" y="{0:.1}" dy="4" text-anchor="end">{ns}</text>"##, y(ns)));
    }
    let label = |run: &Value| {
        keys.into_iter()
            .filter(varies)
            .filter(|&key| key != across)
            .map(|key| format!("{key} {}", run[key]))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let mut labels: Vec<String> = runs.iter().map(label).collect();
    labels.sort();
    labels.dedup();
    for (index, name) in labels.iter().enumerate() {
        let (colour, mut line): (_, Vec<&Value>) =
            (COLOURS[index % COLOURS.len()], runs.iter().filter(|run| label(run) == *name).collect());
        line.sort_by(|a, b| x(a).total_cmp(&x(b)));
        let points: Vec<String> =
            line.iter().map(|run| format!("{:.1},{:.1}", x(run), y(median(run)))).collect();
        parts.push(format!(
            r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="2"/>"#,
            points.join(" ")
        ));
        parts.extend(line.iter().map(|run| {
            format!(r#"<circle cx="{:.1}" cy="{:.1}" r="3.5" fill="{colour}"/>"#, x(run), y(median(run)))
        }));
        parts.push(format!(r#"<text x="585" y="{}" fill="{colour}">{name}</text>"#, 56 + 18 * index));
        parts.extend(line.iter().filter(|_| index == 0).map(|run| {
            format!(r#"<text x="{:.1}" y="362" text-anchor="middle">{}</text>"#, x(run), run[across])
        }));
    }
    parts.join("\n") + "\n</svg>\n"
}

/// The largest count, to 3% and up to `most`, whose frame takes at most `budget`; 0 if none does.
pub fn largest_fit(
    budget: f64,
    most: usize,
    mut frame_ms: impl FnMut(usize) -> Result<f64>,
) -> Result<usize> {
    let (mut fits, mut misses, mut count) = (0, most + 1, 1_024.min(most));
    loop {
        let took = frame_ms(count)?;
        *(if took <= budget { &mut fits } else { &mut misses }) = count;
        if misses - fits <= 1.max(fits / 33) {
            return Ok(fits);
        }
        // Time is nearly linear in the count. Staying off the bounds makes sure that they close in.
        let (guess, margin) = (
            (count as f64 * (budget / took).min(16.0)) as usize,
            ((misses - fits) / 8).clamp(1, 1 + count / 40),
        );
        count = guess.clamp(fits + margin, misses - margin);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn largest_fit_closes_in_on_the_budget() {
        for (budget, most, wanted) in [(16.0, 1 << 20, 31_000), (0.1, 1 << 20, 0), (1e9, 5_000, 5_000)] {
            let found = super::largest_fit(budget, most, |count| Ok(0.5 + count as f64 / 2_000.0)).unwrap();
            assert!(found <= wanted && found >= wanted * 96 / 100, "{found}");
        }
    }
}
