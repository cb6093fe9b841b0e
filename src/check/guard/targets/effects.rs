//! What a call does to files, once the disk has said where each copied or moved file lands.

use crate::base::paths;
use crate::project::programs::{self, FileAction, FileEffect, Mirror, Transfer};
use crate::shell::{Arg, Call};

const NULL_DEVICE: &str = "/dev/null";

/// One file or folder of a [`Transfer`].
pub(crate) struct Landing<'a> {
    pub source: &'a Arg,
    pub target: Arg,
}

/// What the call at `index` of its script does to files. A mirror counts as removing its whole
/// destination.
pub(crate) fn effects(call: &Call, index: usize) -> Vec<FileEffect> {
    let mut effects = effects_without_mirror(call, index);
    if let Some(mirror) = Mirror::from_call(call)
        && !mirror.is_remote
    {
        effects.push(FileEffect {
            action: FileAction::Remove { recursive: true },
            target: mirror.destination,
        });
    }
    effects
}

pub(crate) fn effects_without_mirror(call: &Call, index: usize) -> Vec<FileEffect> {
    let mut effects = match Transfer::from_call(call) {
        Some(transfer) => transfer_effects(call, &transfer),
        None => Vec::new(),
    };
    effects.extend(programs::file_effects(call, index));
    effects
}

pub(crate) fn landings<'a>(call: &Call, transfer: &'a Transfer) -> Vec<Landing<'a>> {
    let destination = &transfer.destination;
    let is_folder = transfer.sources.len() > 1
        || destination.text.ends_with(['/', '\\'])
        || paths::native(&call.path(&destination.text)).is_dir();
    let mut landings = Vec::new();
    for source in &transfer.sources {
        let mut target = destination.clone();
        if is_folder {
            let path = call.path(&source.text);
            target.text.extend(["/", paths::name(&path)]);
        }
        landings.push(Landing { source, target });
    }
    landings
}

fn transfer_effects(call: &Call, transfer: &Transfer) -> Vec<FileEffect> {
    let mut effects = Vec::new();
    let is_discarded = transfer.destination.text == NULL_DEVICE;
    for Landing { source, target } in landings(call, transfer) {
        if transfer.moves {
            effects.push(FileEffect {
                action: if is_discarded {
                    FileAction::Remove { recursive: true }
                } else {
                    FileAction::Move
                },
                target: source.clone(),
            });
        }
        let is_spared =
            transfer.spares_existing && paths::native(&call.path(&target.text)).exists();
        if !is_discarded && !is_spared {
            effects.push(FileEffect {
                action: FileAction::Write((source.text == NULL_DEVICE).then(Arg::default)),
                target,
            });
        }
    }
    effects
}
