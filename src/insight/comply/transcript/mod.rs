//! Claude Code's transcripts, as turns and steps. The same reader takes its headless `stream-json`
//! output.

mod find;
mod record;
#[cfg(test)]
mod tests;

use std::collections::{HashSet, VecDeque};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::find::{files_in, of_project};
use self::record::{Block, Input, Record, Text};
use super::judge::{Rule, Session, Skipped, Tally};
use super::step::{Ending, Place, Step};
use crate::agent::{self, Action};
use crate::base::paths;
use crate::event::Dialect;
use crate::hosts;

/// How many calls may wait behind one whose result never comes.
const WAITING: usize = 128;
/// What an error says when the call never ran.
const REFUSALS: [&str; 7] = [
    "PreToolUse:",
    "<tool_use_error>",
    "The user doesn't want",
    "Permission to use",
    "Permission for this",
    "requires approval",
    "requested permissions",
];

pub(crate) struct Reader<'a> {
    pub rules: &'a [Rule],
    /// The project's root, for sessions that started in or below it.
    pub root: &'a Path,
    /// The prompts already counted, when reading a whole history. A forked session repeats its
    /// parent's records.
    pub counted: Option<HashSet<u64>>,
}

enum Entry {
    Prompt { id: Option<u64> },
    Step(Step),
}

pub(crate) fn session_name(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

fn open(path: &Path) -> io::Result<impl BufRead> {
    Ok(BufReader::with_capacity(
        256 << 10,
        fs_err::File::open(path)?,
    ))
}

impl Reader<'_> {
    /// Adds a session to the tally, with its subagents' work, and says whether the file held a
    /// conversation.
    pub(crate) fn file(&mut self, path: &Path, tally: &mut Tally) -> io::Result<bool> {
        let mut delegated = Vec::new();
        for file in files_in(&path.with_extension("").join("subagents"))? {
            scan(
                open(&file)?,
                self.root,
                &mut tally.skipped,
                |time, entry| {
                    if let (Some(time), Entry::Step(step)) = (time, entry) {
                        delegated.push((time.to_owned(), step));
                    }
                },
            )?;
        }
        delegated.sort_by(|(ours, _), (theirs, _)| ours.cmp(theirs));
        self.session(open(path)?, &session_name(path), delegated.into(), tally)
    }

    /// `delegated` holds the subagents' steps by time. Tests that a subagent ran count for the turn
    /// that asked.
    pub(crate) fn session(
        &mut self,
        input: impl BufRead,
        name: &str,
        mut delegated: VecDeque<(String, Step)>,
        tally: &mut Tally,
    ) -> io::Result<bool> {
        let mut session = Session::new(self.rules, name);
        let mut skipped = tally.skipped;
        let mut repeated = false;
        let mut end = |session: &mut Session, repeated| {
            if repeated {
                session.drop_turn()
            } else {
                session.end_turn(tally)
            }
        };
        let scanned = scan(input, self.root, &mut skipped, |time, entry| {
            while let Some((_, step)) =
                delegated.pop_front_if(|(at, _)| time.is_some_and(|time| at.as_str() <= time))
            {
                session.see(&step);
            }
            match entry {
                Entry::Step(step) => session.see(&step),
                Entry::Prompt { id } => {
                    end(&mut session, repeated);
                    session.begin_turn(time);
                    repeated = self
                        .counted
                        .as_mut()
                        .zip(id)
                        .is_some_and(|(counted, id)| !counted.insert(id));
                }
            }
        })?;
        delegated.iter().for_each(|(_, step)| session.see(step));
        // In a history, a call with no result yet is the session that is running now.
        end(
            &mut session,
            repeated || (scanned.unanswered && self.counted.is_some()),
        );
        tally.skipped = skipped;
        Ok(scanned.conversation)
    }
}

struct Scanned {
    conversation: bool,
    unanswered: bool,
}

/// A call that has not been passed on yet. Calls are told in the order they were made, once their
/// results are in.
struct Waiting {
    id: String,
    time: Option<String>,
    action: Action,
    dialect: Dialect,
    place: Place,
    ending: Option<Ending>,
    /// What a command printed.
    output: String,
}

fn scan(
    input: impl BufRead,
    root: &Path,
    skipped: &mut Skipped,
    mut each: impl FnMut(Option<&str>, Entry),
) -> io::Result<Scanned> {
    let mut waiting: VecDeque<Waiting> = VecDeque::new();
    let mut start = None::<Place>;
    let mut conversation = false;
    record::read(input, skipped, |record| {
        conversation = true;
        let time = record.timestamp.as_ref().map(Text::as_str);
        let directory = record.cwd.as_ref().map(Text::as_str);
        start = start
            .take()
            .or_else(|| directory.map(|directory| place_of(directory, root)));
        let place = || {
            let mut place = start
                .clone()
                .unwrap_or_else(|| Place::new(&paths::slashed(root)));
            directory.inspect(|directory| place.change_directory(directory));
            place
        };
        if let Some(file) = record
            .attachment
            .as_ref()
            .and_then(|attachment| attachment.filename.as_ref())
        {
            let shown = place().steps(
                &Action::Read(file.as_str().into()),
                Dialect::Posix,
                Ending::Succeeded,
            );
            shown
                .into_iter()
                .for_each(|step| each(time, Entry::Step(step)));
        }
        let blocks = record
            .message
            .as_ref()
            .map_or(&[][..], |message| &message.content);
        for block in blocks {
            match block.kind.as_str() {
                "tool_use" => waiting.push_back(call(block, time, place())),
                "tool_result" => {
                    if let Some(call) = waiting
                        .iter_mut()
                        .find(|call| call.ending.is_none() && call.id == block.id.as_str())
                    {
                        answer(call, block, record);
                    }
                }
                _ => {}
            }
        }
        let prompt = is_prompt(record, blocks);
        while let Some(call) = {
            let overdue = prompt || waiting.len() > WAITING;
            waiting.pop_front_if(|call| overdue || call.ending.is_some())
        } {
            tell(&call, &mut each);
        }
        if prompt {
            each(
                time,
                Entry::Prompt {
                    id: record
                        .uuid
                        .as_ref()
                        .map(|id| xxh3_64(id.as_str().as_bytes())),
                },
            );
        }
    })?;
    waiting.iter().for_each(|call| tell(call, &mut each));
    Ok(Scanned {
        conversation,
        unanswered: !waiting.is_empty(),
    })
}

fn place_of(directory: &str, root: &Path) -> Place {
    let in_project = paths::relative(Path::new(directory), root)
        .is_some_and(|below| !below.starts_with(".claude/worktrees/"));
    if in_project {
        Place::new(&paths::slashed(root))
    } else {
        Place::new(directory)
    }
}

fn call(block: &Block, time: Option<&str>, place: Place) -> Waiting {
    let tool = block.name.as_str();
    // Other tools may give these keys other types, and are known by their names alone.
    let input: Input = block
        .input
        .and_then(|input| serde_json::from_str(input.get()).ok())
        .unwrap_or_default();
    Waiting {
        id: block.id.as_str().to_owned(),
        time: time.map(str::to_owned),
        action: agent::claude_action(
            tool,
            input.file_path.as_ref().map(Text::as_str),
            input.command.as_ref().map(Text::as_str),
        ),
        dialect: if tool == "PowerShell" {
            Dialect::PowerShell
        } else {
            Dialect::Posix
        },
        place,
        ending: None,
        output: String::new(),
    }
}

fn answer(call: &mut Waiting, result: &Block, record: &Record) {
    let text = &result.text.opening;
    if matches!(call.action, Action::Shell(_)) {
        call.output = result.text.whole();
    }
    let denied = || {
        record
            .permission_decision
            .is_some_and(|decision| decision.get().contains("\"reject\""))
    };
    call.ending = Some(match result.is_error {
        Some(true)
            if !text.starts_with("Exit code")
                && (denied() || REFUSALS.iter().any(|words| text.contains(words))) =>
        {
            Ending::Refused
        }
        Some(true) => Ending::Failed,
        _ if text.starts_with("Command running in background") => Ending::Unknown,
        _ => Ending::Succeeded,
    });
    if let Action::Create(path) = &mut call.action
        && text.starts_with("The file ")
    {
        call.action = Action::Edit(std::mem::take(path));
    }
}

fn is_prompt(record: &Record, blocks: &[Block]) -> bool {
    record.kind.as_str() == "user"
        && ![
            record.is_meta,
            record.is_sidechain,
            record.is_compact_summary,
        ]
        .contains(&Some(true))
        && blocks
            .iter()
            .all(|block| block.kind.as_str() != "tool_result")
        && blocks
            .first()
            .is_some_and(|first| !hosts::is_notice(&first.text.opening))
}

fn tell(call: &Waiting, each: &mut impl FnMut(Option<&str>, Entry)) {
    let ending = call.ending.unwrap_or(Ending::Unknown);
    let steps = match &call.action {
        Action::Shell(command) => {
            call.place
                .command_steps(command, call.dialect, ending, &call.output)
        }
        action => call.place.steps(action, call.dialect, ending),
    };
    for step in steps {
        each(call.time.as_deref(), Entry::Step(step));
    }
}
