//! What a program that prints or searches text leaves of the credentials that it is given.
//!
//! The everyday filters are run over the real lines. For the others, and for lines that cannot be
//! read from here, the program's words decide.

use std::ops::RangeInclusive;

use super::exposure::{Exposure, Line, SHORTEST_GIVEAWAY};
use super::pattern::{LineSearch, Syntax, compiled};
use super::sed::SedScript;
use crate::project::programs::Role;
use crate::shell::{Arg, Call, Options};

const SEARCH_VALUED: &str = "-e -f -m -A -B -C -g -t -T --regexp --file --include --exclude \
                             --exclude-dir --glob --type --max-count --context --after-context \
                             --before-context";
/// What `head` and `tail` print when they are given no count.
const USUAL_LINE_COUNT: usize = 10;

/// A call to a program that prints or searches, with its arguments told apart.
pub(super) struct TextFilter<'a> {
    call: &'a Call,
    pub options: Options<'a>,
}

impl<'a> TextFilter<'a> {
    pub(super) fn parse(call: &'a Call) -> Option<Self> {
        if !Role::Prints.fits(call) && !Role::Searches.fits(call) {
            return None;
        }
        let args = &call.args;
        let options = match call.program.as_str() {
            "findstr" => Options::slashed(args),
            "sed" => Options::posix(args, "-e -f -i? --expression"),
            "awk" | "gawk" => Options::posix(args, "-F -v -f"),
            "cut" => Options::posix(args, "-d -f -c -b --delimiter --fields"),
            "head" | "tail" => Options::posix(args, "-n -c --lines"),
            "jq" | "yq" => Options::posix(args, ""),
            name if name.contains('-') => {
                Options::powershell(args, "-pattern -totalcount -tail -context")
            }
            _ if Role::Searches.fits(call) => Options::posix(args, SEARCH_VALUED),
            _ => Options::posix(args, ""),
        };
        Some(Self { call, options })
    }

    /// The patterns or programs that options give, so that no operand is one.
    fn named_patterns(&self) -> Vec<&Arg> {
        let names = if self.call.is("select-string") {
            "-pattern"
        } else {
            "-e -f --regexp --file --expression"
        };
        self.options.values(names).collect()
    }

    fn first_operand_is_pattern(&self) -> bool {
        Role::Searches.fits(self.call) && self.named_patterns().is_empty()
    }

    fn patterns(&self) -> Vec<&Arg> {
        if self.first_operand_is_pattern() {
            return self.options.operands.iter().take(1).copied().collect();
        }
        self.named_patterns()
    }

    /// The operands that it reads as files or folders.
    pub(super) fn files(&self) -> Vec<&'a Arg> {
        if self.call.is("tee tr dd where-object") {
            return Vec::new();
        }
        let skipped = usize::from(self.first_operand_is_pattern());
        self.options
            .operands
            .iter()
            .skip(skipped)
            .copied()
            .collect()
    }

    /// `None` unless the program is `grep` or one of its like.
    pub(super) fn search(&self) -> Option<LineSearch> {
        LineSearch::of_call(self.call, &self.options, &self.patterns())
    }

    /// It prints only the names of files, counts or nothing.
    pub(super) fn prints_no_lines(&self) -> bool {
        match self.call.program.as_str() {
            "grep" | "egrep" | "fgrep" | "rg" | "ag" => self.options.has(
                "-q -c -l -L --quiet --silent --count --files --files-with-matches \
                 --files-without-match",
            ),
            "sed" | "yq" => self.options.has("-i --in-place --inplace"),
            "diff" => self.options.has("-q --brief"),
            "dd" => self.mentions(&["of="]),
            "select-string" => self.options.has("-quiet"),
            _ => false,
        }
    }

    /// What is left of an exposure in the program's output.
    pub(super) fn apply(&self, exposure: Exposure) -> Option<Exposure> {
        if let Some(search) = self.search() {
            if !search.can_follow(&exposure) && self.seems_to_hide_values() {
                return None;
            }
            return search.apply(exposure);
        }
        if let Some(lines) = self.printed(&exposure) {
            return exposure.with_lines(lines);
        }
        if self.seems_to_hide_values() {
            return None;
        }
        match self.call.program.as_str() {
            "cat" | "tee" | "less" | "more" | "type" | "get-content" | "out-string" | "uniq"
            | "head" | "tail" | "sort" | "sort-object" => Some(exposure),
            "awk" | "gawk" => {
                let picked = self.awk_search().apply(exposure)?;
                Some(picked.with_unknown_lines())
            }
            _ => Some(exposure.with_unknown_lines()),
        }
    }

    /// The lines that it would print, if they can be worked out.
    fn printed(&self, exposure: &Exposure) -> Option<Vec<Line>> {
        let mut lines = exposure.lines.clone()?;
        match self.call.program.as_str() {
            "sed" => return Some(self.sed_script()?.printed(lines)),
            "cut" => return self.cut(&lines),
            _ if !exposure.is_in_order() => return None,
            "head" => lines.truncate(self.line_count()?),
            "tail" => drop(lines.drain(..lines.len().saturating_sub(self.line_count()?))),
            "sort" if self.call.args.len() == self.files().len() => {
                lines.sort_by(|one, other| one.text.cmp(&other.text));
            }
            _ => return None,
        }
        Some(lines)
    }

    fn sed_script(&self) -> Option<SedScript> {
        let parts = self.patterns();
        if self.options.has("-f -z") || parts.iter().any(|part| !part.is_known()) {
            return None;
        }
        let syntax = if self.options.has("-E -r --regexp-extended") {
            Syntax::Extended
        } else {
            Syntax::Basic
        };
        let parts: Vec<&str> = parts.iter().map(|part| part.text.as_str()).collect();
        SedScript::parse(&parts.join("\n"), syntax, self.options.has("-n --quiet"))
    }

    /// For `head` and `tail`. `None` unless they are told a plain number of lines, or nothing.
    fn line_count(&self) -> Option<usize> {
        if self.options.has("-c --bytes") {
            return None;
        }
        let mut words = self.call.args.iter().map(|arg| arg.text.as_str());
        let count = match self.options.value("-n --lines") {
            Some(count) => Some(count.text.as_str()),
            None => words.find_map(|word| word.strip_prefix('-')),
        };
        match count {
            // What is no number is left to the caller, which assumes that every line is shown.
            Some(count) if !count.starts_with('+') => count.parse().ok(),
            Some(_) => None,
            None => Some(USUAL_LINE_COUNT),
        }
    }

    fn cut(&self, lines: &[Line]) -> Option<Vec<Line>> {
        if self.options.has("--complement") {
            return None;
        }
        let kept = positions(&self.options.value("-f --fields -c -b")?.text)?;
        let delimiter = match self.options.value("-d --delimiter") {
            Some(delimiter) => delimiter.text.as_str(),
            None => "\t",
        };
        let mut printed = Vec::new();
        for line in lines {
            let text = if self.options.has("-c -b") {
                picked(line.text.chars(), &kept).collect()
            } else if line.text.contains(delimiter) {
                let fields: Vec<&str> = picked(line.text.split(delimiter), &kept).collect();
                fields.join(delimiter)
            } else {
                line.text.clone()
            };
            printed.push(line.rewritten(text));
        }
        Some(printed)
    }

    /// The lines that an `awk` program of the form `/pattern/ { … }` looks at.
    fn awk_search(&self) -> LineSearch {
        let program = self.options.operand(0).trim();
        let Some((pattern, action)) = program.strip_prefix('/').and_then(|it| it.split_once('/'))
        else {
            return LineSearch::default();
        };
        let action = action.trim();
        let is_one_block = action.starts_with('{') && action.find('}') == Some(action.len() - 1);
        if action.is_empty() || is_one_block {
            LineSearch::for_regex(compiled(pattern, false))
        } else {
            LineSearch::default()
        }
    }

    /// Whether its words say that it prints only names, or the first few characters.
    fn seems_to_hide_values(&self) -> bool {
        let value = |names: &str| self.options.value(names).map_or("", |it| it.text.as_str());
        let is_few = |count: &str| count.parse().is_ok_and(|it: usize| it < SHORTEST_GIVEAWAY);
        match self.call.program.as_str() {
            "grep" | "egrep" | "rg" => {
                self.options.has("-o") && self.patterns().into_iter().all(matches_only_names)
            }
            "cut" => {
                let takes_name = value("-d") == "=" && value("-f") == "1";
                takes_name || value("-c").strip_prefix("1-").is_some_and(is_few)
            }
            "sed" => self.mentions(&["=.*/", "=.*$/", "=.+/", "=.*|", "=).*/", "=\\).*/"]),
            "awk" | "gawk" => {
                self.mentions(&["print $1", "length("])
                    && self.mentions(&["="])
                    && !self.mentions(&["$2}", "$2 }", "$0"])
            }
            "jq" | "yq" => self.mentions(&["keys", "length", "has("]),
            "head" | "tail" => is_few(value("-c")) && !value("-c").starts_with('+'),
            "select-object" => self.call.has("Name name Key key") && !self.mentions(&["alue"]),
            _ => false,
        }
    }

    fn mentions(&self, parts: &[&str]) -> bool {
        let mut args = self.call.args.iter();
        args.any(|arg| parts.iter().any(|part| arg.text.contains(part)))
    }
}

/// As `^[A-Z_]+` and `^[^=]*=` do.
fn matches_only_names(pattern: &Arg) -> bool {
    let pattern = &pattern.text;
    let stays_in_name = !pattern.replace("^=", "").contains(['=', '.']);
    pattern.ends_with('=') || (pattern.starts_with('^') && stays_in_name)
}

/// A list such as `1,3-`, as `cut` reads it. `None` for anything else.
fn positions(list: &str) -> Option<Vec<RangeInclusive<usize>>> {
    let mut ranges = Vec::new();
    for item in list.split(',') {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        ranges.push(position_or(first, 1)?..=position_or(last, usize::MAX)?);
    }
    Some(ranges)
}

fn position_or(text: &str, if_left_out: usize) -> Option<usize> {
    if text.is_empty() {
        return Some(if_left_out);
    }
    // What is no number is left to the caller, which assumes that everything is shown.
    text.parse().ok()
}

fn picked<T>(
    items: impl Iterator<Item = T>,
    kept: &[RangeInclusive<usize>],
) -> impl Iterator<Item = T> {
    let numbered = (1..).zip(items);
    numbered
        .filter(|(position, _)| kept.iter().any(|range| range.contains(position)))
        .map(|(_, item)| item)
}
