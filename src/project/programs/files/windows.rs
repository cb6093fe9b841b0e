//! The file commands of `cmd` and PowerShell.

use super::{FileAction, FileEffect, REMOVE_ALL};
use crate::shell::{Arg, Call, Options};

const VALUED: &str = "-filter -include -exclude -value -itemtype -type -inputobject -width";

pub(super) fn cmd_delete(call: &Call) -> Vec<FileEffect> {
    let options = Options::slashed(&call.args);
    let recurses = options.has("/s");
    // Without `/s`, `rmdir` takes only empty folders. `del` of a folder takes the files in it.
    if call.is("rd rmdir") && !recurses {
        return Vec::new();
    }
    let mut effects = Vec::new();
    for operand in &options.operands {
        let mut text = operand.text.replace("*.*", "*");
        let name_start = text.rfind(['/', '\\']).map_or(0, |at| at + 1);
        let name = &text[name_start..];
        if recurses && name.contains('*') && name != "*" {
            text.insert_str(name_start, "**/");
        }
        effects.extend(REMOVE_ALL.on(&[&operand.with_text(text)]));
    }
    effects
}

pub(super) fn cmdlet(call: &Call) -> Vec<FileEffect> {
    let options = Options::powershell(&call.args, VALUED);
    if options.has("-whatif") {
        return Vec::new();
    }
    let first = options.operands.get(..1).unwrap_or_default();
    let text = given_text(call, &options);
    let method = call.program.replace("[system.", "[");
    match method.as_str() {
        "remove-item" if call.has("/s /S /q /Q") => cmd_delete(call),
        "remove-item" => remove_item(call, &options),
        "[io.directory]::delete" | "[io.file]::delete" => REMOVE_ALL.on(first),
        "clear-content" => {
            let targets = operands_or_input(call, &options);
            FileAction::emptying().on(&targets.iter().collect::<Vec<_>>())
        }
        "new-item" if options.has("-force") && makes_a_file(&options) => {
            FileAction::Write(text.or(Some(Arg::default()))).on(first)
        }
        "out-file" | "tee-object" if options.has("-append") => FileAction::Append(text).on(first),
        "add-content" => FileAction::Append(text).on(first),
        "set-content" | "out-file" | "tee-object" | "[io.file]::writealltext" => {
            FileAction::Write(text).on(first)
        }
        _ => Vec::new(),
    }
}

fn makes_a_file(options: &Options) -> bool {
    let kind = options.value("-itemtype -type");
    kind.is_none_or(|kind| kind.text.eq_ignore_ascii_case("file"))
}

fn given_text(call: &Call, options: &Options) -> Option<Arg> {
    let given = options
        .value("-value -inputobject")
        .or(options.operands.get(1).copied())
        .or(call.input.as_deref())?;
    (!given.is_opaque()).then(|| given.clone())
}

fn operands_or_input(call: &Call, options: &Options) -> Vec<Arg> {
    match &call.input {
        Some(input) if options.operands.is_empty() => {
            let lines = input.text.lines();
            lines.map(|line| input.with_text(line)).collect()
        }
        _ => options.operands.iter().copied().cloned().collect(),
    }
}

fn remove_item(call: &Call, options: &Options) -> Vec<FileEffect> {
    let recursive = options.has("-recurse") || call.has("-rf -fr");
    let mut effects = Vec::new();
    for mut target in operands_or_input(call, options) {
        if target.text.to_ascii_lowercase().starts_with("env:") {
            continue;
        }
        if let Some(pattern) = options.value("-include -filter") {
            let folder = call.path(target.text.trim_end_matches('*'));
            let depth = if recursive { "**/" } else { "" };
            target = pattern.with_text(format!("{folder}/{depth}{}", pattern.text));
        }
        effects.push(FileEffect {
            action: FileAction::Remove { recursive },
            target,
        });
    }
    effects
}
