//! Commands against a repository with real files. Every command here is data: none is run.

use proptest::prelude::*;
use proptest::test_runner::Config;

use super::exposure::Line;
use super::pattern::Syntax;
use super::sed::SedScript;
use crate::base::files;
use crate::check::{self, HookRunner, ShellCall, Subject};
use crate::event::Dialect;
use crate::git::Git;
use crate::outcome::Outcome;
use crate::policy::{Policy, Sources, Trust};
use crate::project::{self, Project};

const RANDOM: &str = "u8Kd3Wq0Zr5Tn2Bx7Mv4Hc9Lf1Gy6Ps3Ja8E";

struct Repository {
    _folder: tempfile::TempDir,
    project: Project,
}

impl Repository {
    /// With an ignored `.env`, a copy of it, and another deeper down.
    fn new() -> Self {
        let settings = format!(
            "PORT=4100\r\nQUIET=false\r\nMAIL_TOKEN={RANDOM}\r\n\
             DATABASE_URL=postgres://app:hunter2@db/shop\r\n"
        );
        let (folder, project) = project::scratch(&[
            (".gitignore", ".env\nout\n"),
            (".env", &settings),
            ("out/before.txt", &settings),
            (
                "out/tool.json",
                &format!("{{\n\"a\": 1,\n\"b\": \"ghp_{RANDOM}\"\n}}"),
            ),
            ("apps/web/.env", "SESSION_SECRET=hunter2\n"),
            ("src/a.py", "PORT = 1\n"),
        ]);
        Git::new(&project.root).run(["init", "-q"]).unwrap();
        Self {
            _folder: folder,
            project: Project::of_folder(&project.root),
        }
    }

    fn write(&self, name: &str, text: &str) {
        files::write_private(&self.project.path(name), text).unwrap();
    }

    /// The rule that a command breaks, or nothing if it passes.
    fn rule_broken(&self, command: &str, dialect: Dialect) -> String {
        let policy = Policy::load_from(Sources::default(), Trust::given());
        let call = ShellCall::new(command, dialect, &self.project.root);
        let runner = HookRunner::typed(&self.project, &policy);
        let hook = policy.hook("secrets").unwrap();
        let outcomes = check::run(hook, Subject::Command(&call), &runner).outcomes;
        match outcomes.gravest() {
            Outcome::Pass(_) => String::new(),
            Outcome::Fail(failure) => {
                assert!(!format!("{failure:?}").contains(RANDOM), "{failure:?}");
                failure.findings[0].rule.clone()
            }
            other => format!("{other:?}"),
        }
    }

    #[track_caller]
    fn expects(&self, rule: &str, commands: &[&str]) {
        let mut wrong = Vec::new();
        for command in commands {
            let dialect = match command.strip_prefix("PS> ") {
                Some(_) => Dialect::PowerShell,
                None => Dialect::Posix,
            };
            let broken = self.rule_broken(command.trim_start_matches("PS> "), dialect);
            if broken != rule {
                wrong.push(format!("{command}: {broken:?}"));
            }
        }
        assert!(wrong.is_empty(), "expected {rule:?} for {wrong:#?}");
    }
}

#[test]
fn a_search_that_shows_no_secret_passes() {
    Repository::new().expects(
        "",
        &[
            "grep '^PORT=' .env",
            r"grep -n 'PORT\|QUIET' .env | head -3",
            "cat .env | grep -iE 'port|quiet' | cut -d= -f2 | tr -d '\"'",
            "grep -v -e TOKEN -e URL .env",
            "grep -A1 PORT .env",
            "grep ABSENT_KEY .env || echo unset",
            "rg -w PORT .env",
            "head -2 .env",
            "sed -n '1,2p' .env",
            "sed -n 's/^PORT=//p' .env",
            "sed -E 's/(TOKEN=).+/\\1***/; s#://[^@]*@#://***@#' .env",
            "awk -F= '/^PORT=/ {print $2}' .env",
            "grep TOKEN .env | cut -c1-18",
            "grep DATABASE_URL .env | cut -d@ -f2",
            "grep -o '^[A-Z_]*' .env",
            "echo \"port $(grep PORT .env)\"",
            "grep -rn PORT .",
            "grep -rn SECRET --include='*.py' .",
            "grep -rn SECRET --exclude-dir=apps .",
            "rg --hidden SECRET",
            "ssh box 'grep ^PORT= /srv/.env'",
            "grep '\"a\"' out/tool.json",
            "source .env && echo $PORT",
            "source .env && env | grep PORT",
            "grep -v QUIET .env > next && mv next .env",
            "PS> Select-String -Path .env -Pattern port",
            "git -c credential.helper= credential fill",
            "curl -v -H \"Authorization: Bearer $API_TOKEN\" localhost 2>&1 | grep '^< HTTP'",
        ],
    );
}

#[test]
fn a_secret_line_is_not_shown_by_any_way() {
    Repository::new().expects(
        "secrets.read",
        &[
            "grep MAIL .env",
            "grep -v PORT .env",
            "grep -A2 PORT .env",
            "grep -2 PORT .env",
            "grep \"$(cat names)\" .env",
            "grep -P '(?<=TOKEN=).*' .env",
            "grep -o 'TOKEN=.*' .env",
            "grep URL .env | cut -d= -f2",
            "head -3 .env",
            "tail -n 1 .env",
            "tail -n +2 .env",
            "sort .env | head -1",
            "sed 's/^MAIL_TOKEN=.*/hidden/' .env",
            "sed -n '$p' .env",
            "base64 .env | grep -v PORT",
            "grep -rn SECRET .",
            "rg -uu SECRET",
            "find . -name .env -path '*web*' -exec cat {} +",
            "ssh box 'grep ^DATABASE_URL= /srv/.env'",
            "cp .env out/x && cat out/x",
            "cat out/before.txt",
            "cat out/tool.json",
            "cat /proc/self/environ",
            "set -x; source .env",
            "PS> Select-String -Path .env -Pattern token",
        ],
    );
}

#[test]
fn a_loaded_or_fetched_credential_is_not_printed() {
    Repository::new().expects(
        "secrets.print",
        &[
            "source .env && echo $DATABASE_URL",
            "source .env && env | grep MAIL",
            "export $(cat .env | xargs) && printenv",
            "source .env; export -p",
            "git credential fill",
            "curl -sv -H \"Authorization: Bearer $(gh auth token)\" localhost",
            "curl -v -H \"Authorization: Bearer $API_TOKEN\" localhost 2>&1 | head -30",
        ],
    );
}

#[test]
fn a_credential_file_is_not_staged() {
    let repository = Repository::new();
    repository.write(".env.development", "PORT=4100\n");
    repository.expects("", &["git add -A", "git commit -am a"]);
    repository.expects(
        "secrets.write",
        &["git add -f .env", "cp .env .env.old && git add ."],
    );

    repository.write("apps/.env.local", "DB_PASSWORD=hunter2\n");
    repository.expects(
        "secrets.write",
        &[
            "git add -A",
            "git add . && git commit -m a",
            "cd src && git add --all",
            "git -C apps add .env.local",
            "echo dist >> .gitignore && git add apps",
        ],
    );
    repository.expects(
        "",
        &[
            "git add src",
            "git add -u",
            "git add -n .",
            "git add . ':!apps/.env.local'",
            "echo '.env*' >> .gitignore && git add -A",
            "git add -A && git reset apps/.env.local",
        ],
    );
}

#[test]
fn a_credential_that_a_script_staged_is_not_committed() {
    let repository = Repository::new();
    let git = repository.project.git().unwrap();
    git.run(["add", "-f", ".env"]).unwrap();
    repository.expects("secrets.write", &["git commit -m a"]);
    repository.expects("", &["git rm --cached .env && git commit -m a"]);
}

#[test]
fn a_new_repository_does_not_start_with_a_credential_file() {
    let (folder, project) = project::scratch(&[(".env", "DB_PASSWORD=hunter2\n")]);
    let repository = Repository {
        _folder: folder,
        project,
    };
    repository.expects("secrets.write", &["git init && git add ."]);
    repository.write(".gitignore", ".env\n");
    repository.expects("", &["git init && git add ."]);
}

proptest! {
    #![proptest_config(Config { cases: 300, ..crate::base::seeded() })]

    #[test]
    fn no_sed_script_prints_a_secret_unnoticed(script in r"(s/|/|\\|[1,$!pdg;&=.*]|한|A){0,10}") {
        let line = Line::new(&format!("A={RANDOM}"), Some(RANDOM));
        if let Some(sed) = SedScript::parse(&script, Syntax::Basic, false) {
            for printed in sed.printed(vec![line]) {
                prop_assert!(printed.secret.is_some() || !printed.text.contains(RANDOM));
            }
        }
    }
}
