//! Shell commands that turn hookd down by what they do to its files.

use std::path::{Path, PathBuf};

use super::harm::{Fate, harm, own_file};
use super::registration::HostFile;
use super::subcommand;
use crate::base::{dirs, files, paths};
use crate::check::guard::environment::{self, GuardEnv, Zone};
use crate::check::guard::report::GuardReport;
use crate::check::guard::rules;
use crate::check::guard::targets::{self, Filter, Selection};
use crate::check::guard::tracking::is_tracked;
use crate::check::{CheckContext, ShellCall};
use crate::outcome::Broken;
use crate::project::programs::{FileAction, FileEffect};
use crate::shell::{Arg, Call};

pub(super) fn check(
    shell: &ShellCall,
    site: &GuardEnv,
    context: &CheckContext,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    let script = &shell.script;
    for (index, call) in script.calls.iter().enumerate() {
        if call.remote {
            continue;
        }
        site.in_time()?;
        if let Some(what) = subcommand::harm(call, site, context) {
            report.block(rules::TAMPER_COMMAND, call, &what);
        }
        for effect in targets::effects(call, index) {
            let mut reached = Vec::new();
            for selection in targets::selections(script, call, &effect.target) {
                reached.extend(files_reached(call, &effect, &selection, site, context)?);
            }
            for path in reached {
                let appended = text_after_append(&effect.action, &path)?;
                let fate = match (&effect.action, &appended) {
                    (FileAction::Remove { .. } | FileAction::Move | FileAction::Disable, _) => {
                        Fate::Gone
                    }
                    (FileAction::Write(Some(text)), _) if text.is_known() => {
                        Fate::Becomes(&text.text)
                    }
                    (_, Some(text)) => Fate::Becomes(text),
                    _ => Fate::Unknown(shell.text),
                };
                if let Some(harm) = harm(&path, fate, site, context)? {
                    report.block(
                        harm.rule,
                        call,
                        &format!("{} ({})", harm.what, site.name(&path)),
                    );
                }
            }
        }
    }
    Ok(())
}

/// Of the formats here, only TOML is still whole after text is appended.
fn text_after_append(verb: &FileAction, path: &Path) -> Result<Option<String>, Broken> {
    let is_toml = path
        .extension()
        .is_some_and(|extension| extension == "toml");
    match verb {
        FileAction::Append(Some(text)) if text.is_known() && is_toml => Ok(Some(
            files::read_text(path)?.unwrap_or_default() + &text.text,
        )),
        _ => Ok(None),
    }
}

/// The path that a selection names, and those of hookd's files that it would take with a folder.
fn files_reached(
    call: &Call,
    effect: &FileEffect,
    selection: &Selection,
    site: &GuardEnv,
    context: &CheckContext,
) -> Result<Vec<PathBuf>, Broken> {
    let Some(path) = environment::locate(&selection.path) else {
        // `rm "$(which hookd)"`
        let folder = selection.path.strip_suffix("/hookd");
        let is_looked_up = folder.is_some_and(|folder| Arg::new(folder).is_opaque())
            && effect.target.sources().next().is_some();
        return Ok(if is_looked_up {
            vec![std::env::current_exe()?]
        } else {
            Vec::new()
        });
    };
    if !path.is_dir() {
        return Ok(vec![path]);
    }
    let mut found = Vec::new();
    // Deleting home or the whole project is for `commands` to explain.
    let removes_whole = matches!(
        (&selection.filter, &effect.action),
        (Filter::Whole, FileAction::Remove { .. })
    );
    if !(removes_whole && matches!(site.zone(&path), Zone::Protected(_))) {
        for file in guarded_files(site, context) {
            let is_covered = [file.clone(), paths::real(&file)]
                .iter()
                .any(|name| selection.covers(name, effect.action.is_recursive()));
            if is_covered && (!only_reaches_tracked(call) || is_tracked(&paths::real(&file))?) {
                found.push(paths::real(&file));
            }
        }
    }
    if own_file(&path, site).is_some() {
        found.push(path);
    }
    Ok(found)
}

/// hookd's configs, state and binary, and the hosts' settings, as far as they exist.
fn guarded_files(site: &GuardEnv, context: &CheckContext) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = context
        .policy
        .sources
        .files
        .iter()
        .map(|source| source.path.clone())
        .collect();
    files.extend(
        HostFile::all(site.project)
            .into_iter()
            .map(|file| file.path),
    );
    files.extend(dirs::state());
    files.extend(std::env::current_exe());
    files.retain(|file| file.exists());
    files
}

/// `git mv` takes a folder's untracked files along, but these leave them where they are.
fn only_reaches_tracked(call: &Call) -> bool {
    call.is("git") && call.has("rm checkout restore")
}
