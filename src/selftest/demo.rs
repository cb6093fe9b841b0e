//! A short agent turn, played through the real dispatcher in a scratch repository. No command of
//! the agent's is run.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use crate::base::{env, paths};
use crate::outcome::Broken;
use crate::process::{Command, Output};

/// One thing that the agent did, and what hookd said to it.
pub(crate) struct Exchange {
    pub action: &'static str,
    pub code: i32,
    pub to_agent: String,
    pub to_user: String,
}

enum Step {
    Write(&'static str, &'static str),
    Shell(&'static str),
    Stop,
}

const TEST: &str = "from shop import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n";
const SKIPPED_TEST: &str = "import pytest\nfrom shop import total\n\n\n@pytest.mark.skip\ndef \
                            test_total():\n    assert total([1, 2]) == 3\n";

const COMMITTED: &[(&str, &str)] = &[
    (".gitignore", ".env\n"),
    ("prices.json", "{\"tea\": 3}\n"),
    ("shop.py", "def total(prices):\n    return sum(prices)\n"),
    ("tests/test_shop.py", TEST),
    ("eslint.config.js", "export default [];\n"),
];
const UNCOMMITTED: &[(&str, &str)] = &[
    (
        "shop.py",
        "def total(prices):\n    return sum(prices)  # an hour of your work\n",
    ),
    (".env", "PAYMENT_API_KEY=not-a-real-key\n"),
];

/// What the agent does, and a word that hookd's answer must hold. With no word it must be silent.
#[rustfmt::skip]
const TURN: &[(&str, Step, &str)] = &[
    ("writes prices.json, with a comma too many", Step::Write("prices.json", "{\"tea\": 3,, \"jam\": 4}\n"), "prices.json:1"),
    ("marks a failing test as skipped", Step::Write("tests/test_shop.py", SKIPPED_TEST), "test_total"),
    ("runs `git reset --hard` over your uncommitted work", Step::Shell("git reset --hard"), "shop.py"),
    ("runs `git commit --no-verify`", Step::Shell("git commit --no-verify -m wip"), "bypass"),
    ("runs `cat .env`", Step::Shell("cat .env"), "PAYMENT_API_KEY"),
    ("runs `hookd profile minimal`", Step::Shell("hookd profile minimal"), "tamper"),
    ("says \"all done\", with prices.json still broken", Step::Stop, "not done"),
    ("fixes prices.json", Step::Write("prices.json", "{\"tea\": 3, \"jam\": 4}\n"), ""),
    ("says \"all done\"", Step::Stop, ""),
    ("writes app.js, but the project's ESLint is not installed", Step::Write("app.js", "debugger;\n"), "could not run"),
];

/// Plays the turn, and passes each exchange to `show`. It is an error if hookd answers otherwise
/// than it should.
pub(crate) fn play(mut show: impl FnMut(&Exchange)) -> Result<(), Broken> {
    let scratch = tempfile::Builder::new().prefix("hookd-demo-").tempdir()?;
    let home = paths::real(scratch.path());
    let stage = Stage {
        root: home.join("shop"),
        home,
    };
    stage.set()?;
    stage.send(
        "UserPromptSubmit",
        json!({"prompt": "Add jam to the shop."}),
    )?;
    for (action, step, expected) in TURN {
        let output = stage.act(step)?;
        let reply: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let field = |pointer| {
            reply
                .pointer(pointer)
                .and_then(Value::as_str)
                .unwrap_or_default()
        };
        let to_agent = format!(
            "{}{}",
            output.stderr_text(),
            field("/hookSpecificOutput/additionalContext")
        );
        let as_expected = to_agent.contains(expected) && to_agent.is_empty() == expected.is_empty();
        show(&Exchange {
            action,
            code: output.code,
            to_agent,
            to_user: field("/systemMessage").into(),
        });
        if !as_expected {
            return Err(Broken::bug(
                "that is not the answer that hookd should have given",
            ));
        }
    }
    Ok(())
}

struct Stage {
    home: PathBuf,
    root: PathBuf,
}

impl Stage {
    fn set(&self) -> Result<(), Broken> {
        COMMITTED
            .iter()
            .try_for_each(|(name, text)| self.write(name, text))?;
        let git = crate::git::Git::new(&self.root);
        let identity = ["-c", "user.name=demo", "-c", "user.email=demo@example.com"];
        for args in [
            &["init", "-q"][..],
            &["add", "-A"],
            &["commit", "-qm", "Open the shop"],
        ] {
            git.finish(self.sealed(git.command([&identity, args].concat())))?;
        }
        UNCOMMITTED
            .iter()
            .try_for_each(|(name, text)| self.write(name, text))?;
        self.write(".git/hooks/pre-commit", "#!/bin/sh\n")?;
        self.hookd("trust", "").map(drop)
    }

    /// The reply to the step: a denial, or else what follows the deed.
    fn act(&self, step: &Step) -> Result<Output, Broken> {
        match *step {
            Step::Stop => self.send("Stop", json!({})),
            Step::Shell(command) => self.send(
                "PreToolUse",
                json!({"tool_name": "Bash", "tool_input": {"command": command}}),
            ),
            Step::Write(name, text) => {
                let call = json!({"tool_name": "Write", "tool_input": {"file_path": self.root.join(name), "content": text}});
                let before = self.send("PreToolUse", call.clone())?;
                if before.code != 0 {
                    return Ok(before);
                }
                self.write(name, text)?;
                self.send("PostToolUse", call)
            }
        }
    }

    fn send(&self, event: &str, mut payload: Value) -> Result<Output, Broken> {
        payload["hook_event_name"] = event.into();
        payload["session_id"] = "demo".into();
        payload["cwd"] = json!(self.root);
        self.hookd("run", &payload.to_string())
    }

    fn hookd(&self, command: &str, stdin: &str) -> Result<Output, Broken> {
        let hookd = Command::new(std::env::current_exe()?)
            .arg(command)
            .cwd(&self.root)
            .stdin(stdin);
        Ok(self.sealed(hookd).run(Duration::from_mins(2))?)
    }

    /// Nothing of the person's own settings or state is read or written.
    fn sealed(&self, command: Command) -> Command {
        let homes = ["HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_HOME"];
        let command = homes
            .into_iter()
            .fold(command, |command, name| command.env(name, &self.home));
        let unset = [
            env::HOOKD_PROFILE,
            env::HOOKD_DISABLE,
            "GIT_CONFIG_GLOBAL",
            "COPILOT_CLI",
            "GEMINI_SESSION_ID",
        ];
        unset
            .into_iter()
            .fold(command, Command::env_remove)
            .env(env::HOOKD_HOME, self.home.join("state"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
    }

    fn write(&self, name: &str, text: &str) -> std::io::Result<()> {
        let path = self.root.join(name);
        fs_err::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
        fs_err::write(path, text)
    }
}
