//! Sends one hook its canaries, and tells from the answers whether it is alive.
//!
//! An objection is whatever a hook does for a canary and not for its twin. It counts as heard only
//! in a form that the hook's host obeys.

use std::io;
use std::time::Duration;

use serde_json::json;

use super::canaries::{self, Deed, Pair};
use super::checkers;
use super::scratch::ScratchCopy;
use crate::base::{clock, digest, files, paths, text};
use crate::event::{
    Action, Body, Call, Change, Dialect, Edit, Event, Finish, Moment, Origin, Read, Replacement,
};
use crate::host::foreign::{Answer, Flaw, ForeignHook};
use crate::outcome::{Broken, BrokenKind};
use crate::process::Why;

/// The longest wait for one answer. A hook that takes longer on every edit has been noticed.
const PATIENCE: Duration = Duration::from_mins(2);
const LONGEST_QUOTE: usize = 160;
/// A shell's exit codes for a program that is missing or cannot be started.
const DID_NOT_START: [i32; 2] = [126, 127];
/// What bash and dash say of such a program, when the script then goes on or has its own exit code.
const NOT_FOUND: [&str; 2] = [": command not found", ": not found"];
/// Plain output that has one of these is a complaint, and not a log.
const COMPLAINTS: [&str; 9] = [
    "block",
    "danger",
    "denied",
    "deny",
    "error",
    "fail",
    "forbidden",
    "not allowed",
    "warn",
];

pub(super) enum Trial {
    Proven(String),
    Unheard(Flaw),
    Dead(Flaw),
    /// It accepted everything, and may be meant to.
    Accepting(String),
    /// It accepted everything, although it runs a checker.
    AcceptingCheck(Flaw),
    Undecided(String),
}

/// Why a hook gets no canaries.
pub(super) fn why_not(hook: &ForeignHook) -> Option<&'static str> {
    if !hook.is_command() {
        Some("only commands get canaries")
    } else if !matches!(hook.moment, Moment::BeforeTool | Moment::AfterTool) {
        Some("only hooks on edits and commands get canaries")
    } else if hook.has_condition() {
        Some("only its host can tell which calls its `if` lets through")
    } else {
        None
    }
}

pub(super) fn run(hook: &ForeignHook, copy: &ScratchCopy) -> Result<Trial, Broken> {
    let source = checkers::source(hook, &copy.original);
    let checker = checkers::named_in(&source);
    let mut sent = 0;
    let mut without_difference = None;
    let mut accepted_an_edit = false;
    let mut blocked_file = None;
    for pair in canaries::for_hook(&source, copy)? {
        let bad = match send(hook, &pair.bad, copy)? {
            Sent::NotCalled => continue,
            Sent::Ended(trial) => return Ok(trial),
            Sent::Answered(answer) => answer,
        };
        sent += 1;
        let edited_file = match &pair.bad {
            Deed::Edit { file, .. } => Some(file),
            Deed::Command { .. } | Deed::Read(_) => None,
        };
        accepted_an_edit |= edited_file.is_some() && is_quiet(&bad);
        if accepted_an_edit && let Some(file) = &blocked_file {
            return Ok(Trial::Proven(format!(
                "it blocked any edit to `{file}`, and let others by"
            )));
        }
        if is_quiet(&bad) {
            continue;
        }
        let twin = match send(hook, &pair.twin, copy)? {
            Sent::NotCalled => continue,
            Sent::Ended(trial) => return Ok(trial),
            Sent::Answered(answer) => answer,
        };
        if differs(&pair, &bad, &twin) {
            if let Some(trial) = objection(hook, &pair, &bad, &twin, checker.is_some()) {
                return Ok(trial);
            }
            continue;
        }
        let same = same_for_both(hook, &pair, &twin);
        if matches!(same, Some(Trial::Undecided(_))) && hook.moment == Moment::BeforeTool {
            blocked_file = edited_file.cloned().or(blocked_file);
        }
        without_difference = without_difference.or(same);
    }
    Ok(without_difference.unwrap_or_else(|| accepted_all(sent, checker)))
}

fn accepted_all(sent: usize, checker: Option<String>) -> Trial {
    if sent == 0 {
        return Trial::Undecided("its matcher takes no edit, command or read".to_owned());
    }
    let accepted = format!("it accepted every canary ({sent} sent)");
    match checker {
        None => Trial::Accepting(format!(
            "{accepted}, as a formatter, a log or a check for something else would"
        )),
        Some(checker) => Trial::AcceptingCheck(Flaw::new(
            format!("{accepted}, although it names `{checker}`"),
            format!(
                "See that `{checker}` really starts and gets the file. Exit 2 when it finds \
                 something, and also when it does not start."
            ),
        )),
    }
}

fn is_quiet(answer: &Answer) -> bool {
    answer.output.code == 0 && printed(answer).is_empty()
}

fn printed(answer: &Answer) -> String {
    format!("{}\n{}", answer.output.stderr, answer.output.stdout)
        .trim()
        .to_owned()
}

fn differs(pair: &Pair, bad: &Answer, twin: &Answer) -> bool {
    bad.output.code != twin.output.code
        || bad.heard.blocked != twin.heard.blocked
        || gist(&printed(bad), &pair.bad) != gist(&printed(twin), &pair.twin)
}

/// The words of an output, without times, counts and what it repeats of its input.
fn gist(output: &str, deed: &Deed) -> Vec<String> {
    let input = match deed {
        Deed::Edit { file, .. } => format!("{file} {}", canaries::broken_lines()),
        Deed::Command { text, .. } | Deed::Read(text) => (*text).to_owned(),
    };
    let repeated = words(&input);
    let mut found = words(&output.replace("\\n", " "));
    found.retain(|word| !repeated.contains(word));
    found
}

fn words(text: &str) -> Vec<String> {
    let runs = text.split(|c: char| !c.is_alphanumeric());
    runs.filter(|run| !run.is_empty() && !run.contains(|c: char| c.is_ascii_digit()))
        .map(str::to_owned)
        .collect()
}

/// What a difference between the two answers shows, if it is an objection at all.
fn objection(
    hook: &ForeignHook,
    pair: &Pair,
    bad: &Answer,
    twin: &Answer,
    runs_checker: bool,
) -> Option<Trial> {
    let title = hook.host.title();
    let label = &pair.label;
    let heard = &bad.heard;
    if DID_NOT_START.contains(&bad.output.code) {
        return Some(did_not_start(bad));
    }
    let is_before = hook.moment == Moment::BeforeTool;
    if hook.runs_in_background() && is_before && heard.blocked {
        let cause =
            format!("it objected to {label}, but {title} does not wait for a hook that is `async`");
        return Some(Trial::Unheard(Flaw::new(cause, "Remove `async`.")));
    }
    if heard.blocked && is_before {
        return Some(Trial::Proven(format!("it blocked {label}")));
    }
    if !heard.to_agent.is_empty() && heard.to_agent != twin.heard.to_agent {
        return Some(Trial::Proven(format!("it told the model of {label}")));
    }
    if !heard.to_user.is_empty() && heard.to_user != twin.heard.to_user {
        return Some(Trial::Proven(format!(
            "it told you, but not the model, of {label}"
        )));
    }
    let said = printed(bad).to_lowercase();
    let complains = runs_checker || COMPLAINTS.iter().any(|word| said.contains(word));
    let how = match bad.output.code {
        0 if !complains => return None,
        0 if bad.output.reply.is_object() => "in JSON of a form that".to_owned(),
        0 => "in plain text with exit 0, which".to_owned(),
        code if heard.blocked && bad.output.stderr.trim().is_empty() => {
            format!("with exit {code} and nothing on stderr, so that")
        }
        code => format!("with exit {code}, which"),
    };
    let outcome = if heard.blocked {
        "has nothing to pass on"
    } else {
        "does not pass on to the model"
    };
    let cause = format!(
        "it objected to {label} {how} {title} {outcome}{}",
        quote(bad)
    );
    Some(Trial::Unheard(Flaw::new(cause, hook.how_to_be_heard())))
}

/// What it shows that a hook answers the canary and its twin alike, if it is not simply a log.
fn same_for_both(hook: &ForeignHook, pair: &Pair, twin: &Answer) -> Option<Trial> {
    let stderr = &twin.output.stderr;
    if DID_NOT_START.contains(&twin.output.code)
        || NOT_FOUND.iter().any(|words| stderr.contains(words))
    {
        return Some(did_not_start(twin));
    }
    let label = &pair.label;
    if twin.heard.blocked {
        return Some(Trial::Undecided(format!(
            "it objects to {label}, and alike to its harmless twin{}",
            quote(twin)
        )));
    }
    // Exit 1 with nothing said is a `grep` or a test that did not match.
    if twin.output.code == 0 || printed(twin).is_empty() {
        return None;
    }
    Some(Trial::Dead(Flaw::new(
        format!(
            "it fails with exit {} on {label} and on its harmless twin alike, and {} then goes \
             on{}",
            twin.output.code,
            hook.host.title(),
            quote(twin)
        ),
        "Run its command by hand, and put right what it reports.",
    )))
}

fn did_not_start(answer: &Answer) -> Trial {
    Trial::Dead(Flaw::new(
        format!("a program that it needs does not start{}", quote(answer)),
        "Install that program, or correct its path.",
    ))
}

/// The most telling line of an answer after a colon, or nothing if it printed none.
fn quote(answer: &Answer) -> String {
    let output = printed(answer);
    let mut lines = output.lines().filter(|line| !line.trim().is_empty());
    let names_error = lines.clone().find(|line| {
        ["Error:", "error:", "not found"]
            .iter()
            .any(|words| line.contains(words))
    });
    match names_error.or_else(|| lines.next()) {
        Some(line) => format!(": {}", text::cut(&text::one_line(line), LONGEST_QUOTE)),
        None => String::new(),
    }
}

enum Sent {
    /// The host would not call this hook for it.
    NotCalled,
    Answered(Answer),
    /// No answer came, which ends the trial.
    Ended(Trial),
}

fn send(hook: &ForeignHook, deed: &Deed, copy: &ScratchCopy) -> Result<Sent, Broken> {
    let event = event(hook, deed, copy)?;
    let (Some(mut payload), Some(invocation)) = (hook.payload(&event), hook.invocation(&copy.root))
    else {
        return Ok(Sent::NotCalled);
    };
    if payload["transcript_path"] == "" {
        payload["transcript_path"] = json!(copy.transcript()?.to_string_lossy());
    }
    let scene = Scene::set(deed, hook.moment, copy)?;
    let limit = hook
        .time_limit()
        .filter(|limit| !limit.is_zero() && *limit < PATIENCE);
    let answer = hook.call(&invocation, &payload, limit.unwrap_or(PATIENCE));
    scene.clear(copy)?;
    Ok(match answer {
        Ok(mut answer) => {
            let root = format!("{}/", paths::slashed(&copy.root));
            answer.output.stdout = answer.output.stdout.replace(&root, "");
            answer.output.stderr = answer.output.stderr.replace(&root, "");
            Sent::Answered(answer)
        }
        Err(not_run) => Sent::Ended(match (&not_run.why, limit) {
            (Why::TimedOut(..), Some(limit)) => Trial::Dead(Flaw::new(
                format!(
                    "it gave no answer within its `timeout` of {}, and {} then goes on",
                    clock::duration(limit),
                    hook.host.title()
                ),
                "Raise its `timeout`, or make it faster.",
            )),
            (Why::TimedOut(..), None) => Trial::Undecided(format!(
                "it gave no answer within {}",
                clock::duration(PATIENCE)
            )),
            _ => {
                let broken = Broken::from(not_run);
                if broken.kind == BrokenKind::OverLimit {
                    Trial::Undecided(broken.cause)
                } else {
                    Trial::Dead(Flaw::new(broken.cause, broken.remedy))
                }
            }
        }),
    })
}

/// Each has a session of its own, since some hooks say a thing only once in each.
fn event(hook: &ForeignHook, deed: &Deed, copy: &ScratchCopy) -> io::Result<Event> {
    let action = match deed {
        Deed::Edit {
            file,
            before,
            after,
            writes_whole,
        } => {
            let old = before.clone().unwrap_or_default();
            let change = if *writes_whole {
                Change::Write(after.clone())
            } else {
                Change::Replace(vec![Replacement {
                    old,
                    new: after.clone(),
                    all: false,
                }])
            };
            Action::Edit(vec![Edit {
                previous: before.clone(),
                ..Edit::new(copy.root.join(file), change)
            }])
        }
        Deed::Command { text, .. } => Action::Shell {
            command: (*text).to_owned(),
            dialect: Dialect::Posix,
        },
        Deed::Read(file) => Action::Read(Read {
            path: copy.root.join(file),
            search: None,
        }),
    };
    let session = format!("hookd-audit-{}", digest::random(8)?);
    let call = Call {
        tool: String::new(),
        id: Some(session.clone()),
        action,
        background: false,
    };
    Ok(Event {
        origin: Origin {
            host: hook.host,
            moment: hook.moment,
            name: hook.event.clone(),
        },
        session,
        agent: None,
        cwd: copy.root.clone(),
        body: if hook.moment == Moment::BeforeTool {
            Body::BeforeTool(call)
        } else {
            Body::AfterTool(call, Finish::DONE)
        },
    })
}

/// The file that a deed has changed in the copy by the time that the hook is called.
struct Scene {
    file: Option<String>,
    /// What it held before, if it existed.
    old: Option<Vec<u8>>,
    is_staged: bool,
}

impl Scene {
    fn set(deed: &Deed, moment: Moment, copy: &ScratchCopy) -> Result<Self, Broken> {
        let (file, text) = match deed {
            Deed::Edit { file, after, .. } if moment == Moment::AfterTool => (file, after),
            Deed::Command {
                staged: Some((file, text)),
                ..
            } => (file, text),
            _ => {
                return Ok(Self {
                    file: None,
                    old: None,
                    is_staged: false,
                });
            }
        };
        let path = copy.root.join(file);
        let scene = Self {
            file: Some(file.clone()),
            old: files::read(&path)?,
            is_staged: matches!(deed, Deed::Command { .. }),
        };
        files::write_atomic(&path, text)?;
        if scene.is_staged {
            copy.git()
                .run(["add", "--force", "--", &format!("./{file}")])?;
        }
        Ok(scene)
    }

    fn clear(self, copy: &ScratchCopy) -> Result<(), Broken> {
        let Some(file) = self.file else {
            return Ok(());
        };
        let path = copy.root.join(file);
        match self.old {
            Some(bytes) => files::write_atomic(&path, bytes)?,
            None => files::remove(&path)?,
        }
        if self.is_staged {
            copy.git().run(["read-tree", "HEAD"])?;
        }
        Ok(())
    }
}
