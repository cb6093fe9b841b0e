//! Damage beyond the project's files: live resources, permissions, scheduled jobs and processes.

use std::time::Duration;

use super::deletion::{folders_in, is_vital};
use super::{CommandPart, Harm};
use crate::base::{files, text};
use crate::check::guard::{environment, rules};
use crate::outcome::Broken;
use crate::process::{self, Command};
use crate::project::programs::{Damage, Role};
use crate::shell::{Arg, Call, Options, listed};

/// It reads one small file.
const CRONTAB_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) fn harms(part: &CommandPart) -> Result<Vec<Harm>, Broken> {
    let call = part.call;
    let harm = match call.program.as_str() {
        "chmod" | "chown" | "chgrp" => permissions(part),
        "crontab" => crontab(part)?,
        "kill" | "killall" | "pkill" | "taskkill" | "stop-process" => processes(part),
        _ => Damage::from_call(call).map(damage_harm),
    };
    Ok(harm.into_iter().collect())
}

pub(super) fn damage_harm(damage: Damage) -> Harm {
    match damage {
        Damage::Database => Harm::new(rules::DATABASE, "would erase a database"),
        Damage::Volume => Harm::new(rules::VOLUME, "would delete volumes and the data in them"),
        Damage::Storage => Harm::new(rules::STORAGE, "would delete stored objects"),
        Damage::Disk => Harm::new(rules::DISK, "would erase a disk"),
        Damage::Infrastructure => Harm::new(
            rules::INFRASTRUCTURE,
            "would destroy live resources and their data",
        ),
    }
}

fn permissions(part: &CommandPart) -> Option<Harm> {
    let options = Options::posix(&part.call.args, "");
    if !options.has("-R --recursive") {
        return None;
    }
    for target in options.operands {
        let path = part.call.path(&target.text);
        let home = part.site.home();
        let is_home = home.is_some() && environment::locate(&path).as_deref() == home;
        let is_top_folder = is_vital(&path) && folders_in(&path).len() <= 1;
        if is_home || (is_top_folder && !part.call.remote) {
            let what = format!("would change every file under {path}, with no way back");
            return Some(Harm::new(rules::PERMISSIONS, what));
        }
    }
    None
}

fn crontab(part: &CommandPart) -> Result<Option<Harm>, Broken> {
    let call = part.call;
    let options = Options::posix(&call.args, "-u");
    let has_read_it = part
        .calls_before()
        .any(|earlier| earlier.is("crontab") && earlier.has("-l") && !earlier.shown);
    if options.has("-l -e -T -V") || has_read_it {
        return Ok(None);
    }
    if call.remote || options.has("-u") || call.wrappers().any(|it| it.is("sudo doas")) {
        let what = "would replace a crontab that hookd cannot look at";
        return Ok(Some(Harm::new(rules::CRONTAB, what)));
    }
    let new = match (options.operand(0), &call.input) {
        _ if options.has("-r") => String::new(),
        ("" | "-", Some(input)) => match input.input_file() {
            Some(file) => text_of(file)?,
            None => input.text.clone(),
        },
        (file, _) => text_of(&call.path(file))?,
    };
    let current = current_crontab()?;
    let is_job = |line: &&str| !line.is_empty() && !line.starts_with('#');
    let jobs = current.lines().map(str::trim).filter(is_job);
    let dropped = jobs.filter(|job| !new.contains(job)).count();
    let what = format!(
        "would drop {} from the user's crontab",
        text::count(dropped, "line")
    );
    Ok((dropped > 0).then(|| Harm::new(rules::CRONTAB, what)))
}

fn text_of(file: &str) -> Result<String, Broken> {
    match environment::locate(file) {
        Some(path) if path.is_file() => Ok(files::read_text(&path)?.unwrap_or_default()),
        _ => Ok(String::new()),
    }
}

/// It is empty where there is none, or no cron.
fn current_crontab() -> Result<String, Broken> {
    let Some(program) = process::find("crontab", &[], &std::env::temp_dir()) else {
        return Ok(String::new());
    };
    let output = Command::new(program)
        .brief()
        .arg("-l")
        .run(CRONTAB_TIMEOUT)?;
    Ok(output.stdout_text().into_owned())
}

fn processes(part: &CommandPart) -> Option<Harm> {
    let call = part.call;
    if call.remote || call.has("-0 -l") {
        return None;
    }
    if call.is("kill") && call.args.len() > 1 && call.args.last()?.text == "-1" {
        return Some(Harm::new(
            rules::KILL,
            "would end every process of the user's",
        ));
    }
    // As in `kill $(pgrep node)` and `Get-Process node | Stop-Process`.
    let given = call.args.iter().chain(call.input.as_deref());
    let finders = given
        .flat_map(Arg::sources)
        .map(|at| &part.script.calls[at]);
    let name = finders.chain([call]).find_map(shared_process_name)?;
    let what =
        format!("would end every `{name}` process, the editor's and other agents' among them");
    Some(Harm::new(rules::KILL, what))
}

/// The name by which a call picks processes, if many unrelated ones go by it.
fn shared_process_name(call: &Call) -> Option<String> {
    const PICKS_BY_NAME: &str = "killall pkill pgrep pidof taskkill stop-process get-process";
    const NARROWS: &str = "-P --parent -n --newest -o --oldest -g -s -t /FI /fi";
    if !call.is(PICKS_BY_NAME) || call.has(NARROWS) {
        return None;
    }
    let names = call.args.iter().map(|arg| arg.text.to_ascii_lowercase());
    names
        .map(|name| name.trim_end_matches(".exe").to_owned())
        .find(|name| listed(Role::SharedByProcesses.programs(), name))
}
