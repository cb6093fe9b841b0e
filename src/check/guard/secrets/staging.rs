//! `git add` and `git commit`, where they would take in a file with credentials.

use std::path::{Path, PathBuf};

use super::files;
use super::search::{Reach, credential_files_below};
use super::writing::new_credential;
use crate::base::{glob, paths, text};
use crate::check::guard::environment::{self, GuardEnv, State};
use crate::check::guard::report::GuardReport;
use crate::check::guard::rules::{self, Rule};
use crate::check::guard::targets;
use crate::check::guard::tracking::trackable_name;
use crate::git;
use crate::outcome::Broken;
use crate::project::Project;
use crate::project::programs::{FileAction, GitCall};
use crate::secret::{self, Holds};
use crate::shell::{Call, Script};

/// The same rule as for writing one, with another way out.
const STAGE: Rule = Rule {
    instead: "Add the file to `.gitignore` and leave it unstaged, or name the files that you mean.",
    ..*rules::WRITE
};

/// One `git add` or `git commit` of a command.
struct Staging<'a> {
    env: &'a GuardEnv<'a>,
    script: &'a Script,
    index: usize,
    git: GitCall<'a>,
    /// Where it runs.
    folder: PathBuf,
    /// `None` if the repository is yet to be made.
    repository: Option<Project>,
}

/// `copies` are the files into which the command has put credentials so far.
pub(super) fn check(
    env: &GuardEnv,
    script: &Script,
    index: usize,
    copies: &[&Path],
    report: &mut GuardReport,
) -> Result<(), Broken> {
    let call = &script.calls[index];
    let Some(git) = GitCall::parse(call, &["add", "stage", "commit"]) else {
        return Ok(());
    };
    let Some(folder) = environment::locate(&git.folder()) else {
        return Ok(());
    };
    if call.remote || !folder.is_dir() || git.options.has("--dry-run --help") {
        return Ok(());
    }
    let staging = Staging {
        env,
        script,
        index,
        git,
        repository: Project::around(&folder).filter(|project| project.git_dir.is_some()),
        folder,
    };
    for file in staging.files_with_credentials(copies)? {
        let harm = format!(
            "would have git track the credentials in {}",
            env.name(&file)
        );
        report.block(&STAGE, call, &harm);
    }
    Ok(())
}

impl Staging<'_> {
    fn files_with_credentials(&self, copies: &[&Path]) -> Result<Vec<PathBuf>, Broken> {
        let mut found = Vec::new();
        for file in self.files()? {
            self.env.in_time()?;
            let may_hold = secret::is_credential_path(&file) || files::is_small_data_file(&file);
            // Git keeps only where a link leads.
            if may_hold && !file.is_symlink() && self.brings_credentials(&file)? {
                found.push(file);
            }
        }
        for &copy in copies {
            if self.is_adding() && self.names(copy) && trackable_name(copy)?.is_some() {
                found.push(copy.to_owned());
            }
        }
        found.retain(|file| !self.is_kept_out(file));
        Ok(found)
    }

    fn is_adding(&self) -> bool {
        self.git.verb != "commit"
    }

    /// The new and the changed files that it takes in.
    fn files(&self) -> Result<Vec<PathBuf>, Broken> {
        let Some(repository) = &self.repository else {
            let mut all = credential_files_below(self.env, &self.folder, &Reach::default())?;
            all.retain(|file| self.is_adding() && self.names(file));
            return Ok(all);
        };
        let options = &self.git.options;
        let mut pathspecs = self.pathspecs();
        let mut question = vec!["ls-files", "-z", "--full-name", "--modified"];
        if self.is_adding() {
            if options.operands.is_empty() && options.has("-A --all -u --update") {
                pathspecs.push(":/");
            }
            pathspecs.retain(|pathspec| self.may_reach_credentials(pathspec, repository));
            if pathspecs.is_empty() || options.has("-n") {
                return Ok(Vec::new());
            }
            if !options.has("-u --update") {
                question.push("--others");
            }
            if !self.git.is_forced() {
                question.push("--exclude-standard");
            }
        } else {
            // What a merge brings in is in the history already.
            if repository.is_merging() {
                return Ok(Vec::new());
            }
            question = vec![
                "diff",
                "-z",
                "--name-only",
                "--no-relative",
                "--diff-filter=AM",
            ];
            let takes_work_tree = options.has("-a --all") || !pathspecs.is_empty();
            let has_head = takes_work_tree && self.env.git(&self.folder).resolve("HEAD")?.is_some();
            question.push(if has_head { "HEAD" } else { "--cached" });
        }
        question.push("--");
        question.extend(pathspecs);
        let names = git::names(&self.env.git(&self.folder).run(question)?);
        Ok(names.iter().map(|name| repository.path(name)).collect())
    }

    fn pathspecs(&self) -> Vec<&str> {
        let known = self.git.options.operands.iter().filter(|it| it.is_known());
        let texts = known.map(|arg| arg.text.as_str());
        texts.filter(|text| !text.is_empty()).collect()
    }

    /// Naming a few source files, as most calls do, is not worth asking git.
    fn may_reach_credentials(&self, pathspec: &str, repository: &Project) -> bool {
        let path = self.path_of(pathspec);
        let is_pattern = pathspec.starts_with(':') || pathspec.contains(['*', '?', '[']);
        let may_hold = secret::is_credential_path(&path) || files::is_small_data_file(&path);
        repository.relative(&path).is_some() && (is_pattern || may_hold || path.is_dir())
    }

    fn path_of(&self, pathspec: &str) -> PathBuf {
        paths::real(&self.folder.join(paths::native(pathspec)))
    }

    /// Whether its words take in a file, for where git cannot be asked yet.
    fn names(&self, file: &Path) -> bool {
        let pathspecs = self.pathspecs();
        if pathspecs.is_empty() {
            return self.git.options.has("-A --all") && file.starts_with(&self.folder);
        }
        pathspecs
            .iter()
            .any(|it| file.starts_with(self.path_of(it)))
    }

    fn brings_credentials(&self, file: &Path) -> Result<bool, Broken> {
        let Some(content) = secret::start_of(file)? else {
            return Ok(false);
        };
        let holds = secret::holds(file);
        if holds == Holds::Nothing && files::exposure(self.env, file)?.is_none() {
            // A file that is staged already counts as tracked, and so as harmless to show.
            let has_issued = secret::find(&content).iter().any(|found| found.is_issued);
            if !has_issued {
                return Ok(false);
            }
        }
        let committed = self.committed(file)?;
        if new_credential(&content, committed.as_deref().unwrap_or_default()).is_some() {
            return Ok(true);
        }
        // A weak password counts only in a new file of the user's, which nobody has staged yet.
        if committed.is_some() || !self.is_adding() || holds == Holds::Perhaps {
            return Ok(false);
        }
        let has_secret = (files::settings_lines(&content).iter()).any(|line| line.secret.is_some());
        Ok(has_secret && (self.git.is_forced() || !self.env.is_scratch(file, State::Untracked)))
    }

    fn committed(&self, file: &Path) -> Result<Option<String>, Broken> {
        let Some(repository) = &self.repository else {
            return Ok(None);
        };
        let git = self.env.git(&repository.root);
        let bytes = git.show("HEAD", &repository.name(file))?;
        Ok(bytes.map(|bytes| text::decode(&bytes).into_owned()))
    }

    /// Whether another part of the command ignores, removes or unstages the file.
    fn is_kept_out(&self, file: &Path) -> bool {
        let mut calls = self.script.calls.iter();
        let earlier = 0..self.index;
        calls.any(|call| self.is_unstaged_by(call, file))
            || earlier.clone().any(|it| takes_away(self.script, it, file))
            || (self.is_adding() && !self.git.is_forced() && self.will_be_ignored(file))
    }

    fn is_unstaged_by(&self, call: &Call, file: &Path) -> bool {
        let Some(git) = GitCall::parse(call, &["reset", "restore", "rm"]) else {
            return false;
        };
        let unstages_all = git.verb == "reset" && git.options.operands.is_empty();
        let mut operands = git.options.operands.iter();
        (unstages_all && !self.is_adding())
            || operands.any(|operand| file.starts_with(self.path_of(&operand.text)))
    }

    /// By the rules that git does not know yet: those that the command writes first, and those of
    /// a folder that is no repository so far.
    fn will_be_ignored(&self, file: &Path) -> bool {
        let mut rules = String::new();
        if self.repository.is_none() {
            // Rules that cannot be read ignore nothing.
            let written = secret::start_of(&self.folder.join(".gitignore")).unwrap_or_default();
            rules.extend(written);
        }
        for (index, call) in self.script.calls[..self.index].iter().enumerate() {
            for effect in targets::effects(call, index) {
                let target = &effect.target.text;
                if !target.ends_with(".gitignore") && !target.ends_with("info/exclude") {
                    continue;
                }
                match effect.action {
                    FileAction::Write(Some(text)) | FileAction::Append(Some(text)) => {
                        rules.extend(["\n", &text.text]);
                    }
                    FileAction::Remove { .. } | FileAction::Move => {}
                    // The commit that follows is looked at too, unless it is in this command.
                    _ => return true,
                }
            }
        }
        let root = self.repository.as_ref().map_or(&self.folder, |it| &it.root);
        let name = paths::relative(file, root).unwrap_or_default();
        let mut patterns = rules.lines().map(str::trim).filter(|it| !it.is_empty());
        patterns.any(|pattern| glob::matches(pattern, &name))
    }
}

/// Whether the call at `index` moves or removes `file`.
pub(super) fn takes_away(script: &Script, index: usize, file: &Path) -> bool {
    let call = &script.calls[index];
    for effect in targets::effects(call, index) {
        if matches!(effect.action, FileAction::Move | FileAction::Remove { .. }) {
            let named = targets::named(call, &effect.target);
            let mut paths = named.iter().filter_map(|path| environment::locate(path));
            if paths.any(|path| file.starts_with(path)) {
                return true;
            }
        }
    }
    false
}
