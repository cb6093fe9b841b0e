//! A tool's definition, as the signs of its use that `project::usage` looks for.

use std::path::{Path, PathBuf};

use super::{OnPath, Tool};
use crate::project::Project;
use crate::project::ecosystem::Ecosystem;
use crate::project::usage::{self, ToolSigns};

impl Tool {
    pub(crate) fn signs(&self) -> ToolSigns {
        let npm = self.npm.clone().map(|name| (Ecosystem::Node, name));
        let pypi = self.pypi.clone().map(|name| (Ecosystem::Python, name));
        ToolSigns {
            program: self.program.clone(),
            configs: self.configs.clone(),
            packages: npm.into_iter().chain(pypi).collect(),
            counts_formatting: false,
        }
    }

    /// Whether the project uses the tool for files in `folder`.
    pub(crate) fn is_used(&self, project: &Project, folder: &Path) -> bool {
        (self.path == OnPath::Enough && self.on_path().is_some())
            || self.signs().is_used(project, folder)
    }

    /// The nearest config file, from `folder` upward.
    pub(crate) fn config(&self, project: &Project, folder: &Path) -> Option<PathBuf> {
        self.signs().configs(project, folder).next()
    }

    /// Every config file from `folder` upward, the nearest first.
    pub(crate) fn all_configs(&self, project: &Project, folder: &Path) -> Vec<PathBuf> {
        self.signs().configs(project, folder).collect()
    }

    /// Each place where the project's own scripts start the tool at or above `folder`: where it
    /// runs, and the words after its name.
    pub(crate) fn invocations(
        &self,
        project: &Project,
        folder: &Path,
    ) -> Vec<(PathBuf, Vec<String>)> {
        let all = self.signs().invocations(project, folder).into_iter();
        all.filter(|invocation| folder.starts_with(&invocation.folder))
            .map(|invocation| (invocation.folder, invocation.arguments))
            .collect()
    }

    pub(super) fn is_npm_dependency(&self, project: &Project, folder: &Path) -> bool {
        let package = self.npm.as_deref();
        package.is_some_and(|name| usage::depends_on(project, folder, Ecosystem::Node, name))
    }

    pub(super) fn is_python_dependency(&self, project: &Project, folder: &Path) -> bool {
        let package = self.pypi.as_deref();
        package.is_some_and(|name| usage::depends_on(project, folder, Ecosystem::Python, name))
    }
}
