//! The built binary, from outside. One test program, so that it is linked once. Windows has
//! `tests/windows.rs`.
#![cfg(unix)]

mod common;

mod agent;
mod audit;
mod branch;
mod claims;
mod clients;
mod comply;
mod config;
mod credentials;
mod definitions;
mod diagnose;
mod dispatch;
mod faults;
mod gate;
mod guards;
mod habits;
mod history;
mod hosts;
mod init;
mod install;
mod lint;
mod log;
mod loops;
mod losses;
mod manual;
mod messages;
mod plan;
mod plugin;
mod receipt;
mod reference;
mod report;
mod review;
mod rules;
mod schema;
mod selftest;
mod structure;
mod turns;
mod types;
mod weakening;
mod worker;
