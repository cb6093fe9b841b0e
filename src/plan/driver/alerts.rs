//! Calling the person: a desktop notification, or their own command. Finished tasks and phases are
//! raised too, so that silence means trouble.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::base::{env, text};
use crate::policy::sections::loops::Settings;
use crate::process::{Command, NotRun, Why};
use crate::project::Project;
use crate::project::environments::user_command;

const TIMEOUT: Duration = Duration::from_secs(20);

/// The text is read from the environment, so that it is never part of a script.
const TOAST: &str = "$m = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, \
     ContentType = WindowsRuntime]; $x = $m::GetTemplateContent('ToastText01'); \
     $x.GetElementsByTagName('text').Item(0).InnerText = $env:HOOKD_MESSAGE; \
     $m::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\\WindowsPowerShell\\v1.0\\\
     powershell.exe').Show([Windows.UI.Notifications.ToastNotification]::new($x))";

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Question,
    Stall,
    RateLimit,
    Task,
    Phase,
    Stopped,
    Died,
}

impl Kind {
    fn name(self) -> &'static str {
        [
            "question",
            "stall",
            "rate-limit",
            "task",
            "phase",
            "stopped",
            "died",
        ][self as usize]
    }
}

/// Delivers on a thread of its own, so that a slow command holds up no task.
pub(crate) struct Alerts {
    queue: Sender<(Kind, String, String)>,
    courier: JoinHandle<BTreeSet<String>>,
}

impl Alerts {
    pub(crate) fn start(project: &Project, settings: &Settings) -> Self {
        let (queue, alerts) = mpsc::channel::<(Kind, String, String)>();
        let route = Route {
            root: project.root.clone(),
            command: settings.notify.clone(),
            desktop: settings.desktop,
        };
        let deliver = move |(kind, task, message): (Kind, String, String)| {
            route.deliver(kind, &task, &message).err()
        };
        Self {
            queue,
            courier: thread::spawn(|| alerts.into_iter().filter_map(deliver).collect()),
        }
    }

    pub(crate) fn raise(&self, kind: Kind, task: &str, message: &str) {
        // The courier ends only if it panics, which `finish` tells.
        let _ = self
            .queue
            .send((kind, task.to_owned(), text::one_line(message)));
    }

    /// Waits for the last alert, and gives each reason for which one was not delivered.
    pub(crate) fn finish(self) -> Vec<String> {
        drop(self.queue);
        let troubles = self
            .courier
            .join()
            .unwrap_or_else(|_| ["hookd crashed".to_owned()].into());
        troubles
            .into_iter()
            .map(|why| format!("warning: alerts were not delivered: {why}"))
            .collect()
    }
}

struct Route {
    root: PathBuf,
    command: Option<Vec<String>>,
    desktop: bool,
}

impl Route {
    fn deliver(&self, kind: Kind, task: &str, message: &str) -> Result<(), String> {
        let (command, remedy) = match &self.command {
            Some(words) => (
                user_command(words, &self.root, &self.root).map(Command::with_keys),
                "correct `[loop] notify`",
            ),
            None if self.desktop => (
                Ok(desktop(message)),
                "under `[loop]`, set `notify` to a command, or `desktop = false`",
            ),
            None => return Ok(()),
        };
        let variables = [
            (env::HOOKD_ALERT, kind.name()),
            (env::HOOKD_TASK, task),
            (env::HOOKD_MESSAGE, message),
        ];
        let run = |command| {
            let command: Command = variables
                .iter()
                .fold(command, |command: Command, (name, value)| {
                    command.env(name, value)
                });
            command.stdin(format!("{message}\n")).run(TIMEOUT)
        };
        match command.and_then(run) {
            Ok(output) if output.code == 0 => Ok(()),
            Ok(output) => Err(format!("the command exited {}; {remedy}", output.code)),
            Err(
                not_run @ NotRun {
                    why: Why::Missing, ..
                },
            ) => Err(format!("{not_run}; {remedy}")),
            Err(not_run) => Err(not_run.to_string()),
        }
    }
}

fn desktop(message: &str) -> Command {
    if cfg!(windows) {
        Command::new("powershell").args(["-NoProfile", "-NonInteractive", "-Command", TOAST])
    } else if cfg!(target_os = "macos") {
        let script = [
            "on run argv",
            "display notification (item 1 of argv) with title \"hookd\"",
            "end run",
        ];
        Command::new("osascript")
            .args(script.into_iter().flat_map(|line| ["-e", line]))
            .args(["--", message])
    } else {
        // The body is markup.
        let body = message
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;");
        Command::new("notify-send").args(["--app-name=hookd", "--", "hookd", &body])
    }
}
