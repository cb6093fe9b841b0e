//! The little of Markdown that hookd needs: lines, code fences and front matter.

/// The fewest backticks or tildes that make a code fence.
const SHORTEST_FENCE: usize = 3;
const FRONT_MATTER_DELIMITER: &str = "---";

/// One line of a document, without its line break.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line<'a> {
    /// Counted from 1.
    pub number: usize,
    /// The byte offset of the line's first character.
    pub start: usize,
    pub text: &'a str,
    /// Whether the line belongs to a fenced code block, the fences included.
    pub fenced: bool,
}

/// Splits `text` into lines. A fence that is never closed is taken for prose, so that it cannot
/// hide what follows.
pub(crate) fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines: Vec<Line> = plain_lines(text).collect();
    mark_code_blocks(&mut lines);
    lines
}

/// The lines outside fenced code blocks.
pub(crate) fn prose(text: &str) -> impl Iterator<Item = Line<'_>> {
    lines(text).into_iter().filter(|line| !line.fenced)
}

/// `text` as a code block, in a fence that nothing in it can close.
pub(crate) fn code_block(text: &str) -> String {
    let backtick_runs = text.split(|character| character != '`');
    let longest_run = backtick_runs.map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(SHORTEST_FENCE.max(longest_run + 1));
    format!("{fence}\n{}\n{fence}", text.trim_end())
}

/// The lines, with none marked as fenced yet.
fn plain_lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    // A file that will be written back is read with its byte-order mark, which is on no line.
    let body = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut next_start = text.len() - body.len();
    let numbered = body.split_inclusive('\n').zip(1..);
    numbered.map(move |(whole, number)| {
        let start = next_start;
        next_start += whole.len();
        Line {
            number,
            start,
            text: whole.trim_end_matches(['\r', '\n']),
            fenced: false,
        }
    })
}

/// A line that could open or close a code block.
struct Fence {
    /// Its place among the lines.
    index: usize,
    /// A backtick or a tilde.
    mark: char,
    length: usize,
    /// Nothing follows the marks, so it can close a block.
    is_bare: bool,
    /// Some later fence can close it.
    has_closer: bool,
}

impl Fence {
    fn parse(index: usize, line: &str) -> Option<Self> {
        let line = line.trim();
        let mark = line.chars().next()?;
        let rest = line.trim_start_matches(mark);
        let length = line.len() - rest.len();
        if !matches!(mark, '`' | '~') || length < SHORTEST_FENCE || rest.contains('`') {
            return None;
        }
        Some(Self {
            index,
            mark,
            length,
            is_bare: rest.is_empty(),
            has_closer: false,
        })
    }

    fn closes(&self, opening: &Self) -> bool {
        self.is_bare && self.mark == opening.mark && self.length >= opening.length
    }
}

fn mark_code_blocks(lines: &mut [Line]) {
    let mut fences: Vec<Fence> = (lines.iter().enumerate())
        .filter_map(|(index, line)| Fence::parse(index, line.text))
        .collect();
    // Worked out from the end, since a search from each unclosed fence would take quadratic time.
    for mark in ['`', '~'] {
        let mut longest_closer = 0;
        for fence in fences.iter_mut().rev().filter(|fence| fence.mark == mark) {
            fence.has_closer = longest_closer >= fence.length;
            if fence.is_bare {
                longest_closer = longest_closer.max(fence.length);
            }
        }
    }
    let mut fences = fences.iter();
    while let Some(opening) = fences.find(|fence| fence.has_closer)
        && let Some(closing) = fences.find(|fence| fence.closes(opening))
    {
        for line in &mut lines[opening.index..=closing.index] {
            line.fenced = true;
        }
    }
}

/// A document that opens with front matter.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Parts<'a> {
    /// What stands between the two `---` lines.
    pub header: &'a str,
    /// How many lines the header takes, the delimiters included.
    pub header_lines: usize,
    pub body: &'a str,
}

/// `None` unless the first line is `---` and a later one is too.
pub(crate) fn split_front_matter(text: &str) -> Option<Parts<'_>> {
    let mut lines = plain_lines(text).peekable();
    lines.next_if(is_delimiter)?;
    let header_start = lines.peek()?.start;
    let closing = lines.find(is_delimiter)?;
    let body_start = lines.next().map_or(text.len(), |line| line.start);
    Some(Parts {
        header: &text[header_start..closing.start],
        header_lines: closing.number,
        body: &text[body_start..],
    })
}

fn is_delimiter(line: &Line) -> bool {
    line.text.trim_end() == FRONT_MATTER_DELIMITER
}

/// The `key: value` lines of front matter. They are read leniently, as the hosts do: many real
/// ones, such as `globs: *.ts`, are not valid YAML.
#[derive(Debug, Default)]
pub(crate) struct FrontMatter {
    fields: Vec<Field>,
    /// How many lines it takes, the delimiters included.
    pub lines: usize,
}

#[derive(Debug)]
struct Field {
    key: String,
    value: String,
}

impl FrontMatter {
    /// Empty for a document that has none.
    pub(crate) fn of(text: &str) -> Self {
        let Some(parts) = split_front_matter(text) else {
            return Self::default();
        };
        let mut fields: Vec<Field> = Vec::new();
        for line in parts.header.lines() {
            let continues_a_value = line.starts_with([' ', '\t', '-']);
            if !continues_a_value && let Some((key, value)) = line.split_once(':') {
                fields.push(Field {
                    key: key.to_owned(),
                    value: value.trim().trim_start_matches(['|', '>']).to_owned(),
                });
            } else if let Some(field) = fields.last_mut() {
                field.value.push(' ');
                field.value.push_str(line.trim());
            }
        }
        Self {
            fields,
            lines: parts.header_lines,
        }
    }

    /// The value of `key`, unless it is absent or empty.
    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        let field = self.fields.iter().find(|field| field.key == key)?;
        match field.value.trim().trim_matches(['"', '\'']) {
            "" | "[]" => None,
            value => Some(value),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn fences_pair_up_by_kind_and_length() {
        for (text, expected) in [
            ("a\n```sh\nb\n```\nc", ".###."),
            ("````\n```\n````\nc", "###."),
            ("~~~\r\n```\r\n~~~\r\n", "###"),
            ("```\nnever closed", ".."),
            ("````\n```\na\n```", ".###"),
            ("```inline```\n```\n", ".."),
        ] {
            let seen: String = lines(text)
                .iter()
                .map(|line| if line.fenced { '#' } else { '.' })
                .collect();
            assert_eq!(seen, expected, "{text:?}");
        }
    }

    #[test]
    fn front_matter_takes_folded_values_and_invalid_yaml() {
        let header = FrontMatter::of(
            "\u{feff}---\r\nglobs: *.ts\r\ndescription: >\r\n  one: two\r\n  \
             three\r\npaths:\r\n---\r\nbody",
        );
        assert_eq!(header.get("globs"), Some("*.ts"));
        assert_eq!(header.get("description"), Some("one: two three"));
        assert_eq!(header.get("paths"), None);
        assert_eq!(header.lines, 7);
        assert_eq!(FrontMatter::of("---\na: b\n").get("a"), None);
    }

    #[test]
    fn front_matter_ends_at_its_first_closing_line() {
        let parts = split_front_matter("---\r\na: ---\r\n--- \r\nbody\n---\n").unwrap();
        assert_eq!(parts.header, "a: ---\r\n");
        assert_eq!(parts.body, "body\n---\n");
        assert_eq!(split_front_matter("---\n---").unwrap().header, "");
        assert!(split_front_matter("text\n---\n---\n").is_none());
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn no_text_gets_out_of_a_code_block(text in "(`{1,5}|~~~|\n|a| ){0,12}") {
            prop_assert_eq!(prose(&code_block(&text)).count(), 0);
        }
    }
}
