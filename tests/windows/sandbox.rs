//! A git repository in a throwaway profile, with a space and Hangul in its path and nothing of the
//! caller's settings.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use hookd::testing::{env, paths};

use crate::Done;

pub(crate) const HOOKD: &str = env!("CARGO_BIN_EXE_hookd");

pub(crate) struct Sandbox {
    _folder: tempfile::TempDir,
    pub home: PathBuf,
    pub root: PathBuf,
    /// Where events say that the agent stands.
    pub cwd: PathBuf,
    pub env: BTreeMap<OsString, OsString>,
    pub session: String,
    pub agent: Option<String>,
}

/// One of the pinned tools.
pub(crate) fn tool(name: &str) -> PathBuf {
    let tools = env::path("HOOKD_WINDOWS_TOOLS")
        .expect("`HOOKD_WINDOWS_TOOLS` is not set: see docs/windows.md");
    paths::normalize(&tools.join(name))
}

#[track_caller]
pub(crate) fn eventually(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_mins(2), "{what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        let folder = tempfile::Builder::new()
            .prefix("hookd-test-")
            .tempdir()
            .unwrap();
        let home = paths::real(folder.path()).join("사용자 Name");
        let root = home.join("내 Project");
        let temp = home.join(r"AppData\Local\Temp");
        fs::create_dir_all(&temp).unwrap();
        let kept = |name: &str| {
            ["PATH", "PATHEXT", "SYSTEMROOT", "COMSPEC"].contains(&name) || name.starts_with("WINE")
        };
        let inherited =
            std::env::vars_os().filter(|(name, _)| kept(&name.to_string_lossy().to_uppercase()));
        let own = [
            ("USERPROFILE", home.clone()),
            ("APPDATA", home.join(r"AppData\Roaming")),
            ("LOCALAPPDATA", home.join(r"AppData\Local")),
            ("TEMP", temp),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("npm_config_update_notifier", "false".into()),
        ];
        let env = inherited
            .chain(own.map(|(name, value)| (name.into(), value.into())))
            .collect();
        let cwd = root.clone();
        let session = "session-1".into();
        let sandbox = Self {
            _folder: folder,
            home,
            root,
            cwd,
            env,
            session,
            agent: None,
        };
        sandbox.file(
            "../.gitconfig",
            "[user]\nname = dev\nemail = dev@example.com\n[core]\nautocrlf = true\n",
        );
        sandbox
            .file(".gitignore", "node_modules\n.venv\ndist\n.env\n")
            .git(&["init", "-qb", "main"]);
        sandbox
    }

    pub(crate) fn state(&self) -> PathBuf {
        self.home.join(r"AppData\Local\hookd")
    }

    /// Writes a file behind the agent's back.
    pub(crate) fn file(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = paths::normalize(&self.root.join(name));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub(crate) fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub(crate) fn configure(&self, toml: &str) -> &Self {
        self.file(".hookd/config.toml", toml)
    }

    /// Copies a package in, with all that it needs, and lists it in `package.json`.
    pub(crate) fn with_package(&self, name: &str) -> &Self {
        copy(
            &tool(name).join("node_modules"),
            &self.root.join("node_modules"),
        );
        self.file(
            "package.json",
            serde_json::json!({"type": "module", "devDependencies": {name: "*"}}).to_string(),
        )
    }

    pub(crate) fn with_ruff(&self) -> &Self {
        self.file(
            ".venv/Scripts/ruff.exe",
            fs::read(tool("ruff.exe")).unwrap(),
        );
        self.file("ruff.toml", "[lint]\r\nselect = [\"F\"]\r\n")
            .file("src/main.py", "a = 1\r\n")
    }

    /// Registers hookd, commits, and begins a turn.
    pub(crate) fn ready(&self) -> &Self {
        self.hookd(&["init", "--no-selftest"]).exits(0);
        self.git(&["add", "-A"])
            .git(&["commit", "-qm", "work"])
            .prompt()
            .is_silent();
        self
    }

    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().envs(&self.env);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// Like a host, this waits until all who hold the program's pipes have closed them.
    pub(crate) fn run(
        &self,
        program: impl AsRef<OsStr>,
        args: &[&str],
        stdin: impl Into<Vec<u8>>,
    ) -> Done {
        let mut child = self.command(program).args(args).spawn().unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(&stdin.into())
            .unwrap();
        let (sender, receiver) = std::sync::mpsc::channel();
        std::thread::spawn(move || sender.send(child.wait_with_output().unwrap()));
        let output = receiver
            .recv_timeout(Duration::from_mins(10))
            .expect("its pipes should have closed");
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Done {
            code: output.status.code().unwrap(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    pub(crate) fn hookd(&self, args: &[&str]) -> Done {
        self.run(HOOKD, args, "")
    }

    #[track_caller]
    pub(crate) fn git(&self, args: &[&str]) -> &Self {
        self.run("git", args, "").exits(0);
        self
    }
}

impl Drop for Sandbox {
    /// Stops any worker that the test started.
    fn drop(&mut self) {
        if self.state().join("workers").exists() {
            let _ = self.command(HOOKD).arg("uninstall").output();
        }
    }
}

/// Not by hard links: while one test deletes its name for a file, another could not read its own.
fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let from = entry.path();
        let to = to.join(entry.file_name());
        if entry.file_type().unwrap().is_dir() {
            copy(&from, &to);
        } else {
            fs::copy(&from, &to).unwrap();
        }
    }
}
