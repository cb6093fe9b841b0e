//! `hookd renew-proofs`, which a session's start leaves running. It is not for people to type.

use super::Exit;
use crate::check::prover;
use crate::project::Project;

pub(super) fn run() -> anyhow::Result<Exit> {
    prover::run(&Project::current()?)?;
    Ok(Exit::Fine)
}
