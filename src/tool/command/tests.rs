use super::*;

const ODD_NAME: &str = "/a b';echo $HOME\"`x` $(y) *";

fn filled(words: &[&str], files: &[&str]) -> Result<Filled, Broken> {
    let files: Vec<String> = files.iter().map(|&file| file.to_owned()).collect();
    let mut values = Values::default();
    values.set(FILE, files.first().cloned());
    values.set(PATH, files.first().cloned());
    values.set(FILES, files);
    values.set("{none}", None);
    let words: Vec<String> = words.iter().map(|&word| word.to_owned()).collect();
    fill(&words, &values)
}

fn words(command: &[&str], files: &[&str]) -> Vec<String> {
    filled(command, files).unwrap().words
}

#[test]
fn names_become_arguments() {
    assert_eq!(
        words(&["x", "--in={file}"], &["/a {files}"]),
        ["x", "--in=/a {files}"]
    );
    assert_eq!(
        words(&["x", "{files}"], &["/a", "/b c"]),
        ["x", "/a", "/b c"]
    );
    assert_eq!(
        words(&["x", "--with={none}", "{other}"], &[]),
        ["x", "{other}"]
    );
    for command in [
        &["python3", "-c", "import sys", "{file}"][..],
        &["python3", "lint.py", "-c", "{file}"],
        &["grep", "eval", "{file}"],
        &["sh", "lint.sh", "-c", "{file}"],
        &["pwsh", "-NoProfile", "-File", "lint.ps1", "{file}"],
    ] {
        assert_eq!(
            words(command, &[ODD_NAME]).last().unwrap(),
            ODD_NAME,
            "{command:?}"
        );
    }
}

#[cfg(unix)]
fn printed(command: &[&str], files: &[&str]) -> String {
    let words = words(command, files);
    let command = crate::process::Command::new(&words[0]).args(&words[1..]);
    command
        .run(std::time::Duration::from_mins(1))
        .unwrap()
        .text()
}

#[cfg(unix)]
#[test]
fn a_name_stays_text_in_a_shell_script_however_it_is_quoted() {
    for script in [
        "printf %s {file}",
        "printf %s '{file}'",
        "printf %s \"{file}\"",
        ": \\'; printf %s {file}",
        "printf %s \"$(printf %s {file})\"",
        "printf %s \"$(printf %s \"{file}\")\"",
        "printf %s \"`printf %s {file}`\"",
        "# the team's check of {file}\nprintf %s {file}",
        "show() { printf %s {file}; }; show other",
        "case a in a) printf %s {file};; esac",
        "for path in {files}; do printf %s \"${path}\"; done",
        "printf %s {file} | sed -n p",
        "[ $# = 0 ] && (printf %s {path})",
    ] {
        assert_eq!(
            printed(&["sh", "-c", script], &[ODD_NAME]),
            ODD_NAME,
            "{script}"
        );
    }
    for shell in [
        &["bash", "-ce"][..],
        &["bash", "-c", "-e"],
        &["bash", "-euo", "pipefail", "-c"],
        &["env", "-i", "/bin/sh", "-c", "--"],
    ] {
        let command = [shell, &["printf %s {file}"]].concat();
        assert_eq!(printed(&command, &[ODD_NAME]), ODD_NAME, "{shell:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_script_keeps_its_own_parameters_and_gets_a_word_for_each_file() {
    let command = [
        "sh",
        "-c",
        "printf '<%s>' $0 \"$@\" \"{files}\"",
        "name",
        "{file}",
    ];
    assert_eq!(printed(&command, &["/a b", "/c"]), "<name></a b></a b></c>");
}

#[cfg(unix)]
proptest::proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn no_value_is_ever_part_of_a_script(script in "[a-z \"'`$()#;|\\\\\n]{0,20}", end in "[\"')`]{0,3}") {
        if let Ok(filled) = filled(&["sh", "-c", &format!("{script}{{file}}{end}")], &[ODD_NAME]) {
            proptest::prop_assert!(!filled.words[2].contains("HOME"));
        }
    }
}

#[test]
fn a_name_that_would_be_read_as_code_is_refused() {
    for command in [
        &["python3", "-c", "open('{file}')"][..],
        &["node", "--eval=read('{file}')"],
        &["perl", "-ne", "print '{file}'"],
        &["ssh", "host", "cat", "{file}"],
        &["make", "lint", "FILE={file}"],
        &["fish", "-c", "cat {file}"],
        &["sh", "-c", "eval \"cat {file}\""],
        &["sh", "-c", "true && docker exec app sh -c 'cat {file}'"],
        &["sh", "-c", "python3 -c \"open('$(echo {file})')\""],
        &["sh", "-c", "python3 - <<END\nopen('{file}')\nEND"],
        &["sh", "-c", "echo $(( {file} ))"],
        &["pwsh", "-c", "iex \"lint {file}\""],
    ] {
        assert!(filled(command, &["/a'.py"]).is_err(), "{command:?}");
        assert!(
            words(command, &["/a.py"]).concat().contains("/a.py"),
            "{command:?}"
        );
    }
    assert_eq!(
        words(&["python3", "-c", "f'{path}'"], &["/a"])[2],
        "f'{path}'"
    );
}

#[test]
fn cmd_and_powershell_get_a_variable() {
    let name = r"C:\a & b's $x.txt";
    let quoted = format!("\"{name}\"");
    for (command, script, value) in [
        (
            ["cmd", "/c", "type {file}"],
            "type %HOOKD_VALUE_1%",
            &*quoted,
        ),
        (
            ["cmd.exe", "/C", "type \"{file}\""],
            "type %HOOKD_VALUE_1%",
            &quoted,
        ),
        (
            ["cmd", "/c", "x \"in {file}\""],
            "x \"in %HOOKD_VALUE_1%\"",
            r"C:\a ^& b's $x.txt",
        ),
        (["pwsh", "-c", "gc {file}"], "gc ${env:HOOKD_VALUE_1}", name),
        (
            ["pwsh", "-Command", "gc \"{file}\""],
            "gc \"${env:HOOKD_VALUE_1}\"",
            name,
        ),
        (
            ["powershell", "-NoLogo", "gc 'a{file}' b"],
            "gc ('a' + ${env:HOOKD_VALUE_1} + '') b",
            name,
        ),
    ] {
        let filled = filled(&command, &[name]).unwrap();
        assert_eq!(filled.words[2], script);
        assert_eq!(
            filled.variables,
            [("HOOKD_VALUE_1".to_owned(), value.to_owned())]
        );
    }
    assert!(filled(&["cmd", "/c", "type", "{file}"], &["%PATH%"]).is_err());
}
