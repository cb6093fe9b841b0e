//! Reads `signals.jsonl` a line at a time.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::log::Signal;
use super::skipped::Skipped;
use crate::base::{self, files};

pub(crate) const NAME: &str = "signals.jsonl";
/// The format of the signals that `hookd signal` writes. Other producers state none.
pub(crate) const VERSION: u64 = 1;
/// The types of signal that the format names. Others are accepted, and count as no trouble.
pub(crate) const KINDS: [&str; 6] = [
    "friction",
    "failure",
    "waste",
    "stagnation",
    "silence",
    "surprise",
];

/// A signal is one line of text. A longer line is damage, such as the zeros that a power cut
/// leaves.
const LONGEST_LINE: u64 = 1 << 20;
/// The signals are held in memory. These limits are years of an agent that never rests.
const MOST_SIGNALS: u64 = 2_000_000;
const LARGEST_FILE: u64 = 512 << 20;

/// Only the iteration number has to be of one type: any other field is used as whatever text it
/// has.
#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    hookd_format: Option<&'a RawValue>,
    #[serde(borrow, rename = "loop")]
    loop_number: Option<&'a RawValue>,
    #[serde(borrow)]
    loop_num: Option<&'a RawValue>,
    #[serde(borrow, rename = "type")]
    kind: Option<&'a RawValue>,
    #[serde(borrow)]
    fingerprint: Option<&'a RawValue>,
    #[serde(borrow)]
    source: Option<&'a RawValue>,
    #[serde(borrow)]
    summary: Option<&'a RawValue>,
    #[serde(borrow)]
    ts: Option<&'a RawValue>,
}

/// A file that does not exist has no signals.
pub(crate) fn read(path: &Path, skipped: &mut Skipped, each: impl FnMut(Signal)) -> io::Result<()> {
    let Some(file) = files::open(path)? else {
        return Ok(());
    };
    if file.metadata()?.len() > LARGEST_FILE {
        return Err(over_limit(&base::text::size(LARGEST_FILE)));
    }
    // Windows PowerShell's `>>` writes UTF-16. UTF-8 passes as it is, so that a bad line is named.
    let decoded = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(file);
    read_lines(BufReader::new(decoded), skipped, each)
}

fn over_limit(limit: &str) -> io::Error {
    let message = format!("`{NAME}` holds over {limit}: move its oldest lines to another file");
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}

fn read_lines(
    mut file: impl BufRead,
    skipped: &mut Skipped,
    mut each: impl FnMut(Signal),
) -> io::Result<()> {
    let mut line = Vec::new();
    let mut number = 0_u64;
    let mut undated = 0;
    let mut first_undated = 0;
    while file
        .by_ref()
        .take(LONGEST_LINE)
        .read_until(b'\n', &mut line)?
        > 0
    {
        number += 1;
        if number > MOST_SIGNALS {
            return Err(over_limit(&format!("{MOST_SIGNALS} lines")));
        }
        let used = if line.len() as u64 == LONGEST_LINE && !line.ends_with(b"\n") {
            file.skip_until(b'\n')?;
            Err("longer than 1 MiB")
        } else {
            read_line(&line, &mut each)
        };
        match used {
            Ok(Used::Whole) => {}
            Ok(Used::WithoutTime) => {
                if undated == 0 {
                    first_undated = number;
                }
                undated += 1;
            }
            Err(reason) => skipped.record(NAME, reason, || format!("line {number}")),
        }
        line.clear();
    }
    if undated > 0 {
        skipped.remark(format!(
            "{NAME}: {}, from line {first_undated}, with a `ts` that is not a time like \
             2026-03-08T06:00:00Z, so in no rate a day",
            base::text::count(undated, "signal"),
        ));
    }
    Ok(())
}

enum Used {
    Whole,
    /// It states a time that cannot be read.
    WithoutTime,
}

fn read_line(bytes: &[u8], each: &mut impl FnMut(Signal)) -> Result<Used, &'static str> {
    // Joining files leaves byte-order marks at the start of later lines too.
    let line = str::from_utf8(bytes)
        .map_err(|_| "not UTF-8")?
        .trim_start_matches('\u{feff}')
        .trim();
    if line.is_empty() {
        return Ok(Used::Whole);
    }
    if !line.starts_with('{') {
        return Err("not a JSON object");
    }
    let line: Line = serde_json::from_str(line).map_err(|_| "not one whole JSON object")?;
    // A version that is no number is some other producer's field.
    if text(line.hookd_format)
        .parse()
        .is_ok_and(|version: u64| version > VERSION)
    {
        return Err("written by a newer hookd");
    }
    let loop_number = line
        .loop_number
        .or(line.loop_num)
        .map(|number| number.get().parse())
        .transpose();
    let kind = text(line.kind);
    let kind = if kind.is_empty() {
        "unknown"
    } else {
        keyword(&kind, &KINDS)
    };
    let stated_time = text(line.ts);
    let time = parse_time(stated_time.trim());
    each(Signal {
        loop_number: loop_number.map_err(|_| "`loop` is not an integer")?,
        kind,
        fingerprint: &text(line.fingerprint),
        source: &text(line.source),
        summary: &text(line.summary),
        time,
        incidental: false,
    });
    Ok(if time.is_none() && !stated_time.is_empty() {
        Used::WithoutTime
    } else {
        Used::Whole
    })
}

fn text(value: Option<&RawValue>) -> Cow<'_, str> {
    let json = value.map_or("", RawValue::get);
    match json
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    {
        Some(inner) if inner.contains('\\') => {
            serde_json::from_str(json).map_or(Cow::Borrowed(inner), Cow::Owned)
        }
        Some(inner) => Cow::Borrowed(inner),
        None => Cow::Borrowed(json),
    }
}

/// The `known` word that was meant, whatever its case, width or punctuation. Any other text stays
/// as it is.
pub(crate) fn keyword<'a>(typed: &'a str, known: &[&'a str]) -> &'a str {
    let bare = typed.trim_matches(|c: char| !c.is_alphanumeric());
    let letters = bare
        .chars()
        .map(|letter| narrow(letter).to_ascii_lowercase());
    known
        .iter()
        .find(|word| word.chars().eq(letters.clone()))
        .unwrap_or(&typed)
}

/// The ASCII form of a full-width character, as Korean and Japanese keyboards can type.
fn narrow(character: char) -> char {
    const FULL_WIDTH_OFFSET: u32 = 'ａ' as u32 - 'a' as u32;
    match character {
        '！'..='～' => char::from((character as u32 - FULL_WIDTH_OFFSET) as u8),
        _ => character,
    }
}

/// An ISO 8601 time or date. One without an offset is UTC, as the format says.
pub(crate) fn parse_time(text: &str) -> Option<Timestamp> {
    if let Ok(time) = text.parse() {
        return Some(time);
    }
    // The callers report a time that cannot be read.
    let civil: DateTime = text.parse().ok()?;
    TimeZone::UTC.to_timestamp(civil).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read_all(bytes: &[u8]) -> (Vec<String>, Skipped) {
        let mut signals = Vec::new();
        let mut skipped = Skipped::default();
        let each = |signal: Signal| {
            signals.push(format!(
                "{:?} {} {}",
                signal.loop_number, signal.kind, signal.fingerprint
            ))
        };
        read_lines(bytes, &mut skipped, each).unwrap();
        (signals, skipped)
    }

    #[test]
    fn reads_every_producers_spelling() {
        for (line, signal) in [
            (
                "\u{feff}{\"loop\": 1, \"type\": \"waste\", \"fingerprint\": \"a\"}\r\n",
                "Some(1) waste a",
            ),
            (
                r#"{"loop_num": 0, "type": " Failure ", "fingerprint": 404, "ts": 17}"#,
                "Some(0) failure 404",
            ),
            (
                r#"{"loop": 2, "type": "Ｗａｓｔｅ.", "summary": null}"#,
                "Some(2) waste ",
            ),
            (
                r#"{"loop": null, "fingerprint": "\ube4c\ub4dc"}"#,
                "None unknown 빌드",
            ),
        ] {
            let (signals, skipped) = read_all(line.as_bytes());
            assert_eq!(signals, vec![signal.to_owned()]);
            assert_eq!(skipped.count(), 0);
        }
    }

    #[test]
    fn says_what_it_skipped_and_where() {
        let file = b"[]\n\n7\n{\"loop\": 1.5}\n{\"summary\": \"caf\xe9\"}\n\
                     {\"hookd_format\": 2}\n{\"loop\": 3, \"ty";
        let (signals, skipped) = read_all(file);
        assert_eq!(signals.len(), 0);
        assert_eq!(skipped.count(), 6);
        assert_eq!(
            skipped.into_warnings(),
            [
                "signals.jsonl: skipped line 1 and 1 more: not a JSON object",
                "signals.jsonl: skipped line 4: `loop` is not an integer",
                "signals.jsonl: skipped line 5: not UTF-8",
                "signals.jsonl: skipped line 6: written by a newer hookd",
                "signals.jsonl: skipped line 7: not one whole JSON object",
            ]
        );
    }

    #[test]
    fn an_overlong_line_costs_only_itself() {
        let file = [
            &vec![0; 3 * LONGEST_LINE as usize][..],
            b"\n{\"loop\": 2}\n",
        ]
        .concat();
        let (signals, skipped) = read_all(&file);
        assert_eq!(signals, ["Some(2) unknown "]);
        assert_eq!(
            skipped.into_warnings(),
            ["signals.jsonl: skipped line 1: longer than 1 MiB"]
        );
    }

    const NEARLY_A_SIGNAL: &str = concat!(
        r#"\{?("(loop|type|ts|fingerprint)": ?"#,
        r#"("[a-z\\0-9é]{0,4}"|-?[0-9.e]{1,22}|null|\[\]),?){1,3}\}?"#,
    );

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn every_line_is_either_read_or_counted(
            lines in prop::collection::vec(NEARLY_A_SIGNAL, 0..8),
        ) {
            let (signals, skipped) = read_all(lines.join("\n").as_bytes());
            prop_assert_eq!(signals.len() as u64 + skipped.count(), lines.len() as u64);
        }
    }
}
