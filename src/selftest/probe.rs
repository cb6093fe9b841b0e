//! Sending one canary through a host's registered command, and judging what came back.

use std::path::Path;

use super::plant;
use crate::base::{digest, env, text};
use crate::check::{Canary, CanaryInput};
use crate::dispatch::selftest_channel::{self, Seen};
use crate::event::{
    Action, Body, Call, Change, Dialect, Edit, Event, Finish, Moment, Origin, Read, Stopping,
};
use crate::host::{Heard, Survey};
use crate::outcome::{Broken, BrokenKind};
use crate::policy::{Hook, Response};
use crate::process;
use crate::project::Project;
use crate::turn::Session;

const SEE_STATUS: &str =
    "Check its config, and `hookd status`. Until it rejects its canary, its passes mean nothing.";

/// How much of an unexpected finding a message quotes.
const LONGEST_QUOTE: usize = 200;

/// Sends one hook's canaries as one host would.
pub(crate) struct Sender<'a> {
    pub project: &'a Project,
    pub cwd: &'a Path,
    pub survey: &'a Survey,
    pub hook: &'a Hook,
}

/// What came of a probe's last event: what the hook said, and what the host would make of the
/// reply.
struct Answer {
    moment: Moment,
    seen: Seen,
    heard: Heard,
}

impl Answer {
    fn gives(&self, reason: &str) -> bool {
        self.seen.said.iter().any(|said| said.contains(reason))
    }
}

impl Sender<'_> {
    pub(crate) fn prove(&self, canary: &Canary) -> Result<(), Broken> {
        let Canary { label, reason, .. } = canary;
        let bad = self.play(canary, &canary.bad)?;
        if !bad.gives(reason) {
            let cause = match (bad.seen.said.first(), &bad.seen.skipped) {
                (Some(other), _) => format!(
                    "it rejected {label} for the wrong reason: {}",
                    text::cut(other, LONGEST_QUOTE)
                ),
                (None, Some(why)) => format!("it skipped {label}: {why}"),
                (None, None) => format!("it accepted {label}"),
            };
            return Err(Broken::new(BrokenKind::Unproven, cause, SEE_STATUS));
        }
        if !self.arrives(&bad) {
            let cause = format!(
                "it rejected {label}, but {} would not hear of it",
                self.survey.host.title()
            );
            return Err(Broken::new(
                BrokenKind::Config,
                cause,
                "Run `hookd init` again.",
            ));
        }
        if self.play(canary, &canary.good)?.gives(reason) {
            let cause = format!("it also rejects the harmless twin of {label}");
            return Err(Broken::new(BrokenKind::Unproven, cause, SEE_STATUS));
        }
        Ok(())
    }

    /// Whether the host would do with the reply what the hook meant.
    fn arrives(&self, answer: &Answer) -> bool {
        let heard = &answer.heard;
        if !answer.seen.failed || self.hook.action == Response::Warn {
            return !heard.to_agent.is_empty() || !heard.to_user.is_empty();
        }
        let is_after_tool = matches!(answer.moment, Moment::AfterTool | Moment::AfterFailedTool);
        (heard.blocked || is_after_tool) && !heard.to_agent.is_empty()
    }

    /// Each input has a session of its own, so that its turn begins with the canary's files in
    /// place.
    fn play(&self, canary: &Canary, input: &CanaryInput) -> Result<Answer, Broken> {
        let session = format!("selftest-{}", digest::random(8)?);
        process::finish_despite_signal(|| {
            let answer = self.plant_and_act(&session, canary, input);
            plant::clear(self.project)?;
            Session::load(&session).discard(self.project)?;
            answer
        })
    }

    fn plant_and_act(
        &self,
        session: &str,
        canary: &Canary,
        input: &CanaryInput,
    ) -> Result<Answer, Broken> {
        for (name, text) in &canary.setup_files {
            plant::write(self.project, name, text)?;
        }
        match input {
            CanaryInput::Command(command) => self.ask(session, shell(command)),
            CanaryInput::Read(file) => self.ask(
                session,
                Action::Read(Read {
                    path: self.project.path(file),
                    search: None,
                }),
            ),
            CanaryInput::Edit { file, text } => self.ask(session, self.writing(file, text)),
            CanaryInput::FailedCommand {
                command,
                output,
                times,
            } => {
                let failure = Body::AfterTool(
                    call(session, shell(command)),
                    Finish::exited(1, output.clone()),
                );
                for _ in 1..*times {
                    self.send(session, Moment::AfterFailedTool, failure.clone())?;
                }
                self.send(session, Moment::AfterFailedTool, failure)
            }
            CanaryInput::Written { file, text } => self.write(session, file, text),
            CanaryInput::Stop { file, text } => {
                self.write(session, file, text)?;
                self.send(session, Moment::Stop, Body::Stop(Stopping::default()))
            }
            CanaryInput::StopSaying {
                file,
                text,
                message,
            } => {
                self.write(session, file, text)?;
                let stopping = Stopping {
                    last_message: Some(message.clone()),
                    ..Stopping::default()
                };
                self.send(session, Moment::Stop, Body::Stop(stopping))
            }
        }
    }

    fn ask(&self, session: &str, action: Action) -> Result<Answer, Broken> {
        self.send(
            session,
            Moment::BeforeTool,
            Body::BeforeTool(call(session, action)),
        )
    }

    /// Writes a real file, with the events before and after it.
    fn write(&self, session: &str, file: &str, text: &str) -> Result<Answer, Broken> {
        self.ask(session, self.writing(file, text))?;
        plant::write(self.project, file, text)?;
        let written = Body::AfterTool(call(session, self.writing(file, text)), Finish::DONE);
        self.send(session, Moment::AfterTool, written)
    }

    fn writing(&self, file: &str, text: &str) -> Action {
        Action::Edit(vec![Edit::new(
            self.project.path(file),
            Change::Write(text.to_owned()),
        )])
    }

    fn send(&self, session: &str, moment: Moment, body: Body) -> Result<Answer, Broken> {
        let origin = Origin {
            host: self.survey.host,
            moment,
            name: String::new(),
        };
        let event = Event {
            origin,
            session: session.into(),
            agent: None,
            cwd: self.cwd.into(),
            body,
        };
        let token = selftest_channel::issue(&self.hook.id)?;
        let heard = self.survey.send(&event, &[(env::HOOKD_SELFTEST, &token)]);
        let seen = selftest_channel::collect(&token)?;
        let heard = heard?;
        let mut seen = seen.ok_or_else(|| {
            Broken::new(
                BrokenKind::Config,
                format!(
                    "the command registered for {} ran, but no hookd with this state folder \
                     answered",
                    moment.name()
                ),
                "Run `hookd init` again. If the agent has its own `HOOKD_HOME`, set the same here.",
            )
        })?;
        match seen.broken.take() {
            Some((cause, remedy)) => Err(Broken::new(
                BrokenKind::Crashed,
                format!("it could not run: {cause}"),
                remedy,
            )),
            None => Ok(Answer {
                moment,
                seen,
                heard,
            }),
        }
    }
}

/// The host's adapter fills in the tool's name.
fn call(session: &str, action: Action) -> Call {
    Call {
        tool: String::new(),
        id: Some(format!("toolu_{session}")),
        action,
        background: false,
    }
}

fn shell(command: &str) -> Action {
    Action::Shell {
        command: command.to_owned(),
        dialect: Dialect::Posix,
    }
}
