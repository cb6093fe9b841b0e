//! Is the agent getting anywhere?
//!
//! Work comes in *loops*, and what goes wrong in one is a *signal*. Signals come from an improve
//! folder, which some other program wrote, or from hookd's journal, where each turn is a loop. Both
//! give one [`Input`]:
//!
//! ```text
//! improve ─┐          ┌ regime:   what state was each loop in?   ┐
//!          ├→ Input → ┤ issue:    what keeps coming back?        ├→ advice
//! turns ───┘          └ response: which fixes and hooks help?    ┘
//! ```

mod advice;
mod findings;
mod improve;
mod issue;
mod log;
pub(crate) mod manual;
mod regime;
mod response;
mod signal_file;
mod skipped;
mod trouble;
mod turns;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

pub(crate) use self::advice::{Priority, Recommendation};
pub(crate) use self::findings::Findings;
pub(crate) use self::issue::Issue;
use self::issue::Pattern;
use self::log::Log;
use self::regime::LONGEST_CLEAN_GAP;
pub(crate) use self::regime::{Regime, Timeline};
pub(crate) use self::response::Effect;
use self::response::Response;
pub(crate) use self::signal_file::KINDS;
use self::skipped::Skipped;
pub(crate) use self::trouble::Trouble;
pub(crate) use self::turns::{HookHistory, Hooks};
use crate::base::{clock, env, text};
use crate::policy::Policy;
use crate::project::Project;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
enum Rules {
    /// As the tool that defined the improve folder counts, for scripts that read its keys.
    Original,
    /// Clean loops count, stated figures are checked against the signals, and small samples prove
    /// nothing.
    Corrected,
}

/// What a loop is.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Unit {
    /// An iteration that an improve folder's signals number.
    Loop,
    /// A turn in the journal.
    Turn,
}

impl Unit {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Loop => "loop",
            Self::Turn => "turn",
        }
    }
}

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
        let unnumbered = input.log.count_without_loop();
        if unnumbered > 0 {
            let signals = text::count(unnumbered, "signal");
            input.skipped.remark(format!(
                "{}: {signals} with no `loop` number, so in no regime",
                signal_file::NAME
            ));
        }
        let original = Findings::as_original(&mut input);
        improve::add_unlisted_patterns(&mut input);
        Ok(Self {
            improve_dir: Some(folder.to_owned()),
            original: Some(original),
            ..Self::of(input, None)
        })
    }

    pub(crate) fn of_journal(project: &Project, policy: &Policy) -> Result<Self> {
        let (input, turns, hooks) = turns::read(project, policy)?;
        let mut diagnosis = Self::of(input, Some(turns));
        let Findings {
            recommendations,
            top_issues,
            ..
        } = &mut diagnosis.findings;
        recommendations.extend(hooks.advice(project, policy, top_issues));
        recommendations.sort_by_key(|advice| advice.priority);
        Ok(Self { hooks, ..diagnosis })
    }

    fn of(mut input: Input, turns: Option<i64>) -> Self {
        let timeline = Timeline::of(&mut input.log, Rules::Corrected, turns);
        if timeline.long_gaps > 0 {
            let gaps = text::count(timeline.long_gaps as usize, "gap");
            input.skipped.remark(format!(
                "{gaps} of over {LONGEST_CLEAN_GAP} loop numbers, not counted as clean loops"
            ));
        }
        let unit = if turns.is_some() {
            Unit::Turn
        } else {
            Unit::Loop
        };
        let signals = input.log.count();
        let evidence = input.log.by_fingerprint();
        let findings = Findings::corrected(
            &timeline,
            &input.patterns,
            &input.responses,
            &evidence,
            unit,
        );
        Self {
            improve_dir: None,
            signals,
            findings,
            original: None,
            latest_trouble: trouble::latest(&timeline, &evidence),
            timeline,
            unit,
            hooks: Hooks::default(),
            last_signal: evidence
                .period
                .and_then(|(_, last)| last.as_millisecond().try_into().ok()),
            skipped_records: input.skipped.count(),
            warnings: input.skipped.into_warnings(),
        }
    }

    /// The latest loop and the whole, in two sentences.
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
        self.timeline
            .current()
            .is_none()
            .then(|| match &self.improve_dir {
                None => "no turns are recorded for this project, so there is nothing to diagnose: \
                         run `hookd init`, and let the agent work"
                    .into(),
                Some(folder) if folder.is_file() => format!(
                    "`{}` is a file: give `--improve-dir` the folder that holds `{}`",
                    folder.display(),
                    signal_file::NAME
                ),
                Some(folder) if !folder.is_dir() => {
                    format!("there is no folder `{}`", folder.display())
                }
                Some(folder) if !folder.join(signal_file::NAME).exists() => format!(
                    "there is no `{}` in `{}`",
                    signal_file::NAME,
                    folder.display()
                ),
                Some(folder) if self.signals == 0 => format!(
                    "no usable signals in `{}`",
                    folder.join(signal_file::NAME).display()
                ),
                Some(folder) => format!(
                    "no signal in `{}` has a `loop` number",
                    folder.join(signal_file::NAME).display()
                ),
            })
    }

    /// Whether the latest loop is in trouble, or something is urgent.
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

/// The improve folder that the original tool's variables name.
pub(crate) fn folder_from_environment() -> Option<PathBuf> {
    env::path(env::BOUCLE_IMPROVE_DIR)
        .or_else(|| Some(env::path(env::BOUCLE_ROOT)?.join("improve")))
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
