//! Sorting the always-loaded items that belong to one language or framework by whether the
//! repository uses it. An item's subject is guessed from its name, so the result is a hint.

use super::checkout::Checkout;
use super::inventory::{Item, Load};
use crate::base::{paths, text};
use crate::project::ecosystem::Ecosystem;
use crate::project::kind;
use crate::project::language::Language;
use crate::project::manifest::{self, Manifest};

#[derive(Debug)]
pub(crate) struct StackItem {
    pub name: String,
    pub tokens: usize,
    /// Otherwise the item can be shelved.
    pub is_used: bool,
    /// What shows that the repository uses its stack, or what was looked for in vain.
    pub evidence: String,
}

struct Framework {
    title: &'static str,
    ecosystems: &'static [Ecosystem],
    /// The dependency that shows it, which may hold `*`.
    package: &'static str,
}

#[rustfmt::skip]
const FRAMEWORKS: [Framework; 10] = {
    use Ecosystem::{Bundler, Composer, Gradle, Maven, Node, Python};
    [
        Framework { title: "React", ecosystems: &[Node], package: "react" },
        Framework { title: "Next.js", ecosystems: &[Node], package: "next" },
        Framework { title: "Nuxt", ecosystems: &[Node], package: "nuxt" },
        Framework { title: "Angular", ecosystems: &[Node], package: "@angular/core" },
        Framework { title: "Django", ecosystems: &[Python], package: "django*" },
        Framework { title: "FastAPI", ecosystems: &[Python], package: "fastapi*" },
        Framework { title: "Flask", ecosystems: &[Python], package: "flask*" },
        Framework { title: "Spring Boot", ecosystems: &[Maven, Gradle], package: "*spring*" },
        Framework { title: "Laravel", ecosystems: &[Composer], package: "laravel/framework" },
        Framework { title: "Rails", ecosystems: &[Bundler], package: "rails" },
    ]
};

/// Other words by which an item's name points to a stack, each with that stack's title.
const ALIASES: [(&str, &str); 10] = [
    ("cpp", "C++"),
    ("csharp", "C#"),
    ("dotnet", "C#"),
    ("flutter", "Dart"),
    ("golang", "Go"),
    ("nodejs", "JavaScript"),
    ("pytest", "Python"),
    ("spring", "Spring Boot"),
    ("sveltekit", "Svelte"),
    ("swiftui", "Swift"),
];
/// Their names mean other things too, or they are used with no file in the repository.
const NO_STACKS: [Language; 4] = [
    Language::C,
    Language::R,
    Language::Shell,
    Language::PowerShell,
];
/// Too common in a description to show its subject: a general tool often says that it uses one.
const NOT_BY_DESCRIPTION: [&str; 3] = ["Go", "Python", "JavaScript"];

/// A language or a framework, and whether this repository uses it.
struct Stack {
    title: &'static str,
    is_framework: bool,
    is_used: bool,
    evidence: String,
}

/// Those to shelve first, the largest first.
pub(super) fn sort(items: &[Item], checkout: &Checkout) -> Vec<StackItem> {
    let stacks = stacks(checkout);
    // A repository with no code yet has no stack to go by.
    if !stacks.iter().any(|stack| stack.is_used) {
        return Vec::new();
    }
    let mut sorted = Vec::new();
    for item in items.iter().filter(|item| item.load != Load::OnDemand) {
        let subjects = subjects(item, &stacks);
        let used = subjects.iter().find(|stack| stack.is_used);
        if let Some(stack) = used.or(subjects.first()) {
            sorted.push(StackItem {
                name: item.name.clone(),
                tokens: item.tokens(),
                is_used: stack.is_used,
                evidence: format!("for {}{}", stack.title, stack.evidence),
            });
        }
    }
    sorted.sort_by_key(|item| (item.is_used, std::cmp::Reverse(item.tokens)));
    sorted
}

fn stacks(checkout: &Checkout) -> Vec<Stack> {
    let mut files: Vec<&str> = checkout.files().iter().map(String::as_str).collect();
    // A skill's own scripts are no sign of what the project is written in.
    files.retain(|name| !name.starts_with('.') && !kind::is_foreign(name));
    let mut stacks = Vec::new();
    for language in Language::all().filter(|it| !NO_STACKS.contains(it)) {
        stacks.push(language_stack(language, &files));
    }
    files.retain(|name| manifest::ecosystem(name).is_some());
    for framework in &FRAMEWORKS {
        let found = files
            .iter()
            .find(|name| framework.is_named_in(checkout, name));
        stacks.push(Stack {
            title: framework.title,
            is_framework: true,
            is_used: found.is_some(),
            evidence: match found {
                Some(name) => format!(", which {name} names"),
                None => ", but no manifest depends on it".to_owned(),
            },
        });
    }
    stacks
}

impl Framework {
    fn is_named_in(&self, checkout: &Checkout, name: &str) -> bool {
        let Some(ecosystem) = manifest::ecosystem(name) else {
            return false;
        };
        // An unreadable manifest costs a wrong hint at most.
        self.ecosystems.contains(&ecosystem)
            && matches!(
                Manifest::read(checkout.project, name),
                Ok(Some(manifest)) if manifest.depends_on(ecosystem, self.package)
            )
    }
}

fn language_stack(language: Language, files: &[&str]) -> Stack {
    let mut extensions = language.extensions().to_vec();
    if language == Language::JavaScript {
        extensions.extend(Language::TypeScript.extensions());
    }
    let mut found = files.to_vec();
    found.retain(|name| extensions.contains(&paths::extension(name).as_str()));
    Stack {
        title: language.name(),
        is_framework: false,
        is_used: !found.is_empty(),
        evidence: match found.first() {
            Some(first) => format!(": {}, such as {first}", text::count(found.len(), "file")),
            None => format!(", but there is no .{} file", extensions[0]),
        },
    }
}

/// The stacks that an item is for: by its name, else by how its description begins. A framework
/// outranks a language.
fn subjects<'a>(item: &Item, stacks: &'a [Stack]) -> Vec<&'a Stack> {
    let mut found: Vec<&Stack> = stacks.iter().filter(|it| it.is_in_name(item)).collect();
    if found.is_empty() {
        found.extend(stacks.iter().filter(|it| it.is_in_description(item)));
    }
    if found.iter().any(|stack| stack.is_framework) {
        found.retain(|stack| stack.is_framework);
    }
    found
}

impl Stack {
    fn is_in_name(&self, item: &Item) -> bool {
        let own_word = self.title.replace(['.', ' '], "").to_lowercase();
        let topic = item.topic.to_lowercase();
        let mut words = topic.split(|letter: char| !letter.is_alphanumeric());
        let is_named = words.any(|word| word == own_word || ALIASES.contains(&(word, self.title)));
        // `go-live` is not about Go.
        is_named && (self.title != "Go" || topic.contains("golang") || says(&item.text, "Go"))
    }

    fn is_in_description(&self, item: &Item) -> bool {
        let opening = item.description().split(". ").next().unwrap_or("");
        // As in "React to comments".
        let is_verb = opening.starts_with(&format!("{} to ", self.title));
        !NOT_BY_DESCRIPTION.contains(&self.title) && says(opening, self.title) && !is_verb
    }
}

fn says(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(joins_words) && !text[at + word.len()..].starts_with(joins_words)
    })
}

fn joins_words(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '-'
}
