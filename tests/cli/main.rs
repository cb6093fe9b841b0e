//! The built binary, from outside. One test program, so that it is linked once.
//!
//! The sandbox in `common` needs a Unix. On Windows, `tests/windows` has one of its own.

#[cfg(unix)]
mod agent;
#[cfg(unix)]
mod audit;
#[cfg(unix)]
mod branch;
#[cfg(unix)]
mod claims;
#[cfg(unix)]
mod clients;
#[cfg(unix)]
mod common;
#[cfg(unix)]
mod comply;
#[cfg(unix)]
mod config;
#[cfg(unix)]
mod credentials;
#[cfg(unix)]
mod definitions;
#[cfg(unix)]
mod diagnose;
#[cfg(unix)]
mod dispatch;
#[cfg(unix)]
mod faults;
#[cfg(unix)]
mod gate;
#[cfg(unix)]
mod guards;
#[cfg(unix)]
mod habits;
#[cfg(unix)]
mod history;
#[cfg(unix)]
mod hosts;
#[cfg(unix)]
mod init;
#[cfg(unix)]
mod install;
#[cfg(unix)]
mod lint;
#[cfg(unix)]
mod log;
#[cfg(unix)]
mod loops;
#[cfg(unix)]
mod losses;
mod manual;
#[cfg(unix)]
mod messages;
#[cfg(unix)]
mod plan;
#[cfg(unix)]
mod plugin;
#[cfg(unix)]
mod receipt;
#[cfg(unix)]
mod reference;
#[cfg(unix)]
mod report;
#[cfg(unix)]
mod review;
#[cfg(unix)]
mod rules;
#[cfg(unix)]
mod schema;
#[cfg(unix)]
mod selftest;
mod structure;
#[cfg(unix)]
mod turns;
#[cfg(unix)]
mod types;
#[cfg(unix)]
mod weakening;
#[cfg(unix)]
mod worker;
