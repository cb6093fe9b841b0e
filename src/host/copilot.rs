//! Copilot CLI. It borrows Claude Code's names but not its fields, and hides the reason of any exit
//! code but 0.
//!
//! The spelling of a registered event picks the payload's dialect. hookd registers `PascalCase`,
//! and reads both.

use std::convert::identity;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::reply::{Answer, Message};
use super::survey::send::{self, Printed, Probe};
use super::{Adapter, Fields, Heard, Kind, Launch, Reply, Scope, matched, moment_in, user_folder};
use super::{Survey, settings};
use crate::base::paths;
use crate::event::{Action, Dialect, Event, Finish, Host, Moment, Origin};
use crate::outcome::{Broken, BrokenKind, Decision};
use crate::process::Command;

/// A `camelCase` payload names no event. The first of these fields that it has tells which it is.
const TELLING_FIELDS: [(&str, &str); 6] = [
    ("toolResult", "PostToolUse"),
    ("error", "PostToolUseFailure"),
    ("toolName", "PreToolUse"),
    ("stopReason", "Stop"),
    ("prompt", "UserPromptSubmit"),
    ("source", "SessionStart"),
];

pub(crate) struct Copilot;

impl Adapter for Copilot {
    fn host(&self) -> Host {
        Host::Copilot
    }

    fn recognises(&self, payload: &Fields) -> bool {
        payload.has("timestamp")
            && !["permission_mode", "prompt_id", "turn_id"]
                .iter()
                .any(|key| payload.has(key))
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[
            ("SessionStart", Moment::SessionStart),
            ("UserPromptSubmit", Moment::Prompt),
            ("PreToolUse", Moment::BeforeTool),
            ("PostToolUse", Moment::AfterTool),
            ("PostToolUseFailure", Moment::AfterFailedTool),
            ("Stop", Moment::Stop),
        ]
    }

    fn tools(&self) -> &'static [(&'static str, Kind)] {
        &[
            ("Bash", Kind::NATIVE_SHELL),
            ("Write", Kind::Edit),
            ("Edit", Kind::Edit),
            ("Read", Kind::Read),
            ("Grep", Kind::Search { shows_lines: false }),
            ("bash", Kind::Shell(Dialect::Posix)),
            ("powershell", Kind::Shell(Dialect::PowerShell)),
            ("create", Kind::Edit),
            ("edit", Kind::Edit),
            ("str_replace_editor", Kind::Edit),
            ("apply_patch", Kind::Patch),
            ("view", Kind::Read),
            ("grep", Kind::Search { shows_lines: false }),
            ("rg", Kind::Search { shows_lines: false }),
        ]
    }

    fn mcp_names(&self) -> super::McpNames {
        super::McpNames::Hyphenated
    }

    fn notices(&self) -> &'static [&'static str] {
        &["<system_notification>"]
    }

    fn still_runs(&self, payload: &Fields) -> bool {
        let finish = self.finish(
            payload,
            &mut Action::Shell {
                command: String::new(),
                dialect: Dialect::Posix,
            },
        );
        finish.succeeded.is_none() && finish.output.contains("shellId")
    }

    fn event_name(&self, payload: &Fields) -> Option<String> {
        let told = TELLING_FIELDS
            .iter()
            .find(|(field, _)| payload.has(field))
            .map(|&(_, name)| name);
        // An error outside a tool call has an event of its own, which hookd does not use.
        let told = told.filter(|&name| name != "PostToolUseFailure" || payload.has("toolName"));
        payload.text("hook_event_name").or_else(|| {
            payload
                .has("sessionId")
                .then(|| told.unwrap_or("Other").to_owned())
        })
    }

    /// A subagent runs as a session of its own, with a prompt that is not the person's and a plain
    /// `Stop`.
    fn moment(&self, name: &str, payload: &Fields) -> Moment {
        match (
            moment_in(self.events(), name),
            payload.has("parent_agent_id"),
        ) {
            (Moment::SessionStart | Moment::Prompt, true) => Moment::Other,
            (Moment::Stop, true) => Moment::SubagentStop,
            (moment, _) => moment,
        }
    }

    fn session_keys(&self) -> &'static [&'static str] {
        &["parent_agent_id", "session_id", "sessionId"]
    }

    fn finish(&self, payload: &Fields, action: &mut Action) -> Finish {
        let result = payload.object(if payload.has("toolResult") {
            "toolResult"
        } else {
            "tool_result"
        });
        let told = result
            .any_text(&["text_result_for_llm", "textResultForLlm"])
            .unwrap_or_default();
        if result
            .any_text(&["result_type", "resultType"])
            .is_some_and(|kind| kind != "success")
        {
            return Finish {
                succeeded: Some(false),
                code: None,
                output: told,
            };
        }
        if !matches!(action, Action::Shell { .. }) {
            return Finish {
                succeeded: Some(true),
                code: None,
                output: String::new(),
            };
        }
        // The last line is `<shellId: 1 completed with exit code 3>`, unless the command is still
        // running.
        let (output, last) = told.rsplit_once('\n').unwrap_or(("", &told));
        let code = last
            .rsplit_once("with exit code ")
            .and_then(|(_, code)| code.strip_suffix('>')?.parse().ok());
        Finish {
            succeeded: code.map(|code| code == 0),
            code,
            output: if code.is_some() { output } else { &told }.to_owned(),
        }
    }

    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply {
        let Message { hold, context } = Message::of(origin, decision);
        let answer = Answer::default().with("additionalContext", context.as_deref());
        let (answer, to_user) = match origin.moment {
            Moment::BeforeTool => {
                let answer = answer.with("permissionDecision", hold.as_ref().and(Some("deny")));
                (
                    answer.with("permissionDecisionReason", hold.as_deref()),
                    decision.to_user.as_deref(),
                )
            }
            // A prompt cannot be held, and the reason for holding one is meant for the person.
            Moment::Prompt => (answer, decision.to_user.as_deref().or(hold.as_deref())),
            _ => (
                answer.with_block(hold.as_deref()),
                decision.to_user.as_deref(),
            ),
        };
        let mut reply = Reply::from(answer);
        if let Some(message) = to_user {
            reply.stdout.insert_str(
                0,
                &format!("{}\n", json!({"type": "progress", "message": message})),
            );
        }
        reply
    }

    fn signs(&self) -> &'static [&'static str] {
        &[
            ".github/copilot-instructions.md",
            ".github/instructions",
            ".github/hooks",
        ]
    }

    fn file(&self, scope: Scope, root: &Path) -> Option<PathBuf> {
        let folder = if scope == Scope::User {
            user_folder("COPILOT_HOME", ".copilot")?
        } else {
            root.join(".github")
        };
        Some(folder.join("hooks").join(if scope == Scope::Local {
            "hookd.local.json"
        } else {
            "hookd.json"
        }))
    }

    fn required(&self) -> Vec<(&'static str, Value)> {
        vec![("version", json!(1))]
    }

    fn entry(&self, launch: &Launch) -> Value {
        let mut handler = if launch.scope == Scope::Shared {
            json!({"type": "command", "bash": launch.posix(), "powershell": launch.powershell()})
        } else {
            let (key, command) = launch.native();
            json!({"type": "command", key: command})
        };
        handler["timeoutSec"] = launch.seconds().into();
        matched(launch, identity, handler)
    }

    fn inspect(&self, survey: &mut Survey) {
        let Some(home) = user_folder("COPILOT_HOME", ".copilot") else {
            return;
        };
        let in_project = [
            ".github/copilot/settings.local.json",
            ".github/copilot/settings.json",
        ]
        .map(|name| survey.project.path(name));
        let own = survey
            .handlers()
            .next()
            .map(|(source, _)| source.path.clone());
        let files = own
            .into_iter()
            .chain(in_project)
            .chain([home.join("settings.json"), home.join("config.json")]);
        let mut switches = files.filter_map(|path| {
            Some((settings::consult(&path)["disableAllHooks"].as_bool()?, path))
        });
        if let Some((true, path)) = switches.next() {
            survey.switched_off("disableAllHooks", &settings::name(&path, &survey.project));
        }
        let config = settings::consult(&home.join("config.json"));
        let mut trusted = config["trustedFolders"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        if survey.needs_folder_trust()
            && !trusted.any(|folder| {
                survey
                    .project
                    .root
                    .starts_with(paths::real(Path::new(folder)))
            })
        {
            let cause = "Copilot CLI has not been told to trust this folder, and until then skips \
                         its hooks in silence";
            survey.warnings.push(Broken::new(
                BrokenKind::Config,
                cause,
                "Start `copilot` in the project's root, and have it remember the folder.",
            ));
        }
    }

    fn call(&self, probe: Probe) -> (&'static str, Value) {
        match probe {
            Probe::Write { path, content } => {
                ("Write", json!({"path": path, "file_text": content}))
            }
            Probe::Shell(command) => ("Bash", json!({"command": command})),
            Probe::Read(path) => ("Read", json!({"path": path})),
        }
    }

    fn sign(&self, payload: &mut Value, event: &Event) {
        payload["timestamp"] = send::timestamp();
        if let Some((output, code)) = send::command_result(event) {
            let told = format!("{output}\n<shellId: 0 completed with exit code {code}>");
            payload["tool_result"] = json!({"result_type": "success", "text_result_for_llm": told});
        }
    }

    fn command(&self, handler: &Value, _: &Path) -> Command {
        send::in_shell(handler, if cfg!(windows) { "powershell" } else { "bash" })
    }

    fn hear(&self, printed: &Printed) -> Heard {
        let held =
            printed.top("permissionDecision") == "deny" || printed.top("decision") == "block";
        let reasons = [
            printed.top("permissionDecisionReason"),
            printed.top("reason"),
            printed.top("additionalContext"),
        ];
        let progress = printed.lines.iter().find(|line| line["type"] == "progress");
        Heard::new(
            held,
            &reasons,
            progress
                .and_then(|line| line["message"].as_str())
                .unwrap_or_default(),
        )
    }
}
