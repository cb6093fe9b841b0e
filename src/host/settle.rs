//! Brings an event in line with what really happened, where its host tells too little or too soon.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::adapters::adapter;
use crate::base::{digest, dirs, files, paths, store};
use crate::event::{
    Action, Body, Call, Change, Dialect, Edit, Event, Finish, Moment, Replacement,
    with_unix_line_ends,
};
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;
use crate::project::programs;
use crate::shell::{self, Surroundings};
use crate::state;

/// An editor saves within a tenth of a second, or a little more when it formats first.
const SAVE_PATIENCE: Duration = Duration::from_secs(2);
/// The wait for an edit whose result cannot be told from the disk.
const USUAL_SAVE_TIME: Duration = Duration::from_millis(200);
const POLL: Duration = Duration::from_millis(10);
const SHELLS: [&str; 8] = [
    "bash",
    "cmd",
    "dash",
    "fish",
    "powershell",
    "pwsh",
    "sh",
    "zsh",
];

/// The error says what goes unchecked. The event is then still safe to act on.
pub(crate) fn settle(event: &mut Event) -> Result<(), Broken> {
    let quirks = adapter(event.origin.host).quirks();
    let Some(call) = event.call() else {
        return Ok(());
    };
    if quirks.terminal_tools.contains(&call.tool.as_str()) && !call.background {
        return follow_terminal(event);
    }
    if quirks.hides_typed_input && event.origin.moment == Moment::BeforeTool && opens_shell(call) {
        let title = event.origin.host.title();
        return Err(Broken::new(
            BrokenKind::Input,
            format!("{title} does not show hookd what is typed into an open shell"),
            "Run each command as a call of its own, so that the guards see it.",
        ));
    }
    if quirks.saves_late {
        return wait_for_save(event);
    }
    Ok(())
}

fn opens_shell(call: &Call) -> bool {
    let Action::Shell { command, dialect } = &call.action else {
        return false;
    };
    if !SHELLS.iter().any(|name| command.contains(name)) {
        return false;
    }
    programs::parse(command, *dialect).calls.iter().any(|call| {
        let only_asks = call.has("--version --help");
        let has_work = call.code.is_some()
            || call.input.is_some()
            || !call.redirects.is_empty()
            || call.args.iter().any(|arg| !arg.text.starts_with('-'));
        SHELLS.contains(&call.program.as_str()) && !has_work && !only_asks
    })
}

/// Waits until the disk shows an edit. One that never shows is taken not to have happened yet, so
/// that the old text is not checked in its place.
fn wait_for_save(event: &mut Event) -> Result<(), Broken> {
    let Body::AfterTool(
        Call {
            action: Action::Edit(edits),
            ..
        },
        finish,
    ) = &mut event.body
    else {
        return Ok(());
    };
    if edits
        .iter()
        .any(|edit| matches!(edit.change, Change::Opaque(_)))
    {
        std::thread::sleep(USUAL_SAVE_TIME);
    }
    let deadline = Instant::now() + SAVE_PATIENCE;
    for edit in edits.iter() {
        let stamp = files::Stamp::of(&edit.path);
        // A save that formats the file leaves another text than the edit's, but a new stamp.
        while is_unsaved(edit)? && files::Stamp::of(&edit.path) == stamp {
            if Instant::now() > deadline {
                *finish = Finish::failed(String::new());
                return Err(Broken::new(
                    BrokenKind::TimedOut,
                    format!("the edit to `{}` is not on disk", edit.path.display()),
                    "If the edit was made, save the file: it is then checked when the turn ends.",
                ));
            }
            std::thread::sleep(POLL);
        }
    }
    Ok(())
}

fn is_unsaved(edit: &Edit) -> io::Result<bool> {
    let Some(on_disk) = files::read_text(&edit.path)? else {
        return Ok(edit.change != Change::Delete);
    };
    let on_disk = with_unix_line_ends(&on_disk);
    Ok(match &edit.change {
        Change::Delete => true,
        Change::Opaque(_) => false,
        Change::Write(text) => !words(text).eq(words(&on_disk)),
        Change::Replace(replacements) => {
            let changes: Vec<_> = replacements
                .iter()
                .filter(|each| each.old != each.new)
                .collect();
            !changes.is_empty() && changes.iter().all(|each| is_still_to_do(each, &on_disk))
        }
    })
}

/// What is left of a text whatever a formatter makes of it.
fn words(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|letter| letter.is_alphanumeric())
}

fn is_still_to_do(replacement: &Replacement, on_disk: &str) -> bool {
    let old = with_unix_line_ends(&replacement.old);
    let new = with_unix_line_ends(&replacement.new);
    if new.contains(&old) {
        on_disk.contains(&old) && !on_disk.contains(&new)
    } else {
        on_disk.contains(&old)
    }
}

/// Where a session's terminal is.
#[derive(Serialize, Deserialize)]
struct Terminal {
    folder: PathBuf,
    /// The last call that ended, and where it began: a second registration tells of it again.
    last_call: Option<String>,
    last_start: PathBuf,
}

/// Moves the event to the folder that earlier commands left the terminal in.
fn follow_terminal(event: &mut Event) -> Result<(), Broken> {
    let Some(Call {
        id,
        action: Action::Shell { command, dialect },
        ..
    }) = event.call().cloned()
    else {
        return Ok(());
    };
    let record = state::SESSIONS
        .path()?
        .join(format!("terminal-{}.json", digest::of(&event.session)));
    let has_ended = matches!(event.body, Body::AfterTool(..));
    let loaded = store::load::<Terminal>(&record).intact();
    if let Ok(Some(terminal)) = &loaded {
        let is_repeat = has_ended && id.is_some() && terminal.last_call == id;
        let folder = if is_repeat {
            &terminal.last_start
        } else {
            &terminal.folder
        };
        if folder.is_dir() {
            event.cwd.clone_from(folder);
        }
    }
    if has_ended {
        let folder = folder_after(&command, dialect, &event.cwd);
        store::save(
            &record,
            &Terminal {
                folder,
                last_call: id,
                last_start: event.cwd.clone(),
            },
        )?;
    }
    loaded?;
    Ok(())
}

/// Where a shell is after a command. If that cannot be told, where it was.
fn folder_after(command: &str, dialect: Dialect, start: &Path) -> PathBuf {
    let script = programs::parse_in(&format!("{command}\npwd"), dialect, &TerminalAt(start));
    match script
        .calls
        .last()
        .map(|last| paths::native(&last.directory))
    {
        Some(folder) if folder.is_dir() => paths::normalize(&folder),
        _ => start.to_owned(),
    }
}

struct TerminalAt<'a>(&'a Path);

impl Surroundings for TerminalAt<'_> {
    fn directory(&self) -> String {
        paths::slashed(self.0)
    }

    fn root(&self) -> String {
        paths::slashed(&Project::of_folder(self.0).root)
    }

    fn variable(&self, name: &str) -> Option<String> {
        match name {
            "HOME" | "USERPROFILE" => dirs::home().map(|home| paths::slashed(&home)),
            _ => Some(shell::UNKNOWN.into()),
        }
    }

    fn is_directory(&self, path: &str) -> bool {
        paths::native(path).is_dir()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_is_unsaved_until_the_disk_shows_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.py");
        for (old, new, before, after) in [
            (
                "a = 1",
                "a = 2",
                "a = 1\nb = 'a = 2'\n",
                "a = 2\nb = 'a = 2'\n",
            ),
            ("a = 1", "a = 1\nb = 2", "a = 1\r\n", "a = 1\r\nb = 2\r\n"),
            ("a = 1\nb = 2", "a = 1", "a = 1\nb = 2\n", "a = 1\n"),
        ] {
            let change = Change::Replace(vec![Replacement {
                old: old.into(),
                new: new.into(),
                all: false,
            }]);
            let edit = Edit::new(path.clone(), change);
            fs_err::write(&path, before).unwrap();
            assert!(is_unsaved(&edit).unwrap(), "{new}");
            fs_err::write(&path, after).unwrap();
            assert!(!is_unsaved(&edit).unwrap(), "{new}");
        }
    }

    #[test]
    fn a_terminal_ends_where_its_last_cd_that_worked_led() {
        let folder = tempfile::tempdir().unwrap();
        let root = paths::real(folder.path());
        fs_err::create_dir_all(root.join("a/b")).unwrap();
        for (command, expected) in [
            ("cd a && cd b # there", "a/b"),
            ("(cd a; ls)", ""),
            ("cd a; cd ..", ""),
            ("cd gone", ""),
            ("cd \"$WHERE\"x", ""),
        ] {
            assert_eq!(
                folder_after(command, Dialect::Posix, &root),
                root.join(expected),
                "{command}"
            );
        }
    }

    #[test]
    fn only_a_shell_with_nothing_to_do_waits_for_typing() {
        for (command, is_open) in [
            ("bash", true),
            ("cd sub && /bin/zsh -il", true),
            ("bash build.sh", false),
            ("bash -lc 'ls'", false),
            ("echo ls | sh", false),
            ("bash --version", false),
            ("git push", false),
        ] {
            let action = Action::Shell {
                command: command.into(),
                dialect: Dialect::Posix,
            };
            let call = Call {
                tool: "Bash".into(),
                id: None,
                action,
                background: false,
            };
            assert_eq!(opens_shell(&call), is_open, "{command}");
        }
    }
}
