//! Takes out of a line of output what varies from run to run: times, addresses, folders, line
//! numbers. It runs inside `hookd run`, so it is written without regular expressions.

/// Stands for whatever was taken out.
const MASK: char = '#';
const UNITS: &[&str] = &[
    "ns", "us", "µs", "ms", "s", "sec", "secs", "second", "seconds", "m", "min", "minute",
    "minutes", "b", "kb", "mb", "gb", "kib", "mib", "gib", "am", "pm",
];
const CALENDAR: &str =
    "Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec";
/// After these a short number says what went wrong.
const BEFORE_CODE: &[&str] = &["code", "status", "errno", "error", "http", "signal"];
/// Before these a number says how much is left to fix, and a lower one is progress.
const AFTER_COUNT: &[&str] = &[
    "failed", "failing", "failure", "failures", "error", "errors", "problem", "problems",
];
const TEMPORARY_FOLDERS: &[&str] = &["tmp", ".tmp", "temp", "folders"];

pub(crate) fn line(line: &str) -> String {
    let is_break = |c: char| c.is_whitespace() || "\"'`()[]{}<>,;:=|".contains(c);
    let without_paths: String = line
        .split_inclusive(is_break)
        .map(|piece| {
            let token = piece.trim_end_matches(is_break);
            path(token) + &piece[token.len()..]
        })
        .collect();
    words(&without_paths)
}

/// A relative path says which file is meant. Of an absolute one only the name does, and of a
/// temporary one nothing.
fn path(token: &str) -> String {
    if holds_uuid(token) {
        return MASK.into();
    }
    let Some((folders, name)) = token.rsplit_once(['/', '\\']) else {
        return token.into();
    };
    let without_digits = |text: &str| {
        text.replace(|c: char| c.is_ascii_digit(), "#")
            .replace('\\', "/")
    };
    if folders
        .split(['/', '\\'])
        .any(|folder| is_among(folder, TEMPORARY_FOLDERS))
    {
        MASK.into()
    } else if token.starts_with(['/', '\\', '~']) {
        format!("/{name}")
    } else {
        format!("{}/{name}", without_digits(folders))
    }
}

fn holds_uuid(token: &str) -> bool {
    let fits = |(at, byte): (usize, &u8)| {
        if [8, 13, 18, 23].contains(&at) {
            *byte == b'-'
        } else {
            byte.is_ascii_hexdigit()
        }
    };
    token
        .as_bytes()
        .windows(36)
        .any(|window| window.iter().enumerate().all(fits))
}

fn words(line: &str) -> String {
    // Each word with the marks before it. An empty word ends the line.
    let mut pieces = Vec::new();
    let mut rest = line;
    while !rest.is_empty() {
        let in_word = |c: char| c.is_alphanumeric() || c == MASK;
        let (marks, after) = rest.split_at(rest.find(in_word).unwrap_or(rest.len()));
        let (word, after) = after.split_at(after.find(|c| !in_word(c)).unwrap_or(after.len()));
        pieces.push((marks, word));
        rest = after;
    }
    let mut steady = String::new();
    for (at, (marks, word)) in pieces.iter().enumerate() {
        let previous = at.checked_sub(1).map_or("", |at| pieces[at].1);
        let next = pieces.get(at + 1).copied().unwrap_or_default();
        let after_mask = steady.ends_with(MASK);
        let masked = (after_mask && is_among(word, UNITS))
            || (varies(word) && !is_telling(previous, marks, word, next));
        // A time or an address is one mask, however many parts it has.
        if masked && after_mask {
            continue;
        }
        // Rules, underlines and padding stretch with the terminal.
        for mark in marks.chars().filter(|mark| !mark.is_whitespace()) {
            if !steady.ends_with(mark) {
                steady.push(mark);
            }
        }
        steady.push(' ');
        if masked {
            steady.push(MASK)
        } else {
            steady.push_str(word)
        }
    }
    steady
}

fn varies(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    if digits == 0 {
        return word.contains(MASK)
            || (word.len() == 3 && CALENDAR.split(' ').any(|name| name == word));
    }
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
    // `E0308` and `TS18046` name an error.
    if (1..=4).contains(&stem.len())
        && stem.bytes().all(|byte| byte.is_ascii_uppercase())
        && digits <= 5
    {
        return false;
    }
    let switches = word
        .as_bytes()
        .windows(2)
        .filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
    word.starts_with(|c: char| c.is_ascii_digit())
        || word.starts_with("tmp")
        || stem == "gw" // a pytest-xdist worker
        || digits >= 4
        || switches.count() >= 3
        || (word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// Whether a short number tells this failure from another: `test_2`, `case[2]`, `status 404`, `3
/// failed`.
fn is_telling(previous: &str, marks: &str, word: &str, next: (&str, &str)) -> bool {
    let is_short = word.len() <= 3 && word.bytes().all(|byte| byte.is_ascii_digit());
    let is_part_of_name = !previous.is_empty() && matches!(marks, "_" | "[");
    let is_code = is_among(previous, BEFORE_CODE)
        && matches!(marks, " " | "=" | ": ")
        && !next.0.starts_with([':', '.', '-', '/']);
    let is_count = next.0 == " "
        && is_among(next.1, AFTER_COUNT)
        && (previous.is_empty() || marks.ends_with(' '));
    is_short && (is_part_of_name || is_code || is_count)
}

fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}
