//! TypeScript: `tsc`, or the checker of the framework whose files a project holds.

mod config;
mod program;
mod projects;
mod report;
mod run;
mod surface;

use self::program::Program;
use crate::base::paths;
use crate::outcome::Broken;
use crate::tool::analysis::Analysis;
use crate::tool::analyzer::Analyzer;
use crate::tool::dependants::Changes;
use crate::tool::locate::{self, Installed, NpmProgram};
use crate::tool::place::Place;
use crate::tool::setup::Setup;
use crate::tool::target::Target;
use crate::tool::usage::Tool;

pub(crate) struct TypeScript;

impl Analyzer for TypeScript {
    fn run(&self, setup: &Setup, place: &Place, files: &[String]) -> Result<Analysis, Broken> {
        run::check(setup, place, files)
    }

    fn targets(&self, tool: &Tool, changes: Changes) -> Result<Vec<Target>, Broken> {
        projects::affected(tool, changes)
    }

    fn survey(&self, tool: &Tool) -> Result<Vec<Target>, Broken> {
        let mut targets = crate::tool::target::survey(tool, self.config_chooser())?;
        for target in &mut targets {
            let program = Program::for_folder(tool, &target.folder)?;
            target.files.retain(|name| program.checks(name));
        }
        Ok(targets)
    }

    fn locate(&self, tool: &Tool, target: &Target) -> Result<Installed, Broken> {
        let program = Program::for_folder(tool, &target.folder)?;
        let is_usual = program.name == tool.program();
        let wanted = NpmProgram {
            package: program.package,
            program: program.name,
            natives: if is_usual {
                &tool.spec().npm_native
            } else {
                &[]
            },
        };
        let mut installed = locate::npm_program(wanted, tool, &target.folder)?;
        installed.stands_in = Some(program.name);
        Ok(installed)
    }

    fn writes(&self, setup: &Setup) -> Result<bool, Broken> {
        run::must_build(setup)
    }

    fn takes_new_files(&self, tool: &Tool, target: &Target) -> bool {
        let name = paths::join(&target.folder, config::USUAL_NAME);
        // A config that cannot be read is for the canary's run to report.
        let configs = config::graph(&tool.index.project.root, &name).unwrap_or_default();
        configs
            .iter()
            .all(|it| it.is_solution || !it.names_its_files)
    }
}
