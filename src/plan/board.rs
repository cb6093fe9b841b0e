//! The board: one screen that says whether a loop needs its person. What matters most comes first
//! in each line and on the screen, so that a narrow or short terminal cannot hide it.

use std::time::Duration;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::status::{self, Driver, Row, Standing, Status};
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

pub(crate) type Line = (Tone, String);

const BAR: usize = 10;
const QUESTION_LINES: usize = 5;

/// The board's lines, none wider than `width`.
pub(crate) fn draw(status: &Status, now: u64, width: usize) -> Vec<Line> {
    let mut lines = vec![driver(status, now)];
    let paused = status.activity.paused_until.saturating_sub(now);
    if paused > 0 && status.driver == Driver::Running {
        lines.push((
            Tone::Warning,
            format!("RATE LIMIT: agents start again in {}", age(paused)),
        ));
    }
    lines.extend(status.unreadable.iter().map(|finding| {
        (
            Tone::Bad,
            format!("UNREADABLE {}", text::one_line(&finding.to_string())),
        )
    }));
    if let Some(here) = &status.other_branch {
        lines.push((
            Tone::Warning,
            format!(
                "That run was on {}; the tasks below are as on {here}",
                status.activity.branch
            ),
        ));
    }
    lines.push((Tone::Plain, totals(status)));
    let recent = |(time, line): &(u64, String)| {
        (
            Tone::Quiet,
            format!("  {:>7} ago  {line}", age(now.saturating_sub(*time))),
        )
    };
    let sections = [
        ("Questions", questions(&status.tasks, width)),
        ("Slots", slots(status, now)),
        ("Phases", phases(&status.tasks)),
        (
            "Recent",
            status.activity.recent.iter().rev().map(recent).collect(),
        ),
    ];
    for (heading, section) in sections
        .into_iter()
        .filter(|(_, section)| !section.is_empty())
    {
        lines.extend([
            (Tone::Plain, String::new()),
            (Tone::Heading, heading.to_owned()),
        ]);
        lines.extend(section);
    }
    lines
        .into_iter()
        .map(|(tone, line)| (tone, fit(&text::plain(&line), width)))
        .collect()
}

/// Cuts the board to a height, and leaves no heading without its section.
pub(crate) fn shorten(lines: &mut Vec<Line>, height: usize) {
    lines.truncate(height);
    while lines.len() > 1
        && lines
            .last()
            .is_some_and(|(tone, line)| *tone == Tone::Heading || line.is_empty())
    {
        lines.pop();
    }
}

fn driver(status: &Status, now: u64) -> Line {
    let activity = &status.activity;
    let silent = age(now.saturating_sub(activity.heartbeat));
    match status.driver {
        Driver::NeverStarted => (
            Tone::Plain,
            "Not started: `hookd loop run` starts it".into(),
        ),
        Driver::Running => (
            Tone::Good,
            format!(
                "Running for {} on {}, heartbeat {silent} ago",
                age(now.saturating_sub(activity.started)),
                activity.branch
            ),
        ),
        Driver::NotResponding => (
            Tone::Bad,
            format!("NOT RESPONDING: the driver has been silent for {silent}"),
        ),
        Driver::Died => (
            Tone::Bad,
            format!("DIED: the driver was last seen {silent} ago. `hookd loop run` resumes"),
        ),
        Driver::Stopped => (
            Tone::Heading,
            format!(
                "Stopped {silent} ago: {}",
                text::one_line(activity.ended.as_deref().unwrap_or("?"))
            ),
        ),
    }
}

fn totals(status: &Status) -> String {
    let run = status.activity.spent;
    let mut all = status.activity.spent_before;
    all += run;
    let merged = format!(
        "{} of {} merged",
        status::count(&status.tasks, Standing::Done),
        status.tasks.len()
    );
    match all.tokens() {
        0 => merged,
        tokens if tokens == run.tokens() => format!("{merged}, {}", spending(run)),
        _ => format!(
            "{merged}, {} this run, {} in all",
            spending(run),
            spending(all)
        ),
    }
}

/// `1.2M tokens ($3.40)`
pub(crate) fn spending(usage: Usage) -> String {
    let cost = usage
        .cost_usd
        .map_or_else(String::new, |cost| format!(" (${cost:.2})"));
    format!("{} tokens{cost}", short(usage.tokens()))
}

fn questions(rows: &[Row], width: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    for (row, question) in rows
        .iter()
        .filter_map(|row| Some((row, row.question.as_ref()?)))
    {
        let mut line = format!("  {}:", row.id);
        let mut left = QUESTION_LINES;
        for word in question.text.split(' ') {
            if left > 1 && line.width() + 1 + word.width() > width {
                lines.push((Tone::Warning, std::mem::replace(&mut line, "   ".into())));
                left -= 1;
            }
            line = format!("{line} {word}");
        }
        lines.push((Tone::Warning, line));
    }
    if !lines.is_empty() {
        let how = "  Answer: hookd loop answer TASK continue [HINT] | skip. More: plan/STATE.md";
        lines.push((Tone::Quiet, how.into()));
    }
    lines
}

fn slots(status: &Status, now: u64) -> Vec<Line> {
    if !matches!(status.driver, Driver::Running | Driver::NotResponding) {
        return Vec::new();
    }
    let widest = status
        .activity
        .slots
        .iter()
        .flatten()
        .map(|busy| busy.task.width())
        .max()
        .unwrap_or(0);
    let has_tokens = status
        .activity
        .slots
        .iter()
        .flatten()
        .any(|busy| busy.tokens > 0);
    let slots = status.activity.slots.iter().zip(1..).map(|(slot, number)| {
        let Some(busy) = slot else {
            return (Tone::Quiet, format!("  {number}  idle"));
        };
        let title = status
            .tasks
            .iter()
            .find(|row| row.id == busy.task)
            .map_or("", |row| &row.title);
        let task = format!("{}{}", busy.task, " ".repeat(widest - busy.task.width()));
        let step = &busy.step;
        let since = age(now.saturating_sub(busy.since));
        let tokens = if has_tokens {
            format!("{:>6} tokens  ", short(busy.tokens))
        } else {
            String::new()
        };
        (
            Tone::Plain,
            format!(
                "  {number}  {task}  {step:<9} {since:>7}  try {}  {tokens}{title}",
                busy.attempt
            ),
        )
    });
    slots.collect()
}

fn phases(rows: &[Row]) -> Vec<Line> {
    let phase = |rows: &[Row]| {
        let done = status::count(rows, Standing::Done);
        let filled = done * BAR / rows.len();
        let others = [
            Standing::Running,
            Standing::Waiting,
            Standing::Skipped,
            Standing::Pending,
        ]
        .map(|standing| {
            let ids: Vec<_> = rows
                .iter()
                .filter(|row| row.state == standing)
                .map(|row| &row.id)
                .collect();
            match ids.len() {
                0 => String::new(),
                1 | 2 => format!("; {} {}", text::list(&ids, 2), standing.name()),
                many => format!("; {many} {}", standing.name()),
            }
        });
        let bar = format!("{}{}", "#".repeat(filled), ".".repeat(BAR - filled));
        let tone = if done == rows.len() {
            Tone::Good
        } else {
            Tone::Plain
        };
        (
            tone,
            format!(
                "  {}  [{bar}] {done}/{} merged{}",
                rows[0].phase,
                rows.len(),
                others.concat()
            ),
        )
    };
    rows.chunk_by(|a, b| a.phase == b.phase)
        .map(phase)
        .collect()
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
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < width
    };
    line.chars().take_while(fits).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::state::{Activity, Busy, Class, Question};

    fn status(driver: Driver) -> Status {
        let row = |id: &str, state, phase| Row {
            id: id.into(),
            state,
            title: "로그인 \x1b[2J화면 ".repeat(9),
            phase,
            question: None,
        };
        let question = Question {
            class: Class::Asked,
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
                Some(Busy {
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
            recent: vec![(590_000, "t1 merged".into())],
            ..Activity::default()
        };
        let rows = vec![
            row("t1", Standing::Done, 1),
            row("t2", Standing::Running, 1),
            waiting,
            row("t4", Standing::Pending, 2),
        ];
        Status::new(driver, rows, activity)
    }

    #[test]
    fn the_board_fits_eighty_columns() {
        let lines: Vec<_> = draw(&status(Driver::Running), 600_000, 80)
            .into_iter()
            .map(|(_, line)| line)
            .collect();
        insta::assert_snapshot!(lines.join("\n"), @"
        Running for 10m on main, heartbeat 2s ago
        1 of 4 merged, 1.2M tokens ($3.40)

        Questions
          t3: Which of the two? Which of the two? Which of the two? Which of the two?
            Which of the two? Which of the two?
          Answer: hookd loop answer TASK continue [HINT] | skip. More: plan/STATE.md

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
            let mut lines = draw(&status(Driver::Running), 600_000, 80);
            shorten(&mut lines, height);
            let (tone, last) = lines.last().unwrap();
            assert!(lines.len() <= height, "{lines:?}");
            assert!(*tone != Tone::Heading, "{lines:?}");
            assert!(!last.is_empty(), "{lines:?}");
        }
    }

    #[test]
    fn a_dead_driver_shows_at_any_width() {
        for width in 6..100 {
            let lines = draw(&status(Driver::Died), 600_000, width);
            assert!(lines[0].1.starts_with("DIED"), "{lines:?}");
            assert!(
                lines.iter().all(|(_, line)| line.width() <= width),
                "{lines:?}"
            );
        }
    }
}
