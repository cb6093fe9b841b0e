//! The command that a registration holds, in each shell that a host may give it to.
//!
//! Copilot denies a tool call when its hook fails to start, and Gemini blocks everything. So each
//! command ends well whatever becomes of hookd, and says that it is missing only where saying so
//! holds nothing up.

use serde_json::Value;

use super::{Adapter, Scope};
use crate::event::{Dialect, Host, Moment, Origin};
use crate::outcome::{Decision, Stance};

/// The keys under which hosts keep a handler's command.
const COMMAND_KEYS: [&str; 4] = ["command", "bash", "powershell", "commandWindows"];

/// How one event of one registration starts hookd.
pub(crate) struct Launch<'a> {
    /// The host whose file this goes into.
    pub adapter: &'a dyn Adapter,
    /// The host that was asked for, which may only read that file.
    pub host: Host,
    pub scope: Scope,
    /// An absolute path with forward slashes, which no shell eats; in a committed file, `hookd`.
    pub program: &'a str,
    pub event: &'static str,
    pub moment: Moment,
}

impl Launch<'_> {
    pub(crate) fn arguments(&self) -> [String; 3] {
        let via = match self.host {
            Host::Claude => self.scope.id().to_owned(),
            host => format!("{}-{}", host.id(), self.scope.id()),
        };
        ["run".to_owned(), "--via".to_owned(), via]
    }

    pub(crate) fn seconds(&self) -> u64 {
        self.moment.registered_timeout().as_secs()
    }

    /// Whether a shell would take the program's path for one word as it stands.
    pub(crate) fn is_one_word(&self) -> bool {
        self.program
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "/._-:".contains(c))
    }

    /// The bare call in this platform's shell, for a host that goes on when a hook does not start.
    pub(crate) fn plain(&self) -> String {
        if cfg!(windows) {
            self.powershell_call()
        } else {
            self.posix_call()
        }
    }

    /// The key that Copilot reads on this platform, and the command for its shell.
    pub(crate) fn native(&self) -> (&'static str, String) {
        if cfg!(windows) {
            ("powershell", self.powershell())
        } else {
            ("bash", self.posix())
        }
    }

    pub(crate) fn posix(&self) -> String {
        let start = match (self.scope, self.adapter.host()) {
            // Claude Code needs hookd's own exit code.
            (Scope::Shared, Host::Claude) => "command -v hookd >/dev/null && exec ",
            (Scope::Shared, _) => "command -v hookd >/dev/null && ",
            _ => "",
        };
        let otherwise = self.notice().map_or_else(
            || "true".to_owned(),
            |notice| format!("echo {}", posix_quote(&notice)),
        );
        format!("{start}{} || {otherwise}", self.posix_call())
    }

    pub(crate) fn powershell(&self) -> String {
        let otherwise = self
            .notice()
            .map(|notice| powershell_quote(&notice))
            .unwrap_or_default();
        format!(
            "try {{ {} }} catch {{{otherwise}}}; exit 0",
            self.powershell_call()
        )
    }

    /// One line for both shells, for a committed file with room for only one. Each takes the
    /// other's half for a comment.
    pub(crate) fn either(&self) -> String {
        format!(
            "echo `# <#`; {} #> >$null; {}",
            self.posix(),
            self.powershell()
        )
    }

    fn posix_call(&self) -> String {
        let program = if self.is_one_word() {
            self.program.to_owned()
        } else {
            posix_quote(self.program)
        };
        format!("{program} {}", self.arguments().join(" "))
    }

    /// Without `&`, PowerShell prints a quoted path and runs nothing.
    fn powershell_call(&self) -> String {
        let program = if self.is_one_word() {
            self.program.to_owned()
        } else {
            format!("& {}", powershell_quote(self.program))
        };
        format!("{program} {}", self.arguments().join(" "))
    }

    /// The host's own form of reply, for the shell to print in hookd's place.
    fn notice(&self) -> Option<String> {
        let missing =
            "hookd did not start, so nothing is checked. Reinstall it and run hookd init.";
        let (to_user, to_agent) = match (self.scope, self.moment) {
            (Scope::Shared, Moment::SessionStart) => (
                "This project checks its agents with hookd, which is not on your PATH. Install it \
                 to turn the checks on.",
                None,
            ),
            (Scope::Local | Scope::User, Moment::SessionStart) => (missing, None),
            (Scope::Local | Scope::User, Moment::AfterTool) => (
                missing,
                Some("hookd did not start: this work is unchecked."),
            ),
            _ => return None,
        };
        let origin = Origin {
            host: self.adapter.host(),
            moment: self.moment,
            name: self.event.to_owned(),
        };
        let decision = Decision {
            stance: Stance::Proceed,
            to_agent: to_agent.map(Into::into),
            to_user: Some(to_user.into()),
        };
        Some(
            self.adapter
                .reply(&origin, &decision)
                .stdout
                .trim_end()
                .to_owned(),
        )
    }
}

/// A word that a shell of this dialect reads back as it is.
pub(crate) fn quote_if_needed(word: &str, dialect: Dialect) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-:".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else if dialect == Dialect::Posix {
        posix_quote(word)
    } else {
        powershell_quote(word)
    }
}

pub(crate) fn posix_quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// PowerShell also ends a string at a curly quote.
fn powershell_quote(text: &str) -> String {
    let doubled = text
        .chars()
        .flat_map(|c| std::iter::repeat_n(c, if "'‘’‚‛".contains(c) { 2 } else { 1 }));
    format!("'{}'", doubled.collect::<String>())
}

/// Whether a handler starts hookd's dispatcher and nothing else: one that `init` wrote, or the
/// plain form by hand.
pub(crate) fn is_hookd(handler: &Value) -> bool {
    program(handler).is_some()
}

/// The path by which one of hookd's handlers names it, or `None` if the handler is not hookd's.
pub(crate) fn program(handler: &Value) -> Option<String> {
    let is_program =
        |path: &String| matches!(path.rsplit(['/', '\\']).next(), Some("hookd" | "hookd.exe"));
    if let (Some(program), Some(args)) = (handler["command"].as_str(), handler["args"].as_array()) {
        return Some(program.to_owned())
            .filter(is_program)
            .filter(|_| args.first().is_none_or(|verb| verb == "run"));
    }
    commands(handler).filter_map(program_in).find(is_program)
}

/// The one word that a command starts, once what [`Launch`] puts around it is taken away.
fn program_in(command: &str) -> Option<String> {
    let call = command
        .split_once(" run --via ")
        .map_or_else(|| command.trim().trim_end_matches(" run"), |(call, _)| call);
    let starts = [
        "echo `# <#`; ",
        "command -v hookd >/dev/null && ",
        "exec ",
        "try { ",
        "& ",
    ];
    let word = starts
        .into_iter()
        .fold(call, |call, start| call.strip_prefix(start).unwrap_or(call));
    match word
        .strip_prefix('\'')
        .and_then(|word| word.strip_suffix('\''))
    {
        Some(quoted) if call.contains("& '") => Some(quoted.replace("''", "'").replace("’’", "’")),
        Some(quoted) => Some(quoted.replace(r"'\''", "'")),
        None if word.starts_with('"') && word.matches('"').count() == 2 && word.ends_with('"') => {
            Some(word.replace('"', ""))
        }
        None => (!word.contains([' ', ';', '&', '|'])).then(|| word.replace('"', "")),
    }
}

/// The host and the scope that a handler's `--via` names.
pub(crate) fn via(handler: &Value) -> Option<(Host, Scope)> {
    let in_command =
        || commands(handler).find_map(|command| command.split_once(" --via ")?.1.split(' ').next());
    let via = handler["args"][2].as_str().or_else(in_command)?;
    let (host, scope) = via.split_once('-').unwrap_or((Host::Claude.id(), via));
    Some((
        Host::ALL.into_iter().find(|it| it.id() == host)?,
        Scope::ALL.into_iter().find(|it| it.id() == scope)?,
    ))
}

fn commands(handler: &Value) -> impl Iterator<Item = &str> {
    COMMAND_KEYS.iter().filter_map(|key| handler[key].as_str())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::host::ADAPTERS;

    #[test]
    fn every_entry_that_init_writes_is_known_again() {
        for (adapter, scope) in ADAPTERS
            .into_iter()
            .flat_map(|adapter| Scope::ALL.map(|scope| (adapter, scope)))
        {
            for program in ["/bin/hookd", "C:/My Tools/it's 한글/hookd.exe"] {
                let program = if scope == Scope::Shared {
                    "hookd"
                } else {
                    program
                };
                for &(event, moment) in adapter.events() {
                    let entry = adapter.entry(&Launch {
                        adapter,
                        host: adapter.host(),
                        scope,
                        program,
                        event,
                        moment,
                    });
                    let handler = entry.pointer("/hooks/0").unwrap_or(&entry);
                    assert_eq!(super::program(handler).as_deref(), Some(program), "{entry}");
                    assert_eq!(via(handler), Some((adapter.host(), scope)), "{entry}");
                }
            }
        }
    }

    #[test]
    fn other_uses_of_the_name_are_not_hookds_entries() {
        for command in [
            "hookd gate",
            "./not-hookd run",
            "echo hookd",
            "mine && /bin/hookd",
            "tool run --via local",
            "/opt/hookd/notify",
        ] {
            assert!(!is_hookd(&json!({"command": command})), "{command}");
        }
        assert!(!is_hookd(&json!({"command": "hookd", "args": ["check"]})));
        assert!(is_hookd(&json!({"command": "/usr/bin/hookd run"})));
    }

    #[test]
    fn quotes_in_a_path_stay_text() {
        assert_eq!(posix_quote("it's $x"), r"'it'\''s $x'");
        assert_eq!(powershell_quote("it's ’$x"), "'it''s ’’$x'");
    }
}
