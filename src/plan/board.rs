//! The board: one screen that says whether a loop needs its person. What matters most comes first
//! in each line and on the screen, so that a narrow or short terminal cannot hide it.

use std::time::Duration;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::status::{self, DriverState, LoopStatus, Row, Standing};
use crate::agent::Usage;
use crate::base::{clock, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Heading,
    Good,
    Warning,
    Bad,
    Quiet,
}

#[derive(Debug)]
pub(crate) struct Line {
    pub tone: Tone,
    pub text: String,
}

impl Tone {
    fn line(self, text: impl Into<String>) -> Line {
        Line {
            tone: self,
            text: text.into(),
        }
    }
}

const BAR_COLUMNS: usize = 10;
/// A longer question would push the rest off the screen. `STATE.md` has all of it.
const QUESTION_LINES: usize = 5;
/// More tasks of one standing than this are counted, and not named.
const IDS_NAMED: usize = 2;

/// The board's lines, none wider than `width`.
pub(crate) fn draw(status: &LoopStatus, now: u64, width: usize) -> Vec<Line> {
    let mut lines = vec![driver(status, now)];
    let paused = status.activity.paused_until.saturating_sub(now);
    if paused > 0 && status.driver == DriverState::Running {
        lines
            .push(Tone::Warning.line(format!("RATE LIMIT: agents start again in {}", age(paused))));
    }
    for finding in &status.unreadable {
        lines.push(Tone::Bad.line(format!(
            "UNREADABLE {}",
            text::one_line(&finding.to_string())
        )));
    }
    if let Some(here) = &status.other_branch {
        let there = &status.activity.branch;
        lines.push(Tone::Warning.line(format!(
            "That run was on {there}; the tasks below are as on {here}"
        )));
    }
    lines.push(Tone::Plain.line(totals(status)));
    if status.has_unchecked_commits && status.tasks.iter().any(|row| row.state == Standing::Done) {
        let remark = "The branch has moved since: the next run checks that merged tasks still pass";
        lines.push(Tone::Quiet.line(remark));
    }
    let phases = status.tasks.chunk_by(|a, b| a.phase == b.phase).map(phase);
    for (heading, section) in [
        ("Questions", questions(status, width)),
        ("Slots", slots(status, now)),
        ("Phases", phases.collect()),
        ("Recent", recent(status, now)),
    ] {
        if !section.is_empty() {
            lines.push(Tone::Plain.line(""));
            lines.push(Tone::Heading.line(heading));
            lines.extend(section);
        }
    }
    for line in &mut lines {
        line.text = fit(&text::plain(&line.text), width);
    }
    lines
}

/// Cuts the board to a height, and leaves no heading without its section.
pub(crate) fn shorten(lines: &mut Vec<Line>, height: usize) {
    lines.truncate(height);
    while let [_, .., last] = &lines[..]
        && (last.tone == Tone::Heading || last.text.is_empty())
    {
        lines.pop();
    }
}

fn driver(status: &LoopStatus, now: u64) -> Line {
    let activity = &status.activity;
    let silent = age(now.saturating_sub(activity.heartbeat));
    match status.driver {
        DriverState::NeverStarted => Tone::Plain.line("Not started: `hookd loop run` starts it"),
        DriverState::Running => {
            let running = age(now.saturating_sub(activity.started));
            let branch = &activity.branch;
            Tone::Good.line(format!(
                "Running for {running} on {branch}, heartbeat {silent} ago"
            ))
        }
        DriverState::NotResponding => Tone::Bad.line(format!(
            "NOT RESPONDING: the driver has been silent for {silent}"
        )),
        DriverState::Died => Tone::Bad.line(format!(
            "DIED: the driver was last seen {silent} ago. `hookd loop run` resumes"
        )),
        DriverState::Stopped => {
            let reason = text::one_line(activity.ended.as_deref().unwrap_or("?"));
            Tone::Heading.line(format!("Stopped {silent} ago: {reason}"))
        }
    }
}

fn totals(status: &LoopStatus) -> String {
    let run = status.activity.spent;
    let mut all = status.activity.spent_before;
    all += run;
    let done = status::ids(&status.tasks, Standing::Done).len();
    let merged = format!("{done} of {} merged", status.tasks.len());
    if all.tokens() == 0 {
        merged
    } else if all.tokens() == run.tokens() {
        format!("{merged}, {}", spending(run))
    } else {
        format!(
            "{merged}, {} this run, {} in all",
            spending(run),
            spending(all)
        )
    }
}

/// `1.2M tokens ($3.40)`
pub(crate) fn spending(usage: Usage) -> String {
    let tokens = short(usage.tokens());
    match usage.cost() {
        Some(cost) => format!("{tokens} tokens ({cost})"),
        None => format!("{tokens} tokens"),
    }
}

fn questions(status: &LoopStatus, width: usize) -> Vec<Line> {
    let layout = textwrap::Options::new(width)
        .initial_indent("  ")
        .subsequent_indent("    ");
    let mut lines = Vec::new();
    for row in &status.tasks {
        let Some(question) = &row.question else {
            continue;
        };
        let text = text::one_line(&format!("{}: {}", row.id, question.text));
        let mut wrapped = textwrap::wrap(&text, &layout);
        if wrapped.len() > QUESTION_LINES {
            wrapped.truncate(QUESTION_LINES);
            wrapped[QUESTION_LINES - 1] += "…";
        }
        lines.extend(wrapped.into_iter().map(|line| Tone::Warning.line(line)));
    }
    if !lines.is_empty() {
        let how = "  Answer: hookd loop answer TASK continue [HINT] | retry | accept | skip";
        lines.push(Tone::Quiet.line(how));
        lines.push(Tone::Quiet.line(format!("  More: {}", status.page)));
    }
    lines
}

fn slots(status: &LoopStatus, now: u64) -> Vec<Line> {
    let mut lines = Vec::new();
    if !matches!(
        status.driver,
        DriverState::Running | DriverState::NotResponding
    ) {
        return lines;
    }
    let busy_slots = status.activity.slots.iter().flatten();
    let widest = busy_slots
        .clone()
        .map(|busy| busy.task.width())
        .max()
        .unwrap_or(0);
    let has_tokens = busy_slots.clone().any(|busy| busy.tokens > 0);
    for (slot, number) in status.activity.slots.iter().zip(1..) {
        let Some(busy) = slot else {
            lines.push(Tone::Quiet.line(format!("  {number}  idle")));
            continue;
        };
        let task = format!("{}{}", busy.task, " ".repeat(widest - busy.task.width()));
        let since = age(now.saturating_sub(busy.since));
        let mut text = format!(
            "  {number}  {task}  {:<9} {since:>7}  try {}  ",
            busy.step, busy.attempt
        );
        if has_tokens {
            text = format!("{text}{:>6} tokens  ", short(busy.tokens));
        }
        if let Some(row) = status.tasks.iter().find(|row| row.id == busy.task) {
            text += &row.title;
        }
        lines.push(Tone::Plain.line(text));
    }
    lines
}

/// `rows` are those of one phase, and there is at least one.
fn phase(rows: &[Row]) -> Line {
    let done = status::ids(rows, Standing::Done).len();
    let filled = done * BAR_COLUMNS / rows.len();
    let bar = "#".repeat(filled) + &".".repeat(BAR_COLUMNS - filled);
    let mut parts = vec![format!(
        "  {}  [{bar}] {done}/{} merged",
        rows[0].phase,
        rows.len()
    )];
    for standing in [
        Standing::Running,
        Standing::Waiting,
        Standing::Skipped,
        Standing::Pending,
    ] {
        let ids = status::ids(rows, standing);
        if ids.len() > IDS_NAMED {
            parts.push(format!("{} {}", ids.len(), standing.name()));
        } else if !ids.is_empty() {
            parts.push(format!("{} {}", ids.join(", "), standing.name()));
        }
    }
    let tone = if done == rows.len() {
        Tone::Good
    } else {
        Tone::Plain
    };
    tone.line(parts.join("; "))
}

fn recent(status: &LoopStatus, now: u64) -> Vec<Line> {
    let mut lines = Vec::new();
    for logged in status.activity.recent.iter().rev() {
        let ago = age(now.saturating_sub(logged.time));
        lines.push(Tone::Quiet.line(format!("  {ago:>7} ago  {}", logged.text)));
    }
    lines
}

fn age(millis: u64) -> String {
    if millis < 1000 {
        "0s".into()
    } else {
        clock::duration(Duration::from_millis(millis))
    }
}

fn short(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        1000..999_950 => format!("{:.1}k", number as f64 / 1e3),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

/// Cuts by columns, of which Hangul takes two.
fn fit(line: &str, width: usize) -> String {
    if line.width() <= width {
        return line.trim_end().to_owned();
    }
    let mut kept = String::new();
    let mut columns = 0;
    for character in line.chars() {
        columns += character.width().unwrap_or(0);
        if columns >= width {
            break;
        }
        kept.push(character);
    }
    kept + "…"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::state::{Activity, BusySlot, LogLine, Question, SetbackKind};

    fn status(driver: DriverState) -> LoopStatus {
        let row = |id: &str, state, phase| Row {
            id: id.into(),
            state,
            title: "로그인 \x1b[2J화면 ".repeat(9),
            phase,
            question: None,
        };
        let question = Question {
            kind: SetbackKind::Asked,
            hurdle: None,
            text: "Which of the two? ".repeat(6),
            detail: String::new(),
            unclear: None,
        };
        let waiting = Row {
            question: Some(question),
            ..row("t3", Standing::Waiting, 1)
        };
        let activity = Activity {
            branch: "main".into(),
            heartbeat: 598_000,
            slots: vec![
                Some(BusySlot {
                    task: "t2".into(),
                    step: "review".into(),
                    since: 530_000,
                    attempt: 2,
                    tokens: 48_200,
                }),
                None,
            ],
            spent: Usage {
                input_tokens: 1_200_000,
                cost_usd: Some(3.4),
                ..Usage::default()
            },
            recent: vec![LogLine {
                time: 590_000,
                text: "t1 merged".into(),
            }],
            ..Activity::default()
        };
        let rows = vec![
            row("t1", Standing::Done, 1),
            row("t2", Standing::Running, 1),
            waiting,
            row("t4", Standing::Pending, 2),
        ];
        LoopStatus::new(driver, rows, activity, "plan/STATE.md")
    }

    #[test]
    fn the_board_fits_eighty_columns() {
        let lines: Vec<_> = draw(&status(DriverState::Running), 600_000, 80)
            .into_iter()
            .map(|line| line.text)
            .collect();
        insta::assert_snapshot!(lines.join("\n"), @"
        Running for 10m on main, heartbeat 2s ago
        1 of 4 merged, 1.2M tokens ($3.40)

        Questions
          t3: Which of the two? Which of the two? Which of the two? Which of the two?
            Which of the two? Which of the two?
          Answer: hookd loop answer TASK continue [HINT] | retry | accept | skip
          More: plan/STATE.md

        Slots
          1  t2  review     1m 10s  try 2   48.2k tokens  로그인 화면 로그인 화면 로그…
          2  idle

        Phases
          1  [###.......] 1/3 merged; t2 running; t3 waiting
          2  [..........] 0/1 merged; t4 pending

        Recent
              10s ago  t1 merged
        ");
    }

    #[test]
    fn a_short_terminal_never_ends_on_a_heading() {
        for height in 1..30 {
            let mut lines = draw(&status(DriverState::Running), 600_000, 80);
            shorten(&mut lines, height);
            let Line { tone, text: last } = lines.last().unwrap();
            assert!(lines.len() <= height, "{lines:?}");
            assert!(*tone != Tone::Heading, "{lines:?}");
            assert!(!last.is_empty(), "{lines:?}");
        }
    }

    #[test]
    fn a_dead_driver_shows_at_any_width() {
        for width in 6..100 {
            let lines = draw(&status(DriverState::Died), 600_000, width);
            assert!(lines[0].text.starts_with("DIED"), "{lines:?}");
            assert!(
                lines.iter().all(|line| line.text.width() <= width),
                "{lines:?}"
            );
        }
    }
}
