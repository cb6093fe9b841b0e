//! One row for each host.
//!
//! To add a host, give it a row and a line in [`hosts_with_hooks`], and write its adapter in
//! `host/adapters/`. `host::tests` then takes it through all that a host must do.

use super::facts::FolderUse::{Listed, Rules, RulesByFrontMatter, RulesWithCopy, Skills};
use super::facts::ShellKind::{CmdOnWindows, Posix, PowerShell, PowerShellOnWindows};
use super::facts::ToolKind::{Delete, Edit, Monitor, Patch, Read, SearchLines, SearchNames, Shell};
use super::facts::{
    Facts, FolderUse, Honoured, Instructions, McpNames, NO_INSTRUCTIONS, NOTHING, OffSwitch,
    OffWhen, OldVersion, SettingsFiles, SizeLimit, UserFolder,
};

/// Hands another macro each host's name, its row, and the file of its adapter.
macro_rules! hosts_with_hooks {
    ($declare:ident) => {
        $declare! {
            Claude: CLAUDE, claude;
            Codex: CODEX, codex;
            Copilot: COPILOT, copilot;
            Gemini: GEMINI, gemini;
            Cursor: CURSOR, cursor;
            Vscode: VSCODE, vscode;
            Opencode: OPENCODE, opencode;
            Qwen: QWEN, qwen;
            Droid: DROID, droid;
        }
    };
}
pub(crate) use hosts_with_hooks;

const fn per_system(
    windows: &'static str,
    macos: &'static str,
    linux: &'static str,
) -> &'static str {
    if cfg!(windows) {
        windows
    } else if cfg!(target_os = "macos") {
        macos
    } else {
        linux
    }
}

const NO_EXIT_CODE: &str = "does not say whether a command failed";
const NO_LAST_MESSAGE: &str = "does not give the agent's last message at a stop";

pub(super) static CLAUDE: Facts = Facts {
    id: "claude",
    title: "Claude Code",
    programs: &["claude"],
    tried: Some("2.1.358"),
    oldest: Some(OldVersion {
        mended_in: "2.1.90",
        fault: "ignores every block that hookd sends, and may drop the whole settings file that \
                names it",
    }),
    signs: &[".claude", "CLAUDE.md", "CLAUDE.local.md"],
    user_folder: UserFolder {
        below_home: ".claude",
        moved_by: &[("CLAUDE_CONFIG_DIR", "")],
    },
    settings: SettingsFiles {
        managed: &[per_system(
            "C:/Program Files/ClaudeCode/managed-settings.json",
            "/Library/Application Support/ClaudeCode/managed-settings.json",
            "/etc/claude-code/managed-settings.json",
        )],
        project: &[".claude/settings.local.json", ".claude/settings.json"],
        user: &["settings.json"],
    },
    off_switches: &[
        OffSwitch::new("/disableAllHooks", OffWhen::True),
        OffSwitch {
            honoured: Honoured::InManagedSettings,
            ..OffSwitch::new("/allowManagedHooksOnly", OffWhen::True)
        },
    ],
    off_arguments: &["--bare", "--safe-mode"],
    off_variables: &["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"],
    credentials: &[".claude/.credentials.json"],
    key_prefixes: &["ANTHROPIC_", "CLAUDE_"],
    session_variables: &[
        "CLAUDECODE",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_ENV_FILE",
        "CLAUDE_PID",
        "CLAUDE_PROJECT_DIR",
    ],
    instructions: Instructions {
        files: &["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"],
        fallback_file: Some("AGENTS.md"),
        user_file: Some("CLAUDE.md"),
        folders: &[
            (".claude/rules", Rules),
            (".claude/skills", Skills),
            (".claude/agents", Listed),
            (".claude/commands", Listed),
        ],
        follows_imports: true,
        ..NO_INSTRUCTIONS
    },
    tools: &[
        ("Bash", Shell(Posix)),
        ("PowerShell", Shell(PowerShell)),
        ("Monitor", Monitor(Posix)),
        ("Write", Edit),
        ("Edit", Edit),
        ("MultiEdit", Edit),
        ("NotebookEdit", Edit),
        ("Read", Read),
        ("Grep", SearchNames),
    ],
    other_tools: &[
        "Agent",
        "Glob",
        "Skill",
        "Task",
        "TodoWrite",
        "WebFetch",
        "WebSearch",
    ],
    notices: &[
        "<task-notification>",
        "<teammate-message",
        "<agent-message",
        "<cross-session-message",
        "<channel source=",
        "<local-command-",
        "<bash-input>",
        "<bash-stdout>",
        "Stop hook feedback:",
        "[Request interrupted",
    ],
    ..NOTHING
};

pub(super) static CODEX: Facts = Facts {
    id: "codex",
    title: "Codex",
    programs: &["codex"],
    tried: Some("0.177.3"),
    oldest_complete: Some(OldVersion {
        mended_in: "0.154.0",
        fault: "does not say in which folder a command runs, so the guards may judge the wrong \
                files",
    }),
    blind_spots: &[
        "does not show what the agent types into a shell that it has left open",
        NO_EXIT_CODE,
    ],
    signs: &[".codex", "AGENTS.md", "AGENTS.override.md"],
    user_folder: UserFolder {
        below_home: ".codex",
        moved_by: &[("CODEX_HOME", "")],
    },
    settings: SettingsFiles {
        managed: &[],
        project: &[".codex/hooks.json", ".codex/config.toml"],
        user: &["hooks.json", "config.toml"],
    },
    off_switches: &[
        OffSwitch::new("/features/hooks", OffWhen::False),
        OffSwitch::sometimes("/features/codex_hooks", OffWhen::False),
    ],
    off_arguments: &[
        "--disable hooks",
        "features disable hooks",
        "features.hooks=false",
    ],
    credentials: &[".codex/auth.json"],
    key_prefixes: &["OPENAI_", "CODEX_"],
    session_variables: &["CODEX_THREAD_ID"],
    instructions: Instructions {
        files: &["AGENTS.md"],
        overriding_file: Some("AGENTS.override.md"),
        user_file: Some("AGENTS.md"),
        folders: &[(".agents/skills", Skills), (".codex/skills", Skills)],
        project_limit: Some(SizeLimit::Bytes(32 << 10)),
        ..NO_INSTRUCTIONS
    },
    tools: &[("Bash", Shell(PowerShellOnWindows)), ("apply_patch", Patch)],
    other_tools: &[
        "Agent",
        "Edit",
        "Write",
        "spawn_agent",
        "update_plan",
        "view_image",
    ],
    notices: &["<subagent_notification>", "<hook_prompt"],
    ..NOTHING
};

pub(super) static COPILOT: Facts = Facts {
    id: "copilot",
    title: "Copilot CLI",
    programs: &["copilot"],
    tried: Some("1.0.102"),
    blind_spots: &[NO_LAST_MESSAGE],
    signs: &[
        ".github/copilot-instructions.md",
        ".github/instructions",
        ".github/hooks",
    ],
    user_folder: UserFolder {
        below_home: ".copilot",
        moved_by: &[("COPILOT_HOME", "")],
    },
    settings: SettingsFiles {
        managed: &[],
        project: &[
            ".github/hooks/*.json",
            ".github/copilot/settings.local.json",
            ".github/copilot/settings.json",
        ],
        user: &["hooks/*.json", "settings.json", "config.json"],
    },
    off_switches: &[OffSwitch::new("/disableAllHooks", OffWhen::True)],
    key_prefixes: &["COPILOT_", "GH_", "GITHUB_"],
    instructions: Instructions {
        files: &[
            "AGENTS.md",
            "CLAUDE.md",
            "GEMINI.md",
            ".github/copilot-instructions.md",
        ],
        user_file: Some("copilot-instructions.md"),
        folders: &[
            (".claude/skills", Skills),
            (".agents/skills", Skills),
            (".github/skills", Skills),
            (".github/instructions", RulesByFrontMatter),
        ],
        ..NO_INSTRUCTIONS
    },
    // An event in Claude Code's spelling brings Claude Code's names for the tools.
    tools: &[
        ("Bash", Shell(PowerShellOnWindows)),
        ("Write", Edit),
        ("Edit", Edit),
        ("Read", Read),
        ("Grep", SearchNames),
        ("bash", Shell(Posix)),
        ("powershell", Shell(PowerShell)),
        ("create", Edit),
        ("edit", Edit),
        ("str_replace_editor", Edit),
        ("apply_patch", Patch),
        ("view", Read),
        ("grep", SearchNames),
        ("rg", SearchNames),
    ],
    other_tools: &[
        "Agent",
        "Glob",
        "Task",
        "glob",
        "skill",
        "task",
        "web_fetch",
    ],
    mcp_names: McpNames::JoinedBy('-'),
    notices: &["<system_notification>"],
    ..NOTHING
};

pub(super) static GEMINI: Facts = Facts {
    id: "gemini",
    title: "Gemini CLI",
    programs: &["gemini"],
    tried: Some("0.72.0"),
    signs: &[".gemini", "GEMINI.md"],
    user_folder: UserFolder {
        below_home: ".gemini",
        moved_by: &[("GEMINI_CLI_HOME", ".gemini")],
    },
    settings: SettingsFiles {
        managed: &[per_system(
            "C:/ProgramData/gemini-cli/settings.json",
            "/Library/Application Support/GeminiCli/settings.json",
            "/etc/gemini-cli/settings.json",
        )],
        project: &[".gemini/settings.json"],
        user: &["settings.json"],
    },
    off_switches: &[
        OffSwitch::new("/hooksConfig/enabled", OffWhen::False),
        OffSwitch::new("/hooksConfig/disabled", OffWhen::Lists("hookd")),
        OffSwitch::sometimes("/hooks/enabled", OffWhen::False),
        OffSwitch::sometimes("/hooks/disabled", OffWhen::Lists("hookd")),
        OffSwitch::sometimes("/tools/enableHooks", OffWhen::False),
    ],
    credentials: &[".gemini/oauth_creds.json"],
    key_prefixes: &["GEMINI_"],
    instructions: Instructions {
        files: &["GEMINI.md"],
        user_file: Some("GEMINI.md"),
        folders: &[(".agents/skills", Skills), (".gemini/skills", Skills)],
        follows_imports: true,
        ..NO_INSTRUCTIONS
    },
    tools: &[
        ("run_shell_command", Shell(PowerShellOnWindows)),
        ("write_file", Edit),
        ("replace", Edit),
        ("read_file", Read),
        ("grep_search", SearchLines),
    ],
    other_tools: &["glob", "list_directory", "web_fetch", "write_todos"],
    mcp_names: McpNames::StartWith("mcp_"),
    ..NOTHING
};

pub(super) static CURSOR: Facts = Facts {
    id: "cursor",
    title: "Cursor",
    programs: &["cursor-agent"],
    blind_spots: &[
        "shows you a hook's words only with a denial, and otherwise in its log of hooks",
        "sends no stop under `-p`",
        NO_LAST_MESSAGE,
    ],
    signs: &[".cursor", ".cursorrules"],
    user_folder: UserFolder {
        below_home: ".cursor",
        moved_by: &[],
    },
    settings: SettingsFiles {
        managed: &[],
        project: &[".cursor/hooks.json"],
        user: &["hooks.json"],
    },
    credentials: &[".config/cursor/auth.json"],
    key_prefixes: &["CURSOR_"],
    instructions: Instructions {
        files: &["AGENTS.md", ".cursorrules"],
        folders: &[(
            ".cursor/rules",
            RulesWithCopy {
                name: "hookd.mdc",
                front_matter: "---\ndescription: How to work in this repository\n\
                               alwaysApply: true\n---\n",
            },
        )],
        ..NO_INSTRUCTIONS
    },
    tools: &[
        ("Shell", Shell(PowerShellOnWindows)),
        ("Write", Edit),
        ("StrReplace", Edit),
        ("ApplyPatch", Patch),
        ("Delete", Delete),
        ("Read", Read),
        ("Grep", SearchLines),
    ],
    other_tools: &["Edit", "Task"],
    mcp_names: McpNames::StartWith("MCP:"),
    ..NOTHING
};

pub(super) static VSCODE: Facts = Facts {
    id: "vscode",
    title: "VS Code",
    blind_spots: &[
        "does not say which folder its terminal is in, so hookd follows the agent's `cd` and \
         misses yours",
        NO_EXIT_CODE,
        NO_LAST_MESSAGE,
    ],
    signs: &[
        ".github/copilot-instructions.md",
        ".github/instructions",
        ".vscode/mcp.json",
        ".github/prompts",
        ".github/chatmodes",
    ],
    user_folder: UserFolder {
        below_home: per_system(
            "AppData/Roaming/Code/User",
            "Library/Application Support/Code/User",
            ".config/Code/User",
        ),
        moved_by: &[],
    },
    settings: SettingsFiles {
        managed: &[],
        project: &[".vscode/settings.json"],
        user: &["settings.json"],
    },
    runs_hooks_of: Some("copilot"),
    off_switches: &[
        OffSwitch::new("/chat.useHooks", OffWhen::False),
        OffSwitch::sometimes("/chat/useHooks", OffWhen::False),
        OffSwitch::sometimes("/chat.useClaudeHooks", OffWhen::False),
        OffSwitch::sometimes("/chat.hookFilesLocations/.github~1hooks", OffWhen::False),
        OffSwitch::sometimes(
            "/chat.hookFilesLocations/~0~1.copilot~1hooks",
            OffWhen::False,
        ),
    ],
    instructions: Instructions {
        files: &["AGENTS.md", ".github/copilot-instructions.md"],
        folders: &[
            (".github/skills", Skills),
            (".github/instructions", RulesByFrontMatter),
        ],
        ..NO_INSTRUCTIONS
    },
    tools: &[
        ("run_in_terminal", Shell(PowerShellOnWindows)),
        ("send_to_terminal", Shell(PowerShellOnWindows)),
        ("create_and_run_task", Shell(PowerShellOnWindows)),
        ("create_file", Edit),
        ("replace_string_in_file", Edit),
        ("multi_replace_string_in_file", Edit),
        ("insert_edit_into_file", Edit),
        ("edit_notebook_file", Edit),
        ("apply_patch", Patch),
        ("read_file", Read),
        ("grep_search", SearchLines),
    ],
    mcp_names: McpNames::StartWith("mcp_"),
    ..NOTHING
};

pub(super) static OPENCODE: Facts = Facts {
    id: "opencode",
    title: "OpenCode",
    programs: &["opencode", "opencode2"],
    tried: Some("2.2.5"),
    blind_spots: &[
        "2 shows you a plugin's messages when the turn has ended, and not under `opencode run`",
        "1 cannot refuse a subagent's stop, so a subagent's work is checked when the turn ends",
    ],
    signs: &[".opencode", "opencode.json", "opencode.jsonc"],
    user_folder: UserFolder {
        below_home: ".config/opencode",
        moved_by: &[("XDG_CONFIG_HOME", "opencode")],
    },
    settings: SettingsFiles {
        managed: &[],
        project: &[
            ".opencode/plugins/hookd.local.js",
            ".opencode/plugins/hookd.js",
            ".opencode/opencode.jsonc",
            ".opencode/opencode.json",
            "opencode.jsonc",
            "opencode.json",
        ],
        user: &["plugins/hookd.js", "opencode.jsonc", "opencode.json"],
    },
    off_switches: &[
        OffSwitch::new("/plugins", OffWhen::Lists("-hookd")),
        OffSwitch::sometimes("/plugins", OffWhen::Lists("-*")),
    ],
    off_arguments: &["--pure"],
    off_variables: &[
        "OPENCODE_PURE",
        "OPENCODE_DISABLE_PROJECT_CONFIG",
        "OPENCODE_CONFIG_PROJECT_DISABLE",
    ],
    credentials: &[
        ".local/share/opencode/auth.json",
        ".local/share/opencode/mcp-auth.json",
    ],
    key_prefixes: &["OPENCODE_"],
    session_variables: &["OPENCODE", "OPENCODE_PID"],
    instructions: Instructions {
        files: &["AGENTS.md"],
        fallback_file: Some("CLAUDE.md"),
        user_file: Some("AGENTS.md"),
        folders: &[(".opencode/skills", Skills)],
        ..NO_INSTRUCTIONS
    },
    // Version 1 has `bash` and `apply_patch`, and version 2 has `shell` and `patch`.
    tools: &[
        ("bash", Shell(PowerShellOnWindows)),
        ("shell", Shell(PowerShellOnWindows)),
        ("write", Edit),
        ("edit", Edit),
        ("apply_patch", Patch),
        ("patch", Patch),
        ("read", Read),
        ("grep", SearchLines),
    ],
    other_tools: &["plan_enter", "plan_exit"],
    mcp_names: McpNames::JoinedBy('_'),
    ..NOTHING
};

pub(super) static QWEN: Facts = Facts {
    id: "qwen",
    title: "Qwen Code",
    programs: &["qwen"],
    tried: Some("0.24.4"),
    signs: &[".qwen", "QWEN.md"],
    user_folder: UserFolder {
        below_home: ".qwen",
        moved_by: &[("QWEN_HOME", "")],
    },
    settings: SettingsFiles {
        managed: &[per_system(
            "C:/ProgramData/qwen-code/settings.json",
            "/Library/Application Support/QwenCode/settings.json",
            "/etc/qwen-code/settings.json",
        )],
        project: &[".qwen/settings.json"],
        user: &["settings.json"],
    },
    off_switches: &[OffSwitch::new("/disableAllHooks", OffWhen::True)],
    off_arguments: &["--bare", "--safe-mode"],
    off_variables: &["QWEN_CODE_SIMPLE", "QWEN_CODE_SAFE_MODE"],
    credentials: &[".qwen/oauth_creds.json"],
    key_prefixes: &["QWEN_", "DASHSCOPE_"],
    instructions: Instructions {
        files: &["QWEN.md", "AGENTS.md"],
        user_file: Some("QWEN.md"),
        folders: &[(".qwen/skills", Skills)],
        follows_imports: true,
        ..NO_INSTRUCTIONS
    },
    tools: &[
        ("run_shell_command", Shell(CmdOnWindows)),
        ("monitor", Monitor(CmdOnWindows)),
        ("write_file", Edit),
        ("edit", Edit),
        ("notebook_edit", Edit),
        ("read_file", Read),
        ("grep_search", SearchLines),
    ],
    other_tools: &[
        "Bash",
        "Edit",
        "Read",
        "ReadFile",
        "Shell",
        "Write",
        "WriteFile",
        "agent",
    ],
    notices: &["<task-notification>"],
    ..NOTHING
};

pub(super) static DROID: Facts = Facts {
    id: "droid",
    title: "Factory Droid",
    programs: &["droid"],
    blind_spots: &[
        "has never been tried with hookd, which follows its documentation",
        NO_EXIT_CODE,
        NO_LAST_MESSAGE,
    ],
    signs: &[".factory"],
    user_folder: UserFolder {
        below_home: ".factory",
        moved_by: &[],
    },
    settings: SettingsFiles {
        managed: &[],
        project: &[
            ".factory/hooks.json",
            ".factory/hooks/hooks.json",
            ".factory/settings.local.json",
            ".factory/settings.json",
        ],
        user: &["hooks.json", "hooks/hooks.json", "settings.json"],
    },
    off_switches: &[OffSwitch::new("/hooksDisabled", OffWhen::True)],
    credentials: &[".factory/auth.json", ".factory/auth.encrypted"],
    key_prefixes: &["FACTORY_"],
    session_variables: &["FACTORY_PROJECT_DIR"],
    instructions: Instructions {
        files: &["AGENTS.md"],
        user_file: Some("AGENTS.md"),
        folders: &[(".factory/skills", Skills), (".factory/droids", Listed)],
        ..NO_INSTRUCTIONS
    },
    tools: &[
        ("Execute", Shell(PowerShellOnWindows)),
        ("Create", Edit),
        ("Edit", Edit),
        ("MultiEdit", Edit),
        ("ApplyPatch", Patch),
        ("Read", Read),
        ("Grep", SearchNames),
    ],
    other_tools: &["FetchUrl", "Glob", "LS", "Task", "TodoWrite", "WebSearch"],
    ..NOTHING
};

const WINDSURF_RULES: FolderUse = RulesWithCopy {
    name: "hookd.md",
    front_matter: "---\ntrigger: always_on\n---\n",
};

pub(super) static WINDSURF: Facts = Facts {
    id: "windsurf",
    title: "Windsurf",
    signs: &[".devin", ".windsurf", ".windsurfrules"],
    user_folder: UserFolder {
        below_home: ".codeium/windsurf",
        moved_by: &[],
    },
    instructions: Instructions {
        files: &["AGENTS.md", ".windsurfrules"],
        user_file: Some("memories/global_rules.md"),
        folders: &[
            (".devin/rules", WINDSURF_RULES),
            (".windsurf/rules", WINDSURF_RULES),
        ],
        project_limit: Some(SizeLimit::Characters(12_000)),
        user_limit: Some(SizeLimit::Characters(6_000)),
        ..NO_INSTRUCTIONS
    },
    ..NOTHING
};
