//! One file for each host that `hosts` lists. They are declared from that list, so a row without an
//! adapter does not compile. `cargo fmt` does not follow a macro: format them with `rustfmt`.

use super::adapter::Adapter;
use crate::hosts::{Host, hosts_with_hooks};

macro_rules! declare_adapters {
    ($($name:ident: $row:ident, $file:ident;)+) => {
        $(mod $file;)+

        pub(super) fn adapter(host: Host) -> &'static dyn Adapter {
            match host {
                $(Host::$name => &$file::$name,)+
                // No payload is read as its, and `init` does not offer it.
                Host::Windsurf => &claude::Claude,
            }
        }
    };
}
hosts_with_hooks!(declare_adapters);
