//! Scripts that have no extension, such as `bin/setup`, whose `#!` line gives their language.

use super::Project;
use crate::base::{files, paths, shebang, text};

/// Linux reads no more of a first line than this.
const LONGEST_LINE: u64 = 256;

/// The name that such a script would have with its language's extension.
pub(crate) fn usual_name(project: &Project, name: &str) -> Option<String> {
    if paths::name(name).contains('.') {
        return None;
    }
    let extension = match interpreter(project, name)?.as_str() {
        "sh" | "bash" | "dash" => "sh",
        "ksh" => "ksh",
        "python" => "py",
        _ => return None,
    };
    Some(format!("{name}.{extension}"))
}

/// Whether a script is for a shell whose syntax is not POSIX's, whatever its extension says.
pub(crate) fn is_for_another_shell(project: &Project, name: &str) -> bool {
    let program = interpreter(project, name);
    matches!(program.as_deref(), Some("zsh" | "fish" | "csh" | "tcsh"))
}

/// Without its version: `python` for `python3.12`.
fn interpreter(project: &Project, name: &str) -> Option<String> {
    // What cannot be read is not known to be a script, and `syntax` reports it.
    let start = files::read_start(&project.path(name), LONGEST_LINE).ok()??;
    let words = shebang::interpreter(&text::decode(&start))?;
    let is_of_version = |letter: char| letter.is_ascii_digit() || letter == '.';
    Some(words.first()?.trim_end_matches(is_of_version).to_owned())
}
