//! The pages that hookd writes in `plan/`, as views for a person. A file that hookd did not write is
//! never written to.

use std::io::{self, Write};
use std::path::Path;

use crate::base::{clock, files, text};
use crate::outcome::{Broken, BrokenKind};

/// How far into a file its signature is looked for.
const HEADER_BYTES: u64 = 400;

pub(crate) struct Page {
    usual_name: &'static str,
    /// Used where the person has a file of the usual name.
    other_name: &'static str,
    /// The words near its start by which hookd knows its own page.
    pub signature: &'static str,
}

pub(crate) const STATE: Page = Page {
    usual_name: "plan/STATE.md",
    other_name: "plan/STATE.hookd.md",
    signature: "hookd rewrites this page",
};
pub(crate) const LOG: Page = Page {
    usual_name: "plan/LOG.md",
    other_name: "plan/LOG.hookd.md",
    signature: "# Loop log",
};
pub(crate) const DIAGRAM: Page = Page {
    usual_name: "plan/DAG.md",
    other_name: "plan/DAG.hookd.md",
    signature: "Written by `hookd plan check`",
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Hookd,
    Nobody,
    Person,
}

impl Page {
    /// Its name in this project: the one that it has already, or else one that is free.
    pub(crate) fn locate(&self, root: &Path) -> Result<&'static str, Broken> {
        for wanted in [Owner::Hookd, Owner::Nobody] {
            for name in [self.usual_name, self.other_name] {
                if self.owner(&root.join(name))? == wanted {
                    return Ok(name);
                }
            }
        }
        let cause = format!(
            "hookd wrote neither `{}` nor `{}`, and will not replace them",
            self.usual_name, self.other_name
        );
        Err(Broken::new(BrokenKind::Input, cause, "Rename one of them."))
    }

    fn owner(&self, path: &Path) -> io::Result<Owner> {
        match path.symlink_metadata() {
            Err(error) if files::is_absent(&error) => return Ok(Owner::Nobody),
            Ok(metadata) if !metadata.is_file() => return Ok(Owner::Person),
            _ => {}
        }
        let start = files::read_start(path, HEADER_BYTES)?.unwrap_or_default();
        if start.is_empty() {
            Ok(Owner::Nobody)
        } else if text::decode(&start).contains(self.signature) {
            Ok(Owner::Hookd)
        } else {
            Ok(Owner::Person)
        }
    }

    /// Brings the page up to date, and gives its name.
    pub(crate) fn write(&self, root: &Path, text: &str) -> Result<&'static str, Broken> {
        let name = self.locate(root)?;
        let path = root.join(name);
        if files::read(&path)?.as_deref() != Some(text.as_bytes()) {
            files::write_atomic(&path, text)?;
        }
        Ok(name)
    }
}

/// The names that hookd's pages have in this project.
pub(crate) fn names(root: &Path) -> Result<Vec<&'static str>, Broken> {
    [STATE, LOG, DIAGRAM]
        .iter()
        .map(|page| page.locate(root))
        .collect()
}

/// Adds a line to the log.
pub(crate) fn log(root: &Path, line: &str) -> Result<(), Broken> {
    let path = root.join(LOG.locate(root)?);
    let mut file = fs_err::OpenOptions::new()
        .create(true)
        .append(true)
        .open(path)?;
    let heading = match file.metadata()?.len() {
        0 => format!("{}\n\n", LOG.signature),
        _ => String::new(),
    };
    let now = clock::format(clock::now());
    let to_the_second = now.split('.').next().unwrap_or_default();
    let entry = format!("{heading}- {to_the_second}Z {}\n", inert(line));
    Ok(file.write_all(entry.as_bytes())?)
}

/// One line in which a Markdown viewer finds no HTML and loads no image.
pub(super) fn inert(text: &str) -> String {
    text::one_line(text)
        .replace('<', "&lt;")
        .replace("![", "!\\[")
}
