//! A shell command's result as Gemini CLI and Qwen Code word it for the model: the output, and then
//! lines about the process.

use crate::event::Finish;

const TRAILER_STARTS: [&str; 6] = [
    "Error: (none)",
    "Exit Code:",
    "Signal:",
    "Background PIDs:",
    "Process Group",
    "</",
];
/// How they write that no signal ended the command.
const NO_SIGNAL: [&str; 2] = ["0", "(none)"];

pub(super) fn finish(result: &str) -> Finish {
    let mut lines: Vec<&str> = result.lines().collect();
    let mut trailer = Vec::new();
    while let Some(line) = lines.pop_if(|line| is_trailer(line)) {
        trailer.push(line);
    }
    let shown = lines.join("\n");
    let Some((_, output)) = shown.split_once("Output: ") else {
        return Finish::unknown(shown);
    };
    if field(&trailer, "Signal:").is_some_and(|signal| !NO_SIGNAL.contains(&signal)) {
        return Finish::unknown(output.to_owned());
    }
    // Gemini leaves out an exit code of 0.
    match field(&trailer, "Exit Code:").unwrap_or("0").parse() {
        Ok(code) => Finish::exited(code, output.to_owned()),
        Err(_) => Finish::unknown(output.to_owned()),
    }
}

fn is_trailer(line: &str) -> bool {
    TRAILER_STARTS.iter().any(|start| line.starts_with(start))
}

fn field<'a>(trailer: &[&'a str], name: &str) -> Option<&'a str> {
    trailer
        .iter()
        .find_map(|line| line.strip_prefix(name))
        .map(str::trim)
}
