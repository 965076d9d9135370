//! Records commands and files as text, and compares the text with a snapshot.

use std::panic::catch_unwind;
use std::path::Path;

use crate::support::Watch;

/// Patterns for what differs between machines or runs, each with its replacement.
const FILTERS: [(&str, &str); 12] = [
    (r"127\.0\.0\.1:\d{4,5}", "127.0.0.1:[port]"),
    (r"\b(python|node|npm|uv) \d+\.\d+\.\d+", "$1 [version]"),
    // A run's id is a digest of, among other things, the runtime's version. Feed ids come from it.
    (r"urn:driftlog:[0-9a-f]{64}", "urn:driftlog:[id]"),
    (r#""(id|run)": "[0-9a-f]{16}""#, r#""$1": "[run]""#),
    (r"\b[0-9a-f]{40}\b", "[commit]"),
    (r"\b(commit|at|of) [0-9a-f]{7,12}\b", "$1 [commit]"),
    (r"<code>[0-9a-f]{7,12}</code>", "<code>[commit]</code>"),
    // An interval's last digits depend on the machine's maths library.
    (r"\b(0\.\d{12})\d+", "$1…"),
    // A package's archive depends on the compression library that made it.
    (r#""integrity": "[^"]*""#, r#""integrity": "[integrity]""#),
    // A start-up's basis is a digest of, among other things, that archive or the mock's source.
    (r#"basis": "sha256:\w+""#, r#"basis": "[basis]""#),
    // How the site and its charts look is tested in a browser.
    (r"(?s)<style>.*?</style>", "<style>[style]</style>"),
    (r"(site\.(?:css|js))\?[0-9a-f]+", "$1?[edition]"),
];

#[derive(Clone, Default)]
pub struct Transcript {
    text: String,
}

impl Transcript {
    /// A transcript of these command lines, run in order.
    pub fn of(watch: &Watch, lines: &[&str]) -> Self {
        let mut transcript = Self::default();
        for line in lines {
            transcript.run(watch, line);
        }
        transcript
    }

    /// Runs driftlog, and records its status, stdout and stderr. The line may use a shell's quotes.
    pub fn run(&mut self, watch: &Watch, line: &str) {
        let words = shlex::split(line).unwrap();
        let args: Vec<&str> = words.iter().map(String::as_str).collect();
        let ran = watch.run(&args);
        let status = ran.status.expect("driftlog was killed by a signal");
        self.text += &format!("$ driftlog {line}\n--- status {status}\n");
        if !ran.stdout.is_empty() {
            self.add("--- stdout", &ran.stdout);
        }
        if !ran.stderr.is_empty() {
            self.add("--- stderr", &ran.stderr);
        }
        self.text += "\n";

        let root = watch.root.path().canonicalize().unwrap();
        self.text = self.text.replace(root.to_str().unwrap(), "[root]");
    }

    pub fn git(&mut self, watch: &Watch, args: &[&str]) {
        self.add(&format!("$ git {}", args.join(" ")), &watch.git(args));
        self.text += "\n";
    }

    /// Records a file. Markup is broken into lines, so that a difference is easy to find.
    pub fn file(&mut self, watch: &Watch, path: &str) {
        let mut text = watch.read(path);
        let extension = Path::new(path).extension().unwrap_or_default();
        if extension == "html" || extension == "svg" || extension == "xml" {
            text = break_before_blocks(&text);
        }
        self.add(&format!("=== {path}"), &text);
        self.text += "\n";
    }

    /// Records each file whose path, from the dataset's folder, starts with this text.
    pub fn files(&mut self, watch: &Watch, prefix: &str) {
        let length_before = self.text.len();
        for path in watch.files().keys() {
            let path = path.to_str().unwrap();
            if path.starts_with(prefix) {
                self.file(watch, path);
            }
        }
        assert!(self.text.len() > length_before, "no file matches {prefix}");
    }

    /// Records the paths of all the files in the dataset's folder.
    pub fn file_names(&mut self, watch: &Watch) {
        self.text += "=== all files\n";
        for path in watch.files().keys() {
            self.text += &format!("{}\n", path.display());
        }
        self.text += "\n";
    }

    pub fn heading(&mut self, text: &str) {
        self.text += &format!("##### {text}\n\n");
    }

    /// A snapshot cannot hold a carriage return or a terminal's escape, so these are spelled out.
    fn add(&mut self, title: &str, body: &str) {
        let body = body.replace('\r', "\\r").replace('\u{1b}', "\\e");
        self.text += &format!("{title}\n{body}");
        if !body.ends_with('\n') {
            self.text += "\n(no newline at the end)\n";
        }
    }

    /// Requires the transcript to equal `expected/NAME.snap`.
    pub fn assert_matches(&self, name: &str) {
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path("expected");
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.set_filters(FILTERS);
        settings.bind(|| insta::assert_snapshot!(name, self.text));
    }
}

/// Compares several transcripts, so that one difference does not hide the next.
pub fn assert_all_match(transcripts: &[(&str, Transcript)]) {
    let mut differing = Vec::new();
    for (name, transcript) in transcripts {
        if catch_unwind(|| transcript.assert_matches(name)).is_err() {
            differing.push(*name);
        }
    }
    assert!(differing.is_empty(), "differing: {}", differing.join(", "));
}

fn break_before_blocks(markup: &str) -> String {
    let blocks = "meta|link|style|header|nav|main|footer|section|article|details|figure|div|h[1-4]|p|pre|li|dt|tr\
                  |svg|g|rect|path|text|circle|entry|content";
    let opening = regex::Regex::new(&format!(r">(<(?:{blocks})[ >])")).unwrap();
    opening.replace_all(markup, ">\n$1").into_owned()
}
