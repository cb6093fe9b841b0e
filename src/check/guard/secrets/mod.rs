//! The `secrets` guard: credentials stay out of the agent's context, and out of what git tracks.

mod command;

use std::io::Read as _;
use std::path::{Path, PathBuf};

pub(crate) use self::command::judge as judge_command;
use super::environment::{GuardEnv, State, Zone};
use super::report::GuardReport;
use super::rules;
use crate::base::glob::wildcard_matches;
use crate::base::{paths, text};
use crate::check::Planned;
use crate::event::{Change, Read};
use crate::outcome::{Broken, Finding};
use crate::project::Project;
use crate::secret::{self, Holds};

pub(crate) fn judge_read(
    site: &GuardEnv,
    read: &Read,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    let files = match &read.search {
        None => vec![read.path.clone()],
        Some(search) if !search.shows_lines => Vec::new(),
        Some(_) if secret::is_credential_path(&read.path) && !read.path.is_dir() => {
            vec![read.path.clone()]
        }
        // A host's search skips ignored files, unless it is pointed at them.
        Some(search) if search.glob.is_some() || site.project.relative(&read.path).is_none() => {
            let wanted = |name: &str| {
                search
                    .glob
                    .as_ref()
                    .is_none_or(|glob| wildcard_matches(paths::name(glob), name))
            };
            found_by_search(&read.path, &search.pattern, &wanted)?
        }
        Some(_) => Vec::new(),
    };
    for file in files {
        if let Some(what) = exposure(site, &file, false)? {
            report.add(rules::READ.finding(&format!("This would show {what}")));
        }
    }
    Ok(())
}

pub(crate) fn judge_edit(edit: &Planned, report: &mut GuardReport) -> Result<(), Broken> {
    let added = match edit.change {
        Change::Write(text) | Change::Opaque(text) => vec![text.as_str()],
        Change::Replace(replacements) => replacements
            .iter()
            .map(|replacement| replacement.new.as_str())
            .collect(),
        Change::Delete => Vec::new(),
    };
    for text in added {
        if let Some(finding) = leak(&edit.path, text)? {
            report.add(finding);
        }
    }
    Ok(())
}

/// The finding, if `text` would put a credential that is not there yet into a file that git would
/// track.
fn leak(path: &Path, text: &str) -> Result<Option<Finding>, Broken> {
    let found = secret::find(text);
    if found.is_empty() {
        return Ok(None);
    }
    let Some(name) = tracked_name(path)? else {
        return Ok(None);
    };
    let before = head(path)?.unwrap_or_default();
    let new = found
        .iter()
        .find(|found| !before.contains(&text[found.span.clone()]));
    let harm = new.map(|new| {
        format!(
            "This would write what looks like {} where git would track it",
            new.kind
        )
    });
    Ok(harm.map(|harm| rules::WRITE.finding(&harm).in_file(name)))
}

/// The file's name in its repository, unless it is in none or git ignores it.
fn tracked_name(path: &Path) -> Result<Option<String>, Broken> {
    let path = paths::real(path);
    let Some((git, tree)) = Project::around(&path).and_then(|tree| Some((tree.git()?, tree)))
    else {
        return Ok(None);
    };
    let name = tree.name(&path);
    Ok((!name.starts_with(".git/") && git.ignored(&[&name])?.is_empty()).then_some(name))
}

/// The start of a regular file. A pipe or a device is never opened: reading one could block, or use
/// up its content.
fn head(path: &Path) -> Result<Option<String>, Broken> {
    if !path.is_file() {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    fs_err::File::open(path)?
        .take(1 << 20)
        .read_to_end(&mut bytes)?;
    Ok(Some(text::decode(&bytes).into_owned()))
}

fn has_credential(content: &str) -> bool {
    secret::redact(content) != content
}

/// What showing a file would give away, if anything. `may_appear` when the command could make it
/// first.
fn exposure(site: &GuardEnv, path: &Path, may_appear: bool) -> Result<Option<String>, Broken> {
    let holds = secret::holds(path);
    if holds == Holds::Nothing || path.is_dir() {
        return Ok(None);
    }
    let path = paths::real(path);
    let name = site.name(&path);
    let zone = site.zone(&path);
    let content = match head(&path) {
        Ok(Some(content)) => content,
        Ok(None) if zone != Zone::Outside && !may_appear && !path.exists() => return Ok(None),
        // What hookd cannot read, `sudo` can.
        Ok(None) | Err(_) => {
            return Ok((holds == Holds::Credentials).then(|| format!("the credentials in {name}")));
        }
    };
    let keys = secret::key_names(&content);
    let is_blank = content.lines().map(str::trim).all(|line| {
        line.is_empty()
            || line.starts_with('#')
            || (line.ends_with('=') && line.matches('=').count() == 1 && line.len() < 40)
    });
    let is_harmless = if holds == Holds::Perhaps {
        !has_credential(&content)
    } else {
        is_blank
            || (secret::find(&content).is_empty()
                && (site.is_scratch(&path, State::Ignored) || is_tracked(&path)?))
    };
    Ok((!is_harmless).then(|| match keys.as_slice() {
        [] => format!("the credentials in {name}"),
        keys => format!(
            "the values in {name}. Its keys are {}",
            text::list(keys, 40)
        ),
    }))
}

fn is_tracked(path: &Path) -> Result<bool, Broken> {
    let Some((git, tree)) = Project::around(path).and_then(|tree| Some((tree.git()?, tree))) else {
        return Ok(false);
    };
    Ok(!git
        .run(["--literal-pathspecs", "ls-files", "--", &tree.name(path)])?
        .is_empty())
}

/// The credential files directly in a folder.
fn credential_files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .map(|entry| entry.path())
        .filter(|path| secret::is_credential_path(path))
        .collect()
}

/// Those in which a search would print a line with a credential. The pattern's plain words stand in
/// for it.
fn found_by_search(
    folder: &Path,
    pattern: &str,
    wanted: &dyn Fn(&str) -> bool,
) -> Result<Vec<PathBuf>, Broken> {
    let plain = pattern
        .to_lowercase()
        .replace(".*", "*")
        .replace(['\\', '^', '$', '(', ')'], "");
    let is_hit = |line: &str| {
        let lower = line.to_lowercase();
        plain
            .split('|')
            .any(|part| part == "." || wildcard_matches(&format!("*{part}*"), &lower))
    };
    let mut found = Vec::new();
    for file in credential_files(folder) {
        if wanted(paths::name(&paths::slashed(&file)))
            && head(&file)?.is_some_and(|content| {
                content.lines().any(|line| {
                    is_hit(line) && (has_credential(line) || !line.contains(['=', '#', ':', '[']))
                })
            })
        {
            found.push(file);
        }
    }
    Ok(found)
}
