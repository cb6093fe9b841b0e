//! Plays Claude Code: sends its payloads, and reads a reply as it would.

use std::cell::RefCell;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use super::{Done, HOOKD, Sandbox};

pub(crate) struct Reply {
    pub event: String,
    pub done: Done,
    /// Prints the journal.
    log: RefCell<Command>,
}

impl std::fmt::Debug for Reply {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} got {:#?}", self.event, self.done)
    }
}

impl Sandbox {
    pub(crate) fn payload(&self, event: &str, fields: &Value) -> String {
        let mut payload = json!({
            "session_id": self.session, "transcript_path": self.home.join("transcript.jsonl"), "cwd": self.cwd,
            "hook_event_name": event,
        });
        let agent = self
            .agent
            .iter()
            .map(|agent| ("agent_id".to_owned(), agent.as_str().into()));
        payload
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone().into_iter().chain(agent));
        payload.to_string()
    }

    pub(crate) fn fire(&self, event: &str, fields: &Value) -> Reply {
        let done = self.run(
            HOOKD,
            &["run", "--via", "local"],
            self.payload(event, fields),
        );
        self.reply(event, done)
    }

    /// Reads what hookd printed as its reply to an event.
    pub(crate) fn reply(&self, event: &str, done: Done) -> Reply {
        let mut log = self.command(HOOKD);
        log.args(["log", "--json"]);
        Reply {
            event: event.into(),
            done,
            log: RefCell::new(log),
        }
    }

    pub(crate) fn start_session(&self) -> Reply {
        self.fire("SessionStart", &json!({"source": "startup"}))
    }

    /// Starts a session once the proofs that it would leave to the background have been made.
    pub(crate) fn start_proven_session(&self) -> Reply {
        self.hookd(&["renew-proofs"]).exits(0);
        self.start_session()
    }

    /// Starts sessions until the person has been told all of this. On a busy machine a start does not
    /// wait long enough to hear even of a failure that is known.
    pub(crate) fn a_session_start_tells(&self, words: &[&str]) {
        let mut told = String::new();
        for _ in 0..5 {
            told += &self.start_proven_session().to_user();
            if words.iter().all(|word| told.contains(word)) {
                return;
            }
        }
        panic!("no session's start told of {words:?}: {told}");
    }

    pub(crate) fn prompt(&self) -> Reply {
        self.fire("UserPromptSubmit", &json!({"prompt": "Do the task."}))
    }

    pub(crate) fn stop(&self) -> Reply {
        let event = if self.agent.is_some() {
            "SubagentStop"
        } else {
            "Stop"
        };
        self.fire(
            event,
            &json!({"stop_hook_active": false, "last_assistant_message": "All done."}),
        )
    }

    /// Asks before a tool call, which is not carried out.
    pub(crate) fn ask(&self, tool: &str, input: &Value) -> Reply {
        self.fire("PreToolUse", &call(tool, input))
    }

    /// Asks before a shell command, which is never run.
    pub(crate) fn ask_shell(&self, command: &str) -> Reply {
        self.ask("Bash", &json!({"command": command}))
    }

    /// The agent writes a file. The reply is the denial, or else the one after the write.
    pub(crate) fn write(&self, name: &str, content: &str) -> Reply {
        self.change("Write", name, content, json!({"content": content}))
    }

    /// The agent replaces a part of a file.
    #[track_caller]
    pub(crate) fn edit(&self, name: &str, old: &str, new: &str) -> Reply {
        let content = self.read(name);
        assert_eq!(
            content.matches(old).count(),
            1,
            "the old text should occur once"
        );
        self.change(
            "Edit",
            name,
            &content.replace(old, new),
            json!({"old_string": old, "new_string": new}),
        )
    }

    /// The agent runs a command. It is never run: `effect` does what it would have done.
    pub(crate) fn shell<T>(&self, command: &str, effect: impl FnOnce() -> T) -> Reply {
        let after = json!({"tool_response": {"stdout": "", "stderr": "", "interrupted": false}});
        self.around(
            call("Bash", &json!({"command": command})),
            effect,
            "PostToolUse",
            &after,
        )
    }

    /// [`Sandbox::shell`] for a command that fails with this output.
    pub(crate) fn failing_shell<T>(
        &self,
        command: &str,
        output: &str,
        effect: impl FnOnce() -> T,
    ) -> Reply {
        let after = json!({"error": format!("Exit code 1\n{output}"), "is_interrupt": false});
        self.around(
            call("Bash", &json!({"command": command})),
            effect,
            "PostToolUseFailure",
            &after,
        )
    }

    /// The agent begins a command, which goes on until [`Sandbox::finish`], or is interrupted.
    #[track_caller]
    pub(crate) fn begin(&self, command: &str) -> Value {
        let call = call("Bash", &json!({"command": command}));
        self.fire("PreToolUse", &call).proceeds();
        call
    }

    pub(crate) fn finish(&self, call: Value) -> Reply {
        self.fire("PostToolUse", &finished(call))
    }

    /// Sends an event, and kills hookd after a while. Gives whether it was still at work by then.
    #[cfg(unix)]
    pub(crate) fn fire_and_kill(
        &self,
        event: &str,
        fields: &Value,
        after: std::time::Duration,
    ) -> bool {
        let payload = self.payload(event, fields);
        self.hookd_and_kill(&["run", "--via", "local"], &payload, after)
    }

    fn change(&self, tool: &str, name: &str, content: &str, mut input: Value) -> Reply {
        let path = self.root.join(name);
        let original = std::fs::read_to_string(&path).ok();
        input["file_path"] = json!(path);
        let kind = if original.is_some() {
            "update"
        } else {
            "create"
        };
        let after =
            json!({"tool_response": {"type": kind, "filePath": path, "originalFile": original}});
        self.around(
            call(tool, &input),
            || self.file(name, content),
            "PostToolUse",
            &after,
        )
    }

    fn around<T>(
        &self,
        mut call: Value,
        effect: impl FnOnce() -> T,
        event: &str,
        after: &Value,
    ) -> Reply {
        let before = self.fire("PreToolUse", &call);
        if before.blocked() {
            return before;
        }
        effect();
        call.as_object_mut()
            .unwrap()
            .extend(after.as_object().unwrap().clone());
        self.fire(event, &call)
    }
}

fn call(tool: &str, input: &Value) -> Value {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    json!({"tool_name": tool, "tool_input": input, "tool_use_id": format!("toolu_{}", CALLS.fetch_add(1, Ordering::Relaxed))})
}

/// What the event after a command has, given what the one before it had.
pub(crate) fn finished(mut call: Value) -> Value {
    call["tool_response"] = json!({"stdout": "", "stderr": "", "interrupted": false});
    call
}

impl Reply {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.done.stdout).unwrap_or(Value::Null)
    }

    /// A field that the client takes only when the reply names the right event.
    pub(crate) fn specific(&self, field: &str) -> String {
        let specific = &self.json()["hookSpecificOutput"];
        specific[field]
            .as_str()
            .filter(|_| specific["hookEventName"] == self.event)
            .unwrap_or_default()
            .to_owned()
    }

    pub(crate) fn blocked(&self) -> bool {
        self.done.code == 2
            || ["deny", "ask"].contains(&self.specific("permissionDecision").as_str())
    }

    pub(crate) fn to_agent(&self) -> String {
        let stderr = if self.done.code == 2 {
            &self.done.stderr
        } else {
            ""
        };
        format!(
            "{stderr}{}{}",
            self.specific("permissionDecisionReason"),
            self.specific("additionalContext")
        )
    }

    pub(crate) fn to_user(&self) -> String {
        self.json()["systemMessage"]
            .as_str()
            .unwrap_or_default()
            .to_owned()
    }

    /// It exits 2 with something on stdout, without which a stop can be let through, and the agent
    /// reads each word.
    #[track_caller]
    pub(crate) fn rejects(&self, words: &[&str]) -> &Self {
        assert!(self.done.code == 2, "should reject: {self:#?}");
        assert!(!self.done.stdout.is_empty(), "should reject: {self:#?}");
        for word in words {
            assert!(
                self.to_agent().contains(word),
                "the agent should read {word:?}: {self:#?}"
            );
        }
        self
    }

    #[track_caller]
    pub(crate) fn proceeds(&self) -> &Self {
        assert!(self.done.code == 0, "should proceed: {self:#?}");
        assert!(
            self.specific("permissionDecision").is_empty(),
            "should proceed: {self:#?}"
        );
        let restarts = self.event.ends_with("Stop") && !self.to_agent().is_empty();
        assert!(!restarts, "context at a stop restarts the agent: {self:#?}");
        self
    }

    /// The checks of the journal's last event.
    fn last_checks(&self) -> Vec<Value> {
        let printed = self.log.borrow_mut().output().unwrap().stdout;
        let printed = String::from_utf8(printed).unwrap();
        let last: Value = serde_json::from_str(printed.lines().last().unwrap_or("{}")).unwrap();
        last["checks"].as_array().cloned().unwrap_or_default()
    }

    /// It is silent because the hook ran and passed. Silence alone could be a hook that never ran.
    #[track_caller]
    pub(crate) fn passes(&self, hook: &str) {
        self.has_outcome(hook, "pass");
    }

    /// It is silent because the hook does not apply.
    #[track_caller]
    pub(crate) fn skips(&self, hook: &str) {
        self.has_outcome(hook, "skipped");
    }

    #[track_caller]
    fn has_outcome(&self, hook: &str, outcome: &str) {
        self.is_silent();
        let checks = self.last_checks();
        let check = checks.iter().find(|check| check["hook"] == hook);
        assert!(
            check.is_some_and(|check| check["outcome"] == outcome),
            "`{hook}` should be `{outcome}`: {checks:#?}"
        );
    }

    /// Prefer [`Reply::passes`] or [`Reply::skips`]. This is for an event at which no hook has a say.
    #[track_caller]
    pub(crate) fn is_silent(&self) {
        assert!(self.done.code == 0, "should be silent: {self:#?}");
        assert!(self.done.stdout.is_empty(), "should be silent: {self:#?}");
        assert!(self.done.stderr.is_empty(), "should be silent: {self:#?}");
    }

    #[track_caller]
    pub(crate) fn tells_user(&self, words: &[&str]) -> &Self {
        for word in words {
            assert!(
                self.to_user().contains(word),
                "the user should read {word:?}: {self:#?}"
            );
        }
        self
    }

    /// It holds nothing up, and both are told that it could not run. At a stop only the user is.
    #[track_caller]
    pub(crate) fn is_broken(&self, word: &str) -> &Self {
        self.proceeds().tells_user(&["could not run", word]);
        assert!(
            self.event.ends_with("Stop") || self.to_agent().contains(word),
            "the agent should read {word:?}: {self:#?}"
        );
        self
    }
}
