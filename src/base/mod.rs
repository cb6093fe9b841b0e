//! Plumbing that knows nothing of hooks: files, paths, text, time and the environment.

pub(crate) mod clock;
pub(crate) mod digest;
pub(crate) mod dirs;
pub(crate) mod env;
pub(crate) mod files;
pub(crate) mod glob;
pub(crate) mod markdown;
#[cfg(windows)]
pub(crate) mod owner;
pub(crate) mod paths;
pub(crate) mod shebang;
pub(crate) mod store;
pub(crate) mod text;
pub(crate) mod walk;

/// The settings of every property test: quick, and the same on each run.
#[cfg(test)]
pub(crate) fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        cases: 256,
        rng_seed: RngSeed::Fixed(80),
        failure_persistence: None,
        ..Config::default()
    }
}
