//! Recognises a Python server that was written for an earlier major version of its MCP SDK. Many
//! set no upper limit on it, so a fresh install gets one that they cannot use.

use std::sync::LazyLock;

use regex::Regex;

use crate::capture::Dependencies;
use crate::text::pattern;

/// The errors of code that uses what the official SDK has removed or renamed.
static MCP_MISMATCH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) No\ module\ named\ 'mcp\. | cannot\ import\ name\ '\w+'\ from\ 'mcp[.']
        | module\ 'mcp[\w.]*'\ has\ no\ attribute | '(?:Server|MCPServer)'\ object\ has\ no\ attribute
        | \b(?:Server|MCPServer)\.\w+\(\)\ (?:got\ an\ unexpected|takes|missing)",
    )
});
static FASTMCP_MISMATCH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) No\ module\ named\ 'fastmcp\. | cannot\ import\ name\ '\w+'\ from\ 'fastmcp[.']
        | module\ 'fastmcp[\w.]*'\ has\ no\ attribute | 'FastMCP'\ object\ has\ no\ attribute
        | \bFastMCP(?:\.\w+)?\(\)\ (?:got\ an\ unexpected|no\ longer\ accepts|takes)",
    )
});

/// An installed SDK that is too new for the server.
pub struct TooNewSdk {
    pub package: &'static str,
    pub major: u32,
    /// The server's line that shows it.
    pub line: String,
}

impl TooNewSdk {
    pub fn find(printed: &str, dependencies: &Dependencies) -> Option<Self> {
        Self::of_package("mcp", &MCP_MISMATCH, printed, dependencies)
            .or_else(|| Self::of_package("fastmcp", &FASTMCP_MISMATCH, printed, dependencies))
    }

    fn of_package(
        package: &'static str,
        mismatch: &Regex,
        printed: &str,
        dependencies: &Dependencies,
    ) -> Option<Self> {
        let version = dependencies.packages.get(package)?;
        let major: u32 = version.split('.').next()?.parse().ok()?;
        let line = printed.lines().find(|line| mismatch.is_match(line))?;
        (major > 1).then(|| Self {
            package,
            major,
            line: line.trim().to_owned(),
        })
    }

    /// For example, `mcp<2`.
    pub fn older_requirement(&self) -> String {
        format!("{}<{}", self.package, self.major)
    }
}
