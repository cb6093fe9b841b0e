//! The pieces of an instruction file that can name something: code, links, imports and words.

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd, TextMergeWithOffset};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SpanKind {
    InlineCode,
    /// One line of a code block.
    CodeLine,
    /// Where a link or an image leads.
    Link,
    /// What follows an `@`, where every host that has imports takes it for one: between blanks,
    /// and outside code, comments and other HTML.
    Import,
    Word,
}

#[derive(Debug)]
pub(super) struct Span {
    pub kind: SpanKind,
    /// In bytes, from the start of the document.
    pub offset: usize,
    pub text: String,
}

/// In the order of the document. Comments and the labels of links have none.
pub(super) fn parse(document: &str) -> Vec<Span> {
    let mut scanner = Scanner::default();
    scanner.scan(document, 0);
    scanner.spans
}

#[derive(Default)]
struct Scanner {
    spans: Vec<Span>,
    in_code_block: bool,
    in_link: bool,
    in_comment: bool,
    in_html: bool,
}

impl Scanner {
    /// `start` is where `text` lies in the document.
    fn scan(&mut self, text: &str, start: usize) {
        let events = Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter();
        for (event, range) in TextMergeWithOffset::new(events) {
            let offset = start + range.start;
            match event {
                Event::Start(Tag::CodeBlock(_)) => self.in_code_block = true,
                Event::End(TagEnd::CodeBlock) => self.in_code_block = false,
                Event::Start(
                    Tag::Link {
                        link_type,
                        dest_url,
                        ..
                    }
                    | Tag::Image {
                        link_type,
                        dest_url,
                        ..
                    },
                ) => {
                    self.in_link = true;
                    if link_type != LinkType::Email {
                        self.add(SpanKind::Link, offset, &dest_url);
                    }
                }
                Event::End(TagEnd::Link | TagEnd::Image) => self.in_link = false,
                _ if self.in_link => {}
                Event::Code(code) => self.add(SpanKind::InlineCode, offset, &code),
                Event::Text(_) if self.in_code_block => self.add_code(&text[range], offset),
                Event::Text(_) => self.add_words(text, range, start),
                Event::Html(_) if !self.in_html => self.scan_html(&text[range], offset),
                _ => {}
            }
        }
    }

    /// Instructions often stand between tags such as `<important>`, which makes them HTML.
    fn scan_html(&mut self, line: &str, offset: usize) {
        self.in_comment |= line.contains("<!--");
        if !self.in_comment {
            self.in_html = true;
            self.scan(line, offset);
            self.in_html = false;
        }
        self.in_comment &= !line.contains("-->");
    }

    fn add_code(&mut self, code: &str, mut offset: usize) {
        for line in code.split_inclusive('\n') {
            self.add(SpanKind::CodeLine, offset, line.trim());
            offset += line.len();
        }
    }

    fn add_words(&mut self, text: &str, range: std::ops::Range<usize>, start: usize) {
        let mut at = range.start;
        for piece in text[range].split_inclusive(char::is_whitespace) {
            let word = piece.trim_end();
            let before = text[..at].chars().next_back();
            let after = text[at + word.len()..].chars().next();
            let stands_alone = [before, after]
                .into_iter()
                .flatten()
                .all(char::is_whitespace);
            match word.strip_prefix('@') {
                Some(name) if stands_alone && !self.in_html => {
                    self.add(SpanKind::Import, start + at, name);
                }
                _ => self.add(SpanKind::Word, start + at, word),
            }
            at += piece.len();
        }
    }

    fn add(&mut self, kind: SpanKind, offset: usize, text: &str) {
        if !text.is_empty() {
            let text = text.to_owned();
            self.spans.push(Span { kind, offset, text });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_import_is_one() {
        for (text, expected) in [
            ("@a.md", Some("a.md")),
            ("- See @docs/a_b.md for more\r\n", Some("docs/a_b.md")),
            ("See @a.md.", Some("a.md.")),
            ("`@a.md`", None),
            ("```\n@a.md\n```", None),
            ("<!-- @a.md -->", None),
            ("Text <!-- @a.md --> text", None),
            ("<!--\n\n@a.md\n\n-->", None),
            ("<details>\n@a.md\n</details>", None),
            ("**@a.md**, (@a.md) and me@a.md", None),
        ] {
            let spans = parse(text);
            let import = spans.iter().find(|span| span.kind == SpanKind::Import);
            assert_eq!(import.map(|span| span.text.as_str()), expected, "{text}");
        }
    }
}
