//! The file programs of a POSIX system, and git's own.

use super::{FileAction, FileEffect, REMOVE_ALL};
use crate::project::programs::GitCall;
use crate::shell::{Arg, Call, Options, string_arguments};

/// The functions by which a short program deletes a path.
#[rustfmt::skip]
const DELETING_FUNCTIONS: [&str; 6] = [
    "rmtree(", "os.remove(", "os.unlink(", "rmSync(", "unlinkSync(", "rm_rf(",
];
const OWNER_MAY_RUN: u32 = 0o100;

pub(super) fn program(call: &Call, index: usize) -> Vec<FileEffect> {
    match call.program.as_str() {
        "rm" | "unlink" | "srm" => remove(call, ""),
        "shred" => remove(call, "-n -s"),
        "rimraf" | "del-cli" => REMOVE_ALL.on(&Options::posix(&call.args, "").operands),
        "find" if call.has("-delete") => {
            FileAction::Remove { recursive: false }.on(&[&Arg::found_by(index)])
        }
        "git" => git(call),
        "python" | "node" | "ruby" => deleted_by_code(call),
        "truncate" => truncate(call),
        "tee" => tee(call),
        "sponge" => FileAction::Write(None).on(&Options::posix(&call.args, "").operands),
        "dd" => dd(call),
        "curl" | "sort" => written_by_option(call, "-o --output"),
        "wget" => written_by_option(call, "-O --output-document"),
        "sed" | "perl" | "yq" => edited_in_place(call),
        "chmod" => chmod(call),
        _ => Vec::new(),
    }
}

fn remove(call: &Call, valued: &str) -> Vec<FileEffect> {
    let options = Options::posix(&call.args, valued);
    let recursive = options.has("-r -R --recursive");
    FileAction::Remove { recursive }.on(&options.operands)
}

/// `git rm`, and taking a file from another commit.
fn git(call: &Call) -> Vec<FileEffect> {
    let Some(git) = GitCall::parse(call, &["rm", "checkout", "restore"]) else {
        return Vec::new();
    };
    let options = &git.options;
    let (action, paths) = match (git.verb, options.operands.as_slice()) {
        // A commit still has what `git rm` takes, unless it is forced.
        ("rm", paths) if !options.has("--cached -n --dry-run") => (FileAction::Move, paths),
        ("checkout", [first, rest @ ..]) if first.text != "HEAD" && !git.has_only_paths() => {
            (FileAction::Edit, rest)
        }
        ("restore", paths) if options.has("-s --source") => (FileAction::Edit, paths),
        _ => return Vec::new(),
    };
    let paths: Vec<Arg> = paths.iter().map(|path| git.path(path)).collect();
    action.on(&paths.iter().collect::<Vec<_>>())
}

/// A short program that deletes a path given as a plain string, such as `shutil.rmtree("src")`.
fn deleted_by_code(call: &Call) -> Vec<FileEffect> {
    let Some(code) = &call.code else {
        return Vec::new();
    };
    let paths = string_arguments(&code.text, &DELETING_FUNCTIONS);
    paths
        .into_iter()
        .flat_map(|path| REMOVE_ALL.on(&[&Arg::new(path)]))
        .collect()
}

fn truncate(call: &Call) -> Vec<FileEffect> {
    let options = Options::posix(&call.args, "-s --size -r");
    let action = match options.value("-s --size") {
        Some(size) if size.text == "0" => FileAction::emptying(),
        _ => FileAction::Edit,
    };
    action.on(&options.operands)
}

fn tee(call: &Call) -> Vec<FileEffect> {
    let options = Options::posix(&call.args, "");
    let action = if options.has("-a --append") {
        FileAction::Append(call.output.clone())
    } else {
        FileAction::Write(call.output.clone())
    };
    action.on(&options.operands)
}

fn dd(call: &Call) -> Vec<FileEffect> {
    let action = if call.has("if=/dev/zero if=/dev/null") {
        FileAction::emptying()
    } else {
        FileAction::Write(None)
    };
    let output = call.args.iter().find_map(|arg| arg.after("of="));
    action.on(output.as_ref().as_slice())
}

fn written_by_option(call: &Call, names: &str) -> Vec<FileEffect> {
    let options = Options::posix(&call.args, names);
    let file = options.value(names).filter(|file| file.text != "-");
    FileAction::Write(None).on(file.as_slice())
}

fn edited_in_place(call: &Call) -> Vec<FileEffect> {
    let options = Options::posix(&call.args, "-e -f -i? --expression");
    if !options.has("-i --in-place --inplace") {
        return Vec::new();
    }
    let scripts = usize::from(!options.has("-e -f --expression"));
    FileAction::Edit.on(options.operands.get(scripts..).unwrap_or_default())
}

fn chmod(call: &Call) -> Vec<FileEffect> {
    // A mode such as `-x` looks like an option, so the real options are named.
    let is_option = |arg: &Arg| matches!(arg.text.as_str(), "-R" | "-f" | "-v" | "--");
    let words: Vec<&Arg> = call.args.iter().filter(|arg| !is_option(arg)).collect();
    match words.split_first() {
        Some((mode, files)) if takes_rights(&mode.text) => FileAction::Disable.on(files),
        _ => Vec::new(),
    }
}

/// Whether a mode leaves the owner unable to run or read the file.
fn takes_rights(mode: &str) -> bool {
    if let Some((who, rights)) = mode.split_once('-') {
        return !matches!(who, "g" | "o" | "go") && rights.contains(['x', 'r']);
    }
    if let Some((_, rights)) = mode.split_once('=') {
        return !rights.contains('x');
    }
    // What is no number adds rights, as `+x` does.
    u32::from_str_radix(mode, 8).is_ok_and(|bits| bits & OWNER_MAY_RUN == 0)
}
