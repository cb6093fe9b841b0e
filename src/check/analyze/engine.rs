//! One hook as a tool in one project: what all parts of the engine start from.

use crate::base::paths;
use crate::check::CheckContext;
use crate::outcome::{Broken, Finding, Severity};
use crate::policy::hook::{FORMATTERS, HOOKS};
use crate::policy::{Hook, Strength};
use crate::tool::definition::Definition;
use crate::tool::{self, Analyzer, Patience, Setup, Target, Tool};

pub(crate) struct Engine<'a> {
    pub context: &'a CheckContext<'a>,
    pub tool: Tool<'a>,
    pub analyzer: &'static dyn Analyzer,
}

fn built_in_definition(id: &str) -> Option<&'static Definition> {
    let mut all = HOOKS.iter().chain(FORMATTERS);
    all.find(|built_in| built_in.id == id)?.definition()
}

impl<'a> Engine<'a> {
    pub(crate) fn new(context: &'a CheckContext<'a>) -> Result<Self, Broken> {
        Self::for_hook(context.hook, context)
    }

    /// For a tool that the context's hook runs on its own behalf.
    pub(crate) fn for_hook(hook: &'a Hook, context: &'a CheckContext<'a>) -> Result<Self, Broken> {
        let definition = hook.definition();
        let tool = Tool {
            id: &hook.id,
            definition: definition.ok_or_else(|| Broken::bug("it has no definition"))?,
            files: &hook.files,
            exclude: &hook.exclude,
            index: &context.runner.index,
            other: built_in_definition,
        };
        Ok(Self {
            context,
            tool,
            analyzer: tool::analyzer(tool.definition),
        })
    }

    /// Finds the program, for which the project must be trusted.
    pub(crate) fn setup<'t>(&self, target: &'t Target) -> Result<Setup<'t>, Broken>
    where
        'a: 't,
    {
        self.context.require_trust()?;
        Ok(Setup {
            tool: self.tool,
            target,
            installed: self.analyzer.locate(&self.tool, target)?,
            patience: Patience {
                deadline: self.context.deadline(),
                may_leave_worker: self.context.turn.is_some(),
            },
        })
    }

    /// All that the tool checks in the project, each target with the sources that it reaches.
    pub(super) fn survey(&self) -> Result<Vec<Target>, Broken> {
        let mut targets = Vec::new();
        for mut target in self.analyzer.survey(&self.tool)? {
            self.drop_unreached(&mut target);
            if !target.files.is_empty() && !self.lacks_config(&target)? {
                targets.push(target);
            }
        }
        Ok(targets)
    }

    /// Takes out the files that the project's own way of running the tool would not give it.
    pub(super) fn drop_unreached(&self, target: &mut Target) {
        let mut files = std::mem::take(&mut target.files);
        let is_source = |name: &str| self.tool.covers(name) || self.tool.spec().takes_scripts;
        files.retain(|name| !is_source(name) || target.reaches(&self.tool, name));
        target.files = files;
    }

    /// Whether the tool's configs are all for other parts of the project, as in a monorepo whose root
    /// holds only a few scripts. With no config anywhere it is run, and says what it lacks.
    pub(super) fn lacks_config(&self, target: &Target) -> Result<bool, Broken> {
        let spec = self.tool.spec();
        if !spec.needs_config || target.config.is_some() {
            return Ok(false);
        }
        let mut files = self.tool.index.files()?.iter();
        Ok(files.any(|file| spec.configs.iter().any(|it| it == paths::name(file))))
    }

    pub(super) fn counts_warnings(&self, setup: &Setup) -> Result<bool, Broken> {
        Ok(self.context.policy.strength >= Strength::Strict || setup.fails_on_warnings()?)
    }

    /// Whether a finding is about a name that the agent's next edit may yet use.
    pub(super) fn is_about_unused_name(&self, finding: &Finding) -> bool {
        let mut rules = self.tool.definition.unused_rules.iter();
        finding.severity != Severity::Fatal
            && rules.any(|rule| *rule == finding.rule || rule == paths::name(&finding.rule))
    }
}
