//! What each dialect's text comes to, and that no text can crash or hang the reader.

use proptest::prelude::*;
use proptest::test_runner::Config;

use super::*;
use crate::event::Dialect::{Cmd, Posix, PowerShell};

fn parse(text: &str, dialect: Dialect) -> Script {
    read(text, dialect, &Nowhere, |_| None)
}

fn check(dialect: Dialect, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let script = parse(text, dialect);
        let commands: Vec<String> = script
            .commands()
            .iter()
            .map(|words| words.join(","))
            .collect();
        assert_eq!(commands.join(" ; ").as_str(), *expected, "{text}");
        assert_eq!(script.gap, None, "{text}");
    }
}

#[test]
fn posix_text_becomes_calls() {
    check(
        Posix,
        &[
            ("a 'b c' \"d $HOME\" e\\ f # g", "a,b c,d ~,e f"),
            ("gi\\\nt re\\\nset", "git,reset"),
            ("a && b || c; d & e | f |& g", "a ; b ; c ; d ; e ; f ; g"),
            ("X='1 2'; a $X \"$X\" ${Y:-z} $Y", "a,1,2,1 2,z,$Y"),
            ("a $(b `c`) <(d)", "c ; b,$(…) ; d ; a,$(…),/dev/fd/63"),
            ("a x{1,2}y {} '{3,4}'", "a,x1y,x2y,{},{3,4}"),
            ("for x in 1 2; do a $x; done", "a,1 ; a,2"),
            ("for ((i=0; i<2; i++)); do a $((i + 1)); done", "a,$(…)"),
            (
                "if a; then b; elif ! c; then d; else e; fi",
                "a ; b ; c ; d ; e",
            ),
            ("x=$(case $1 in a|b) c ;; (*) d ;; esac)", ":,$1 ; c ; d"),
            ("f() { a \"$1\"; }; g() { b; }; f x", "a,x"),
            ("[[ -f a && ( b < c ) ]] && d", "test,-f,a,b,c ; d"),
            ("list=(a 'b c'); rm \"${list[@]}\" !(keep)", "rm,a,b c,*"),
            ("a <<A <<'B'; b\n$(c)\nA\n$(d)\nB\ne", "c ; a ; b ; e"),
            ("a \"$(cat <<'E'\nit's (b\nE\n)\" c", "cat ; a,it's (b,c"),
            ("a > f <<< x 3<>g 2>&1", "a"),
            ("a\r\nb c\r\n", "a ; b,c"),
            ("sudo -u x env A=1 timeout -k 1 5 tool@2 a", "tool@2,a"),
            ("f() { a \"$@\"; }; f; f ''", "a ; a,"),
            ("docker compose -f x.yml exec -T db psql -c y", "psql,-c,y"),
            ("bash -euo pipefail -c 'a \"$1\"' _ b", "a,b"),
            (
                "echo 'a b' | sh; eval c d; ssh -p 1 host e f",
                "echo,a b ; a,b ; c,d ; e,f",
            ),
            ("cat > x.sh <<E\na\nE\nbash x.sh", "cat ; a"),
            (
                "echo a b | xargs -n1 rm; find . -exec c {} \\;",
                "echo,a,b ; rm,a,b ; find,.,-exec,c,{},; ; c,$(…)",
            ),
            (
                "cmd.exe //c \"rd /s a & b\"; pwsh -NoProfile -c 'c; d'",
                "rd,/s,a ; b ; c ; d",
            ),
        ],
    );
}

#[test]
fn powershell_text_becomes_calls() {
    check(
        PowerShell,
        &[
            ("a .\\b, 'c''d' \"e`\"$HOME\" # f", "a,.\\b,c'd,e\"~"),
            ("$x = 'b'; a $x `\n c <# d #>", "write-output,b ; a,b,c"),
            ("if (a) { b } else { c }", "a ; b ; c ; if,$(…),{},else,{}"),
            (
                "foreach ($x in 'a', 'b') { c $x }",
                "write-output,a,b ; c,a ; c,b",
            ),
            ("@'\na; b\n'@ | c 2>&1 > $null", "write-output,a; b ; c"),
            (
                "& 'C:\\x y\\git.exe' status && cmd /c rd /s a",
                "C:\\x y\\git.exe,status ; rd,/s,a",
            ),
            ("iex 'a b'", "a,b"),
        ],
    );
}

#[test]
fn cmd_text_becomes_calls() {
    check(
        Cmd,
        &[
            (
                "@a \"b c\" d^&e & f && (g | h) 2>nul",
                "a,b c,d&e ; f ; g ; h",
            ),
            ("set X=b& if not exist c a %X%", "test,c ; a,b"),
            ("for /d %i in (a b) do c %i\nrem d", "c,a ; c,b"),
        ],
    );
}

#[test]
fn text_in_another_language_is_read_as_it_was_meant() {
    check(
        Posix,
        &[
            (r"rd /s .\a", r"rd,/s,.a ; rd,/s,.\a"),
            (r"Remove-Item .\a", r"Remove-Item,.a ; Remove-Item,.\a"),
            (
                r#"node -e 'execSync("a b")'"#,
                r#"a,b ; node,-e,execSync("a b")"#,
            ),
            ("echo Remove-Item; a $env/b", "echo,Remove-Item ; a,$env/b"),
        ],
    );
}

#[test]
fn cd_is_followed_and_ends_with_its_subshell() {
    let script = parse("cd /a/b && (cd ../c; x); y; cd -; z", Posix);
    let places: Vec<&str> = script
        .calls
        .iter()
        .filter(|call| !call.is_cd())
        .map(|call| &*call.directory)
        .collect();
    assert_eq!(places, ["/a/c", "/a/b", "."]);
}

#[test]
fn what_was_not_read_is_a_gap() {
    let bomb = format!("a=xx; {}", "a=$a$a; ".repeat(60));
    for (text, gap) in [
        ("echo 'a", Gap::Unclosed("quote")),
        ("if a; then b", Gap::Unclosed("`if`")),
        ("a )", Gap::Unexpected("operator")),
        ("pwsh -enc AAAA", Gap::Encoded),
        (&bomb, Gap::TooLong),
    ] {
        assert_eq!(parse(text, Posix).gap, Some(gap), "{text}");
    }
}

#[test]
fn deep_nesting_is_a_gap_in_every_dialect() {
    let posix = [
        "$(",
        "( ",
        "{ ",
        "${a:-",
        "\"$(",
        "if ",
        "f() ",
        "sudo ",
        "eval ",
        "case a in a) ",
        "$((",
    ];
    let cases = [
        (Posix, &posix[..]),
        (PowerShell, &["(", "{", "\"$(", "$a = "]),
        (Cmd, &["(", "if a==b "]),
    ];
    for (dialect, openers) in cases {
        for opener in openers {
            assert!(
                parse(&(opener.repeat(3000) + "x"), dialect).gap.is_some(),
                "{opener}"
            );
        }
    }
}

#[test]
fn a_call_knows_what_stands_around_it() {
    let script = parse(
        "a | b; (c && d) > f || e $(g) &\nif h; then sudo i; fi",
        Posix,
    );
    let calls = script.calls.iter().filter(|call| !call.program.is_empty());
    let seen: Vec<String> = calls
        .map(|call| format!("{}{}", call.program, call.followed_by.symbol()))
        .collect();
    assert_eq!(seen.concat(), "a|b;c&&d||g\ne&h;i\n");

    let programs = |is_wanted: fn(&&Call) -> bool| -> String {
        let wanted = script.calls.iter().filter(is_wanted);
        wanted.map(|call| call.program.as_str()).collect()
    };
    assert_eq!(programs(|call| call.is_conditional), "hi");
    assert_eq!(programs(|call| call.is_substituted), "g");
    assert_eq!(
        programs(|call| call.wrappers().any(|it| it.is("sudo"))),
        "i"
    );
}

#[test]
fn heredoc_bodies_are_left_out() {
    assert_eq!(
        without_heredocs("cat <<E >f\nbody\nE\nls"),
        "cat <<E >f\nE\nls"
    );
    assert_eq!(without_heredocs("@'\nbody\n'@ | sc f"), "@'\n'@ | sc f");
    assert_eq!(
        without_heredocs("echo $((1 << 2))\nls"),
        "echo $((1 << 2))\nls"
    );
}

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    " ", " ", "\n", "\r\n", ";", ";;", "&", "&&", "|", "||", "(", ")", "((", "))", "{", "}", "[[ ",
    " ]]", "<", ">", "<<", "<<-", "<(", "2>&", "'", "\"", "`", "\\", "$", "$(", "${", "$'", ":-",
    "#", "<#", "@'\n", "\n'@", "@\"\n", "@(", "@{", "%", "^", ",", "=", "~", "*", "!(", ".", "-",
    "a", "E", "한", "if ", "then ", "fi", "for ", " in ", "do ", "done", "case ", "esac", "f()",
    "function ", "foreach ($a in ", "set ", "rem ", "cd ", "eval ", "sh -c ", "cmd /c ", "pwsh ",
    "xargs ", "find -exec ", "printf ",
];

proptest! {
    #![proptest_config(Config { cases: 3000, ..crate::base::seeded() })]

    #[test]
    fn any_text_is_read_to_an_end(
        pieces in prop::collection::vec(prop::sample::select(FRAGMENTS), 0..24)
    ) {
        let text = pieces.concat();
        for dialect in [Posix, PowerShell, Cmd] {
            let script = parse(&text, dialect);
            for source in script.calls.iter().flat_map(|call| &call.args).flat_map(Arg::sources) {
                prop_assert!(source < script.calls.len());
            }
        }
        prop_assert!(without_heredocs(&text).len() <= text.len());
    }

    #[test]
    fn quoted_text_is_one_argument(text in "[^']{0,30}") {
        for dialect in [Posix, PowerShell] {
            let script = parse(&format!("a 'b{text}'"), dialect);
            prop_assert_eq!(script.calls.len(), 1);
            prop_assert_eq!(&script.calls[0].args[0].text, &format!("b{text}"));
        }
    }
}
