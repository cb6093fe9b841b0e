//! Comparing each copy of the rules with their source, and bringing it up to date.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};

use super::block::{self, Block, State};
use super::readers::{Limit, Reader};
use super::targets::{self, Target};
use super::{Scope, display, source};
use crate::base::{files, paths};
use crate::project::Project;

/// One file that holds the rules, or should.
#[derive(Debug)]
pub(crate) struct Copy {
    pub name: String,
    /// The hosts in use that load it.
    pub readers: Vec<Reader>,
    pub status: Status,
    /// Who stops reading before the rules end, and where.
    pub cut: Option<(Reader, Limit)>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Status {
    /// As it was found, and left.
    Found(State),
    Written,
    /// It could not be read or safely changed, for this reason.
    Refused(String),
}

/// How each copy stands. Nothing is written.
pub(crate) fn check(project: &Project, scope: Scope, all: bool) -> Result<Vec<Copy>> {
    visit(project, scope, all, |_| false)
}

/// Writes each copy that is missing or old. One that was edited by hand takes `force`.
pub(crate) fn sync(project: &Project, scope: Scope, all: bool, force: bool) -> Result<Vec<Copy>> {
    visit(project, scope, all, |state| {
        state != State::Current && (force || state != State::HandEdited)
    })
}

fn visit(
    project: &Project,
    scope: Scope,
    all: bool,
    rewrite: impl Fn(State) -> bool,
) -> Result<Vec<Copy>> {
    let source = source(project, scope)?;
    let name = display(project, &source);
    let flag = if scope == Scope::User { " --user" } else { "" };
    let rules = files::read_text(&source)?
        .ok_or_else(|| anyhow!("there is no `{name}`; start it with `hookd rules init{flag}`"))?;
    if rules.contains('\u{fffd}') {
        bail!("`{name}` is not UTF-8; save it in that encoding");
    }
    let block = Block::new(&rules).with_context(|| format!("cannot use `{name}`"))?;
    let (targets, in_use) = match scope {
        Scope::Project => (
            targets::in_project(&project.root, all),
            Reader::in_use(&project.root),
        ),
        Scope::User => (targets::of_user()?, Reader::all().collect()),
    };
    let source = paths::real(&source);
    let copy = |target: Target| {
        let readers: Vec<Reader> = target
            .readers
            .iter()
            .copied()
            .filter(|reader| all || in_use.contains(reader))
            .collect();
        let updated = if target.destination == source {
            Ok((Status::Found(State::Current), String::new()))
        } else if scope == Scope::Project
            && project
                .relative(&target.destination)
                .is_none_or(|name| name.starts_with(".git/"))
        {
            Err(anyhow!(
                "it is a link to `{}`, outside the project's files",
                target.destination.display()
            ))
        } else {
            update(&target, &block, &rewrite)
        };
        let (status, text) =
            updated.unwrap_or_else(|error| (Status::Refused(format!("{error:#}")), String::new()));
        let cut = cut(&text, &readers, scope);
        Copy {
            name: display(project, &target.path),
            readers,
            status,
            cut,
        }
    };
    Ok(targets.into_iter().map(copy).collect())
}

/// What became of the file, and what it now holds.
fn update(
    target: &Target,
    block: &Block,
    rewrite: impl Fn(State) -> bool,
) -> Result<(Status, String)> {
    let text = read_exactly(&target.destination)?.unwrap_or_else(|| target.header.to_owned());
    let state = block.state_in(&text)?;
    if !rewrite(state) {
        return Ok((Status::Found(state), text));
    }
    let text = block.placed_in(&text)?;
    files::write_atomic(&target.destination, &text)?;
    Ok((Status::Written, text))
}

/// With no decoding, since the user's bytes are written back.
fn read_exactly(path: &Path) -> Result<Option<String>> {
    let text = |bytes| {
        String::from_utf8(bytes)
            .ok()
            .filter(|text| !text.contains('\0'))
    };
    files::read(path)?
        .map(|bytes| text(bytes).context("it is not UTF-8; save it in that encoding"))
        .transpose()
}

fn cut(text: &str, readers: &[Reader], scope: Scope) -> Option<(Reader, Limit)> {
    let end = block::locate(text).ok()??.end;
    let limits = readers
        .iter()
        .filter_map(|&reader| Some((reader, reader.limit(scope == Scope::Project)?)));
    limits
        .into_iter()
        .find(|(_, limit)| limit.cuts(&text[..end]).is_some())
}
