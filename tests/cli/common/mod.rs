//! The sealed context of every test: a git repository in a throwaway home, with nothing from the
//! caller's environment.
#![allow(
    dead_code,
    reason = "the benchmark shares this module, and each uses a part"
)]

pub(crate) mod client;
mod done;
mod events;
pub(crate) mod plans;
pub(crate) mod tools;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use proptest::test_runner::{Config, RngSeed, contextualize_config};
use serde_json::Value;

pub(crate) use self::done::Done;
#[allow(unused_imports)]
pub(crate) use self::events::{Reply, finished};

pub(crate) const HOOKD: &str = env!("CARGO_BIN_EXE_hookd");
pub(crate) const SETTINGS: &str = ".claude/settings.local.json";

pub(crate) struct Sandbox {
    _folder: tempfile::TempDir,
    /// Holds all the rest.
    pub base: PathBuf,
    pub home: PathBuf,
    /// The only folder on PATH. See [`Sandbox::link`].
    pub bin: PathBuf,
    pub root: PathBuf,
    /// Where commands run and events say that the agent stands.
    pub cwd: PathBuf,
    pub env: BTreeMap<String, String>,
    pub session: String,
    /// Events come from this subagent.
    pub agent: Option<String>,
}

impl Sandbox {
    /// A repository with no commit, in a folder whose name has a space and Hangul.
    pub(crate) fn new() -> Self {
        Self::named("내 project")
    }

    pub(crate) fn named(name: &str) -> Self {
        let sandbox = Self::without_git(name);
        sandbox.git(&["init", "-qb", "main"]);
        sandbox.file(
            ".gitignore",
            "node_modules\n.venv\ndist\ntarget\n.env\n__pycache__\n",
        );
        sandbox
    }

    pub(crate) fn without_git(name: &str) -> Self {
        let folder = tempfile::Builder::new()
            .prefix("hookd-test-")
            .tempdir()
            .unwrap();
        let base = folder.path().canonicalize().unwrap();
        let home = base.join("home");
        let bin = base.join("bin");
        let root = home.join(name);
        fs::create_dir_all(&root).unwrap();
        fs::create_dir(&bin).unwrap();
        fs::write(
            home.join(".gitconfig"),
            "[user]\nname = dev\nemail = dev@example.com\n",
        )
        .unwrap();
        let env = [
            ("HOME", text(&home)),
            ("PATH", text(&bin)),
            ("HOOKD_HOME", text(&base.join("state"))),
            ("LANG", "C.UTF-8"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
        ]
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .into();
        let cwd = root.clone();
        let session = "session-1".into();
        let sandbox = Self {
            _folder: folder,
            base,
            home,
            bin,
            root,
            cwd,
            env,
            session,
            agent: None,
        };
        for program in "git node python3 sh bash env cat ls sed sleep mkdir rm touch uname dirname \
                        basename readlink"
            .split(' ')
        {
            sandbox.link(program, &tools::system(program));
        }
        sandbox
    }

    /// Puts a program on the sandbox's PATH.
    pub(crate) fn link(&self, name: &str, program: &Path) -> &Self {
        let _ = fs::remove_file(self.bin.join(name));
        symlink(program, self.bin.join(name)).unwrap();
        self
    }

    /// Writes a file behind the agent's back: no event is sent.
    pub(crate) fn file(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Writes a program, in place of any link of that name.
    pub(crate) fn script(&self, name: impl AsRef<Path>, content: &str) -> &Self {
        let path = self.root.join(name);
        let _ = fs::remove_file(&path);
        self.file(&path, content);
        fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
        self
    }

    pub(crate) fn remove(&self, name: &str) -> &Self {
        let path = self.root.join(name);
        fs::remove_file(&path)
            .or_else(|_| fs::remove_dir_all(&path))
            .unwrap();
        self
    }

    pub(crate) fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub(crate) fn configure(&self, toml: &str) -> &Self {
        self.file(".hookd/config.toml", toml)
    }

    /// Links packages of the pinned `node` set in, as pnpm does, and lists them in `package.json`.
    pub(crate) fn with_packages(&self, packages: &[&str]) -> &Self {
        for package in packages {
            let link = self.root.join("node_modules").join(package);
            fs::create_dir_all(link.parent().unwrap()).unwrap();
            symlink(tools::package("node", package), link).unwrap();
        }
        let listed: BTreeMap<_, _> = packages.iter().map(|name| (name, "*")).collect();
        self.file(
            "package.json",
            serde_json::json!({"name": "app", "type": "module", "devDependencies": listed})
                .to_string(),
        )
    }

    pub(crate) fn with_eslint(&self) -> &Self {
        let rules = r#"{ "no-debugger": "error", "no-undef": "error", "no-unused-vars": "error", "no-var": "warn" }"#;
        self.with_packages(&["eslint"]).file(
            "eslint.config.js",
            format!("export default [{{ rules: {rules} }}];\n"),
        );
        self.file("src/index.js", "export const a = 1;\n")
    }

    pub(crate) fn with_ruff(&self) -> &Self {
        fs::create_dir_all(self.root.join(".venv/bin")).unwrap();
        symlink(
            tools::set("python").join("bin/ruff"),
            self.root.join(".venv/bin/ruff"),
        )
        .unwrap();
        self.file("ruff.toml", "[lint]\nselect = [\"F\"]\n")
            .file("src/main.py", "a = 1\n")
    }

    /// Registers hookd, commits, and begins a turn.
    pub(crate) fn ready(&self) -> &Self {
        self.hookd(&["init", "--no-selftest"]).exits(0);
        self.commit();
        self.prompt();
        self
    }

    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> std::process::Command {
        let mut command = std::process::Command::new(program);
        command.current_dir(&self.cwd).env_clear().envs(&self.env);
        command
    }

    pub(crate) fn run(
        &self,
        program: impl AsRef<OsStr>,
        args: &[&str],
        stdin: impl Into<Vec<u8>>,
    ) -> Done {
        let mut command = assert_cmd::Command::from_std(self.command(program));
        let output = command
            .args(args)
            .write_stdin(stdin)
            .timeout(Duration::from_mins(10))
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Done {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    pub(crate) fn hookd(&self, args: &[&str]) -> Done {
        self.run(HOOKD, args, "")
    }

    /// Kills hookd after a while. Gives whether it was still at work by then.
    pub(crate) fn hookd_and_kill(&self, args: &[&str], stdin: &str, after: Duration) -> bool {
        let mut command = self.command(HOOKD);
        command.args(args).stdin(Stdio::piped());
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let input = child.stdin.take();
        input.unwrap().write_all(stdin.as_bytes()).unwrap();
        std::thread::sleep(after);
        child.kill().unwrap();
        child.wait().unwrap().code().is_none()
    }

    #[track_caller]
    pub(crate) fn git(&self, args: &[&str]) -> String {
        self.run(self.bin.join("git"), args, "")
            .exits(0)
            .stdout
            .clone()
    }

    pub(crate) fn commit(&self) -> &Self {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", "work", "--allow-empty"]);
        self
    }

    pub(crate) fn journal(&self) -> Vec<Value> {
        self.hookd(&["log", "--json"])
            .stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// How a hook's latest check ended, by the journal.
    pub(crate) fn last_outcome(&self, hook: &str) -> Option<String> {
        let checks = self
            .journal()
            .into_iter()
            .flat_map(|record| record["checks"].as_array().unwrap().clone());
        checks
            .filter(|check| check["hook"] == hook)
            .map(|check| check["outcome"].as_str().unwrap().to_owned())
            .next_back()
    }

    /// Text for a snapshot, without the sandbox's own paths.
    pub(crate) fn masked(&self, output: &str) -> String {
        output
            .replace(text(&self.root), "[root]")
            .replace(text(&self.base), "[base]")
            .replace(HOOKD, "[hookd]")
    }
}

impl Drop for Sandbox {
    /// Stops any worker that the test started.
    fn drop(&mut self) {
        let _ = self
            .command(HOOKD)
            .current_dir(&self.root)
            .arg("uninstall")
            .output();
    }
}

/// The settings of a property test whose every case runs the binary many times. The cases are the
/// same on each run, and `PROPTEST_CASES` asks for more of them.
pub(crate) fn seeded(cases: u32) -> Config {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(80),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    };
    contextualize_config(config)
}

pub(crate) fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}
