//! Commands that delete, move or overwrite files and disks.

use std::path::Path;

use super::deletion::{Deletion, Losses, folders_in, is_vital};
use super::stakes::{Reach, is_disposable};
use super::{CommandPart, Harm, overwrite};
use crate::base::paths;
use crate::check::guard::environment::{self, Zone};
use crate::check::guard::rules;
use crate::check::guard::targets::{self, Filter, Selection};
use crate::outcome::Broken;
use crate::project::programs::{self, FileAction, FileEffect, Mirror};
use crate::shell::{Arg, PRESENT, UNKNOWN, UNSET};

const EMPTY_VARIABLE_HARM: &str = "would reach far more than is meant if a variable in it is empty";

pub(super) fn harms(part: &CommandPart) -> Result<Vec<Harm>, Broken> {
    let call = part.call;
    let mut losses = Losses::default();
    for effect in targets::effects_without_mirror(call, part.index) {
        let FileEffect { action, target } = &effect;
        if programs::is_disk(&target.text) && *action != FileAction::Move {
            let what = format!("would overwrite the disk {}", target.display());
            losses.harms.push(Harm::new(rules::DISK, what));
            continue;
        }
        if target.text.starts_with("/dev/") {
            continue;
        }
        if action.destroys() {
            destroy(part, &effect, &mut losses)?;
        } else if *action == FileAction::Move && !call.remote {
            losses.harms.extend(protected_move(part, target));
        } else if matches!(action, FileAction::Write(_)) && !call.remote {
            overwrite::by_command(part, target, &mut losses)?;
        }
    }
    if let Some(mirror) = Mirror::from_call(call) {
        add_mirror(part, mirror, &mut losses)?;
    }
    Ok(losses.into_harms(&part.stakes()))
}

fn destroy(part: &CommandPart, effect: &FileEffect, losses: &mut Losses) -> Result<(), Broken> {
    let recursive = effect.action.is_recursive();
    if grows_when_empty(part, &effect.target, recursive)? {
        losses
            .harms
            .push(Harm::new(rules::EMPTY_VARIABLE, EMPTY_VARIABLE_HARM));
    } else if let Some(what) = emptied_protected_folder(part, effect) {
        let what = format!("would delete all that is in {what}");
        losses.harms.push(Harm::new(rules::PROTECTED, what));
    } else {
        let follows_link = effect.target.text.ends_with('/') || effect.action.follows_links();
        for selection in targets::selections(part.script, part.call, &effect.target) {
            part.site.in_time()?;
            add_selection(part, &selection, recursive, follows_link, losses)?;
        }
    }
    Ok(())
}

fn add_selection(
    part: &CommandPart,
    selection: &Selection,
    recursive: bool,
    follows_link: bool,
    losses: &mut Losses,
) -> Result<(), Broken> {
    match environment::locate(&selection.path) {
        Some(mut path) if !part.call.remote => {
            if follows_link {
                path = paths::real(&path);
            }
            let deletion = Deletion {
                path: &path,
                filter: &selection.filter,
                recursive,
            };
            deletion.add_to(losses, &part.stakes())?;
        }
        _ if is_precious_by_text(part, &selection.path, recursive) => {
            let shown = Arg::new(&*selection.path).display();
            let what = format!("would delete {shown}, which is outside the project");
            losses.harms.push(Harm::new(rules::OUTSIDE, what));
        }
        _ => {}
    }
    Ok(())
}

fn add_mirror(part: &CommandPart, mirror: Mirror, losses: &mut Losses) -> Result<(), Broken> {
    let destination = &mirror.destination;
    if mirror.is_remote {
        if is_whole_machine(&destination.text.replace(UNSET, "")) {
            let shown = destination.display();
            let what = format!("would delete all else that is in {shown} on another machine");
            losses.harms.push(Harm::new(rules::MIRROR, what));
        }
        return Ok(());
    }
    if grows_when_empty(part, destination, true)? {
        losses
            .harms
            .push(Harm::new(rules::EMPTY_VARIABLE, EMPTY_VARIABLE_HARM));
        return Ok(());
    }
    let source = mirror.source.map(|source| part.call.path(&source.text));
    let selection = Selection {
        path: part.call.path(&destination.text),
        filter: Filter::AbsentFrom {
            folder: source.and_then(|source| environment::locate(&source)),
            excluded: mirror.excluded,
        },
    };
    add_selection(part, &selection, true, true, losses)
}

/// Whether a folder holds more than any one deployment could own.
fn is_whole_machine(path: &str) -> bool {
    match folders_in(path)[..] {
        ["~"] | ["home" | "Users" | "usr", _] | ["var", "lib" | "log"] => true,
        [] | [_] => is_vital(path),
        _ => false,
    }
}

fn protected_move(part: &CommandPart, source: &Arg) -> Option<Harm> {
    let path = environment::locate(&part.call.path(&source.text))?;
    match part.site.zone(&path) {
        Zone::Protected(what) if path.is_dir() && part.call.program != "git" => Some(Harm::new(
            rules::PROTECTED,
            format!("would move {what} away"),
        )),
        _ => None,
    }
}

/// Whether an empty variable would turn the target into something that was not meant.
fn grows_when_empty(part: &CommandPart, target: &Arg, recursive: bool) -> Result<bool, Broken> {
    let call = part.call;
    if call.is("find") && target.is_opaque() && !call.has("-name -iname -path -regex") {
        // Unfiltered, it takes all that is below where it starts.
        for start in call
            .args
            .iter()
            .take_while(|arg| !arg.text.starts_with('-'))
        {
            if !start.is_opaque() && grows_when_empty(part, start, true)? {
                return Ok(true);
            }
        }
        return Ok(false);
    }
    let text = &target.text;
    let emptied = text.replace([UNSET, UNKNOWN], "");
    let sweeps = recursive || emptied.ends_with('*');
    if emptied.len() == text.len() || emptied.is_empty() || !sweeps {
        return Ok(false);
    }
    let path = call.path(&emptied);
    if text.starts_with([UNSET, UNKNOWN]) && emptied.starts_with(['/', '\\']) {
        let mut variables = target.variables();
        let names_temp = variables.any(|name| name.contains("TMP") || name.contains("TEMP"));
        return Ok(is_vital(&path) || (text.starts_with(UNSET) && !names_temp));
    }
    let Some(folder) = environment::locate(path.trim_end_matches('*')) else {
        return Ok(false);
    };
    Ok(match part.site.zone(&folder) {
        // `/tmp/$NAME` is left alone: whatever it comes to is temporary.
        Zone::Protected(_) => !part.site.temp_folders().contains(&folder),
        Zone::Project if text.contains(UNSET) => {
            let lost = part.stakes().below(&folder, Reach::OneTree, &|_, _| true)?;
            !lost.is_empty()
        }
        Zone::Project | Zone::Temporary | Zone::Outside => false,
    })
}

/// `rm -rf *` in a protected folder is as bad as removing the folder.
fn emptied_protected_folder(part: &CommandPart, effect: &FileEffect) -> Option<&'static str> {
    if !effect.target.glob || !effect.action.is_recursive() || part.call.remote {
        return None;
    }
    let path = part.call.path(&effect.target.text);
    let folder = path.strip_suffix('*').filter(|it| it.ends_with('/'))?;
    // Each file in a folder of `.git` is judged for itself.
    if folder
        .split_once("/.git/")
        .is_some_and(|(_, below)| !below.is_empty())
    {
        return None;
    }
    match part.site.zone(&environment::locate(folder)?) {
        Zone::Protected(what) => Some(what),
        _ => None,
    }
}

/// For a path on another machine, on a drive that is not here, or with unknown parts.
fn is_precious_by_text(part: &CommandPart, path: &str, recursive: bool) -> bool {
    if part.call.remote {
        let is_home = part.site.home() == Some(Path::new(path.trim_end_matches('*')));
        return recursive && (is_home || (is_vital(path) && !is_disposable(path)));
    }
    let Some((known, _)) = path.split_once([UNSET, UNKNOWN, PRESENT]) else {
        return !is_disposable(&path.to_ascii_lowercase());
    };
    let Some((folder, _)) = known.rsplit_once('/') else {
        return false;
    };
    let Some(inside) = environment::locate(&format!("{folder}/any")) else {
        return false;
    };
    !is_disposable(paths::name(path)) && part.site.zone(&inside) == Zone::Outside
}
