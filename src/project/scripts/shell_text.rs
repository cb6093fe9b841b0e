//! Pieces that the readers share, for turning a runner's syntax into shell text.

use crate::shell::{SHELLS, listed};

/// What stands for a value that only the runner can work out.
pub(super) const UNKNOWN_VALUE: &str = "${COMPUTED}";
pub(super) const ARGUMENTS: &str = "\"$@\"";
/// Variables that refer to each other can multiply a short text without limit. No line that people
/// write expands to a tenth of this.
pub(super) const LONGEST_LINE: usize = 32 << 10;

/// A text as one word.
pub(super) fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:=,@+".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// Words as one command.
pub(super) fn command<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let words: Vec<String> = words.into_iter().map(quote).collect();
    words.join(" ")
}

/// Rewrites the prefixes that make, just and tox allow on a line. `-` ignores a failure.
pub(crate) fn without_prefixes(line: &str) -> String {
    let command = line.trim_start_matches(['@', '-', '+', ' ', '\t']);
    let prefixes = &line[..line.len() - command.len()];
    if prefixes.contains('-') && !command.is_empty() {
        return format!("{command} || true");
    }
    command.to_owned()
}

/// Lines that each get a shell of their own, so that a `cd` ends with its line.
pub(super) fn separate_lines(lines: &[String]) -> String {
    let mut text = String::new();
    for line in lines.iter().filter(|line| !line.trim().is_empty()) {
        if line.contains("cd ") && lines.len() > 1 {
            text.extend(["(", line, "\n)\n"]);
        } else {
            text.extend([line, "\n"]);
        }
    }
    text
}

/// Replaces each `{{ … }}` by what `value` gives for its inside.
pub(super) fn fill_templates(text: &str, value: impl Fn(&str) -> String) -> String {
    let mut filled = String::new();
    let mut rest = text;
    while let Some((before, template)) = rest.split_once("{{")
        && let Some((inside, after)) = template.split_once("}}")
    {
        filled.push_str(before);
        if filled.len() > text.len() + LONGEST_LINE {
            filled.push_str(UNKNOWN_VALUE);
        } else {
            filled.push_str(&value(inside.trim()));
        }
        rest = after;
    }
    filled + rest
}

/// Whether a text opens with a `#!` line that names a POSIX shell.
pub(super) fn is_shell_shebang(text: &str) -> bool {
    let Some(line) = text.lines().next().and_then(|it| it.strip_prefix("#!")) else {
        return false;
    };
    line.split([' ', '/']).any(|word| listed(SHELLS, word))
}
