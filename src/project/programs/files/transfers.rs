//! The programs that copy or move files. Where each file lands depends on what is on the disk.

use crate::event::Dialect;
use crate::project::programs::GitCall;
use crate::shell::{Arg, Call, Options};

const RSYNC_VALUED: &str = "-e -f --rsh --exclude --include --filter --exclude-from --files-from \
                            --rsync-path --chmod --chown --port";

pub(crate) struct Transfer {
    pub sources: Vec<Arg>,
    /// A folder to put them in, or the new name of the only one.
    pub destination: Arg,
    pub moves: bool,
    /// It leaves alone a file that is there already.
    pub spares_existing: bool,
}

/// A copy that also deletes from the destination whatever the source lacks.
pub(crate) struct Mirror {
    /// Without its machine. `None` if it is on another one, or there are several.
    pub source: Option<Arg>,
    /// The folder that is made like the source, without its machine.
    pub destination: Arg,
    pub is_remote: bool,
    /// Patterns for what is left alone.
    pub excluded: Vec<String>,
}

impl Transfer {
    pub(crate) fn from_call(call: &Call) -> Option<Self> {
        match call.program.as_str() {
            "cp" | "mv" | "ln" | "install" => Self::posix(call),
            "copy" | "move" | "ren" | "rename" if call.dialect == Dialect::Cmd => {
                let operands = Options::slashed(&call.args).operands;
                Self::to_last(&operands, call.program != "copy")
            }
            "copy-item" | "move-item" | "rename-item" => Self::cmdlet(call),
            "git" => {
                let git = GitCall::parse(call, &["mv"])?;
                let paths: Vec<Arg> = git.options.operands.iter().map(|it| git.path(it)).collect();
                Some(Self {
                    spares_existing: !git.is_forced(),
                    ..Self::to_last(&paths.iter().collect::<Vec<_>>(), true)?
                })
            }
            _ => None,
        }
    }

    fn posix(call: &Call) -> Option<Self> {
        let options = Options::posix(&call.args, "-t -m -o -g -S");
        let mut operands = options.operands.clone();
        operands.extend(options.value("-t"));
        Some(Self {
            spares_existing: options.has("-n --no-clobber -b --backup --update -i")
                || (call.program == "ln" && !options.has("-f")),
            ..Self::to_last(&operands, call.program == "mv")?
        })
    }

    fn cmdlet(call: &Call) -> Option<Self> {
        let options = Options::powershell(&call.args, "-filter -include -exclude -destination");
        if options.has("-whatif") {
            return None;
        }
        let mut operands = options.operands.clone();
        operands.extend(options.value("-destination"));
        let moves = call.program != "copy-item";
        Some(Self {
            spares_existing: moves && !options.has("-force"),
            ..Self::to_last(&operands, moves)?
        })
    }

    fn to_last(operands: &[&Arg], moves: bool) -> Option<Self> {
        let (&destination, sources) = operands.split_last()?;
        Some(Self {
            sources: sources.iter().copied().cloned().collect(),
            destination: destination.clone(),
            moves,
            spares_existing: false,
        })
    }
}

impl Mirror {
    pub(crate) fn from_call(call: &Call) -> Option<Self> {
        match call.program.as_str() {
            "rsync" => Self::rsync(call),
            "robocopy" => Self::robocopy(call),
            _ => None,
        }
    }

    fn rsync(call: &Call) -> Option<Self> {
        let options = Options::posix(&call.args, RSYNC_VALUED);
        let mut words = call.args.iter().map(|arg| arg.text.as_str());
        let deletes = words.any(|word| word == "--del" || word.starts_with("--delete"));
        if !deletes || options.has("-n --dry-run") {
            return None;
        }
        let (&destination, sources) = options.operands.split_last()?;
        let remote_path = path_on_another_machine(destination);
        let mut mirror = Self {
            source: None,
            is_remote: remote_path.is_some(),
            destination: remote_path.unwrap_or_else(|| destination.clone()),
            excluded: Vec::new(),
        };
        if !options.has("--delete-excluded") {
            let patterns = options.values("--exclude");
            mirror.excluded = patterns.map(|pattern| pattern.text.clone()).collect();
        }
        if let [source] = sources {
            // With no slash at its end, the folder itself is put into the destination.
            let name = source.text.rsplit(['/', ':']).next().unwrap_or_default();
            if !matches!(name, "" | "." | "*") {
                mirror.destination.text.extend(["/", name]);
            }
            if path_on_another_machine(source).is_none() && !source.glob {
                mirror.source = Some((*source).clone());
            }
        }
        Some(mirror)
    }

    fn robocopy(call: &Call) -> Option<Self> {
        let options = Options::slashed(&call.args);
        if !options.has("/mir /purge") || options.has("/l") {
            return None;
        }
        Some(Self {
            source: options.operands.first().copied().cloned(),
            destination: options.operands.get(1).copied()?.clone(),
            is_remote: false,
            excluded: Vec::new(),
        })
    }
}

/// The path in `host:path`, where a relative one starts from `~`.
fn path_on_another_machine(arg: &Arg) -> Option<Arg> {
    let (host, path) = arg.text.split_once(':')?;
    let is_drive = host.len() == 1 && host.bytes().all(|byte| byte.is_ascii_alphabetic());
    if is_drive || host.contains('/') {
        return None;
    }
    if path.is_empty() || path.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '.') {
        return Some(arg.with_text(format!("~/{path}")));
    }
    Some(arg.with_text(path))
}
