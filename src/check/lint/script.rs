//! What the project's own lint script asks of a linter, so that hookd's verdict agrees with it.

use std::path::PathBuf;

use super::linter::Linter;

/// A flag and its value, if it takes one.
pub(crate) type Flag = (String, Option<String>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Script {
    pub folder: PathBuf,
    /// Those to pass on. Where several scripts run the linter, only what they all agree on.
    pub flags: Vec<Flag>,
    pub fails_on_warnings: bool,
}

impl Script {
    /// Sums up the nearest of the [`Tool::invocations`](crate::check::tool::Tool::invocations).
    pub(crate) fn of(linter: &Linter, invocations: &[(PathBuf, Vec<String>)]) -> Option<Self> {
        let (folder, _) = invocations.first()?;
        let nearest = invocations.iter().filter(|(other, _)| other == folder);
        let commands: Vec<Vec<&str>> = nearest
            .map(|(_, words)| words.iter().flat_map(|word| split(word)).collect())
            .collect();
        let each: Vec<Vec<Flag>> = commands
            .iter()
            .map(|words| forwarded(&linter.forwarded_flags, words))
            .collect();
        let flags = each[0]
            .iter()
            .filter(|flag| each.iter().all(|flags| flags.contains(flag)))
            .cloned()
            .collect();
        let has = |words: &[&str], flag: &str| {
            flag.is_empty() || format!(" {} ", words.join(" ")).contains(&format!(" {flag} "))
        };
        let fails_on_warnings = commands
            .iter()
            .any(|words| linter.strict_flags.iter().any(|flag| has(words, flag)));
        Some(Self {
            folder: folder.clone(),
            flags,
            fails_on_warnings,
        })
    }
}

/// `--flag=value` as two words.
fn split(word: &str) -> impl Iterator<Item = &str> {
    word.splitn(if word.starts_with('-') { 2 } else { 1 }, '=')
        .filter(|part| !part.is_empty())
}

fn forwarded(wanted: &[String], words: &[&str]) -> Vec<Flag> {
    let flag = |at: usize, pattern: &str| {
        let word = words[at];
        match (pattern.strip_suffix('='), pattern.split_once('*')) {
            // Only a shell could tell what a variable holds.
            (Some(name), _) => words
                .get(at + 1)
                .filter(|value| name == word && !value.contains(['$', '%']))
                .map(|value| Some((*value).to_owned())),
            (None, Some((start, end))) => {
                (word.starts_with(start) && word.ends_with(end)).then_some(None)
            }
            (None, None) => (pattern == word).then_some(None),
        }
    };
    (0..words.len())
        .filter_map(|at| {
            Some((
                words[at].to_owned(),
                wanted.iter().find_map(|pattern| flag(at, pattern))?,
            ))
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::hook::{HOOKS, Hook};

    #[test]
    fn scripts_lend_the_flags_that_they_agree_on_and_their_strictness() {
        let oxlint: Linter = Hook::from(HOOKS.iter().find(|hook| hook.id == "oxlint").unwrap())
            .private()
            .unwrap();
        let cases: [(&[&str], &str, bool); 6] = [
            (&[". --fix"], "", false),
            (&["--max-warnings=0 -c a.json"], "-c a.json", true),
            (&["--max-warnings 05 --config=$FILE"], "", false),
            (
                &["--react-plugin -D correctness src"],
                "--react-plugin -D correctness",
                false,
            ),
            (
                &["-c a.json --type-aware", "--type-aware --deny-warnings"],
                "--type-aware",
                true,
            ),
            (&["-c"], "", false),
        ];
        for (commands, flags, strict) in cases {
            let invocations: Vec<_> = commands
                .iter()
                .map(|text| (PathBuf::new(), text.split(' ').map(Into::into).collect()))
                .collect();
            let script = Script::of(&oxlint, &invocations).unwrap();
            let words: Vec<String> = script
                .flags
                .into_iter()
                .flat_map(|(flag, value)| [flag].into_iter().chain(value))
                .collect();
            assert_eq!(words.join(" ").as_str(), flags, "{commands:?}");
            assert_eq!(script.fails_on_warnings, strict, "{commands:?}");
        }
    }
}
