//! A hook of the user's own that has no `report`: exit 0 passes, 1 fails, and anything else is broken.
//! It has no baseline.

pub(super) mod proof;
mod run;

use std::collections::BTreeMap;
use std::path::Path;

use self::proof::OnCopy;
use self::run::{Input, words_of};
use super::proof::Standing;
use super::{Canaries, Canary, CanaryInput, Check, CheckContext, Subject, Traits};
use crate::base::paths;
use crate::journal::fingerprint;
use crate::outcome::{Age, Broken, BrokenKind, Evidence, Finding, Outcome, Outcomes, SkipReason};
use crate::policy::{Hook, When};
use crate::tool::FileText;
use crate::tool::command::{DIR, FILE, FILES, PATH, takes};
use crate::tool::definition::CanarySpec;

/// How many files one `{files}` takes, which keeps a command line within what Windows allows.
const BATCH: usize = 40;
/// How many files of one extension are asked about for the list of languages. A glob is not free.
const COVERAGE_SAMPLE: usize = 20;

pub(crate) struct Custom;

impl Check for Custom {
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken> {
        let mut outcomes = Vec::new();
        let mut is_twin_accepted = false;
        for input in inputs(subject, context) {
            let outcome = check(context, subject.when(), &input, &mut is_twin_accepted);
            let outcome = outcome.unwrap_or_else(Outcome::from);
            if !outcomes.contains(&outcome) {
                outcomes.push(outcome);
            }
        }
        Ok(Outcomes::or_skipped(outcomes, SkipReason::NothingToCheck))
    }

    fn traits(&self, _: &Hook) -> Traits {
        Traits {
            is_project_wide: true,
            ..Traits::default()
        }
    }

    fn canaries(&self, context: &CheckContext) -> Canaries {
        let hook = context.hook;
        let id = &hook.id;
        if hook.canaries().is_empty() {
            return Canaries::NotApplicable(format!(
                "it has no canary, so nothing shows that it works: add `canary` to `[hooks.{id}]`"
            ));
        }
        let canaries = hook.canaries().iter().map(|spec| canary(hook, spec));
        match canaries.collect() {
            Some(canaries) => Canaries::Run(canaries),
            None => Canaries::Failed(Broken::new(
                BrokenKind::Config,
                "its canary names no file in the project that its `files` cover",
                format!("Set `canary.file` in `[hooks.{id}]` to a new path that it would check."),
            )),
        }
    }

    fn renew_proofs(&self, context: &CheckContext, publish: &dyn Fn(&[Broken])) {
        match proof::standing(context) {
            Standing::Proven => {}
            // Only the selftest can lift a failure that it found.
            Standing::Failed(broken) => publish(&[broken]),
            Standing::Untried => {
                if let Err(broken) = prove_on_copy(context) {
                    publish(&[broken]);
                }
            }
        }
    }

    fn was_tried(&self, context: &CheckContext, failure: Option<&Broken>) -> Result<(), Broken> {
        proof::record(context, failure);
        if failure.is_none() && !context.hook.has_report() {
            proof::learn_about_copies(context, &|_, file| rejects_copy(context, file));
        }
        Ok(())
    }

    fn coverage(&self, context: &CheckContext, files: &[String]) -> Vec<String> {
        let hook = context.hook;
        let is_on_files = hook
            .when
            .iter()
            .any(|it| matches!(it, When::AfterEdit | When::Stop));
        if hook.files.is_empty() || !is_on_files {
            return Vec::new();
        }
        let mut by_extension: BTreeMap<String, Vec<&String>> = BTreeMap::new();
        for name in files {
            by_extension
                .entry(paths::extension(name))
                .or_default()
                .push(name);
        }
        by_extension.retain(|_, names| {
            let mut sample = names.iter().step_by(names.len().div_ceil(COVERAGE_SAMPLE));
            sample.any(|name| hook.covers(name))
        });
        by_extension.into_keys().collect()
    }
}

/// One for each time that the command is to be run.
fn inputs<'a>(subject: Subject<'a>, context: &CheckContext) -> Vec<Input<'a>> {
    let hook = context.hook;
    match subject {
        Subject::Files(names, _) => for_files(names, context),
        Subject::Turn(changes, _) => {
            let covered: Vec<_> = changes.iter().filter(|it| hook.covers(&it.name)).collect();
            if covered.is_empty() {
                return Vec::new();
            }
            let existing = covered.iter().filter(|changed| changed.exists());
            let names: Vec<String> = existing.map(|changed| changed.name.clone()).collect();
            for_files(&names, context)
        }
        Subject::Command(call) | Subject::Ran(call, _) => vec![for_command(call.text)],
        Subject::Edits(edits) => {
            let covered = edits.iter().filter(|edit| hook.covers(&edit.name));
            covered
                .map(|it| for_file(&it.path, it.after.as_deref().unwrap_or_default()))
                .collect()
        }
        Subject::Read(read) if hook.covers(&context.project.name(&read.path)) => {
            vec![for_file(&read.path, "")]
        }
        Subject::Settings(path) => vec![for_file(path, "")],
        _ => Vec::new(),
    }
}

/// Once for each file with `{file}` or `{path}`, for each batch with `{files}`, for each folder with
/// `{dir}`, and otherwise once.
fn for_files<'a>(names: &[String], context: &CheckContext) -> Vec<Input<'a>> {
    let words = words_of(context);
    let mut paths: Vec<_> = names.iter().map(|it| context.project.path(it)).collect();
    let size = if takes(words, FILE) || takes(words, PATH) {
        1
    } else if takes(words, FILES) {
        BATCH
    } else if takes(words, DIR) {
        paths.sort_by(|a, b| a.parent().cmp(&b.parent()));
        paths.dedup_by(|a, b| a.parent() == b.parent());
        1
    } else {
        return vec![Input::default()];
    };
    let batches = paths.chunks(size).map(|files| Input {
        files: files.to_vec(),
        ..Input::default()
    });
    batches.collect()
}

fn for_file<'a>(path: &Path, stdin: &'a str) -> Input<'a> {
    Input {
        files: vec![path.to_owned()],
        command: "",
        stdin,
    }
}

fn for_command(command: &str) -> Input<'_> {
    Input {
        files: Vec::new(),
        command,
        stdin: command,
    }
}

fn check(
    context: &CheckContext,
    when: When,
    input: &Input,
    is_twin_accepted: &mut bool,
) -> Result<Outcome, Broken> {
    let hook = context.hook;
    let Some(printed) = run::objection(context, input)? else {
        require_proof(context, input)?;
        return Ok(Outcome::Pass(Evidence::ExitedZero));
    };
    // An interpreter exits 1 for an error in its script, too.
    if !*is_twin_accepted && let Some(printed) = objection_to_twin(context, when, input) {
        let what = "it exits 1 for its canary's harmless twin too";
        return Err(run::faulty(context, what, &printed));
    }
    *is_twin_accepted = true;

    // Times and the order of lines vary between runs of one failure.
    let identity = fingerprint::of(&printed);
    let mut finding = Finding::new(&hook.id, printed)
        .about(identity)
        .with_age(Age::Unknown);
    if let [file] = &input.files[..]
        && (takes(words_of(context), FILE) || !takes(words_of(context), DIR))
    {
        finding = finding.in_file(context.project.name(file));
    }
    let advice = if hook.description.is_empty() {
        "Fix this."
    } else {
        &hook.description
    };
    Ok(Outcome::failed(finding, advice))
}

/// Exit 0 is no pass from a command that accepts its canary. One that has changed since its proof is
/// tried again on the spot, if a copy is known to do for that.
fn require_proof(context: &CheckContext, input: &Input) -> Result<(), Broken> {
    if context.hook.canaries().is_empty() {
        return Ok(());
    }
    let names: Vec<String> = input
        .files
        .iter()
        .map(|it| context.project.name(it))
        .collect();
    let can_be_tried =
        || OnCopy::of(context) == Some(OnCopy::Works) && !proof::is_selftest(context, &names);
    match proof::standing(context) {
        Standing::Failed(broken) => Err(broken),
        Standing::Untried if can_be_tried() => prove_on_copy(context).map(drop),
        Standing::Proven | Standing::Untried => Ok(()),
    }
}

fn prove_on_copy(context: &CheckContext) -> Result<Evidence, Broken> {
    proof::make(context, &|_, file| rejects_copy(context, file))
}

fn rejects_copy(context: &CheckContext, file: &FileText) -> Result<bool, Broken> {
    Ok(run::objection_to_copy(context, file)?.is_some())
}

/// `None` also where the twin cannot be tried, or its run gives no verdict: the failure then stands.
fn objection_to_twin(context: &CheckContext, when: When, failed: &Input) -> Option<String> {
    let canary = context.hook.canaries().first()?;
    let project = context.project;
    let names: Vec<String> = failed.files.iter().map(|it| project.name(it)).collect();
    if proof::is_selftest(context, &names) {
        return None;
    }
    match when {
        When::BeforeShell | When::AfterShell if failed.command != canary.good => {
            run::objection(context, &for_command(&canary.good)).ok()?
        }
        When::BeforeEdit => {
            let path = project.path(canary.file.as_ref()?);
            run::objection(context, &for_file(&path, &canary.good)).ok()?
        }
        When::AfterEdit | When::Stop if OnCopy::of(context) != Some(OnCopy::OnlyInPlace) => {
            objection_to_twin_file(context)
        }
        _ => None,
    }
}

fn objection_to_twin_file(context: &CheckContext) -> Option<String> {
    let (canary, name) = proof::canary_for_a_copy(context)?;
    // See `objection_to_twin`.
    run::objection_to_copy(context, &FileText::new(name, canary.good.as_bytes())).ok()?
}

/// `None` if it needs a file, and names none that the hook covers.
fn canary(hook: &Hook, spec: &CanarySpec) -> Option<Canary> {
    let file = spec
        .file
        .as_deref()
        .filter(|it| hook.covers(it) && proof::is_inside(it));
    // With no report, the hook's id is the rule of every finding.
    let usual_reason = if hook.has_report() { "" } else { &hook.id };
    hook.when.iter().find_map(|&when| {
        Some(Canary::new(
            spec.label.as_deref().unwrap_or("its canary"),
            spec.reason.as_deref().unwrap_or(usual_reason),
            canary_input(when, file, &spec.bad)?,
            canary_input(when, file, &spec.good)?,
        ))
    })
}

fn canary_input(when: When, file: Option<&str>, text: &str) -> Option<CanaryInput> {
    let text = text.to_owned();
    Some(match (when, file.map(str::to_owned)) {
        (When::BeforeShell, _) => CanaryInput::Command(text),
        (When::AfterShell, _) => CanaryInput::FailedCommand {
            command: text,
            output: String::new(),
            times: 1,
        },
        (When::BeforeRead, _) => CanaryInput::Read(text),
        (When::BeforeEdit, Some(file)) => CanaryInput::Edit { file, text },
        (When::AfterEdit, Some(file)) => CanaryInput::Written { file, text },
        (When::Stop, Some(file)) => CanaryInput::Stop { file, text },
        _ => return None,
    })
}
