//! `hookd diagnose` on a long log: its memory, and how its time grows.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::process::Command;

use crate::common::Sandbox;
use crate::measure::{self, Bar, Case, Figure};

pub(crate) const CASES: &[Case] = &[("diagnose", million_signals)];

const MILLION: usize = 1_000_000;

fn million_signals() -> Vec<Figure> {
    let sandbox = Sandbox::without_git("logs");
    let mut figures = Vec::new();
    // The second is the worst case: no text can be stored once for many signals.
    for (name, signals_a_loop, fingerprints) in [
        ("5,000 fingerprints", 5, 5000),
        ("all different", 1, MILLION),
    ] {
        let mut small = diagnose(
            &sandbox,
            "small",
            MILLION / 10,
            signals_a_loop,
            fingerprints,
        );
        let mut large = diagnose(&sandbox, "large", MILLION, signals_a_loop, fingerprints);
        let peak = measure::peak_megabytes(&mut large, b"");
        let run = |command: &mut Command| assert!(command.output().unwrap().status.success());
        let (small, large) = measure::medians(5, |_| run(&mut small), |_| run(&mut large));
        let growth = format!("ten times the signals, {name} ({small:.2}s, {large:.2}s)");
        figures.push(Figure::new(
            format!("a million signals, {name}"),
            peak,
            " MB",
            Bar::AtMost(200.0),
        ));
        figures.push(Figure::new(growth, large / small, "x", Bar::AtMost(12.0)));
    }
    figures
}

/// Writes a log in which one loop in seven fails, and the last does not. Gives the command that
/// reads it.
fn diagnose(
    sandbox: &Sandbox,
    folder: &str,
    signals: usize,
    signals_a_loop: usize,
    fingerprints: usize,
) -> Command {
    fs::create_dir_all(sandbox.root.join(folder)).unwrap();
    let mut file =
        BufWriter::new(File::create(sandbox.root.join(folder).join("signals.jsonl")).unwrap());
    for at in 0..signals {
        let number = at / signals_a_loop;
        let problem = at * 7919 % fingerprints;
        let kind = if (signals / signals_a_loop - number).is_multiple_of(7) {
            "failure"
        } else {
            "friction"
        };
        let signal = serde_json::json!({
            "ts": hookd::testing::clock::format(1_767_225_600_000 + at as u64 * 1000),
            "loop": number,
            "type": kind,
            "source": "harvester",
            "summary": format!("step {problem} of the build went wrong in loop {number}"),
            "fingerprint": format!("build-step-{problem}-went-wrong"),
        });
        writeln!(file, "{signal}").unwrap();
    }
    file.flush().unwrap();
    let mut command = sandbox.command(measure::hookd());
    command.args(["diagnose", "--json", "--improve-dir", folder]);
    command
}
