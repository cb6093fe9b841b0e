//! Which lines of code begin inside a string, as far as its quotes tell. It serves any language
//! whose strings look like those of C, Python or a shell.

use crate::project::language::Language;

/// What opens and closes a string that may span lines, the longest first.
const LONG_QUOTES: [(&str, &str); 7] = [
    ("\"\"\"", "\"\"\""),
    ("'''", "'''"),
    ("r##\"", "\"##"),
    ("r#\"", "\"#"),
    ("R\"(", ")\""),
    ("@\"", "\""),
    ("`", "`"),
];

/// Reads a text line by line.
pub(super) struct StringTracker<'a> {
    language: Language,
    /// What closes the string that is open.
    closer: Option<&'static str>,
    /// The word that ends the heredoc that is open.
    heredoc: Option<&'a str>,
}

impl<'a> StringTracker<'a> {
    pub(super) fn new(language: Language) -> Self {
        Self {
            language,
            closer: None,
            heredoc: None,
        }
    }

    /// Whether the next line begins inside a string.
    pub(super) fn is_in_string(&self) -> bool {
        self.closer.is_some() || self.heredoc.is_some()
    }

    pub(super) fn take_line(&mut self, line: &'a str) {
        if let Some(word) = self.heredoc {
            if line.trim().trim_end_matches([';', ',', ')']) == word {
                self.heredoc = None;
            }
            return;
        }
        let mut rest = line;
        while !rest.is_empty() {
            rest = match self.closer {
                Some(closer) => self.step_in_string(rest, closer),
                None => self.step_in_code(rest),
            };
        }
        let is_continued = line.ends_with('\\');
        if self.closer.is_some_and(|it| self.ends_with_its_line(it)) && !is_continued {
            self.closer = None;
        }
    }

    fn ends_with_its_line(&self, closer: &str) -> bool {
        use Language::{CSharp, Perl, Php, Ruby, Rust, Shell};
        match closer {
            "\"" => !matches!(self.language, Rust | Shell | Php | Ruby | Perl | CSharp),
            "'" => !matches!(self.language, Shell | Php | Ruby | Perl),
            _ => false,
        }
    }

    fn step_in_string(&mut self, rest: &'a str, closer: &str) -> &'a str {
        if let Some(after) = rest.strip_prefix(closer) {
            self.closer = None;
            return after;
        }
        let is_raw =
            closer.contains(['#', ')']) || (closer == "`" && self.language == Language::Go);
        match rest.strip_prefix('\\') {
            Some(escaped) if !is_raw => after_one(escaped),
            _ => after_one(rest),
        }
    }

    fn step_in_code(&mut self, rest: &'a str) -> &'a str {
        let comments = self.language.comment_marks().line;
        if comments.iter().any(|mark| rest.starts_with(mark)) {
            return "";
        }
        if let Some(word) = self.heredoc_word(rest) {
            self.heredoc = Some(word);
            return "";
        }
        let quotes = LONG_QUOTES.into_iter().chain([("\"", "\""), ("'", "'")]);
        for (opener, closer) in quotes {
            if let Some(after) = rest.strip_prefix(opener) {
                self.closer = Some(closer);
                return after;
            }
        }
        after_one(rest)
    }

    /// The word in `<<EOF`, `<<~'TEXT'` or PHP's `<<<EOT`.
    fn heredoc_word(&self, rest: &'a str) -> Option<&'a str> {
        use Language::{Perl, Php, Ruby, Shell};
        if !matches!(self.language, Shell | Ruby | Php | Perl) {
            return None;
        }
        let after = rest.strip_prefix("<<")?;
        let after = after.strip_prefix(['<', '~', '-']).unwrap_or(after);
        let after = after.strip_prefix(['\'', '"']).unwrap_or(after);
        let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let word = after.split(|c| !is_in_word(c)).next()?;
        word.starts_with(char::is_uppercase).then_some(word)
    }
}

fn after_one(text: &str) -> &str {
    let mut characters = text.chars();
    characters.next();
    characters.as_str()
}
