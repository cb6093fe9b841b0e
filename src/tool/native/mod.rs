//! The tools that a definition cannot describe: ESLint for its resident worker, TypeScript for its graph
//! of projects, and Cargo and Go for what it takes to tell which files they compiled.

pub(super) mod cargo;
pub(super) mod eslint;
pub(super) mod go;
pub(super) mod typescript;
