//! Tokens here are put together from pieces, so that no scanner takes this file for a leak.

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::Config;

use super::*;

const RANDOM: &str = "u8Kd3Wq0Zr5Tn2Bx7Mv4Hc9Lf1Gy6Ps3Ja8E";

#[test]
fn real_looking_credentials_are_found() {
    for (text, kind) in [
        (format!("x = 'ghp_{RANDOM}'"), "a GitHub token"),
        (format!("TOKEN=\"ghp_{RANDOM}\""), "a GitHub token"),
        (format!("key: sk-ant-api03-{RANDOM}"), "an Anthropic key"),
        (format!("AKIA{}", "Q3ZT7KD2WM5RB4XN"), "an AWS access key"),
        (format!("\"clientSecret\": \"{RANDOM}\","), "a secret value"),
        (
            format!("postgres://app:{RANDOM}@db.internal/app"),
            "a password in a URL",
        ),
        (
            format!("-----BEGIN RSA PRIVATE KEY-----\n{RANDOM}{RANDOM}\n"),
            "a private key",
        ),
    ] {
        assert_eq!(
            find(&text)
                .iter()
                .map(|found| found.kind)
                .collect::<Vec<_>>(),
            [kind],
            "{text}"
        );
        assert!(!redact(&text).contains(RANDOM), "{text}");
    }
}

#[test]
fn examples_and_code_are_not_credentials() {
    for text in [
        &format!("ghp_{}", "x".repeat(36)),
        &format!("AKIA{}", "IOSFODNN7EXAMPLE"),
        "API_KEY=your-api-key-goes-here-1234",
        "token = os.environ[\"GITHUB_TOKEN\"]",
        "const accessToken = await fetchOAuth2AccessTokenForUser(id)",
        "password: correctHorseBatteryStaple",
        "postgres://postgres:postgres@localhost:5432/app",
        "class=\"sk-fading-circle-with-a-very-long-modifier-name\"",
        "npm_config_registry_for_the_private_scope_of_packages",
        "if line == \"-----BEGIN PRIVATE KEY-----\" {",
        &format!("integrity sha512-{RANDOM}"),
    ] {
        assert_eq!(find(text), [], "{text}");
    }
}

#[test]
fn redaction_hides_weak_passwords_too() {
    for (text, expected) in [
        ("PGPASSWORD=hunter2 psql", "PGPASSWORD=[redacted] psql"),
        (
            "login --password 'a b' -v",
            "login --password '[redacted]' -v",
        ),
        (
            "git clone https://me:pw@host/a",
            "git clone https://me:[redacted]@host/a",
        ),
        (
            "curl -u me:pw -H 'Authorization: Bearer abcdefghijklm'",
            "curl -u me:[redacted] -H 'Authorization: Bearer [redacted]'",
        ),
        (
            "mysql -uroot -phunter2 shop",
            "mysql -uroot -p[redacted] shop",
        ),
        (
            "TOKEN=$OTHER make; mkdir -p token",
            "TOKEN=$OTHER make; mkdir -p token",
        ),
    ] {
        assert_eq!(redact(text), expected);
    }
}

#[test]
fn files_are_known_by_name() {
    for path in [
        ".env",
        "a/.env.local",
        "prod.env",
        "/h/.ssh/deploy",
        "C:\\u\\.aws\\credentials",
        "tls.key",
        ".npmrc",
    ] {
        assert!(is_credential_path(Path::new(path)), "{path}");
    }
    for path in [
        ".env.example",
        "env.ts",
        "vite-env.d.ts",
        "/h/.ssh/id_rsa.pub",
        "/h/.ssh/config",
        "secrets.py",
        "key.rs",
    ] {
        assert!(!is_credential_path(Path::new(path)), "{path}");
    }
}

#[test]
fn key_names_come_without_values() {
    let text = format!(
        "\u{feff}A=1\r\nexport B_2='x'\n# C=3\nD=\nE=\"-----BEGIN \
         KEY\nab=cd\n-----END\"\n{RANDOM}=x\n"
    );
    assert_eq!(key_names(&text), ["A", "B_2"]);
}

const FRAGMENTS: &[&str] = &[
    "token",
    "=",
    ":",
    "://",
    "@",
    " ",
    "'",
    "\"",
    "한",
    "-u",
    "-p",
    "mysql",
    "Bearer",
    "-----BEGIN PRIVATE KEY",
    "-----",
    "a",
];

proptest! {
    #![proptest_config(Config { cases: 2000, ..crate::base::seeded() })]

    #[test]
    fn a_token_is_redacted_whatever_is_around_it(pieces in prop::collection::vec(prop::sample::select(FRAGMENTS), 0..16)) {
        let text = format!("{0} ghp_{RANDOM} {0}", pieces.concat());
        prop_assert!(!redact(&text).contains(RANDOM));
    }
}
