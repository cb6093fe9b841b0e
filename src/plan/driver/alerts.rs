//! Calling the person: a desktop notification, or their own command. Finished tasks and phases are
//! raised too, so that silence means trouble.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::base::{env, text};
use crate::policy::sections::loops::LoopSettings;
use crate::process::{Command, Why};
use crate::project::Project;
use crate::project::environments::user_command;

const TIMEOUT: Duration = Duration::from_secs(20);

/// The text is read from the environment, so that it is never part of a script.
const TOAST: &str = "\
    $m = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, \
    ContentType = WindowsRuntime]; $x = $m::GetTemplateContent('ToastText01'); \
    $x.GetElementsByTagName('text').Item(0).InnerText = $env:HOOKD_MESSAGE; \
    $m::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\\WindowsPowerShell\\v1.0\\\
    powershell.exe').Show([Windows.UI.Notifications.ToastNotification]::new($x))";

#[derive(Clone, Copy, Debug)]
pub(crate) enum AlertKind {
    Question,
    Stall,
    RateLimit,
    Task,
    Phase,
    Stopped,
    Died,
}

impl AlertKind {
    fn name(self) -> &'static str {
        match self {
            Self::Question => "question",
            Self::Stall => "stall",
            Self::RateLimit => "rate-limit",
            Self::Task => "task",
            Self::Phase => "phase",
            Self::Stopped => "stopped",
            Self::Died => "died",
        }
    }
}

struct Alert {
    kind: AlertKind,
    /// Empty for one about the whole run.
    task: String,
    message: String,
}

/// Delivers on a thread of its own, so that a slow command holds up no task.
pub(crate) struct Alerts {
    queue: Sender<Alert>,
    /// Gives each reason for which an alert was not delivered.
    delivery: JoinHandle<BTreeSet<String>>,
}

impl Alerts {
    pub(crate) fn new(project: &Project, settings: &LoopSettings) -> Self {
        let (queue, alerts) = mpsc::channel();
        let route = Route {
            root: project.root.clone(),
            command: settings.notify.clone(),
            desktop: settings.desktop,
        };
        let delivery = thread::spawn(move || {
            alerts
                .into_iter()
                .filter_map(|alert| route.deliver(&alert).err())
                .collect()
        });
        Self { queue, delivery }
    }

    pub(crate) fn raise(&self, kind: AlertKind, task: &str, message: &str) {
        let alert = Alert {
            kind,
            task: task.to_owned(),
            message: text::one_line(message),
        };
        // The thread ends early only if it panics, which `finish` reports.
        let _ = self.queue.send(alert);
    }

    /// Waits for the last alert, and gives a warning for each reason that one was not delivered.
    pub(crate) fn finish(self) -> Vec<String> {
        drop(self.queue);
        let reasons = self
            .delivery
            .join()
            .unwrap_or_else(|_| ["hookd crashed".to_owned()].into());
        let reasons = reasons.into_iter();
        reasons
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
    fn deliver(&self, alert: &Alert) -> Result<(), String> {
        let remedy;
        let command = if let Some(words) = &self.command {
            remedy = "correct `[loop] notify`";
            user_command(words, &self.root, &self.root).map(Command::with_keys)
        } else if self.desktop {
            remedy = "under `[loop]`, set `notify` to a command, or `desktop = false`";
            Ok(desktop(&alert.message))
        } else {
            return Ok(());
        };
        let ending = command.and_then(|command| {
            command
                .env(env::HOOKD_ALERT, alert.kind.name())
                .env(env::HOOKD_TASK, &alert.task)
                .env(env::HOOKD_MESSAGE, &alert.message)
                .stdin(format!("{}\n", alert.message))
                .run(TIMEOUT)
        });
        match ending {
            Ok(output) if output.code == 0 => Ok(()),
            Ok(output) => Err(format!("the command exited {}; {remedy}", output.code)),
            Err(not_run) if matches!(not_run.why, Why::Missing) => {
                Err(format!("{not_run}; {remedy}"))
            }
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
