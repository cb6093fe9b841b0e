//! Claude Code's plugins, which can bring hooks. hookd's own is `install/`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::paths;
use crate::host::loaded::{Loaded, Plugin};
use crate::host::settings;

/// From a plugin's root.
const MANIFEST: &str = ".claude-plugin/plugin.json";
const USUAL_HOOK_FILE: &str = "hooks/hooks.json";

/// The plugins that are installed, and that the settings switch on.
pub(super) fn enabled(loaded: &Loaded) -> Vec<Plugin> {
    let Some(folder) = loaded.host.user_folder() else {
        return Vec::new();
    };
    let records = settings::consult(&folder.join("plugins").join("installed_plugins.json"));
    let mut plugins = Vec::new();
    for (id, installs) in records["plugins"].as_object().into_iter().flatten() {
        let is_on = loaded.setting(&format!("/enabledPlugins/{id}")) == Some(&Value::Bool(true));
        if is_on && let Some(root) = root_for(&loaded.project.root, installs) {
            plugins.push(Plugin {
                id: id.clone(),
                hook_files: hook_files(&root),
                root,
                root_variable: "CLAUDE_PLUGIN_ROOT",
            });
        }
    }
    plugins
}

/// Each project can hold a version of its own. The user's serves the rest.
fn root_for(project: &Path, installs: &Value) -> Option<PathBuf> {
    let installs = installs.as_array()?;
    let own = installs.iter().find(|install| {
        let folder = install["projectPath"].as_str();
        folder.is_some_and(|folder| paths::real(Path::new(folder)) == project)
    });
    let users = installs
        .iter()
        .find(|install| install["projectPath"].is_null());
    let install = own.or(users).or(installs.first())?;
    install["installPath"].as_str().map(PathBuf::from)
}

fn hook_files(root: &Path) -> Vec<PathBuf> {
    let manifest = root.join(MANIFEST);
    let named = match settings::consult(&manifest)["hooks"].take() {
        Value::Array(items) => items,
        single => vec![single],
    };
    let mut files = vec![root.join(USUAL_HOOK_FILE)];
    for item in named {
        let file = match item {
            Value::String(name) => paths::normalize(&root.join(name)),
            Value::Object(_) => manifest.clone(),
            _ => continue,
        };
        if !files.contains(&file) {
            files.push(file);
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::host::Scope;
    use crate::host::register::entries;
    use crate::host::scope::Via;
    use crate::hosts::Host;

    fn shipped() -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("install")
    }

    #[test]
    fn hookds_plugin_registers_what_init_does_for_a_user() {
        let hooks = &settings::consult(&hook_files(&shipped())[1])["hooks"];
        let expected = entries(
            Via {
                host: Host::Claude,
                scope: Scope::User,
            },
            "hookd",
        );
        assert_eq!(hooks.as_object().unwrap().len(), expected.len());
        for (event, mut entry) in expected {
            entry["hooks"][0]["args"][2] = json!("plugin");
            assert_eq!(hooks[event][0], entry, "{event}");
        }
    }

    /// The client fetches a plugin again only when its version changes.
    #[test]
    fn its_manifest_has_the_crates_version() {
        let manifest = settings::consult(&shipped().join(MANIFEST));
        assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
    }
}
