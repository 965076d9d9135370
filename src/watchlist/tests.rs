use std::path::Path;

use serde_json::json;

use super::launcher::{Launch, LaunchError, recognise};
use super::*;
use crate::surface::Digest;

fn parse(text: &str) -> Result<Watchlist, WatchlistError> {
    Watchlist::parse(&[Source::new(Path::new("servers.json"), text.to_owned())])
}

/// Reads one entry's JSON.
fn entry(json: &str) -> Entry {
    let file = format!(r#"{{"mcpServers": {{"a": {json}}}}}"#);
    parse(&file).unwrap().entries.remove(0)
}

fn target(json: &str) -> Target {
    entry(json).target
}

#[test]
fn every_clients_list_of_servers_is_read() {
    let entry = r#"{"a":{"url":"http://127.0.0.1:9/m//x",},}"#;
    for file in [
        format!(r#"{{/* x */"mcpServers":{entry}}} // end"#),
        format!(r#"{{"inputs":[{{"id":"k"}}],"servers":{entry}}}"#),
        format!(r#"{{"mcp":{{"servers":{entry}}}}}"#),
        format!(r#"{{"mcp.servers":{entry}}}"#),
        format!(r#"{{"mcpservers":{entry}}}"#),
        format!(r#"{{"theme":"x","context_servers":{entry}}}"#),
    ] {
        let found = json!(parse(&file).unwrap().entries[0].target);
        assert_eq!(
            found,
            json!({"type": "http", "url": "http://127.0.0.1:9/m//x"}),
            "{file}"
        );
    }
}

#[test]
fn spellings_of_one_entry_have_one_meaning() {
    for entry in [
        r#"{"serverUrl":"http://h/m"}"#,
        r#"{"httpUrl":"http://h/m","timeout":30000}"#,
        r#"{"type":"streamable-http","url":"http://h/m"}"#,
        r#"{"transport":"streamableHttp","url":"http://h/m"}"#,
        r#"{"transport":{"type":"http","url":"http://h/m"}}"#,
    ] {
        assert_eq!(target(entry), target(r#"{"url":"http://h/m"}"#), "{entry}");
    }
    for entry in [
        r#"{"command":{"path":"x","args":["1.10"],"env":{"A":"true"}},"settings":{}}"#,
        r#"{"type":"stdio","command":"x","args":[1.10],"env":{"A":true,"B":null}}"#,
        r#"{"type":"local","command":["x","1.10"],"environment":{"A":"true"}}"#,
    ] {
        assert_eq!(
            json!(target(entry)),
            json!({"command": "x", "args": ["1.10"], "env": {"A": "true"}}),
            "{entry}"
        );
    }
}

#[test]
fn an_unknown_type_is_unusable_and_lists_the_known_ones() {
    let Target::Unusable { reason, hosted } = target(r#"{"type":"ws","url":"ws://h"}"#) else {
        panic!("the entry is usable");
    };
    assert!(reason.contains("sse"));
    assert!(!hosted);
}

#[test]
fn an_entrys_digest_is_fixed_for_ever() {
    let program = entry(r#"{"command":"x","args":["${K}"],"watch":{"tier":"t"}}"#);
    let hashed = r#"{"launch":{"args":["${K}"],"command":"x"},"mounts":[],"network":false}"#;
    assert_eq!(program.digest(), Digest::of_bytes(hashed));

    let unusable = entry(r#"{"type":"not-testable","reason":"a hosted endpoint: x"}"#);
    let hashed = r#"{"launch":{"reason":"a hosted endpoint: x"},"mounts":[],"network":false}"#;
    assert_eq!(unusable.digest(), Digest::of_bytes(hashed));
}

#[test]
fn an_unusable_entry_is_still_hosted_or_not_when_read_back() {
    for (original, is_hosted) in [
        (Target::unusable_endpoint("x"), true),
        (Target::unusable("x"), false),
    ] {
        let entries = [Entry {
            name: "a".into(),
            target: original,
            ..Entry::default()
        }];
        let read_back = parse(&watchlist_json(&entries, None))
            .unwrap()
            .entries
            .remove(0);
        assert_eq!(read_back.target, entries[0].target);
        assert_eq!(read_back.target.is_hosted(), is_hosted);
    }
}

#[test]
fn mistakes_name_their_place_and_their_fix() {
    let cases = [
        (
            "{\"servers\":{\"a\":{\"url\":\"u\"},\n \"a\":{}}}",
            "line 2, column 2: duplicate key \"a\"",
        ),
        (
            "{\"servers\":{\"a\":{\"url\":\"u\"},\n\"A\":{\"url\":\"u\"}}}",
            "line 2, column 1: \"A\" repeats the name",
        ),
        (
            r#"{"servers":{"é":{"url":"u","watch":{"teir":1}}}}"#,
            "column 37: unknown watch setting \"teir\". Did you mean \"tier\"",
        ),
        (
            r#"{"servers":{"a":{"url":"u","wacth":{}}}}"#,
            "column 28: \"wacth\" is not read here",
        ),
        (
            r#"{"servers":{"a":{"command":"x","env":{"V":[]}}}}"#,
            "column 43: env.V must be a string",
        ),
        (
            r#"{"servers":{"a":{"comand":"x"}}}"#,
            "server \"a\" needs a \"command\"",
        ),
        (
            r#"{"servers":{"a":{"url":"u"},"b":{"url":"u","watch":{"was":"a"}}}}"#,
            "has that history",
        ),
        (
            r#"{"tools":{},"x":1}"#,
            r#"the keys here are "tools", "x"."#,
        ),
        ("/* c */\r\n{\"servers\" {}}", "line 2, column 12"),
        ("{\n<<<<<<< HEAD\n", "merge conflict"),
        ("", "the file is empty"),
    ];
    for (file, expected) in cases {
        let message = parse(file).unwrap_err().to_string();
        assert!(message.contains(expected), "{file}: {message}");
    }
}

#[test]
fn encodings_decode_alike() {
    let text = "{\"é\": 1}\r\n";
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    for mark in ["", "\u{feff}"] {
        let marked = format!("{mark}{text}");
        for bytes in [
            marked.clone().into_bytes(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
        ] {
            assert_eq!(Source::decode(&bytes), text);
        }
    }
    assert_eq!(Source::decode(b"{\"\xe9\": 1}\r\n"), text);
}

#[test]
fn variables_are_expanded_once_everywhere() {
    let variables = Variables([("REAL".into(), "${K}".into())].into());
    let entry = r#"{
        "command": "${C:-x}",
        "args": ["${K}/${env:K}", "${U:-p:q}", "${U:-${env:REAL}}", "$SHELLS"],
        "env": {"A": "${input:k}", "B": "$REAL", "C": "${U:-}"},
        "cwd": "${REAL:-d}"
    }"#;
    let (expanded, used) = variables.expand_target(&target(entry));
    let expected = json!({
        "command": "x",
        "args": [format!("{PLACEHOLDER}/{PLACEHOLDER}"), "p:q", "${K}", "$SHELLS"],
        "env": {"A": PLACEHOLDER, "B": "${K}", "C": ""},
        "cwd": "${K}",
    });
    assert_eq!(json!(expanded), expected);
    assert_eq!(json!(used), json!(["REAL"]));
}

#[test]
fn literal_credentials_are_found_and_removed() {
    let secret = "Zq8fK2mXw91LbT7cRv4NyH3d";
    // Each `@` stands for the secret.
    for (entry, field) in [
        (
            r#"{"command":"x","env":{"SERVICE_API_KEY":"@"}}"#,
            "env[SERVICE_API_KEY]",
        ),
        (
            r#"{"command":"x","env":{"ANYTHING":"ghp_@"}}"#,
            "env[ANYTHING]",
        ),
        (r#"{"command":"x","env":{"TOKEN":"${T:-@}"}}"#, "env[TOKEN]"),
        (
            r#"{"command":"x","env":{"H":"{\"Authorization\":\"Bearer @\"}"}}"#,
            "env[H]",
        ),
        (r#"{"command":"x","args":["--api-key","@"]}"#, "args[1]"),
        (r#"{"command":"x","args":["--access-token=@"]}"#, "args[0]"),
        (
            r#"{"command":"x","args":["--header","X-Api-Key: @"]}"#,
            "args[1]",
        ),
        (
            r#"{"command":"x","args":["postgres://me:@\u0040db/x"]}"#,
            "args[0]",
        ),
        (r#"{"url":"https://h/mcp?profile=a&apiKey=@"}"#, "url"),
        (r#"{"url":"https://h/s/@/mcp"}"#, "url"),
        (
            r#"{"url":"https://h","headers":{"Authorization":"Token @"}}"#,
            "headers[Authorization]",
        ),
    ] {
        let mut target = target(&entry.replace('@', secret));
        assert_eq!(credentials::redact(&mut target), [field], "{entry}");
        assert!(!json!(target).to_string().contains(secret), "{entry}");
        assert!(credentials::find(&target).is_empty(), "{entry}");
    }
}

#[test]
fn a_short_word_is_a_credential_if_it_is_called_a_password() {
    let target = target(r#"{"command":"x","env":{"DB_PASSWORD":"hunter2"}}"#);
    assert_eq!(credentials::find(&target), ["env[DB_PASSWORD]"]);
}

#[test]
fn ordinary_values_are_no_credentials() {
    let ordinary = json!({
        "command": "npx",
        "args": [
            "--token=${T}",
            "--no-auth",
            "--port", "8080",
            "postgresql://x/y",
            "task-management-server-2024",
            "postgresql://user:password@localhost/db",
            "--key", "./certs/a.pem",
            "--api-key", "<KEY>",
        ],
        "env": {
            "A_TOKEN": "xoxb-${WATCH_PLACEHOLDER}",
            "TEAM_ID": "T0123456789",
            "TOKEN_URL": "https://h/oauth2/token",
            "API_KEY": "YOUR_API_KEY_HERE",
            "B_API_KEY": "your-key",
            "MAX_TOKENS": 4096,
            "AUTH": "oauth",
            "SORT_KEY": "name",
            "GOOGLE_APPLICATION_CREDENTIALS": "/home/a/Key2024.json",
            "TENANT": "3f2b8c1e-7d4a-4b6f-9e21-0c5d8a7b6f43",
            "C_TOKEN": "$C_TOKEN",
            "D_TOKEN": "ghp_xxxxxxxxxxxxxxxxxxxx",
            "HEADER": "Bearer ${input:key}",
            "E_API_KEY": "",
        },
    });
    let found = credentials::find(&target(&ordinary.to_string()));
    assert_eq!(found, Vec::<String>::new());
}

/// Describes how a command line is recognised: for a package, its requirements and Python version,
/// its executable or `-`, and its arguments.
fn launch(line: &str) -> Result<String, LaunchError> {
    let words = shlex::split(line).unwrap();
    Ok(match recognise(&words[0], &words[1..])? {
        Launch::Local { command, args } => format!("local {command} {args:?}"),
        Launch::Package {
            spec,
            executable,
            args,
            ..
        } => {
            let python = spec.python.clone().unwrap_or_default();
            format!(
                "{:?}{python} {} {args:?}",
                spec.requirements(),
                executable.unwrap_or("-".into())
            )
        }
    })
}

#[test]
fn launchers_are_recognised() {
    for line in [
        "npx -y @s/p --port 1",
        "cmd /c npx --yes -q @s/p --port 1",
        "cmd.exe /d /s /c 'npx -y @s/p --port 1'",
        r"'C:\Program Files\nodejs\npx.cmd' @s/p --port 1",
        "'npx -y @s/p' --port 1",
        "pnpm dlx @s/p --port 1",
        "bunx --bun @s/p --port 1",
        "npm exec -- @s/p --port 1",
    ] {
        assert_eq!(
            launch(line).unwrap(),
            r#"["@s/p"] - ["--port", "1"]"#,
            "{line}"
        );
    }
    for (line, expected) in [
        (
            "npx -p a@^1.2 --package=b@next bin -p",
            r#"["a@^1.2", "b@next"] bin ["-p"]"#,
        ),
        ("npx p@latest", r#"["p@latest"] - []"#),
        ("uvx p@1.2 x", r#"["p==1.2"] p ["x"]"#),
        (
            "uvx --python 3.12 --with 'a[x,y]>=1,<2,b' p[e]@latest",
            r#"["p[e]", "a[x,y]>=1,<2", "b"]3.12 p []"#,
        ),
        ("uv tool run --from 'p>=1' run-p", r#"["p>=1"] run-p []"#),
        ("pipx run --spec p==1 q", r#"["p==1"] q []"#),
        ("uv run server.py", r#"local uv ["run", "server.py"]"#),
    ] {
        assert_eq!(launch(line).unwrap(), expected);
    }
}

#[test]
fn what_cannot_be_installed_safely_is_refused() {
    for source in [
        "github:a/b",
        "a/b",
        "./x.tgz",
        "x.tgz",
        "a@git+https://h/r",
        "a@file:..",
        "a@npm:b",
        "a@..",
        "https://h/a",
    ] {
        assert_eq!(
            launch(&format!("npx {source}")),
            Err(LaunchError::NotInRegistry(source.into()))
        );
    }
    assert!(matches!(
        launch("uvx --from git+https://h/r x"),
        Err(LaunchError::NotInRegistry(_))
    ));
    assert!(matches!(
        launch("uvx --with-editable . x"),
        Err(LaunchError::UnknownOption(_))
    ));
    assert!(matches!(
        launch("uvx --python /tmp/evil x"),
        Err(LaunchError::UnknownOption(_))
    ));
    assert!(matches!(
        launch("docker exec -i x"),
        Err(LaunchError::Container(_))
    ));
    assert_eq!(launch("npx -y"), Err(LaunchError::NoPackage));
}

#[test]
fn damaged_configs_never_panic() {
    let sound = r#"{"mcpServers":{"é":{"command":"cmd /c npx","args":["-p","a@1","${K:-é}"],"env":{"A_KEY":"b"},
                    "watch":{"timeout":1.5,"mounts":["x"]}},/* c */"b":{"url":"https://u:p@h/x?key=1"}}}"#;
    let mut rng = fastrand::Rng::with_seed(3);
    let mut accepted = 0;
    for _ in 0..3000 {
        // Overwrite one or two bytes with others from the same text.
        let mut bytes = sound.as_bytes().to_vec();
        for _ in 0..rng.u8(1..3) {
            let to = rng.usize(..bytes.len());
            let from = rng.usize(..bytes.len());
            bytes[to] = bytes[from];
        }
        let Ok(watchlist) = parse(&Source::decode(&bytes)) else {
            continue;
        };
        for mut entry in watchlist.entries {
            accepted += 1;
            credentials::redact(&mut entry.target);
            let (expanded, _) = Variables::default().expand_target(&entry.target);
            if let Target::Program(program) = expanded {
                let _ = recognise(&program.command, &program.args);
            }
        }
    }
    assert!(accepted > 100);
}
