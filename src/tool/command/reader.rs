//! What will read one word of a command: a program, as it stands, or some language's parser.

use crate::base::paths;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reader {
    Program,
    /// It is the script of `sh -c`.
    Posix,
    Cmd,
    PowerShell,
    /// It is code into which no value can be put safely.
    Code,
}

const POSIX_SHELLS: [&str; 8] = ["sh", "bash", "dash", "zsh", "ksh", "ash", "mksh", "yash"];
/// Programs that run the code after a short option, with the letters of those options.
const INTERPRETERS: [(&[&str], &str); 4] = [
    (
        &[
            "python", "pypy", "py", "fish", "csh", "tcsh", "nu", "su", "npx",
        ],
        "c",
    ),
    (&["node", "nodejs", "bun", "tsx"], "ep"),
    (
        &["ruby", "perl", "lua", "rscript", "julia", "osascript"],
        "eE",
    ),
    (&["php"], "r"),
];
const LONG_CODE_OPTIONS: [&str; 4] = ["--eval", "--print", "--command", "--call"];
/// They join all their arguments and have them parsed again.
const EVALUATORS: [&str; 8] = [
    "eval", "ssh", "wsl", "watch", "trap", "make", "parallel", "let",
];
/// Their first operand is a program.
const STREAM_EDITORS: [&str; 4] = ["awk", "gawk", "sed", "jq"];
/// What may stand before the name of the command that is run.
#[rustfmt::skip]
const LEADING_WORDS: [&str; 18] = [
    "env", "sudo", "exec", "command", "nohup", "nice", "time", "timeout", "xargs", "!", "{", "if",
    "then", "else", "elif", "do", "while", "until",
];

/// `before` are the words that precede it.
pub(super) fn of_word(before: &[String], word: &str) -> Reader {
    let names: Vec<String> = before.iter().map(|word| program_name(word)).collect();
    let command = before.iter().zip(&names).position(|(word, name)| {
        let is_option = word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        !is_option && !word.contains('=') && !LEADING_WORDS.contains(&name.as_str())
    });
    if let Some(at) = command {
        let has_only_options = before[at + 1..].iter().all(|word| word.starts_with('-'));
        let is_direct = names[at] == "wsl" && before.iter().any(|it| it == "-e" || it == "--exec");
        if (EVALUATORS.contains(&names[at].as_str()) && !is_direct)
            || (STREAM_EDITORS.contains(&names[at].as_str()) && has_only_options)
        {
            return Reader::Code;
        }
    }
    // Wherever it stands, since a launcher may start it, as in `docker run image sh -c`.
    for (at, name) in names.iter().enumerate() {
        if let Some(reader) = after_program(name, &before[at + 1..], word) {
            return reader;
        }
    }
    Reader::Program
}

fn after_program(name: &str, between: &[String], word: &str) -> Option<Reader> {
    let lower: Vec<String> = between.iter().map(|word| word.to_lowercase()).collect();
    if POSIX_SHELLS.contains(&name) {
        return is_script_next(between).then_some(Reader::Posix);
    }
    if name == "cmd" {
        let has_script = lower
            .iter()
            .any(|it| it.ends_with("/c") || it.ends_with("/k"));
        return has_script.then_some(Reader::Cmd);
    }
    if name == "powershell" || name == "pwsh" {
        // Options may be cut short. Given a script's name alone, only `pwsh` runs it as a file.
        let is_option = |word: &String, option: &str| word.len() > 1 && option.starts_with(word);
        let has_command = lower.iter().any(|it| is_option(it, "-command"));
        let runs_a_file = lower.iter().any(|it| is_option(it, "-file"))
            || (name == "pwsh" && lower.iter().any(|it| it.ends_with(".ps1")));
        return (has_command || !runs_a_file).then_some(Reader::PowerShell);
    }
    if name == "deno" {
        return (between == ["eval"]).then_some(Reader::Code);
    }
    let (_, letters) = INTERPRETERS
        .iter()
        .find(|(names, _)| names.contains(&name))?;
    is_code_next(letters, between, word).then_some(Reader::Code)
}

/// Whether a shell's options are all that has come, and `c` is among them.
fn is_script_next(options: &[String]) -> bool {
    let mut has_c = false;
    let mut words = options.iter();
    while let Some(word) = words.next() {
        if !word.starts_with(['-', '+']) {
            return false;
        }
        let is_short = !word.starts_with("--");
        has_c |= is_short && word.contains('c');
        if (is_short && word.contains(['o', 'O'])) || word == "--rcfile" {
            words.next();
        }
    }
    has_c
}

fn is_code_next(letters: &str, between: &[String], word: &str) -> bool {
    // After a script's name, the options are the script's.
    let has_script = between
        .iter()
        .any(|it| !it.starts_with('-') && it.contains('.'));
    let takes_code = |option: &str| match option.strip_prefix('-') {
        Some(long) if long.starts_with('-') => LONG_CODE_OPTIONS.contains(&option),
        Some(short) => short.ends_with(|letter| letters.contains(letter)),
        None => false,
    };
    // As in `--eval=CODE` and `-eCODE`.
    let is_attached = between.iter().all(|it| it.starts_with('-'))
        && (word.get(..2).is_some_and(takes_code)
            || word.split('=').next().is_some_and(takes_code));
    let is_repeated = between.iter().filter(|it| takes_code(it)).count() > 1;
    (between.last().is_some_and(|it| takes_code(it)) && (!has_script || is_repeated)) || is_attached
}

/// `python` for `C:\Python\Python3.12.exe`.
fn program_name(word: &str) -> String {
    let name = paths::name(&word.replace('\\', "/")).to_lowercase();
    let bare = name.trim_end_matches(".exe");
    bare.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
        .to_owned()
}
