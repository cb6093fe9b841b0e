//! Works out whether `find` would pick a given file, so that `find . -name '*.pyc' -delete` is not
//! `rm -rf .`.

use super::{Filter, Selection, named};
use crate::base::glob::wildcard_matches;
use crate::base::paths;
use crate::shell::{Arg, Call, listed};

const ACTIONS: &str = "-delete -exec -execdir -ok -print -print0 -printf";
const NO_VALUE: &str =
    "-depth -xdev -mount -true -readable -writable -executable -nouser -nogroup -daystart -ls";

pub(crate) fn selections(call: &Call) -> Vec<Selection<'_>> {
    let args = &call.args[call
        .args
        .iter()
        .take_while(|arg| listed("-L -H -P -E", &arg.text))
        .count()..];
    let starts = args
        .iter()
        .take_while(|arg| !arg.text.starts_with(['-', '(', '!']))
        .count();
    let (starts, expression) = args.split_at(starts);
    if starts.is_empty() {
        return vec![Selection {
            path: call.path("."),
            filter: Filter::Find {
                start: ".",
                expression,
            },
        }];
    }
    let each = starts.iter().flat_map(|start| {
        named(call, start)
            .into_iter()
            .map(move |path| (path, &start.text))
    });
    each.map(|(path, start)| Selection {
        path,
        filter: Filter::Find { start, expression },
    })
    .collect()
}

/// Whether the file at `below` the start is picked, or with `recursive` any folder above it.
pub(crate) fn takes(start: &str, expression: &[Arg], below: &str, recursive: bool) -> bool {
    let limit = |name| {
        expression.windows(2).find(|pair| pair[0].text == name)?[1]
            .text
            .parse::<usize>()
            .ok()
    };
    let has_action = expression.iter().any(|arg| listed(ACTIONS, &arg.text));
    let parts: Vec<&str> = below.split('/').filter(|part| !part.is_empty()).collect();
    let mut path = start.trim_end_matches('/').to_owned();
    for depth in 0..=parts.len().min(limit("-maxdepth").unwrap_or(usize::MAX)) {
        if depth > 0 {
            path.extend(["/", parts[depth - 1]]);
        }
        let is_file = depth == parts.len();
        let mut test = Test {
            rest: expression,
            path: &path,
            is_file,
            acted: false,
            pruned: false,
        };
        let value = depth >= limit("-mindepth").unwrap_or(0) && test.any(true, 0);
        if (test.acted || (value && !has_action)) && (is_file || recursive) {
            return true;
        } else if test.pruned {
            return false;
        }
    }
    false
}

/// The expression, evaluated for one path as it is read. A part that is not `live` is read but has
/// no effect.
struct Test<'a> {
    rest: &'a [Arg],
    path: &'a str,
    is_file: bool,
    acted: bool,
    pruned: bool,
}

impl<'a> Test<'a> {
    fn next(&mut self) -> &'a str {
        self.rest.split_off_first().map_or("", |arg| &arg.text)
    }

    fn sees(&self, words: &str) -> bool {
        self.rest
            .first()
            .is_some_and(|arg| listed(words, &arg.text))
    }

    fn any(&mut self, live: bool, depth: usize) -> bool {
        let mut value = false;
        loop {
            let mut all = true;
            while !self.rest.is_empty() && !self.sees("-o -or )") {
                all &= self.one(live && !value && all, depth);
            }
            value |= all;
            if self.next() == ")" || self.rest.is_empty() {
                return value;
            }
        }
    }

    fn one(&mut self, live: bool, depth: usize) -> bool {
        let folded = |pattern: &str, text: &str| {
            wildcard_matches(&pattern.to_lowercase(), &text.to_lowercase())
        };
        match self.next() {
            "(" if depth < 16 => self.any(live, depth + 1),
            "!" | "-not" if self.sees("-empty") => !self.next().is_empty(),
            "!" | "-not" if depth < 16 => !self.one(live, depth + 1),
            "-name" => wildcard_matches(self.next(), paths::name(self.path)),
            "-iname" => folded(self.next(), paths::name(self.path)),
            "-path" | "-wholename" => wildcard_matches(self.next(), self.path),
            "-ipath" => folded(self.next(), self.path),
            "-regex" | "-iregex" => {
                let plain = self
                    .next()
                    .replace(".*", "*")
                    .replace(['\\', '(', ')', '$'], "");
                plain
                    .split('|')
                    .any(|ending| wildcard_matches(&format!("*{ending}"), self.path))
            }
            "-type" | "-xtype" => self.next().contains(if self.is_file { 'f' } else { 'd' }),
            // Nothing is lost with an empty file.
            "-empty" | "-false" => false,
            "-size" => self.next() != "0",
            "-prune" => {
                self.pruned |= live;
                true
            }
            action if listed(ACTIONS, action) => {
                self.acted |= live;
                if listed("-exec -execdir -ok", action) {
                    while !listed("; +", self.next()) && !self.rest.is_empty() {}
                }
                true
            }
            "-a" | "-and" => true,
            // Age, owner and the like: the file may well qualify.
            test => {
                if test.starts_with('-') && !listed(NO_VALUE, test) {
                    self.next();
                }
                true
            }
        }
    }
}
