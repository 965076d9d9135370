//! Every relative link leads to a file, and every anchor to a heading.

use regex::Regex;

use super::page::{Page, repository};

/// The anchors that GitHub gives to a page's headings.
fn anchors(page: &Page) -> Vec<String> {
    let mut anchors = Vec::new();
    for line in page.prose() {
        if !line.starts_with('#') {
            continue;
        }
        let heading = line.trim_start_matches('#').trim().to_lowercase();
        let kept = |c: &char| c.is_alphanumeric() || ['-', '_'].contains(c);
        let plain: String = heading.replace(' ', "-").chars().filter(kept).collect();
        let mut anchor = plain.clone();
        let mut repeats = 0;
        while anchors.contains(&anchor) {
            repeats += 1;
            anchor = format!("{plain}-{repeats}");
        }
        anchors.push(anchor);
    }
    anchors
}

fn resolves(page: &Page, target: &str) -> bool {
    let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
    let path = if file.is_empty() {
        page.path.clone()
    } else {
        page.path.parent().unwrap().join(file)
    };
    if anchor.is_empty() {
        return path.exists();
    }
    path.is_file() && anchors(&Page::read(&path)).contains(&anchor.to_owned())
}

fn broken_links(page: &Page) -> Vec<String> {
    let code_span = Regex::new("`[^`]*`").unwrap();
    // A target follows `](` in an inline link, and `[label]: ` in a link definition.
    let link = Regex::new(r"(?:\]\(|^\[[^\]]+\]: )([^)\s]+)").unwrap();
    let has_scheme = Regex::new("^[a-z]+:").unwrap();

    let mut broken = Vec::new();
    for (index, line) in page.prose().into_iter().enumerate() {
        let text = code_span.replace_all(line, "code");
        for found in link.captures_iter(&text) {
            let target = &found[1];
            if !has_scheme.is_match(target) && !resolves(page, target) {
                broken.push(format!("{}: {target}", page.location(index)));
            }
        }
    }
    broken
}

#[test]
fn every_relative_link_resolves() {
    let broken: Vec<String> = Page::all().iter().flat_map(broken_links).collect();
    assert!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
}

#[test]
fn a_missing_file_or_heading_is_a_broken_link() {
    let lines = [
        "[fine](glossary.md#observed-day), [fine](https://example.org) and `[code](nowhere.md)`",
        "[`broken`](nowhere.md)",
        "[broken]: glossary.md#nothing",
    ];
    let page = Page {
        path: repository().join("docs/example.md"),
        text: lines.join("\n"),
    };
    assert_eq!(
        broken_links(&page),
        [
            "docs/example.md:2: nowhere.md",
            "docs/example.md:3: glossary.md#nothing"
        ]
    );
}
