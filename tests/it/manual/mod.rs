//! The output that the manual shows is what the binary prints, and its links lead somewhere.
//!
//! Every Markdown file in the repository is read. These fenced blocks are run:
//!
//! | opening fence | what happens |
//! |---|---|
//! | `console` | Each `$ ` line is run, and its stdout and stderr must be the lines below it. A page's blocks share one shell, which starts in an empty folder. |
//! | `console dataset` | The same, in a second shell that starts in a copy of this repository's dataset. The copy has one commit and grows with the dataset, so name fixed dates or versions. |
//! | `json file=NAME` | The block is saved as `NAME` in the first shell's current folder. Any language will do. |
//!
//! In output, a line that is only `…` stands for any number of lines, and `…` inside a line stands
//! for any text. A command may fail only if the next one is `echo $?`. Use an `sh` block for
//! commands that are not to be run.
//!
//! | variable | effect |
//! |---|---|
//! | `MANUAL_UPDATE=1` | Rewrites output that differs. Read the diff, and shorten what is too long. |
//! | `MANUAL_PAGES=a.md,b.md` | Runs only the examples of these pages. |
//! | `MANUAL_LIVE=1` | Installs the real packages from npm, in place of the stand-ins. |
//!
//! | file | job |
//! |---|---|
//! | `page` | finds the Markdown files, and their blocks |
//! | `shell` | runs a page's commands |
//! | `packages` | serves stand-ins for the npm packages that a page names |
//! | `elision` | compares and updates output that has `…` in it |
//! | `links` | checks relative links and anchors |

mod elision;
mod links;
mod packages;
mod page;
mod shell;

use page::{Example, Page, Step, Workspace};
use shell::Outcome;

/// An example whose page shows something other than what it printed.
struct StaleExample {
    example: Example,
    printed: Vec<String>,
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

fn is_chosen(page: &Page) -> bool {
    let names = std::env::var("MANUAL_PAGES").unwrap_or_default();
    names.is_empty() || names.split(',').any(|name| page.path.ends_with(name))
}

fn stale_examples(page: &Page) -> Vec<StaleExample> {
    let mut stale = Vec::new();
    for workspace in [Workspace::EmptyFolder, Workspace::Dataset] {
        let steps = page.steps(workspace);
        let examples: Vec<&Example> = steps.iter().filter_map(Step::example).collect();
        if examples.is_empty() {
            continue;
        }
        let outcomes = shell::run(&steps, workspace, is_set("MANUAL_LIVE"));
        require_failures_to_be_shown(page, &examples, &outcomes);
        for (example, outcome) in examples.into_iter().zip(outcomes) {
            if !elision::matches(&example.shown, &outcome.printed) {
                stale.push(StaleExample {
                    example: example.clone(),
                    printed: outcome.printed,
                });
            }
        }
    }
    stale
}

/// Without this, an update would write an unexpected error into the page as if it were intended.
fn require_failures_to_be_shown(page: &Page, examples: &[&Example], outcomes: &[Outcome]) {
    for (index, (example, outcome)) in examples.iter().zip(outcomes).enumerate() {
        let next = examples.get(index + 1);
        let status_is_shown = next.is_some_and(|next| next.command == "echo $?");
        assert!(
            outcome.status == 0 || status_is_shown,
            "{}: `{}` exited with {}. If it should, follow it with `$ echo $?`. It printed:\n{}",
            page.location(example.line),
            example.command,
            outcome.status,
            outcome.printed.join("\n"),
        );
    }
}

fn updated_text(page: &Page, mut stale: Vec<StaleExample>) -> String {
    let mut lines: Vec<String> = page.text.lines().map(str::to_owned).collect();
    // Working from the bottom up keeps the line numbers of the remaining examples valid.
    stale.sort_by_key(|stale| stale.example.line);
    for StaleExample { example, printed } in stale.iter().rev() {
        let start = example.line + 1;
        let end = start + example.shown.len();
        lines.splice(start..end, elision::update(&example.shown, printed));
    }
    lines.join("\n") + "\n"
}

fn describe(page: &Page, stale: &StaleExample) -> String {
    let shown = stale.example.shown.join("\n") + "\n";
    let updated = elision::update(&stale.example.shown, &stale.printed).join("\n") + "\n";
    format!(
        "{}: $ {}\n{}",
        page.location(stale.example.line),
        stale.example.command,
        similar::TextDiff::from_lines(&shown, &updated).unified_diff(),
    )
}

#[test]
fn pages_show_what_their_commands_print() {
    let pages = Page::all();
    let tutorial = pages.iter().find(|page| page.path.ends_with("tutorial.md"));
    assert!(!tutorial.unwrap().steps(Workspace::EmptyFolder).is_empty());

    let mut differences = Vec::new();
    for page in pages.iter().filter(|page| is_chosen(page)) {
        let stale = stale_examples(page);
        if is_set("MANUAL_UPDATE") && !stale.is_empty() {
            std::fs::write(&page.path, updated_text(page, stale)).unwrap();
        } else {
            differences.extend(stale.iter().map(|stale| describe(page, stale)));
        }
    }
    assert!(
        differences.is_empty(),
        "{}\nTo accept this output, run `MANUAL_UPDATE=1 ./test manual::`.",
        differences.join("\n"),
    );
}

#[test]
fn wrong_output_is_found_and_rewritten() {
    let text = "```text file=note\none\n```\n\n```console\n$ cat note\nuno\ndos\n\
                $ false\n$ echo $?\n0\n$ seq 3\n…\n3\n```\n";
    let page = Page {
        path: "example.md".into(),
        text: text.to_owned(),
    };
    let stale = stale_examples(&page);
    assert_eq!(stale.len(), 2);
    assert_eq!(
        updated_text(&page, stale),
        text.replace("uno\ndos", "one").replace("\n0\n", "\n1\n"),
    );
}

#[test]
#[should_panic(expected = "example.md:2: `false` exited with 1")]
fn a_failure_that_the_page_does_not_show_is_refused() {
    stale_examples(&Page {
        path: "example.md".into(),
        text: "```console\n$ false\n```\n".to_owned(),
    });
}
