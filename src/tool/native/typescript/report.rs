//! Reads the reports of `tsc` and `vue-tsc`, `svelte-check` and `astro check`. Each gives `None`
//! for output that does not show a finished check.

use serde::Deserialize;
use serde_json::Value;

use crate::base::text::{self, pattern};
use crate::outcome::{Finding, Severity};

/// The parser's usual complaints. While there is one, `tsc` reports no type error anywhere.
const SYNTAX: [u32; 27] = [
    1002, 1003, 1005, 1010, 1011, 1068, 1109, 1110, 1126, 1127, 1128, 1129, 1131, 1134, 1135, 1136,
    1137, 1146, 1160, 1161, 1185, 1381, 1382, 1434, 1472, 17002, 17008,
];

/// The errors in `--pretty false` output, with paths as printed. One about the setup has none.
pub(crate) fn tsc(output: &str) -> Vec<Finding> {
    let error = pattern(r"^(?:(\S.*?)\((\d+),(\d+)\): )?error TS(\d+): (.*)");
    let mut findings: Vec<Finding> = Vec::new();
    let mut continues = false;
    for line in output.lines() {
        if let Some(found) = error.captures(line) {
            let number = |index| {
                found
                    .get(index)
                    .and_then(|digits| digits.as_str().parse::<u32>().ok())
            };
            let is_syntax = number(4).is_some_and(|code| SYNTAX.contains(&code));
            findings.push(Finding {
                subject: None,
                part: None,
                age: crate::outcome::Age::New,
                path: found.get(1).map(|path| path.as_str().to_owned()),
                line: number(2),
                column: number(3),
                rule: format!("TS{}", &found[4]),
                message: found[5].to_owned(),
                severity: if is_syntax {
                    Severity::Fatal
                } else {
                    Severity::Error
                },
            });
            continues = true;
        } else if let Some(last) = findings
            .last_mut()
            .filter(|_| continues && line.starts_with("  "))
        {
            last.message = format!("{} {}", last.message, line.trim());
        } else {
            continues = false;
        }
    }
    findings
}

/// The findings in `--output machine-verbose`, and how many files were checked.
pub(crate) fn svelte_check(output: &str) -> Option<(Vec<Finding>, usize)> {
    #[derive(Deserialize)]
    struct Diagnostic {
        #[serde(rename = "type")]
        level: String,
        filename: String,
        start: Position,
        message: String,
        code: Option<Value>,
    }
    #[derive(Deserialize)]
    struct Position {
        line: u32,
        character: u32,
    }

    let files = pattern(r"(?m)^\d+ COMPLETED (\d+) FILES").captures(output)?[1]
        .parse()
        .ok()?;
    let read = |json: &str| {
        let found: Diagnostic = serde_json::from_str(json).ok()?;
        let rule = match found.code {
            Some(Value::String(code)) => code,
            Some(code) => format!("TS{code}"),
            None => "svelte".to_owned(),
        };
        let severity = if found.level == "ERROR" {
            Severity::Error
        } else {
            Severity::Warning
        };
        let finding = Finding::new(rule, text::one_line(&found.message)).in_file(found.filename);
        Some(
            finding
                .at(found.start.line + 1, found.start.character + 1)
                .with_severity(severity),
        )
    };
    let findings: Option<_> = pattern(r"(?m)^\d+ (\{.*)$")
        .captures_iter(output)
        .map(|line| read(&line[1]))
        .collect();
    Some((findings?, files))
}

/// The errors in the text of `astro check`, and how many files were checked.
pub(crate) fn astro_check(output: &str) -> Option<(Vec<Finding>, usize)> {
    let tally = pattern(r"Result \((\d+) files?\):\s+- (\d+) errors?").captures(output)?;
    let read = |found: regex::Captures| {
        let rule = found
            .get(4)
            .map_or_else(|| "astro".to_owned(), |code| format!("TS{}", code.as_str()));
        Some(
            Finding::new(rule, found[5].trim())
                .in_file(&found[1])
                .at(found[2].parse().ok()?, found[3].parse().ok()?),
        )
    };
    let error = pattern(r"(?m)^(\S.*?):(\d+):(\d+) - error(?: ts\((\d+)\)| \S+)?: (.*)");
    let findings: Vec<Finding> = error
        .captures_iter(output)
        .map(read)
        .collect::<Option<_>>()?;
    (findings.len().to_string() == tally[2]).then_some((findings, tally[1].parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tsc_errors_keep_their_explanation_and_odd_paths() {
        let output = "app/(shop)/[id].ts(1,2): error TS2345: Bad.\n  Because.\nerror TS2688: No \
                      types.\n/lib.d.ts\n  * a\nb.ts(3,1): error TS1005: ')' expected.";
        let found = tsc(output);
        let told: Vec<String> = found.iter().map(Finding::to_string).collect();
        assert_eq!(
            told,
            [
                "app/(shop)/[id].ts:1:2 TS2345 Bad. Because.",
                "TS2688 No types.",
                "b.ts:3:1 TS1005 ')' expected."
            ]
        );
        assert_eq!(found[2].severity, Severity::Fatal);
    }

    #[test]
    fn a_report_without_its_tally_or_with_unread_errors_is_no_report() {
        let error = "src/pages/i.astro:2:7 - error ts(2322): Not a number.\n\n";
        let (found, files) = astro_check(&format!("{error}Result (2 files): \n- 1 error")).unwrap();
        assert_eq!(
            found[0].to_string().as_str(),
            "src/pages/i.astro:2:7 TS2322 Not a number."
        );
        assert_eq!(files, 2);
        assert_eq!(astro_check(error), None);
        assert_eq!(astro_check("Result (2 files): \n- 1 error"), None);
        assert_eq!(svelte_check("1 START \"/a\"\n1 FAILURE \"crashed\""), None);
        assert_eq!(svelte_check("1 {}\n1 COMPLETED 3 FILES 1 ERRORS"), None);
    }
}
