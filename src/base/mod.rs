//! Plumbing that knows nothing of hooks: files, paths, text, time and the environment.

pub mod clock;
pub mod digest;
pub mod dirs;
pub mod env;
pub mod files;
pub mod glob;
#[cfg(windows)]
pub mod owner;
pub mod paths;
pub mod store;
pub mod text;

/// The settings of every property test: quick, and the same on each run.
#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        cases: 256,
        rng_seed: RngSeed::Fixed(80),
        failure_persistence: None,
        ..Config::default()
    }
}
