//! Reads the checks out of CI workflows, commit hooks, Makefiles and justfiles.

use serde_json::Value;

use super::Reading;
use super::command::{self, Purpose, Run};
use super::document::Document;
use super::gates::{self, Gate};
use super::settings::Lists::ExcludedPaths;
use crate::project::programs::split_words;
use crate::project::scripts::ScriptFile;

const PIPEFAIL: &str = "set -o pipefail\n";

fn pipeline() -> Gate {
    Gate::new("CI", "")
}

/// A GitHub workflow or composite action.
pub(crate) fn github(document: &Value) -> Gate {
    let mut whole = pipeline();
    let jobs = document
        .key("jobs")
        .entries()
        .map(|(_, job)| job)
        .chain(document.get("runs"));
    for job in jobs {
        for step in job.key("steps").items().iter().chain([job]) {
            // Naming bash as the shell is what makes a failure inside a pipe count.
            let shells = [
                step,
                job.key("defaults").key("run"),
                document.key("defaults").key("run"),
            ];
            let options = if shells.iter().any(|holder| holder.key("shell") == "bash") {
                PIPEFAIL
            } else {
                ""
            };
            let mut gate = Gate::new(
                "",
                &format!("{options}{}", step.key("run").as_str().unwrap_or("")),
            );
            gate.runs.extend(
                step.key("uses")
                    .as_str()
                    .and_then(|action| action_run(action, step.key("with"))),
            );
            for run in &mut gate.runs {
                run.inherit(|name| {
                    [step, job, document]
                        .into_iter()
                        .find_map(|at| at.key("env").key(name).as_str())
                });
            }
            for holder in [step, job] {
                let setting = |key| {
                    holder
                        .key(key)
                        .spelled()
                        .replace("${{", "")
                        .replace("}}", "")
                        .trim()
                        .to_lowercase()
                };
                if setting("continue-on-error") == "true" {
                    gate.neutralise("continue-on-error: true");
                }
                if setting("if").split("&&").any(|part| part.trim() == "false")
                    && !setting("if").contains("||")
                {
                    gate.neutralise("if: false");
                }
            }
            whole.append(gate);
        }
    }
    // YAML 1.1 reads the key `on` as true.
    let triggers = document
        .get("on")
        .or(document.get("true"))
        .unwrap_or(&Value::Null);
    let can_fire = |(_, filters): &(&str, &Value)| {
        let mut ignored = ["paths-ignore", "branches-ignore"]
            .into_iter()
            .flat_map(|key| filters.key(key).strings());
        !ignored.any(|pattern| matches!(pattern.as_str(), "**" | "**/*"))
    };
    let filtered = triggers
        .entries()
        .filter(can_fire)
        .map(|(name, _)| name.to_owned());
    let names: Vec<_> = triggers.strings().into_iter().chain(filtered).collect();
    if document.get("jobs").is_some()
        && !names.iter().any(|name| {
            name.starts_with("pull_request")
                || matches!(
                    name.as_str(),
                    "push" | "merge_group" | "workflow_call" | "workflow_run"
                )
        })
    {
        whole.neutralise("a workflow that no push or pull request starts");
    }
    whole
}

fn action_run(action: &str, inputs: &Value) -> Option<Run> {
    let name = action.split('@').next()?;
    let is_local = name.starts_with("./");
    if name.contains("codecov")
        || name.contains("coveralls")
        || name.contains("toolchain")
        || name.contains("commit") && !name.contains("pre-commit")
    {
        return None;
    }
    let command = inputs
        .key("command")
        .as_str()
        .and_then(command::purpose_of_name);
    let is_delivery = [
        "setup", "release", "publish", "deploy", "docs", "install", "cache",
    ]
    .iter()
    .any(|word| name.contains(word));
    let purpose = command
        .or(command::purpose_of_name(name))
        .or((is_local && !is_delivery).then_some(Purpose::Any))?;
    Some(Run::new(
        name,
        purpose,
        &split_words(inputs.key("args").as_str().unwrap_or("")),
    ))
}

pub(crate) fn gitlab(document: &Value) -> Gate {
    let mut whole = pipeline();
    for (name, job) in document.entries() {
        let bases = job.key("extends").strings();
        let setting = |key: &str| {
            job.get(key)
                .or_else(|| bases.iter().find_map(|base| document.key(base).get(key)))
                .unwrap_or(&Value::Null)
        };
        let lines = setting("script")
            .items()
            .iter()
            .flat_map(Document::items)
            .map(Document::spelled);
        let mut gate = Gate::new(
            "",
            &format!("{PIPEFAIL}{}", lines.collect::<Vec<_>>().join("\n")),
        );
        for run in &mut gate.runs {
            let scopes = [setting("variables"), document.key("variables")];
            run.inherit(|name| {
                scopes
                    .into_iter()
                    .find_map(|scope| scope.key(name).as_str())
            });
        }
        let is_held = |holder: &Value| holder == "manual" || holder == "never";
        let rules = setting("rules").items();
        if setting("allow_failure").flag() == Some(true) {
            gate.neutralise("allow_failure: true");
        } else if is_held(setting("when"))
            || !rules.is_empty() && rules.iter().all(|rule| is_held(rule.key("when")))
        {
            gate.neutralise("a job that never starts by itself");
        }
        // A name with a leading dot is a template, not a job.
        if !name.starts_with('.') {
            whole.append(gate);
        }
    }
    let includes = document.key("include").items().iter();
    whole
        .runs
        .extend(includes.map(|include| Run::new("include", Purpose::Any, &[include.spelled()])));
    whole
}

/// Every `run` and `script` in a file: CircleCI, Azure Pipelines, Travis and lefthook.
pub(crate) fn any_commands(document: &Value) -> Gate {
    let mut whole = pipeline();
    let mut pending = vec![document];
    while let Some(value) = pending.pop() {
        let scripts = ["run", "script", "command", "bash"]
            .into_iter()
            .flat_map(|key| value.key(key).items())
            .filter_map(Value::as_str);
        let mut gate = Gate::new("", &scripts.collect::<Vec<_>>().join("\n"));
        for key in ["skip", "continueOnError"]
            .into_iter()
            .filter(|key| value.key(key).flag() == Some(true))
        {
            gate.neutralise(&format!("{key}: true"));
        }
        whole.append(gate);
        pending.extend(
            value
                .entries()
                .map(|(_, inner)| inner)
                .chain(value.as_array().into_iter().flatten()),
        );
    }
    whole
}

pub(crate) fn pre_commit(reading: &mut Reading, document: &Value) {
    let mut whole = Gate::new("pre-commit", "");
    let hooks = document
        .key("repos")
        .items()
        .iter()
        .flat_map(|repository| repository.key("hooks").items());
    for hook in hooks {
        let id = hook.key("id").spelled();
        let arguments = hook.key("args").strings();
        let mut gate = Gate::new(
            "",
            &format!(
                "{} {}",
                hook.key("entry").as_str().unwrap_or(""),
                arguments.join(" ")
            ),
        );
        if gate.runs.is_empty() && !id.starts_with("check-") {
            let purpose = command::purpose_of_name(&id).filter(|purpose| *purpose != Purpose::Any);
            gate.runs.extend(
                purpose.map(|purpose| Run::new(id.trim_end_matches("-check"), purpose, &arguments)),
            );
        }
        if hook.key("stages").strings() == ["manual"] {
            gate.neutralise("stages: [manual]");
        }
        if !gate.runs.is_empty() {
            reading.tool("pre-commit").items(
                ExcludedPaths,
                "exclude",
                alternatives(hook.key("exclude")),
            );
        }
        whole.append(gate);
    }
    reading.tool("pre-commit").items(
        ExcludedPaths,
        "exclude",
        alternatives(document.key("exclude")),
    );
    reading.gates.push(whole);
}

/// The branches of a regular expression such as `^(docs/|build/)`.
fn alternatives(pattern: &Value) -> Vec<String> {
    let pattern = pattern.as_str().unwrap_or("").replace("(?x)", "");
    let parts = pattern.split('|').map(|part| {
        part.trim_matches(|letter: char| "^$()".contains(letter) || letter.is_whitespace())
    });
    parts
        .filter(|part| !part.is_empty())
        .map(str::to_owned)
        .collect()
}

/// The targets of a Makefile or justfile, each as a script that first starts its prerequisites.
pub(crate) fn recipes(path: &str, text: &str) -> anyhow::Result<Vec<Gate>> {
    let is_justfile = path.to_lowercase().ends_with("justfile");
    let file = ScriptFile::parse(if is_justfile { "justfile" } else { "Makefile" }, text)?;
    let scripts = file.scripts.into_iter();
    let targets: Vec<_> = scripts.map(|script| (script.name, script.text)).collect();
    let mut found = gates::from_scripts("target", &targets);
    // `.IGNORE:` makes the targets that it names succeed whatever happens, and with no names, all
    // of them.
    for names in text
        .lines()
        .filter_map(|line| line.strip_prefix(".IGNORE")?.trim_start().strip_prefix(':'))
    {
        let is_named = |gate: &&mut Gate| {
            names.trim().is_empty()
                || names
                    .split_whitespace()
                    .any(|name| gate.name.ends_with(&format!("`{name}`")))
        };
        found
            .iter_mut()
            .filter(is_named)
            .for_each(|gate| gate.neutralise(".IGNORE"));
    }
    Ok(found)
}
