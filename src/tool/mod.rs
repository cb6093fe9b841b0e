//! Finding a project's linter or type checker, running it as the project does, and reading its
//! report. Nothing here knows of turns, or of what is new.
//!
//! ```text
//! Definition → Tool → Target → Setup → Analyzer::run, in a Place → Analysis
//! ```
//!
//! A tool is data: a [`definition`] says how to start it and how to read it. Only the four in
//! `native/` need code of their own.

mod analysis;
mod analyzer;
mod cache;
pub(crate) mod command;
mod data;
pub(crate) mod definition;
mod dependants;
mod locate;
mod native;
pub(crate) mod notebook;
mod place;
mod report;
mod script;
mod setup;
mod target;
mod usage;

pub(crate) use self::analysis::{Analysis, Coverage};
pub(crate) use self::analyzer::{Analyzer, FileText};
pub(crate) use self::data::run_on_stdin;
use self::definition::{Definition, Native};
pub(crate) use self::dependants::Changes;
pub(crate) use self::native::eslint::stop_workers;
pub(crate) use self::place::Place;
pub(crate) use self::setup::{Patience, Setup};
pub(crate) use self::target::Target;
pub(crate) use self::usage::Tool;

pub(crate) fn analyzer(definition: &Definition) -> &'static dyn Analyzer {
    match definition.native {
        None => &data::DataTool,
        Some(Native::Eslint) => &native::eslint::Eslint,
        Some(Native::Typescript) => &native::typescript::TypeScript,
        Some(Native::Cargo) => &native::cargo::Cargo,
        Some(Native::Go) => &native::go::Go,
    }
}
