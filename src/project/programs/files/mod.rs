//! What the everyday file programs of each shell do to the paths that they are given.

mod posix;
mod transfers;
mod windows;

pub(crate) use self::transfers::{Mirror, Transfer};
use crate::event::Dialect;
use crate::shell::{Arg, Call, Mode};

pub(crate) struct FileEffect {
    pub action: FileAction,
    pub target: Arg,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum FileAction {
    Remove {
        recursive: bool,
    },
    /// Moves it away, so it still exists.
    Move,
    /// Replaces its content, with this text if that is known.
    Write(Option<Arg>),
    Append(Option<Arg>),
    /// Changes it in place, in a way that is not worked out.
    Edit,
    /// Takes away the right to run or read it.
    Disable,
}

const REMOVE_ALL: FileAction = FileAction::Remove { recursive: true };

impl FileAction {
    /// Whether a folder's files are reached too.
    pub(crate) fn is_recursive(&self) -> bool {
        matches!(
            self,
            Self::Remove { recursive: true } | Self::Move | Self::Disable
        )
    }

    /// Whether the content goes, with nothing in its place.
    pub(crate) fn destroys(&self) -> bool {
        match self {
            Self::Remove { .. } => true,
            Self::Write(Some(text)) => text.text.trim().is_empty(),
            _ => false,
        }
    }

    /// Whether it goes through a link to the file behind it, and does not take the link itself.
    pub(crate) fn follows_links(&self) -> bool {
        !matches!(self, Self::Remove { .. } | Self::Move)
    }

    fn emptying() -> Self {
        Self::Write(Some(Arg::default()))
    }

    fn on(&self, targets: &[&Arg]) -> Vec<FileEffect> {
        let each = targets.iter().map(|&target| FileEffect {
            action: self.clone(),
            target: target.clone(),
        });
        each.collect()
    }
}

/// What the call at `index` of its script does to files, apart from a [`Transfer`] or a [`Mirror`].
pub(crate) fn file_effects(call: &Call, index: usize) -> Vec<FileEffect> {
    let mut effects = if is_cmdlet(call) {
        windows::cmdlet(call)
    } else if call.is("rd rmdir del erase") {
        windows::cmd_delete(call)
    } else {
        posix::program(call, index)
    };
    for redirect in &call.redirects {
        let text = if redirect.standard {
            call.output.clone()
        } else {
            None
        };
        let action = match redirect.mode {
            Mode::Write => FileAction::Write(text),
            Mode::Append => FileAction::Append(text),
            Mode::Read => continue,
        };
        effects.extend(action.on(&[&redirect.target]));
    }
    effects
}

fn is_cmdlet(call: &Call) -> bool {
    call.dialect == Dialect::PowerShell && call.program.contains(['-', '['])
}
