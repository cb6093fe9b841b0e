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
fn no_command_keeps_its_credential() {
    for command in [
        "export AZURE_OPENAI_KEY=@",
        "SUPABASE_KEY=eyJhbGciOiJIUzI1NiJ9.eyJyb2xlIjoiYSJ9.@ node a",
        "aws configure set aws_secret_access_key @",
        "setx MAIL_TOKEN \"@\"",
        "docker login -u me -p @",
        "sshpass -p '@' ssh box",
        "redis-cli -a @ ping",
        "curl 'https://api.invalid/v1?key=@'",
        r#"curl -d "{\"password\":\"@\"}" https://api.invalid"#,
        "gh secret set API_TOKEN --body @",
        "mysql -e \"CREATE USER a IDENTIFIED BY '@'\"",
        "ConvertTo-SecureString '@' -AsPlainText",
    ] {
        for value in [RANDOM, "correcthorsebatterystaple"] {
            let command = command.replace('@', value);
            assert!(!redact_command(&command).contains(value), "{command}");
        }
    }
    for command in [
        format!("git clone https://{RANDOM}@dev.invalid/r"),
        format!("./deploy {RANDOM}"),
    ] {
        assert!(!redact_command(&command).contains(RANDOM), "{command}");
    }
}

#[test]
fn an_ordinary_command_stays_readable() {
    for command in [
        "git show 4f2c9ab07d13e6a85b90c7f4e21d3a6b58c09e7f",
        "go test -run TestParseV2HeadersWithUTF8 ./...",
        "mkdir -p a && docker run -p 80:80 web",
        "SORT_KEY=name git clone ssh://git@dev.invalid/r",
        "cat logs/0b9e7c1a-52fd-4e8b-a3c6-71d04f9e2b58.json",
    ] {
        assert_eq!(redact_command(command), command);
    }
}

#[test]
fn a_message_keeps_its_code_and_loses_its_tokens() {
    let message = format!("token = next(); other = 'ghp_{RANDOM}'");
    assert_eq!(
        redact_real(&message),
        "token = next(); other = '[redacted]'"
    );
}

#[test]
fn a_line_of_a_credential_file_is_secret_unless_it_is_plainly_a_setting() {
    for (line, secret) in [
        ("PORT=4100", None),
        ("MODEL=claude-3-5-haiku-20241022", None),
        ("AUTH_ENABLED=true", None),
        ("AUTH_URL=http://localhost:3000", None),
        ("KEY_PATH=certs/dev.pem", None),
        ("API_TOKEN=", None),
        ("# Mail settings", None),
        ("[default]", None),
        ("DB_PW='hunter2'\r", Some("hunter2")),
        ("# OLD_TOKEN=hunter2", Some("hunter2")),
        ("DATABASE_URL=postgres://app:hunter2@db/a", Some("hunter2")),
        (&format!("HOOK=https://chat.invalid/{RANDOM}"), Some(RANDOM)),
        ("db:5432:shop:app:hunter2", Some("5432:shop:app:hunter2")),
        ("password hunter2", Some("password hunter2")),
    ] {
        assert_eq!(secret_value(line), secret, "{line}");
    }
}

#[test]
fn a_variable_is_secret_by_its_name_or_its_value() {
    let url = format!("postgres://app:{RANDOM}@db.internal/app");
    for (name, value, is_secret) in [
        ("DB_PASSWORD", "hunter2", true),
        ("OPENAI_KEY", RANDOM, true),
        ("DATABASE_URL", &url, true),
        ("GPG_KEY", RANDOM, false),
        ("SORT_KEY", "name", false),
        ("USE_AUTH", "true", false),
        ("SSH_PRIVATE_KEY", "/home/dev/.ssh/deploy", false),
    ] {
        assert_eq!(is_secret_variable(name, value), is_secret, "{name}");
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
        "/tmp/shop.env.bak",
        "credentials.json.old",
        "/proc/12/environ",
        "/state/projects/a/history/credentials/0f3a",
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
        "A=1\r\nexport B_2='x'\n# C=3\nD=\nE=\"-----BEGIN \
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
    " set ",
    "\\",
    "eyJ.eyJ",
    "Bearer",
    "-----BEGIN PRIVATE KEY",
    "-----",
    "a",
];

proptest! {
    #![proptest_config(Config { cases: 2000, ..crate::base::seeded() })]

    #[test]
    fn a_token_is_redacted_whatever_is_around_it(
        pieces in prop::collection::vec(prop::sample::select(FRAGMENTS), 0..16),
    ) {
        let text = format!("{0} ghp_{RANDOM} {0}", pieces.concat());
        prop_assert!(!redact(&text).contains(RANDOM));
        prop_assert!(secret_value(&text).is_some());
    }
}
