//! The columns of the table of hosts.

use std::fmt;

use serde_json::Value;

/// One row.
pub(crate) struct Facts {
    pub id: &'static str,
    pub title: &'static str,
    /// The commands that start its client.
    pub programs: &'static [&'static str],
    /// The newest version that hookd was tried with. `None` where the row rests on documentation.
    pub tried: Option<&'static str>,
    /// A client before this one does not obey hookd's replies.
    pub oldest: Option<OldVersion>,
    /// A client before this one obeys, but tells hookd less than it should.
    pub oldest_complete: Option<OldVersion>,
    /// What it gives a hook no way to see or to say. Each reads on from its title.
    pub blind_spots: &'static [&'static str],

    /// Files and folders which show that a project is worked on with it.
    pub signs: &'static [&'static str],
    pub user_folder: UserFolder,
    pub settings: SettingsFiles,
    /// The id of the host whose hook files it runs, if it has none of its own.
    pub runs_hooks_of: Option<&'static str>,
    pub off_switches: &'static [OffSwitch],
    /// Arguments, separated by blanks, with which its client runs without hooks from then on.
    pub off_arguments: &'static [&'static str],
    /// Environment variables that do the same.
    pub off_variables: &'static [&'static str],

    /// Its login files, from the home folder, in lower case.
    pub credentials: &'static [&'static str],
    /// The starts of the names of the variables that can hold its keys.
    pub key_prefixes: &'static [&'static str],
    /// What it sets for the programs that it starts, and ties them to its session.
    pub session_variables: &'static [&'static str],

    pub instructions: Instructions,

    /// The tools that hookd has to see, by the host's names.
    pub tools: &'static [(&'static str, ToolKind)],
    /// Its other tools, and other names that its matchers take.
    pub other_tools: &'static [&'static str],
    pub mcp_names: McpNames,
    /// The starts of texts that it sends as a prompt although no person did.
    pub notices: &'static [&'static str],
}

pub(crate) struct OldVersion {
    /// The first version without the fault.
    pub mended_in: &'static str,
    /// Reads on from the client's title and version.
    pub fault: &'static str,
}

pub(crate) struct UserFolder {
    pub below_home: &'static str,
    /// Variables that move it, each with the folder's path below the variable's value.
    pub moved_by: &'static [(&'static str, &'static str)],
}

/// The files that hold hooks or can switch them off. In each list the one that wins comes first.
pub(crate) struct SettingsFiles {
    /// An administrator's, by their absolute paths.
    pub managed: &'static [&'static str],
    /// From the project's root.
    pub project: &'static [&'static str],
    /// From the host's user folder.
    pub user: &'static [&'static str],
}

/// A setting that keeps a host from running hookd.
pub(crate) struct OffSwitch {
    /// Where it stands in the file, as a JSON pointer.
    pub pointer: &'static str,
    pub when: OffWhen,
    pub honoured: Honoured,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OffWhen {
    True,
    False,
    /// It is a list, and one of its items starts with this.
    Lists(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Honoured {
    Always,
    InManagedSettings,
    /// By older clients, or only for some registrations: no agent may set it, but it proves
    /// nothing.
    Sometimes,
}

impl OffSwitch {
    pub(super) const fn new(pointer: &'static str, when: OffWhen) -> Self {
        Self {
            pointer,
            when,
            honoured: Honoured::Always,
        }
    }

    pub(super) const fn sometimes(pointer: &'static str, when: OffWhen) -> Self {
        Self {
            pointer,
            when,
            honoured: Honoured::Sometimes,
        }
    }

    /// As the host's documentation writes it.
    pub(crate) fn name(&self) -> String {
        self.pointer
            .trim_start_matches('/')
            .replace('/', ".")
            .replace("~1", "/")
    }

    /// Whether these settings switch hooks off by it, or `None` if they do not decide that.
    pub(crate) fn is_off_in(&self, settings: &Value) -> Option<bool> {
        let value = settings.pointer(self.pointer)?;
        match self.when {
            OffWhen::True => value.as_bool(),
            OffWhen::False => value.as_bool().map(|on| !on),
            // The lists of several files add up, so one without hookd decides nothing.
            OffWhen::Lists(start) => {
                let mut items = value.as_array()?.iter().filter_map(Value::as_str);
                items.any(|item| item.starts_with(start)).then_some(true)
            }
        }
    }
}

/// The files from which a host tells its model how to work.
pub(crate) struct Instructions {
    /// Those at a project's root that it loads by their names.
    pub files: &'static [&'static str],
    /// A file that it loads in place of `files`, where that exists.
    pub overriding_file: Option<&'static str>,
    /// A file that it loads only while none of `files` exists.
    pub fallback_file: Option<&'static str>,
    /// The one that it loads in every project, from its user folder.
    pub user_file: Option<&'static str>,
    /// The folders in a project of which it loads each file.
    pub folders: &'static [(&'static str, FolderUse)],
    /// Whether it follows `@path` in an instruction file.
    pub follows_imports: bool,
    pub project_limit: Option<SizeLimit>,
    pub user_limit: Option<SizeLimit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FolderUse {
    /// Rules that are always loaded, unless their front matter names paths.
    Rules,
    /// Rules that are loaded as their front matter says.
    RulesByFrontMatter,
    /// The same, where `rules sync` may add a file of this name, with this front matter.
    RulesWithCopy {
        name: &'static str,
        front_matter: &'static str,
    },
    Skills,
    /// Subagents or commands, of which the model is shown a list.
    Listed,
}

/// How much of one file a host takes. It drops the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SizeLimit {
    Bytes(usize),
    Characters(usize),
}

impl SizeLimit {
    /// The byte offset at which `text` is cut, if it is.
    pub(crate) fn cuts(self, text: &str) -> Option<usize> {
        match self {
            Self::Bytes(limit) => (text.len() > limit).then_some(limit),
            Self::Characters(limit) => text.char_indices().nth(limit).map(|(at, _)| at),
        }
    }
}

impl fmt::Display for SizeLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bytes(limit) => write!(f, "{limit} bytes"),
            Self::Characters(limit) => write!(f, "{limit} characters"),
        }
    }
}

/// What a tool is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ToolKind {
    Shell(ShellKind),
    /// Starts a command in the background if it is given one, and has other uses too.
    Monitor(ShellKind),
    Edit,
    Patch,
    Delete,
    Read,
    /// A search that shows the matching lines, unless it is told otherwise.
    SearchLines,
    /// A search that shows the names of files, unless it is told otherwise.
    SearchNames,
}

impl ToolKind {
    pub(crate) fn runs_commands(self) -> bool {
        matches!(self, Self::Shell(_) | Self::Monitor(_))
    }

    pub(crate) fn only_reads(self) -> bool {
        matches!(self, Self::Read | Self::SearchLines | Self::SearchNames)
    }
}

/// The shell that a tool runs. Those that differ on Windows are POSIX shells elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ShellKind {
    Posix,
    PowerShell,
    PowerShellOnWindows,
    CmdOnWindows,
}

/// How a host names the tools of MCP servers.
#[derive(Clone, Copy)]
pub(crate) enum McpNames {
    StartWith(&'static str),
    /// The server's name and the tool's, joined by this. None of `other_tools` is among them.
    JoinedBy(char),
}

impl McpNames {
    pub(crate) fn includes(self, tool: &str) -> bool {
        match self {
            Self::StartWith(prefix) => tool.starts_with(prefix),
            Self::JoinedBy(separator) => tool.contains(separator),
        }
    }

    pub(crate) fn example(self) -> String {
        match self {
            Self::StartWith(prefix) => format!("{prefix}server__tool"),
            Self::JoinedBy(separator) => format!("server{separator}tool"),
        }
    }

    /// A regular expression for all of them.
    pub(crate) fn pattern(self) -> String {
        match self {
            Self::StartWith(prefix) => format!("{prefix}.*"),
            Self::JoinedBy(separator) => format!(".*{separator}.*"),
        }
    }
}

/// What a row leaves out.
pub(super) const NOTHING: Facts = Facts {
    id: "",
    title: "",
    programs: &[],
    tried: None,
    oldest: None,
    oldest_complete: None,
    blind_spots: &[],
    signs: &[],
    user_folder: UserFolder {
        below_home: "",
        moved_by: &[],
    },
    settings: SettingsFiles {
        managed: &[],
        project: &[],
        user: &[],
    },
    runs_hooks_of: None,
    off_switches: &[],
    off_arguments: &[],
    off_variables: &[],
    credentials: &[],
    key_prefixes: &[],
    session_variables: &[],
    instructions: NO_INSTRUCTIONS,
    tools: &[],
    other_tools: &[],
    mcp_names: McpNames::StartWith("mcp__"),
    notices: &[],
};

pub(super) const NO_INSTRUCTIONS: Instructions = Instructions {
    files: &[],
    overriding_file: None,
    fallback_file: None,
    user_file: None,
    folders: &[],
    follows_imports: false,
    project_limit: None,
    user_limit: None,
};
