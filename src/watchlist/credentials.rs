//! Finds literal credentials in an entry, and replaces them with the placeholder.
//!
//! A value is a credential if it has the format of a known token, or if its name says that it is a
//! secret and it does not look like an example or like the name of a variable.
//! Each pattern captures the credential as `secret`.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::entry::Target;
use super::expand::{BARE_REFERENCE, PLACEHOLDER, PLACEHOLDER_REFERENCE, REFERENCE, Variables};
use super::fields::{TargetField, fields_mut};
use crate::text::pattern;

/// Marks where a reference or a credential was, while a value is being searched.
/// It matches [`EXAMPLE_VALUE`], so it is never taken for a credential itself.
const BLANK: &str = "<>";

const PASSWORD_ENDINGS: [&str; 5] = ["password", "passwd", "passphrase", "secret", "apikey"];
/// These count only as a whole last word, since `compass` and `compat` name no password.
const PASSWORD_LAST_WORDS: [&str; 3] = ["pass", "pwd", "pat"];
const TOKEN_ENDINGS: [&str; 7] = [
    "token",
    "key",
    "auth",
    "authorization",
    "credential",
    "credentials",
    "cookie",
];

/// A vendor's prefix, then the token.
static PREFIXED_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u)
        \b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[abeprs]-|xapp-|tvly-|fc-|ntn_|secret_|sntry[su]_
            |hf_|npm_|pypi-|lin_api_|figd_|sbp_|dop_v1_|shpat_|pplx-|gsk_|ctx7sk-|AIza|ya29\.|SG\.)
          (?<secret>[A-Za-z0-9_.-]{16,})",
    )
});
/// An AWS key id, a JSON Web Token or a private key.
static UNMISTAKABLE_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)(?<secret>(?-u:\b)A[KS]IA[A-Z0-9]{16}(?-u:\b) | eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*
        | -----BEGIN[A-Z\ ]*PRIVATE\ KEY-----[^$]*)",
    )
});
/// The value of an `Authorization` header.
static AUTHORIZATION_TOKEN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i:bearer|basic) +(?<secret>[^ "',]+)"#));
static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"://[^/:@ ]*:(?<secret>[^/ ]+)@"));
/// A long segment of a URL's path.
static URL_SEGMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"/(?<secret>[A-Za-z0-9_=-]{24,})"));
/// `--token=x`, `?key=x`, `"apiKey": "x"`, `Password=x;`.
static NAMED_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?<name>[A-Za-z][A-Za-z0-9_-]*)(?:=|"? *: +"?|":")(?<secret>[^ "&;,?=]+=*)"#)
});
/// `--token x`, inside a shell's command line.
static FLAG_AND_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?:^| )(?<name>--[A-Za-z][\w-]*) +["']?(?<secret>[^ "'&;|-][^ "'&;|]*)"#)
});
/// What READMEs write where a secret goes.
static EXAMPLE_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi) ^[<\[{%].*[>\]}%]$ | \*\*\* | \.\.\. | … | xxx | 000000 | <.*>
        | your | not-a-real | placeholder | change.?me | replace | insert | dummy | redacted | ^(?:fake|sample|example)
        | [-_\ ]here$ | ^(?:(?:my|the|a|an|test|api|access|auth|personal|secret|key|token|pass|password|pwd|user|db|value)[-_\ ]?)+$
        | ^(?:true|false|none|null|postgres|root|admin|guest|bearer|basic|required|optional)$",
    )
});

/// `SOME_NAME`. Each word is short and has few digits, unlike a part of a token.
static VARIABLE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[A-Z][A-Z0-9]?[A-Z]{0,13}[0-9]{0,3}(?:_(?:[A-Z][A-Z0-9]?[A-Z]{0,13}[0-9]{0,3}|[0-9]{1,2}))+$",
    )
});
static SHELL_REFERENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\$[A-Z][A-Z0-9_]*$"));
/// `--env=NAME=value`. The groups are the option and the assignment.
static ASSIGNMENT_IN_OPTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(--?[A-Za-z][\w-]*=|-e)([A-Za-z_]\w*=[^=].*)$"));

/// The fields that hold a literal credential.
pub fn find(target: &Target) -> Vec<String> {
    redact(&mut target.clone())
}

/// Replaces each literal credential with the placeholder, and returns the fields that held one.
pub fn redact(target: &mut Target) -> Vec<String> {
    let mut fields = redact_as_written(target);
    // Only a bridge's own syntax shows that a word is a header's value.
    let mut inner = target.unwrapped();
    let inner_fields = redact_as_written(&mut inner);
    if !inner_fields.is_empty() {
        *target = inner;
        fields.extend(inner_fields);
    }
    fields
}

fn redact_as_written(target: &mut Target) -> Vec<String> {
    let mut redacted_fields = Vec::new();
    // In `--api-key VALUE`, the flag is the name of the next argument.
    let mut open_flag: Option<String> = None;
    for (field, value) in fields_mut(target) {
        let name = match field {
            TargetField::Argument(_) if value.starts_with('-') => {
                let has_own_value = value.contains('=');
                open_flag = if has_own_value {
                    None
                } else {
                    Some(value.clone())
                };
                None
            }
            TargetField::Argument(_) => open_flag.take(),
            _ => field.name().map(str::to_owned),
        };
        if let Some(redacted) = redact_value(&name.unwrap_or_default(), value) {
            *value = redacted;
            redacted_fields.push(field.to_string());
        }
    }
    redacted_fields
}

/// Whether the server is given a made-up value where a secret would go.
pub fn has_placeholder(target: &Target) -> bool {
    let (mut expanded, _) = Variables::default().expand_target(target);
    fields_mut(&mut expanded).iter().any(|(field, value)| {
        value.contains(PLACEHOLDER) || field.name().is_some_and(names_a_secret)
    })
}

/// The value with placeholders for its credentials, or `None` if it has no credential.
fn redact_value(name: &str, value: &str) -> Option<String> {
    if let Some(found) = ASSIGNMENT_IN_OPTION.captures(value)
        && let Some(assignment) = redact_value("", &found[2])
    {
        return Some(format!("{}{assignment}", &found[1]));
    }
    let literal = without_references(value);

    let is_generated = |found: &Captures| looks_generated(&found["secret"]);
    let mut text = blank_out(&literal, &PREFIXED_TOKEN, is_generated);
    text = blank_out(&text, &UNMISTAKABLE_TOKEN, |_| true);
    text = blank_out(&text, &AUTHORIZATION_TOKEN, is_generated);
    text = blank_out(&text, &URL_PASSWORD, |_| true);
    let is_named_secret = |found: &Captures| is_secret(&found["name"], &found["secret"]);
    text = blank_out(&text, &NAMED_VALUE, is_named_secret);
    text = blank_out(&text, &FLAG_AND_VALUE, is_named_secret);
    if text.contains("://") {
        text = blank_out(&text, &URL_SEGMENT, |found| {
            mixes_digits_and_cases(&found["secret"])
        });
    }

    // What is left may be a secret as a whole, going by the field's own name.
    let whole = without_authorization_scheme(&text);
    if !is_example(whole) && is_secret(name, whole) {
        text = text.replace(whole, BLANK);
    }

    if text == literal {
        return None;
    }
    Some(text.replace(BLANK, PLACEHOLDER_REFERENCE))
}

/// Blanks out each reference. One with a default gives way to that, since a default is literal text.
fn without_references(value: &str) -> String {
    let keep_space = |found: &Captures| format!("{}{BLANK}", &found["space"]);
    let keep_default = |found: &Captures| match found.name("default") {
        Some(default) => default.as_str().to_owned(),
        None => BLANK.to_owned(),
    };
    let text = BARE_REFERENCE.replace(value, keep_space);
    REFERENCE.replace_all(&text, keep_default).into_owned()
}

/// `TOKEN` from `Bearer TOKEN`, and any other text as it is.
fn without_authorization_scheme(text: &str) -> &str {
    let token = AUTHORIZATION_TOKEN
        .captures(text)
        .and_then(|found| found.name("secret"));
    token.map_or(text, |token| token.as_str())
}

/// Blanks out the `secret` of each match that is no example, and that `is_real` accepts.
fn blank_out(text: &str, format: &Regex, is_real: impl Fn(&Captures) -> bool) -> String {
    let replaced = format.replace_all(text, |found: &Captures| {
        if !is_example(&found["secret"]) && is_real(found) {
            without_secret(found)
        } else {
            found[0].to_owned()
        }
    });
    replaced.into_owned()
}

fn without_secret(found: &Captures) -> String {
    let matched = &found[0];
    let secret = &found["secret"];
    match matched.strip_suffix(secret) {
        Some(prefix) => format!("{prefix}{BLANK}"),
        // Only a URL's password is not at the end of its match.
        None => matched.replacen(&format!(":{secret}@"), &format!(":{BLANK}@"), 1),
    }
}

/// Whether a value only stands for one, as `your-key-here` and `STRIPE_SECRET_KEY` do.
pub fn is_example(value: &str) -> bool {
    let is_name_of_secret = VARIABLE_NAME.is_match(value) && value.split('_').any(names_a_secret);
    is_name_of_secret || SHELL_REFERENCE.is_match(value) || EXAMPLE_VALUE.is_match(value)
}

/// Whether a setting such as `ENV_PASSWORD` holds the name of the variable that has the secret.
fn points_to_variable(name: &str, value: &str) -> bool {
    let name = name.to_lowercase();
    let mut words = name.split(['_', '-']);
    words.any(|word| matches!(word, "env" | "var" | "variable")) && VARIABLE_NAME.is_match(value)
}

/// Whether a variable, flag or header of this name is meant to hold a secret.
pub fn names_a_secret(name: &str) -> bool {
    names_a_password(name) || ends_in_any(name, &TOKEN_ENDINGS)
}

fn names_a_password(name: &str) -> bool {
    let last_word = name
        .rsplit(['_', '-'])
        .next()
        .unwrap_or_default()
        .to_lowercase();
    ends_in_any(name, &PASSWORD_ENDINGS) || PASSWORD_LAST_WORDS.contains(&last_word.as_str())
}

/// Ignores case and separators, so `API_KEY` ends in `apikey`.
fn ends_in_any(name: &str, endings: &[&str]) -> bool {
    let name = name.to_lowercase().replace(['_', '-'], "");
    endings.iter().any(|ending| name.ends_with(ending))
}

fn is_secret(name: &str, value: &str) -> bool {
    if is_url_or_path(value) || points_to_variable(name, value) {
        return false;
    }
    // A password can be any text. A "key" or "auth" may be a sort key or a mode, so it must look generated.
    let is_password = names_a_password(name) && value.len() >= 4;
    let is_token = names_a_secret(name) && looks_generated(value);
    is_password || is_token
}

/// Such a value says where a secret is kept, and is not the secret.
fn is_url_or_path(value: &str) -> bool {
    let is_url = value.contains("://");
    let is_relative_path = ["./", "../", "~/", "@"]
        .iter()
        .any(|start| value.starts_with(start));
    // Base64 can start with a slash too.
    let is_base64 = mixes_digits_and_cases(value) && value.contains(['+', '=']);
    let is_absolute_path = value.starts_with('/') && !is_base64;
    let is_windows_path = value.contains(":\\");
    let is_file_name = [".json", ".pem", ".txt", ".key"]
        .iter()
        .any(|end| value.ends_with(end));
    is_url || is_relative_path || is_absolute_path || is_windows_path || is_file_name
}

/// Whether a machine, rather than a person, seems to have chosen this value.
fn looks_generated(value: &str) -> bool {
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let has_long_word = value
        .split(|c: char| !c.is_ascii_alphanumeric())
        .any(|word| word.len() >= 16);
    (has_digit && value.len() >= 10) || has_long_word
}

fn mixes_digits_and_cases(value: &str) -> bool {
    let has_three = |class: fn(&char) -> bool| value.chars().filter(class).count() >= 3;
    has_three(char::is_ascii_digit)
        && has_three(char::is_ascii_lowercase)
        && has_three(char::is_ascii_uppercase)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_of_a_variable_is_no_credential() {
        for (name, value) in [
            ("", "--api-key=STRIPE_SECRET_KEY"),
            ("", "--password=$DB_LOGIN"),
            (
                "",
                "DB_PASSWORD=$LOGIN npx p --password {env:LOGIN} --auth basic",
            ),
            ("", "postgresql://app:DB_PASSWORD@host/db"),
            ("ENV_PASSWORD", "MAIL_APP_PASSWORD"),
            ("ENV_PASSWORD", "MAIL_LOGIN"),
            ("--api-key", "N8N_API_KEY_2"),
            ("Authorization", "Bearer AUTH0_ACCESS_TOKEN"),
        ] {
            assert_eq!(redact_value(name, value), None, "{value}");
        }
    }

    #[test]
    fn a_secret_in_capitals_or_inside_an_option_is_a_credential() {
        for (name, value) in [
            ("DB_PASSWORD", "CORRECT_HORSE_BATTERY"),
            ("ENV_PASSWORD", "hunter22"),
            ("API_KEY", "KEY_7Q2X9Z4M1B8C5V3N"),
            ("", "--env=DB_PASSWORD=hunter22"),
            ("", "--env=API_TOKEN=abc123def456ghi"),
            ("", "node s.js --api-key abc123def456ghi"),
            ("", "-eDB_PASSWORD=hunter22"),
        ] {
            let redacted = redact_value(name, value).unwrap_or_default();
            assert!(redacted.ends_with(PLACEHOLDER_REFERENCE), "{value}");
        }
    }
}
