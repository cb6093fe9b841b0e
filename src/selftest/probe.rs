//! Playing one trial through a host's registered command, and judging what came back.

use std::path::Path;

use super::plant;
use crate::base::{digest, env, text};
use crate::check::{Canary, CanaryInput};
use crate::dispatch::trace::{self, Seen};
use crate::event::{
    Action, Body, Call, Change, Dialect, Edit, Event, Finish, Moment, Origin, Read,
};
use crate::host::{Heard, Survey};
use crate::outcome::{Broken, BrokenKind};
use crate::policy::{Hook, Response};
use crate::project::Project;
use crate::turn::Session;

const SEE_STATUS: &str =
    "Check its config, and `hookd status`. Until it rejects its canary, its passes mean nothing.";

pub(crate) struct Bench<'a> {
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

impl Bench<'_> {
    pub(crate) fn try_out(&self, trial: &Canary) -> Result<(), Broken> {
        let Canary { label, reason, .. } = trial;
        let gives_reason =
            |answer: &Answer| answer.seen.said.iter().any(|said| said.contains(reason));
        let bad = self.play(trial, &trial.bad)?;
        if !gives_reason(&bad) {
            let cause = match (bad.seen.said.first(), &bad.seen.skipped) {
                (Some(other), _) => format!(
                    "it rejected {label} for the wrong reason: {}",
                    text::cut(other, 200)
                ),
                (None, Some(why)) => format!("it skipped {label}: {why}"),
                (None, None) => format!("it accepted {label}"),
            };
            return Err(Broken::new(BrokenKind::Unproven, cause, SEE_STATUS));
        }
        let must_hold = bad.seen.failed && self.hook.action != Response::Warn;
        let obeyed = bad.heard.held || bad.moment == Moment::AfterTool;
        let arrived = if must_hold {
            obeyed && !bad.heard.to_agent.is_empty()
        } else {
            !(bad.heard.to_agent.is_empty() && bad.heard.to_user.is_empty())
        };
        if !arrived {
            let host = self.survey.host.title();
            return Err(Broken::new(
                BrokenKind::Config,
                format!("it rejected {label}, but {host} would not hear of it"),
                "Run `hookd init` again.",
            ));
        }
        if gives_reason(&self.play(trial, &trial.good)?) {
            return Err(Broken::new(
                BrokenKind::Unproven,
                format!("it also rejects the sound twin of {label}"),
                SEE_STATUS,
            ));
        }
        Ok(())
    }

    /// Each probe has a session of its own, so that its turn begins with the trial's scene in
    /// place.
    fn play(&self, trial: &Canary, probe: &CanaryInput) -> Result<Answer, Broken> {
        let session = format!("selftest-{}", digest::random(8)?);
        let setup_files = trial
            .setup_files
            .iter()
            .try_for_each(|(name, text)| plant::write(self.project, name, text));
        let answer = setup_files.and_then(|()| self.act(&session, probe));
        plant::clear(self.project)?;
        Session::load(&session).discard(self.project)?;
        answer
    }

    fn act(&self, session: &str, probe: &CanaryInput) -> Result<Answer, Broken> {
        let call = |action| Call {
            tool: String::new(),
            id: Some(format!("toolu_{session}")),
            action,
            background: false,
        };
        let shell = |command: &String| {
            call(Action::Shell {
                command: command.clone(),
                dialect: Dialect::Posix,
            })
        };
        let write = |file: &str, text: &String| {
            let change = Change::Write(text.clone());
            call(Action::Edit(vec![Edit {
                path: self.project.path(file),
                from: None,
                change,
                previous: None,
            }]))
        };
        let before = |call| self.send(session, Moment::BeforeTool, Body::BeforeTool(call));
        match probe {
            CanaryInput::Command(command) => before(shell(command)),
            CanaryInput::Read(file) => before(call(Action::Read(Read {
                path: self.project.path(file),
                search: None,
            }))),
            CanaryInput::Edit { file, text } => before(write(file, text)),
            CanaryInput::FailedCommand {
                command,
                output,
                times,
            } => {
                let finish = Finish {
                    succeeded: Some(false),
                    code: Some(1),
                    output: output.clone(),
                };
                let fail = || {
                    self.send(
                        session,
                        Moment::AfterFailedTool,
                        Body::AfterTool(shell(command), finish.clone()),
                    )
                };
                (1..*times).try_for_each(|_| fail().map(drop))?;
                fail().map(|answer| Answer {
                    moment: Moment::AfterTool,
                    ..answer
                })
            }
            CanaryInput::Written { file, text } | CanaryInput::Stop { file, text } => {
                before(write(file, text))?;
                plant::write(self.project, file, text)?;
                let finish = Finish {
                    succeeded: Some(true),
                    code: None,
                    output: String::new(),
                };
                let after = self.send(
                    session,
                    Moment::AfterTool,
                    Body::AfterTool(write(file, text), finish),
                )?;
                if matches!(probe, CanaryInput::Stop { .. }) {
                    self.send(
                        session,
                        Moment::Stop,
                        Body::Stop(crate::event::Stopping::default()),
                    )
                } else {
                    Ok(after)
                }
            }
        }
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
        let token = trace::issue(&self.hook.id)?;
        let heard = self.survey.send(&event, &[(env::HOOKD_SELFTEST, &token)]);
        let seen = trace::collect(&token)?;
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
