//! Text in another language than the shell's: Windows commands sent to a POSIX shell, and calls in
//! short programs.

use super::Call;
use crate::event::Dialect;

/// No POSIX system has programs of these names.
const CMDLETS: &str = "remove-item get-childitem get-content set-content clear-content move-item \
                       set-location test-path invoke-expression invoke-webrequest \
                       invoke-restmethod iwr irm";

/// The dialect that a command given to a POSIX shell was evidently written in, if it is another.
/// Some hosts have one tool name for whichever shell the system has.
pub(super) fn meant_dialect(text: &str, calls: &[Call]) -> Option<Dialect> {
    let mut own = calls
        .iter()
        .filter(|call| call.dialect == Dialect::Posix && !call.remote);
    let is_cmd = |call: &Call| call.is("rd rmdir del erase") && call.has("/s /S /q /Q /f /F");
    let starts_cmd = text.starts_with("cmd ") || text.starts_with("cmd.exe ");
    if own.clone().any(|call| call.is(CMDLETS)) {
        Some(Dialect::PowerShell)
    } else {
        (own.any(is_cmd) || (starts_cmd && !text.contains(['"', '\'']))).then_some(Dialect::Cmd)
    }
}

/// The plain strings that a short Python, JavaScript or Ruby program gives first to one of
/// `functions`, each of which ends in `(`. Nothing where comments or long strings make it hard to
/// tell code from text.
pub(crate) fn string_arguments<'a>(code: &'a str, functions: &[&str]) -> Vec<&'a str> {
    if code.len() > 2000
        || ["\"\"\"", "'''", "`", "#", "chdir", "cwd"]
            .iter()
            .any(|mark| code.contains(mark))
    {
        return Vec::new();
    }
    let in_string = |at: usize| {
        ['"', '\'']
            .iter()
            .any(|quote| code[..at].matches(*quote).count() % 2 == 1)
    };
    let calls = functions
        .iter()
        .flat_map(|name| code.match_indices(name))
        .filter(|(at, _)| !in_string(*at));
    let strings = calls.filter_map(|(at, name)| {
        let rest = &code[at + name.len()..];
        let quote = rest.chars().next().filter(|c| matches!(c, '"' | '\''))?;
        rest[1..].split_once(quote)
    });
    strings
        .filter(|(_, after)| after.starts_with([')', ',']))
        .map(|(string, _)| string)
        .collect()
}
