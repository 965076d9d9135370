//! One way to start a server, as its package shows it.

use std::sync::LazyLock;

use regex::Regex;

use crate::scan::repair::draft::HintSource;
use crate::text::pattern;

/// An argument that makes the program do something other than serve on stdio.
static OTHER_PURPOSE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^-{0,2}(?:h|help|version|auth|login|logout|init|setup|(?:un)?install|update|doctor)$|(?:^|[-=])(?:sse|http|streamable-?http)$",
    )
});

/// Its values are untrusted, and only show what kind of value goes where.
#[derive(Default)]
pub struct LaunchExample {
    pub source: HintSource,
    /// Always one of the package's own.
    pub executable: Option<String>,
    /// The server's arguments, without the launcher's.
    pub arguments: Vec<String>,
    /// Each is a name and a value.
    pub variables: Vec<(String, String)>,
}

impl LaunchExample {
    pub fn starts_stdio_server(&self) -> bool {
        let transports = self
            .variables
            .iter()
            .filter(|(name, _)| name.contains("TRANSPORT"))
            .map(|(_, value)| value);
        let mut words = self.arguments.iter().chain(transports);
        !words.any(|word| OTHER_PURPOSE.is_match(word))
    }
}
