//! The parts of toolprint's command line that are no job of a watch.

/// Why this option or command is refused, if it is one of toolprint's.
pub fn explain_unsupported(word: &str) -> Option<String> {
    match word {
        "--client" | "--project" => Some(format!(
            "{word} is toolprint's: driftlog does not search a machine for configs. Name each \
             with --config"
        )),
        "--anonymize" => Some(format!(
            "{word} is toolprint's: driftlog records no path, host or user name to begin with"
        )),
        "clients" | "viewer" | "kit" | "demo" => Some(format!(
            "`{word}` is a command of toolprint's that a watch has no use for. See \
             docs/toolprint.md"
        )),
        _ => None,
    }
}
