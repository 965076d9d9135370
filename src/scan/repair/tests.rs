use super::*;

/// A program's variables and arguments after it has printed each of these in turn. `$P` stands for
/// the placeholder, and `H` for the placeholder host.
fn repaired_after(complaints: &[&str]) -> String {
    let mut repairer = Repairer::default();
    let mut program = Program::default();
    for printed in complaints {
        repairer.repair(&mut program, Status::Crashed, printed);
    }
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
fn what_is_named_is_supplied() {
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
    ] {
        assert_eq!(repaired_after(&[printed]), expected, "{printed}");
    }
}

#[test]
fn a_refused_value_takes_the_shape_that_is_asked_for() {
    for (then, expected) in [
        ("A_B must be a valid URL", "A_B=https://H A_KEY=$P"),
        ("TypeError: Invalid URL", "A_B=https://H A_KEY=$P"),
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
fn the_same_complaint_twice_ends_the_repair() {
    let mut repairer = Repairer::default();
    let mut program = Program::default();
    program.env.insert("A_URL".into(), "mine".into());
    let printed = "A_KEY is required\nA_URL must be a URL";
    assert_eq!(
        repairer.repair(&mut program, Status::NeedsCredentials, printed),
        Some(vec!["A_KEY".into()])
    );
    assert_eq!(
        repairer.repair(&mut program, Status::NeedsCredentials, printed),
        None
    );
    assert_eq!(program.env["A_URL"], "mine");
}
