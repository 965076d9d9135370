use serde_json::{Value, json};

use crate::watchlist::{Program, Target};

fn target(line: &str) -> Target {
    let mut words = shlex::split(line).unwrap();
    Target::Program(Program {
        command: words.remove(0),
        args: words,
        ..Program::default()
    })
}

fn unwrapped(line: &str) -> Value {
    json!(target(line).unwrapped())
}

#[test]
fn simple_wrappers_come_off() {
    let plain = json!({"command": "npx", "args": ["-y", "p", "a b"]});
    for line in [
        r#"bash -c 'npx -y p "a b"'"#,
        r#"/bin/zsh -lc 'exec npx -y p a\ b'"#,
        r#"bash --login -o pipefail -c 'set -e; npx -y p "a b" 2>/dev/null # why'"#,
        r#"sh -c 'exec npx -y "$0" "$@"' p 'a b'"#,
        r#""bash -c \"npx -y p 'a b'\"""#,
        r#"/usr/bin/env -- npx -y p 'a b'"#,
        r#"env -S 'npx -y' p 'a b'"#,
        r#"cmd /c wsl bash -c "sh -c 'npx -y p \"a b\"'""#,
        r#"powershell -NoProfile -Command "npx -y p 'a b'""#,
        r#"timeout 60 nice -n 5 npx -y p 'a b'"#,
    ] {
        assert_eq!(unwrapped(line), plain, "{line}");
    }
}

#[test]
fn assignments_become_variables() {
    let plain = json!({"command": "uvx", "args": ["p", "1"], "env": {"A": "1", "B": "${K}"}});
    for line in [
        "env A=1 B=${K} uvx p 1",
        "env C=3 env -u C A=1 sh -c 'B=$K uvx p $A'",
        r#"sh -c 'export A=1 B="$K" && uvx p ${A}'"#,
        "cmd /c 'set A=1 && set B=${K} && uvx p 1'",
        "'A=1 B=${K} uvx p 1'",
    ] {
        assert_eq!(unwrapped(line), plain, "{line}");
    }
}

#[test]
fn a_runner_that_cannot_be_unwrapped_is_refused() {
    for (line, runner) in [
        ("bash -c 'source ~/.nvm/nvm.sh && npx -y p'", "npx"),
        ("sh -c 'npx -y p | tee log'", "npx"),
        ("sh -c 'npm install && node s.js'", "npm install"),
        ("sh -c 'python3 -m pip install p; p'", "pip install"),
        ("sh -c 'node \"$(npx which p)\"'", "npx"),
        ("sh -c 'if true; then X=1 uvx p; fi'", "uvx"),
        ("sh -c 'eval \"npx p\" &'", "npx"),
        ("sh -c 'true; uv --directory d run p'", "uv run"),
        ("sh -c 'true; docker run -i x'", "docker run"),
        ("sudo -u me npx p", "npx"),
        ("op run -- npx p", "npx"),
        ("npx dotenv-cli -- npx p", "npx"),
        ("npx supergateway --stdio 'uvx p'", "uvx"),
        ("uv run npx p", "npx"),
    ] {
        let reason = unwrapped(line)["reason"].to_string();
        assert!(reason.contains(&format!("`{runner}`")), "{line}: {reason}");
    }
    let reason = unwrapped("sh -c 'cd /tmp && npx p'")["reason"].to_string();
    assert!(reason.contains("cwd"), "{reason}");
}

#[test]
fn local_programs_keep_their_wrappers() {
    for line in [
        "bash -c 'python3 s.py'",
        "sh -c 'echo not with npx here >&2; cd d && ./s | cat'",
        "sh -c 'command -v npx >/dev/null; npm run build && npm start'",
        "env A=1 node s.js --installer npx -v",
        "bash start.sh",
        "'npx -y p'",
    ] {
        assert_eq!(target(line).unwrapped(), target(line), "{line}");
    }
}

#[test]
fn a_bridge_is_its_endpoint() {
    let url = "https://h.example/m?a=b";
    for (line, transport) in [
        ("npx -y mcp-remote@latest URL 3334 --header 'K: v'", "http"),
        (
            "env H=v npx mcp-remote --header K:${H} URL --transport sse-only",
            "sse",
        ),
        (
            "npx -p mcp-remote mcp-remote --resource https://o URL --header K:v",
            "http",
        ),
        ("uvx mcp-proxy -H K v URL", "sse"),
        (
            "mcp-proxy --transport=streamablehttp --headers K v URL",
            "http",
        ),
        ("npx supergateway --sse URL --header 'K: v'", "sse"),
        (
            "docker run -i supercorp/supergateway --streamableHttp URL --header K:v",
            "http",
        ),
    ] {
        let expected = json!({"type": transport, "url": url, "headers": {"K": "v"}});
        assert_eq!(unwrapped(&line.replace("URL", url)), expected, "{line}");
    }
}

#[test]
fn any_line_unwraps_once_and_for_all() {
    let pieces: Vec<&str> = "sh -c |env |npx |p |A=1 |'|\"|$(|)|`|\\|&& |; |2>|${|}|cd |é|-|exec "
        .split('|')
        .collect();
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..3000 {
        let line: String = (0..rng.u8(1..10))
            .map(|_| pieces[rng.usize(..pieces.len())])
            .collect();
        let once = Target::Program(Program {
            command: "sh".into(),
            args: vec!["-c".into(), line.clone()],
            ..Program::default()
        })
        .unwrapped();
        assert_eq!(once.unwrapped(), once, "{line}");
    }
}

#[test]
fn only_a_target_that_is_not_started_as_written_has_a_digest_of_its_rewriting() {
    for plain in [
        "npx -y p",
        "npx -y p ${KEY} ${env:KEY} ${HOME} ${workspaceFolder:-here}",
    ] {
        assert_eq!(target(plain).rewritten_digest(), None, "{plain}");
    }
    for rewritten in [
        "bash -c 'npx -y p'",
        "${SHELL:-bash} -c 'npx -y p'",
        "npx -y mcp-remote https://example.invalid/mcp",
        "npx -y p ${workspaceFolder}",
        "npx -y p ${HOME}/notes",
        "npx -y p ${ROOT:-${userHome}}",
        "npx -y p {env:KEY}",
    ] {
        let digest = target(rewritten).rewritten_digest();
        assert!(digest.is_some(), "{rewritten}");
    }
}
