//! Timing two things side by side, reading a process's peak memory, and holding each figure against
//! its bar.
#![expect(clippy::print_stdout, reason = "the figures are this program's output")]

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

/// A name, and the function that takes its figures.
pub(crate) type Case = (&'static str, fn() -> Vec<Figure>);

pub(crate) struct Figure {
    pub what: String,
    pub value: f64,
    pub unit: &'static str,
    pub bar: Bar,
}

#[derive(Clone, Copy)]
pub(crate) enum Bar {
    AtMost(f64),
    AtLeast(f64),
}

impl Figure {
    pub(crate) fn new(what: impl Into<String>, value: f64, unit: &'static str, bar: Bar) -> Self {
        Self {
            what: what.into(),
            value,
            unit,
            bar,
        }
    }
}

/// The binary under test.
pub(crate) fn hookd() -> PathBuf {
    std::path::absolute(
        hookd::testing::env::path("HOOKD_BIN").unwrap_or_else(|| crate::common::HOOKD.into()),
    )
    .unwrap()
}

/// The median seconds of each of two actions, taken in turns after three rounds of warming up. Each
/// gets the round.
pub(crate) fn medians(
    rounds: usize,
    mut first: impl FnMut(usize),
    mut second: impl FnMut(usize),
) -> (f64, f64) {
    medians_of(
        rounds,
        |round| seconds(|| first(round)),
        |round| seconds(|| second(round)),
    )
}

/// [`medians`], for actions that time a part of themselves.
pub(crate) fn medians_of(
    rounds: usize,
    mut first: impl FnMut(usize) -> f64,
    mut second: impl FnMut(usize) -> f64,
) -> (f64, f64) {
    let mut times = (Vec::new(), Vec::new());
    for round in 0..rounds + 3 {
        times.0.push(first(round));
        times.1.push(second(round));
    }
    let median = |mut times: Vec<f64>| {
        times.drain(..3);
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    };
    (median(times.0), median(times.1))
}

pub(crate) fn seconds(action: impl FnOnce()) -> f64 {
    let start = Instant::now();
    action();
    start.elapsed().as_secs_f64()
}

/// Runs a command that must succeed, with its output thrown away, and gives its peak memory in
/// megabytes. The kernel counts its children too, and never reports less than this program held
/// when it started the command.
pub(crate) fn peak_megabytes(command: &mut Command, stdin: &[u8]) -> f64 {
    #[expect(clippy::zombie_processes, reason = "`wait4` reaps it")]
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(stdin).unwrap();
    let mut status = 0;
    // SAFETY: `rusage` is plain data, and `wait4` is given a child of this process and two valid
    // pointers.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id().cast_signed(), &raw mut status, 0, &raw mut usage);
        usage
    };
    assert_eq!(status, 0, "{command:?} failed");
    usage.ru_maxrss as f64
        * if cfg!(target_os = "macos") {
            1e-6
        } else {
            1024e-6
        }
}

/// Runs the chosen cases, and fails if a figure misses its bar. Each has a process to itself, or
/// what one left on the heap would count as the next one's memory.
pub(crate) fn run(cases: &[Case]) -> ExitCode {
    let words: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let all_held = if let Some((name, case)) = cases.iter().find(|(name, _)| words == [*name]) {
        println!("{name}");
        case().into_iter().filter(|figure| !report(figure)).count() == 0
    } else {
        let names = cases.iter().map(|(name, _)| name);
        let chosen: Vec<_> = names
            .filter(|name| words.is_empty() || words.iter().any(|word| name.contains(word)))
            .collect();
        assert!(
            !chosen.is_empty(),
            "no case has one of {words:?} in its name"
        );
        let holds = |name| {
            Command::new(std::env::current_exe().unwrap())
                .arg(name)
                .status()
                .unwrap()
                .success()
        };
        chosen.into_iter().filter(|name| !holds(**name)).count() == 0
    };
    if all_held {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// Prints a figure, and gives whether it meets its bar.
fn report(
    Figure {
        what,
        value,
        unit,
        bar,
    }: &Figure,
) -> bool {
    let (held, bar) = match bar {
        Bar::AtMost(most) => (value <= most, format!("at most {most}")),
        Bar::AtLeast(least) => (value >= least, format!("at least {least}")),
    };
    println!(
        "  {}  {what}: {value:.2}{unit} ({bar})",
        if held { "ok  " } else { "MISS" }
    );
    held
}
