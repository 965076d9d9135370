//! Finds literal credentials: by a known token's shape, or by a value that its name calls a secret.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::expand::{BARE_REFERENCE, REFERENCE};
use super::{PLACEHOLDER, PLACEHOLDER_REFERENCE, Target, Variables};
use crate::text::pattern;

static KNOWN_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u)
        \b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[abeprs]-|xapp-|tvly-|fc-|ntn_|secret_|sntry[su]_
            |hf_|npm_|pypi-|lin_api_|figd_|sbp_|dop_v1_|shpat_|pplx-|gsk_|ctx7sk-|AIza|ya29\.|SG\.)
          (?<secret>[A-Za-z0-9_.-]{16,})",
    )
});
static OPAQUE_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)(?<secret>(?-u:\b)A[KS]IA[A-Z0-9]{16}(?-u:\b) | eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*
        | -----BEGIN[A-Z\ ]*PRIVATE\ KEY-----[^$]*)",
    )
});
static SCHEME_TOKEN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i:bearer|basic) +(?<secret>[^ "',]+)"#));
static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"://[^/:@ ]*:(?<secret>[^/ ]+)@"));
static URL_PART: LazyLock<Regex> = LazyLock::new(|| pattern(r"/(?<secret>[A-Za-z0-9_=-]{24,})"));
/// `--token=x`, `?key=x`, `"apiKey": "x"`, `Password=x;`.
static NAMED_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?<name>[A-Za-z][A-Za-z0-9_-]*)(?:=|"? *: +"?|":")(?<secret>[^ "&;,?=]+=*)"#)
});
/// What READMEs write where a secret goes.
static STAND_IN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi) ^[<\[{%].*[>\]}%]$ | \*\*\* | \.\.\. | … | xxx | 000000 | <.*>
        | your | not-a-real | placeholder | change.?me | replace | insert | dummy | redacted | ^(?:fake|sample|example)
        | [-_\ ]here$ | ^(?:(?:my|the|a|an|test|api|access|auth|personal|secret|key|token|pass|password|pwd|user|db|value)[-_\ ]?)+$
        | ^(?:true|false|none|null|postgres|root|admin|guest|bearer|basic|required|optional)$",
    )
});

/// Replaces each literal credential with the placeholder, and returns the fields that held one.
pub fn redact(target: &mut Target) -> Vec<String> {
    let mut fields = Vec::new();
    let mut flag = String::new();
    for (section, key, value) in target.values_mut() {
        // An argument's name is the flag before it.
        let name = if section == "args" {
            std::mem::take(&mut flag)
        } else {
            key.clone()
        };
        if section == "args" && value.starts_with('-') && !value.contains('=') {
            flag.clone_from(value);
        }
        let is_flag = section == "args" && value.starts_with('-');
        if let Some(redacted) = redacted(if is_flag { "" } else { &name }, value) {
            *value = redacted;
            fields.push(if key.is_empty() {
                section.to_owned()
            } else {
                format!("{section}[{key}]")
            });
        }
    }
    fields
}

/// Whether the server is given a stand-in where a secret would go.
pub fn has_placeholder(target: &Target) -> bool {
    let (mut expanded, _) = Variables::default().expand_target(target);
    expanded
        .values_mut()
        .iter()
        .any(|(_, name, value)| value.contains(PLACEHOLDER) || names_a_secret(name))
}

fn redacted(name: &str, value: &str) -> Option<String> {
    // A reference stands for a placeholder, but its default is a literal.
    let literal = BARE_REFERENCE.replace(value, "$1<>");
    let literal = REFERENCE.replace_all(&literal, |found: &Captures| {
        found
            .name("default")
            .map_or("<>", |default| default.as_str())
            .to_owned()
    });
    let mut text = literal.to_string();
    replace(&mut text, &KNOWN_TOKEN, |found| {
        looks_generated(&found["secret"])
    });
    replace(&mut text, &OPAQUE_TOKEN, |_| true);
    replace(&mut text, &SCHEME_TOKEN, |found| {
        looks_generated(&found["secret"])
    });
    replace(&mut text, &URL_PASSWORD, |_| true);
    replace(&mut text, &NAMED_VALUE, |found| {
        is_secret(&found["name"], &found["secret"])
    });
    if text.contains("://") {
        replace(&mut text, &URL_PART, |found| is_mixed(&found["secret"]));
    }
    let bare = SCHEME_TOKEN
        .captures(&text)
        .and_then(|found| found.name("secret"))
        .map_or(&*text, |m| m.as_str());
    if !STAND_IN.is_match(bare) && is_secret(name, bare) {
        text = text.replace(bare, "<>");
    }
    (text != literal).then(|| text.replace("<>", PLACEHOLDER_REFERENCE))
}

fn replace(text: &mut String, shape: &Regex, is_real: impl Fn(&Captures) -> bool) {
    let blank = |found: &Captures| match !STAND_IN.is_match(&found["secret"]) && is_real(found) {
        true => found[0].strip_suffix(&found["secret"]).map_or_else(
            || found[0].replacen(&format!(":{}@", &found["secret"]), ":<>@", 1),
            |prefix| format!("{prefix}<>"),
        ),
        false => found[0].to_owned(),
    };
    *text = shape.replace_all(text, blank).into_owned();
}

/// Whether a variable, flag or header of this name is meant to hold a secret.
pub fn names_a_secret(name: &str) -> bool {
    names_a_password(name)
        || ends_in(
            name,
            &[
                "token",
                "key",
                "auth",
                "authorization",
                "credential",
                "credentials",
                "cookie",
            ],
        )
}

fn names_a_password(name: &str) -> bool {
    ends_in(
        name,
        &["password", "passwd", "passphrase", "secret", "apikey"],
    ) || name
        .rsplit(['_', '-'])
        .next()
        .is_some_and(|word| ["pass", "pwd", "pat"].contains(&&*word.to_lowercase()))
}

fn ends_in(name: &str, words: &[&str]) -> bool {
    let name = name.to_lowercase().replace(['_', '-'], "");
    words.iter().any(|word| name.ends_with(word))
}

fn is_secret(name: &str, value: &str) -> bool {
    let is_place = value.contains("://")
        || ["./", "../", "~/", "@"]
            .iter()
            .any(|start| value.starts_with(start))
        || (value.starts_with('/') && !(is_mixed(value) && value.contains(['+', '='])))
        || value.contains(":\\")
        || [".json", ".pem", ".txt", ".key"]
            .iter()
            .any(|end| value.ends_with(end));
    // A person may choose any password, but a sort key or an auth mode is a plain word.
    !is_place
        && ((names_a_password(name) && value.len() >= 4)
            || (names_a_secret(name) && looks_generated(value)))
}

fn looks_generated(value: &str) -> bool {
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let longest_run = value
        .split(|c: char| !c.is_ascii_alphanumeric())
        .map(str::len)
        .max()
        .unwrap_or(0);
    (has_digit && value.len() >= 10) || longest_run >= 16
}

fn is_mixed(value: &str) -> bool {
    let classes = [
        char::is_ascii_digit,
        char::is_ascii_lowercase,
        char::is_ascii_uppercase,
    ];
    classes
        .iter()
        .all(|class| value.chars().filter(class).count() >= 3)
}
