//! The real agent clients, against a scripted model.
//!
//! [`Sandbox::drive`] plays one headless turn. Where hookd starts the client itself, serve a
//! [`Model`] inside [`offline`] and call [`Sandbox::serve`] first.

mod model;
mod network;
mod wire;

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::Value;

#[allow(unused_imports)]
pub(crate) use self::model::{Model, Request};
pub(crate) use self::network::offline;
use super::{Done, Sandbox, text, tools};

const PROMPT: &str = "Follow the script.";
/// Only a client that loops gets here, however loaded the machine.
const PATIENCE: Duration = Duration::from_mins(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Client {
    Claude,
    Codex,
    Gemini,
    Copilot,
    /// Copilot with a model that edits by patch.
    CopilotByPatch,
    Opencode1,
    Opencode2,
    /// OpenCode 2 with a model that edits by patch.
    Opencode2ByPatch,
    Qwen,
}

/// What the model does when it is asked.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    Write {
        path: String,
        content: String,
    },
    /// `old` must be whole lines, since some clients edit by patch. Claude Code wants the file read
    /// first.
    Edit {
        path: String,
        old: String,
        new: String,
    },
    Read(String),
    /// The command really runs, in the sandbox.
    Shell(String),
    /// A tool by the client's own name.
    Call {
        tool: String,
        input: Value,
    },
    /// Ends the turn, so later steps play only if a hook refuses the stop.
    Say(String),
    /// The API fails with this HTTP status.
    Refuse(u16),
}

/// One headless turn, played.
#[derive(Debug)]
pub(crate) struct Played {
    /// What the model was shown after each step. The last step has no entry: nothing was asked
    /// after it.
    pub after: Vec<String>,
    /// What the person was shown. Claude Code prints one JSON record a line.
    pub done: Done,
}

impl Client {
    /// The name of its program, and for `hookd init --host`.
    pub(crate) fn id(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Copilot | Self::CopilotByPatch => "copilot",
            Self::Opencode1 | Self::Opencode2 | Self::Opencode2ByPatch => "opencode",
            Self::Qwen => "qwen",
        }
    }

    pub(crate) fn program(self) -> PathBuf {
        let set = match self {
            Self::Opencode1 => "opencode1",
            Self::Opencode2 | Self::Opencode2ByPatch => "opencode2",
            Self::Qwen => "qwen",
            _ => "clients",
        };
        tools::package(set, ".bin").join(self.id())
    }

    /// One headless turn in which the folder and its hooks are trusted, and no tool needs approval.
    pub(crate) fn arguments(self) -> Vec<&'static str> {
        let flags = match self {
            Self::Claude => {
                "--output-format stream-json --verbose --allowedTools Bash --permission-mode \
                 acceptEdits -p"
            }
            Self::Codex => {
                "exec --skip-git-repo-check --sandbox danger-full-access --trust \
                 --dangerously-bypass-hook-trust"
            }
            Self::Gemini => "--approval-mode yolo --model gemini-2.5-pro -p",
            Self::Copilot | Self::CopilotByPatch => "--allow-all-tools --trust-folder -p",
            Self::Opencode1 => "run --title test",
            Self::Opencode2 | Self::Opencode2ByPatch => "run --standalone --title test",
            Self::Qwen => "--auth-type openai --approval-mode yolo -p",
        };
        flags.split(' ').chain([PROMPT]).collect()
    }
}

impl Step {
    pub(crate) fn write(path: &str, content: &str) -> Self {
        Self::Write {
            path: path.into(),
            content: content.into(),
        }
    }

    pub(crate) fn edit(path: &str, old: &str, new: &str) -> Self {
        Self::Edit {
            path: path.into(),
            old: old.into(),
            new: new.into(),
        }
    }

    pub(crate) fn read(path: &str) -> Self {
        Self::Read(path.into())
    }

    pub(crate) fn shell(command: &str) -> Self {
        Self::Shell(command.into())
    }

    pub(crate) fn call(tool: &str, input: Value) -> Self {
        Self::Call {
            tool: tool.into(),
            input,
        }
    }

    pub(crate) fn say(text: &str) -> Self {
        Self::Say(text.into())
    }

    /// Copilot takes only absolute paths.
    fn below(mut self, root: &Path) -> Self {
        if let Self::Write { path, .. } | Self::Edit { path, .. } | Self::Read(path) = &mut self {
            *path = text(&root.join(&path)).to_owned();
        }
        self
    }
}

impl Sandbox {
    /// Puts the model's client on PATH and points it at the model, for a client that hookd starts.
    pub(crate) fn serve(&mut self, model: &Model) -> &mut Self {
        self.link(model.client.id(), &model.client.program());
        let variables = self.client_environment(model);
        self.env.extend(variables);
        self
    }

    /// Plays one turn. Paths in the script are from the project's root, and when it runs out the
    /// model says "done".
    pub(crate) fn drive(&self, client: Client, script: impl IntoIterator<Item = Step>) -> Played {
        self.drive_with(client, &client.arguments(), script)
    }

    /// [`Sandbox::drive`] with other arguments for the client.
    pub(crate) fn drive_with(
        &self,
        client: Client,
        arguments: &[&str],
        script: impl IntoIterator<Item = Step>,
    ) -> Played {
        let script: Vec<_> = script
            .into_iter()
            .map(|step| step.below(&self.root))
            .collect();
        offline(|| {
            let model = Model::scripted(client, script);
            let done = self.run_client(&model, arguments);
            let requests = model.requests();
            assert!(
                !requests.is_empty(),
                "{client:?} never asked the model: {done:#?}"
            );
            Played {
                after: requests
                    .into_iter()
                    .skip(1)
                    .map(|request| request.news)
                    .collect(),
                done,
            }
        })
    }

    fn client_environment(&self, model: &Model) -> Vec<(String, String)> {
        let scratch = self.base.join("tmp");
        fs_err::create_dir_all(&scratch).unwrap();
        let mut path = format!("{}:/usr/bin:/bin", text(&self.bin));
        if model.client == Client::Qwen {
            path = format!("{}:{path}", text(&tools::set("node22").join("bin")));
        }
        let own = [
            ("PATH", path),
            ("TMPDIR", text(&scratch).to_owned()),
            ("NO_COLOR", "1".to_owned()),
        ];
        model
            .environment(&self.home)
            .into_iter()
            .chain(own)
            .map(|(name, value)| (name.to_owned(), value))
            .collect()
    }

    /// Its output goes to files, so that a child that it leaves behind holds nothing up.
    fn run_client(&self, model: &Model, arguments: &[&str]) -> Done {
        let [stdout, stderr] = ["client.out", "client.err"].map(|name| self.base.join(name));
        let mut command = self.command(model.client.program());
        command
            .args(arguments)
            .envs(self.client_environment(model))
            .process_group(0)
            .stdin(Stdio::null());
        let mut child = command
            .stdout(File::create(&stdout).unwrap())
            .stderr(File::create(&stderr).unwrap())
            .spawn()
            .unwrap();
        let started = Instant::now();
        while child.try_wait().unwrap().is_none() {
            if started.elapsed() > PATIENCE {
                // SAFETY: the child has not been reaped, so the group that it leads is still ours.
                unsafe { libc::killpg(child.id().cast_signed(), libc::SIGKILL) };
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        let read = |path| String::from_utf8_lossy(&fs_err::read(path).unwrap()).into_owned();
        Done {
            code: child.wait().unwrap().code().unwrap_or(-1),
            stdout: read(stdout),
            stderr: read(stderr),
        }
    }
}
