//! A copy of a tool that can be started with no launcher, shim or shell in between.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::base::files::Stamp;
use crate::process::{self, Command};
use crate::project::index::Index;

#[derive(Clone, Debug, Default)]
pub(crate) struct Installed {
    /// The tool itself, or its runtime.
    pub(super) program: PathBuf,
    /// What the runtime needs before any script, to find the project's packages.
    pub(super) runtime_arguments: Vec<OsString>,
    pub(super) script: Option<PathBuf>,
    pub(super) variables: Vec<(&'static str, OsString)>,
    /// Folders to put before and behind PATH, for the programs that it starts.
    pub(super) path_first: Vec<PathBuf>,
    pub(super) path_last: Vec<PathBuf>,
    /// What else changes when it or one of its plugins is upgraded.
    pub(super) stamped: Vec<PathBuf>,
    /// The real folder of its npm package. Under Yarn's Plug'n'Play it is inside an archive.
    pub package: Option<PathBuf>,
    /// The version of its npm package.
    pub version: Option<String>,
    /// Its name, where it stands in for the definition's program.
    pub stands_in: Option<&'static str>,
}

impl Installed {
    pub(super) fn new(program: PathBuf) -> Self {
        Self {
            program,
            ..Self::default()
        }
    }

    pub(super) fn script(runtime: PathBuf, script: PathBuf) -> Self {
        Self {
            script: Some(script),
            ..Self::new(runtime)
        }
    }

    /// The tool, ready for its arguments.
    pub(crate) fn command(&self) -> Command {
        self.runtime().args(&self.script)
    }

    /// Its runtime, ready for another script, which then finds what the tool's own would.
    pub(crate) fn runtime(&self) -> Command {
        let mut command = Command::new(&self.program).args(&self.runtime_arguments);
        if !self.path_first.is_empty() || !self.path_last.is_empty() {
            command = command.path_around(&self.path_first, &self.path_last);
        }
        for (name, value) in &self.variables {
            command = command.env(name, value);
        }
        command
    }

    pub(crate) fn name<'a>(&self, usual: &'a str) -> &'a str {
        self.stands_in.unwrap_or(usual)
    }

    /// Changes with the tool, its runtime and its plugins.
    pub(crate) fn basis(&self) -> String {
        let files = [&self.program].into_iter().chain(&self.script);
        Stamp::of_all(files.chain(&self.stamped))
    }
}

/// A program on PATH, or else on the PATH that `hookd init` saw.
pub(super) fn find_program(index: &Index, name: &str) -> Option<PathBuf> {
    let here = Path::new(".");
    process::find(name, &[], here).or_else(|| process::find(name, index.remembered_path(), here))
}
