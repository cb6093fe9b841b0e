//! A hook of the user's own: exit 0 passes, 1 fails, and anything else is broken. It has no
//! baseline.

mod fill;

use std::path::Path;

use self::fill::{FILE, FILES, Values};
use super::{Canaries, Canary, CanaryInput, Check, CheckContext, Subject, proof};
use crate::base::{digest, paths, text};
use crate::check::Traits;
use crate::journal::fingerprint;
use crate::outcome::{Broken, BrokenKind, Evidence, Finding, Outcome, Outcomes, SkipReason};
use crate::policy::Hook;
use crate::policy::{When, words};
use crate::project::environments::user_command;

/// How many files one `{files}` takes, which keeps a command line within what Windows allows.
const BATCH: usize = 40;

pub(crate) struct Custom;

impl Check for Custom {
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken> {
        let covered = |name: &str| context.hook.covers(name);
        let outcomes = match subject {
            Subject::Files(names, _) => on_files(names, context),
            Subject::Turn(changes, _) => {
                let changes: Vec<_> = changes
                    .iter()
                    .filter(|changed| covered(&changed.name))
                    .collect();
                let names: Vec<_> = changes
                    .iter()
                    .filter(|changed| changed.exists())
                    .map(|changed| changed.name.clone())
                    .collect();
                if changes.is_empty() {
                    Vec::new()
                } else {
                    on_files(&names, context)
                }
            }
            Subject::Command(call) | Subject::Ran(call, _) => {
                vec![judge(
                    &Values {
                        files: Vec::new(),
                        command: call.text,
                    },
                    call.text,
                    context,
                )]
            }
            Subject::Edits(edits) => {
                let edits = edits.iter().filter(|edit| covered(&edit.name));
                edits
                    .map(|edit| {
                        on_file(
                            &edit.path,
                            edit.after.as_deref().unwrap_or_default(),
                            context,
                        )
                    })
                    .collect()
            }
            Subject::Read(read) if covered(&context.project.name(&read.path)) => {
                vec![on_file(&read.path, "", context)]
            }
            Subject::Read(_) | Subject::Losses(_) | Subject::Tool(_) => Vec::new(),
            Subject::Settings(path) => vec![on_file(path, "", context)],
        };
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
        let Some(canary) = &hook.canary else {
            return Canaries::NotApplicable(format!(
                "it has no canary, so nothing shows that it works: add `canary` to `[hooks.{}]`",
                hook.id
            ));
        };
        let file = canary
            .file
            .clone()
            .filter(|file| hook.covers(file) && is_inside(file));
        let probe = |when, text: &String| match (when, file.clone(), text.clone()) {
            (When::BeforeShell, _, command) => Some(CanaryInput::Command(command)),
            (When::AfterShell, _, command) => Some(CanaryInput::FailedCommand {
                command,
                output: String::new(),
                times: 1,
            }),
            (When::BeforeEdit, Some(file), text) => Some(CanaryInput::Edit { file, text }),
            (When::AfterEdit, Some(file), text) => Some(CanaryInput::Written { file, text }),
            (When::Stop, Some(file), text) => Some(CanaryInput::Stop { file, text }),
            (When::BeforeRead, _, path) => Some(CanaryInput::Read(path)),
            _ => None,
        };
        let trial = |&when| {
            Some(Canary::new(
                "its canary",
                &hook.id,
                probe(when, &canary.bad)?,
                probe(when, &canary.good)?,
            ))
        };
        match hook.when.iter().find_map(trial) {
            Some(trial) => Canaries::Run(vec![trial]),
            None => Canaries::Failed(Broken::new(
                BrokenKind::Config,
                "its canary names no file in the project that its `files` cover",
                format!(
                    "Set `canary.file` in `[hooks.{}]` to a new path that it would check.",
                    hook.id
                ),
            )),
        }
    }

    fn session_starts(&self, context: &CheckContext) -> Vec<Outcome> {
        prove_in_mirror(context)
            .err()
            .map(Outcome::from)
            .into_iter()
            .collect()
    }

    fn coverage(&self, context: &CheckContext, files: &[String]) -> Vec<String> {
        let on_code = !context.hook.files.is_empty()
            && context
                .hook
                .when
                .iter()
                .any(|when| matches!(when, When::AfterEdit | When::Stop));
        let mut endings: Vec<String> = files.iter().map(|name| paths::extension(name)).collect();
        endings.sort_unstable();
        endings.dedup();
        // A few files of each kind are enough to ask about, and matching a glob is not free.
        let covered = |ending: &String| {
            let of_kind: Vec<_> = files
                .iter()
                .filter(|name| paths::extension(name) == *ending)
                .collect();
            of_kind
                .iter()
                .step_by(of_kind.len().div_ceil(20))
                .any(|name| context.hook.covers(name))
        };
        endings
            .into_iter()
            .filter(|ending| on_code && covered(ending))
            .collect()
    }
}

fn run_words<'a>(context: &CheckContext<'a>) -> &'a [String] {
    context.hook.run.as_deref().unwrap_or_default()
}

fn takes(placeholder: &str, context: &CheckContext) -> bool {
    run_words(context)
        .iter()
        .any(|word| word.contains(placeholder))
}

/// Once for each file with `{file}`, once for each batch with `{files}`, and otherwise once.
fn on_files(names: &[String], context: &CheckContext) -> Vec<Outcome> {
    let paths: Vec<_> = names
        .iter()
        .map(|name| context.project.path(name))
        .collect();
    let batch = |files: &[_]| {
        judge(
            &Values {
                files: files.to_vec(),
                command: "",
            },
            "",
            context,
        )
    };
    if takes(FILE, context) {
        paths
            .iter()
            .map(|path| on_file(path, "", context))
            .collect()
    } else if takes(FILES, context) {
        paths.chunks(BATCH).map(batch).collect()
    } else {
        vec![batch(&[])]
    }
}

fn on_file(path: &Path, stdin: &str, context: &CheckContext) -> Outcome {
    judge(
        &Values {
            files: vec![path.to_owned()],
            command: "",
        },
        stdin,
        context,
    )
}

fn judge(values: &Values, stdin: &str, context: &CheckContext) -> Outcome {
    let attempt = || {
        context.require_trust()?;
        let hook = context.hook;
        let root = &context.project.root;
        let command = user_command(&values.fill(run_words(context))?, root, root)?;
        let output = command
            .stdin(stdin)
            .limit(1 << 20)
            .run(context.time_left())?;
        let said = output.text().replace(
            &format!("{}{}", root.display(), std::path::MAIN_SEPARATOR),
            "",
        );
        let line = words::join(run_words(context));
        match output.code {
            0 => Ok(Outcome::Pass(Evidence::ExitedZero)),
            1 => {
                // Times and the order of lines vary between runs of one failure.
                let identity = fingerprint::of(&said);
                let mut finding = Finding::new(
                    &hook.id,
                    if said.is_empty() {
                        format!("`{line}` exited with 1")
                    } else {
                        said
                    },
                )
                .about(identity)
                .with_age(crate::outcome::Age::Unknown);
                if let [file] = &values.files[..] {
                    finding = finding.in_file(context.project.name(file));
                }
                Ok(Outcome::failed(
                    finding,
                    if hook.description.is_empty() {
                        "Fix this."
                    } else {
                        &hook.description
                    },
                ))
            }
            code => Err(Broken::new(
                BrokenKind::Crashed,
                format!(
                    "`{line}` exited with {code}\n{}",
                    text::cut_middle(&said, 600)
                )
                .trim_end(),
                format!(
                    "Repair `[hooks.{}]`: its command must exit 0 to pass and 1 to fail.",
                    hook.id
                ),
            )),
        }
    };
    attempt().unwrap_or_else(Outcome::from)
}

/// Proves a hook that is handed its file, on a copy of its canary in the state folder.
fn prove_in_mirror(context: &CheckContext) -> Result<(), Broken> {
    let hook = context.hook;
    let project = context.project;
    let is_handed_a_file =
        hook.when.contains(&When::AfterEdit) && (takes(FILE, context) || takes(FILES, context));
    let Some(canary) = hook.canary.as_ref().filter(|_| is_handed_a_file) else {
        return Ok(());
    };
    let Some(file) = canary.file.as_deref().filter(|file| is_inside(file)) else {
        return Ok(());
    };

    let program = user_command(run_words(context), &project.root, &project.root)?
        .program()
        .to_owned();
    let scripts = run_words(context)
        .iter()
        .map(|word| project.path(word))
        .filter(|path| path.is_file());
    let basis =
        proof::basis(scripts.chain([program])) + &digest::of(format!("{:?}{canary:?}", hook.run));
    if proof::is_current(project, &hook.id, "mirror", &basis) {
        return Ok(());
    }
    for (content, should_fail, wrong) in [
        (&canary.bad, true, "accepted its canary"),
        (&canary.good, false, "rejected its canary's twin"),
    ] {
        let plan = crate::tree::CheckoutPlan {
            key: &hook.id,
            selection: crate::tree::Selection::Only(&[]),
            replaced: &[(file.to_owned(), Some(content.as_bytes().into()))].into(),
            deadline: std::time::Instant::now() + context.time_left(),
        };
        let checkout = crate::tree::Checkout::update(project, &plan)?;
        match on_file(&checkout.path(file), "", context) {
            Outcome::Broken(broken) => return Err(broken),
            outcome if outcome.findings().is_empty() == should_fail => {
                return Err(Broken::new(
                    BrokenKind::Unproven,
                    format!("it {wrong}"),
                    "Run `hookd selftest`, then repair the hook or its canary.",
                ));
            }
            _ => {}
        }
    }
    Ok(proof::record(project, &hook.id, "mirror", &basis)?)
}

fn is_inside(file: &str) -> bool {
    !file.is_empty()
        && Path::new(file)
            .components()
            .all(|part| matches!(part, std::path::Component::Normal(_)))
}
