//! The little of Markdown that rule files need: lines, code fences and front matter.

/// One line of a document, without its ending.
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
    let body = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut start = text.len() - body.len();
    let mut lines = Vec::new();
    for (index, whole) in body.split_inclusive('\n').enumerate() {
        let text = whole.trim_end_matches(['\r', '\n']);
        lines.push(Line {
            number: index + 1,
            start,
            text,
            fenced: false,
        });
        start += whole.len();
    }
    let mut index = 0;
    while index < lines.len() {
        let length = fence(lines[index].text).and_then(|opening| {
            let closes = |line: &Line| {
                fence(line.text)
                    .is_some_and(|run| run.starts_with(opening) && run == line.text.trim())
            };
            lines[index + 1..].iter().position(closes)
        });
        let Some(length) = length else {
            index += 1;
            continue;
        };
        for line in &mut lines[index..index + length + 2] {
            line.fenced = true;
        }
        index += length + 2;
    }
    lines
}

/// The run of backticks or tildes with which `line` opens or closes a code block.
fn fence(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let mark = line
        .chars()
        .next()
        .filter(|mark| matches!(mark, '`' | '~'))?;
    let rest = line.trim_start_matches(mark);
    let run = &line[..line.len() - rest.len()];
    (run.len() >= 3 && !rest.contains('`')).then_some(run)
}

/// The `key: value` header between two `---` lines. It is read leniently, as the hosts do: many
/// real ones, such as `globs: *.ts`, are not valid YAML.
#[derive(Debug, Default)]
pub(crate) struct FrontMatter {
    fields: Vec<(String, String)>,
    /// How many lines it takes, the delimiters included.
    pub lines: usize,
}

impl FrontMatter {
    pub(crate) fn of(text: &str) -> Self {
        let mut lines = text.trim_start_matches('\u{feff}').lines();
        if lines.next().map(str::trim_end) != Some("---") {
            return Self::default();
        }
        let mut fields: Vec<(String, String)> = Vec::new();
        for (index, line) in lines.enumerate() {
            if line.trim_end() == "---" {
                return Self {
                    fields,
                    lines: index + 2,
                };
            }
            match (line.split_once(':'), fields.last_mut()) {
                (Some((key, value)), _) if !line.starts_with([' ', '\t', '-']) => {
                    fields.push((
                        key.to_owned(),
                        value.trim().trim_start_matches(['|', '>']).to_owned(),
                    ));
                }
                (_, Some((_, value))) => *value = format!("{value} {}", line.trim()),
                _ => {}
            }
        }
        Self::default()
    }

    /// The value of `key`, unless it is absent or empty.
    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        let (_, value) = self.fields.iter().find(|(name, _)| name == key)?;
        Some(value.trim().trim_matches(['"', '\''])).filter(|value| !matches!(*value, "" | "[]"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fences_pair_up_by_kind_and_length() {
        for (text, expected) in [
            ("a\n```sh\nb\n```\nc", ".###."),
            ("````\n```\n````\nc", "###."),
            ("~~~\r\n```\r\n~~~\r\n", "###"),
            ("```\nnever closed", ".."),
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
}
