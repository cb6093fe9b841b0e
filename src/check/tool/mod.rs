//! A project's own tools: whether it uses one, and how to start its copy with no launcher, shim or
//! shell in between.
//!
//! Everything is looked up from a folder upward, so each package of a monorepo gets its own answer.
//! What differs between tools is data: the `[tool]` table of a hook's file is a [`Tool`].

mod install;
mod node;
mod usage;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::check::proof;
use crate::outcome::Broken;
use crate::process::{self, Command};
use crate::project::{Project, environments};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Tool {
    /// The program's name, as a script would spell it.
    pub program: String,
    /// Its config files, the strongest first. `file#a.b` counts only if the file has that key or
    /// section.
    pub configs: Vec<String>,
    /// Its package on npm.
    pub npm: Option<String>,
    /// Native programs in packages beside that one, as `package/path` with `{os}` and `{arch}` as
    /// Node spells them. The first that exists is started in place of the package's script.
    pub native: Vec<String>,
    /// Its package on the Python Package Index.
    pub pypi: Option<String>,
    pub path: OnPath,
    /// The sentence that says how to install it, where no package manager of the project does.
    pub install: Option<String>,
}

/// What a copy on PATH is good for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum OnPath {
    #[default]
    Never,
    /// It serves a project that has no copy of its own.
    Fallback,
    /// It also counts as use.
    Enough,
}

/// A copy of a tool that can be started.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Installed {
    /// The tool itself, or `node`.
    program: PathBuf,
    /// What `node` needs before any script, to find the project's packages.
    node_args: Vec<OsString>,
    script: Option<PathBuf>,
    node_path: Option<OsString>,
    /// The real folder of its npm package. Under Yarn's Plug'n'Play it is inside an archive.
    pub package: Option<PathBuf>,
    /// The version of its npm package.
    pub version: Option<String>,
}

impl Tool {
    /// The project's copy for files in `folder`, or why there is none and how to install it.
    ///
    /// Under Plug'n'Play this runs the project's own code, so ask only in a trusted project.
    pub(crate) fn locate(&self, project: &Project, folder: &Path) -> Result<Installed, Broken> {
        if let Some(installed) = node::locate(self, project, folder)? {
            return Ok(installed);
        }
        let in_environment = self
            .pypi
            .as_ref()
            .and_then(|_| environments::python_program(&self.program, folder, &project.root));
        // A project that pins a version in `package.json` is not served by whichever one PATH has.
        let on_path = || {
            self.on_path()
                .filter(|_| !self.is_npm_dependency(project, folder))
        };
        let program = in_environment
            .or_else(on_path)
            .ok_or_else(|| install::missing(self, project, folder))?;
        Ok(Installed::native(program))
    }

    fn on_path(&self) -> Option<PathBuf> {
        (self.path != OnPath::Never)
            .then(|| find_program(&self.program))
            .flatten()
    }
}

impl Installed {
    fn native(program: PathBuf) -> Self {
        Self {
            program,
            node_args: Vec::new(),
            script: None,
            node_path: None,
            package: None,
            version: None,
        }
    }

    /// The tool, ready for its arguments.
    pub(crate) fn command(&self) -> Command {
        match &self.script {
            Some(script) => self.node(script),
            None => Command::new(&self.program),
        }
    }

    /// Another script, started as the tool's own would be. Only for a tool that runs on Node.
    pub(crate) fn node(&self, script: &Path) -> Command {
        let command = Command::new(&self.program)
            .args(&self.node_args)
            .arg(script);
        self.node_path
            .iter()
            .fold(command, |command, path| command.env("NODE_PATH", path))
    }

    /// What a [`proof`] rests on: hookd, the tool, its runtime, and these files.
    pub(crate) fn basis(&self, configs: &[PathBuf]) -> String {
        let manifest = self
            .package
            .as_ref()
            .map(|package| package.join("package.json"));
        proof::basis(
            [&self.program]
                .into_iter()
                .chain(&self.script)
                .chain(&manifest)
                .chain(configs),
        )
    }
}

/// The interpreter of the virtual environment that serves `folder`, which a type checker must be
/// told of.
pub(crate) fn interpreter(project: &Project, folder: &Path) -> Option<PathBuf> {
    environments::python_program("python", folder, &project.root)
}

fn find_program(name: &str) -> Option<PathBuf> {
    process::find(name, &[], Path::new("."))
}

fn executable(name: &str) -> String {
    format!("{name}{}", std::env::consts::EXE_SUFFIX)
}

#[cfg(test)]
mod tests;
