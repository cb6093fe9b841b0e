//! The `commands` guard: what a shell command would destroy.

mod files;
mod git;
mod refs;
mod sql;
mod tools;
mod unsaved;

use super::environment::GuardEnv;
use super::report::GuardReport;
use super::rules;
use crate::outcome::Broken;
use crate::shell::{Arg, Call, Script};

const DOWNLOADERS: &str = "curl wget fetch http xh invoke-webrequest invoke-restmethod";

pub(crate) fn judge(
    site: &GuardEnv,
    script: &Script,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    let mut all_judged = Ok(());
    let mut saved = unsaved::Saved::default();
    let mut downloaded = Vec::with_capacity(script.calls.len());
    for (index, call) in script.calls.iter().enumerate() {
        site.in_time()?;
        let is_download = |text: &Arg| {
            text.sources()
                .any(|source| downloaded.get(source) == Some(&true))
        };
        if call.code.as_ref().is_some_and(|code| {
            (call.is("invoke-expression") || code.is_opaque())
                && (is_download(code) || code.text.contains(".DownloadString"))
        }) {
            report.block(
                rules::DOWNLOAD,
                call,
                "would run a download that nobody has read",
            );
        }
        let passes_it_on = call.input.as_deref().is_some_and(is_download)
            || (call.is("echo write-output") && call.args.iter().any(is_download));
        downloaded.push(
            call.is(DOWNLOADERS)
                || passes_it_on
                || call
                    .args
                    .iter()
                    .any(|arg| arg.text.contains(".DownloadString")),
        );

        if only_asks(call) {
            continue;
        }
        let step = Step {
            site,
            script,
            call,
            index,
            saved: saved.for_call(call),
        };
        // Trouble with one call does not spare the others.
        all_judged = all_judged
            .and(files::judge(&step, report))
            .and(git::judge(&step, report));
        sql::judge(&step, report);
        tools::judge(call, report);
        saved.note(call);
    }
    all_judged
}

/// One call, with all that is needed to judge it.
struct Step<'a> {
    site: &'a GuardEnv<'a>,
    script: &'a Script,
    call: &'a Call,
    index: usize,
    /// What the command itself has put away by now.
    saved: unsaved::Saved,
}

fn only_asks(call: &Call) -> bool {
    call.redirects.is_empty() && call.has("--help -help --version") && !call.has("--")
}
