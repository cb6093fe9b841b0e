//! Sorting the always-loaded items that belong to one language or framework by whether the
//! repository uses it.

use super::inventory::{Item, Load};
use super::tree::Tree;
use crate::base::{paths, text};
use crate::project::kind::is_foreign;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Bucket {
    Shelve,
    Keep,
}

#[derive(Debug)]
pub(crate) struct Sorted {
    pub bucket: Bucket,
    pub name: String,
    pub tokens: usize,
    pub evidence: String,
}

struct Stack {
    title: &'static str,
    /// The words by which an item's name points to it.
    words: &'static [&'static str],
    sign: Sign,
}

enum Sign {
    Extensions(&'static [&'static str]),
    /// A package's name, and the manifests that would hold it.
    Dependency(&'static str, &'static [&'static str]),
}

const NODE: &[&str] = &["package.json"];
const PYTHON: &[&str] = &[
    "pyproject.toml",
    "requirements.txt",
    "requirements.in",
    "base.txt",
    "Pipfile",
    "setup.py",
    "setup.cfg",
];
const JAVA: &[&str] = &["pom.xml", "build.gradle", "build.gradle.kts"];

const fn language(
    title: &'static str,
    words: &'static [&'static str],
    extensions: &'static [&'static str],
) -> Stack {
    Stack {
        title,
        words,
        sign: Sign::Extensions(extensions),
    }
}

const fn framework(
    title: &'static str,
    words: &'static [&'static str],
    package: &'static str,
    manifests: &'static [&'static str],
) -> Stack {
    Stack {
        title,
        words,
        sign: Sign::Dependency(package, manifests),
    }
}

const STACKS: [Stack; 27] = [
    language("Python", &["python", "pytest"], &["py", "ipynb"]),
    language("TypeScript", &["typescript"], &["ts", "tsx", "mts"]),
    language(
        "JavaScript",
        &["javascript", "nodejs"],
        &["js", "jsx", "mjs", "cjs", "ts", "tsx"],
    ),
    language("Rust", &["rust"], &["rs"]),
    language("Go", &["golang", "go"], &["go"]),
    language("Java", &["java"], &["java"]),
    language("Kotlin", &["kotlin"], &["kt", "kts"]),
    language("Swift", &["swift", "swiftui"], &["swift"]),
    language("C#", &["csharp", "dotnet"], &["cs", "csproj"]),
    language("C++", &["cpp"], &["cpp", "cc", "cxx", "hpp"]),
    language("PHP", &["php"], &["php"]),
    language("Ruby", &["ruby"], &["rb"]),
    language("Perl", &["perl"], &["pl", "pm"]),
    language("Dart", &["dart", "flutter"], &["dart"]),
    language("Elixir", &["elixir"], &["ex", "exs"]),
    language("Terraform", &["terraform"], &["tf"]),
    language("Vue", &["vue", "nuxt"], &["vue"]),
    language("Svelte", &["svelte", "sveltekit"], &["svelte"]),
    framework("React", &["react"], "\"react\"", NODE),
    framework("Next.js", &["nextjs"], "\"next\"", NODE),
    framework("Angular", &["angular"], "@angular/core", NODE),
    framework("Django", &["django"], "django", PYTHON),
    framework("FastAPI", &["fastapi"], "fastapi", PYTHON),
    framework("Flask", &["flask"], "flask", PYTHON),
    framework(
        "Spring Boot",
        &["spring", "springboot"],
        "springframework",
        JAVA,
    ),
    framework(
        "Laravel",
        &["laravel"],
        "laravel/framework",
        &["composer.json"],
    ),
    framework("Rails", &["rails"], "rails", &["Gemfile"]),
];

/// Those to shelve first, the dearest first. A repository with no code yet has no stack to judge
/// by.
pub(crate) fn sort(items: &[Item], tree: &Tree) -> Vec<Sorted> {
    // A skill's own scripts are no sign of what the project is written in.
    let own = tree
        .files()
        .iter()
        .filter(|name| !name.starts_with('.') && !is_foreign(name));
    let files: Vec<(&str, String)> = own
        .map(|name| (name.as_str(), paths::extension(name)))
        .collect();
    let uses: Vec<Result<String, String>> = STACKS
        .iter()
        .map(|stack| stack.evidence(&files, tree))
        .collect();
    if uses.iter().all(Result::is_err) {
        return Vec::new();
    }
    let sorted = |item: &Item| {
        let about = subjects(item);
        let (bucket, evidence) = match about.iter().find_map(|&index| uses[index].as_ref().ok()) {
            Some(evidence) => (Bucket::Keep, evidence),
            None => (Bucket::Shelve, uses[*about.first()?].as_ref().err()?),
        };
        Some(Sorted {
            bucket,
            name: item.name.clone(),
            tokens: item.tokens(),
            evidence: evidence.clone(),
        })
    };
    let mut sorted: Vec<Sorted> = items
        .iter()
        .filter(|item| item.load != Load::OnDemand)
        .filter_map(sorted)
        .collect();
    sorted.sort_by_key(|item| (item.bucket, std::cmp::Reverse(item.tokens)));
    sorted
}

/// The stacks that an item is for: by its name, else by how its description begins. A framework
/// outranks a language.
fn subjects(item: &Item) -> Vec<usize> {
    let topic = item.topic.to_lowercase();
    let words: Vec<&str> = topic
        .split(|letter: char| !letter.is_alphanumeric())
        .collect();
    let opening = item.description().split(". ").next().unwrap_or("");
    let indexes = |test: &dyn Fn(&Stack) -> bool| {
        (0..STACKS.len())
            .filter(|&index| test(&STACKS[index]))
            .collect::<Vec<_>>()
    };
    // `go-live` is not about Go.
    let named = |stack: &Stack| {
        stack
            .words
            .iter()
            .any(|word| words.contains(word) && (*word != "go" || says(&item.text, "Go")))
    };
    let mut found = indexes(&named);
    if found.is_empty() {
        // A first word is capitalised anyway, and a general tool often says that it uses Python or
        // JavaScript.
        let general = ["Go", "Python", "JavaScript"];
        found = indexes(&|stack| {
            !general.contains(&stack.title)
                && says(opening, stack.title)
                && !opening.starts_with(&format!("{} to ", stack.title))
        });
    }
    let is_framework = |index: &usize| matches!(STACKS[*index].sign, Sign::Dependency(..));
    if found.iter().any(is_framework) {
        found.retain(is_framework);
    }
    found
}

fn says(text: &str, word: &str) -> bool {
    let joined = |letter: char| letter.is_ascii_alphanumeric() || letter == '-';
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(joined) && !text[at + word.len()..].starts_with(joined)
    })
}

impl Stack {
    /// What shows that the repository uses it, or what was looked for in vain.
    fn evidence(&self, files: &[(&str, String)], tree: &Tree) -> Result<String, String> {
        let title = self.title;
        match self.sign {
            Sign::Extensions(extensions) => {
                let mut found = files
                    .iter()
                    .filter(|(_, extension)| extensions.contains(&extension.as_str()));
                let (first, _) = found.next().ok_or_else(|| {
                    format!("for {title}, but there is no .{} file", extensions[0])
                })?;
                Ok(format!(
                    "for {title}: {}, such as {first}",
                    text::count(found.count() + 1, "file")
                ))
            }
            Sign::Dependency(package, manifests) => {
                let holds = |text: &Option<String>| {
                    text.as_ref()
                        .is_some_and(|text| text.to_lowercase().contains(package))
                };
                let found = tree.manifests(manifests).find(|(_, text)| holds(text));
                let (name, _) = found
                    .ok_or_else(|| format!("for {title}, but no {} names it", manifests[0]))?;
                Ok(format!("for {title}, which {name} names"))
            }
        }
    }
}
