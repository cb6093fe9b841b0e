//! `hookd run`: one event from stdin. Whatever goes wrong here, the exit code is the one that the
//! host's reply needs.

use std::ffi::OsString;
use std::io::Read;
use std::process::ExitCode;

use super::output;
use crate::dispatch::{self, INPUT_LIMIT, Invocation};
use crate::host;
use crate::outcome::{Broken, BrokenKind};

pub(crate) fn main(args: &[OsString]) -> ExitCode {
    // A panic is caught and told in the reply. Rust's own message on stderr would reach the agent
    // as a finding.
    std::panic::set_hook(Box::new(|_| {}));
    let mut input = Vec::with_capacity(4096);
    let reply = match std::io::stdin()
        .lock()
        .take(INPUT_LIMIT as u64 + 1)
        .read_to_end(&mut input)
    {
        Ok(_) => dispatch::answer(&input, &invocation(args)),
        Err(error) => dispatch::unchecked(
            &host::guess_origin(&input, invocation(args).via.as_deref()),
            &Broken::new(
                BrokenKind::Input,
                format!("its input could not be read: {error}"),
                "Run `hookd selftest`.",
            ),
        ),
    };
    output::raw(&reply.stdout, &reply.stderr);
    ExitCode::from(reply.code)
}

fn invocation(args: &[OsString]) -> Invocation {
    let mut invocation = Invocation::default();
    let mut args = args
        .iter()
        .map(|arg| arg.to_string_lossy().into_owned())
        .peekable();
    while let Some(arg) = args.next() {
        match arg.strip_prefix("--via=") {
            Some(via) => invocation.via = Some(via.into()),
            None if arg == "--via" && args.peek().is_some() => invocation.via = args.next(),
            None => invocation.unknown.push(arg),
        }
    }
    invocation
}
