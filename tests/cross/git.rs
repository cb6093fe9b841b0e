//! `git.exe` for wine, where Git for Windows is not at hand: it passes each call to the machine's own git.
//!
//! wine starts a Linux program but can neither wait for it nor give it pipes, so all of that goes through files.

use std::ffi::{CStr, c_char, c_void};
use std::io::{self, Read, Write};
use std::os::windows::ffi::OsStrExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::{Duration, UNIX_EPOCH};
use std::{env, fs, thread};

unsafe extern "system" {
    fn GetModuleHandleA(name: *const c_char) -> *mut c_void;
    fn GetProcAddress(
        module: *mut c_void,
        name: *const c_char,
    ) -> Option<unsafe extern "C" fn(*const u16) -> *const c_char>;
}

fn main() -> io::Result<ExitCode> {
    let unique = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let folder = env::temp_dir().join(format!("git-{}-{unique}", std::process::id()));
    fs::create_dir(&folder)?;
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    fs::write(folder.join("in"), input)?;

    let passed = env::vars().filter(|(name, _)| name.starts_with("GIT_") || name == "LC_ALL");
    let mut words: Vec<String> = passed
        .map(|(name, value)| format!("{name}={}", word(&value)))
        .collect();
    words.push(format!(
        "HOME={}",
        word(&env::var("USERPROFILE").unwrap_or_default())
    ));
    words.extend(
        [env!("UNIX_GIT").to_owned()]
            .into_iter()
            .chain(env::args().skip(1))
            .map(|text| word(&text)),
    );
    let [cwd, work] =
        [env::current_dir()?, folder.clone()].map(|path| word(&path.to_string_lossy()));
    let call = format!(
        "(cd {cwd} && env -i PATH=\"$PATH\" {}) <in >out 2>err",
        words.join(" ")
    );
    fs::write(
        folder.join("run"),
        format!("PATH=/usr/bin:/bin; cd {work}; {call}; echo $? >last; mv last code\n"),
    )?;
    Command::new(r"Z:\bin\sh")
        .arg(unix(&folder.join("run")))
        .spawn()?;

    let code = loop {
        match fs::read_to_string(folder.join("code")) {
            Ok(code) => break code.trim().parse::<u8>().map_err(io::Error::other)?,
            Err(_) => thread::sleep(Duration::from_millis(5)),
        }
    };
    io::stdout().write_all(&fs::read(folder.join("out"))?)?;
    io::stderr().write_all(&fs::read(folder.join("err"))?)?;
    fs::remove_dir_all(folder)?;
    Ok(code.into())
}

/// One word for `sh`. A Windows path becomes Linux's.
fn word(text: &str) -> String {
    let text = if Path::new(text).is_absolute() {
        unix(Path::new(text))
    } else {
        text.to_owned()
    };
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn unix(path: &Path) -> String {
    let wide: Vec<u16> = path.as_os_str().encode_wide().chain([0]).collect();
    // SAFETY: wine's function takes a text that ends in a zero, and gives another, or null.
    unsafe {
        let convert = GetProcAddress(
            GetModuleHandleA(c"kernel32".as_ptr()),
            c"wine_get_unix_file_name".as_ptr(),
        );
        let name = convert.expect("this is not wine")(wide.as_ptr());
        assert!(!name.is_null(), "`{}` is not there", path.display());
        CStr::from_ptr(name).to_string_lossy().into_owned()
    }
}
