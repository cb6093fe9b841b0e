//! What a package manager's `.cmd` shim would start, so that it can be started without cmd.exe.
//!
//! cmd.exe reads a shim in the console's code page, cuts a command at 8,191 characters and takes no
//! line break. The shims of npm, pnpm, Yarn and Corepack use little of its language: variables,
//! tests for a file, and one command that ends in `%*`. A batch file that holds anything else is no
//! shim, and is left to cmd.exe.

use std::path::Path;

use crate::base::env;

/// What npm puts before the command, so that Ctrl-C asks no question.
const NPM_ESCAPE: &str = "endlocal & goto #_undefined_# 2>nul || title %comspec% & ";
/// Keeps `node` from finding `node.js`, which hookd's own search never does.
const NO_JS: &str = "set pathext=%pathext:;.js;=;%";
/// The bare names that a shim starts. Any other may be a command of cmd.exe's own.
const INTERPRETERS: [&str; 4] = ["node", "bun", "sh", "bash"];

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Shim {
    /// The program, and the arguments that come before the caller's.
    pub words: Vec<String>,
    pub variables: Vec<(String, String)>,
}

impl Shim {
    /// Follows a batch file that lies in `folder`, if all of it is understood.
    pub(crate) fn read(text: &str, folder: &Path) -> Option<Self> {
        let mut shim = Self::default();
        let folder = format!("{}\\", folder.to_str()?);
        // For each open bracket, whether its lines are carried out.
        let mut blocks: Vec<bool> = Vec::new();
        let mut lines = text.lines().map(|line| line.trim().trim_start_matches('@'));
        while let Some(line) = lines.next() {
            let lower = line.to_ascii_lowercase();
            let is_live = !blocks.contains(&false);
            match lower.as_str() {
                "" | "echo off" | "setlocal" | NO_JS => {}
                "goto start" => drop(lines.find(|line| *line == ":start")?),
                "call :find_dp0" => shim.variables.push(("dp0".into(), folder.clone())),
                ")" => drop(blocks.pop()?),
                ") else (" => *blocks.last_mut()? ^= true,
                _ if lower.starts_with("::") || lower.starts_with("rem ") => {}
                // npm's own shim asks for the global folder, which may hold a newer npm than Node
                // came with.
                _ if lower.starts_with("for /f ")
                    && lower.contains("prefix")
                    && lower.contains("%np") =>
                {
                    let global = env::get("npm_config_prefix")
                        .or_else(|| Some(env::get("APPDATA")? + r"\npm"));
                    let line = shim.expand(
                        &lines.next()?.replace("%%F", "%~dp0"),
                        &global.unwrap_or(folder.clone()),
                    )?;
                    shim.set(after(&line, "set ")?)?;
                    blocks.push(true);
                }
                _ if lower.starts_with("if ") => {
                    blocks.push(shim.holds(&shim.expand(line[3..].strip_suffix(" (")?, &folder)?)?)
                }
                _ if !is_live && !line.contains('(') => {}
                _ if !is_live && (line.ends_with('"') || line.ends_with("%*")) => {}
                _ if !shim.words.is_empty() => return None,
                _ if lower.starts_with("set ") && !line.ends_with("%*") => {
                    shim.set(&shim.expand(&line[4..], &folder)?)?
                }
                _ => {
                    let command = after(line, NPM_ESCAPE).unwrap_or(line);
                    let command = after(command, NO_JS)
                        .and_then(|rest| rest.strip_prefix(" & "))
                        .unwrap_or(command);
                    shim.words = words(&shim.expand(command.strip_suffix("%*")?, &folder)?)?;
                }
            }
        }
        shim.variables
            .retain(|(name, _)| name != "dp0" && name != "_prog");
        let program = shim.words.first()?;
        (blocks.is_empty()
            && (Path::new(program).is_absolute() || INTERPRETERS.contains(&&**program)))
        .then_some(shim)
    }

    fn get(&self, name: &str) -> Option<String> {
        let own = self
            .variables
            .iter()
            .rfind(|(known, _)| known.eq_ignore_ascii_case(name));
        own.map(|(_, value)| value.clone())
            .or_else(|| env::get(name))
    }

    fn set(&mut self, assignment: &str) -> Option<()> {
        let quoted = assignment
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'));
        let (name, value) = quoted
            .or(is_plain(assignment).then_some(assignment))?
            .split_once('=')?;
        is_name(name).then(|| self.variables.push((name.into(), value.into())))
    }

    fn holds(&self, condition: &str) -> Option<bool> {
        let negated = after(condition, "not ");
        let test = negated.unwrap_or(condition);
        let exists = after(test, "exist ").map(|file| Path::new(file.trim_matches('"')).exists());
        Some(
            exists.or_else(|| Some(self.get(after(test, "defined ")?).is_some()))?
                != negated.is_some(),
        )
    }

    /// Fills in `%NAME%` and `%~dp0`, the shim's folder.
    fn expand(&self, mut text: &str, folder: &str) -> Option<String> {
        let mut expanded = String::new();
        while let Some((before, rest)) = text.split_once('%') {
            expanded += before;
            text = if let Some(rest) = rest.strip_prefix("~dp0") {
                expanded += folder;
                rest
            } else {
                let (name, rest) = rest.split_once('%').filter(|(name, _)| is_name(name))?;
                expanded += &self.get(name).unwrap_or_default();
                rest
            };
        }
        Some(expanded + text)
    }
}

/// What follows a keyword, in any letter case.
fn after<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
    text.split_at_checked(keyword.len())
        .filter(|(start, _)| start.eq_ignore_ascii_case(keyword))
        .map(|(_, rest)| rest)
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn is_plain(text: &str) -> bool {
    !text.contains(['&', '|', '<', '>', '^', '(', ')'])
}

/// A command's words, if each is wholly in quotes or holds no operator.
fn words(command: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut rest = command.trim_start();
    while !rest.is_empty() {
        let (word, next) = match rest.strip_prefix('"') {
            Some(quoted) => quoted
                .split_once('"')
                .filter(|(_, next)| next.starts_with(' '))?,
            None => rest
                .split_once(' ')
                .filter(|(word, _)| is_plain(word) && !word.contains('"'))?,
        };
        words.push(word.to_owned());
        rest = next.trim_start();
    }
    Some(words)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const FOLDER: &str = r"C:\한 글 & (100%)";
    const BRANCHED: &str = r#"@SETLOCAL
        @IF NOT DEFINED NO_SUCH_LIST (
          @SET "NO_SUCH_LIST=C:\a (x86)"
        ) ELSE (
          @SET "NO_SUCH_LIST=C:\a (x86);%NO_SUCH_LIST%"
        )
        @IF EXIST "%~dp0\node.exe" (
          "%~dp0\node.exe" --flag "%~dp0\a.js" %*
        ) ELSE (
          node --flag "%~dp0\a.js" %*
        )"#;

    #[test]
    fn the_branch_that_holds_is_followed() {
        let shim = Shim::read(BRANCHED, Path::new(FOLDER)).unwrap();
        assert_eq!(shim.words, ["node", "--flag", &format!(r"{FOLDER}\\a.js")]);
        assert_eq!(
            shim.variables,
            [("NO_SUCH_LIST".into(), r"C:\a (x86)".into())]
        );
    }

    #[test]
    fn a_batch_file_that_does_more_is_left_to_cmd() {
        for text in [
            "",
            "echo %*",
            "cd sub\nnode a.js %*",
            "node a.js %*\nexit /b 0",
            "node a.js %*\nnode b.js %*",
            "node a.js && node b.js %*",
            "node a.js %1 %*",
            "node --in=\"a b\" %*",
            "set /p A=?\nnode a.js %*",
            "set A=1 & echo\nnode a.js %*",
            "if errorlevel 1 (\n)\nnode a.js %*",
        ] {
            assert_eq!(Shim::read(text, Path::new(FOLDER)), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn a_damaged_shim_is_read_or_refused(at in 0..BRANCHED.len(), gap in 0..20_usize, junk in "[%\"() 한\n=]{0,4}") {
            let text = [&BRANCHED[..at], &junk, BRANCHED.get(at + gap..).unwrap_or_default()].concat();
            let shim = Shim::read(&text, Path::new(FOLDER));
            prop_assert!(shim.is_none_or(|shim| shim.words[0] == "node" || Path::new(&shim.words[0]).is_absolute()));
        }
    }
}
