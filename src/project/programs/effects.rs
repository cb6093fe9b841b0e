//! What a command can do to the work tree. Only what is known to read counts as reading.

use super::files::{FileAction, file_effects};
use crate::shell::{Arg, Call, Mode, Options, Script, after_words, listed};

/// Programs that change no file, whatever their arguments.
const READ_ONLY: &str = "\
    ls cat head tail wc grep egrep fgrep echo printf pwd cd pushd popd which whereis type command \
    true false : test [ stat file du df cut tr nl tac rev column comm diff cmp basename dirname \
    realpath readlink date whoami id uname hostname printenv env export set unset read local sleep \
    seq jq bat less more man od hexdump strings sha256sum sha1sum shasum md5sum cksum ps pgrep \
    lsof free uptime nproc exit return wait fd fdfind dir findstr where get-content get-childitem \
    get-item get-location get-command get-date get-process set-location push-location pop-location \
    select-string select-object where-object foreach-object sort-object measure-object \
    format-table format-list out-string out-null test-path resolve-path join-path write-output \
    write-host if else";

/// Programs that write only when an argument starts with one of these options.
const WRITES_WITH: [(&str, &[&str]); 5] = [
    ("find", &["-delete", "-fprint", "-fls"]),
    ("rg", &["--pre"]),
    ("sort", &["-o", "--output"]),
    ("tree", &["-o", "--output"]),
    ("yq", &["-i", "--inplace", "-s"]),
];

const GIT_READ_ONLY: &str = "status log diff show blame grep ls-files ls-tree ls-remote rev-parse \
                             rev-list describe shortlog cat-file check-ignore merge-base name-rev \
                             for-each-ref show-ref reflog remote branch tag help version";

/// False only when all of the command was read, and every part is known to change no file.
pub(crate) fn can_write(script: &Script) -> bool {
    script.gap.is_some() || script.calls.iter().any(call_can_write)
}

fn call_can_write(call: &Call) -> bool {
    !is_read_only(call) || call.redirects.iter().any(|file| file.mode != Mode::Read)
}

/// Whether a call is known to change no file, apart from its redirects.
pub(crate) fn is_read_only(call: &Call) -> bool {
    // `./test` is the project's own script, not the program of that name.
    let is_the_systems = call.typed.starts_with("/usr/") || call.typed.starts_with("/bin/");
    if call.typed.contains(['/', '\\']) && !is_the_systems {
        return false;
    }
    match call.program.as_str() {
        "" => true,
        "git" => git_only_reads(call),
        "sed" => sed_only_reads(&call.args),
        "awk" | "gawk" => awk_only_reads(&call.args),
        // A second operand is the file to write.
        "uniq" | "xxd" => Options::posix(&call.args, "").operands.len() < 2,
        _ if call.is(READ_ONLY) => true,
        program => WRITES_WITH
            .iter()
            .any(|(name, options)| *name == program && !any_starts_with(&call.args, options)),
    }
}

fn any_starts_with(args: &[Arg], starts: &[&str]) -> bool {
    args.iter()
        .any(|arg| starts.iter().any(|start| arg.text.starts_with(start)))
}

fn git_only_reads(call: &Call) -> bool {
    let Some((_, verb, args)) = call.git() else {
        return true;
    };
    match verb {
        "stash" | "worktree" => after_words(args, "list|show").is_some(),
        _ => listed(GIT_READ_ONLY, verb) && !any_starts_with(args, &["--output"]),
    }
}

fn sed_only_reads(args: &[Arg]) -> bool {
    const VALUED: &str = "-e -f -i?";
    /// A script in a file is not seen.
    const MAY_WRITE: &str = "-i --in-place -f";
    let options = Options::posix(args, VALUED);
    let expressions = options.values("-e").map(|arg| arg.text.as_str());
    let mut scripts = expressions.chain([options.operand(0)]);
    !options.has(MAY_WRITE) && !scripts.any(|script| script.contains("w "))
}

fn awk_only_reads(args: &[Arg]) -> bool {
    for arg in args {
        let mut after_prints = arg.text.split("print").skip(1);
        if arg.text.contains("system") || after_prints.any(|rest| rest.contains(['>', '|'])) {
            return false;
        }
    }
    !any_starts_with(args, &["-i", "-f"])
}

/// The files into which a command writes text that stands in the command itself, as with a heredoc.
/// The agent has typed those, as much as if it had used an edit tool.
pub(crate) fn typed_files(script: &Script) -> Vec<String> {
    let mut paths = Vec::new();
    for (index, call) in script.calls.iter().enumerate() {
        for effect in file_effects(call, index) {
            if let FileAction::Write(Some(text)) | FileAction::Append(Some(text)) = &effect.action
                && has_own_text(text)
                && effect.target.is_known()
                && !call.remote
            {
                paths.push(call.path(&effect.target.text));
            }
        }
    }
    paths
}

fn has_own_text(text: &Arg) -> bool {
    !text.text.is_empty() && !text.is_opaque()
}
