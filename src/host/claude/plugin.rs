//! hookd's plugin for Claude Code, as one more place where it may be registered. The plugin itself
//! is `install/`.

use std::path::{Path, PathBuf};

use crate::base::paths;
use crate::host::{Survey, settings, user_folder};

/// Its list of hooks, from the plugin's root.
const HOOKS: &str = ".claude-plugin/hooks.json";

/// The id and the hooks file of the plugin, if it is installed and the settings switch it on.
pub(crate) fn enabled(survey: &Survey) -> Option<(String, PathBuf)> {
    let records = user_folder("CLAUDE_CONFIG_DIR", ".claude")?
        .join("plugins")
        .join("installed_plugins.json");
    let records = settings::consult(&records);
    let is_on = |id: &str| {
        survey
            .setting(&format!("/enabledPlugins/{id}"))
            .is_some_and(|(_, on)| on == true)
    };
    let (id, installs) = records["plugins"]
        .as_object()?
        .iter()
        .find(|(id, _)| id.starts_with("hookd@") && is_on(id))?;
    // Each project can hold a version of its own. The user's serves the rest.
    let install = installs
        .as_array()?
        .iter()
        .min_by_key(|install| match install["projectPath"].as_str() {
            Some(folder) if paths::real(Path::new(folder)) == survey.project.root => 0,
            None => 1,
            Some(_) => 2,
        })?;
    Some((
        id.clone(),
        Path::new(install["installPath"].as_str()?).join(HOOKS),
    ))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::super::Claude;
    use super::*;
    use crate::host::{Adapter, Launch, Scope};

    fn shipped(name: &str) -> Value {
        settings::consult(
            &Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("install")
                .join(name),
        )
    }

    #[test]
    fn it_registers_what_init_does_for_a_user() {
        let hooks = &shipped(HOOKS)["hooks"];
        let adapter = &Claude;
        assert_eq!(hooks.as_object().unwrap().len(), adapter.events().len());
        for &(event, moment) in adapter.events() {
            let launch = Launch {
                adapter,
                host: adapter.host(),
                scope: Scope::User,
                program: "hookd",
                event,
                moment,
            };
            let mut entry = adapter.entry(&launch);
            entry["hooks"][0]["args"][2] = json!("plugin");
            assert_eq!(hooks[event][0], entry, "{event}");
        }
    }

    /// The client fetches a plugin again only when its version changes.
    #[test]
    fn its_manifest_has_the_crates_version_and_names_the_hooks() {
        let manifest = shipped(".claude-plugin/plugin.json");
        assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
        assert_eq!(manifest["hooks"], format!("./{HOOKS}"));
    }
}
