use serde_json::json;

use super::*;
use crate::capture::{ProbeResult, Status};
use crate::package::PackageContents;
use crate::watchlist::launcher::Ecosystem;
use crate::watchlist::{Entry, PLACEHOLDER_REFERENCE, Program};

fn crash(printed: &str) -> ProbeResult {
    let mut result = ProbeResult::unseen(&Entry::default(), Status::Crashed, "");
    result.printed = printed.to_owned();
    result
}

/// The last guess for a local program that prints each of these in turn.
fn repaired_after(complaints: &[&str]) -> String {
    let first = crash(complaints[0]);
    let mut search = RepairSearch::new(Program::default(), first, PackageHints::default());
    for printed in &complaints[1..] {
        let guess = search.next_guess().unwrap();
        search.record(guess, crash(printed));
    }
    let guess = search.next_guess();
    guess.map_or(String::new(), |guess| describe(&guess.program()))
}

/// Every guess for the package `acme`, which crashes in silence whatever it is given.
fn guesses_from(contents: PackageContents) -> Vec<String> {
    let program = Program::of_package(Ecosystem::Pypi, "acme");
    let hints = PackageHints::of_contents("acme", contents);
    let mut search = RepairSearch::new(program, crash(""), hints);
    let mut guesses = Vec::new();
    while let Some(guess) = search.next_guess() {
        guesses.push(describe(&guess.program()));
        search.record(guess, crash(""));
    }
    guesses
}

fn with_code_block(block: &str) -> PackageContents {
    PackageContents {
        readme: format!("```\n{block}\n```"),
        executables: vec!["acme".into(), "acme-cli".into()],
        ..PackageContents::default()
    }
}

/// Its variables and arguments. `$P` stands for the placeholder, and `H` for the placeholder host.
fn describe(program: &Program) -> String {
    let variables = program
        .env
        .iter()
        .map(|(name, value)| format!("{name}={value}"));
    let all: Vec<String> = variables.chain(program.args.iter().cloned()).collect();
    all.join(" ")
        .replace(PLACEHOLDER_REFERENCE, "$P")
        .replace("placeholder.invalid", "H")
}

#[test]
fn variables_that_are_named_are_supplied() {
    for (printed, expected) in [
        (
            "Please set A_TOKEN and A_TEAM_ID environment variables",
            "A_TEAM_ID=$P A_TOKEN=$P",
        ),
        (
            "Missing variables:\n\n  - A_URL\n  - A_PORT: where it is\nSee B_DOCS",
            "A_PORT=8080 A_URL=https://H",
        ),
        ("A key is required, in A_KEY or A_KEY_FILE", "A_KEY=$P"),
        (
            "No token.\nPass A_TOKEN.\nUsage: x\n\nVariables:\n  A_MODE  Must be a or b\n  A_LEVEL",
            "A_TOKEN=$P",
        ),
        ("KeyError: 'TOKEN'", "TOKEN=$P"),
        (
            "1 validation error for Settings\ndata_dir\n  Field required [type=missing]",
            "DATA_DIR=/tmp",
        ),
        ("A_KEY is required, and starts with \"ak_\"", "A_KEY=ak_$P"),
        (
            "warning: A_KEY is not set\nError: B_KEY is not set",
            "B_KEY=$P",
        ),
    ] {
        assert_eq!(repaired_after(&[printed]), expected, "{printed}");
    }
}

#[test]
fn arguments_and_commands_that_are_named_are_supplied() {
    for (printed, expected) in [
        (
            "error: required option '--base-url <url>' not specified",
            "--base-url https://H",
        ),
        (
            "usage: x [-h] [--port PORT] --root R\nx: error: the following arguments are required: --root",
            "--root /tmp",
        ),
        (
            "Please provide a MySQL URL as a command-line argument",
            "mysql://H/placeholder",
        ),
        ("error: missing required argument 'directory'", "/tmp"),
        (
            "Usage: x [--level <n>] <vault-path> --token <t>",
            "/tmp --token $P",
        ),
        (
            "Usage: x <command>\n\nCommands:\n  delete  Deletes\n  serve   Serves",
            "serve",
        ),
        (
            "x <command>\nCommands:\n  x stdio  Serves\n  x http  Serves",
            "stdio",
        ),
        (
            "USAGE\n  mcp start [--port value]\n  mcp --help\nCOMMANDS\n  start  Runs",
            "start",
        ),
        (
            "usage: x {stdio,http} ...\nx: error: the following arguments are required: transport",
            "stdio",
        ),
        (
            "Configure either A_<NAME>_KEY with A_ORG, or both A_DOMAIN and A_KEY.",
            "A_DOMAIN=H A_KEY=$P",
        ),
        (
            "Provide it in one of these ways:\n1. Demo: --demo (in memory)\n2. --dsn=x",
            "--demo",
        ),
        (
            "Error: no context\nUsage:\n  x [flags]\nFlags:\n  --cert string   Must be used with --tls-key",
            "",
        ),
    ] {
        assert_eq!(repaired_after(&[printed]), expected, "{printed}");
    }
}

#[test]
fn a_refused_value_takes_the_shape_that_is_asked_for() {
    for (then, expected) in [
        ("A_B must be a valid URL", "A_B=https://H A_KEY=$P"),
        ("TypeError: Invalid URL", "A_B=https://H A_KEY=$P"),
        (
            "Invalid key format. Expected sk_* or rk_*",
            "A_B=$P A_KEY=sk_$P",
        ),
        ("A_B must be one of: http, stdio", "A_B=stdio A_KEY=$P"),
        ("A_B must be an integer", "A_B=1 A_KEY=$P"),
        ("A_B: not a directory, expected one", "A_B=/tmp A_KEY=$P"),
        (
            "Invalid key: it should start with sk-",
            "A_B=$P A_KEY=sk-$P",
        ),
    ] {
        assert_eq!(
            repaired_after(&["A_B and A_KEY are required", then]),
            expected,
            "{then}"
        );
    }
}

#[test]
fn a_server_cannot_ask_for_more_than_placeholders() {
    for printed in [
        "Please set NODE_OPTIONS, LD_PRELOAD and the variable PATH",
        "Error [ERR_MODULE_NOT_FOUND]: not found",
        "Commands:\n  install  Installs\n  login  Signs in",
        "Segmentation fault",
    ] {
        assert_eq!(repaired_after(&[printed]), "", "{printed}");
    }
    assert_eq!(
        repaired_after(&["A_KEY must be set to ${HOME}, and start with '${X}'"]),
        "A_KEY=$P"
    );
}

#[test]
fn a_local_program_cannot_choose_a_word_that_may_name_a_file() {
    let complaints = [
        "required option '--mode <m>'",
        "--mode must be one of: secrets",
    ];
    assert_eq!(repaired_after(&complaints), "");
}

#[test]
fn a_guess_that_changes_nothing_is_undone() {
    let mut program = Program::default();
    program.env.insert("A_URL".into(), "mine".into());
    let printed = "A_KEY is required\nA_URL must be a URL";
    let mut search = RepairSearch::new(program.clone(), crash(printed), PackageHints::default());
    let guess = search.next_guess().unwrap();
    assert_eq!(describe(&guess.program()), "A_KEY=$P A_URL=mine");
    search.record(guess, crash(printed));
    assert!(search.next_guess().is_none());

    let repaired = search.finish();
    assert_eq!(repaired.program, program);
    assert!(repaired.rounds[0].undone);
}

#[test]
fn a_word_that_is_refused_is_not_kept_for_the_next_guess() {
    let usage = "Commands:\n  serve  Serves\n  start  Starts";
    assert_eq!(repaired_after(&[usage, "Unknown command: serve"]), "start");
}

#[test]
fn a_readme_shows_what_to_try() {
    for (block, expected) in [
        (
            r#""a": {"command": "uvx", "args": ["acme@latest", "stdio", "--root=~/x"], // "no"
                "env": {"A_URL": "postgres://me:pw@db/x", "A_KEY": "ak_xxx", "A_TOOLS": "one"}, ..."#,
            "A_KEY=ak_$P A_URL=postgresql://H/placeholder acme stdio --root /tmp",
        ),
        (
            "claude mcp add a -e A_USER=me@x.org \\\n  -- uvx --from acme acme-cli mcp | tee log",
            "A_USER=nobody@H --from acme acme-cli mcp",
        ),
        (
            r#"{"command": "uv", "args": ["--directory", "x", "run", "acme", "--db", "./a.db"]}"#,
            "acme --db /tmp/placeholder.db",
        ),
        (
            "uvx other serve\nuvx acme login\nuvx acme --transport sse\nuvx acme --mode basic2",
            "acme --mode basic2",
        ),
    ] {
        assert_eq!(guesses_from(with_code_block(block))[0], expected);
    }
}

#[test]
fn a_server_json_and_the_code_show_what_to_try() {
    let package = json!({
        "identifier": "acme",
        "runtimeHint": "sh",
        "runtimeArguments": [{"type": "named", "name": "--with", "value": "other"}],
        "packageArguments": [
            {"type": "positional", "value": "serve"},
            {"type": "named", "name": "root", "format": "filepath", "isRequired": true},
            {"type": "named", "name": "--verbose"},
        ],
        "environmentVariables": [{"name": "A_KEY", "isSecret": true, "default": "${HOME}"}],
    });
    let contents = PackageContents {
        server_json: json!({"packages": [package]}),
        code: vec!["process.env.AWS_TOKEN || os.getenv('ACME_TOKEN') || env.ACME_DEBUG".into()],
        ..PackageContents::default()
    };
    assert_eq!(
        guesses_from(contents),
        ["A_KEY=$P acme serve --root /tmp", "ACME_TOKEN=$P acme"]
    );
}

#[test]
fn no_readme_gets_more_than_plain_words_into_an_entry() {
    let parts = [
        "acme",
        "acme-cli",
        "--from",
        "--with",
        "--index",
        "sh",
        "-c",
        "--",
        "/etc/passwd",
        "../x",
        "${HOME}",
        "$(id)",
        "https://other.invalid",
        "--a=${HOME}",
        "--b",
        "serve",
        "a b",
        "a;b",
        "LD_PRELOAD",
        "A_KEY",
        "A_MODE",
        "other.invalid",
        "",
    ];
    let plain = regex::Regex::new(
        r"^(?:(?:A_KEY|A_MODE|acme|serve|sh)=\S* )*(?:acme|--from acme acme-cli)(?: (?:[\w-]+|\$P|/tmp|https://H))*$",
    )
    .unwrap();
    let mut rng = fastrand::Rng::with_seed(3);
    let mut guesses = 0;
    for _ in 0..500 {
        let mut part = || parts[rng.usize(..parts.len())];
        let args = [part(), "acme", part(), part(), part(), part()];
        let start = usize::from(!args[0].starts_with("--"));
        let args = json!(args[start..]);
        let env = json!({part(): part()});
        let block = format!(r#""command": "uvx", "args": {args}, "env": {env}"#);
        for guess in guesses_from(with_code_block(&block)) {
            assert!(plain.is_match(&guess), "{guess} from {block}");
            assert!(
                !guess.contains("HOME") && !guess.contains("other.invalid"),
                "{guess}"
            );
            guesses += 1;
        }
    }
    assert!(guesses > 300);
}
