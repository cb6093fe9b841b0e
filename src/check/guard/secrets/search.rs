//! The credential files that a search through a folder comes upon.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::exposure::Exposure;
use super::files;
use super::pattern::LineSearch;
use crate::base::glob::wildcard_matches;
use crate::base::{paths, walk};
use crate::check::guard::environment::GuardEnv;
use crate::check::guard::tracking::trackable_name;
use crate::outcome::Broken;
use crate::project::Project;
use crate::shell::{Call, Options, expand_braces};
use crate::{secret, state};

/// Every search pays for this walk, so below `apps/web/.env` it only follows what the history knows.
const DEEPEST: usize = 3;
/// Far more than those levels of a large repository hold.
const MOST_ENTRIES: usize = 200_000;
/// These are large, and hold nothing of the user's.
const SKIPPED_FOLDERS: [&str; 6] = [".git", "node_modules", "target", ".venv", "venv", "vendor"];

/// Which of the files below a folder a search opens.
#[derive(Default)]
pub(super) struct Reach {
    skips_hidden: bool,
    skips_ignored: bool,
    /// Patterns for names. With none, any name will do.
    included: Vec<String>,
    excluded: Vec<String>,
}

impl Reach {
    /// `None` if the call does not go into folders.
    pub(super) fn of_call(call: &Call, options: &Options) -> Option<Self> {
        let mut reach = Self::default();
        if call.is("rg") {
            let opens_all = call.has("-uu -uuu");
            reach.skips_hidden = !opens_all && !options.has("--hidden -.");
            reach.skips_ignored = !options.has("-u --no-ignore --no-ignore-vcs");
            for kind in options.values("-t --type") {
                reach.included.push(format!("*.{}", kind.text));
            }
            for glob in options.values("-g --glob") {
                reach.add_glob(&glob.text);
            }
        } else if call.is("grep egrep fgrep") && options.has("-r -R --recursive") {
            let texts = |names| options.values(names).map(|it| it.text.clone()).collect();
            reach.included = texts("--include");
            reach.excluded = texts("--exclude --exclude-dir");
        } else {
            return None;
        }
        Some(reach)
    }

    /// A host's search is `rg --hidden`.
    pub(super) fn of_host_tool(glob: Option<&str>) -> Self {
        let mut reach = Self {
            skips_ignored: true,
            ..Self::default()
        };
        if let Some(glob) = glob {
            reach.add_glob(glob);
        }
        reach
    }

    /// For `rg`, a file that a glob asks for is opened even if it is hidden or ignored.
    fn add_glob(&mut self, glob: &str) {
        for glob in expand_braces(glob) {
            match glob.strip_prefix('!') {
                Some(unwanted) => self.excluded.push(paths::name(unwanted).to_owned()),
                None => {
                    self.included.push(paths::name(&glob).to_owned());
                    self.skips_hidden = false;
                    self.skips_ignored = false;
                }
            }
        }
    }

    fn enters(&self, entry: &walk::DirEntry, known: &[PathBuf]) -> bool {
        let name = entry.file_name().to_string_lossy();
        let is_named_by = |globs: &[String]| globs.iter().any(|it| wildcard_matches(it, &name));
        if (self.skips_hidden && name.starts_with('.')) || is_named_by(&self.excluded) {
            return false;
        }
        if entry.file_type().is_dir() {
            let leads_to_known = || known.iter().any(|file| file.starts_with(entry.path()));
            return (entry.depth() < DEEPEST || leads_to_known())
                && !SKIPPED_FOLDERS.contains(&name.as_ref());
        }
        self.included.is_empty() || is_named_by(&self.included)
    }
}

/// What a search of `folder` would show. Its pattern is compiled only if there is a file to try.
pub(super) fn below(
    env: &GuardEnv,
    folder: &Path,
    reach: &Reach,
    search: impl FnOnce() -> LineSearch,
) -> Result<Vec<Exposure>, Broken> {
    let mut candidates = credential_files_below(env, folder, reach)?;
    if reach.included.is_empty() {
        candidates.extend(saved_copies_below(env.project, folder));
    }
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let search = search();
    let mut exposures = Vec::new();
    for file in candidates {
        env.in_time()?;
        // A file that hookd may not read, the search may not either.
        let Ok(Some(content)) = secret::start_of(&file) else {
            continue;
        };
        // The lines come first, since the rest may have to ask git.
        let lines = Exposure::in_file(String::new(), Some(files::settings_lines(&content)));
        if search.apply(lines).is_none() || (reach.skips_ignored && is_ignored(&file)?) {
            continue;
        }
        exposures.extend(files::exposure(env, &file)?.and_then(|whole| search.apply(whole)));
    }
    Ok(exposures)
}

pub(super) fn credential_files_below(
    env: &GuardEnv,
    folder: &Path,
    reach: &Reach,
) -> Result<Vec<PathBuf>, Broken> {
    let known = env.ask_history(folder, |turn, _| turn.credential_files());
    let known = known.transpose()?.unwrap_or_default();
    let mut found = Vec::new();
    for entry in walk::below(folder, MOST_ENTRIES, |entry| reach.enters(entry, &known)) {
        match entry {
            Ok(entry) if secret::is_credential_path(entry.path()) => found.push(entry.into_path()),
            Err(error) if error.kind() == ErrorKind::FileTooLarge => return Err(error.into()),
            // What cannot be listed, the agent's programs cannot list either.
            Ok(_) | Err(_) => {}
        }
    }
    Ok(found)
}

/// The copies that undo keeps of lost credential files lie deeper than the walk goes.
fn saved_copies_below(project: &Project, folder: &Path) -> Vec<PathBuf> {
    if project.relative(folder).is_some() {
        return Vec::new();
    }
    match project.state(&state::LOST_CREDENTIALS) {
        Ok(copies) if paths::real(&copies).starts_with(paths::real(folder)) => {
            secret::credential_files_in(&copies)
        }
        // With no folder for state there are no copies.
        Ok(_) | Err(_) => Vec::new(),
    }
}

fn is_ignored(file: &Path) -> Result<bool, Broken> {
    let file = paths::real(file);
    let is_in_git = Project::around(&file).is_some_and(|project| project.git_dir.is_some());
    Ok(is_in_git && trackable_name(&file)?.is_none())
}
