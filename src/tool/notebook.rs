//! A notebook as plain lines. A linter places a finding by cell and row, and telling new from old needs
//! one numbering.

use serde_json::Value;

use crate::base::paths;
use crate::outcome::Finding;

/// The text of every cell, one after the other.
pub(crate) struct Notebook {
    pub code: String,
    /// For each cell, how many lines come before it.
    starts: Vec<u32>,
}

impl Notebook {
    /// `None` for any other kind of file, and for a notebook that does not parse.
    pub(crate) fn parse(name: &str, text: &str) -> Option<Self> {
        if paths::extension(name) != "ipynb" {
            return None;
        }
        // The tool reports one that does not parse, and then no cell has to be found.
        let notebook: Value = serde_json::from_str(text).ok()?;
        let mut code = String::new();
        let mut starts = Vec::new();
        let mut lines = 0;
        for cell in notebook["cells"].as_array()? {
            let parts = cell["source"]
                .as_array()
                .map_or(std::slice::from_ref(&cell["source"]), Vec::as_slice);
            let source = parts.iter().filter_map(Value::as_str).collect::<String>() + "\n";
            starts.push(lines);
            lines += source.matches('\n').count() as u32;
            code.push_str(&source);
        }
        Some(Self { code, starts })
    }

    /// The line of [`Notebook::code`] for a row of a cell, both from 1.
    pub(crate) fn line(&self, cell: usize, row: u32) -> Option<u32> {
        Some(self.starts.get(cell.checked_sub(1)?)? + row)
    }

    /// Puts a finding back in its cell, for a reader.
    pub(crate) fn place(&self, finding: &mut Finding) {
        let Some(line) = finding.line else { return };
        let cell = self.starts.partition_point(|&start| start < line);
        if let Some(start) = cell.checked_sub(1).map(|at| self.starts[at]) {
            finding.line = Some(line - start);
            finding.message = format!("(cell {cell}) {}", finding.message);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_goes_back_to_the_cell_that_it_came_from() {
        let text = r#"{"cells": [{"source": ["a\n", "b"]}, {"source": []}, {"source": "c\nd\n"}]}"#;
        let notebook = Notebook::parse("a.ipynb", text).unwrap();
        let line = notebook.line(3, 2).unwrap();
        assert_eq!(notebook.code.lines().nth(line as usize - 1), Some("d"));
        let mut finding = Finding::new("F821", "d").at(line, 1);
        notebook.place(&mut finding);
        assert_eq!(finding.line, Some(2));
        assert_eq!(finding.message.as_str(), "(cell 3) d");
    }
}
