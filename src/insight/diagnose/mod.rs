//! Is the agent getting anywhere?
//!
//! Work comes in *iterations*, and what goes wrong in one is a *signal*. Signals come from an
//! improve folder, which some other program wrote, or from hookd's journal, where each turn is an
//! iteration. Both give one [`Input`]:
//!
//! ```text
//! improve ─┐          ┌ timeline: what state was each iteration in? ┐
//!          ├→ Input → ┤ issue:    what keeps coming back?           ├→ advice
//! turns ───┘          └ response: which fixes and hooks help?       ┘
//! ```
//!
//! The files and the JSON call an iteration a `loop`, and so do the fields that mirror them. That
//! has nothing to do with `hookd loop`.

mod advice;
mod findings;
mod improve;
mod issue;
mod log;
pub(crate) mod manual;
mod original;
mod recommendation;
mod regime;
mod response;
mod rounding;
mod signal_file;
mod skipped;
mod timeline;
mod trouble;
mod turns;
mod unit;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

pub(crate) use self::findings::Findings;
pub(crate) use self::issue::Issue;
use self::issue::Pattern;
use self::log::Log;
pub(crate) use self::original::folder_from_environment;
pub(crate) use self::recommendation::{Priority, Recommendation};
pub(crate) use self::regime::Regime;
pub(crate) use self::response::Effect;
use self::response::Response;
pub(crate) use self::signal_file::KINDS;
use self::skipped::Skipped;
use self::timeline::LONGEST_CLEAN_GAP;
pub(crate) use self::timeline::Timeline;
pub(crate) use self::trouble::Trouble;
pub(crate) use self::turns::{HookHistory, Hooks};
pub(crate) use self::unit::Unit;
use crate::base::{clock, text};
use crate::policy::Policy;
use crate::project::Project;

#[derive(Debug, Default)]
struct Input {
    log: Log,
    patterns: Vec<Pattern>,
    responses: Vec<Response>,
    skipped: Skipped,
}

#[derive(Debug)]
pub(crate) struct Diagnosis {
    /// `None` when the signals come from the journal.
    pub improve_dir: Option<PathBuf>,
    pub signals: usize,
    pub findings: Findings,
    /// Only for an improve folder.
    pub original: Option<Findings>,
    pub timeline: Timeline,
    pub latest_trouble: Vec<Trouble>,
    pub unit: Unit,
    /// Empty for an improve folder.
    pub hooks: Hooks,
    /// Milliseconds since the epoch.
    pub last_signal: Option<u64>,
    pub skipped_records: u64,
    pub warnings: Vec<String>,
}

impl Diagnosis {
    pub(crate) fn of_folder(folder: &Path) -> Result<Self> {
        let mut input = improve::read(folder)?;
        let unnumbered = input
            .log
            .entries()
            .filter(|entry| entry.loop_number.is_none())
            .count();
        if unnumbered > 0 {
            let signals = text::count(unnumbered, "signal");
            input.skipped.remark(format!(
                "{}: {signals} with no `loop` number, so in no regime",
                signal_file::NAME
            ));
        }
        let original = original::findings(&input.log, &input.patterns, &input.responses);
        improve::add_unlisted_patterns(&mut input);
        Ok(Self {
            improve_dir: Some(folder.to_owned()),
            original: Some(original),
            ..Self::from_input(input, None)
        })
    }

    pub(crate) fn of_journal(project: &Project, policy: &Policy) -> Result<Self> {
        let (input, turns, hooks) = turns::read(project, policy)?;
        let mut diagnosis = Self::from_input(input, Some(turns));
        let Findings {
            recommendations,
            top_issues,
            ..
        } = &mut diagnosis.findings;
        recommendations.extend(hooks.advice(project, policy, top_issues));
        recommendations.sort_by_key(|advice| advice.priority);
        Ok(Self { hooks, ..diagnosis })
    }

    /// `turns` is how many there were, if the input is the journal's.
    fn from_input(mut input: Input, turns: Option<i64>) -> Self {
        let log = &input.log;
        let iterations = log.iterations();
        let timeline = Timeline::new(&iterations, turns);
        if timeline.long_gaps > 0 {
            let gaps = text::count(timeline.long_gaps as usize, "gap");
            input.skipped.remark(format!(
                "{gaps} of over {LONGEST_CLEAN_GAP} `loop` numbers, not counted as clean iterations"
            ));
        }
        let unit = if turns.is_some() {
            Unit::Turn
        } else {
            Unit::Iteration
        };
        let mut findings = Findings::from_log(&timeline, &input.patterns, &input.responses, log);
        findings.recommendations = advice::recommend(&findings, &input.patterns, unit);
        Self {
            improve_dir: None,
            signals: log.entries().count(),
            findings,
            original: None,
            latest_trouble: trouble::latest(&timeline, &iterations, log),
            timeline,
            unit,
            hooks: Hooks::default(),
            // A time before 1970 is no time of a signal.
            last_signal: log
                .period
                .and_then(|period| period.end.as_millisecond().try_into().ok()),
            skipped_records: input.skipped.count(),
            warnings: input.skipped.into_warnings(),
        }
    }

    /// The latest iteration and the whole, in two sentences.
    pub(crate) fn overview(&self) -> String {
        let noun = self.unit.noun();
        let efficiency = &self.findings.efficiency;
        format!(
            "The latest {noun} {}. Of {}, {}% were productive and {}% were in trouble.",
            self.timeline
                .current()
                .map_or("is not known", Regime::meaning),
            text::count(efficiency.total as usize, noun),
            efficiency.productive_pct,
            efficiency.problem_pct,
        )
    }

    /// Why there is no verdict, if there is none. No data is never good news.
    pub(crate) fn lack_of_data(&self) -> Option<String> {
        if self.timeline.current().is_some() {
            return None;
        }
        let Some(folder) = &self.improve_dir else {
            let lack = "no turns are recorded for this project, so there is nothing to diagnose: \
                        run `hookd init`, and let the agent work";
            return Some(lack.into());
        };
        let name = signal_file::NAME;
        let file = folder.join(name);
        Some(if folder.is_file() {
            format!(
                "`{}` is a file: give `--improve-dir` the folder that holds `{name}`",
                folder.display()
            )
        } else if !folder.is_dir() {
            format!("there is no folder `{}`", folder.display())
        } else if !file.exists() {
            format!("there is no `{name}` in `{}`", folder.display())
        } else if self.signals == 0 {
            format!("no usable signals in `{}`", file.display())
        } else {
            format!("no signal in `{}` has a `loop` number", file.display())
        })
    }

    /// Whether the latest iteration is in trouble, or something is urgent.
    pub(crate) fn found_trouble(&self) -> bool {
        self.timeline.current().is_some_and(Regime::is_problem)
            || self
                .findings
                .recommendations
                .iter()
                .any(|advice| advice.priority <= Priority::High)
    }

    /// The report for scripts.
    pub(crate) fn json(&self) -> impl Serialize {
        let has_data = self.signals > 0 || self.timeline.current().is_some();
        Json {
            timestamp: format!("{:.0}", jiff::Timestamp::now()),
            improve_dir: self
                .improve_dir
                .as_ref()
                .map(|folder| folder.display().to_string()),
            error: self.lack_of_data(),
            analysis: has_data.then(|| Analysis {
                signals_analyzed: self.signals,
                findings: self.original.as_ref().unwrap_or(&self.findings),
                corrected: self.original.is_some().then_some(&self.findings),
                latest_trouble: &self.latest_trouble,
                clean_loops: self.timeline.clean_loops,
                last_signal: self.last_signal.map(clock::format),
            }),
            skipped_records: self.skipped_records,
            warnings: &self.warnings,
        }
    }
}

#[derive(Serialize)]
struct Json<'a> {
    timestamp: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    improve_dir: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(flatten)]
    analysis: Option<Analysis<'a>>,
    skipped_records: u64,
    warnings: &'a [String],
}

#[derive(Serialize)]
struct Analysis<'a> {
    signals_analyzed: usize,
    #[serde(flatten)]
    findings: &'a Findings,
    #[serde(skip_serializing_if = "Option::is_none")]
    corrected: Option<&'a Findings>,
    latest_trouble: &'a [Trouble],
    clean_loops: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_signal: Option<String>,
}
