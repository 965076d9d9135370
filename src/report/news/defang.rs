//! Breaks up whatever a chat service or an issue's title would turn into a link or a mention.
//!
//! Code is not enough there: Slack links an address inside a code block, and a title is passed on
//! as plain text. The brackets are those of security reports, as in `example[.]com`.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::pattern;

/// Each alternative captures the one mark that makes it active.
static ACTIVE_MARK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
          (\#) \w                  # an issue or a channel
        | (:) [\p{L}/+_-]          # a scheme or an emoji
        | \p{L} (:) \d             # a scheme before a number, or a port
        | (\.) \p{L}               # a host's name
        | ([。．｡]) [A-Za-z]        # the same, with a dot that browsers accept too
        | \d \. \d+ \. \d+ (\.) \d # an IPv4 address
        | (?i:gh) (-) \d           # an issue",
    )
});

/// The text must be inert already. The result has no backtick, so it cannot end code.
pub fn defang(text: &str) -> String {
    let mut text = text
        .replace('`', "'")
        .replace('<', "‹")
        .replace('>', "›")
        .replace('@', "[@]");
    // Matches do not overlap, so one may hide the next. A mark in brackets matches no more.
    loop {
        let broken_up = ACTIVE_MARK.replace_all(&text, bracket_mark);
        if broken_up == text {
            return text;
        }
        text = broken_up.into_owned();
    }
}

fn bracket_mark(found: &Captures) -> String {
    let whole = found.get_match();
    let Some(mark) = found.iter().skip(1).flatten().next() else {
        return whole.as_str().to_owned();
    };
    let (before, rest) = whole.as_str().split_at(mark.start() - whole.start());
    let (mark, after) = rest.split_at(mark.len());
    format!("{before}[{mark}]{after}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_and_mentions_are_broken_up() {
        assert_eq!(
            defang("<!here> @all #7 GH-7 https://a.b.example/x 10.0.0.1 tel:5 :x: `y`"),
            "‹!here› [@]all [#]7 GH[-]7 https[:]//a[.]b[.]example/x 10.0.0[.]1 tel[:]5 [:]x: 'y'"
        );
    }

    #[test]
    fn ordinary_text_and_versions_stay() {
        let text = r#"notes 1.2.3 → 1.3.0: Reads a page. 读取。删除 {"limit":5} at 10:30"#;
        assert_eq!(defang(text), text);
    }
}
