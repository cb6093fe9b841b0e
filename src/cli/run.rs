//! `hookd run`

pub fn main(_: &[std::ffi::OsString]) -> std::process::ExitCode {
    std::process::ExitCode::SUCCESS
}
