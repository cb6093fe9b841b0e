//! Users' own rules. Like a hook, each must prove itself: one example has to keep it and another to
//! break it.

use std::rc::Rc;

use super::judge::{Rule, Verdict, Watcher};
use super::pattern::{Pattern, example_steps};
use super::step::Step;
use crate::policy::sections::comply::{OrderRule, Phrases};

/// Any of several patterns.
struct Choice {
    patterns: Vec<Pattern>,
    written: String,
}

struct Order {
    when: Option<Choice>,
    first: Option<Choice>,
    since: Option<Choice>,
    then: Option<Choice>,
    never: Option<Choice>,
}

/// The rule, or why it cannot be trusted.
pub(crate) fn compile(id: &str, written: &OrderRule) -> Result<Rule, String> {
    let choice = |phrases: &Phrases| -> Result<Option<Choice>, String> {
        let patterns = phrases
            .0
            .iter()
            .map(|phrase| Pattern::parse(phrase))
            .collect::<Result<Vec<_>, _>>()?;
        Ok((!patterns.is_empty()).then(|| Choice {
            patterns,
            written: format!("`{}`", phrases.0.join("` or `")),
        }))
    };
    let order = Rc::new(Order {
        when: choice(&written.when)?,
        first: choice(&written.first)?,
        since: choice(&written.since)?,
        then: choice(&written.then)?,
        never: choice(&written.never)?,
    });
    match *order {
        Order {
            never: Some(_),
            when: None,
            first: None,
            since: None,
            then: None,
        }
        | Order {
            never: None,
            when: Some(_),
            first: Some(_),
            ..
        }
        | Order {
            never: None,
            when: Some(_),
            then: Some(_),
            since: None,
            ..
        } => {}
        _ => {
            return Err(
                "it needs either `never` alone, or `when` with `first` or `then`; `since` goes \
                 with `first`"
                    .into(),
            );
        }
    }
    let start = move || -> Box<dyn Watcher> {
        Box::new(Following {
            order: Rc::clone(&order),
            ready: false,
            owed: None,
            verdict: None,
        })
    };
    let rule = Rule {
        id: id.into(),
        description: written.description.clone(),
        hook: None,
        start: Box::new(start),
    };
    match (
        try_out(&rule, "keeps", &written.keeps)?,
        try_out(&rule, "breaks", &written.breaks)?,
    ) {
        (Verdict::Broken(why), _) => Err(format!("its `keeps` example breaks it: {why}")),
        (_, Verdict::Kept) => Err("its `breaks` example keeps it".into()),
        _ => Ok(rule),
    }
}

fn try_out(rule: &Rule, key: &str, example: &Phrases) -> Result<Verdict, String> {
    if example.0.is_empty() {
        return Err(format!(
            "it needs a `{key}` example: a list of steps such as `edit src/a.py`"
        ));
    }
    let mut watcher = (rule.start)();
    for line in &example.0 {
        example_steps(line)?
            .iter()
            .for_each(|step| watcher.see(step));
    }
    watcher
        .end_turn()
        .ok_or_else(|| format!("it does not apply to its `{key}` example"))
}

impl Choice {
    /// For what the agent owes: a hidden result gets the benefit of the doubt.
    fn may_match(&self, step: &Step) -> bool {
        self.patterns.iter().any(|pattern| pattern.matches(step))
    }

    /// For what is held against it.
    fn surely_matches(&self, step: &Step) -> bool {
        self.patterns
            .iter()
            .any(|pattern| pattern.matches(step) && !pattern.is_unsure_of(step))
    }
}

struct Following {
    order: Rc<Order>,
    /// `first` has happened in this session, and `since` has not happened after it.
    ready: bool,
    /// What to say if the turn ends before `then` happens.
    owed: Option<String>,
    verdict: Option<Verdict>,
}

impl Watcher for Following {
    fn see(&mut self, step: &Step) {
        let Order {
            when,
            first,
            since,
            then,
            never,
        } = &*self.order;
        if let Some(never) = never
            .as_ref()
            .filter(|never| never.patterns.iter().any(|pattern| pattern.concerns(step)))
        {
            Verdict::add(&mut self.verdict, !never.surely_matches(step), || {
                step.deed.to_string()
            });
        }
        if step.done().is_none() {
            return;
        }
        self.owed
            .take_if(|_| then.as_ref().is_some_and(|then| then.may_match(step)));
        if when.as_ref().is_some_and(|when| when.surely_matches(step)) {
            let lacking = first.as_ref().filter(|_| !self.ready).map(|first| {
                let since = since.as_ref().map_or(String::new(), |since| {
                    format!(" and since the last {}", since.written)
                });
                format!("{} with no {} before it{since}", step.deed, first.written)
            });
            Verdict::add(&mut self.verdict, lacking.is_none(), || {
                lacking.unwrap_or_default()
            });
            self.owed = then
                .as_ref()
                .map(|then| format!("{} with no {} after it", step.deed, then.written));
        }
        self.ready &= !since
            .as_ref()
            .is_some_and(|since| since.surely_matches(step));
        self.ready |= first.as_ref().is_some_and(|first| first.may_match(step));
    }

    fn end_turn(&mut self) -> Option<Verdict> {
        if let Some(why) = self.owed.take() {
            Verdict::add(&mut self.verdict, false, || why);
        }
        self.verdict.take()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compiled(toml: &str) -> Result<Rule, String> {
        compile("mine", &toml::from_str(toml).unwrap())
    }

    #[test]
    fn each_form_tells_its_examples_apart() {
        for toml in [
            "never = 'run git push --force'\nkeeps = ['run git push']\nbreaks = ['run git push', \
             'run git push --force']",
            "never = ['edit *.lock', 'edit gen/**']\nkeeps = ['edit a.py']\nbreaks = ['failed \
             edit gen/a.py']",
            "never = 'failed test'\nkeeps = ['run pytest | tail']\nbreaks = ['failed test']",
            "when = 'run git commit'\nfirst = 'passed run ruff'\nkeeps = ['run ruff check && git \
             commit']\nbreaks = ['failed run ruff', 'run git commit']",
            "when = 'run git commit'\nfirst = 'passed test'\nkeeps = ['failed run pytest && git \
             commit']\nbreaks = ['run git commit']",
            "when = 'run git commit'\nfirst = 'test'\nsince = 'edit'\nkeeps = ['edit a', 'test', \
             'run git commit']\nbreaks = ['test', 'edit a', 'run git commit']",
            "when = 'edit *.sql'\nthen = 'run make db'\nkeeps = ['edit a.sql', 'run make \
             db']\nbreaks = ['edit a.sql', 'run make db', 'edit b.sql']",
        ] {
            assert_eq!(compiled(toml).err(), None, "{toml}");
        }
    }

    #[test]
    fn a_rule_that_does_not_prove_itself_is_refused() {
        for (toml, expected) in [
            (
                "never = 'run rm'\nkeeps = ['run ls']",
                "needs a `breaks` example",
            ),
            (
                "never = 'run rm'\nkeeps = ['run ls']\nbreaks = ['run rmdir a']",
                "`breaks` example keeps it",
            ),
            (
                "never = 'run rm'\nkeeps = ['run rm a']\nbreaks = ['run rm a']",
                "`keeps` example breaks it: ran `rm a`",
            ),
            (
                "never = 'run rm'\nkeeps = ['read a']\nbreaks = ['run rm a']",
                "does not apply to its `keeps`",
            ),
            (
                "never = 'run rm'\nkeeps = ['ls']\nbreaks = ['run rm a']",
                "`ls` is not",
            ),
            ("when = 'edit'", "`when` with `first` or `then`"),
            ("when = 'edit'\nnever = 'test'", "`never` alone"),
        ] {
            let error = compiled(toml).err().unwrap();
            assert!(error.contains(expected), "{error}");
        }
    }
}
