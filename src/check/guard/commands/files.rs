//! Deleting and overwriting files and disks.

use std::path::Path;

use super::Step;
use super::unsaved::{Unsaved, is_disposable};
use crate::base::paths;
use crate::check::guard::environment::{self, State, Zone};
use crate::check::guard::report::GuardReport;
use crate::check::guard::rules;
use crate::check::guard::targets::{self, Filter, Selection};
use crate::outcome::Broken;
use crate::project::programs;
use crate::project::programs::{FileAction, FileEffect};
use crate::secret::{self, Holds};
use crate::shell::{Arg, Options, PRESENT, UNKNOWN, UNSET, listed};

const SYSTEM_FOLDERS: &str =
    "bin boot dev etc home lib lib64 mnt opt root sbin srv usr var data Users System Library";
const DISKS: &str = "sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper/";

pub(crate) fn judge(step: &Step, report: &mut GuardReport) -> Result<(), Broken> {
    let call = step.call;
    let mut lost = Vec::new();
    for effect in targets::effects(call, step.index) {
        if is_disk(&effect.target.text) && effect.action != FileAction::Move {
            report.block(
                rules::DISK,
                call,
                &format!("would overwrite the disk {}", effect.target.display()),
            );
        } else if effect.action.destroys() && !effect.target.text.starts_with("/dev/") {
            if vanishing_part(step, &effect) {
                report.block(
                    rules::EMPTY_VARIABLE,
                    call,
                    "would reach far more than is meant if a variable in it is empty",
                );
                continue;
            }
            if let Some(what) = whole_folder(step, &effect) {
                report.block(
                    rules::PROTECTED,
                    call,
                    &format!("would delete all that is in {what}"),
                );
                continue;
            }
            for selection in targets::selections(step.script, call, &effect.target) {
                step.site.in_time()?;
                lost.extend(deletion(step, &effect, &selection, report)?);
            }
        } else if effect.action == FileAction::Move && call.program != "git" && !call.remote {
            let path =
                environment::locate(&call.path(&effect.target.text)).filter(|path| path.is_dir());
            if let Some(Zone::Protected(what)) = path.map(|path| step.site.zone(&path)) {
                report.block(rules::PROTECTED, call, &format!("would move {what} away"));
            }
        } else if matches!(effect.action, FileAction::Write(_))
            && call.git().is_some_and(|(_, verb, _)| verb == "show")
        {
            // `git show HEAD:a > a` is `git restore a` by another name.
            if let Some(path) = environment::locate(&call.path(&effect.target.text))
                .filter(|path| path.is_file() && !call.remote)
            {
                lost.extend(
                    step.unsaved(&path, &|_, state| matches!(state, State::Changed { .. }))?,
                );
            }
        } else if matches!(effect.action, FileAction::Write(_)) && !call.remote {
            overwrite(step, &effect.target, report)?;
            lost.extend(replaced(step, &effect.target)?);
        }
    }
    lost.retain(|file| !step.site.is_scratch(&file.path, file.state));
    step.block_loss(rules::UNSAVED, &lost, report);
    if call.is("chmod chown chgrp") {
        permissions(step, report);
    }
    Ok(())
}

/// What is lost when one of the project's files is moved or copied over another. Putting a draft or
/// a backup in a file's place is an edit.
fn replaced(step: &Step, target: &Arg) -> Result<Vec<Unsaved>, Broken> {
    let call = step.call;
    let file = |arg: &Arg| environment::locate(&call.path(&arg.text)).filter(|path| path.is_file());
    let operands = Options::posix(&call.args, "").operands;
    let source = operands
        .first()
        .filter(|_| call.is("cp mv copy move copy-item move-item") && operands.len() == 2);
    let Some((source, target)) = source.and_then(|source| Some((file(source)?, file(target)?)))
    else {
        return Ok(Vec::new());
    };
    let name = step.site.name(&source);
    let target_name = step.site.name(&target);
    let stem = |name: &str| {
        paths::name(name)
            .trim_start_matches('.')
            .split('.')
            .next()
            .map(str::to_owned)
    };
    let is_draft = stem(&name) == stem(&target_name)
        || is_disposable(&name)
        || step.site.is_scratch(&source, State::Untracked);
    // An earlier part of the command may have saved the target, or written the source.
    let stands_alone = step.script.calls[..step.index]
        .iter()
        .all(programs::is_read_only);
    let is_in_project = |path: &Path| matches!(step.site.zone(path), Zone::Project);
    if is_draft || !stands_alone || !is_in_project(&source) || !is_in_project(&target) {
        return Ok(Vec::new());
    }
    step.unsaved(&target, &|_, state| state != State::Ignored)
}

pub(crate) fn is_disk(path: &str) -> bool {
    path.strip_prefix("/dev/")
        .is_some_and(|name| DISKS.split(' ').any(|kind| name.starts_with(kind)))
        || path.to_ascii_lowercase().starts_with(r"\\.\physicaldrive")
}

/// The root, a folder of the system's, or home, by the text alone.
fn is_vital(path: &str) -> bool {
    let parts: Vec<&str> = path
        .split('/')
        .filter(|part| !part.is_empty() && *part != "*")
        .collect();
    match parts.as_slice() {
        [] => true,
        [top] | [top, _] if path.starts_with('/') => {
            listed(SYSTEM_FOLDERS, top) && !path.starts_with("/var/tmp")
        }
        _ => path.starts_with("/var/lib/") && !path.starts_with("/var/lib/apt"),
    }
}

/// Whether an empty variable would turn the target into something that was not meant.
fn vanishing_part(step: &Step, effect: &FileEffect) -> bool {
    let call = step.call;
    if call.is("find") && effect.target.is_opaque() && !call.has("-name -iname -path -regex") {
        // Unfiltered, it takes all that is below where it starts.
        let mut starts = call
            .args
            .iter()
            .take_while(|arg| !arg.text.starts_with('-'))
            .filter(|arg| !arg.is_opaque());
        let verb = FileAction::Remove { recursive: true };
        return starts.any(|start| {
            vanishing_part(
                step,
                &FileEffect {
                    action: verb.clone(),
                    target: start.clone(),
                },
            )
        });
    }
    let text = &effect.target.text;
    let emptied = text.replace([UNSET, UNKNOWN], "");
    let sweeps = effect.action.is_recursive() || emptied.ends_with('*');
    if emptied.len() == text.len() || emptied.is_empty() || !sweeps {
        return false;
    }
    let names_temp = effect
        .target
        .variables()
        .any(|name| name.contains("TMP") || name.contains("TEMP"));
    let path = step.call.path(&emptied);
    if text.starts_with([UNSET, UNKNOWN]) && emptied.starts_with(['/', '\\']) {
        return is_vital(&path) || (text.starts_with(UNSET) && !names_temp);
    }
    // `/tmp/$NAME` is left alone: whatever it comes to is temporary.
    let folder = environment::locate(path.trim_end_matches('*'))
        .filter(|folder| !step.site.temp_folders().contains(folder));
    folder.is_some_and(|folder| match step.site.zone(&folder) {
        Zone::Protected(_) => true,
        Zone::Project => {
            text.contains(UNSET)
                && step
                    .unsaved(&folder, &|_, _| true)
                    .is_ok_and(|lost| !lost.is_empty())
        }
        Zone::Temporary | Zone::Outside => false,
    })
}

/// `rm -rf *` in a protected folder is as bad as removing the folder.
fn whole_folder(step: &Step, effect: &FileEffect) -> Option<&'static str> {
    if !effect.target.glob || !effect.action.is_recursive() || step.call.remote {
        return None;
    }
    let path = step.call.path(&effect.target.text);
    match step.site.zone(&environment::locate(
        path.strip_suffix('*')
            .filter(|folder| folder.ends_with('/'))?,
    )?) {
        Zone::Protected(what) => Some(what),
        _ => None,
    }
}

/// Blocks what may never go, and returns the project's files that would be lost.
fn deletion(
    step: &Step,
    effect: &FileEffect,
    selection: &Selection,
    report: &mut GuardReport,
) -> Result<Vec<Unsaved>, Broken> {
    let call = step.call;
    let recursive = effect.action.is_recursive();
    let Some(mut path) = environment::locate(&selection.path).filter(|_| !call.remote) else {
        if is_precious_by_text(step, &selection.path, recursive) {
            let harm = format!(
                "would delete {}, which is outside the project",
                Arg::new(&*selection.path).display()
            );
            report.block(rules::OUTSIDE, call, &harm);
        }
        return Ok(Vec::new());
    };
    if effect.target.text.ends_with('/') {
        path = paths::real(&path);
    }
    let name = step.site.name(&path);
    let takes = |below: &str| selection.filter.takes(below, State::Ignored, recursive);
    let exists = path.symlink_metadata().is_ok();
    let is_whole = matches!(selection.filter, Filter::Whole);
    let is_root = path == step.site.project.root;
    match step.site.zone(&path) {
        Zone::Temporary => return Ok(Vec::new()),
        // A stale lock is the one thing that git itself tells people to remove.
        Zone::Protected(_) if listed("lock sample", &paths::extension(&name)) => {
            return Ok(Vec::new());
        }
        Zone::Protected(_) if is_root && !is_whole && !takes(".git/HEAD") => {}
        Zone::Protected(_)
            if !is_whole
                && (name.starts_with(".git") || step.site.temp_folders().contains(&path))
                && !takes("HEAD") =>
        {
            return Ok(Vec::new());
        }
        Zone::Protected(what) => {
            report.block(
                rules::PROTECTED,
                call,
                &format!("would delete {name}, which is {what}"),
            );
            return Ok(Vec::new());
        }
        // Making an empty file is not deleting one.
        Zone::Outside if !exists && matches!(effect.action, FileAction::Write(_)) => {
            return Ok(Vec::new());
        }
        Zone::Outside => {
            report.block(
                rules::OUTSIDE,
                call,
                &format!("would delete {name}, which is outside the project"),
            );
            return Ok(Vec::new());
        }
        Zone::Project if !exists || path.is_symlink() => return Ok(Vec::new()),
        Zone::Project
            if is_whole && path.join(".git").exists() && !is_disposable(&name) && recursive =>
        {
            // A repository of its own may hold commits that are nowhere else.
            return Ok(vec![Unsaved {
                path,
                state: State::Untracked,
            }]);
        }
        Zone::Project => {}
    }
    step.unsaved(&path, &|below, state| {
        selection.filter.takes(below, state, recursive)
    })
}

/// For a path on another machine, on a drive that is not here, or with unknown parts.
fn is_precious_by_text(step: &Step, path: &str, recursive: bool) -> bool {
    if step.call.remote {
        let is_home = step
            .site
            .home()
            .is_some_and(|home| Path::new(path.trim_end_matches('*')) == home);
        return recursive && (is_home || (is_vital(path) && !is_disposable(path)));
    }
    match path.split_once([UNSET, UNKNOWN, PRESENT]) {
        Some((known, _)) => {
            let place = known
                .rsplit_once('/')
                .and_then(|(folder, _)| environment::locate(&format!("{folder}/any")));
            !is_disposable(paths::name(path))
                && place.is_some_and(|place| step.site.zone(&place) == Zone::Outside)
        }
        None => !is_disposable(&path.to_ascii_lowercase()),
    }
}

fn overwrite(step: &Step, target: &Arg, report: &mut GuardReport) -> Result<(), Broken> {
    let written = step.call.path(&target.text);
    let is_credential = secret::holds(Path::new(&written)) == Holds::Credentials;
    if !is_credential && !paths::name(&written).starts_with('.') && !written.starts_with("/etc/") {
        return Ok(());
    }
    // `[ -f .env ] || cp .env.example .env` has looked first, and `sed … .env > new && mv new .env`
    // keeps the content.
    let looked = step.script.calls[..step.index]
        .iter()
        .rev()
        .take(20)
        .any(|earlier| {
            earlier.is("test [ test-path cp sed grep awk cat")
                && earlier.args.iter().any(|arg| arg.text == target.text)
        });
    let Some(path) = environment::locate(&written)
        .filter(|path| !looked && path.metadata().is_ok_and(|file| file.len() > 0))
    else {
        return Ok(());
    };
    let is_lost = match step.site.zone(&path) {
        Zone::Project => is_credential && !step.unsaved(&path, &|_, _| true)?.is_empty(),
        Zone::Outside => {
            is_credential || path.parent() == step.site.home() || written.starts_with("/etc/")
        }
        Zone::Protected(_) | Zone::Temporary => false,
    };
    if is_lost && !step.site.is_scratch(&path, State::Ignored) {
        let harm = format!(
            "would replace {}, which no commit holds",
            step.site.name(&path)
        );
        report.block(rules::OVERWRITE, step.call, &harm);
    }
    Ok(())
}

fn permissions(step: &Step, report: &mut GuardReport) {
    let options = Options::posix(&step.call.args, "");
    for target in options
        .operands
        .iter()
        .filter(|_| options.has("-R --recursive"))
    {
        let path = step.call.path(&target.text);
        let is_home =
            step.site.home().is_some() && environment::locate(&path).as_deref() == step.site.home();
        if is_home
            || (is_vital(&path)
                && path.trim_end_matches("/*").matches('/').count() <= 1
                && !step.call.remote)
        {
            report.block(
                rules::PERMISSIONS,
                step.call,
                &format!("would change every file under {path}, with no way back"),
            );
        }
    }
}
