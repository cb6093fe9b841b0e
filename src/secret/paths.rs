//! Files that are known by their name to hold credentials.

use std::path::Path;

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
const ENDINGS: &[&str] = &[
    "/.aws/credentials",
    "/.docker/config.json",
    "/.kube/config",
    "/gh/hosts.yml",
    "/.cargo/credentials",
    "/.gem/credentials",
    "/.codex/auth.json",
    "/.gemini/oauth_creds.json",
    "/credentials.tfrc.json",
    "/etc/shadow",
    "/.azure/accesstokens.json",
    "/gcloud/credentials.db",
    "/proc/self/environ",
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

pub(crate) fn holds(path: &Path) -> Holds {
    let path = format!(
        "/{}",
        path.to_string_lossy()
            .to_ascii_lowercase()
            .replace('\\', "/")
    );
    let (folder, name) = path.rsplit_once('/').unwrap_or_default();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    if name
        .split(['.', '-', '_'])
        .any(|word| EXAMPLES.contains(&word))
        || NOT_DATA.contains(&extension)
    {
        return Holds::Nothing;
    }
    let is_env = extension == "env"
        || name.starts_with(".env.")
        || name.starts_with(".env-")
        || name.starts_with(".env_");
    let is_ssh_key = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"]
        .iter()
        .any(|start| name.starts_with(start))
        || (folder.ends_with("/.ssh")
            && ![
                "config",
                "known_hosts",
                "authorized_keys",
                "allowed_signers",
            ]
            .iter()
            .any(|open| name.starts_with(open)));
    let is_key = matches!(extension, "pem" | "key");
    let is_private_key =
        is_key && !name.contains("public") && (name.contains("key") || name.contains("priv"));
    let is_account = extension == "json"
        && [
            "service-account",
            "service_account",
            "serviceaccount",
            "client_secret",
        ]
        .iter()
        .any(|part| name.contains(part));
    if is_env
        || is_ssh_key
        || is_private_key
        || is_account
        || NAMES.contains(&name)
        || ENDINGS.iter().any(|end| path.ends_with(end))
    {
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

/// Whether a file of this name may hold credentials, and so must not be copied or shown unread.
pub(crate) fn is_credential_path(path: &Path) -> bool {
    holds(path) != Holds::Nothing
}
