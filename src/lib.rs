//! hookd: one hook for coding agents.
//!
//! An event flows one way, and each group of modules below uses only the groups above it:
//!
//! ```text
//! stdin → host → Event → policy selects → checks → Outcomes → Decision → host → stdout, exit code
//!                                                                 └→ journal → status, comply, diagnose, report
//! ```
//!
//! The library exists for the binary, which calls [`main`]. It is not a stable interface.

// The words that the rest share.
mod base;
mod event;
mod hosts;
mod outcome;

// The machine: processes, repositories, command lines, credentials.
mod git;
mod process;
mod project;
mod secret;
mod shell;
mod state;
mod tool;
mod tree;

// What is configured and what is remembered.
mod agent;
mod journal;
mod policy;
mod turn;

// Verdicts, and each host's dialect. Neither knows the other.
mod check;
mod host;

// The flows.
mod dispatch;
mod insight;
mod plan;
mod rules;
mod selftest;

mod cli;

#[doc(hidden)]
pub mod testing;

pub use self::cli::main;
