//! The paths and scripts that instructions name, but that are not there.
//!
//! Instructions rightly name much that is missing: examples, files to create, other projects'
//! files. So a mention is certainly stale only if it is a link or an import, or if git shows that
//! what it names was removed while the line stood as it does. A line that was written later may
//! well be about the removal.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;

use super::checkout::{self, Checkout, is_source_or_document};
use super::history::{History, Removal};
use super::inventory::{Item, Origin};
use super::mentions::{self, Mention, Named, PathForm, ScriptName};
use super::{Certainty, Remark};
use crate::base::{dirs, paths};
use crate::project::programs::TaskRunner;
use crate::project::scripts;
use crate::rules::readers::NESTED_NAMES;

const SHALLOW: &str = "this clone is shallow, so git cannot show whether a missing path or script \
                       was once there, and a stale one may pass; run `git fetch --unshallow`, or \
                       set `fetch-depth: 0` in CI";
const NO_HISTORY: &str = "there is no git history to show whether a missing path or script was \
                          once there, so a stale one may pass";

pub(super) struct Staleness {
    pub remarks: Vec<Remark>,
    pub history_gap: Option<&'static str>,
}

pub(super) fn find(items: &[Item], checkout: &Checkout) -> Result<Staleness> {
    let mut mentions: Vec<Mention> = Vec::new();
    for item in items {
        // An imported file of code or data.
        let is_data =
            !item.is_instructions && item.topic.is_empty() && item.origin != Origin::Memory;
        if !is_data {
            mentions.extend(mentions::in_item(item));
        }
    }
    let mut inspector = Inspector::new(checkout, &mentions)?;
    let mut remarks = Vec::new();
    // Each name is reported once for a file, at the first line that is most certainly stale.
    let mut reported: HashMap<(&str, String), usize> = HashMap::new();
    for mention in &mentions {
        let key = (mention.item.name.as_str(), label(&mention.named));
        let known = reported.get(&key).copied();
        if known.is_some_and(|index: usize| is_certain(&remarks[index])) {
            continue;
        }
        match (inspector.inspect(mention)?, known) {
            (Some(remark), None) => {
                reported.insert(key, remarks.len());
                remarks.push(remark);
            }
            (Some(remark), Some(index)) if is_certain(&remark) => remarks[index] = remark,
            _ => {}
        }
    }
    let history_gap = match &inspector.history {
        Some(history) => history.is_shallow.then_some(SHALLOW),
        None => (!remarks.iter().all(is_certain)).then_some(NO_HISTORY),
    };
    Ok(Staleness {
        remarks,
        history_gap,
    })
}

fn is_certain(remark: &Remark) -> bool {
    remark.certainty == Certainty::Certain
}

fn label(named: &Named) -> String {
    match named {
        Named::Path { path, .. } => path.clone(),
        Named::Script(script) => format!("{:?} {}", script.runner, script.name),
    }
}

struct Inspector<'a> {
    checkout: &'a Checkout<'a>,
    history: Option<History>,
    /// Build output and private files are missing from a fresh clone, and rightly named.
    ignored: HashSet<String>,
    scripts: HashMap<TaskRunner, Option<HashSet<String>>>,
    script_removals: HashMap<String, Option<Removal>>,
}

impl<'a> Inspector<'a> {
    fn new(checkout: &'a Checkout, mentions: &[Mention]) -> Result<Self> {
        let mut missing = HashSet::new();
        for mention in mentions {
            if let Named::Path { path, .. } = &mention.named {
                missing.extend(places(checkout, mention.item, path));
            }
        }
        missing.retain(|place| !checkout.has(place));
        let missing: Vec<_> = missing.iter().map(String::as_str).collect();
        Ok(Self {
            checkout,
            history: History::load(checkout)?,
            ignored: checkout.ignored(&missing)?,
            scripts: HashMap::new(),
            script_removals: HashMap::new(),
        })
    }

    fn inspect(&mut self, mention: &Mention) -> Result<Option<Remark>> {
        match &mention.named {
            Named::Path { path, form } if path.starts_with("~/") => {
                Ok(in_home(mention, path, *form))
            }
            // The user's own files speak of every project.
            _ if mention.item.origin == Origin::User => Ok(None),
            Named::Path { path, form } => self.inspect_path(mention, path, *form),
            Named::Script(script) => self.inspect_script(mention, script),
        }
    }

    fn inspect_path(
        &self,
        mention: &Mention,
        path: &str,
        form: PathForm,
    ) -> Result<Option<Remark>> {
        let item = mention.item;
        let places = places(self.checkout, item, path);
        let is_fine = |place: &String| self.checkout.has(place) || self.ignored.contains(place);
        if places.is_empty() || places.iter().any(is_fine) {
            return Ok(None);
        }
        let bare = path.trim_start_matches("./").trim_matches('/');
        let namesake = match self.checkout.namesake(bare) {
            Some(other) => format!("; there is a `{other}`"),
            None => String::new(),
        };
        if let Some(rule) = dead_reference_rule(item, path, form) {
            let message = format!("`{path}` leads nowhere{namesake}");
            return Ok(Some(remark(mention, Certainty::Certain, rule, message)));
        }
        let is_elsewhere = self.checkout.has_below_some_folder(bare);
        if let Some(removal) = self.path_removal(&places, bare, is_elsewhere) {
            let message = format!("`{path}` {}", removed(&removal));
            // A bare name that belonged to some other folder may only show how files are named.
            if !bare.contains('/') && !places.contains(&removal.path) {
                return Ok(hint(mention, "dead-path", message));
            }
            if self.may_be_only_empty(item, &removal)? {
                let message = format!("`{path}` is empty or {}", removed(&removal));
                return Ok(hint(mention, "dead-path", message));
            }
            return self
                .about_removal(mention, &removal, "dead-path", &message, &namesake)
                .map(Some);
        }
        if is_elsewhere || !self.looks_like_own_path(&places, path, form) {
            return Ok(None);
        }
        Ok(hint(
            mention,
            "dead-path",
            format!("`{path}` does not exist{namesake}"),
        ))
    }

    /// git keeps no empty folder, so one that holds work in progress, or a skill's output, comes and goes.
    fn may_be_only_empty(&self, item: &Item, removal: &Removal) -> Result<bool> {
        let Some(history) = self.history.as_ref().filter(|_| removal.commit.is_some()) else {
            return Ok(false);
        };
        let times = history.times_emptied(&removal.path)?;
        Ok(times > 1 || (times == 1 && !item.is_instructions))
    }

    fn path_removal(&self, places: &[String], bare: &str, is_elsewhere: bool) -> Option<Removal> {
        let removals = self.history.as_ref()?.removals_like(bare);
        // A lone word may be any file of that name, or no file at all.
        let is_lone_name = !bare.contains('/');
        if is_lone_name && is_elsewhere {
            return None;
        }
        for removal in removals {
            let is_at = |place: &String| {
                *place == removal.path || !is_lone_name && checkout::names_it(place, &removal.path)
            };
            if places.iter().any(is_at) {
                return Some(removal.clone());
            }
        }
        if is_elsewhere || (is_lone_name && !is_source_or_document(bare)) {
            return None;
        }
        let mut from_other_folders = removals.iter().filter(|it| !self.checkout.has(&it.path));
        from_other_folders
            .find(|it| checkout::names_end_of(bare, &it.path))
            .cloned()
    }

    /// `src/auth` might as well be `and/or` or `origin/main`, unless there is a folder `src`.
    fn looks_like_own_path(&self, places: &[String], path: &str, form: PathForm) -> bool {
        let Some((first, rest)) = path.trim_start_matches("./").split_once('/') else {
            return form == PathForm::Link;
        };
        if rest.is_empty() || first.is_empty() {
            return false;
        }
        let rest = format!("/{}", rest.trim_end_matches('/'));
        let mut first_folders = places.iter().filter_map(|place| place.strip_suffix(&rest));
        let starts_in_a_folder = first_folders.any(|it| self.checkout.project.path(it).is_dir());
        let has_extension = mentions::has_extension(path);
        if form == PathForm::Prose {
            return starts_in_a_folder && has_extension;
        }
        starts_in_a_folder || (has_extension && !first.contains('.'))
    }

    fn inspect_script(&mut self, mention: &Mention, script: &ScriptName) -> Result<Option<Remark>> {
        let ScriptName { runner, name, .. } = script;
        let defined = self
            .scripts
            .entry(*runner)
            .or_insert_with(|| self.checkout.scripts(*runner));
        if defined
            .as_ref()
            .is_none_or(|names| names.contains(name) || names.contains("*"))
        {
            return Ok(None);
        }
        let key = label(&mention.named);
        if !self.script_removals.contains_key(&key) {
            let removal = match &self.history {
                Some(history) => history.script_removal(*runner, name)?,
                None => None,
            };
            self.script_removals.insert(key.clone(), removal);
        }
        if let Some(removal) = &self.script_removals[&key] {
            let message = format!("`{name}` of `{}` {}", removal.path, removed(removal));
            return self
                .about_removal(mention, removal, "dead-script", &message, "")
                .map(Some);
        }
        if !script.is_unmistakable {
            return Ok(None);
        }
        let file = match runner {
            TaskRunner::Make => "Makefile",
            _ => scripts::file_names(*runner).next().unwrap_or_default(),
        };
        Ok(hint(
            mention,
            "dead-script",
            format!("no `{file}` defines `{name}`"),
        ))
    }

    fn about_removal(
        &self,
        mention: &Mention,
        removal: &Removal,
        rule: &'static str,
        message: &str,
        advice: &str,
    ) -> Result<Remark> {
        if self.is_written_after(mention, removal)? {
            let message = format!("{message}, before this line was last changed{advice}");
            return Ok(remark(mention, Certainty::Likely, rule, message));
        }
        Ok(remark(
            mention,
            Certainty::Certain,
            rule,
            format!("{message}{advice}"),
        ))
    }

    fn is_written_after(&self, mention: &Mention, removal: &Removal) -> Result<bool> {
        let file = self.checkout.project.relative(&mention.item.path);
        let (Some(history), Some(file)) = (&self.history, file) else {
            // git cannot date a note in memory, and such notes often record a removal.
            return Ok(true);
        };
        if !history.is_committed(&file)? {
            return Ok(false);
        }
        // The line may have moved here from another instruction file.
        let folder = home_folder(self.checkout, mention.item);
        let siblings = NESTED_NAMES.map(|name| paths::join(&folder, name));
        let mut files = vec![file.as_str()];
        files.extend(NESTED_NAMES);
        files.extend(siblings.iter().map(String::as_str));
        Ok(!history.had_line(removal, &files, mention.line.text)?)
    }
}

/// Skills, subagents and commands get none: they are shared between projects, and full of examples.
fn hint(mention: &Mention, rule: &'static str, message: String) -> Option<Remark> {
    let is_about_project = mention.item.is_instructions || mention.item.origin == Origin::Memory;
    is_about_project.then(|| remark(mention, Certainty::Likely, rule, message))
}

fn remark(mention: &Mention, certainty: Certainty, rule: &'static str, message: String) -> Remark {
    mention
        .item
        .remark(certainty, mention.line.number, rule, message)
}

fn removed(removal: &Removal) -> String {
    match &removal.commit {
        Some(commit) => format!("was removed in {commit}"),
        None => "was removed since the last commit".to_owned(),
    }
}

/// The rule that a missing path breaks by its form alone, if it is a link or an import.
fn dead_reference_rule(item: &Item, path: &str, form: PathForm) -> Option<&'static str> {
    // `@scope/package` and `@app.route` are no imports, and `/pricing` is a page of some site.
    let is_file = is_source_or_document(path) || path.starts_with("./") || path.starts_with("../");
    let is_relative =
        !path.starts_with('/') && (path.contains('/') || mentions::has_extension(path));
    let first = path.split('/').next().unwrap_or(path);
    let is_host = path.contains('/') && first.trim_start_matches('.').contains('.');
    // As in `@solana/web3.js`.
    let may_be_package =
        path.matches('/').count() == 1 && paths::extension(path) == "js" && !first.contains('.');
    match form {
        PathForm::Import
            if is_file && !may_be_package && (item.has_imports || item.is_source()) =>
        {
            Some("dead-import")
        }
        PathForm::Link if (is_file || is_relative) && !is_host => Some("dead-link"),
        _ => None,
    }
}

/// Only a person's own files can know what is in their home folder.
fn in_home(mention: &Mention, path: &str, form: PathForm) -> Option<Remark> {
    let item = mention.item;
    if item.origin == Origin::Project || dirs::home()?.join(&path["~/".len()..]).exists() {
        return None;
    }
    Some(match dead_reference_rule(item, path, form) {
        Some(rule) => remark(
            mention,
            Certainty::Certain,
            rule,
            format!("`{path}` leads nowhere"),
        ),
        None => remark(
            mention,
            Certainty::Likely,
            "dead-path",
            format!("`{path}` does not exist"),
        ),
    })
}

/// The folder that an item is about, from the root. For a source, that is where its copies go.
fn home_folder(checkout: &Checkout, item: &Item) -> String {
    let name = checkout.project.relative(&item.path).unwrap_or_default();
    let folder = paths::folder(&name);
    if item.is_source() {
        return paths::folder(folder).to_owned();
    }
    folder.to_owned()
}

/// Where in the project a path may be meant: from the item's folder, or from one above it. Empty
/// for a path that may lead to something outside.
fn places(checkout: &Checkout, item: &Item, path: &str) -> Vec<String> {
    let project = checkout.project;
    if Path::new(path).starts_with(&project.root) {
        return Vec::from_iter(project.relative(Path::new(path)));
    }
    // A leading slash may stand for the project's root.
    let from_root = path.strip_prefix('/');
    if from_root.is_some() && Path::new(path).exists() {
        return Vec::new();
    }
    let own_folder = match project.relative(&item.path) {
        Some(_) if item.is_source() && !path.starts_with("../") => {
            project.path(&home_folder(checkout, item))
        }
        Some(_) => item.path.with_file_name(""),
        None if item.path.with_file_name("").join(path).exists() => return Vec::new(),
        None => project.root.clone(),
    };
    let mut places = Vec::new();
    for folder in project.upward(&own_folder) {
        let place = paths::normalize(&folder.join(from_root.unwrap_or(path)));
        match project.relative(&place) {
            Some(name) if !name.is_empty() => places.push(name),
            _ => break,
        }
    }
    places
}
