//! Putting file names and the agent's command into a user's command, where they must stay text.

use std::path::PathBuf;

use crate::base::paths;
use crate::outcome::{Broken, BrokenKind};

pub(crate) const FILE: &str = "{file}";
pub(crate) const FILES: &str = "{files}";
const COMMAND: &str = "{command}";

pub(crate) struct Values<'a> {
    /// Absolute, so that none can be taken for a flag.
    pub files: Vec<PathBuf>,
    pub command: &'a str,
}

/// What reads an argument.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reader {
    Program,
    /// The script of `sh -c`, into which a value goes quoted.
    Shell,
    /// Code in a language whose quoting is not known here.
    Other,
}

impl Values<'_> {
    pub(crate) fn fill(&self, words: &[String]) -> Result<Vec<String>, Broken> {
        let mut filled = Vec::new();
        for (index, word) in words.iter().enumerate() {
            match reader(&words[..index]) {
                Reader::Program if word == FILES => filled.extend(self.of(FILES, Reader::Program)),
                reader => filled.push(self.fill_word(word, reader)?),
            }
        }
        Ok(filled)
    }

    fn of(&self, placeholder: &str, reader: Reader) -> Vec<String> {
        match placeholder {
            COMMAND => vec![self.command.to_owned()],
            // In code, Windows' backslashes would be escapes.
            _ if reader != Reader::Program => {
                self.files.iter().map(|file| paths::slashed(file)).collect()
            }
            _ => self
                .files
                .iter()
                .map(|file| file.to_string_lossy().into_owned())
                .collect(),
        }
    }

    /// One pass, so that a placeholder within a value is left alone.
    fn fill_word(&self, word: &str, reader: Reader) -> Result<String, Broken> {
        let mut filled = String::new();
        let mut rest = word;
        let mut quote = None;
        let mut escaped = false;
        while let Some(next) = rest.chars().next() {
            if let Some(placeholder) = [FILE, FILES, COMMAND]
                .into_iter()
                .find(|name| rest.starts_with(name))
            {
                let values = self.of(placeholder, reader);
                let harmless = |c: char| c.is_alphanumeric() || "/._-:".contains(c);
                if reader == Reader::Other
                    && !values.iter().all(|value| value.chars().all(harmless))
                {
                    return Err(Broken::new(
                        BrokenKind::Config,
                        format!(
                            "its command has `{placeholder}` inside code, where this value would \
                             be read as code"
                        ),
                        format!("Make \"{placeholder}\" an argument of its own in `run`."),
                    ));
                }
                let quoted = values
                    .iter()
                    .map(|value| format!("'{}'", value.replace('\'', r"'\''")));
                let value = match (reader, quote) {
                    (Reader::Shell, Some(open)) => {
                        format!("{open}{}{open}", quoted.collect::<Vec<_>>().join(" "))
                    }
                    (Reader::Shell, None) => quoted.collect::<Vec<_>>().join(" "),
                    _ => values.join(" "),
                };
                filled += &value;
                rest = &rest[placeholder.len()..];
                continue;
            }
            match (quote, next) {
                _ if escaped => {}
                (None, '\'' | '"') => quote = Some(next),
                (Some(open), _) if open == next => quote = None,
                _ => {}
            }
            escaped = next == '\\' && !escaped && quote != Some('\'');
            filled.push(next);
            rest = &rest[next.len_utf8()..];
        }
        Ok(filled)
    }
}

fn reader(before: &[String]) -> Reader {
    let names: Vec<String> = before
        .iter()
        .map(|word| paths::name(&word.replace('\\', "/")).to_lowercase())
        .collect();
    let runs = |programs: &[&str]| {
        let bare = names.iter().map(|name| {
            name.trim_end_matches(".exe")
                .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
        });
        bare.into_iter().any(|name| programs.contains(&name))
    };
    let flag = before.last().map_or("", String::as_str);
    if runs(&["sh", "bash", "dash", "zsh", "ksh"])
        && flag.starts_with('-')
        && !flag.starts_with("--")
        && flag.ends_with('c')
    {
        Reader::Shell
    } else if runs(&["cmd"])
        || (runs(&["powershell", "pwsh"]) && !names.iter().any(|name| name == "-file"))
        || (runs(&["python", "node", "ruby", "perl"])
            && ["-c", "-e", "-p", "--eval"].contains(&flag))
    {
        Reader::Other
    } else {
        Reader::Program
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(words: &[&str], files: &[&str]) -> Result<Vec<String>, Broken> {
        let values = Values {
            files: files.iter().map(PathBuf::from).collect(),
            command: "",
        };
        values.fill(
            &words
                .iter()
                .map(|&word| word.to_owned())
                .collect::<Vec<_>>(),
        )
    }

    #[test]
    fn names_become_arguments() {
        assert_eq!(
            fill(&["x", "--in={file}"], &["/a {files}"]).unwrap(),
            ["x", "--in=/a {files}"]
        );
        assert_eq!(
            fill(&["x", "{files}"], &["/a", "/b c"]).unwrap(),
            ["x", "/a", "/b c"]
        );
    }

    #[cfg(unix)]
    #[test]
    fn a_name_stays_text_in_a_shell_script_however_it_is_quoted() {
        let name = "/a b';echo $HOME\"`x`";
        for script in [
            "printf %s {file}",
            "printf %s '{file}'",
            "printf %s \"{file}\"",
            ": \\'; printf %s {file}",
        ] {
            let words = fill(&["sh", "-c", script], &[name]).unwrap();
            let output = crate::process::Command::new("sh")
                .args(&words[1..])
                .run(std::time::Duration::from_mins(1));
            assert_eq!(output.unwrap().text(), name, "{script}");
        }
    }

    #[test]
    fn a_name_that_would_be_read_as_code_is_refused() {
        assert!(fill(&["python3", "-c", "open('{file}')"], &["/a'.py"]).is_err());
        assert!(fill(&["python3", "-c", "open('{file}')"], &["/a.py"]).is_ok());
        assert!(fill(&["python3", "-c", "import sys", "{file}"], &["/a'.py"]).is_ok());
    }
}
