//! Follows credentials through a shell command. Loading them is fine; it is blocked only if they
//! would be shown.

use std::path::{Path, PathBuf};

use super::{credential_files, exposure, found_by_search, leak, tracked_name};
use crate::base::glob::wildcard_matches;
use crate::base::{paths, text};
use crate::check::guard::environment::{self, GuardEnv};
use crate::check::guard::report::GuardReport;
use crate::check::guard::rules::{self, Rule};
use crate::check::guard::targets::{self, Filter};
use crate::outcome::Broken;
use crate::project::programs;
use crate::project::programs::FileAction;
use crate::secret::{self, Holds};
use crate::shell::{Arg, Call, Mode, Options, Script, after_words, listed};

/// Programs that print the files that they are given, or their input.
const PRINTERS: &str = "cat tac less more head tail bat batcat nl od xxd hexdump strings base64 \
                        cut sort uniq rev paste column fold tr tee diff sdiff comm envsubst iconv \
                        dd type get-content format-hex import-csv select-object where-object \
                        sort-object out-string out-host format-list format-table convertfrom-json \
                        convertfrom-stringdata";
/// Those whose first operand is a pattern or a program.
const SEARCHERS: &str = "grep egrep fgrep rg ag ack sed awk gawk jq yq findstr select-string";
const ECHOES: &str = "echo printf write-output write-host";
const SENDERS: &str = "curl wget nc ncat http invoke-webrequest invoke-restmethod scp";
const SEARCH_VALUES: &str =
    "-e -f -m -A -B -C -g -t -F? -i? --regexp --include --exclude --exclude-dir --glob";

/// A tool, and the subcommand with which it prints a credential that it keeps.
const TOKEN_PRINTERS: &[(&str, &str)] = &[
    ("gh", "auth token"),
    ("gcloud", "auth print-access-token|print-identity-token"),
    ("az", "account get-access-token"),
    (
        "aws",
        "configure get aws_secret_access_key|aws_session_token",
    ),
    (
        "aws",
        "configure|secretsmanager|ecr export-credentials|get-secret-value|get-login-password",
    ),
    ("heroku", "auth:token"),
    ("git", "credential fill"),
];

/// A credential in a call's output: the rule that showing it breaks, and what it is.
type Carried = Option<(&'static Rule, String)>;

pub(crate) fn judge(
    site: &GuardEnv,
    script: &Script,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    let mut carried: Vec<Carried> = Vec::with_capacity(script.calls.len());
    let mut flow = Flow {
        site,
        script,
        has_written: false,
        has_loaded: false,
    };
    for (index, call) in script.calls.iter().enumerate() {
        site.in_time()?;
        let from = |text: &Arg| {
            text.sources()
                .find_map(|source| carried.get(source)?.clone())
        };
        let mut output = None;
        if call.is(SENDERS) {
            let sent = flow.files(call, &sent_files(call).iter().collect::<Vec<_>>())?;
            if let Some((_, what)) = sent.or(call
                .input
                .as_deref()
                .and_then(from)
                .filter(|(rule, _)| *rule == rules::READ))
            {
                report.block(rules::UPLOAD, call, &format!("would send {what}"));
            }
        } else if call.is(ECHOES) && !(call.has("-split") && call.has("=[0]")) {
            output = call
                .args
                .iter()
                .find_map(|arg| from(arg).or_else(|| Flow::expanded(arg)));
        } else if (call.is(PRINTERS) || call.is(SEARCHERS)) && !hides_values(call) {
            let streams = call.args.iter().filter(|arg| arg.text == "/dev/fd/63");
            output = flow.printed(call)?.or_else(|| {
                call.input
                    .as_deref()
                    .into_iter()
                    .chain(streams)
                    .find_map(from)
            });
            output = output.or_else(|| flow.searched_environment(call));
        } else {
            output = flow.others(call)?;
        }
        if let Some((rule, what)) = output.as_ref().filter(|_| call.shown) {
            report.block(rule, call, &format!("would show {what}"));
        }
        flow.writes(call, index, output.is_some(), report)?;
        carried.push(output);
    }
    Ok(())
}

struct Flow<'a> {
    site: &'a GuardEnv<'a>,
    script: &'a Script,
    /// An earlier call may have made a file that is not there yet.
    has_written: bool,
    /// An earlier call has put a credential file into the environment.
    has_loaded: bool,
}

impl Flow<'_> {
    fn printed(&self, call: &Call) -> Result<Carried, Broken> {
        let options = match call.program.as_str() {
            "findstr" => Options::slashed(&call.args),
            name if name.contains('-') => {
                Options::powershell(&call.args, "-pattern -totalcount -tail -context")
            }
            _ => Options::posix(
                &call.args,
                if call.is(SEARCHERS) {
                    SEARCH_VALUES
                } else {
                    ""
                },
            ),
        };
        let explicit = options.value(if call.is("select-string") {
            "-pattern"
        } else {
            "-e -f --regexp"
        });
        let (pattern, files) = match options.operands.split_first() {
            Some((first, rest)) if call.is(SEARCHERS) && explicit.is_none() => (Some(*first), rest),
            _ => (explicit, options.operands.as_slice()),
        };
        let recurses = (call.is("grep egrep fgrep") && options.has("-r -R --recursive"))
            || (call.is("rg")
                && (options.has("-u --no-ignore")
                    || files.iter().any(|file| file.text.contains("/."))));
        if let Some(pattern) = pattern.filter(|_| recurses && !call.remote) {
            let named = |option, name: &str| {
                options
                    .values(option)
                    .any(|glob| wildcard_matches(&glob.text, name))
            };
            let wanted = |name: &str| {
                !named("--exclude", name)
                    && (!options.has("--include -g") || named("--include -g", name))
            };
            for folder in files
                .iter()
                .map(|file| file.text.as_str())
                .chain(files.is_empty().then_some("."))
            {
                for file in
                    found_by_search(&paths::native(&call.path(folder)), &pattern.text, &wanted)?
                {
                    if let Some(what) = exposure(self.site, &file, false)? {
                        return Ok(Some((
                            rules::READ,
                            format!("{what}. `grep --exclude` can leave that file out"),
                        )));
                    }
                }
            }
        }
        let copied: Vec<Arg> = call
            .args
            .iter()
            .filter_map(|arg| Some(arg.with_text(arg.text.strip_prefix("if=")?)))
            .collect();
        let inputs = call
            .redirects
            .iter()
            .filter(|redirect| redirect.mode == Mode::Read)
            .map(|redirect| &redirect.target);
        let files = files
            .iter()
            .copied()
            .filter(|_| !call.is("tee tr dd where-object"));
        self.files(
            call,
            &files.chain(inputs).chain(&copied).collect::<Vec<_>>(),
        )
    }

    fn files(&self, call: &Call, args: &[&Arg]) -> Result<Carried, Broken> {
        for arg in args {
            let written = call.path(&arg.text);
            let could_be_any = arg.is_opaque() || (arg.glob && arg.text.ends_with('*'));
            if !could_be_any && !secret::is_credential_path(Path::new(&written)) {
                continue;
            }
            for selection in targets::selections(self.script, call, arg) {
                let Some(path) = environment::locate(&selection.path).filter(|_| !call.remote)
                else {
                    if secret::holds(Path::new(&selection.path)) == Holds::Credentials {
                        return Ok(Some((
                            rules::READ,
                            format!("the credentials in {}", arg.display()),
                        )));
                    }
                    continue;
                };
                let files: Vec<PathBuf> = match selection.filter {
                    Filter::Whole => vec![path],
                    _ => credential_files(&path)
                        .into_iter()
                        .filter(|file| selection.covers(file, false))
                        .collect(),
                };
                for file in files {
                    if let Some(what) = exposure(self.site, &file, self.has_written)? {
                        return Ok(Some((rules::READ, what)));
                    }
                }
            }
        }
        Ok(None)
    }

    /// `git show HEAD:.env`
    fn committed(&self, call: &Call) -> Result<Carried, Broken> {
        for (commit, name) in call.args.iter().filter_map(|arg| arg.text.split_once(':')) {
            if secret::is_credential_path(Path::new(name))
                && let Some(git) = self.site.project.git()
                && git
                    .show(commit, name)?
                    .is_some_and(|bytes| !secret::find(&text::decode(&bytes)).is_empty())
            {
                return Ok(Some((
                    rules::READ,
                    format!("the credentials once committed in {name}"),
                )));
            }
        }
        Ok(None)
    }

    fn variables<'n>(mut names: impl Iterator<Item = &'n str>) -> Carried {
        let name = names.find(|name| secret::is_secret_name(name))?;
        Some((rules::PRINT, format!("the value of {name}")))
    }

    /// A variable is secret by its name, or by what it holds, as `DATABASE_URL` may.
    fn expanded(arg: &Arg) -> Carried {
        Self::variables(arg.variables()).or_else(|| {
            let name = arg
                .variables()
                .last()
                .filter(|_| !secret::find(&arg.text).is_empty())?;
            Some((rules::PRINT, format!("the credential in {name}")))
        })
    }

    /// `env | grep -i token`
    fn searched_environment(&self, call: &Call) -> Carried {
        let source = &self.script.calls[call.input.as_ref()?.sources().last()?];
        let asks_for_secrets = |arg: &Arg| {
            arg.text
                .split(['|', '\\', '='])
                .any(|word| secret::is_secret_name(word) || word.eq_ignore_ascii_case("key"))
        };
        let lists_all = source.is("env printenv set export") && source.args.is_empty();
        (lists_all && !call.has("-v -iv -vi -viE -vE") && call.args.iter().any(asks_for_secrets))
            .then(|| {
                (
                    rules::PRINT,
                    "secret variables. Add `| cut -d= -f1` to see their names".to_owned(),
                )
            })
    }

    fn others(&mut self, call: &Call) -> Result<Carried, Broken> {
        if TOKEN_PRINTERS
            .iter()
            .any(|(program, words)| call.is(program) && after_words(&call.args, words).is_some())
        {
            return Ok(Some((rules::PRINT, "a credential".to_owned())));
        }
        match call.program.as_str() {
            "source" | "." => {
                self.has_loaded |= self
                    .files(call, &call.args.iter().collect::<Vec<_>>())?
                    .is_some()
            }
            "env" | "printenv" | "set" if call.args.is_empty() && self.has_loaded => {
                return Ok(Some((
                    rules::PRINT,
                    "the variables that it has just loaded".to_owned(),
                )));
            }
            "printenv" => {
                return Ok(Self::variables(
                    call.args.iter().map(|arg| arg.text.as_str()),
                ));
            }
            "cp" if call.has("/dev/stdout /dev/stderr") => {
                return self.files(call, &call.args.iter().collect::<Vec<_>>());
            }
            "[io.file]::readalltext" | "[system.io.file]::readalltext" => {
                return self.files(call, &call.args.iter().collect::<Vec<_>>());
            }
            "kubectl" | "oc"
                if after_words(&call.args, "get secret|secrets|secret/*").is_some() =>
            {
                let format = Options::posix(&call.args, "-o --output")
                    .value("-o --output")
                    .map(|format| format.text.clone());
                let shows_data = format
                    .is_some_and(|format| listed("yaml json", &format) || format.contains(".data"));
                return Ok(shows_data.then(|| (rules::PRINT, "a cluster's secrets".to_owned())));
            }
            "git" if call.has("show") && !call.remote => return self.committed(call),
            "git" if call.has("--no-index") => {
                return self.files(call, &call.args.iter().collect::<Vec<_>>());
            }
            // `while read line; do echo "$line"; done < .env`
            "" if self.script.calls.iter().any(|other| other.is("read")) && call.shown => {
                let echoes = self.script.calls.iter().any(|other| {
                    other.is(ECHOES) && other.shown && other.args.iter().any(Arg::is_opaque)
                });
                let splits = call.variables().any(|(name, _)| listed("key name k", name));
                return if echoes && !splits {
                    self.printed(call)
                } else {
                    Ok(None)
                };
            }
            _ => {}
        }
        // A one-line program that prints a file: `print(open('.env').read())`.
        let Some(code) = &call.code else {
            return Ok(None);
        };
        let shows = |line: &&str| {
            [
                "print(open(",
                "log(fs.readFile",
                "log(require(",
                "puts File.read",
            ]
            .iter()
            .any(|call| line.contains(call))
        };
        let quoted = code
            .text
            .lines()
            .filter(shows)
            .flat_map(|line| line.split(['\'', '"']).skip(1).step_by(2));
        self.files(
            call,
            &quoted
                .map(Arg::new)
                .collect::<Vec<_>>()
                .iter()
                .collect::<Vec<_>>(),
        )
    }

    fn writes(
        &mut self,
        call: &Call,
        index: usize,
        carries: bool,
        report: &mut GuardReport,
    ) -> Result<(), Broken> {
        self.has_written |= !programs::is_read_only(call);
        for effect in targets::effects(call, index)
            .iter()
            .filter(|_| !call.remote)
        {
            let path = paths::native(&call.path(&effect.target.text));
            // `cp .env .env.example` makes the example file hold the real values.
            let sources: Vec<&Arg> = call
                .args
                .iter()
                .rev()
                .skip(1)
                .filter(|_| call.is("cp copy-item"))
                .collect();
            if matches!(effect.action, FileAction::Write(_) | FileAction::Append(_))
                && ((carries && call.program != "sed") || self.files(call, &sources)?.is_some())
                && !secret::is_credential_path(&path)
                && let Some(name) = tracked_name(&path)?
            {
                report.block(
                    rules::WRITE,
                    call,
                    &format!("would copy credentials into {name}, which git would track"),
                );
            }
            let text = match &effect.action {
                FileAction::Write(Some(text)) | FileAction::Append(Some(text)) => text.text.clone(),
                FileAction::Edit => call.words().join(" "),
                _ => continue,
            };
            if (effect.action != FileAction::Edit || path.is_file())
                && let Some(finding) = leak(&path, &text)?
            {
                report.add(finding);
            }
        }
        if let Some(("add", options)) = call
            .git()
            .map(|(_, verb, args)| (verb, Options::posix(args, "")))
            && options.has("-f --force")
            && self.files(call, &options.operands)?.is_some()
        {
            report.block(rules::WRITE, call, "would have git track a credential file");
        }
        Ok(())
    }
}

/// The files that a network client would send: `-d @file`, `-F name=@file`, `-T file`, `< file`.
fn sent_files(call: &Call) -> Vec<Arg> {
    if call.is("scp") {
        let mut files = Options::posix(&call.args, "-i -o -F -P -J -c -l -S").operands;
        let is_upload = files.pop().is_some_and(|target| target.text.contains(':'));
        return files.into_iter().filter(|_| is_upload).cloned().collect();
    }
    let marked = call
        .args
        .iter()
        .filter_map(|arg| Some(arg.with_text(arg.text.rsplit_once('@')?.1)));
    let uploaded = call
        .args
        .windows(2)
        .filter(|pair| listed("-T --upload-file --post-file -InFile", &pair[0].text));
    let inputs = call
        .redirects
        .iter()
        .filter(|redirect| redirect.mode == Mode::Read);
    marked
        .chain(uploaded.map(|pair| pair[1].clone()))
        .chain(inputs.map(|redirect| redirect.target.clone()))
        .collect()
}

/// It prints only names, counts or nothing.
fn hides_values(call: &Call) -> bool {
    let any = |parts: &[&str]| {
        call.args
            .iter()
            .any(|arg| parts.iter().any(|part| arg.text.contains(part)))
    };
    match call.program.as_str() {
        "grep" | "egrep" | "fgrep" | "rg" | "ag" => {
            let options = Options::posix(&call.args, "-e -f -m -A -B -C -g -t");
            let pattern = options
                .value("-e")
                .map_or(options.operand(0), |pattern| &pattern.text);
            let names_only = pattern.ends_with('=')
                || (pattern.starts_with('^') && !pattern.replace("^=", "").contains(['=', '.']));
            options.has("-q -c -l -L --quiet --silent --count --files --files-with-matches")
                || (options.has("-o") && names_only)
        }
        "cut" => {
            let options = Options::posix(&call.args, "-d -f -c");
            options.value("-d").is_some_and(|mark| mark.text == "=")
                && options.value("-f").is_some_and(|field| field.text == "1")
        }
        "sed" => {
            Options::posix(&call.args, "-e -i?").has("-i --in-place")
                || any(&["=.*/", "=.*$/", "=.+/", "=.*|", "=).*/", "=\\).*/"])
        }
        "awk" | "gawk" => {
            any(&["print $1", "length("]) && !any(&["$2}", "$2 }", "$0"]) && any(&["="])
        }
        "jq" | "yq" => any(&["keys", "length", "has("]),
        "head" => Options::posix(&call.args, "-c")
            .value("-c")
            .is_some_and(|count| count.text.len() == 1),
        "diff" => call.has("-q --brief"),
        "dd" => any(&["of="]),
        "select-string" => Options::powershell(&call.args, "").has("-quiet"),
        _ => false,
    }
}
