//! What the everyday file programs of each shell do to their operands.

use crate::base::paths;
use crate::event::Dialect;
use crate::shell::{Arg, Call, Mode, Options, Origin, PRESENT, listed, string_arguments};

pub(crate) struct Effect {
    pub verb: Verb,
    pub target: Arg,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    Remove {
        recursive: bool,
    },
    /// Moves it away, so it still exists.
    Move,
    /// Replaces its content, with this text if that is known.
    Write(Option<Arg>),
    Append(Option<Arg>),
    /// Changes it in place, in a way that is not worked out.
    Edit,
    /// Takes away the right to run or read it.
    Disable,
}

impl Verb {
    /// Whether a folder's files are reached too.
    pub(crate) fn is_recursive(&self) -> bool {
        matches!(
            self,
            Self::Remove { recursive: true } | Self::Move | Self::Disable
        )
    }

    /// Whether the content goes, with nothing in its place.
    pub(crate) fn destroys(&self) -> bool {
        matches!(self, Self::Remove { .. })
            || matches!(self, Self::Write(Some(text)) if text.text.trim().is_empty())
    }
}

/// What the call at `index` of its script does to files.
pub(crate) fn effects(call: &Call, index: usize) -> Vec<Effect> {
    let mut effects = match call.dialect {
        Dialect::PowerShell if call.program.contains(['-', '[']) => cmdlet(call),
        _ => program(call, index),
    };
    for redirect in &call.redirects {
        let text = call.output.clone().filter(|_| redirect.standard);
        match redirect.mode {
            Mode::Write => effects.push(Effect {
                verb: Verb::Write(text),
                target: redirect.target.clone(),
            }),
            Mode::Append => effects.push(Effect {
                verb: Verb::Append(text),
                target: redirect.target.clone(),
            }),
            Mode::Read => {}
        }
    }
    effects
}

fn each(verb: &Verb, targets: &[&Arg]) -> Vec<Effect> {
    targets
        .iter()
        .map(|target| Effect {
            verb: verb.clone(),
            target: (*target).clone(),
        })
        .collect()
}

fn program(call: &Call, index: usize) -> Vec<Effect> {
    let posix = |valued| Options::posix(&call.args, valued);
    match call.program.as_str() {
        "rm" | "unlink" | "shred" | "srm" => {
            let options = posix(if call.program == "shred" { "-n -s" } else { "" });
            each(
                &Verb::Remove {
                    recursive: options.has("-r -R --recursive"),
                },
                &options.operands,
            )
        }
        "git" => git(call),
        "python" | "node" | "ruby" => call.code.as_ref().map(deleted_by_code).unwrap_or_default(),
        "rimraf" | "del-cli" => each(&Verb::Remove { recursive: true }, &posix("").operands),
        "rd" | "rmdir" | "del" | "erase" => cmd_delete(call),
        "robocopy" => match Options::slashed(&call.args) {
            options if options.has("/mir /purge") && !options.has("/l") => each(
                &Verb::Remove { recursive: true },
                options.operands.get(1..2).unwrap_or(&[]),
            ),
            _ => Vec::new(),
        },
        "find" if call.has("-delete") => {
            let found = Arg {
                origins: vec![Origin::Call(index)],
                ..Arg::new(PRESENT)
            };
            each(&Verb::Remove { recursive: false }, &[&found])
        }
        "rsync" => {
            let options = posix("-e --exclude --include --filter");
            let deletes = call.args.iter().any(|arg| arg.text.starts_with("--del"))
                && !options.has("-n --dry-run");
            let local = options
                .operands
                .last()
                .filter(|target| deletes && !target.text.contains(':'));
            each(&Verb::Remove { recursive: true }, local.copied().as_slice())
        }
        "truncate" => match posix("-s --size -r") {
            options
                if options
                    .value("-s --size")
                    .is_some_and(|size| size.text == "0") =>
            {
                each(&Verb::Write(Some(Arg::default())), &options.operands)
            }
            options => each(&Verb::Edit, &options.operands),
        },
        "tee" => {
            let options = posix("");
            let text = call.output.clone();
            each(
                &if options.has("-a --append") {
                    Verb::Append(text)
                } else {
                    Verb::Write(text)
                },
                &options.operands,
            )
        }
        "sponge" => each(&Verb::Write(None), &posix("").operands),
        "dd" => {
            let output = call
                .args
                .iter()
                .find_map(|arg| Some(arg.with_text(arg.text.strip_prefix("of=")?)));
            each(
                &Verb::Write(call.has("if=/dev/zero if=/dev/null").then(Arg::default)),
                output.as_ref().as_slice(),
            )
        }
        "curl" => each(
            &Verb::Write(None),
            posix("-o --output").value("-o --output").as_slice(),
        ),
        "sed" | "perl" | "yq" => match posix("-e -f -i? --expression") {
            options if options.has("-i --in-place --inplace") => {
                let script = usize::from(!options.has("-e -f --expression"));
                each(&Verb::Edit, options.operands.get(script..).unwrap_or(&[]))
            }
            _ => Vec::new(),
        },
        "cp" | "mv" | "ln" | "install" => {
            let options = posix("-t -m -o -g -S");
            let keeps = options.has("-n --no-clobber -b --backup --update -i")
                || (call.is("ln") && !options.has("-f"));
            let mut operands = options.operands.clone();
            operands.extend(options.value("-t"));
            transfer(call, &operands, call.program == "mv", keeps)
        }
        "copy" | "move" | "ren" | "rename" if call.dialect == Dialect::Cmd => transfer(
            call,
            &Options::slashed(&call.args).operands,
            call.program != "copy",
            false,
        ),
        "chmod" => {
            let mut args = call
                .args
                .iter()
                .filter(|arg| !listed("-R -f -v --", &arg.text));
            let disables = args
                .next()
                .is_some_and(|mode| match mode.text.split_once(['-', '=']) {
                    Some((who, rights)) if mode.text.contains('-') => {
                        !listed("g o go", who) && rights.contains(['x', 'r'])
                    }
                    Some((_, rights)) => !rights.contains('x'),
                    None => u32::from_str_radix(&mode.text, 8).is_ok_and(|bits| bits & 0o100 == 0),
                });
            if disables {
                each(&Verb::Disable, &args.collect::<Vec<_>>())
            } else {
                Vec::new()
            }
        }
        _ => Vec::new(),
    }
}

/// `git rm`, `git mv`, and taking a file from another commit.
fn git(call: &Call) -> Vec<Effect> {
    let Some((_, verb, args)) = call
        .git()
        .filter(|(_, verb, _)| listed("rm mv checkout restore", verb))
    else {
        return Vec::new();
    };
    let options = Options::posix(args, "-s --source -b");
    let verb = match verb {
        "rm" if !options.has("--cached -n") => Verb::Move,
        "mv" => return transfer(call, &options.operands, true, true),
        "checkout" if options.operands.len() > 1 && options.operand(0) != "HEAD" => Verb::Edit,
        "restore" if options.has("-s --source") => Verb::Edit,
        _ => return Vec::new(),
    };
    each(&verb, &options.operands)
}

/// A short program that deletes a path given as a plain string, such as `shutil.rmtree("src")`.
fn deleted_by_code(code: &Arg) -> Vec<Effect> {
    const DELETERS: [&str; 6] = [
        "rmtree(",
        "os.remove(",
        "os.unlink(",
        "rmSync(",
        "unlinkSync(",
        "rm_rf(",
    ];
    let paths = string_arguments(&code.text, &DELETERS).into_iter();
    paths
        .map(|path| Effect {
            verb: Verb::Remove { recursive: true },
            target: Arg::new(path),
        })
        .collect()
}

fn cmd_delete(call: &Call) -> Vec<Effect> {
    let options = Options::slashed(&call.args);
    let at_any_depth = |arg: &&Arg| {
        let text = arg.text.replace("*.*", "*");
        let name = text.rfind(['/', '\\']).map_or(0, |at| at + 1);
        let deep = options.has("/s") && text[name..].contains('*') && &text[name..] != "*";
        arg.with_text(if deep {
            format!("{}**/{}", &text[..name], &text[name..])
        } else {
            text
        })
    };
    let targets: Vec<Arg> = options.operands.iter().map(at_any_depth).collect();
    let targets: Vec<&Arg> = targets.iter().collect();
    // Without `/s`, `rmdir` takes only empty folders. `del` of a folder takes the files in it.
    if call.is("rd rmdir") && !options.has("/s") {
        Vec::new()
    } else {
        each(&Verb::Remove { recursive: true }, &targets)
    }
}

/// A copy or a move: the last operand is where to.
fn transfer(call: &Call, operands: &[&Arg], moves: bool, keeps_existing: bool) -> Vec<Effect> {
    let Some((destination, sources)) = operands.split_last() else {
        return Vec::new();
    };
    if moves && destination.text == "/dev/null" {
        return each(&Verb::Remove { recursive: true }, sources);
    }
    let mut effects = if moves {
        each(&Verb::Move, sources)
    } else {
        Vec::new()
    };
    let into_folder = paths::native(&call.path(&destination.text)).is_dir();
    for source in sources {
        let name = paths::name(&call.path(&source.text)).to_owned();
        let target = if into_folder {
            destination.with_text(format!("{}/{name}", destination.text))
        } else {
            (*destination).clone()
        };
        if !(keeps_existing && paths::native(&call.path(&target.text)).exists()) {
            effects.push(Effect {
                verb: Verb::Write((source.text == "/dev/null").then(Arg::default)),
                target,
            });
        }
    }
    effects
}

fn cmdlet(call: &Call) -> Vec<Effect> {
    let options = Options::powershell(
        &call.args,
        "-filter -include -exclude -value -itemtype -type -inputobject -width",
    );
    if options.has("-whatif") {
        return Vec::new();
    }
    let piped: Vec<Arg> = call
        .input
        .iter()
        .flat_map(|input| input.text.lines().map(|line| input.with_text(line)))
        .collect();
    let targets = if options.operands.is_empty() {
        piped.iter().collect()
    } else {
        options.operands.clone()
    };
    let first = options.operands.get(..1).unwrap_or(&[]);
    let given = options
        .value("-value -inputobject")
        .or(options.operands.get(1).copied())
        .or(call.input.as_deref());
    let text = given.filter(|text| !text.is_opaque()).cloned();
    match call.program.as_str() {
        "remove-item" if call.has("/s /S /q /Q") => cmd_delete(call),
        "remove-item" => {
            let verb = Verb::Remove {
                recursive: options.has("-recurse") || call.has("-rf -fr"),
            };
            let narrowed = |target: &Arg| match options.value("-include -filter") {
                Some(only) => {
                    let folder = call.path(target.text.trim_end_matches('*'));
                    only.with_text(format!(
                        "{folder}/{}{}",
                        if verb.is_recursive() { "**/" } else { "" },
                        only.text
                    ))
                }
                None => target.clone(),
            };
            let is_file = |target: &&Arg| {
                !target
                    .text
                    .get(..4)
                    .is_some_and(|drive| drive.eq_ignore_ascii_case("env:"))
            };
            let targets = targets.into_iter().filter(is_file);
            targets
                .map(|target| Effect {
                    verb: verb.clone(),
                    target: narrowed(target),
                })
                .collect()
        }
        "[system.io.directory]::delete"
        | "[io.directory]::delete"
        | "[system.io.file]::delete"
        | "[io.file]::delete" => each(&Verb::Remove { recursive: true }, first),
        "clear-content" => each(&Verb::Write(Some(Arg::default())), &targets),
        "out-file" | "tee-object" if options.has("-append") => each(&Verb::Append(text), first),
        "add-content" => each(&Verb::Append(text), first),
        "set-content" | "out-file" | "tee-object" => each(&Verb::Write(text), first),
        "copy-item" => transfer(call, &options.operands, false, false),
        "move-item" | "rename-item" => {
            transfer(call, &options.operands, true, !options.has("-force"))
        }
        _ => Vec::new(),
    }
}
