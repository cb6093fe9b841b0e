//! Picks the lines of a failure that help to fix it, since an agent's message has no room for a
//! log.

use once_cell::sync::Lazy;
use regex::Regex;

use super::pattern;
use crate::base::text;

const TEST_LINES: usize = 12;
const STEP_LINES: usize = 24;
const LINE_WIDTH: usize = 300;
/// How many lines after a telling one are kept with it: the source line and the note under a
/// compiler's error.
const FOLLOWING: usize = 3;

/// Progress, decoration, and stack frames in code that is not the project's.
static NOISE: Lazy<Regex> = Lazy::new(|| {
    pattern(concat!(
        r"^[\s\-=_⎯─|^~.{}]*$|^\s*\d+ ?\|\s*\^*$|^\s*(?:Compiling|Checking|Finished|Running|Downloading|Downloaded|Blocking) ",
        r"|^> \S+(?:@\S+ \S+)?$|^npm (?:warn|notice|(?:error|ERR!) (?:Lifecycle|code \d|path|workspace|location|command|A complete))",
        r"|^ ?ELIFECYCLE|^note: (?:run with `RUST_BACKTRACE|Some details are omitted)|^stack backtrace:|^For more information about",
        r"|^\s+\d+: (?:<?[\w:]+|<fn)\S*(?: as .*|\(\) .*)?$|^\s+at /rustc/|^goroutine \d|^created by |^testing\.|^panic\(|/src/(?:testing|runtime)/\w+\.go:",
        r"|^\s+at (?:org\.junit|org\.opentest4j|org\.apache\.maven|org\.gradle|java\.base|jdk\.)",
        r"|^\s*(?:at|❯) .*node_modules|\(?node:(?:internal|async_hooks)|^\s*File .*(?:site-packages|[/\\][Ll]ib[/\\](?:python|unittest))",
        r"|^\s*(?:duration_ms|generatedMessage|operator|type|stack): |^\s*(?:✓|✔|ok\s|PASS\s)|\.\.\. ok$",
    ))
});

static TELLING: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r"(?i)error|fail|panic|assert|expect|exception|cannot|undefined|[✖×✗]|\.\w+[:(]\d+|^\s*[-+>] |^\s*-->",
    )
});

pub(super) fn is_noise(line: &str) -> bool {
    NOISE.is_match(line)
}

/// Why one test failed.
pub(crate) fn of_test(lines: &[&str]) -> String {
    pick(lines, TEST_LINES)
}

/// pytest lists the whole test, and marks what matters: `>` for the statement, `E` for the error.
pub(crate) fn of_pytest(lines: &[&str]) -> String {
    static MARKED: Lazy<Regex> = Lazy::new(|| pattern(r"^[>E] |^[^\s/.][^:]*\.py:\d+"));
    let marked: Vec<&str> = lines
        .iter()
        .copied()
        .filter(|line| MARKED.is_match(line))
        .collect();
    of_test(if marked.is_empty() { lines } else { &marked })
}

/// Why a command failed, when no failing test can be named.
pub(crate) fn of_step(lines: &[&str]) -> String {
    pick(lines, STEP_LINES)
}

/// At most `limit` lines: all if they fit, else the first telling ones with what follows them, and
/// the last two, where tools put their tally and Python its exception.
fn pick(lines: &[&str], limit: usize) -> String {
    let lines: Vec<&str> = lines
        .iter()
        .copied()
        .filter(|line| !is_noise(line))
        .collect();
    let tail = lines.len().saturating_sub(2);
    let mut kept: Vec<usize> = Vec::new();
    if lines.len() > limit {
        let mut until = 0;
        for (index, line) in lines[..tail].iter().enumerate() {
            if TELLING.is_match(line) {
                until = index + 1 + FOLLOWING;
            }
            // ESLint and others name the file on a line of its own, above its errors.
            if (index < until || TELLING.is_match(lines[index + 1])) && kept.len() < limit - 2 {
                kept.push(index);
            }
        }
    }
    let from = if kept.is_empty() {
        lines.len().saturating_sub(limit)
    } else {
        tail
    };
    kept.extend(from..lines.len());

    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let margin = kept
        .iter()
        .map(|&index| indent(lines[index]))
        .min()
        .unwrap_or(0);
    let mut picked = Vec::new();
    let mut next = kept.first().copied().unwrap_or(0);
    for index in kept {
        if index != next {
            picked.push("…".to_owned());
        }
        picked.push(text::cut(&lines[index][margin..], LINE_WIDTH).into_owned());
        next = index + 1;
    }
    picked.join("\n")
}
