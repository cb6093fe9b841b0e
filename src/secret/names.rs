//! What the name of a variable, a setting or an option says about its value.

#[rustfmt::skip]
const SECRET_ENDS: [&str; 8] = [
    "token", "secret", "password", "passwd", "passphrase", "_pass", "_pwd", "_auth",
];
/// What stands before `key` in the name of a credential.
#[rustfmt::skip]
const SECRET_KEYS: [&str; 9] = [
    "api", "secret", "access", "private", "signing", "encryption", "master", "role", "license",
];
/// These keys are made to be handed out, or only look something up.
#[rustfmt::skip]
const OPEN_KEYS: [&str; 10] = [
    "PUBLIC", "PUB_", "PUBLISHABLE", "ANON", "SITE", "CACHE", "STORAGE_KEY", "IDEMPOTENCY", "HOST",
    "GPG",
];
/// In a file of credentials, a setting with one of these anywhere in its name is taken for one.
#[rustfmt::skip]
const SUSPECT_WORDS: [&str; 17] = [
    "key", "token", "secret", "pass", "password", "passwd", "pw", "pwd", "auth", "credential",
    "credentials", "salt", "dsn", "jwt", "pat", "pin", "webhook",
];
/// A last word that says that the value only describes a credential.
#[rustfmt::skip]
const DESCRIBING_WORDS: [&str; 27] = [
    "path", "file", "dir", "name", "user", "username", "type", "mode", "provider", "enabled",
    "ttl", "expiry", "limit", "header", "domain", "algorithm", "url", "uri", "host", "port", "id",
    "in", "issuer", "audience", "endpoint", "region", "email",
];

/// Whether a variable or key of this name holds a credential, going by its last word.
pub(crate) fn is_secret_name(name: &str) -> bool {
    match without_end(name, "key") {
        Some(owner) => {
            let owner = owner.trim_end_matches(['_', '-']);
            SECRET_KEYS.iter().any(|kind| has_end(owner, kind))
        }
        None => SECRET_ENDS.iter().any(|end| has_end(name, end)),
    }
}

/// A name such as `AZURE_OPENAI_KEY`, which is a credential's if its value looks generated.
pub(super) fn is_some_key(name: &str) -> bool {
    name.ends_with("_KEY") && !is_open_key(name)
}

pub(super) fn is_open_key(name: &str) -> bool {
    OPEN_KEYS.iter().any(|word| name.contains(word))
}

/// Whether a setting in a file of credentials may be one of them.
pub(super) fn is_suspect_name(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let words: Vec<&str> = lower.split(['_', '-', '.']).collect();
    let only_describes = words.last().is_some_and(|it| DESCRIBING_WORDS.contains(it));
    let is_suspect = words.iter().any(|word| SUSPECT_WORDS.contains(word));
    is_secret_name(name) || (is_suspect && !only_describes)
}

fn has_end(name: &str, end: &str) -> bool {
    without_end(name, end).is_some()
}

/// In any letter case.
fn without_end<'a>(name: &'a str, end: &str) -> Option<&'a str> {
    let (start, found) = name.split_at_checked(name.len().checked_sub(end.len())?)?;
    found.eq_ignore_ascii_case(end).then_some(start)
}
