//! Writing over a file. Mostly that is an edit, which undo can take back: here are the other cases.

use std::path::Path;

use super::deletion::Losses;
use super::stakes::{Stakes, is_disposable};
use super::{CommandPart, Harm};
use crate::base::paths;
use crate::check::guard::environment::{self, State, Zone};
use crate::check::guard::{rules, targets};
use crate::outcome::Broken;
use crate::project::programs::{self, GitCall, Transfer};
use crate::secret::{self, Holds};
use crate::shell::Arg;

/// A command that has given a file to one of these has looked first, or keeps its content.
const LOOKING_PROGRAMS: &str = "test [ test-path cp sed grep awk cat";

pub(super) fn by_command(
    part: &CommandPart,
    target: &Arg,
    losses: &mut Losses,
) -> Result<(), Broken> {
    let written = part.call.path(&target.text);
    let Some(path) = environment::locate(&written).filter(|path| has_content(path)) else {
        return Ok(());
    };
    let stakes = part.stakes();
    // `git show HEAD:a > a` is `git restore a` by another name.
    if GitCall::parse(part.call, &["show"]).is_some() {
        let lost = stakes.others_work_in(&path)?.into_iter();
        losses
            .files
            .extend(lost.filter(|file| file.state.is_change()));
        return Ok(());
    }
    if is_replaced_by_another_file(part, target, &path) {
        let lost = stakes.others_work_in(&path)?.into_iter();
        losses
            .files
            .extend(lost.filter(|file| file.state != State::Ignored));
    }
    let has_looked = part.calls_before().any(|earlier| {
        earlier.is(LOOKING_PROGRAMS) && earlier.args.iter().any(|arg| arg.text == target.text)
    });
    if has_looked {
        return Ok(());
    }
    let is_dotfile = paths::name(&written).starts_with('.') && path.parent() == part.site.home();
    let is_setting = (is_dotfile || written.starts_with("/etc/"))
        && part.site.zone(&path) == Zone::Outside
        && !part.site.is_own(&path);
    if is_setting {
        losses
            .harms
            .push(replacement(&stakes, &path, "no commit holds"));
    } else {
        losses.harms.extend(by_any_tool(&stakes, &path)?);
    }
    Ok(())
}

/// A credential file, and a file that undo has no copy of.
pub(super) fn by_any_tool(stakes: &Stakes, path: &Path) -> Result<Option<Harm>, Broken> {
    let site = stakes.site;
    let why = if secret::holds(path) == Holds::Credentials {
        "no commit holds"
    } else if site.is_past_saving(path) {
        "is too large for undo to keep"
    } else {
        return Ok(None);
    };
    let is_lost = match site.zone(path) {
        Zone::Project => !stakes.others_work_in(path)?.is_empty(),
        Zone::Outside => !site.is_own(path) && !is_disposable(paths::name(&site.name(path))),
        Zone::Protected(_) | Zone::Temporary => false,
    };
    Ok(is_lost.then(|| replacement(stakes, path, why)))
}

fn replacement(stakes: &Stakes, path: &Path, why: &str) -> Harm {
    let name = stakes.site.name(path);
    Harm::new(
        rules::OVERWRITE,
        format!("would replace {name}, which {why}"),
    )
}

pub(super) fn has_content(path: &Path) -> bool {
    // What cannot be looked at cannot be written either.
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.len() > 0)
}

/// Whether one of the project's files is moved or copied over another. Putting a draft or a backup
/// in a file's place is an edit.
fn is_replaced_by_another_file(part: &CommandPart, target: &Arg, path: &Path) -> bool {
    let site = part.site;
    let Some(transfer) = Transfer::from_call(part.call) else {
        return false;
    };
    let landings = targets::landings(part.call, &transfer);
    let Some(landing) = landings.iter().find(|landing| landing.target == *target) else {
        return false;
    };
    let Some(source) = environment::locate(&part.call.path(&landing.source.text)) else {
        return false;
    };
    let name = site.name(&source);
    let is_draft =
        stem(&name) == stem(&site.name(path)) || is_disposable(&name) || site.is_own(&source);
    // An earlier part of the command may have saved the target, or written the source.
    let stands_alone = part.calls_before().all(programs::is_read_only);
    source.is_file()
        && !is_draft
        && stands_alone
        && site.zone(&source) == Zone::Project
        && site.zone(path) == Zone::Project
}

fn stem(path: &str) -> &str {
    let name = paths::name(path).trim_start_matches('.');
    name.split('.').next().unwrap_or(name)
}
