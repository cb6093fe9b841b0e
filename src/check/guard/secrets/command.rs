//! Follows credentials through a shell command. Loading them is fine: it is blocked only if they
//! would be shown, sent, or put where git would track them.

use std::path::{Path, PathBuf};

use super::exposure::{Exposure, Line};
use super::filters::TextFilter;
use super::search::{self, Reach};
use super::variables::{self, SecretVariables};
use super::{files, staging, writing};
use crate::base::{paths, text};
use crate::check::guard::environment::{self, GuardEnv};
use crate::check::guard::report::GuardReport;
use crate::check::guard::rules;
use crate::check::guard::targets::{self, Filter};
use crate::check::guard::tracking::{is_tracked, trackable_name};
use crate::outcome::Broken;
use crate::project::programs::{self, FileAction, GitCall, Role, Transfer};
use crate::secret;
use crate::shell::{Arg, Call, Mode, Options, Script, after_words, listed};

/// What the shell puts in place of `<(…)`.
const PROCESS_SUBSTITUTION: &str = "/dev/fd/63";
/// How short programs print a file.
const PRINTING_CODE: [&str; 6] = [
    "print(open(",
    "print(Path(",
    "log(fs.readFile",
    "log(require(",
    "puts File.read",
    "write(open(",
];

pub(crate) fn check_command(
    env: &GuardEnv,
    script: &Script,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    let mut flow = Flow {
        env,
        script,
        outputs: Vec::with_capacity(script.calls.len()),
        copies: Vec::new(),
        variables: SecretVariables::default(),
        is_tracing: false,
    };
    for (index, call) in script.calls.iter().enumerate() {
        env.in_time()?;
        if Role::Sends.fits(call) {
            flow.check_upload(call, report)?;
        }
        let output = flow.output_of(call)?;
        if let Some(exposure) = output.first()
            && call.shown
        {
            let harm = format!("would show {}", exposure.what());
            report.block(exposure.rule, call, &harm);
        }
        if !call.remote {
            flow.check_writes(index, &output, report)?;
        }
        let copies: Vec<&Path> = flow.copies.iter().map(|it| it.path.as_path()).collect();
        staging::check(env, script, index, &copies, report)?;
        flow.outputs.push(output);
    }
    Ok(())
}

struct Flow<'a> {
    env: &'a GuardEnv<'a>,
    script: &'a Script,
    /// The credentials in the output of each call so far.
    outputs: Vec<Vec<Exposure>>,
    copies: Vec<CopiedFile>,
    variables: SecretVariables,
    /// After `set -x` the shell prints what it loads.
    is_tracing: bool,
}

/// A file into which an earlier call has put credentials.
struct CopiedFile {
    path: PathBuf,
    exposures: Vec<Exposure>,
}

impl Flow<'_> {
    fn output_of(&mut self, call: &Call) -> Result<Vec<Exposure>, Broken> {
        if let Some(filter) = TextFilter::parse(call) {
            return self.filtered(call, &filter);
        }
        if Role::Echoes.fits(call) {
            // PowerShell's `($_ -split '=')[0]` is a name.
            if call.has("-split") && call.has("=[0]") {
                return Ok(Vec::new());
            }
            return Ok(call.args.iter().flat_map(|it| self.in_word(it)).collect());
        }
        if programs::prints_credential(call) || asks_credential_helper(call) {
            return Ok(vec![Exposure::unseen("a credential")]);
        }
        match call.program.as_str() {
            "source" | "." => {
                let loaded = self.in_files(call, call.args.iter().take(1))?;
                self.variables.load(loaded.clone());
                return Ok(if self.is_tracing { loaded } else { Vec::new() });
            }
            "export" | "eval" => {
                let loaded = call.args.iter().flat_map(|it| self.carried_by(it));
                self.variables.load(loaded.collect());
            }
            "set" if call.has("+x") => self.is_tracing = false,
            "set" => self.is_tracing |= Options::posix(&call.args, "").has("-x"),
            "cp" if call.has("/dev/stdout /dev/stderr") => return self.in_files(call, &call.args),
            "[io.file]::readalltext" | "[system.io.file]::readalltext" => {
                return self.in_files(call, &call.args);
            }
            "kubectl" | "oc" if prints_cluster_secrets(call) => {
                return Ok(vec![Exposure::unseen("a cluster's secrets")]);
            }
            "curl" => return Ok(self.echoed_request(call)),
            "git" => return self.shown_by_git(call),
            "" if self.echoes_lines_read(call) => return self.in_files(call, redirected_in(call)),
            _ => {}
        }
        match &call.code {
            Some(code) => self.in_files(call, &files_printed_by(code)),
            None => Ok(self.variables.printed_by(call)),
        }
    }

    /// The credentials that earlier calls' output brings into a word, or into a pipe.
    fn carried_by(&self, text: &Arg) -> Vec<Exposure> {
        let outputs = text.sources().filter_map(|source| self.outputs.get(source));
        let mut with_credentials = outputs.filter(|output| !output.is_empty());
        with_credentials.next().cloned().unwrap_or_default()
    }

    fn in_word(&self, word: &Arg) -> Vec<Exposure> {
        let mut exposures = self.carried_by(word);
        exposures.extend(self.variables.in_word(word));
        exposures
    }

    fn filtered(&self, call: &Call, filter: &TextFilter) -> Result<Vec<Exposure>, Broken> {
        if filter.prints_no_lines() {
            return Ok(Vec::new());
        }
        let operands = filter.files();
        let mut given = self.in_files(call, operands.iter().copied().chain(redirected_in(call)))?;
        for arg in &call.args {
            if arg.text == PROCESS_SUBSTITUTION {
                given.extend(self.carried_by(arg));
            } else if let Some(file) = arg.text.strip_prefix("if=") {
                given.extend(self.in_files(call, [&arg.with_text(file)])?);
            }
        }
        if let Some(input) = &call.input {
            given.extend(self.in_word(input));
        }
        let mut output: Vec<Exposure> = given
            .into_iter()
            .filter_map(|it| filter.apply(it))
            .collect();
        if let Some(source) = call.input.as_ref().and_then(|input| input.sources().last())
            && !call.is("sed awk gawk")
        {
            output.extend(variables::sought_in_listing(
                &self.script.calls[source],
                call,
            ));
        }
        if let Some(reach) = Reach::of_call(call, &filter.options)
            && !call.remote
        {
            let mut folders: Vec<String> = Vec::new();
            folders.extend(operands.iter().flat_map(|it| targets::named(call, it)));
            if operands.is_empty() && call.input.is_none() {
                folders.push(call.path("."));
            }
            for folder in folders.iter().map(|folder| paths::native(folder)) {
                if folder.is_dir() {
                    let search = || filter.search().unwrap_or_default();
                    output.extend(search::below(self.env, &folder, &reach, search)?);
                }
            }
        }
        Ok(output)
    }

    /// The credentials in the files that some arguments name.
    fn in_files<'w>(
        &self,
        call: &Call,
        args: impl IntoIterator<Item = &'w Arg>,
    ) -> Result<Vec<Exposure>, Broken> {
        let mut exposures = Vec::new();
        for arg in args {
            for selection in targets::selections(self.script, call, arg) {
                self.env.in_time()?;
                let located = environment::locate(&selection.path);
                let Some(path) = located.filter(|path| !call.remote && !is_of_process(path)) else {
                    let holds = secret::holds(Path::new(&selection.path));
                    exposures.extend(files::by_name(holds, &arg.display()));
                    continue;
                };
                if let Some(copy) = self.copies.iter().rfind(|copy| copy.path == path) {
                    exposures.extend_from_slice(&copy.exposures);
                } else if matches!(selection.filter, Filter::Whole) {
                    exposures.extend(files::exposure(self.env, &path)?);
                } else if path.is_dir() {
                    for file in search::credential_files_below(self.env, &path, &Reach::default())?
                    {
                        if selection.covers(&file, false) {
                            exposures.extend(files::exposure(self.env, &file)?);
                        }
                    }
                }
            }
        }
        Ok(exposures)
    }

    fn shown_by_git(&self, call: &Call) -> Result<Vec<Exposure>, Broken> {
        let Some(git) = GitCall::parse(call, &["show", "cat-file", "diff", "blame"]) else {
            return Ok(Vec::new());
        };
        if git.options.has("--no-index") {
            return self.in_files(call, &call.args);
        }
        let mut exposures = Vec::new();
        if call.remote
            || git
                .options
                .has("--stat --name-only --name-status --quiet -e")
        {
            return Ok(exposures);
        }
        for operand in &git.options.operands {
            let (commit, name) = operand.text.split_once(':').unwrap_or(("", &operand.text));
            if !secret::is_credential_path(Path::new(name)) {
                continue;
            }
            if operand.text.contains(':') {
                exposures.extend(self.once_committed(commit, name)?);
            } else if let Some(path) = environment::locate(&call.path(&git.path(operand).text))
                && is_tracked(&path)?
            {
                exposures.extend(files::exposure(self.env, &path)?);
            }
        }
        Ok(exposures)
    }

    /// `git show HEAD:.env`
    fn once_committed(&self, commit: &str, name: &str) -> Result<Option<Exposure>, Broken> {
        let Some(git) = self.env.project.git() else {
            return Ok(None);
        };
        let bytes = git.show(commit, name)?.unwrap_or_default();
        let content = text::decode(&bytes);
        if secret::find(&content).is_empty() {
            return Ok(None);
        }
        let what = format!("the credentials once committed in {name}");
        let lines = files::settings_lines(&content);
        Ok(Some(Exposure::in_file(what, Some(lines))))
    }

    /// `curl -v` prints the request's headers.
    fn echoed_request(&self, call: &Call) -> Vec<Exposure> {
        let options = Options::posix(&call.args, "-H --header -u --user -d -o -X -w -F -A");
        if !options.has("-v --verbose") {
            return Vec::new();
        }
        let mut exposures = Vec::new();
        for header in options.values("-H --header -u --user") {
            let Some(exposure) = self.in_word(header).into_iter().next() else {
                continue;
            };
            let what = format!("{}, since `-v` prints the headers", exposure.what());
            // The whole line stands in for a value that hookd has not seen.
            let line = format!("> {}", header.display());
            let lines = vec![Line::new(&line, Some(&line))];
            exposures.extend(Exposure::unseen(what).with_lines(lines));
        }
        exposures
    }

    /// `while read line; do echo "$line"; done < .env`, where `call` is the bare redirection.
    fn echoes_lines_read(&self, call: &Call) -> bool {
        let calls = &self.script.calls;
        let echoes_unknown = |other: &Call| {
            Role::Echoes.fits(other) && other.shown && other.args.iter().any(Arg::is_opaque)
        };
        let splits_off_names = call.variables().any(|(name, _)| listed("key name k", name));
        call.shown
            && !splits_off_names
            && calls.iter().any(|other| other.is("read"))
            && calls.iter().any(echoes_unknown)
    }

    fn check_upload(&self, call: &Call, report: &mut GuardReport) -> Result<(), Broken> {
        let mut sent = self.in_files(call, &sent_files(call))?;
        if let Some(input) = &call.input {
            sent.extend(self.carried_by(input));
        }
        if let Some(file) = sent.iter().find(|exposure| exposure.rule == rules::READ) {
            report.block(rules::UPLOAD, call, &format!("would send {}", file.what()));
        }
        Ok(())
    }

    fn check_writes(
        &mut self,
        index: usize,
        output: &[Exposure],
        report: &mut GuardReport,
    ) -> Result<(), Broken> {
        let call = &self.script.calls[index];
        for effect in targets::effects(call, index) {
            let path = paths::native(&call.path(&effect.target.text));
            match &effect.action {
                FileAction::Write(text) | FileAction::Append(text) => {
                    if let Some(text) = text {
                        writing::check_text(&path, &text.text, report)?;
                    }
                    let exposures = self.written_to(call, &path, output)?;
                    if !exposures.is_empty() {
                        let path = paths::real(&path);
                        self.check_copy(index, &path, report)?;
                        self.copies.push(CopiedFile { path, exposures });
                    }
                }
                FileAction::Edit if path.is_file() => {
                    writing::check_text(&path, &call.words().join(" "), report)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The credentials that a call puts into `target`: those in its output, or in what it copies.
    fn written_to(
        &self,
        call: &Call,
        target: &Path,
        output: &[Exposure],
    ) -> Result<Vec<Exposure>, Broken> {
        let Some(mut transfer) = Transfer::from_call(call).filter(|_| !call.is("ln git")) else {
            return Ok(output.to_vec());
        };
        if transfer.sources.len() > 1 {
            let is_its_source = |source: &Arg| target.ends_with(paths::name(&source.text));
            transfer.sources.retain(is_its_source);
        }
        self.in_files(call, &transfer.sources)
    }

    /// `cp .env .env.example` makes the example file hold the real values.
    fn check_copy(
        &self,
        index: usize,
        path: &Path,
        report: &mut GuardReport,
    ) -> Result<(), Broken> {
        let mut later = index + 1..self.script.calls.len();
        let is_passing = later.any(|later| staging::takes_away(self.script, later, path));
        // A credential file is stopped when it is staged.
        if is_passing || secret::is_credential_path(path) || path.is_dir() {
            return Ok(());
        }
        if let Some(name) = trackable_name(path)? {
            let harm = format!("would copy credentials into {name}, which git would track");
            report.block(rules::WRITE, &self.script.calls[index], &harm);
        }
        Ok(())
    }
}

/// `/proc/self` is another process for the agent than for hookd.
fn is_of_process(path: &Path) -> bool {
    path.starts_with("/proc")
}

fn redirected_in(call: &Call) -> impl Iterator<Item = &Arg> {
    let read = call.redirects.iter().filter(|it| it.mode == Mode::Read);
    read.map(|redirect| &redirect.target)
}

/// `git credential fill`, unless the user's helpers are switched off for it.
fn asks_credential_helper(call: &Call) -> bool {
    let Some(git) = GitCall::parse(call, &["credential"]) else {
        return false;
    };
    let mut settings = git.global.values("-c");
    git.action() == "fill" && !settings.any(|setting| setting.text == "credential.helper=")
}

fn prints_cluster_secrets(call: &Call) -> bool {
    let options = Options::posix(&call.args, "-o --output");
    let format = options.value("-o --output").map_or("", |it| &it.text);
    let shows_data = matches!(format, "yaml" | "json") || format.contains(".data");
    shows_data && after_words(&call.args, "get secret|secrets|secret/*").is_some()
}

/// The strings on those lines of a short program that print a file: `print(open('.env').read())`.
fn files_printed_by(code: &Arg) -> Vec<Arg> {
    let mut files = Vec::new();
    for line in code.text.lines() {
        if PRINTING_CODE.iter().any(|start| line.contains(start)) {
            let quoted = line.split(['\'', '"']).skip(1).step_by(2);
            files.extend(quoted.map(Arg::new));
        }
    }
    files
}

/// The files that a network client would send: `-d @file`, `-F name=@file`, `-T file`, `< file`.
fn sent_files(call: &Call) -> Vec<Arg> {
    if call.is("scp") {
        let mut files = Options::posix(&call.args, "-i -o -F -P -J -c -l -S").operands;
        if files.pop().is_some_and(|target| target.text.contains(':')) {
            return files.into_iter().cloned().collect();
        }
        return Vec::new();
    }
    let mut files: Vec<Arg> = redirected_in(call).cloned().collect();
    for arg in &call.args {
        if let Some((_, file)) = arg.text.rsplit_once('@') {
            files.push(arg.with_text(file));
        }
    }
    for pair in call.args.windows(2) {
        if listed("-T --upload-file --post-file -InFile", &pair[0].text) {
            files.push(pair[1].clone());
        }
    }
    files
}
