//! Text that the shell would run though nobody meant it as a command, or read it first.

use crate::check::guard::report::GuardReport;
use crate::check::guard::rules;
use crate::project::programs::{GitCall, Role};
use crate::shell::{Arg, Call, Script};

const DOWNLOAD_METHOD: &str = ".DownloadString";
/// These are put between backticks on purpose, for what they print.
const PRINT_A_FACT: &str = "date cat pwd whoami hostname uname basename head tail wc tr cut";
const MESSAGE_VERBS: [&str; 5] = ["commit", "tag", "merge", "notes", "stash"];

pub(super) fn check(script: &Script, report: &mut GuardReport) {
    check_downloads(script, report);
    check_backticks(script, report);
}

fn check_downloads(script: &Script, report: &mut GuardReport) {
    let mut prints_download = Vec::with_capacity(script.calls.len());
    for call in &script.calls {
        let is_download = |text: &Arg| {
            let mut sources = text.sources();
            text.text.contains(DOWNLOAD_METHOD)
                || sources.any(|source| prints_download.get(source) == Some(&true))
        };
        if let Some(code) = &call.code
            && (call.is("invoke-expression") || code.is_opaque())
            && is_download(code)
        {
            let harm = "would run a download that nobody has read";
            report.block(rules::DOWNLOAD, call, harm);
        }
        let passes_it_on = call.input.as_deref().is_some_and(is_download)
            || (Role::Echoes.fits(call) && call.args.iter().any(is_download));
        let downloads = Role::Downloads.fits(call)
            || call
                .args
                .iter()
                .any(|arg| arg.text.contains(DOWNLOAD_METHOD));
        prints_download.push(downloads || passes_it_on);
    }
}

fn check_backticks(script: &Script, report: &mut GuardReport) {
    // A substitution comes before the call that uses it.
    let mut quoted: Vec<&Call> = Vec::new();
    for call in &script.calls {
        if call.is_in_prose && !prints_a_fact(call) {
            quoted.push(call);
        } else if !call.is_substituted {
            for inner in quoted.drain(..) {
                if takes_prose(call) {
                    let harm = "stands between backticks in a message, so the shell would run it";
                    report.block(rules::BACKTICKS, inner, harm);
                }
            }
        }
    }
}

fn prints_a_fact(call: &Call) -> bool {
    call.is(PRINT_A_FACT) || GitCall::parse(call, &["rev-parse", "describe"]).is_some()
}

fn takes_prose(call: &Call) -> bool {
    let mut files = call.redirects.iter().map(|redirect| &redirect.target);
    GitCall::parse(call, &MESSAGE_VERBS).is_some()
        || (call.is("gh glab") && call.has("pr mr issue release"))
        || files.any(|file| file.text.ends_with(".md"))
}
