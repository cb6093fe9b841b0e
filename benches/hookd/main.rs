//! Speed and memory, as ratios within one run. `cargo bench -- WORD` runs the cases whose name
//! holds WORD.
//!
//! It measures the binary that `HOOKD_BIN` names, else the one that cargo built. `docs/figures.md`
//! has the figures.

#[cfg(unix)]
#[path = "../../tests/cli/common/mod.rs"]
mod common;
#[cfg(unix)]
mod comply;
#[cfg(unix)]
mod definitions;
#[cfg(unix)]
mod dispatch;
#[cfg(unix)]
mod events;
#[cfg(unix)]
mod history;
#[cfg(unix)]
mod lint;
#[cfg(unix)]
mod loops;
#[cfg(unix)]
mod measure;

#[cfg(unix)]
fn main() -> std::process::ExitCode {
    measure::run(
        &[
            dispatch::CASES,
            definitions::CASES,
            history::CASES,
            lint::CASES,
            comply::CASES,
            loops::CASES,
        ]
        .concat(),
    )
}

#[cfg(not(unix))]
fn main() -> Result<(), &'static str> {
    Err("the benchmark runs on Unix only")
}
