//! Reports in Checkstyle's XML, which many other tools write too.

use quick_xml::events::{BytesStart, Event};

use super::printed::{Printed, PrintedFinding};
use crate::tool::definition::ReportSpec;

/// `None` unless the text holds a whole report. Prose may come before and after it.
pub(super) fn read(spec: &ReportSpec, text: &str) -> Option<Printed> {
    let mut reader = quick_xml::Reader::from_str(&text[text.find("<checkstyle")?..]);
    let mut files = Vec::new();
    let mut findings = Vec::new();
    loop {
        // XML that does not parse is no report, which the caller says.
        match reader.read_event().ok()? {
            Event::Empty(element) if element.name().as_ref() == "checkstyle" => break,
            Event::End(element) if element.name().as_ref() == "checkstyle" => break,
            Event::Start(element) | Event::Empty(element) => match element.name().as_ref() {
                "file" => files.push(attribute(&element, "name")),
                "error" => findings.push(PrintedFinding::from_fields(|field| match field {
                    "path" => files.last().cloned().unwrap_or_default(),
                    "rule" => attribute(&element, "source"),
                    field => attribute(&element, field),
                })),
                _ => {}
            },
            Event::Eof => return None,
            _ => {}
        }
    }
    Some(Printed {
        findings,
        files: spec.files.is_some().then_some(files),
        ..Printed::default()
    })
}

/// Empty if it is not there, or cannot be read: a finding then has less to say, and still counts.
fn attribute(element: &BytesStart, name: &str) -> String {
    let Ok(Some(attribute)) = element.try_get_attribute(name) else {
        return String::new();
    };
    let value = quick_xml::escape::unescape(&attribute.value);
    value.map_or_else(|_| attribute.value.to_string(), String::from)
}
