//! A user's command, from a string to words. No shell runs it, so what only a shell could mean is
//! refused.

const EMPTY: &str = "the command is empty";

/// Splits at white space. Both kinds of quote group, and a backslash is itself, as in a Windows
/// path.
pub(crate) fn split(line: &str) -> Result<Vec<String>, String> {
    let needs_shell = |what: &str| {
        let script = serde_json::Value::from(line);
        format!(
            "no shell runs this command, so {what} would not work: write it as [\"sh\", \"-c\", \
             {script}]"
        )
    };
    let mut words = Vec::new();
    let mut word = None::<String>;
    let mut quote = None;
    for c in line.trim().chars() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (None, '"' | '\'') => {
                quote = Some(c);
                // Even empty quotes make a word.
                word.get_or_insert_default();
            }
            (None, '|' | '&' | ';' | '<' | '>' | '(' | ')' | '`' | '$' | '*') => {
                return Err(needs_shell(&format!("`{c}`")));
            }
            (None, '\n') => return Err(needs_shell("a second line")),
            (None, '=') if words.is_empty() && word.as_deref().is_some_and(is_name) => {
                return Err(needs_shell("a leading `NAME=`"));
            }
            (None, _) if c.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    match quote {
        Some(open) => Err(format!("the command has a {open} that is never closed")),
        None if words.first().is_none_or(String::is_empty) => Err(EMPTY.into()),
        None => Ok(words),
    }
}

/// The words as one line, for a person to read.
pub(crate) fn join<T: AsRef<str>>(words: &[T]) -> String {
    let quoted: Vec<String> = words.iter().map(|word| quote(word.as_ref())).collect();
    quoted.join(" ")
}

fn quote(word: &str) -> String {
    // As a second word, since `NAME=` is refused only in the first.
    match split(&format!("x {word}")) {
        Ok(read) if read[1..] == [word] => word.to_owned(),
        _ if word.contains('\'') => format!("\"{word}\""),
        _ => format!("'{word}'"),
    }
}

fn is_name(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn quotes_group_and_backslashes_stay() {
        assert_eq!(
            split(r#"C:\bin\x.exe -k "a b" 'c$'d "" --n=1"#).unwrap(),
            [r"C:\bin\x.exe", "-k", "a b", "c$d", "", "--n=1"]
        );
    }

    #[test]
    fn what_needs_a_shell_is_refused_with_the_form_that_works() {
        for line in [
            "a && b",
            "a | b",
            "a > f",
            "echo $X",
            "lint *.py",
            "CI=1 a",
            "a\nb",
        ] {
            assert!(
                split(line).unwrap_err().contains(r#"["sh", "-c", ""#),
                "{line}"
            );
        }
        assert!(split(" ").is_err());
        assert!(split("a 'b").is_err());
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn joined_words_split_back(rest in proptest::collection::vec("[ -!#-~한]{0,8}", 0..5)) {
            let words = [vec!["run".to_owned()], rest].concat();
            prop_assert_eq!(split(&join(&words)), Ok(words));
        }
    }
}
