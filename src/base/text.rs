//! Bytes into text, and text made fit for a terminal or an agent.

use std::borrow::Cow;

/// Text from a file or a pipe: UTF-8, or UTF-16 behind its mark, less every leading byte-order
/// mark.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match encoding_rs::UTF_8.decode(bytes).0 {
        Cow::Borrowed(text) => Cow::Borrowed(text.trim_start_matches('\u{feff}')),
        Cow::Owned(text) => Cow::Owned(text.trim_start_matches('\u{feff}').to_owned()),
    }
}

/// How much of a file git looks at to tell whether it is text.
const SNIFFED: usize = 8000;

/// git's own test, but UTF-16 behind its mark is text.
pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(SNIFFED)].contains(&0)
        && encoding_rs::Encoding::for_bom(bytes).is_none()
}

/// The text without colour, control codes or changes of direction. Line breaks and tabs stay.
pub(crate) fn plain(text: &str) -> Cow<'_, str> {
    let unwanted = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(unwanted) {
        return Cow::Borrowed(text);
    }
    // Line by line, so that an escape that never ends swallows no more than its own line.
    let lines: Vec<_> = text
        .split('\n')
        .map(|line| anstream::adapter::strip_str(line).to_string())
        .collect();
    Cow::Owned(lines.join("\n").replace(unwanted, ""))
}

/// [`plain`] on one line, with each run of white space as one space.
pub(crate) fn one_line(text: &str) -> String {
    plain(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `limit` characters, the last of them `…` if any were cut.
pub(crate) fn cut(text: &str, limit: usize) -> Cow<'_, str> {
    let mut ends = text.char_indices().skip(limit.saturating_sub(1));
    match (ends.next(), ends.next()) {
        (Some((end, _)), Some(_)) => Cow::Owned(format!("{}…", &text[..end])),
        _ => Cow::Borrowed(text),
    }
}

/// At most `limit` characters, from both ends: a tool's output says most at its start and its
/// finish.
pub(crate) fn cut_middle(text: &str, limit: usize) -> Cow<'_, str> {
    const GAP: &str = "\n…\n";
    if text.chars().nth(limit).is_none() {
        return Cow::Borrowed(text);
    }
    let half = limit.saturating_sub(GAP.chars().count()) / 2;
    let head = text.char_indices().nth(half).map_or(0, |(at, _)| at);
    let tail = text
        .char_indices()
        .rev()
        .take(half)
        .last()
        .map_or(text.len(), |(at, _)| at);
    Cow::Owned(format!("{}{GAP}{}", &text[..head], &text[tail..]))
}

/// `1 file`, `2 files`
pub(crate) fn count(number: usize, noun: &str) -> String {
    match noun {
        _ if number == 1 => format!("1 {noun}"),
        _ if noun.ends_with(['s', 'x']) || noun.ends_with("ch") || noun.ends_with("sh") => {
            format!("{number} {noun}es")
        }
        _ => format!("{number} {noun}s"),
    }
}

/// `64 MiB`, rounded down to a whole unit.
pub(crate) fn size(bytes: u64) -> String {
    for (unit, shift) in [("GiB", 30), ("MiB", 20), ("KiB", 10)] {
        if bytes >> shift > 0 {
            return format!("{} {unit}", bytes >> shift);
        }
    }
    count(bytes as usize, "byte")
}

/// The first `most` items joined by commas, then `and 4 more`.
pub(crate) fn list<T: AsRef<str>>(items: &[T], most: usize) -> String {
    let shown: Vec<&str> = items.iter().take(most).map(AsRef::as_ref).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// Compiles a regular expression that is written in hookd's own source. That is slow: keep it off
/// the hot path.
pub(crate) fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a built-in pattern is valid")
}

/// The valid name that `word` most resembles.
pub(crate) fn nearest<'a>(word: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = cut(word, 64).to_lowercase();
    names
        .into_iter()
        .min_by(|a, b| strsim::jaro_winkler(&word, b).total_cmp(&strsim::jaro_winkler(&word, a)))
}

/// The line and column, both from 1, of a byte offset.
pub(crate) fn position(text: &str, offset: usize) -> (u32, u32) {
    let before = &text[..text.floor_char_boundary(offset)];
    let line_start = before.rfind('\n').map_or(0, |at| at + 1);
    (
        before.matches('\n').count() as u32 + 1,
        before[line_start..].chars().count() as u32 + 1,
    )
}

/// The words of a name in snake case, kebab case or camel case, in lower case.
pub(crate) fn words_in_name(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && follows_lower_case {
            spaced.push(' ');
        }
        follows_lower_case = letter.is_ascii_lowercase();
        spaced.push(letter.to_ascii_lowercase());
    }
    // Camel case would make two words of it.
    let spaced = spaced.replace("power shell", "powershell");
    spaced
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .map(str::to_owned)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_and_utf16_are_decoded() {
        assert_eq!(decode(b"\xef\xbb\xbf\xef\xbb\xbfa"), "a");
        assert_eq!(decode(b"\xff\xfea\0=\0"), "a=");
        assert_eq!(decode(b"a\xff"), "a\u{fffd}");
    }

    #[test]
    fn plain_text_has_no_codes() {
        assert_eq!(
            plain("\x1b[31mred\x1b[0m\r\n\u{9b}한글\u{202e}\t."),
            "red\n한글\t."
        );
        assert_eq!(plain("\x1b]0;title\nnext"), "\nnext");
    }

    #[test]
    fn cutting_counts_characters() {
        assert_eq!(cut("한글입니다", 5), "한글입니다");
        assert_eq!(cut("한글입니다", 3), "한글…");
        assert_eq!(cut_middle("가나다라마바사아자차", 7), "가나\n…\n자차");
    }

    #[test]
    fn positions_count_from_one() {
        assert_eq!(position("a\n한b", 5), (2, 2));
        assert_eq!(position("a", 99), (1, 2));
    }
}
