//! Compares configs by what they demand. The changed configs of one folder are taken together, so
//! that a setting may move from one file to another.

mod command;
mod document;
mod fates;
mod folder;
mod formats;
mod gates;
mod javascript;
mod lowered;
mod lowering;
mod options;
mod other_tools;
mod patterns;
mod pipelines;
mod python;
mod reach;
mod reading;
mod script;
mod settings;

use std::collections::BTreeMap;

use self::folder::{ChangedConfig, Folder};
use self::formats::ConfigFormat;
use self::lowering::Deletions;
use self::reach::Reach;
use self::reading::Reading;
use super::change::{FileChange, ProjectView, unparsable};
use super::finding::{Differences, excerpt};
use crate::outcome::Broken;
use crate::project::document::LARGEST_FILE;

pub(super) fn applies_to(path: &str) -> bool {
    ConfigFormat::from_path(path).is_some()
}

pub(super) fn compare(
    changes: &[&FileChange],
    project: &dyn ProjectView,
) -> Result<Differences, Broken> {
    let mut found = Differences::default();
    let mut folders: BTreeMap<&str, Vec<ChangedConfig>> = BTreeMap::new();
    for &change in changes.iter().filter(|it| it.before != it.after) {
        let Some(format) = ConfigFormat::from_path(&change.path) else {
            continue;
        };
        project.check_time()?;
        match read_both(format, change) {
            Ok(config) => folders
                .entry(format.home(&change.path))
                .or_default()
                .extend(config),
            Err(gap) => found.gaps.push(gap),
        }
    }

    let reach = Reach::new(project);
    for (&path, configs) in &folders {
        if has_left(path, configs, changes) {
            continue;
        }
        let folder = Folder {
            path,
            configs,
            project,
            deletions: Deletions {
                folder: path,
                changes,
            },
        };
        for lowering in folder.compare()? {
            found.weakenings.extend(reach.weigh(path, lowering)?);
        }
    }
    Ok(found)
}

/// `None` for a config that demanded nothing and cannot be compared: one that is new and does not
/// parse, and one that did not parse and is mended or deleted.
fn read_both(
    format: ConfigFormat,
    change: &FileChange,
) -> Result<Option<ChangedConfig<'_>>, Broken> {
    change.check_size(LARGEST_FILE as usize)?;
    let before = read(format, &change.path, change.before.as_deref());
    let after = read(format, &change.path, change.after.as_deref());
    match (before, after) {
        (Ok(before), Ok(after)) => Ok(Some(ChangedConfig {
            change,
            before,
            after,
        })),
        (_, Err(error)) if change.before.is_some() => {
            Err(unparsable(&change.path, excerpt(&error.to_string())))
        }
        _ => Ok(None),
    }
}

fn read(format: ConfigFormat, path: &str, text: Option<&str>) -> anyhow::Result<Reading> {
    match text {
        Some(text) => format.read(path, text),
        None => Ok(Reading::default()),
    }
}

/// Whether a folder's configs have all moved as they were, or gone along with its code.
fn has_left(folder: &str, configs: &[ChangedConfig], changes: &[&FileChange]) -> bool {
    if configs.iter().any(|config| config.change.after.is_some()) {
        return false;
    }
    let mut deleted = changes.iter().filter(|change| change.after.is_none());
    if !folder.is_empty()
        && deleted.any(|it| patterns::covers(folder, &it.path) && !applies_to(&it.path))
    {
        return true;
    }
    configs.iter().all(|config| {
        let mut added = changes.iter().filter(|change| change.before.is_none());
        added.any(|change| change.after == config.change.before)
    })
}
