//! The `#!` line of a script.

use super::paths;

/// The program that a `#!` line names, without its Unix folder, and its flags.
pub(crate) fn interpreter(script: &str) -> Option<Vec<String>> {
    let words = script
        .lines()
        .next()?
        .strip_prefix("#!")?
        .split_whitespace();
    let mut words = words.skip_while(|word| paths::name(word) == "env" || *word == "-S");
    Some(
        [paths::name(words.next()?)]
            .into_iter()
            .chain(words)
            .map(String::from)
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_first_line_names_its_interpreter() {
        assert_eq!(
            interpreter("#!/usr/bin/env -S node --flag\r\nx").unwrap(),
            ["node", "--flag"]
        );
        assert_eq!(interpreter("#! /bin/sh\n").unwrap(), ["sh"]);
        assert_eq!(interpreter("#!/usr/bin/env\n"), None);
        assert_eq!(interpreter("MZ"), None);
    }
}
