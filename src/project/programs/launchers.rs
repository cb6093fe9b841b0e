//! Programs that find or set up another program and start it: `npx`, `uv run`, `bundle exec`,
//! `python -m`. A command is read as if it had started that program itself.

use super::tools;
use crate::project::ecosystem::Ecosystem;
use crate::shell::{Arg, Call, Options, Wrapped, Wrapper, after_words, listed};

/// The options of Node's package managers that take a value.
const NODE: &str = "-p --package -w --workspace --filter -F -C --dir --cwd --prefix";
const PYTHON: &str = "--with --from -p --python --project --directory --package --extra --group \
                      --only-group --no-group --with-requirements --env-file -n --name -e --spec";
const COVERAGE: &str = "--source --omit --include --rcfile --data-file --context --concurrency";
const ISTANBUL: &str = "-r --reporter -n --include -x --exclude -o --report-dir --reports-dir \
                        --lines --branches --functions --statements --require --temp-dir \
                        -c --config";

#[rustfmt::skip]
const LAUNCHERS: &[Wrapper] = &[
    Wrapper::new("npx bunx pnpx", "", NODE),
    Wrapper::new("npm pnpm yarn bun", "exec|x|dlx", NODE),
    Wrapper::new("cross-env shx", "", ""),
    Wrapper::new("dotenv", "", "-e -f -v"),
    Wrapper::new("nyc c8", "", ISTANBUL),
    Wrapper::new("uvx", "", PYTHON),
    Wrapper::new("uv", "tool run", PYTHON),
    Wrapper::new("uv poetry pipenv pipx pdm hatch rye pixi conda mamba micromamba", "run", PYTHON),
    Wrapper::new("coverage", "run", COVERAGE),
    Wrapper::new("bundle composer", "exec", ""),
    Wrapper::new("op doppler dotenvx infisical railway", "run",
        "-f -c -p --env-file --config --project"),
    Wrapper::new("mise asdf", "exec|x", ""),
    Wrapper::new("direnv aws-vault", "exec", "").with_operand(),
    Wrapper::new("rustup", "run", "").with_operand(),
    Wrapper::new("nix", "develop|shell -c|--command", ""),
];

/// What `nyc` and `c8` do themselves.
const ISTANBUL_COMMANDS: &str = "report|check-coverage|merge|instrument";

/// The package managers that start a package's program by its bare name, as they do a script.
const BY_BARE_NAME: &str = "yarn pnpm bun";
/// Programs that they are often asked for, besides the checking tools.
const PACKAGE_PROGRAMS: &str = "prisma drizzle-kit sequelize sequelize-cli typeorm knex supabase \
                                rimraf del-cli shx husky lefthook cdk serverless sls wrangler \
                                hookd playwright cypress turbo nx lerna run-s run-p";

/// The programs by which the checks of an ecosystem are usually started.
#[rustfmt::skip]
const STARTERS: [(Ecosystem, &str); 8] = [
    (Ecosystem::Node, "npm pnpm yarn bun npx node vitest jest mocha eslint biome tsc"),
    (Ecosystem::Python, "py pytest uv poetry pipenv pdm hatch tox nox ruff flake8 mypy pyright"),
    (Ecosystem::Cargo, "cargo"),
    (Ecosystem::Go, "go gotestsum golangci-lint"),
    (Ecosystem::Bundler, "bundle ruby rake rails rspec rubocop"),
    (Ecosystem::Composer, "composer php phpunit pest phpstan phpcs"),
    (Ecosystem::Maven, "mvn mvnw"),
    (Ecosystem::Gradle, "gradle gradlew"),
];

/// The ecosystem whose code a program runs, if it is tied to one.
pub(crate) fn ecosystem(program: &str) -> Option<Ecosystem> {
    if program.starts_with("python") {
        return Some(Ecosystem::Python);
    }
    let row = STARTERS.iter().find(|(_, names)| listed(names, program));
    row.map(|(ecosystem, _)| *ecosystem)
}

pub(super) fn launched(call: &Call) -> Option<Wrapped<'_>> {
    match call.program.as_str() {
        "python" => return python_module(&call.args),
        "node" | "php" => return installed_program(&call.args),
        "nyc" | "c8" if after_words(&call.args, ISTANBUL_COMMANDS).is_some() => return None,
        _ if let Some(wrapped) = package_program(call) => return Some(wrapped),
        _ => {}
    }
    let mut wrapped = LAUNCHERS.iter().find_map(|launcher| launcher.open(call))?;
    // `mise exec node@22 -- node a.js`
    if call.program == "mise"
        && let Some(dashes) = wrapped.words.iter().position(|word| word.text == "--")
    {
        wrapped.words = &wrapped.words[dashes + 1..];
    }
    Some(wrapped)
}

/// In a script, a variable that is set elsewhere often holds the launcher: `$PYTHON -m pytest`,
/// `$RUN ruff check`.
pub(super) fn launched_in_script(call: &Call) -> Option<Wrapped<'_>> {
    if !Arg::new(call.typed.as_str()).is_opaque() {
        return launched(call);
    }
    let first = call.args.first()?;
    if tools::is_tool(&first.text) {
        return Some(Wrapped::in_place(&call.args));
    }
    python_module(&call.args)
}

fn python_module(args: &[Arg]) -> Option<Wrapped<'_>> {
    let mut rest = args;
    loop {
        let (first, after) = rest.split_first()?;
        rest = match first.text.as_str() {
            "-m" if !after.is_empty() => return Some(Wrapped::in_place(after)),
            "-c" => return None,
            "-W" | "-X" => after.get(1..)?,
            option if option.starts_with('-') => after,
            // Django's commands are known by this name.
            script if script.ends_with("manage.py") => return Some(Wrapped::in_place(rest)),
            _ => return None,
        };
    }
}

/// `node node_modules/.bin/jest`, `php vendor/bin/phpunit`
fn installed_program(args: &[Arg]) -> Option<Wrapped<'_>> {
    let (_, words) = Options::leading(args, "-d -r --require --import");
    let path = &words.first()?.text;
    let is_installed = path.contains("node_modules/") || path.contains("vendor/bin/");
    is_installed.then(|| Wrapped::in_place(words))
}

/// `yarn jest`, `pnpm run prisma`
fn package_program(call: &Call) -> Option<Wrapped<'_>> {
    if !call.is(BY_BARE_NAME) {
        return None;
    }
    let (_, words) = Options::leading(&call.args, NODE);
    let words = after_words(words, "run").unwrap_or(words);
    let name = &words.first()?.text;
    let is_program = listed(PACKAGE_PROGRAMS, name) || tools::is_tool(name);
    is_program.then(|| Wrapped::in_place(words))
}
