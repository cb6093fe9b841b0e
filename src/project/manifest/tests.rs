//! What each kind of manifest is read as.

use proptest::prelude::*;

use super::*;

/// The name, then each dependency with its requirement and its folder.
fn summary(path: &str, text: &str) -> String {
    let manifest = Manifest::parse(path, text).unwrap();
    let dependencies = manifest.dependencies.iter().map(|it| {
        let folder = it.folder.as_ref().map(|folder| format!("@{folder}"));
        format!(
            "{}({}){}",
            it.name,
            it.requirement,
            folder.unwrap_or_default()
        )
    });
    let name = manifest.name.clone().unwrap_or_default();
    format!("{name}: {}", dependencies.collect::<Vec<_>>().join(" "))
}

const POM: &str = "<project><parent><artifactId>top</artifactId></parent>
    <artifactId>shop</artifactId><modules><module>core</module></modules>
    <dependencies><dependency><artifactId>a</artifactId><version>1</version>
    <exclusions><exclusion><artifactId>no</artifactId></exclusion></exclusions>
    </dependency></dependencies><!-- <dependency/> -->
    <build><plugins><plugin><artifactId>b</artifactId><dependencies><dependency>
    <artifactId>c</artifactId></dependency></dependencies></plugin></plugins></build></project>";

#[rustfmt::skip]
const SAMPLES: [(&str, &str, &str); 16] = [
    ("package.json",
        r#"{"name": "shop", "dependencies": {"a": "^1"}, "devDependencies": {"b": "file:../b"}}"#,
        "shop: a(^1) b(file:../b)@../b"),
    ("pnpm-workspace.yaml", "catalog:\n  a: 5\ncatalogs:\n  old:\n    b: ^1\n", ": b(^1) a(5)"),
    ("pyproject.toml",
        "[project]\nname = 'shop'\ndescription = 'ruff'\ndependencies = ['a[x]>=1', 'b']\n\
         [dependency-groups]\ndev = ['c', {include-group = 'x'}]\n\
         [tool.uv.sources]\nb = {path = '../b'}\n",
        "shop: a([x]>=1) b()@../b c()"),
    ("pyproject.toml",
        "[tool.poetry]\nname = 'shop'\n\
         [tool.poetry.group.dev.dependencies]\na = {version = '^1'}\n",
        "shop: a(^1)"),
    ("requirements/lint.txt", "-r base.txt\r\na==1 \\\r\n  --hash=x\r\nb  # via c\r\n./d\r\n",
        ": a(==1) b()"),
    ("setup.cfg", "[metadata]\nname = shop\n[options.extras_require]\ndev =\n  a>=1\n  b\n",
        "shop: a(>=1) b()"),
    ("setup.py", "setup(keywords=['x'], extras_require={'dev': ['a[y]>1', # it's\n 'b']})",
        ": a([y]>1) b()"),
    ("Pipfile", "[dev-packages]\na = '*'\n", ": a(*)"),
    ("environment.yml", "dependencies:\n- forge::a=1\n- pip: [b]\n", ": a(=1) b()"),
    ("Cargo.toml",
        "[package]\nname = 'shop'\n[dependencies]\nx = {package = 'a', path = '../a'}\n\
         [target.'cfg(unix)'.dev-dependencies]\nb = '1'\n",
        "shop: a()@../a b(1)"),
    ("go.mod",
        "module x.org/shop\nreplace x.org/b => ../b\nrequire (\n\tx.org/a v1 // indirect\n)\n\
         require x.org/b v0\n",
        "x.org/shop: x.org/a(v1) x.org/b(v0)@../b"),
    ("Gemfile", "gem 'a', '~> 1', require: 'x'\n# gem 'no'\n  gem(\"b\", path: '../b')\n",
        ": a(~> 1) b()@../b"),
    ("shop.gemspec", "  s.name = 'shop'\n  s.add_dependency 'a', '>= 1', '< 2'\n",
        "shop: a(>= 1, < 2)"),
    ("composer.json", r#"{"name": "x/shop", "require-dev": {"x/a": "^1"}}"#, "x/shop: x/a(^1)"),
    ("pom.xml", POM, "shop: top() a(1) b() c()"),
    ("build.gradle.kts",
        "api(project(\":libs:a\"))\napi(projects.b)\napi(\"x.y:c:1\")\nurl = \"https://x\"\n",
        ": a() b() x.y:c(1)"),
];

#[test]
fn each_manifest_gives_its_name_and_dependencies() {
    for (path, text, expected) in SAMPLES {
        assert_eq!(summary(path, text), expected, "{path}");
    }
}

#[test]
fn a_manifest_that_does_not_parse_is_named() {
    let deep = "[".repeat(100_000);
    for (path, text) in [
        ("web/package.json", deep.as_str()),
        ("Cargo.toml", &format!("a = {deep}")),
        ("pnpm-workspace.yaml", &deep),
        ("pom.xml", &"<a>".repeat(100_000)),
    ] {
        let broken = Manifest::parse(path, text).unwrap_err();
        assert!(broken.cause.contains(path), "{broken}");
    }
}

#[test]
fn a_package_is_found_in_any_spelling_that_its_registry_allows() {
    let manifest = Manifest::parse("requirements.txt", "Pytest_Cov\nmypy-extensions").unwrap();
    assert!(manifest.depends_on(Ecosystem::Python, "pytest-cov"));
    assert!(manifest.depends_on(Ecosystem::Python, "pytest*"));
    assert!(!manifest.depends_on(Ecosystem::Python, "mypy"));
}

proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn a_damaged_manifest_is_read_or_named(
        index in 0..SAMPLES.len(),
        at in 0_usize..200,
        damage in "[\\[\\]{}<>()'\"=:#\n 한]{0,4}",
    ) {
        let (path, text, _) = SAMPLES[index];
        let (start, end) = text.split_at(at.min(text.len()));
        for text in [format!("{start}{damage}{end}"), format!("{start}{damage}")] {
            if let Err(broken) = Manifest::parse(path, &text) {
                prop_assert!(broken.cause.contains(path));
            }
        }
    }
}
