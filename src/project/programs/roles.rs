//! Kinds of program that the guards ask about. To cover another program, add it to a list.

use super::sign::{Sign, sign};
use crate::shell::Call;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Downloads,
    /// It sends a file or its input to another machine.
    Sends,
    /// It prints the files that it is given, or its input.
    Prints,
    /// The same, but its first operand is a pattern or a program.
    Searches,
    /// It prints its arguments.
    Echoes,
    /// It passes on some of the lines that it is given, or a part of each.
    FiltersLines,
    RunsSql,
    /// A client of a store that has commands of its own.
    RunsStoreCommands,
    ManagesGitHooks,
    ManagesPackages,
    /// Its first word says what it does, and the same word later on is only data.
    TakesSubcommand,
    /// Many unrelated processes go by its name: the editor's, other agents', and this agent's own.
    SharedByProcesses,
}

#[rustfmt::skip]
const CREDENTIAL_PRINTERS: &[Sign] = &[
    sign("gh", "auth token"),
    sign("gh glab", "auth status").with("-t --show-token"),
    sign("gcloud", "auth print-access-token|print-identity-token"),
    sign("gcloud", "auth application-default print-access-token"),
    sign("gcloud", "secrets versions access"),
    sign("az", "account get-access-token"),
    sign("az", "keyvault secret show"),
    sign("aws", "configure get aws_secret_access_key|aws_session_token"),
    sign("aws", "configure export-credentials"),
    sign("aws", "secretsmanager get-secret-value"),
    sign("aws", "ecr get-login-password"),
    sign("heroku", "auth:token"),
    sign("fly flyctl", "auth token"),
    sign("op", "read").without("-o --out-file"),
    sign("security", "find-generic-password|find-internet-password").with("-w -g"),
    sign("kubectl oc", "config view").with("--raw"),
];

impl Role {
    pub(crate) fn fits(self, call: &Call) -> bool {
        call.is(self.programs())
    }

    /// Separated by spaces.
    pub(crate) fn programs(self) -> &'static str {
        match self {
            Self::Downloads => "curl wget fetch http xh invoke-webrequest invoke-restmethod",
            Self::Sends => "curl wget nc ncat http invoke-webrequest invoke-restmethod scp",
            Self::Prints => {
                "cat tac less more head tail bat batcat nl od xxd hexdump strings base64 cut sort \
                 uniq rev paste column fold tr tee diff sdiff comm envsubst iconv dd type \
                 get-content format-hex import-csv select-object where-object sort-object \
                 out-string out-host format-list format-table convertfrom-json \
                 convertfrom-stringdata"
            }
            Self::Searches => "grep egrep fgrep rg ag ack sed awk gawk jq yq findstr select-string",
            Self::Echoes => "echo printf write-output write-host",
            Self::FiltersLines => {
                "grep egrep rg sed sort head tail uniq tr cut awk cat tee echo sort-object \
                 select-object where-object select-string"
            }
            Self::RunsSql => {
                "psql pgcli mysql mariadb mycli sqlite3 sqlite litecli duckdb sqlcmd invoke-sqlcmd \
                 sqlplus usql clickhouse-client clickhouse cockroach cqlsh snowsql bq turso \
                 wrangler prisma"
            }
            Self::RunsStoreCommands => "mongo mongosh redis-cli valkey-cli",
            Self::ManagesGitHooks => "pre-commit pre_commit prek lefthook husky hk",
            Self::ManagesPackages => {
                "cargo brew npm pnpm yarn bun pip pip3 pipx uv winget scoop choco apt apt-get mise"
            }
            Self::TakesSubcommand => "git gh npm pnpm yarn bun cargo go",
            Self::SharedByProcesses => {
                "node python python3 java electron code cursor claude codex gemini copilot sh bash \
                 zsh pwsh powershell cmd tmux"
            }
        }
    }
}

/// Whether a call prints a credential that its tool keeps.
pub(crate) fn prints_credential(call: &Call) -> bool {
    CREDENTIAL_PRINTERS.iter().any(|sign| sign.shows_in(call))
}
