//! hookd: one hook for coding agents.
//!
//! An event flows one way, and each group of modules below uses only the groups above it:
//!
//! ```text
//! stdin → host → Event → policy selects → checks → Outcomes → Decision → host → stdout, exit code
//!                                                                 └→ journal → status, comply, diagnose, report
//! ```
//!
//! The library exists for the binary, its tests and its benchmark. It is not a stable interface.

// The words that the rest share.
pub mod base;
pub mod event;
pub mod outcome;

// The machine: processes, repositories, command lines, credentials.
pub mod git;
pub mod process;
pub mod project;
pub mod secret;
pub mod shell;

// What is configured and what is remembered.
pub mod agent;
pub mod journal;
pub mod policy;
pub mod turn;

// Verdicts, and each host's dialect. Neither knows the other.
pub mod check;
pub mod host;

// The flows.
pub mod dispatch;
pub mod insight;
pub mod plan;
pub mod rules;
pub mod selftest;

pub mod cli;
