//! Text in another language than the shell's: Windows commands sent to a POSIX shell, and calls in
//! short programs.

use super::Call;
use crate::event::Dialect;

/// No POSIX system has programs of these names.
const CMDLETS: &str = "remove-item get-childitem get-content set-content clear-content move-item \
                       set-location test-path invoke-expression invoke-webrequest \
                       invoke-restmethod iwr irm";
const CMD_DELETERS: &str = "rd rmdir del erase";
const CMD_SWITCHES: &str = "/s /S /q /Q /f /F";
const QUOTES: [char; 2] = ['"', '\''];

/// A longer program is no one-liner, and counting its quotes would not tell code from text.
const LONGEST_PROGRAM: usize = 2000;
/// Long strings, comments, and what moves a program to another folder.
const CONFUSING: [&str; 6] = ["\"\"\"", "'''", "`", "#", "chdir", "cwd"];

/// The dialect that a command given to a POSIX shell was evidently written in, if it is another.
/// Some hosts have one tool name for whichever shell the system has.
pub(super) fn meant_dialect(text: &str, calls: &[Call]) -> Option<Dialect> {
    let mut own = calls
        .iter()
        .filter(|call| call.dialect == Dialect::Posix && !call.remote);
    if own.clone().any(|call| call.is(CMDLETS)) {
        return Some(Dialect::PowerShell);
    }
    let deletes_as_cmd_does = own.any(|call| call.is(CMD_DELETERS) && call.has(CMD_SWITCHES));
    let starts_cmd = text.starts_with("cmd ") || text.starts_with("cmd.exe ");
    if deletes_as_cmd_does || (starts_cmd && !text.contains(QUOTES)) {
        return Some(Dialect::Cmd);
    }
    None
}

/// The plain strings that a short Python, JavaScript or Ruby program gives first to one of
/// `functions`, each of which ends in `(`. Nothing where comments or long strings make it hard to
/// tell code from text.
pub(crate) fn string_arguments<'a>(code: &'a str, functions: &[&str]) -> Vec<&'a str> {
    if code.len() > LONGEST_PROGRAM || CONFUSING.iter().any(|mark| code.contains(mark)) {
        return Vec::new();
    }
    let mut strings = Vec::new();
    for (at, name) in functions.iter().flat_map(|name| code.match_indices(name)) {
        if !ends_inside_string(&code[..at]) {
            strings.extend(first_argument(&code[at + name.len()..]));
        }
    }
    strings
}

fn ends_inside_string(code: &str) -> bool {
    QUOTES
        .iter()
        .any(|quote| code.matches(*quote).count() % 2 == 1)
}

/// The string that a list of arguments opens with, if that is all of the first one.
fn first_argument(arguments: &str) -> Option<&str> {
    let quote = arguments.chars().next().filter(|c| QUOTES.contains(c))?;
    let (string, after) = arguments[1..].split_once(quote)?;
    after.starts_with([')', ',']).then_some(string)
}
