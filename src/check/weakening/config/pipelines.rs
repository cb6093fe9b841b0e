//! Reads the checks out of CI workflows, commit hooks, Makefiles and justfiles.

use serde_json::Value;

use super::command::{self, CheckRun, Purpose};
use super::document::Document;
use super::gates::{self, Gate};
use super::reading::Reading;
use super::settings::ListKind::ExcludedPaths;
use crate::project::programs::split_words;
use crate::project::scripts::ScriptFile;

const PIPEFAIL: &str = "set -o pipefail\n";

fn pipeline() -> Gate {
    Gate::new("CI", "")
}

/// A GitHub workflow or composite action.
pub(super) fn github(document: &Value) -> Gate {
    let mut whole = pipeline();
    let jobs = document.key("jobs").entries().map(|(_, job)| job);
    for job in jobs.chain(document.get("runs")) {
        // A job that calls another workflow is its own only step.
        for step in job.key("steps").items().iter().chain([job]) {
            whole.append(github_step(step, job, document));
        }
    }
    if document.get("jobs").is_some() && !starts_on_a_change(document) {
        whole.neutralise("a workflow that no push or pull request starts");
    }
    whole
}

fn github_step(step: &Value, job: &Value, workflow: &Value) -> Gate {
    // Naming bash as the shell is what makes a failure inside a pipe count.
    let shells = [
        step,
        job.key("defaults").key("run"),
        workflow.key("defaults").key("run"),
    ];
    let names_bash = shells.iter().any(|holder| holder.key("shell") == "bash");
    let options = if names_bash { PIPEFAIL } else { "" };
    let script = step.key("run").as_str().unwrap_or("");
    let mut gate = Gate::new("", &format!("{options}{script}"));
    if let Some(action) = step.key("uses").as_str() {
        gate.runs.extend(action_run(action, step.key("with")));
    }
    for run in &mut gate.runs {
        run.inherit(|name| {
            [step, job, workflow]
                .into_iter()
                .find_map(|it| it.key("env").key(name).as_str())
        });
    }
    for holder in [step, job] {
        if expression(holder.key("continue-on-error")) == "true" {
            gate.neutralise("continue-on-error: true");
        }
        let condition = expression(holder.key("if"));
        if !condition.contains("||") && condition.split("&&").any(|part| part.trim() == "false") {
            gate.neutralise("if: false");
        }
    }
    gate
}

/// A setting without the marks that may stand around an expression.
fn expression(setting: &Value) -> String {
    let bare = setting.spelled().replace("${{", "").replace("}}", "");
    bare.trim().to_lowercase()
}

fn starts_on_a_change(workflow: &Value) -> bool {
    const EVENTS: [&str; 4] = ["push", "merge_group", "workflow_call", "workflow_run"];
    // YAML 1.1 reads the key `on` as true.
    let triggers = workflow.get("on").unwrap_or(workflow.key("true"));
    let mut events = triggers.strings();
    for (event, filters) in triggers.entries() {
        let ignored = [
            filters.key("paths-ignore").strings(),
            filters.key("branches-ignore").strings(),
        ]
        .concat();
        if !ignored
            .iter()
            .any(|pattern| pattern == "**" || pattern == "**/*")
        {
            events.push(event.to_owned());
        }
    }
    events
        .iter()
        .any(|it| it.starts_with("pull_request") || EVENTS.contains(&it.as_str()))
}

fn action_run(action: &str, inputs: &Value) -> Option<CheckRun> {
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
    Some(CheckRun::new(
        name,
        purpose,
        &split_words(inputs.key("args").as_str().unwrap_or("")),
    ))
}

pub(super) fn gitlab(document: &Value) -> Gate {
    let mut whole = pipeline();
    // A name with a leading dot is a template, not a job.
    for (_, job) in document
        .entries()
        .filter(|(name, _)| !name.starts_with('.'))
    {
        whole.append(gitlab_job(job, document));
    }
    for include in document.key("include").items() {
        whole
            .runs
            .push(CheckRun::new("include", Purpose::Any, &[include.spelled()]));
    }
    whole
}

fn gitlab_job(job: &Value, document: &Value) -> Gate {
    let script = inherited(job, "script", document).items().iter();
    let lines: Vec<_> = script
        .flat_map(Document::items)
        .map(Document::spelled)
        .collect();
    let mut gate = Gate::new("", &format!("{PIPEFAIL}{}", lines.join("\n")));
    let scopes = [
        inherited(job, "variables", document),
        document.key("variables"),
    ];
    for run in &mut gate.runs {
        run.inherit(|name| {
            scopes
                .into_iter()
                .find_map(|scope| scope.key(name).as_str())
        });
    }
    let rules = inherited(job, "rules", document).items();
    let no_rule_starts_it =
        !rules.is_empty() && rules.iter().all(|rule| never_starts(rule.key("when")));
    if inherited(job, "allow_failure", document).flag() == Some(true) {
        gate.neutralise("allow_failure: true");
    } else if no_rule_starts_it || never_starts(inherited(job, "when", document)) {
        gate.neutralise("a job that never starts by itself");
    }
    gate
}

/// A job's own setting, or else that of a template which it extends.
fn inherited<'v>(job: &'v Value, key: &str, document: &'v Value) -> &'v Value {
    let templates = job.key("extends").strings();
    let mut holders = [job]
        .into_iter()
        .chain(templates.iter().map(|name| document.key(name)));
    holders
        .find_map(|holder| holder.get(key))
        .unwrap_or(&Value::Null)
}

fn never_starts(when: &Value) -> bool {
    when == "manual" || when == "never"
}

/// Every `run` and `script` in a file: CircleCI, Azure Pipelines, Travis and lefthook.
pub(super) fn any_commands(document: &Value) -> Gate {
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

pub(super) fn pre_commit(reading: &mut Reading, document: &Value) {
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
                purpose.map(|purpose| {
                    CheckRun::new(id.trim_end_matches("-check"), purpose, &arguments)
                }),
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

/// The checks in a file of named scripts. `noun` is its word for one of them.
pub(super) fn tasks(noun: &str, file_name: &str, text: &str) -> anyhow::Result<Vec<Gate>> {
    let scripts = ScriptFile::parse(file_name, text)?.scripts.into_iter();
    let named: Vec<_> = scripts.map(|script| (script.name, script.text)).collect();
    Ok(gates::from_scripts(noun, &named))
}

/// The targets of a Makefile or justfile, each as a script that first starts its prerequisites.
pub(super) fn recipes(path: &str, text: &str) -> anyhow::Result<Vec<Gate>> {
    let is_justfile = path.to_lowercase().ends_with("justfile");
    let mut found = tasks(
        "target",
        if is_justfile { "justfile" } else { "Makefile" },
        text,
    )?;
    // `.IGNORE:` makes the targets that it names succeed whatever happens, and with no names, all
    // of them.
    for rest in text.lines().filter_map(|line| line.strip_prefix(".IGNORE")) {
        let Some(names) = rest.trim_start().strip_prefix(':') else {
            continue;
        };
        let names: Vec<_> = names
            .split_whitespace()
            .map(|name| format!("`{name}`"))
            .collect();
        for gate in &mut found {
            if names.is_empty() || names.iter().any(|name| gate.name.ends_with(name)) {
                gate.neutralise(".IGNORE");
            }
        }
    }
    Ok(found)
}
