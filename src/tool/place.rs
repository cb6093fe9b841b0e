//! Where a tool runs: in the work tree, or in a copy of it with other content.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::base::paths;
use crate::outcome::Finding;
use crate::project::Project;
use crate::tree::Checkout;

pub(crate) struct Place<'a> {
    project: &'a Project,
    /// A copy, with the name that tells it from the hook's other copies.
    copy: Option<(Checkout, &'static str)>,
    /// The tool runs in the work tree all the same, and is handed the copy's files.
    is_seen_from_work_tree: bool,
}

impl<'a> Place<'a> {
    pub(crate) fn work_tree(project: &'a Project) -> Self {
        Self {
            project,
            copy: None,
            is_seen_from_work_tree: false,
        }
    }

    pub(crate) fn copy(project: &'a Project, checkout: Checkout, role: &'static str) -> Self {
        Self {
            project,
            copy: Some((checkout, role)),
            is_seen_from_work_tree: false,
        }
    }

    pub(crate) fn seen_from_work_tree(self) -> Self {
        Self {
            is_seen_from_work_tree: true,
            ..self
        }
    }

    /// Where a tool runs that is to stand in this folder of the project.
    pub(super) fn working_folder(&self, folder: &str) -> PathBuf {
        if self.is_seen_from_work_tree {
            return self.project.path(folder);
        }
        self.path(folder)
    }

    pub(crate) fn is_copy(&self) -> bool {
        self.copy.is_some()
    }

    /// Each place has caches of its own: tools that go by file times would take one's results for
    /// another's.
    pub(super) fn role(&self) -> &'static str {
        self.copy.as_ref().map_or("work", |(_, role)| role)
    }

    pub(crate) fn root(&self) -> &Path {
        match &self.copy {
            Some((checkout, _)) => &checkout.root,
            None => &self.project.root,
        }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        let path = self.root().join(paths::from_slashed(name));
        path.components().collect()
    }

    /// The project's name for a path or a file URL that a tool printed in `folder`. One outside the
    /// project stays absolute.
    pub(super) fn name(&self, folder: &str, printed: &str) -> String {
        let path = match printed.strip_prefix("file://") {
            Some(rest) => paths::native(&percent_decode_str(rest).decode_utf8_lossy()),
            None => PathBuf::from(printed),
        };
        let path = paths::normalize(&paths::plain(&self.working_folder(folder).join(path)));
        let inside = self.relative(&path);
        let inside = inside.or_else(|| self.relative(&paths::real(&path)));
        inside.unwrap_or_else(|| paths::slashed(&path))
    }

    fn relative(&self, path: &Path) -> Option<String> {
        paths::relative(path, self.root()).or_else(|| self.project.relative(path))
    }

    /// Findings as a tool printed them in `folder`, with the project's names.
    pub(super) fn adopt(&self, folder: &str, mut findings: Vec<Finding>) -> Vec<Finding> {
        for finding in &mut findings {
            finding.path = finding.path.as_ref().map(|it| self.name(folder, it));
            finding.message = self.without_roots(&finding.message);
        }
        findings
    }

    /// A message as it would read from anywhere, so that those of two places can be compared.
    pub(super) fn without_roots(&self, message: &str) -> String {
        let mut message = message.to_owned();
        for root in [self.root(), &self.project.root] {
            let native = format!("{}{}", root.display(), std::path::MAIN_SEPARATOR);
            message = message.replace(&format!("{}/", paths::slashed(root)), "");
            message = message.replace(&native, "");
        }
        message
    }
}
