//! Credentials that are known by their own form: an issuer's prefix, a key's armour, a signed token.

use std::ops::Range;

use super::found::{Found, is_placeholder, is_varied, is_word_byte, looks_random};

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

/// No issuer's token is shorter, so shorter words skip the table.
const SHORTEST_TOKEN: usize = 20;
const AWS_KEY_BODY: usize = 16;
/// A line of a real key's base64 is longer than this, and that of an elided example is not.
const SHORTEST_KEY_LINE: usize = 40;
/// The longest label is `ENCRYPTED PRIVATE KEY`.
const LONGEST_LABEL: usize = 40;
/// `{"` in base64.
const JSON_START: &str = "eyJ";

/// The credential that starts with a word of `text`, if one does.
pub(super) fn starting_at(text: &str, word: Range<usize>) -> Option<Found> {
    with_prefix(text, word.clone())
        .or_else(|| private_key(text, word.start))
        .or_else(|| web_token(text, word))
}

pub(super) fn with_prefix(text: &str, span: Range<usize>) -> Option<Found> {
    let word = &text[span.clone()];
    if word.len() < SHORTEST_TOKEN {
        return None;
    }
    let (prefix, _, kind) = ISSUERS.iter().find(|(prefix, least, _)| {
        word.starts_with(prefix) && word.len() >= prefix.len() + least
    })?;
    let body = &word[prefix.len()..];
    Some(Found {
        kind,
        span,
        is_issued: true,
        is_real: is_varied(body) && is_generated(prefix, body) && !is_placeholder(body),
    })
}

fn is_generated(prefix: &str, body: &str) -> bool {
    let has_small_letters = body.bytes().any(|byte| byte.is_ascii_lowercase());
    if matches!(prefix, "AKIA" | "ASIA") {
        return body.len() == AWS_KEY_BODY && !has_small_letters && !body.contains(['_', '-']);
    }
    let has_capitals = body.bytes().any(|byte| byte.is_ascii_uppercase());
    looks_random(body) || (has_capitals && has_small_letters && !body.contains('_'))
}

fn private_key(text: &str, at: usize) -> Option<Found> {
    let rest = text[at..].strip_prefix("-----BEGIN ")?;
    let label_length = rest
        .bytes()
        .take(LONGEST_LABEL)
        .take_while(|byte| byte.is_ascii_uppercase() || *byte == b' ')
        .count();
    let (label, rest) = rest.split_at(label_length);
    if !label.contains("PRIVATE KEY") {
        return None;
    }
    let rest = rest.strip_prefix("-----")?;
    let start = text.len() - rest.len();
    let body = rest.split_once("-----").map_or(rest, |(body, _)| body);
    let mut lines = body.split(|c: char| !c.is_ascii_alphanumeric() && c != '+' && c != '/');
    Some(Found {
        kind: "a private key",
        span: start..start + body.len(),
        is_issued: true,
        is_real: lines.any(|line| line.len() >= SHORTEST_KEY_LINE && looks_random(line)),
    })
}

/// Tests and public keys are full of these, so one is hidden but never counts as real.
fn web_token(text: &str, word: Range<usize>) -> Option<Found> {
    let has_claims = text[word.end..]
        .strip_prefix('.')
        .is_some_and(|rest| rest.starts_with(JSON_START));
    if !has_claims || !text[word.start..].starts_with(JSON_START) {
        return None;
    }
    let length = text[word.start..]
        .bytes()
        .take_while(|byte| is_word_byte(*byte) || *byte == b'.')
        .count();
    Some(Found {
        kind: "a signed token",
        span: word.start..word.start + length,
        is_issued: true,
        is_real: false,
    })
}
