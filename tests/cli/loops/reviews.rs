//! What a loop's reviewers are given, and what their word is worth.

use crate::common::Sandbox;
use crate::common::client::offline;
use crate::common::plans::KEY;

const SERVE: &str = "serve = 'python3 -m http.server {port} --bind 127.0.0.1'";
const GET: &str = "\
import os, http.client
connection = http.client.HTTPConnection('127.0.0.1', int(os.environ['PORT']))
connection.request('GET', '/a.txt')
print(connection.getresponse().read().decode())
";

#[test]
fn each_reviewer_gets_the_criteria_and_an_app_of_its_own_but_not_the_implementers_account() {
    let config = format!("setup = 'mkdir -p dist'\n{SERVE}\nready = 'python3 get.py'");
    let sandbox = Sandbox::planned(&[("a", "files: [a.txt, more]")], &config);
    sandbox.file("get.py", GET).commit().crew(
        r#"implement*) finish; echo $n > more; touch dist/rows; echo ACCOUNT;;
           review*) echo $PORT > ~/port-$n; ls dist >> ~/found; touch dist/rows
                    if [ $n = 1 ]; then object "it served $(python3 get.py)"; else pass; fi;;"#,
    );
    offline(|| sandbox.run_loop())
        .exits(0)
        .says(&["a failed review"]);
    assert!(sandbox.prompts("implement", "a")[1].contains("it served done"));
    assert_eq!(sandbox.read("../found"), "");
    assert_ne!(sandbox.read("../port-1"), sandbox.read("../port-2"));
    let reviews = sandbox.prompts("review", "a");
    assert_eq!(reviews.len(), 4);
    for (index, prompt) in reviews.iter().enumerate() {
        assert!(prompt.contains("holds the word done"), "{prompt}");
        assert!(prompt.contains("http://localhost:"), "{prompt}");
        assert!(!prompt.contains("ACCOUNT"), "{prompt}");
        assert_eq!(prompt.contains("it served"), index >= 2, "{prompt}");
    }
    sandbox.wait_until_nothing_runs();
    assert_eq!(sandbox.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn an_app_that_is_yet_to_come_holds_nothing_up_and_one_that_the_work_breaks_does() {
    let tasks = [
        ("a", ""),
        ("b", "needs: [a]\nfiles: [b.txt, app.sh]"),
        ("c", "needs: [b]\nfiles: [c.txt, app.sh]"),
    ];
    let config = "reviewers = 1\nserve = 'sh app.sh'\nready = 'ls dist'";
    let sandbox = Sandbox::planned(&tasks, config);
    sandbox.crew(
        "'implement b 1'|'implement c 2') finish; echo 'mkdir dist; sleep 600' > app.sh;;
         'implement c 1') finish; echo 'echo no config; exit 1' > app.sh;;",
    );
    let done = sandbox.run_loop();
    done.exits(0)
        .says(&["c failed serve (defect): the app starts without this work"]);
    assert!(
        sandbox
            .read("plan/LOG.md")
            .contains("a is reviewed without the app")
    );
    assert!(sandbox.prompts("review", "a")[0].contains("The app does not start"));
    assert!(sandbox.prompts("review", "b")[0].contains("http://localhost:"));
    assert!(sandbox.prompts("implement", "c")[1].contains("no config"));
}

#[test]
fn reviewers_take_turns_at_an_app_that_will_not_run_twice() {
    let app = "import fcntl, os, time\n\
               lock = open(os.path.expanduser('~/lock'), 'w')\n\
               fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)\n\
               os.mkdir('dist')\n\
               time.sleep(600)\n";
    let sandbox = Sandbox::planned(&[("a", "")], "serve = 'python3 app.py'\nready = 'ls dist'");
    sandbox.file("app.py", app).commit().run_loop().exits(0);
    let reviews = sandbox.prompts("review", "a");
    assert_eq!(reviews.len(), 2);
    assert!(
        reviews
            .iter()
            .all(|prompt| prompt.contains("http://localhost:"))
    );
}

#[test]
fn a_note_goes_to_the_log_and_holds_nothing_up() {
    let sandbox = Sandbox::planned(&[("a", "")], "reviewers = 1");
    sandbox.crew(r#"review*) echo '{"verdict": "pass", "issues": [], "notes": ["rename it"]}';;"#);
    sandbox.run_loop().exits(0);
    assert!(
        sandbox
            .read("plan/LOG.md")
            .contains("a has a reviewer's note: rename it")
    );
    assert_eq!(sandbox.prompts("implement", "a").len(), 1);
}

#[test]
fn an_objection_outlasts_unchanged_work_until_the_person_overrules_it() {
    let sandbox = Sandbox::planned(&[("a", "")], "reviewers = 1");
    sandbox.crew("'review a '[12]) object 'it should sing';;");
    sandbox
        .run_loop()
        .exits(1)
        .says(&["as it was when a reviewer objected: it should sing"]);
    assert_eq!(sandbox.prompts("review", "a").len(), 1);

    sandbox.answer("a", "retry").exits(0);
    sandbox
        .run_loop()
        .exits(1)
        .says(&["QUESTION: a still fails: a reviewer objects"]);
    sandbox.answer("a", "accept").exits(0);
    sandbox
        .run_loop()
        .exits(0)
        .says(&["a person has accepted the work"]);
    assert_eq!(sandbox.prompts("review", "a").len(), 2);
    assert_eq!(sandbox.prompts("implement", "a").len(), 4);
}

#[test]
fn accept_overrules_no_red_check() {
    let sandbox = Sandbox::planned(&[("a", "")], "reviewers = 1");
    sandbox
        .crew("implement*) echo wrong > a.txt;;")
        .run_loop()
        .exits(1);
    sandbox
        .answer("a", "accept")
        .exits(2)
        .says(&["overrules only reviewers"]);

    sandbox.crew("review*) object no;;").answer("a", "continue");
    sandbox.run_loop().exits(1);
    sandbox.answer("a", "accept").exits(0);
    sandbox.file("verify.sh", "exit 1\n").commit();
    sandbox.run_loop().exits(1).says(&["a failed verify"]);
    assert!(sandbox.merged().is_empty());
}

#[test]
fn a_reviewer_with_no_verdict_merges_nothing_and_spends_no_fix() {
    let sandbox = Sandbox::planned(&[("a", "")], "");
    sandbox.crew("review*) echo Hello;;");
    sandbox
        .run_loop()
        .exits(1)
        .says(&["a reviewer gave no verdict"]);
    assert!(sandbox.merged().is_empty());
    sandbox.crew("").answer("a", "continue").exits(0);
    sandbox.run_loop().exits(0);
    assert_eq!(sandbox.prompts("implement", "a").len(), 1);
}

#[test]
fn no_credential_file_reaches_a_reviewer_or_gits_objects() {
    let config =
        "reviewers = 1\nsetup = ['sh', '-c', 'cat ~/keys > .env; cat ~/keys > .env.local']";
    let sandbox = Sandbox::planned(&[("a", "files: ['**']")], config);
    sandbox.file("../keys", format!("PAY_KEY={KEY}\n")).crew(
        "implement*) finish; cat .env > prod.env; echo TITLE=Shop > .env.development;;
         review*) cat .env* *.env > ~/seen; pass;;",
    );
    sandbox
        .run_loop()
        .exits(0)
        .says(&["`prod.env` holds credentials"]);
    assert_eq!(sandbox.read("../seen"), "TITLE=Shop\n");
    assert_eq!(sandbox.read(".env.development"), "TITLE=Shop\n");
    assert!(!sandbox.git_objects().contains(KEY));
}
