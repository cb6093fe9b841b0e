//! From a linter's reports to outcomes: which files it is shown, which findings count, and which of
//! those are new.

use std::time::{Duration, Instant};

use super::driver::Report;
use super::earlier;
use super::linter::Linter;
use super::notebook::Notebook;
use super::setup::{self, Group, Setup};
use super::source::Source;
use crate::base::text;
use crate::check::new_findings::{self, Earlier};
use crate::check::{CheckContext, Occasion, has_conflict_markers};
use crate::outcome::{Broken, Evidence, Finding, Outcome, Severity, SkipReason};
use crate::policy::Strength;

/// How long an agent is kept waiting after a command that changed very many files.
const COMMAND_TIME: Duration = Duration::from_secs(15);
/// After a command the first run takes this many files, and each later one what the time left
/// should allow.
const FIRST_BATCH: usize = 25;
/// The bytes of file names on one command line. Windows allows 32,767 in all.
const COMMAND_LINE: usize = if cfg!(windows) { 24_000 } else { 100_000 };

/// What came of the files of one group.
#[derive(Default)]
struct Tally {
    looked: bool,
    findings: Vec<Finding>,
    broken: Vec<Broken>,
    skipped: Option<SkipReason>,
    /// Files in which only changed lines were judged.
    guessed: Vec<String>,
}

struct Judge<'a> {
    setup: Setup<'a>,
    occasion: Occasion,
}

pub(crate) fn files(
    linter: &Linter,
    context: &CheckContext,
    names: &[String],
    occasion: Occasion,
) -> Vec<Outcome> {
    let groups = setup::group(linter, context, names);
    if groups.is_empty() {
        return vec![SkipReason::NotUsed.into()];
    }
    let can_wait = occasion == Occasion::Command;
    let pause_at = can_wait.then(|| Instant::now() + COMMAND_TIME.min(context.time_left() / 3));
    let mut outcomes = Vec::new();
    let mut left = 0;
    for group in &groups {
        let mut tally = Tally::default();
        match judge_group(linter, context, group, occasion, pause_at, &mut tally) {
            Ok(waiting) => left += waiting,
            Err(broken) => tally.broken.push(broken),
        }
        for outcome in tally.outcomes(context) {
            if !outcomes.contains(&outcome) {
                outcomes.push(outcome);
            }
        }
    }
    if left > 0 {
        let reason = format!(
            "the command changed many files, and {left} of them are left to be checked at the stop"
        );
        context.tell_agent(&reason);
        outcomes.push(SkipReason::Deferred.into());
    }
    outcomes
}

/// Gives how many files were not reached by `pause_at`.
fn judge_group(
    linter: &Linter,
    context: &CheckContext,
    group: &Group,
    occasion: Occasion,
    pause_at: Option<Instant>,
    tally: &mut Tally,
) -> Result<usize, Broken> {
    if linter
        .driver()
        .skip_reason(linter, context, &group.site)?
        .is_some()
    {
        tally.skipped = Some(SkipReason::NotUsed);
        return Ok(0);
    }
    let mut waiting = group.names.as_slice();
    let mut most = pause_at.map_or(usize::MAX, |_| FIRST_BATCH);
    let mut judge = None;
    while !waiting.is_empty() && pause_at.is_none_or(|pause_at| Instant::now() < pause_at) {
        let start = Instant::now();
        let batch;
        (batch, waiting) = waiting.split_at(batch_size(context, waiting, most));
        let sources = tally.read(context, batch);
        if !sources.is_empty() {
            // Not sooner: a linter that is missing is no news while there is nothing for it to
            // read.
            let judge = match &mut judge {
                Some(judge) => judge,
                none => none.insert(Judge {
                    setup: Setup::new(linter, context, &group.site)?,
                    occasion,
                }),
            };
            judge.batch(&sources, tally)?;
        }
        if let Some(pause_at) = pause_at {
            let fits = pause_at
                .saturating_duration_since(Instant::now())
                .as_micros()
                * batch.len() as u128
                / start.elapsed().as_micros().max(1);
            most = usize::try_from(fits)
                .unwrap_or(usize::MAX)
                .clamp(FIRST_BATCH, most.saturating_mul(8));
        }
    }
    Ok(waiting.len())
}

/// How many of the first `names` one run takes: at least one, at most `most`.
fn batch_size(context: &CheckContext, names: &[String], most: usize) -> usize {
    let mut bytes = 0;
    let fitting = names.iter().take(most).take_while(|name| {
        bytes += context.project.root.as_os_str().len() + name.len() + 4;
        bytes <= COMMAND_LINE
    });
    fitting.count().max(1)
}

impl Judge<'_> {
    fn batch(&self, sources: &[Source], tally: &mut Tally) -> Result<(), Broken> {
        let mut flagged = Vec::new();
        for (source, report) in sources
            .iter()
            .zip(self.setup.linter.driver().lint(&self.setup, sources)?)
        {
            match report {
                Report::Ignored(_) => tally.skipped = Some(SkipReason::Excluded),
                Report::Failed(broken) => tally.broken.push(broken),
                Report::Looked(findings) => {
                    tally.looked = true;
                    if findings.iter().any(|finding| self.counts(finding)) {
                        flagged.push((source, findings));
                    }
                }
            }
        }
        let earlier = earlier::states(&self.setup, &flagged);
        for ((source, findings), earlier) in flagged.into_iter().zip(earlier) {
            let notebook = Notebook::parse(&source.name, &source.text);
            let findings = match earlier {
                None => findings,
                Some(earlier::State {
                    text: old_text,
                    findings: old_findings,
                    ..
                }) => {
                    let old_code =
                        Notebook::parse(&source.name, &old_text).map_or(old_text, |old| old.code);
                    let code = notebook
                        .as_ref()
                        .map_or(&source.text, |notebook| &notebook.code);
                    let fresh = new_findings::select(
                        Earlier {
                            text: &old_code,
                            findings: old_findings.as_deref(),
                        },
                        code,
                        findings,
                    );
                    tally
                        .guessed
                        .extend(fresh.guessed.then(|| source.name.clone()));
                    fresh.findings
                }
            };
            for mut finding in findings.into_iter().filter(|finding| self.counts(finding)) {
                if let Some(notebook) = &notebook {
                    notebook.place(&mut finding);
                }
                tally.findings.push(finding.in_file(&source.name));
            }
        }
        Ok(())
    }

    fn counts(&self, finding: &Finding) -> bool {
        let Setup {
            context,
            linter,
            site,
            ..
        } = &self.setup;
        let grave = finding.severity != Severity::Warning
            || site.fails_on_warnings
            || context.policy.strength >= Strength::Strict;
        let in_progress = matches!(self.occasion, Occasion::Edited | Occasion::Command);
        grave && !(in_progress && linter.is_about_unused_name(&finding.rule))
    }
}

impl Tally {
    /// Reads those of the files that a linter should see.
    fn read(&mut self, context: &CheckContext, names: &[String]) -> Vec<Source> {
        let mut sources = Vec::new();
        for name in names {
            match Source::read(context.project, name) {
                Err(broken) => self.broken.push(broken),
                Ok(None) => self.skipped = Some(SkipReason::NothingToCheck),
                Ok(Some(source))
                    if has_conflict_markers(name, &text::decode(source.text.as_bytes())) =>
                {
                    self.skipped = Some(SkipReason::Deferred)
                }
                Ok(Some(source)) if source.is_generated(context.turn) => {
                    self.skipped = Some(SkipReason::Generated);
                }
                Ok(Some(source)) => sources.push(source),
            }
        }
        sources
    }

    fn outcomes(mut self, context: &CheckContext) -> Vec<Outcome> {
        if !self.guessed.is_empty() {
            context.tell_user(new_findings::guess_notice(&self.guessed));
        }
        let advice = match (context.turn, self.findings.len()) {
            (None, _) => "Fix them.",
            (Some(_), 1) => "This is new in this turn. Fix the code; do not suppress the rule.",
            (Some(_), _) => "These are new in this turn. Fix the code; do not suppress the rules.",
        };
        // Files that fail for one cause, such as lying outside every tsconfig, would each be told
        // at length.
        let more = self.broken.len().saturating_sub(1);
        self.broken.truncate(1);
        if let Some(first) = self.broken.first_mut().filter(|_| more > 0) {
            first.cause = format!("{} (and {} more)", first.cause, text::count(more, "file"));
        }
        let verdict = if self.looked {
            Some(Outcome::judged(Evidence::Reported, self.findings, advice))
        } else {
            self.skipped.map(Outcome::Skipped)
        };
        verdict
            .into_iter()
            .chain(self.broken.into_iter().map(Outcome::Broken))
            .collect()
    }
}
