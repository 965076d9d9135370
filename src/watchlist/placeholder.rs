//! Made-up values for the settings that a server asks for, and which variables may be set at all.

use std::sync::LazyLock;

use regex::Regex;

use super::credentials::names_a_secret;
use super::expand::PLACEHOLDER_REFERENCE;
use crate::text::pattern;

/// `.invalid` never resolves (RFC 2606), so even a server with the network reaches nobody.
const HOST: &str = "placeholder.invalid";

/// A word that hints at a kind of URL, and that kind's scheme. The first row that matches wins.
const URL_SCHEMES: [(&str, &str); 10] = [
    ("postgres", "postgresql"),
    ("mysql", "mysql"),
    ("mariadb", "mysql"),
    ("mongo", "mongodb"),
    ("redis", "redis"),
    ("neo4j", "bolt"),
    ("amqp", "amqp"),
    ("wss://", "wss"),
    ("http", "https"),
    ("database", "postgresql"),
];

/// Variables that steer a loader, a runtime, an installer or a shell, or that the sandbox sets.
static RESERVED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi) ^(?:PATH|HOME|SHELL|USER|LOGNAME|PWD|ENV|IFS|CDPATH|PS4|SHELLOPTS|BASHOPTS|TZ|TZDIR|LANG|LANGUAGE|TMPDIR|TMP|TEMP
            |LOCPATH|NLSPATH|HOSTALIASES|LOCALDOMAIN|RES_OPTIONS|CLASSPATH|VIRTUAL_ENV|EDITOR|VISUAL|PAGER|BROWSER
            |(?:HTTPS?|ALL|NO|FTP)_PROXY|\w*_CA_BUNDLE|SSLKEYLOGFILE|_?JAVA_(?:TOOL_)?OPTIONS|JDK_JAVA_OPTIONS)$
        | ^(?:LD_|DYLD_|GCONV_|GLIBC_|MALLOC_|LC_|XDG_|BASH_|SSL_CERT|OPENSSL_|NODE_|NPM_|YARN_|PNPM_|BUN_|DENO_|COREPACK_
            |PYTHON|PIP_|PIPX_|UV_|PERL|RUBY|DOTNET_|COMPlus_|CORECLR_|DRIFTLOG_|WATCH_|_
            |GIT_(?:SSH|EXEC|CONFIG|ASKPASS|PROXY|EXTERNAL|PAGER|EDITOR|TEMPLATE|PYTHON)|SSH_(?:ASKPASS|AUTH_SOCK))",
    )
});
static VARIABLE_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[A-Za-z][A-Za-z0-9_]{0,99}$"));
/// One word of a name in `UPPER_CASE`, `kebab-case` or `camelCase`.
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Z]?[a-z]+|[A-Z]+"));

/// Whether driftlog sets this variable when untrusted text, a registry's or a server's, asks for it.
pub fn is_settable(name: &str) -> bool {
    // `NPM_TOKEN` has a reserved prefix, but it is a server's own setting and only gets the placeholder.
    let is_own_secret = name.ends_with("_TOKEN") || name.ends_with("_API_KEY");
    VARIABLE_NAME.is_match(name) && (is_own_secret || !RESERVED.is_match(name))
}

/// The kind of value that a setting takes.
#[derive(Debug, Clone, PartialEq)]
pub enum PlaceholderKind {
    /// A secret or an id. Holds the prefix that the server checks for, which may be empty.
    Key(String),
    /// Holds the scheme.
    Url(&'static str),
    Host,
    Path,
    Port,
    Number,
    Boolean,
    Email,
    Region,
}

impl PlaceholderKind {
    /// Guesses from a setting's name. The last word that gives a hint wins, so `ROOT_FOLDER_ID` is an id.
    /// `context` is any text about the setting, which may say what kind of URL it takes.
    pub fn of_name(name: &str, context: &str) -> Self {
        let plain_key = Self::Key(String::new());
        if names_a_secret(name) {
            return plain_key;
        }
        let context = format!("{name} {context}");
        WORD.find_iter(name)
            .filter_map(|word| Self::of_word(word.as_str(), &context))
            .last()
            .unwrap_or(plain_key)
    }

    fn of_word(word: &str, context: &str) -> Option<Self> {
        match word.to_lowercase().as_str() {
            "url" | "uri" | "endpoint" | "dsn" | "connection" => Some(Self::url(context)),
            "host" | "hostname" | "domain" => Some(Self::Host),
            "path" | "paths" | "dir" | "dirs" | "directory" | "directories" | "folder" | "root"
            | "file" => Some(Self::Path),
            "port" => Some(Self::Port),
            "timeout" | "limit" | "count" | "number" | "size" | "seconds" | "ms" | "retries" => {
                Some(Self::Number)
            }
            "enabled" | "disabled" => Some(Self::Boolean),
            "email" => Some(Self::Email),
            "region" => Some(Self::Region),
            "id" | "name" | "user" | "username" => Some(Self::Key(String::new())),
            _ => None,
        }
    }

    /// A URL with the scheme that this text hints at, or else `https`.
    pub fn url(context: &str) -> Self {
        let context = context.to_lowercase();
        for (hint, scheme) in URL_SCHEMES {
            if context.contains(hint) {
                return Self::Url(scheme);
            }
        }
        Self::Url("https")
    }

    /// A harmless value of this kind.
    pub fn value(&self) -> String {
        match self {
            Self::Key(prefix) => format!("{prefix}{PLACEHOLDER_REFERENCE}"),
            // These URLs also name a database.
            Self::Url(scheme @ ("postgresql" | "mysql" | "mongodb")) => {
                format!("{scheme}://{HOST}/placeholder")
            }
            Self::Url(scheme) => format!("{scheme}://{HOST}"),
            Self::Host => HOST.into(),
            // The sandbox has its own, empty `/tmp`.
            Self::Path => "/tmp".into(),
            Self::Port => "8080".into(),
            Self::Number => "1".into(),
            Self::Boolean => "false".into(),
            Self::Email => format!("nobody@{HOST}"),
            Self::Region => "us-east-1".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_settings_name_chooses_its_placeholder() {
        for (name, value) in [
            ("ACME_API_URL", "https://placeholder.invalid"),
            ("--mongoUri", "mongodb://placeholder.invalid/placeholder"),
            ("URL_SIGNING_KEY", "${WATCH_PLACEHOLDER}"),
            ("ROOT_FOLDER_ID", "${WATCH_PLACEHOLDER}"),
            ("allowed-directory", "/tmp"),
            ("DB_HOST", "placeholder.invalid"),
            ("SUPPORT", "${WATCH_PLACEHOLDER}"),
        ] {
            assert_eq!(PlaceholderKind::of_name(name, "").value(), value, "{name}");
        }
    }

    #[test]
    fn variables_that_steer_a_runtime_cannot_be_set() {
        for name in [
            "PATH",
            "Path",
            "NODE_OPTIONS",
            "LD_PRELOAD",
            "npm_config_registry",
            "PYTHONPATH",
            "BASH_ENV",
            "https_proxy",
            "A=B",
            "A-B",
        ] {
            assert!(!is_settable(name), "{name}");
        }
    }

    #[test]
    fn a_servers_own_variables_can_be_set() {
        for name in [
            "API_KEY",
            "NPM_TOKEN",
            "VAULT_PATH",
            "GIT_REPO",
            "ENVIRONMENT",
        ] {
            assert!(is_settable(name), "{name}");
        }
    }
}
