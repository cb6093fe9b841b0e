//! `hookd diagnose`

use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::Exit;
use super::output::{self, BAD, BOLD, DIM, GOOD, WARN, paint};
use crate::base::{clock, text};
use crate::insight::diagnose::{self, Diagnosis, Effect, Priority, Regime, Unit};
use crate::policy::{Policy, Trust};
use crate::project::Project;

const ISSUES_SHOWN: usize = 5;
const RECOMMENDATIONS_SHOWN: usize = 12;
/// Longer lines are hard to read, however wide the terminal.
const WIDEST: usize = 120;
/// The columns beside each lane of the timeline, for the regime's name and for its share.
const LANE_LEFT: usize = 14;
const LANE_RIGHT: usize = 8;
const NARROWEST_LANE: usize = 10;
/// With few iterations, each is drawn up to this many columns wide.
const WIDEST_CELL: usize = 4;
/// A cell, by how many quarters of its iterations were in the lane's regime.
const CELLS: [&str; 5] = ["·", "▂", "▄", "▆", "█"];
/// The columns that the rest of a row takes, beside a trouble's cause and beside an issue's name.
const BESIDE_CAUSE: usize = 42;
const BESIDE_ISSUE: usize = 30;
const NARROWEST_LABEL: usize = 20;
const TYPE_COLUMNS: usize = 12;

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub(crate) struct Args {
    /// Read signals.jsonl, patterns.json and scoreboard.json from this folder, instead of the
    /// journal
    #[arg(long, value_name = "DIR")]
    improve_dir: Option<PathBuf>,
    /// Print JSON, for scripts
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let diagnosis =
            if let Some(folder) = self.improve_dir.or_else(diagnose::folder_from_environment) {
                Diagnosis::of_folder(&folder)
            } else {
                let project = Project::current()?;
                Diagnosis::of_journal(&project, &Policy::load(&project, Trust::recorded(&project)))
            };
        if self.json
            && let Err(error) = &diagnosis
        {
            output::json(&serde_json::json!({"error": format!("{error:#}")}))?;
        }
        let diagnosis = diagnosis?;
        if self.json {
            output::json(&diagnosis.json())?;
        } else {
            show(&diagnosis);
        }
        diagnosis.warnings.iter().for_each(output::warning);
        if let Some(lack) = diagnosis.lack_of_data() {
            anyhow::bail!(lack);
        }
        Ok(if diagnosis.found_trouble() {
            Exit::Found
        } else {
            Exit::Fine
        })
    }
}

fn show(diagnosis: &Diagnosis) {
    if let Some(current) = diagnosis.timeline.current() {
        let headline = paint(style(current).bold(), current.name());
        output::line(format_args!("{} {headline}", paint(BOLD, "Regime:")));
        paragraph("", &diagnosis.overview());
        output::line("");
        timeline(diagnosis);
        basis(diagnosis);
    }
    latest_trouble(diagnosis);
    issues(diagnosis);
    responses(diagnosis);
    recommendations(diagnosis);
}

/// A lane for each regime, so that it reads without colour.
fn timeline(diagnosis: &Diagnosis) {
    let timeline = &diagnosis.timeline;
    let noun = diagnosis.unit.noun();
    let columns = width()
        .saturating_sub(LANE_LEFT + LANE_RIGHT)
        .max(NARROWEST_LANE);
    let slices = timeline.slices(columns);
    let stretch = (columns / slices.len()).clamp(1, WIDEST_CELL);
    for regime in Regime::ALL {
        let cells = slices
            .iter()
            .map(|slice| cell(regime, slice.share(regime), stretch));
        let share = format!("{:.0}%", timeline.share(regime) * 100.0);
        output::line(format_args!(
            "  {:<12}{} {share:>5}",
            regime.name(),
            cells.collect::<String>()
        ));
    }
    let (first, last) = timeline.ends();
    let mut axis = format!("{noun} {first}");
    if last != first {
        let room = (slices.len() * stretch).saturating_sub(axis.len());
        let end = if room > last.to_string().len() {
            format!("{last:>room$}")
        } else {
            format!(" to {last}")
        };
        axis += &end;
    }
    output::line(paint(DIM, format_args!("{:LANE_LEFT$}{axis}", "")));
}

#[expect(clippy::cast_sign_loss, reason = "a share is from 0 to 1")]
fn cell(regime: Regime, share: f64, columns: usize) -> String {
    let quarters = (share * 4.0).ceil() as usize;
    let style = if quarters == 0 { DIM } else { style(regime) };
    paint(style, CELLS[quarters].repeat(columns))
}

/// A name on one line, cut to leave room for the rest of its row.
fn label(name: &str, beside: usize) -> String {
    let room = width().saturating_sub(beside).max(NARROWEST_LABEL);
    text::cut(&text::one_line(name), room).into_owned()
}

/// What an improve folder's verdict rests on.
fn basis(diagnosis: &Diagnosis) {
    let Some(original) = &diagnosis.original else {
        return;
    };
    let mut basis = vec![
        "Productive means that no trouble was logged: these files do not measure progress."
            .to_owned(),
    ];
    basis.extend(
        diagnosis
            .last_signal
            .map(|time| format!("The last signal came {}.", clock::ago(time))),
    );
    if original.efficiency.by_regime != diagnosis.findings.efficiency.by_regime {
        basis.push(format!(
            "Uncorrected, from the {} with a signal: {}, {}% productive.",
            text::count(original.efficiency.total as usize, "iteration"),
            original.regime.current,
            original.efficiency.productive_pct,
        ));
    }
    output::line("");
    paragraph("", &basis.join(" "));
}

fn latest_trouble(diagnosis: &Diagnosis) {
    let rows = diagnosis.latest_trouble.iter().map(|trouble| {
        let cause = if diagnosis.unit == Unit::Turn {
            trouble.title()
        } else {
            trouble.name()
        };
        vec![
            format!("{} {}", diagnosis.unit.noun(), trouble.number),
            paint(style(trouble.regime), trouble.regime.name()),
            label(cause, BESIDE_CAUSE),
            paint(DIM, trouble.ago().unwrap_or_default()),
        ]
    });
    section("Latest trouble", &rows.collect::<Vec<_>>());
}

fn issues(diagnosis: &Diagnosis) {
    let rows = diagnosis
        .findings
        .top_issues
        .iter()
        .take(ISSUES_SHOWN)
        .map(|issue| {
            let name = if diagnosis.unit == Unit::Turn {
                issue.title()
            } else {
                &issue.fingerprint
            };
            let kind = text::cut(&text::one_line(&issue.kind), TYPE_COLUMNS).into_owned();
            let name = label(name, BESIDE_ISSUE);
            let chronic = if issue.is_chronic() {
                paint(WARN, " (chronic)")
            } else {
                String::new()
            };
            vec![format!("{:>3}×", issue.count), kind, name + &chronic]
        });
    section("Top issues", &rows.collect::<Vec<_>>());
}

fn responses(diagnosis: &Diagnosis) {
    let responses = &diagnosis.findings.response_effectiveness;
    let rows = responses.iter().filter_map(|response| {
        let effect = response.effect()?;
        let style = match effect {
            Effect::Helps => GOOD,
            Effect::NoHelp => WARN,
            Effect::Amplifies => BAD,
            Effect::TooFewSignals | Effect::Retired => DIM,
        };
        Some(vec![
            text::one_line(&response.id),
            paint(style, effect.phrase()),
            response.figures(diagnosis.unit),
        ])
    });
    let name = if diagnosis.unit == Unit::Turn {
        "Hooks that spoke up"
    } else {
        "Responses"
    };
    let helping = responses
        .iter()
        .filter(|response| response.effective)
        .count();
    // "0 of 6" would read as a verdict on those that have not been judged.
    let is_early = responses
        .iter()
        .all(|response| response.effect() == Some(Effect::TooFewSignals));
    let title = if is_early {
        name.into()
    } else {
        format!("{name}: {helping} of {} shown to help", responses.len())
    };
    section(&title, &rows.collect::<Vec<_>>());
}

fn recommendations(diagnosis: &Diagnosis) {
    let all = &diagnosis.findings.recommendations;
    if !all.is_empty() {
        output::line(paint(BOLD, "\nWhat to do"));
    }
    for advice in all.iter().take(RECOMMENDATIONS_SHOWN) {
        let style = match advice.priority {
            Priority::Critical => BAD,
            Priority::High => WARN,
            Priority::Medium => DIM,
        };
        paragraph(
            &paint(style, format_args!("  {:<10}", advice.priority.name())),
            &advice.message,
        );
    }
    if all.len() > RECOMMENDATIONS_SHOWN {
        output::line(format_args!(
            "  and {} more, which `--json` lists",
            all.len() - RECOMMENDATIONS_SHOWN
        ));
    }
}

fn section(title: &str, rows: &[Vec<String>]) {
    if !rows.is_empty() {
        output::line(paint(BOLD, format_args!("\n{title}")));
        output::table(rows);
    }
}

/// Words wrapped to the terminal, hanging under a label.
fn paragraph(label: &str, words: &str) {
    let indent = " ".repeat(text::plain(label).width());
    let layout = textwrap::Options::new(width())
        .initial_indent(label)
        .subsequent_indent(&indent)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    output::line(textwrap::fill(&text::one_line(words), layout));
}

fn width() -> usize {
    output::width().min(WIDEST)
}

fn style(regime: Regime) -> Style {
    match regime {
        Regime::Productive => GOOD,
        Regime::Recovering => AnsiColor::Blue.on_default(),
        Regime::Stagnating => WARN,
        Regime::Stuck => AnsiColor::Magenta.on_default(),
        Regime::Failing => AnsiColor::Red.on_default(),
    }
}
