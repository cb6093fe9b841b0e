//! Codex. It edits by patch, drops a reply that has one unknown key, and runs no hook until the
//! person approves it.

use std::convert::identity;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::reply::{Answer, Message};
use super::settings;
use super::survey::send::{self, Printed, Probe};
use super::survey::{self, Survey, coverage};
use super::{Adapter, Fields, Heard, Kind, Launch, Reply, Scope, matched, user_folder};
use crate::base::{files, paths, text};
use crate::event::{Action, Event, Finish, Host, Moment, Origin};
use crate::outcome::{Broken, BrokenKind, Decision};
use crate::process::Command;

pub(crate) struct Codex;

impl Adapter for Codex {
    fn host(&self) -> Host {
        Host::Codex
    }

    /// Session events have no `turn_id`. Their transcript is a rollout, or `null` in a session that
    /// keeps none.
    fn recognises(&self, payload: &Fields) -> bool {
        let is_rollout = || match payload.text("transcript_path") {
            Some(path) => path
                .rsplit(['/', '\\'])
                .next()
                .is_some_and(|name| name.starts_with("rollout-")),
            None => payload.has("transcript_path") && payload.has("model"),
        };
        !payload.has("prompt_id") && (payload.has("turn_id") || is_rollout())
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[
            ("SessionStart", Moment::SessionStart),
            ("UserPromptSubmit", Moment::Prompt),
            ("PreToolUse", Moment::BeforeTool),
            ("PostToolUse", Moment::AfterTool),
            ("Stop", Moment::Stop),
            ("SubagentStop", Moment::SubagentStop),
        ]
    }

    fn tools(&self) -> &'static [(&'static str, Kind)] {
        &[("Bash", Kind::NATIVE_SHELL), ("apply_patch", Kind::Patch)]
    }

    fn notices(&self) -> &'static [&'static str] {
        &["<subagent_notification>", "<hook_prompt"]
    }

    /// A patch that fails sends no event, and a command's result has no exit code.
    fn finish(&self, payload: &Fields, action: &mut Action) -> Finish {
        match action {
            Action::Edit(_) => Finish {
                succeeded: Some(true),
                code: None,
                output: String::new(),
            },
            _ => Finish {
                succeeded: None,
                code: None,
                output: payload.text("tool_response").unwrap_or_default(),
            },
        }
    }

    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply {
        let Message { hold, context } = Message::of(origin, decision);
        let answer = Answer::default()
            .with("systemMessage", decision.to_user.as_deref())
            .with_specific(origin, "additionalContext", context.as_deref());
        match origin.moment {
            Moment::BeforeTool => answer
                .with_permission(origin, "deny", hold.as_deref())
                .into(),
            _ => answer.with_block(hold.as_deref()).into(),
        }
    }

    fn signs(&self) -> &'static [&'static str] {
        &[".codex", "AGENTS.md"]
    }

    fn file(&self, scope: Scope, root: &Path) -> Option<PathBuf> {
        let folder = if scope == Scope::User {
            user_folder("CODEX_HOME", ".codex")?
        } else {
            root.join(".codex")
        };
        Some(folder.join("hooks.json"))
    }

    fn entry(&self, launch: &Launch) -> Value {
        let mut handler = if launch.scope == Scope::Shared {
            json!({"type": "command", "command": launch.posix(), "commandWindows": launch.powershell()})
        } else {
            json!({"type": "command", "command": launch.native().1})
        };
        handler["timeout"] = launch.seconds().into();
        matched(launch, identity, json!({"hooks": [handler]}))
    }

    fn file_fault(&self, settings: &Value) -> Option<String> {
        let stray = settings
            .as_object()?
            .keys()
            .find(|key| !matches!(key.as_str(), "hooks" | "description"));
        let is_group = |group: &Value| {
            let is_handler = |handler: &Value| {
                handler["type"].is_string()
                    && handler
                        .get("timeout")
                        .is_none_or(|it| it.is_u64() || it.is_null())
            };
            (group["matcher"].is_string() || group["matcher"].is_null())
                && group["hooks"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .all(is_handler)
        };
        let is_ill_formed = |list: &Value| {
            !list
                .as_array()
                .is_some_and(|groups| groups.iter().all(is_group))
        };
        let event = self
            .events()
            .iter()
            .find(|(event, _)| settings["hooks"].get(event).is_some_and(is_ill_formed));
        stray
            .map(|key| format!("Codex does not know the key `{key}`"))
            .or_else(|| {
                event.map(|(event, _)| format!("an entry of `hooks.{event}` is ill-formed"))
            })
    }

    fn selects(&self, entry: &Value, tool: &str) -> bool {
        let aliases: &[&str] = if tool == "apply_patch" {
            &["Edit", "Write"]
        } else {
            &[]
        };
        aliases
            .iter()
            .chain([&tool])
            .any(|name| coverage::matches(&entry["matcher"], name))
    }

    fn inspect(&self, survey: &mut Survey) {
        let Some(path) =
            user_folder("CODEX_HOME", ".codex").map(|folder| folder.join("config.toml"))
        else {
            return;
        };
        let config = read_config(&path);
        let name = settings::name(&path, &survey.project);
        let in_project = read_config(&survey.project.path(".codex/config.toml"));
        for (config, name) in [
            (&config, name.as_str()),
            (&in_project, ".codex/config.toml"),
        ] {
            if config["features"]["hooks"] == false {
                survey.switched_off("features.hooks", name);
            }
        }
        if survey.needs_folder_trust() && !trusts_project(&config, survey) {
            let cause = "Codex has not been told to trust this project, and until then loads none \
                         of its hooks";
            survey.warnings.push(Broken::new(
                BrokenKind::Config,
                cause,
                "Start `codex` here, and answer that you trust the folder.",
            ));
        }
        check_approvals(survey, &config, &path);
    }

    fn call(&self, probe: Probe) -> (&'static str, Value) {
        let (tool, command) = match probe {
            Probe::Write { path, content } => {
                let lines: String = content.lines().flat_map(|line| ["+", line, "\n"]).collect();
                (
                    "apply_patch",
                    format!("*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"),
                )
            }
            Probe::Shell(command) => ("Bash", command.to_owned()),
            // Codex has no tool for reading.
            Probe::Read(path) => ("Bash", format!("cat {}", super::launch::posix_quote(path))),
        };
        (tool, json!({"command": command}))
    }

    fn sign(&self, payload: &mut Value, event: &Event) {
        payload["turn_id"] = json!("selftest");
        if let Some((output, _)) = send::command_result(event) {
            payload["tool_response"] = json!(output);
        }
    }

    fn command(&self, handler: &Value, _: &Path) -> Command {
        send::in_shell(
            handler,
            if cfg!(windows) {
                "commandWindows"
            } else {
                "command"
            },
        )
    }

    fn hear(&self, printed: &Printed) -> Heard {
        let held =
            printed.specific("permissionDecision") == "deny" || printed.top("decision") == "block";
        let reasons = [
            printed.specific("permissionDecisionReason"),
            printed.top("reason"),
            printed.specific("additionalContext"),
        ];
        Heard::new(held, &reasons, printed.top("systemMessage"))
    }
}

/// A config that cannot be read approves nothing, and Codex itself says what is wrong with it.
fn read_config(path: &Path) -> Value {
    files::read_text(path)
        .ok()
        .flatten()
        .and_then(|text| toml::from_str(&text).ok())
        .unwrap_or_default()
}

fn trusts_project(config: &Value, survey: &Survey) -> bool {
    let main = survey::work_trees(&survey.project)
        .into_iter()
        .next()
        .map(|main| main.root);
    let is_ours = |folder: PathBuf| folder == survey.project.root || Some(&folder) == main.as_ref();
    let mut projects = config["projects"].as_object().into_iter().flatten();
    projects.any(|(folder, entry)| {
        entry["trust_level"] == "trusted" && is_ours(paths::real(Path::new(folder)))
    })
}

/// An approval holds a private hash of the entry. That cannot be checked here, but one older than
/// the file is suspect.
fn check_approvals(survey: &mut Survey, config: &Value, config_path: &Path) {
    let changed = |path: &Path| {
        path.metadata()
            .and_then(|metadata| metadata.modified())
            .ok()
    };
    let mut waiting = Vec::new();
    let mut disabled = Vec::new();
    let mut is_stale = false;
    for (source, handler) in survey.handlers() {
        let (group, index) = handler.place;
        let key = format!(
            "{}:{}:{group}:{index}",
            source.path.display(),
            snake_case(handler.event)
        );
        let state = &config["hooks"]["state"][&key];
        if state["enabled"] == false {
            disabled.push(handler.event.to_owned());
        } else if !state["trusted_hash"].is_string() {
            waiting.push(handler.event.to_owned());
        }
        is_stale |= changed(&source.path) > changed(config_path);
    }
    let remedy =
        "Start `codex` here, type `/hooks`, and approve and enable each of hookd's entries.";
    if !disabled.is_empty() {
        let cause = format!(
            "hookd is switched off in Codex for {}",
            text::list(&disabled, 9)
        );
        survey
            .faults
            .push(Broken::new(BrokenKind::Config, cause, remedy));
    }
    if !waiting.is_empty() {
        let cause = format!(
            "Codex skips a hook in silence until you approve it, and these wait: {}",
            text::list(&waiting, 9)
        );
        survey
            .warnings
            .push(Broken::new(BrokenKind::Config, cause, remedy));
    } else if is_stale && disabled.is_empty() {
        survey.warnings.push(Broken::new(
            BrokenKind::Config,
            "Codex's hooks changed after you approved them, which revokes an approval",
            remedy,
        ));
    }
}

fn snake_case(name: &str) -> String {
    let letters = name.chars().flat_map(|c| {
        c.is_ascii_uppercase()
            .then_some('_')
            .into_iter()
            .chain([c.to_ascii_lowercase()])
    });
    letters.skip(1).collect()
}
