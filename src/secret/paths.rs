//! Files that are known by their name to hold credentials.

use std::path::Path;

use crate::hosts;

/// How much a file's name says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holds {
    /// Files of this name exist to keep credentials.
    Credentials,
    /// Often plain settings, or a public certificate: only the content can tell.
    Perhaps,
    Nothing,
}

const NAMES: &[&str] = &[
    ".netrc",
    "_netrc",
    ".pgpass",
    ".git-credentials",
    ".pypirc",
    ".my.cnf",
    ".vault-token",
    ".htpasswd",
    ".dev.vars",
    ".credentials.json",
    "credentials.json",
    "credentials.toml",
    "application_default_credentials.json",
    "master.key",
    "secrets.json",
    "secrets.yml",
    "secrets.yaml",
    "secrets.toml",
    ".secrets",
    "kubeconfig",
];
const PATH_ENDS: &[&str] = &[
    "/.aws/credentials",
    "/.docker/config.json",
    "/.kube/config",
    "/gh/hosts.yml",
    "/.cargo/credentials",
    "/.gem/credentials",
    "/credentials.tfrc.json",
    "/etc/shadow",
    "/.azure/accesstokens.json",
    "/gcloud/credentials.db",
    "/.config/hub",
    "/.composer/auth.json",
    "/huggingface/token",
    ".p12",
    ".pfx",
    ".jks",
    ".ppk",
];
/// A word in a file's name that says it has no real values.
const EXAMPLES: &[&str] = &[
    "example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema", "pub",
];
/// `.env.ts` is code about the environment.
const NOT_DATA: &[&str] = &[
    "js", "mjs", "cjs", "ts", "py", "rs", "go", "rb", "md", "enc", "gpg", "age", "vault",
];

const ENV_STARTS: &[&str] = &[".env.", ".env-", ".env_"];
/// What people add to a file's name when they set a copy of it aside.
const BACKUP_ENDS: &[&str] = &[".bak", ".backup", ".old", ".orig", ".save", "~"];
/// Where hookd's state has the copies that `hookd undo` restores credential files from.
const COPIES_FOLDER: &str = "/history/credentials";
const SSH_KEY_STARTS: &[&str] = &["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
/// All else in `.ssh` is taken for a private key.
const OPEN_SSH_FILES: &[&str] = &[
    "config",
    "known_hosts",
    "authorized_keys",
    "allowed_signers",
];
const ACCOUNT_WORDS: &[&str] = &[
    "service-account",
    "service_account",
    "serviceaccount",
    "client_secret",
];

pub(crate) fn holds(path: &Path) -> Holds {
    let path = format!(
        "/{}",
        path.to_string_lossy()
            .to_ascii_lowercase()
            .replace('\\', "/")
    );
    let path = BACKUP_ENDS
        .iter()
        .find_map(|end| path.strip_suffix(end))
        .unwrap_or(&path);
    let (folder, name) = path.rsplit_once('/').unwrap_or_default();
    let is_saved_copy = folder.ends_with(COPIES_FOLDER) && !name.contains('.');
    if is_saved_copy || (folder.contains("/proc/") && name == "environ") {
        return Holds::Credentials;
    }
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_example = name
        .split(['.', '-', '_'])
        .any(|word| EXAMPLES.contains(&word));
    if is_example || NOT_DATA.contains(&extension) {
        return Holds::Nothing;
    }
    let is_env = extension == "env" || starts_with_any(name, ENV_STARTS);
    let is_ssh_key = starts_with_any(name, SSH_KEY_STARTS)
        || (folder.ends_with("/.ssh") && !starts_with_any(name, OPEN_SSH_FILES));
    let is_key = matches!(extension, "pem" | "key");
    let is_private_key =
        is_key && !name.contains("public") && (name.contains("key") || name.contains("priv"));
    let is_account = extension == "json" && ACCOUNT_WORDS.iter().any(|word| name.contains(word));
    let is_listed = NAMES.contains(&name)
        || PATH_ENDS.iter().any(|end| path.ends_with(end))
        || hosts::is_login_file(path);
    if is_env || is_ssh_key || is_private_key || is_account || is_listed {
        Holds::Credentials
    } else if is_key
        || matches!(extension, "npmrc" | "envrc" | "tfvars" | "tfstate")
        || name == ".yarnrc.yml"
    {
        Holds::Perhaps
    } else {
        Holds::Nothing
    }
}

fn starts_with_any(name: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| name.starts_with(start))
}

/// Whether a file of this name may hold credentials, and so must not be copied or shown unread.
pub(crate) fn is_credential_path(path: &Path) -> bool {
    holds(path) != Holds::Nothing
}
