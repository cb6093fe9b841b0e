//! The command that a registration holds, in each shell that a host may give it to.
//!
//! Copilot denies a tool call when its hook fails to start, and Gemini blocks everything. So each
//! command ends well whatever becomes of hookd, and says that it is missing only where saying so
//! holds nothing up.

use std::path::Path;

use serde_json::{Map, Value};

use super::scope::{Scope, Via};
use crate::event::{Dialect, Moment};
use crate::hosts::Host;
use crate::outcome::{Decision, Stance};
use crate::process::{self, Command};

/// The package named `hookd` is someone else's, and a registration starts whatever has that name.
const FOR_TEAMMATE: &str = "This project checks its agents with hookd, which is not on your PATH. \
                            To turn the checks on, install hookd-cli. The package named hookd is \
                            unrelated.";
const FOR_USER: &str =
    "hookd did not start, so nothing is checked. Reinstall it and run hookd init.";
const FOR_AGENT: &str = "hookd did not start: this work is unchecked.";

/// How one event of one registration starts hookd.
pub(super) struct Launch<'a> {
    pub via: Via,
    /// An absolute path with forward slashes, which no shell eats; in a committed file, `hookd`.
    pub program: &'a str,
    pub moment: Moment,
    /// [`if_missing`] in the host's form of reply, for the shell to print in hookd's place.
    pub fallback_reply: Option<String>,
}

/// What is to be said at an event when hookd does not start.
pub(super) fn if_missing(scope: Scope, moment: Moment) -> Option<Decision> {
    let (to_user, to_agent) = match (scope, moment) {
        (Scope::Shared, Moment::SessionStart) => (FOR_TEAMMATE, None),
        (Scope::Local | Scope::User, Moment::SessionStart) => (FOR_USER, None),
        (Scope::Local | Scope::User, Moment::AfterTool) => (FOR_USER, Some(FOR_AGENT)),
        _ => return None,
    };
    Some(Decision {
        stance: Stance::Proceed,
        to_agent: to_agent.map(str::to_owned),
        to_user: Some(to_user.to_owned()),
    })
}

/// The tools that an event is about. Nothing follows from a read that has happened, or from an edit
/// that has not.
pub(super) fn tools_at(host: Host, moment: Moment) -> Vec<&'static str> {
    let mut names = Vec::new();
    for &(name, kind) in host.facts().tools {
        let is_wanted = match moment {
            Moment::BeforeTool => true,
            Moment::AfterTool => !kind.only_reads(),
            Moment::AfterFailedTool => kind.runs_commands(),
            _ => false,
        };
        if is_wanted {
            names.push(name);
        }
    }
    names
}

impl Launch<'_> {
    pub(super) fn is_shared(&self) -> bool {
        self.via.scope == Scope::Shared
    }

    pub(super) fn arguments(&self) -> [String; 3] {
        ["run".to_owned(), "--via".to_owned(), self.via.text()]
    }

    pub(super) fn seconds(&self) -> u64 {
        self.moment.registered_timeout().as_secs()
    }

    /// The tools of this event, joined by `|`. `None` if the event is not about tools.
    pub(super) fn matcher(&self) -> Option<String> {
        let host = self.via.host.registrar();
        let tools = tools_at(host, self.moment);
        if tools.is_empty() {
            return None;
        }
        Some(format!(
            "{}|{}",
            tools.join("|"),
            host.facts().mcp_names.pattern()
        ))
    }

    /// [`Launch::matcher`] for a host whose tools' names are parts of each other.
    pub(super) fn anchored_matcher(&self) -> Option<String> {
        self.matcher().map(|tools| format!("^({tools})$"))
    }

    /// Whether a shell would take the program's path for one word as it stands.
    pub(super) fn is_one_word(&self) -> bool {
        is_plain_word(self.program)
    }

    /// The bare call in this platform's shell, for a host that goes on when a hook does not start.
    pub(super) fn plain(&self) -> String {
        if cfg!(windows) {
            self.powershell_call()
        } else {
            self.posix_call()
        }
    }

    /// The name of this platform's shell, as hosts write it.
    pub(super) const NATIVE_SHELL: &'static str = if cfg!(windows) { "powershell" } else { "bash" };

    /// The command for [`Launch::NATIVE_SHELL`].
    pub(super) fn native(&self) -> String {
        if cfg!(windows) {
            self.powershell()
        } else {
            self.posix()
        }
    }

    pub(super) fn posix(&self) -> String {
        let start = match (self.via.scope, self.via.host) {
            // Claude Code needs hookd's own exit code.
            (Scope::Shared, Host::Claude) => "command -v hookd >/dev/null && exec ",
            (Scope::Shared, _) => "command -v hookd >/dev/null && ",
            _ => "",
        };
        let otherwise = match &self.fallback_reply {
            Some(reply) => format!("echo {}", posix_quote(reply)),
            None => "true".to_owned(),
        };
        format!("{start}{} || {otherwise}", self.posix_call())
    }

    pub(super) fn powershell(&self) -> String {
        let otherwise = self
            .fallback_reply
            .as_deref()
            .map(powershell_quote)
            .unwrap_or_default();
        format!(
            "try {{ {} }} catch {{{otherwise}}}; exit 0",
            self.powershell_call()
        )
    }

    /// One line for both shells, for a committed file with room for only one. Each takes the
    /// other's half for a comment.
    pub(super) fn either(&self) -> String {
        format!(
            "echo `# <#`; {} #> >$null; {}",
            self.posix(),
            self.powershell()
        )
    }

    fn posix_call(&self) -> String {
        let program = quote_if_needed(self.program, Dialect::Posix);
        format!("{program} {}", self.arguments().join(" "))
    }

    /// Without `&`, PowerShell prints a quoted path and runs nothing.
    fn powershell_call(&self) -> String {
        let operator = if self.is_one_word() { "" } else { "& " };
        let program = quote_if_needed(self.program, Dialect::PowerShell);
        format!("{operator}{program} {}", self.arguments().join(" "))
    }
}

/// An entry's fields behind its matcher, where it has one.
pub(super) fn behind(matcher: Option<String>, entry: Value) -> Value {
    let mut fields = Map::new();
    if let Some(matcher) = matcher {
        fields.insert("matcher".to_owned(), matcher.into());
    }
    if let Value::Object(rest) = entry {
        fields.extend(rest);
    }
    Value::Object(fields)
}

/// A command line in the shell that most hosts give it to on this platform.
pub(super) fn in_platform_shell(line: &str) -> Command {
    if cfg!(windows) {
        in_powershell(line)
    } else {
        let bash = process::find("bash", &[], Path::new("."));
        Command::new(bash.unwrap_or_else(|| "/bin/sh".into())).args(["-c", line])
    }
}

pub(super) fn in_powershell(line: &str) -> Command {
    let newer = process::find("pwsh", &[], Path::new("."));
    Command::new(newer.unwrap_or_else(|| "powershell".into())).args([
        "-NoProfile",
        "-NonInteractive",
        "-Command",
        line,
    ])
}

/// A word that a shell of this dialect reads back as it is.
pub(super) fn quote_if_needed(word: &str, dialect: Dialect) -> String {
    if is_plain_word(word) {
        word.to_owned()
    } else if dialect == Dialect::Posix {
        posix_quote(word)
    } else {
        powershell_quote(word)
    }
}

fn is_plain_word(word: &str) -> bool {
    !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "/._-:".contains(c))
}

fn posix_quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// PowerShell also ends a string at a curly quote.
fn powershell_quote(text: &str) -> String {
    let mut quoted = String::from("'");
    for letter in text.chars() {
        if "'‘’‚‛".contains(letter) {
            quoted.push(letter);
        }
        quoted.push(letter);
    }
    quoted + "'"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_in_a_path_stay_text() {
        assert_eq!(posix_quote("it's $x"), r"'it'\''s $x'");
        assert_eq!(powershell_quote("it's ’$x"), "'it''s ’’$x'");
    }
}
