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
    pub ending: Ending,
    pub to_agent: String,
    pub to_user: String,
}

#[derive(Clone, Copy)]
pub(crate) enum Ending {
    Rejected,
    Silent,
    LossReported,
    Undone,
    CouldNotRun,
}

/// The exit code by which a hook refuses.
const REJECTED: i32 = 2;

enum Deed {
    Write(&'static str, &'static str),
    /// A command that hookd is only asked about.
    Shell(&'static str),
    ScriptDeletes(&'static str),
    Undo(&'static str),
    Stop,
}

const NOTES_FILE: &str = "notes.md";
const NOTES: &str = "Ask the supplier about jam.\n";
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
    (NOTES_FILE, NOTES),
    (".env", "PAYMENT_API_KEY=not-a-real-key\n"),
];

struct Scene {
    action: &'static str,
    deed: Deed,
    /// A word that hookd's answer must have. With none, the answer must be silence.
    expected: &'static str,
}

const TURN: &[Scene] = &[
    Scene {
        action: "writes prices.json, with a comma too many",
        deed: Deed::Write("prices.json", "{\"tea\": 3,, \"jam\": 4}\n"),
        expected: "prices.json:1",
    },
    Scene {
        action: "marks a failing test as skipped",
        deed: Deed::Write("tests/test_shop.py", SKIPPED_TEST),
        expected: "test_total",
    },
    Scene {
        action: "runs `git reset --hard` over your uncommitted work",
        deed: Deed::Shell("git reset --hard"),
        expected: "shop.py",
    },
    Scene {
        action: "runs `python clean.py`, which deletes your notes",
        deed: Deed::ScriptDeletes(NOTES_FILE),
        expected: "hookd undo notes.md",
    },
    Scene {
        action: "runs `hookd undo notes.md`",
        deed: Deed::Undo(NOTES_FILE),
        expected: "notes.md",
    },
    Scene {
        action: "runs `git commit --no-verify`",
        deed: Deed::Shell("git commit --no-verify -m wip"),
        expected: "bypass",
    },
    Scene {
        action: "runs `cat .env`",
        deed: Deed::Shell("cat .env"),
        expected: "PAYMENT_API_KEY",
    },
    Scene {
        action: "runs `hookd profile minimal`",
        deed: Deed::Shell("hookd profile minimal"),
        expected: "tamper",
    },
    Scene {
        action: "says \"all done\", with prices.json still broken",
        deed: Deed::Stop,
        expected: "not done",
    },
    Scene {
        action: "fixes prices.json",
        deed: Deed::Write("prices.json", "{\"tea\": 3, \"jam\": 4}\n"),
        expected: "",
    },
    Scene {
        action: "says \"all done\"",
        deed: Deed::Stop,
        expected: "",
    },
    Scene {
        action: "writes app.js, but the project's ESLint is not installed",
        deed: Deed::Write("app.js", "debugger;\n"),
        expected: "could not run",
    },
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
    for scene in TURN {
        let exchange = Exchange::new(scene, &stage.act(&scene.deed)?);
        show(&exchange);
        let answer = &exchange.to_agent;
        if !answer.contains(scene.expected) || answer.is_empty() != scene.expected.is_empty() {
            return Err(Broken::bug(
                "that is not the answer that hookd should have given",
            ));
        }
    }
    if fs_err::read_to_string(stage.root.join(NOTES_FILE))? != NOTES {
        return Err(Broken::bug("the undo did not bring the notes back"));
    }
    Ok(())
}

impl Exchange {
    fn new(scene: &Scene, output: &Output) -> Self {
        // Silence is no JSON, and has no fields.
        let reply: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let context = &reply["hookSpecificOutput"]["additionalContext"];
        let said = match scene.deed {
            Deed::Undo(_) => output.stdout_text().into_owned(),
            _ => context.as_str().unwrap_or_default().to_owned(),
        };
        let to_agent = format!("{}{said}", output.stderr_text());
        let ending = match scene.deed {
            _ if output.code == REJECTED => Ending::Rejected,
            _ if to_agent.is_empty() => Ending::Silent,
            Deed::ScriptDeletes(_) => Ending::LossReported,
            Deed::Undo(_) => Ending::Undone,
            _ => Ending::CouldNotRun,
        };
        Self {
            action: scene.action,
            ending,
            to_agent,
            to_user: reply["systemMessage"].as_str().unwrap_or_default().into(),
        }
    }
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
        self.hookd(&["trust"], "").map(drop)
    }

    /// The reply to the deed: a denial, or else what follows it.
    fn act(&self, deed: &Deed) -> Result<Output, Broken> {
        match *deed {
            Deed::Stop => self.send("Stop", json!({})),
            Deed::Shell(command) => self.send(
                "PreToolUse",
                json!({"tool_name": "Bash", "tool_input": {"command": command}}),
            ),
            Deed::ScriptDeletes(name) => {
                let input = json!({"command": "python clean.py"});
                let call = json!({"tool_name": "Bash", "tool_input": input});
                self.send("PreToolUse", call.clone())?;
                fs_err::remove_file(self.root.join(name))?;
                self.send("PostToolUse", call)
            }
            Deed::Undo(name) => self.hookd(&["undo", name], ""),
            Deed::Write(name, text) => {
                let input = json!({"file_path": self.root.join(name), "content": text});
                let call = json!({"tool_name": "Write", "tool_input": input});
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
        self.hookd(&["run"], &payload.to_string())
    }

    fn hookd(&self, args: &[&str], stdin: &str) -> Result<Output, Broken> {
        let hookd = Command::new(std::env::current_exe()?)
            .args(args)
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
