//! Stand-ins for the settings that a server asks for, and the variables that no stranger may name.

use std::sync::LazyLock;

use regex::Regex;

use super::PLACEHOLDER_REFERENCE;
use super::credentials::names_a_secret;
use crate::text::pattern;

/// `.invalid` never resolves (RFC 2606), so even a server with the network reaches nobody.
const HOST: &str = "placeholder.invalid";

/// What a loader, a runtime, an installer or a shell reads, and what the sandbox fixes.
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
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[A-Za-z][A-Za-z0-9_]{0,99}$"));
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Z]?[a-z]+|[A-Z]+"));

/// Whether a registry's or a server's text may have this variable set.
pub fn is_settable(name: &str) -> bool {
    // `NPM_TOKEN` is a server's own setting, and only ever gets the placeholder.
    let is_own_secret = name.ends_with("_TOKEN") || name.ends_with("_API_KEY");
    VARIABLE.is_match(name) && (is_own_secret || !RESERVED.is_match(name))
}

#[derive(Debug, Clone, PartialEq)]
pub enum Shape {
    /// With the prefix that the server checks for, or none.
    Key(String),
    /// With its scheme.
    Url(&'static str),
    Host,
    Path,
    Port,
    Number,
    Boolean,
    Email,
    Region,
}

impl Shape {
    /// Goes by the last word of a name that says what it holds. `context` may name a kind of database.
    pub fn of_name(name: &str, context: &str) -> Self {
        let by_word = |word: &str| {
            Some(match &*word.to_lowercase() {
                "url" | "uri" | "endpoint" | "dsn" | "connection" => {
                    Self::url(&format!("{name} {context}"))
                }
                "host" | "hostname" | "domain" => Self::Host,
                "path" | "paths" | "dir" | "dirs" | "directory" | "directories" | "folder"
                | "root" | "file" => Self::Path,
                "port" => Self::Port,
                "timeout" | "limit" | "count" | "number" | "size" | "seconds" | "ms"
                | "retries" => Self::Number,
                "enabled" | "disabled" => Self::Boolean,
                "email" => Self::Email,
                "region" => Self::Region,
                "id" | "name" | "user" | "username" => Self::Key(String::new()),
                _ => return None,
            })
        };
        let shape = WORD
            .find_iter(name)
            .filter_map(|word| by_word(word.as_str()))
            .last();
        shape
            .filter(|_| !names_a_secret(name))
            .unwrap_or(Self::Key(String::new()))
    }

    pub fn url(context: &str) -> Self {
        let schemes = [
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
        let context = context.to_lowercase();
        Self::Url(
            schemes
                .into_iter()
                .find(|(word, _)| context.contains(word))
                .map_or("https", |(_, scheme)| scheme),
        )
    }

    pub fn value(&self) -> String {
        match self {
            Self::Key(prefix) => format!("{prefix}{PLACEHOLDER_REFERENCE}"),
            Self::Url(scheme @ ("postgresql" | "mysql" | "mongodb")) => {
                format!("{scheme}://{HOST}/placeholder")
            }
            Self::Url(scheme) => format!("{scheme}://{HOST}"),
            Self::Host => HOST.into(),
            // The sandbox's own, which is empty.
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
    fn a_name_gives_its_shape() {
        for (name, value) in [
            ("ACME_API_URL", "https://placeholder.invalid"),
            ("--mongoUri", "mongodb://placeholder.invalid/placeholder"),
            ("URL_SIGNING_KEY", "${WATCH_PLACEHOLDER}"),
            ("ROOT_FOLDER_ID", "${WATCH_PLACEHOLDER}"),
            ("allowed-directory", "/tmp"),
            ("DB_HOST", "placeholder.invalid"),
            ("SUPPORT", "${WATCH_PLACEHOLDER}"),
        ] {
            assert_eq!(Shape::of_name(name, "").value(), value, "{name}");
        }
    }

    #[test]
    fn what_steers_a_runtime_cannot_be_set() {
        let reserved = "PATH Path NODE_OPTIONS LD_PRELOAD npm_config_registry PYTHONPATH BASH_ENV https_proxy A=B A-B";
        assert!(!reserved.split(' ').any(is_settable));
        assert!(
            "API_KEY NPM_TOKEN VAULT_PATH GIT_REPO ENVIRONMENT"
                .split(' ')
                .all(is_settable)
        );
    }
}
