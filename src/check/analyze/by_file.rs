//! A tool that checks each file by itself: which files it is shown, which findings count, and which of
//! those are new.

use std::time::{Duration, Instant};

use super::earlier::{self, Flagged};
use super::engine::Engine;
use super::new_findings::{self, Earlier};
use super::{batch, evidence, proving, source_file};
use crate::base::text;
use crate::check::{CheckContext, Occasion, has_conflict_markers};
use crate::outcome::{Broken, Evidence, Finding, Outcome, Severity, SkipReason};
use crate::tool::notebook::Notebook;
use crate::tool::{Analysis, FileText, Setup, Target};

/// How long an agent is kept waiting after a command that changed very many files.
const COMMAND_TIME: Duration = Duration::from_secs(15);
/// After a command the first run takes this many files, and each later one what the time left should
/// allow, within this factor of the last.
const FIRST_BATCH: usize = 25;
const MOST_GROWTH: usize = 8;
/// The bytes of file names on one command line. Windows allows 32,767 in all.
const COMMAND_LINE: usize = if cfg!(windows) { 24_000 } else { 100_000 };
/// What a copy's folder may add to the length of a path.
const PATH_MARGIN: usize = 100;

/// The check of one target's files, and what has come of it so far.
struct TargetCheck<'a> {
    engine: &'a Engine<'a>,
    occasion: Occasion,
    evidence: Option<Evidence>,
    findings: Vec<Finding>,
    /// Of single files.
    broken: Vec<Broken>,
    skipped: Option<SkipReason>,
    /// Files in which only changed lines were judged.
    guessed: Vec<String>,
}

pub(super) fn check(engine: &Engine, names: &[String], occasion: Occasion) -> Vec<Outcome> {
    let context = engine.context;
    let targets = engine.analyzer.group(&engine.tool, names);
    if targets.is_empty() {
        return vec![SkipReason::NotUsed.into()];
    }
    let can_wait = occasion == Occasion::Command;
    let pause_at = can_wait.then(|| Instant::now() + COMMAND_TIME.min(context.time_left() / 3));
    let mut outcomes = Vec::new();
    let mut left = 0;
    for mut target in targets {
        let mut check = TargetCheck::new(engine, occasion);
        match check.run(&mut target, pause_at) {
            Ok(waiting) => left += waiting,
            Err(broken) => check.broken.insert(0, broken),
        }
        for outcome in check.outcomes() {
            if !outcomes.contains(&outcome) {
                outcomes.push(outcome);
            }
        }
    }
    if left > 0 {
        context.tell_agent(format!(
            "the command changed many files, and {left} of them are left to be checked at the stop"
        ));
        outcomes.push(SkipReason::Deferred.into());
    }
    outcomes
}

/// How many of the first `names` one run takes: at least one, at most `most`.
fn batch_size(context: &CheckContext, names: &[String], most: usize) -> usize {
    let root = context.project.root.as_os_str().len() + PATH_MARGIN;
    let mut bytes = 0;
    let fitting = names.iter().take(most).take_while(|name| {
        bytes += root + name.len();
        bytes <= COMMAND_LINE
    });
    fitting.count().max(1)
}

/// A tool that stopped at a syntax error has not seen the rest of the file, so an old one is no pass.
fn is_unparsed(findings: &[Finding]) -> bool {
    findings.iter().any(|it| it.severity == Severity::Fatal)
}

impl<'a> TargetCheck<'a> {
    fn new(engine: &'a Engine<'a>, occasion: Occasion) -> Self {
        Self {
            engine,
            occasion,
            evidence: None,
            findings: Vec::new(),
            broken: Vec::new(),
            skipped: None,
            guessed: Vec::new(),
        }
    }

    /// Gives how many files were not reached by `pause_at`.
    fn run(&mut self, target: &mut Target, pause_at: Option<Instant>) -> Result<usize, Broken> {
        let engine = self.engine;
        if engine.lacks_config(target)? {
            self.skipped = Some(SkipReason::NotUsed);
            return Ok(0);
        }
        engine.drop_unreached(target);
        if target.files.is_empty() {
            self.skipped = Some(SkipReason::Excluded);
        }
        let mut waiting = target.files.as_slice();
        let mut most = pause_at.map_or(usize::MAX, |_| FIRST_BATCH);
        let mut setup = None;
        while !waiting.is_empty() && pause_at.is_none_or(|pause_at| Instant::now() < pause_at) {
            let start = Instant::now();
            let batch;
            (batch, waiting) = waiting.split_at(batch_size(engine.context, waiting, most));
            let files = self.read(batch);
            if !files.is_empty() {
                // Not sooner: a tool that is missing is no news while there is nothing for it to read.
                let setup = match &mut setup {
                    Some(setup) => setup,
                    none => none.insert(engine.setup(target)?),
                };
                self.check_batch(setup, files)?;
            }
            if let Some(pause_at) = pause_at {
                let left = pause_at.saturating_duration_since(Instant::now());
                let fitting =
                    left.as_nanos() * batch.len() as u128 / start.elapsed().as_nanos().max(1);
                most = (fitting as usize).clamp(FIRST_BATCH, most.saturating_mul(MOST_GROWTH));
            }
        }
        if let Some(setup) = &setup
            && self.findings.is_empty()
            && let Some(failure) = proving::standing_failure(engine, setup)
        {
            self.evidence = None;
            return Err(failure);
        }
        Ok(waiting.len())
    }

    /// Reads those of the files that the tool should see.
    fn read(&mut self, names: &[String]) -> Vec<FileText> {
        let context = self.engine.context;
        let mut files = Vec::new();
        for name in names {
            match source_file::read(context.project, name) {
                Err(broken) => self.broken.push(broken),
                Ok(None) => self.skipped = Some(SkipReason::NothingToCheck),
                Ok(Some(file)) if has_conflict_markers(name, &text::decode(&file.bytes)) => {
                    self.skipped = Some(SkipReason::Deferred);
                }
                Ok(Some(file)) if source_file::is_foreign(&file, context.turn) => {
                    self.skipped = Some(SkipReason::Generated);
                }
                Ok(Some(file)) => files.push(file),
            }
        }
        files
    }

    fn check_batch(&mut self, setup: &Setup, files: Vec<FileText>) -> Result<(), Broken> {
        let engine = self.engine;
        let names: Vec<String> = files.iter().map(|file| file.name.clone()).collect();
        let analysis = batch::run(engine, setup, &files)?;
        self.broken.extend(analysis.failed.values().cloned());

        let mut flagged = Vec::new();
        let mut silent = Vec::new();
        let counts_warnings = !analysis.findings.is_empty() && engine.counts_warnings(setup)?;
        for (file, name) in files.into_iter().zip(&names) {
            let findings: Vec<Finding> = analysis.findings_in(name).cloned().collect();
            if analysis.failed.contains_key(name) {
                continue;
            }
            let text = || Ok(text::decode(&file.bytes).into_owned());
            let is_passed_over = findings.is_empty() && engine.tool.skips_file(text)?;
            if analysis.ignored.contains(name) || is_passed_over {
                self.skipped = Some(SkipReason::Excluded);
            } else if findings.is_empty() {
                silent.push(name);
            } else {
                if !is_unparsed(&findings) {
                    self.evidence = Some(Evidence::Reported);
                }
                if findings.iter().any(|it| self.counts(it, counts_warnings)) {
                    flagged.push(Flagged {
                        file,
                        findings,
                        old_file: None,
                        old_findings: None,
                    });
                }
            }
        }
        earlier::look_up(engine, setup, &mut flagged);
        for one in flagged {
            self.keep_new(one, counts_warnings);
        }
        self.account_for(setup, &analysis, &names, &silent)
    }

    /// Looks for evidence, unless an earlier file has given some.
    fn account_for(
        &mut self,
        setup: &Setup,
        analysis: &Analysis,
        names: &[String],
        silent: &[&String],
    ) -> Result<(), Broken> {
        if self.evidence.is_none() && !silent.is_empty() {
            self.evidence =
                evidence::for_silent_files(self.engine, setup, analysis, names, silent)?;
            if self.evidence.is_none() {
                self.skipped = Some(SkipReason::Excluded);
            }
        }
        Ok(())
    }

    fn keep_new(&mut self, flagged: Flagged, counts_warnings: bool) {
        let name = &flagged.file.name;
        let text = text::decode(&flagged.file.bytes);
        let notebook = Notebook::parse(name, &text);
        let mut findings = flagged.findings;
        if is_unparsed(&findings) {
            self.skipped = Some(SkipReason::AlreadyInvalid);
        }
        if let Some(old_file) = &flagged.old_file {
            let old_text = text::decode(&old_file.bytes);
            let old_notebook = Notebook::parse(name, &old_text);
            let earlier = Earlier {
                text: old_notebook.as_ref().map_or(&*old_text, |it| &it.code),
                findings: flagged.old_findings.as_deref(),
            };
            let code = notebook.as_ref().map_or(&*text, |it| &it.code);
            let new = new_findings::select(earlier, code, findings);
            if new.guessed {
                self.guessed.push(name.clone());
            }
            findings = new.findings;
        }
        for mut finding in findings {
            if let Some(notebook) = &notebook {
                notebook.place(&mut finding);
            }
            if self.counts(&finding, counts_warnings) {
                self.evidence = Some(Evidence::Reported);
                self.findings.push(finding);
            }
        }
    }

    fn counts(&self, finding: &Finding, counts_warnings: bool) -> bool {
        let is_in_progress = matches!(self.occasion, Occasion::Edited | Occasion::Command);
        (finding.severity != Severity::Warning || counts_warnings)
            && !(is_in_progress && self.engine.is_about_unused_name(finding))
    }

    fn outcomes(self) -> Vec<Outcome> {
        let context = self.engine.context;
        if !self.guessed.is_empty() {
            context.tell_user(new_findings::guess_notice(&self.guessed));
        }
        let advice = match (context.turn, self.findings.len()) {
            (None, _) => "Fix them.",
            (Some(_), 1) => "This is new in this turn. Fix the code; do not suppress the rule.",
            (Some(_), _) => "These are new in this turn. Fix the code; do not suppress the rules.",
        };
        let mut outcomes = Vec::new();
        match self.evidence {
            Some(evidence) => outcomes.push(Outcome::judged(evidence, self.findings, advice)),
            None => outcomes.extend(self.skipped.map(Outcome::Skipped)),
        }
        // Files that fail for one cause, such as lying outside every tsconfig, would each be told at
        // length.
        let more = self.broken.len().saturating_sub(1);
        if let Some(mut first) = self.broken.into_iter().next() {
            if more > 0 {
                first.cause = format!("{} (and {} more)", first.cause, text::count(more, "file"));
            }
            outcomes.push(first.into());
        }
        outcomes
    }
}
