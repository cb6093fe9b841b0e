//! Credentials that are known by the word before them: `token=…`, `--password …`, `Bearer …`,
//! `://user:…@`.

use std::ops::Range;

use super::found::{Found, is_placeholder, is_word_byte, looks_random};
use super::issued;
use super::names::{is_secret_name, is_some_key};

/// No credential is longer, and a text with no break in it must not cost a scan for each word.
const LONGEST_VALUE: usize = 4096;
/// How far back on its line the program is looked for that gives an option its meaning.
const CONTEXT_BYTES: usize = 120;
/// `Bearer token` and `Basic usage` are prose.
const SHORTEST_AFTER_SCHEME: usize = 12;
/// A user's name in a URL is shorter than this, and a token that stands in its place is not.
const SHORTEST_TOKEN_AS_USER: usize = 16;
const SHORTEST_KEY: usize = 16;

/// Words that a password follows, each with a text that must come earlier on the line.
const PASSWORD_MARKS: [(&str, &str); 13] = [
    ("-p", " login"),
    ("-p", "sshpass"),
    ("-p", "mongo"),
    ("-p", "twine"),
    ("-t", "uv publish"),
    ("-P", "sqlcmd"),
    ("-a", "redis-cli"),
    ("--body", "secret set"),
    ("-b", "secret set"),
    ("BY", "IDENTIFIED"),
    ("PASSWORD", " USER "),
    ("password", " user "),
    ("ConvertTo-SecureString", ""),
];
/// After one of these, a setting's value follows its name with only a space between.
const SETTERS: [&str; 4] = [" set ", "setx ", "setenv ", " config "];
const QUERY_KEYS: [&str; 5] = ["key", "sig", "signature", "Signature", "X-Amz-Signature"];

/// Where a marked value stands, and what it would be.
struct Marked {
    kind: &'static str,
    span: Range<usize>,
    /// The fewest characters with which it can be real. `None` if it never is.
    shortest_real: Option<usize>,
}

/// The value that a word of `text` marks as a credential, if it does.
pub(super) fn after(text: &str, word: Range<usize>) -> Option<Found> {
    let marked = if text[word.end..].starts_with("://") {
        in_url(text, word.end + "://".len())
    } else {
        after_scheme(text, &word)
            .or_else(|| after_option(text, &word))
            .or_else(|| after_name(text, &word))
    }?;
    let value = &text[marked.span.clone()];
    // These open a variable or a blank to be filled in.
    if value.is_empty() || value.starts_with(['$', '%', '{', '<']) {
        return None;
    }
    if value.bytes().all(is_word_byte)
        && let Some(token) = issued::with_prefix(text, marked.span.clone())
    {
        return Some(token);
    }
    // Code such as `token = session.get2FA(id)` has characters that a generated value lacks.
    let is_code = value.contains([' ', '(', '[', '{', '<', '.', ':']);
    let is_long = marked.shortest_real.is_some_and(|it| value.len() >= it);
    Some(Found {
        kind: marked.kind,
        span: marked.span,
        is_issued: false,
        is_real: is_long && !is_code && looks_random(value) && !is_placeholder(value),
    })
}

fn in_url(text: &str, start: usize) -> Option<Marked> {
    let address = &text[value_at(text, start)];
    let authority = address.split('/').next()?;
    let (login, host) = authority.rsplit_once('@')?;
    let password_start = match login.find(':') {
        Some(colon) => colon + 1,
        None if login.len() >= SHORTEST_TOKEN_AS_USER && looks_random(login) => 0,
        None => return None,
    };
    let is_local =
        host.starts_with("localhost") || host.starts_with("127.0.0.1") || host.contains("example");
    // Error trackers put a key that is meant to be public where the user's name goes.
    let can_be_real = !is_local && password_start > 0;
    Some(Marked {
        kind: "a password in a URL",
        span: start + password_start..start + login.len(),
        shortest_real: can_be_real.then_some(12),
    })
}

/// `Authorization: Bearer …`
fn after_scheme(text: &str, word: &Range<usize>) -> Option<Marked> {
    let is_scheme = match &text[word.clone()] {
        "Bearer" | "bearer" | "Basic" => true,
        "token" | "Token" => text[..word.start].ends_with(": "),
        _ => false,
    };
    if !is_scheme || !text[word.end..].starts_with(' ') {
        return None;
    }
    let span = value_at(text, word.end + 1);
    (span.len() >= SHORTEST_AFTER_SCHEME).then_some(Marked {
        kind: "an access token",
        span,
        shortest_real: Some(24),
    })
}

/// `-u me:…`, `mysql -p…`, `docker login -p …`
fn after_option(text: &str, word: &Range<usize>) -> Option<Marked> {
    let option = &text[word.clone()];
    let has_value = text[word.end..].starts_with(' ');
    let is_mark = |(mark, context): &(&str, &str)| {
        *mark == option && comes_earlier(text, word.start, context)
    };
    let span = if has_value && matches!(option, "-u" | "--user") {
        let login = value_at(text, word.end + 1);
        login.start + text[login.clone()].find(':')? + 1..login.end
    } else if has_value && PASSWORD_MARKS.iter().any(is_mark) {
        value_at(text, word.end + 1)
    } else if option.starts_with("-p") && comes_earlier(text, word.start, "mysql") {
        value_at(text, word.start + "-p".len())
    } else {
        return None;
    };
    Some(Marked {
        kind: "a password",
        span,
        shortest_real: Some(16),
    })
}

/// `token=…`, `"token": "…"`, `--token …`, `config set token …`, `?key=…`
fn after_name(text: &str, word: &Range<usize>) -> Option<Marked> {
    let name = &text[word.clone()];
    let is_in_query = text[..word.start].ends_with(['?', '&']) && QUERY_KEYS.contains(&name);
    let is_secret = is_secret_name(name);
    if !is_secret && !is_in_query && !is_some_key(name) {
        return None;
    }
    let rest = &text[word.end..];
    let after_quotes = rest.trim_start_matches(['\\', '"', '\'', ']', ' ']);
    let value = if let Some(value) = after_quotes.strip_prefix(['=', ':']) {
        value.trim_start_matches(['=', '>', ' '])
    } else {
        let is_set = SETTERS.iter().any(|it| comes_earlier(text, word.start, it));
        if !(name.starts_with("--") || is_set) || after_quotes.starts_with('-') {
            return None;
        }
        rest.strip_prefix(' ')?
    };
    let span = value_at(text, text.len() - value.len());
    if !is_secret && span.len() < SHORTEST_KEY {
        return None;
    }
    Some(Marked {
        kind: "a secret value",
        span,
        // Maps and fonts are fetched with a public key in the query.
        shortest_real: (is_secret || !is_in_query).then_some(20),
    })
}

/// The value that starts at `at`, less its quotes.
fn value_at(text: &str, at: usize) -> Range<usize> {
    let rest = &text[at..];
    let (opening, ends): (usize, fn(char) -> bool) = if rest.starts_with("\\\"") {
        (2, |c| matches!(c, '\\' | '"' | '\n'))
    } else if rest.starts_with('"') {
        (1, |c| matches!(c, '"' | '\n'))
    } else if rest.starts_with('\'') {
        (1, |c| matches!(c, '\'' | '\n'))
    } else {
        (0, |c| c.is_whitespace() || "\"'`,;&)\\".contains(c))
    };
    let characters = rest[opening..].chars().take(LONGEST_VALUE);
    let length: usize = characters
        .take_while(|c| !ends(*c))
        .map(char::len_utf8)
        .sum();
    at + opening..at + opening + length
}

/// Whether `context` stands shortly before `at`, on the same line.
fn comes_earlier(text: &str, at: usize, context: &str) -> bool {
    let before = &text.as_bytes()[at.saturating_sub(CONTEXT_BYTES)..at];
    let line_start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
    memchr::memmem::find(&before[line_start..], context.as_bytes()).is_some()
}
