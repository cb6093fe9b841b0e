//! Comparing each copy of the rules with their source, and bringing it up to date.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::readers::{self, Hosts, Layout};
use super::targets::{self, Delivery, Target};
use super::{SOURCE, Scope, display, links};
use crate::base::{files, paths};
use crate::hosts::Host;
use crate::project::Project;
use crate::project::rules_block::{self, Block, BlockState};

/// One source of rules, and how its copies stand.
#[derive(Debug)]
pub(crate) struct SourceCopies {
    pub source: String,
    pub copies: Vec<RulesCopy>,
    /// What a host will not get to read, each with what to do about it.
    pub warnings: Vec<String>,
}

/// One file that holds the rules, or should.
#[derive(Debug)]
pub(crate) struct RulesCopy {
    pub name: String,
    /// The hosts in use that load it.
    pub readers: Vec<Host>,
    pub status: CopyStatus,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum CopyStatus {
    /// As it was found, and left.
    Found(BlockState),
    Written,
    /// It should be a link to this name, but git checked it out as text.
    LinkAsText(String),
    /// It could not be read or safely changed, for this reason.
    Refused(String),
}

#[derive(Clone, Copy)]
pub(crate) struct SyncOptions {
    /// Every host's file, and not only those of the hosts in use.
    pub all: bool,
    /// Overwrite a block that was edited by hand.
    pub force: bool,
}

/// How each copy stands. Nothing is written.
pub(crate) fn check(project: &Project, scope: Scope, all: bool) -> Result<Vec<SourceCopies>> {
    let options = SyncOptions { all, force: false };
    Syncer {
        project,
        scope,
        options,
        writes: false,
    }
    .visit_sources()
}

/// Writes each copy that is missing or old.
pub(crate) fn sync(
    project: &Project,
    scope: Scope,
    options: SyncOptions,
) -> Result<Vec<SourceCopies>> {
    Syncer {
        project,
        scope,
        options,
        writes: true,
    }
    .visit_sources()
}

struct Syncer<'a> {
    project: &'a Project,
    scope: Scope,
    options: SyncOptions,
    writes: bool,
}

/// The rules of one source.
struct Rules {
    source: PathBuf,
    block: Block,
}

impl Syncer<'_> {
    fn visit_sources(&self) -> Result<Vec<SourceCopies>> {
        if self.scope == Scope::User {
            let rules = self.read(super::source(self.project, self.scope)?)?;
            let hosts = Host::all().collect();
            return Ok(vec![self.visit(&rules, &targets::for_user()?, &hosts, &[])]);
        }
        let layout = Layout::load(self.project)?;
        let mut folders: Vec<&str> = layout.folders_with_rules().collect();
        if folders.len() > 1 && !self.project.path(SOURCE).exists() {
            folders.remove(0);
        }
        // Every source is read before any file is written.
        let sources = folders
            .iter()
            .map(|folder| self.read(layout.path(folder, SOURCE)));
        let sources = sources.collect::<Result<Vec<Rules>>>()?;

        let mut visited = Vec::new();
        let mut taken: Vec<PathBuf> = sources.iter().map(|it| paths::real(&it.source)).collect();
        for (folder, rules) in folders.iter().zip(&sources) {
            let in_use = layout.hosts_in_use(folder);
            let targets = targets::in_folder(&layout, folder, self.options.all);
            let mut copies = self.visit(rules, &targets, &in_use, &taken);
            let hidden = in_use
                .iter()
                .filter_map(|&it| hidden_fallback(&layout, folder, it));
            copies.warnings.extend(hidden);
            visited.push(copies);
            taken.extend(targets.into_iter().map(|target| target.destination));
        }
        visited[0].warnings.extend(orphaned_blocks(&layout, &taken));
        Ok(visited)
    }

    fn read(&self, source: PathBuf) -> Result<Rules> {
        let name = display(self.project, &source);
        let Some(text) = files::read_text_strictly(&source)? else {
            let flag = if self.scope == Scope::User {
                " --user"
            } else {
                ""
            };
            bail!("there is no `{name}`; start it with `hookd rules init{flag}`");
        };
        let block = Block::new(&text).with_context(|| format!("cannot use `{name}`"))?;
        Ok(Rules { source, block })
    }

    /// `taken` are the files that belong to other rules.
    fn visit(
        &self,
        rules: &Rules,
        targets: &[Target],
        in_use: &Hosts,
        taken: &[PathBuf],
    ) -> SourceCopies {
        let mut visited = SourceCopies {
            source: display(self.project, &rules.source),
            copies: Vec::new(),
            warnings: Vec::new(),
        };
        for target in targets {
            let mut readers: Vec<_> = target.readers.iter().copied().collect();
            readers.retain(|host| self.options.all || in_use.contains(host));
            let status = match self.update(target, rules, taken) {
                Ok(status) => status,
                Err(error) => CopyStatus::Refused(format!("{error:#}")),
            };
            let name = display(self.project, &target.path);
            let copy = RulesCopy {
                name,
                readers,
                status,
            };
            visited
                .warnings
                .extend(self.cut_off(&copy, &target.destination));
            visited.copies.push(copy);
        }
        visited
    }

    fn update(&self, target: &Target, rules: &Rules, taken: &[PathBuf]) -> Result<CopyStatus> {
        let destination = &target.destination;
        if let Delivery::LinkAsText(text) = &target.delivery {
            return Ok(CopyStatus::LinkAsText(text.clone()));
        }
        if *destination == paths::real(&rules.source) {
            return Ok(CopyStatus::Found(BlockState::Current));
        }
        let name = display(self.project, destination);
        let is_in_project =
            self.project.relative(destination).is_some() && !name.starts_with(".git/");
        if self.scope == Scope::Project && !is_in_project {
            bail!("it is a link to `{name}`, outside the project's files");
        }
        if taken.contains(destination) {
            bail!("it is a link to `{name}`, which holds the rules of another folder");
        }
        if self.writes {
            files::remove_drafts_of(destination);
        }
        let text = files::read_utf8(destination)?.unwrap_or_else(|| target.header.clone());
        let state = rules.block.state_in(&text)?;
        let is_kept = state == BlockState::HandEdited && !self.options.force;
        if !self.writes || is_kept || state == BlockState::Current {
            return Ok(CopyStatus::Found(state));
        }
        match target.delivery {
            Delivery::Import => files::write_atomic(destination, text)?,
            _ => files::write_atomic(destination, rules.block.placed_in(&text)?)?,
        }
        Ok(CopyStatus::Written)
    }

    /// A warning if a host stops reading before the rules end.
    fn cut_off(&self, copy: &RulesCopy, path: &Path) -> Option<String> {
        // The copy's status tells of a file that cannot be read or has damaged markers.
        let text = files::read_text(path).ok()??;
        let end = rules_block::locate(&text).ok()??.end;
        for &host in &copy.readers {
            if let Some(limit) = readers::size_limit(host, self.scope)
                && limit.cuts(&text[..end]).is_some()
            {
                return Some(format!(
                    "{} reads only the first {limit} of {}, and the rules end after that; move \
                     the block to the top of the file, or shorten it",
                    host.title(),
                    copy.name
                ));
            }
        }
        None
    }
}

/// A warning if a file that exists only for the rules keeps a host from its fallback.
fn hidden_fallback(layout: &Layout, folder: &str, host: Host) -> Option<String> {
    let instructions = &host.facts().instructions;
    let fallback = instructions.fallback_file?;
    let own = *instructions.files.first()?;
    let own_words = text_around_block(&layout.path(folder, own))?;
    let fallback_words = text_around_block(&layout.path(folder, fallback))?;
    let is_only_for_rules =
        own_words.is_empty() || own_words == targets::pointer_to(fallback).trim();
    let leads_back =
        links::imports(&layout.path(folder, fallback)).contains(&layout.path(folder, own));
    if !is_only_for_rules || fallback_words.is_empty() || leads_back {
        return None;
    }
    let remedy = if readers::follows_imports(host) {
        format!("replace all of {own} with the line `@{fallback}`")
    } else {
        format!("move that text into {own} or {SOURCE}")
    };
    Some(format!(
        "{} loads {} in place of {fallback}, and so misses your own text there; {remedy}",
        host.title(),
        paths::join(folder, own)
    ))
}

/// What a file says apart from its block.
fn text_around_block(path: &Path) -> Option<String> {
    // This is only for a warning. A copy's own status tells of these errors.
    let mut text = files::read_text(path).ok()??;
    if let Some(block) = rules_block::locate(&text).ok()? {
        text.replace_range(block, "");
    }
    Some(text.trim().to_owned())
}

/// Warnings about the blocks in subfolders that no source keeps up to date.
fn orphaned_blocks(layout: &Layout, synced: &[PathBuf]) -> Vec<String> {
    let mut warnings = Vec::new();
    for name in &layout.nested_files {
        let path = links::destination(&layout.project.path(name));
        if !synced.contains(&path)
            && let Ok(Some(text)) = files::read_text(&path)
            && let Ok(Some(_)) = rules_block::locate(&text)
        {
            let source = paths::join(paths::folder(name), SOURCE);
            warnings.push(format!(
                "{name} holds a copy of rules, but there is no {source}; restore that, or delete \
                 the block"
            ));
        }
    }
    warnings
}
