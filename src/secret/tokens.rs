//! Credentials in text: by an issuer's prefix, by the name that they are given, or by their place
//! in a URL.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Found {
    /// What it is, for a message: "a GitHub token".
    pub kind: &'static str,
    pub span: Range<usize>,
    /// It looks issued or generated, not like an example or a development password.
    real: bool,
}

/// A prefix, the fewest characters after it, and whose it is.
const ISSUERS: &[(&str, usize, &str)] = &[
    ("ghp_", 30, "a GitHub token"),
    ("gho_", 30, "a GitHub token"),
    ("ghu_", 30, "a GitHub token"),
    ("ghs_", 30, "a GitHub token"),
    ("ghr_", 30, "a GitHub token"),
    ("github_pat_", 40, "a GitHub token"),
    ("glpat-", 20, "a GitLab token"),
    ("sk-ant-", 30, "an Anthropic key"),
    ("sk-", 32, "an API key"),
    ("sk_live_", 20, "a Stripe key"),
    ("rk_live_", 20, "a Stripe key"),
    ("whsec_", 24, "a webhook secret"),
    ("xoxb-", 20, "a Slack token"),
    ("xoxp-", 20, "a Slack token"),
    ("xapp-", 20, "a Slack token"),
    ("AKIA", 16, "an AWS access key"),
    ("ASIA", 16, "an AWS access key"),
    ("AIza", 35, "a Google API key"),
    ("GOCSPX-", 24, "a Google client secret"),
    ("npm_", 36, "an npm token"),
    ("pypi-", 50, "a PyPI token"),
    ("hf_", 34, "a Hugging Face token"),
    ("gsk_", 40, "a Groq key"),
    ("dop_v1_", 60, "a DigitalOcean token"),
    ("shpat_", 32, "a Shopify token"),
    ("dckr_pat_", 24, "a Docker token"),
    ("lin_api_", 36, "a Linear key"),
    ("sbp_", 40, "a Supabase token"),
];

const PLACEHOLDERS: &[&str] = &[
    "example",
    "sample",
    "placeholder",
    "your",
    "xxxx",
    "dummy",
    "fake",
    "test",
    "changeme",
    "redacted",
    "secret",
    "abcdef",
    "123456",
    "000000",
    "insecure",
];

/// The real-looking credentials in `text`.
pub(crate) fn find(text: &str) -> Vec<Found> {
    let mut found = candidates(text);
    found.retain(|found| found.real);
    found
}

/// Whether a variable or key of this name holds a credential, going by its last word.
pub(crate) fn is_secret_name(name: &str) -> bool {
    let ends_with = |name: &str, end: &str| {
        name.len() >= end.len()
            && name.as_bytes()[name.len() - end.len()..].eq_ignore_ascii_case(end.as_bytes())
    };
    if ends_with(name, "key") {
        let owner = name[..name.len() - 3].trim_end_matches(['_', '-']);
        return [
            "api",
            "secret",
            "access",
            "private",
            "signing",
            "encryption",
            "master",
            "role",
            "license",
        ]
        .iter()
        .any(|kind| ends_with(owner, kind));
    }
    [
        "token",
        "secret",
        "password",
        "passwd",
        "passphrase",
        "_pass",
        "_pwd",
        "_auth",
    ]
    .iter()
    .any(|end| ends_with(name, end))
}

/// Letters and digits mixed as no word, name or counter is.
pub(super) fn looks_random(value: &str) -> bool {
    let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let mixed: Vec<u8> = value.bytes().filter(u8::is_ascii_alphanumeric).collect();
    let changes = mixed
        .windows(2)
        .filter(|pair| class(pair[0]) != class(pair[1]))
        .count();
    let distinct = mixed
        .iter()
        .fold(0_u128, |seen, byte| seen | 1 << byte)
        .count_ones();
    mixed.len() >= 12
        && distinct >= 10
        && changes * 10 >= mixed.len() * 3
        && mixed.iter().any(u8::is_ascii_digit)
}

fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    PLACEHOLDERS.iter().any(|word| lower.contains(word))
}

fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// Everything that may be a credential, real-looking or not.
pub(super) fn candidates(text: &str) -> Vec<Found> {
    let bytes = text.as_bytes();
    let mut found = Vec::new();
    let mut at = 0;
    while at < bytes.len() {
        let end = at
            + bytes[at..]
                .iter()
                .take_while(|byte| is_token_byte(**byte))
                .count();
        if end == at {
            at += 1;
            continue;
        }
        let word = &text[at..end];
        let one = issued(word, at)
            .or_else(|| private_key(text, at))
            .or_else(|| introduced(text, at, end));
        at = one
            .as_ref()
            .filter(|one| one.real)
            .map_or(end, |one| one.span.end.max(end));
        found.extend(one);
    }
    found
}

fn issued(word: &str, at: usize) -> Option<Found> {
    if word.len() < 20 {
        return None;
    }
    let (prefix, _, kind) = ISSUERS.iter().find(|(prefix, least, _)| {
        word.starts_with(prefix) && word.len() >= prefix.len() + least
    })?;
    let body = &word[prefix.len()..];
    let varied = body
        .bytes()
        .fold(0_u128, |seen, byte| seen | 1 << byte)
        .count_ones()
        >= 10;
    let has = |class: fn(&u8) -> bool| body.as_bytes().iter().any(class);
    let generated = match *prefix {
        "AKIA" | "ASIA" => {
            body.len() == 16 && !has(u8::is_ascii_lowercase) && !body.contains(['_', '-'])
        }
        _ => {
            looks_random(body)
                || (has(u8::is_ascii_uppercase)
                    && has(u8::is_ascii_lowercase)
                    && !body.contains('_'))
        }
    };
    Some(Found {
        kind,
        span: at..at + word.len(),
        real: varied && generated && !is_placeholder(body),
    })
}

fn private_key(text: &str, at: usize) -> Option<Found> {
    let rest = text[at..].strip_prefix("-----BEGIN ")?;
    let label = rest
        .bytes()
        .take(40)
        .take_while(|byte| byte.is_ascii_uppercase() || *byte == b' ')
        .count();
    if !rest[..label].contains("PRIVATE KEY") {
        return None;
    }
    let body = rest[label..].strip_prefix("-----")?;
    let length = body.find("-----").unwrap_or(body.len());
    let start = text.len() - body.len();
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || c == '+' || c == '/';
    let real = body[..length]
        .split(|c| !is_base64(c))
        .any(|run| run.len() >= 40 && looks_random(run));
    Some(Found {
        kind: "a private key",
        span: start..start + length,
        real,
    })
}

/// A value that the word before it marks: `token=…`, `--password …`, `Bearer …`, `://user:…@`.
fn introduced(text: &str, at: usize, end: usize) -> Option<Found> {
    const LONGEST: usize = 4096;
    let word = &text[at..end];
    let rest = &text[end..];
    let value_in = |rest: &str, quote: Option<char>| {
        let ends = |c: char| {
            quote.map_or(c.is_whitespace() || "\"'`,;&)\\".contains(c), |quote| {
                c == quote || c == '\n'
            })
        };
        let length = rest
            .chars()
            .take(LONGEST)
            .take_while(|c| !ends(*c))
            .map(char::len_utf8)
            .sum::<usize>();
        text.len() - rest.len()..text.len() - rest.len() + length
    };
    let (kind, span, least) = if let Some(address) = rest.strip_prefix("://") {
        let authority = &text[value_in(address, None)];
        let (user, host) = authority.split('/').next()?.rsplit_once('@')?;
        let local = ["localhost", "127.0.0.1"]
            .iter()
            .any(|name| host.starts_with(name))
            || host.contains("example");
        (
            "a password in a URL",
            end + 4 + user.find(':')?..end + 3 + user.len(),
            if local { usize::MAX } else { 12 },
        )
    } else if matches!(word, "Bearer" | "bearer" | "Basic")
        || (word == "token" && text[..at].ends_with(": "))
    {
        let span = value_in(rest.strip_prefix(' ')?, None);
        (
            "an access token",
            Some(span).filter(|span| span.len() >= 12)?,
            24,
        )
    } else if matches!(word, "-u" | "--user") {
        let login = value_in(
            rest.strip_prefix(' ')?.trim_start_matches(['"', '\'']),
            None,
        );
        (
            "a password",
            login.start + text[login.clone()].find(':')? + 1..login.end,
            16,
        )
    } else if word.len() > 2
        && word.starts_with("-p")
        && text.as_bytes()[at.saturating_sub(80)..at]
            .windows(5)
            .any(|w| w == b"mysql")
    {
        ("a password", value_in(&text[at + 2..], None), 16)
    } else if is_secret_name(word) {
        let value = rest.trim_start_matches(['"', '\'', ']', ' ']);
        let value = match value.strip_prefix(['=', ':']) {
            Some(value) => value.trim_start_matches(['=', '>', ' ']),
            None if word.starts_with("--") && !value.starts_with('-') => rest.strip_prefix(' ')?,
            None => return None,
        };
        let quote = value.chars().next().filter(|c| matches!(c, '"' | '\''));
        (
            "a secret value",
            value_in(&value[usize::from(quote.is_some())..], quote),
            20,
        )
    } else {
        return None;
    };
    let value = &text[span.clone()];
    if value.is_empty() || value.starts_with(['$', '%', '{', '<']) {
        return None;
    }
    if let Some(inner) = issued(value, span.start).filter(|_| value.bytes().all(is_token_byte)) {
        return Some(inner);
    }
    // Code such as `token = session.get2FA(id)` has characters that a generated value lacks.
    let is_value = !value.contains([' ', '(', '[', '{', '<', '.', ':']);
    Some(Found {
        kind,
        span,
        real: value.len() >= least && is_value && looks_random(value) && !is_placeholder(value),
    })
}
