//! The files that a program such as `ls`, `fd` or `git ls-files` would print, for the command that
//! is given its output.

use super::{Filter, Selection, find, named, wildcard};
use crate::base::glob::wildcard_matches;
use crate::base::{files, paths};
use crate::check::guard::environment;
use crate::project::programs::{GitCall, Role};
use crate::shell::{Arg, Call, Options, Script, join_path, listed};

const GREPS: &str = "grep egrep rg";
/// A longer list of paths is judged by its start. Undo keeps what the rest would lose.
const LONGEST_LIST: u64 = 256 << 10;
const PATTERN_SIGNS: [char; 5] = ['\\', '^', '$', '(', ')'];

/// What the call at `index` lists for `user`. Nothing when that cannot be told.
pub(super) fn printed_by<'a>(
    script: &'a Script,
    mut index: usize,
    user: &Call,
) -> Vec<Selection<'a>> {
    let mut wanted = Vec::new();
    loop {
        let call = &script.calls[index];
        let Some(source) = call.input.as_ref().and_then(|it| it.sources().last()) else {
            break;
        };
        if call.is(GREPS) && !Options::posix(&call.args, "").has("-v --invert-match") {
            wanted = searched_names(call);
        } else if call.is("where-object") {
            // The calls in its script block come just before it.
            let block = &script.calls[source + 1..=index];
            wanted = block.iter().flat_map(compared_names).collect();
        } else if !Role::FiltersLines.fits(call) {
            break;
        }
        index = source;
    }
    let mut found = listed_by(&script.calls[index], user);
    if !wanted.is_empty() {
        for selection in &mut found {
            if matches!(selection.filter, Filter::Whole) {
                selection.path = join_path(&selection.path, "..");
            }
            selection.filter = Filter::Named(wanted.clone());
        }
    }
    found
}

/// The paths on the lines of a file, as `user` would take them.
pub(super) fn in_file(list: &str, user: &Call) -> Vec<Selection<'static>> {
    let list = environment::locate(list).filter(|_| !user.remote);
    // What cannot be read gives the command no paths either.
    let Some(Ok(Some(bytes))) = list.map(|list| files::read_start(&list, LONGEST_LIST)) else {
        return Vec::new();
    };
    let text = crate::base::text::decode(&bytes);
    let lines = text.split(['\n', '\0']).map(str::trim);
    let paths = lines
        .filter(|line| !line.is_empty())
        .map(|it| user.path(it));
    paths.map(Selection::whole).collect()
}

/// Whether a line may get through a call in a pipeline.
pub(crate) fn passes_on(call: &Call, line: &str) -> bool {
    if !call.is(GREPS) {
        return true;
    }
    let is_match = searched_names(call)
        .iter()
        .any(|it| wildcard_matches(it, line));
    is_match != Options::posix(&call.args, "").has("-v --invert-match")
}

/// A search's regular expression, roughly, as wildcards.
fn searched_names(call: &Call) -> Vec<String> {
    let pattern = Options::posix(&call.args, "").operand(0);
    let plain = pattern
        .replace("\\*", "")
        .replace(".*", "*")
        .replace(PATTERN_SIGNS, "");
    let choices = plain.split('|').map(str::trim).filter(|it| !it.is_empty());
    choices.map(|choice| format!("*{choice}*")).collect()
}

/// Patterns for what a PowerShell comparison keeps. None for a test of age or size, which any file
/// may meet.
fn compared_names(call: &Call) -> Vec<String> {
    let is_operator = |arg: &&Arg| listed("-eq -like -match -in", &arg.text.to_ascii_lowercase());
    let mut patterns = Vec::new();
    for value in call.args.iter().skip_while(|arg| !is_operator(arg)) {
        if !value.text.starts_with('-') {
            let plain = value.text.replace(PATTERN_SIGNS, "");
            patterns.extend(plain.split('|').map(|choice| format!("*{choice}")));
        }
    }
    patterns
}

fn listed_by<'a>(call: &'a Call, user: &Call) -> Vec<Selection<'a>> {
    let options = Options::posix(&call.args, "");
    match call.program.as_str() {
        "find" => find::selections(call),
        "fd" | "fdfind" => fd(call),
        "grep" | "rg" if options.has("-l --files-with-matches") => containing(call, &options),
        "get-item" => below(call, &options.operands, &Filter::Whole),
        "ls" if options.has("-d") => below(call, &options.operands, &Filter::Whole),
        "ls" => children(call, &options.operands),
        "get-childitem" => child_items(call),
        "cat" | "get-content" if options.operands.len() == 1 => {
            in_file(&call.path(options.operand(0)), user)
        }
        _ => git(call),
    }
}

/// With no `starts`, it is the call's own folder.
fn below<'a>(call: &Call, starts: &[&Arg], filter: &Filter<'a>) -> Vec<Selection<'a>> {
    let mut paths: Vec<String> = starts.iter().flat_map(|it| named(call, it)).collect();
    if starts.is_empty() {
        paths = named(call, &Arg::new("."));
    }
    let selections = paths.into_iter().map(|path| Selection {
        path,
        filter: filter.clone(),
    });
    selections.collect()
}

fn children(call: &Call, starts: &[&Arg]) -> Vec<Selection<'static>> {
    let mut found = Vec::new();
    for start in below(call, starts, &Filter::Whole) {
        if paths::native(&start.path).is_dir() {
            let inside = wildcard::expand(&format!("{}/*", start.path));
            found.extend(inside.into_iter().map(Selection::whole));
        } else {
            found.push(start);
        }
    }
    found
}

fn fd(call: &Call) -> Vec<Selection<'static>> {
    let mut pieces = call
        .args
        .split(|arg| listed("-x -X --exec --exec-batch", &arg.text));
    let own = pieces.next().unwrap_or_default();
    let options = Options::posix(own, "-e --extension -t --type -E --exclude -d");
    let name = match options.operand(0) {
        "." => String::new(),
        pattern => pattern.replace(['\\', '^', '$'], ""),
    };
    let extension = options.value("-e --extension").map_or("", |it| &it.text);
    let starts = options.operands.get(1..).unwrap_or_default();
    below(
        call,
        starts,
        &Filter::Named(vec![format!("*{name}*{extension}")]),
    )
}

fn containing(call: &Call, options: &Options) -> Vec<Selection<'static>> {
    let Some((text, starts)) = options.operands.split_first() else {
        return Vec::new();
    };
    let mut found = below(call, starts, &Filter::Whole);
    for selection in &mut found {
        selection.filter = Filter::Containing(paths::native(&selection.path), text.text.clone());
    }
    found
}

fn child_items(call: &Call) -> Vec<Selection<'static>> {
    let options = Options::powershell(&call.args, "-filter -include -exclude -depth");
    let given = options.values("-filter -include");
    let mut patterns: Vec<String> = given.map(|pattern| pattern.text.clone()).collect();
    let mut starts = Vec::new();
    for &operand in &options.operands {
        let is_pattern = operand.glob && !operand.text.contains(['/', '\\']);
        let continues_list =
            options.has("-include") && !paths::native(&call.path(&operand.text)).is_dir();
        if is_pattern || continues_list {
            patterns.push(operand.text.clone());
        } else {
            starts.push(operand);
        }
    }
    if patterns.is_empty() {
        children(call, &starts)
    } else {
        below(call, &starts, &Filter::Named(patterns))
    }
}

fn git(call: &Call) -> Vec<Selection<'static>> {
    let Some(GitCall { verb, options, .. }) = GitCall::parse(call, &["ls-files", "diff", "status"])
    else {
        return Vec::new();
    };
    match verb {
        _ if options.has("-i --ignored -d --deleted --diff-filter") => Vec::new(),
        "ls-files" if options.has("-o --others") => {
            below(call, &options.operands, &Filter::Untracked)
        }
        "ls-files" => below(call, &options.operands, &Filter::Tracked),
        "diff" => below(call, &[], &Filter::Tracked),
        _ => [Filter::Tracked, Filter::Untracked]
            .iter()
            .flat_map(|filter| below(call, &[], filter))
            .collect(),
    }
}
