//! Patterns of names, in which `*` stands for any text.

pub fn is_pattern(written: &str) -> bool {
    written.contains('*')
}

/// The names that `written` stands for. A name that is written out in full stands only for itself.
pub fn matching<'n>(written: &str, names: impl Iterator<Item = &'n str>) -> Vec<&'n str> {
    let mut names: Vec<&str> = names.filter(|name| matches(written, name)).collect();
    if names.contains(&written) {
        names.retain(|name| *name == written);
    }
    names
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, after_start)) = pattern.split_once('*') else {
        return pattern == name;
    };
    let (middle, end) = after_start.rsplit_once('*').unwrap_or(("", after_start));
    let between = name.strip_prefix(start);
    let Some(mut rest) = between.and_then(|rest| rest.strip_suffix(end)) else {
        return false;
    };
    for piece in middle.split('*') {
        match rest.split_once(piece) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every string of up to five of these characters.
    fn all_strings(characters: &str) -> Vec<String> {
        let mut strings = vec![String::new()];
        let mut next = 0;
        while strings[next].chars().count() < 5 {
            for character in characters.chars() {
                strings.push(format!("{}{character}", strings[next]));
            }
            next += 1;
        }
        strings
    }

    #[test]
    fn it_agrees_with_a_regular_expression() {
        let names = all_strings("aé");
        for pattern in all_strings("aé*") {
            let expression = crate::text::pattern(&format!("^{}$", pattern.replace('*', ".*")));
            for name in &names {
                let expected = expression.is_match(name);
                assert_eq!(matches(&pattern, name), expected, "{pattern} on {name}");
            }
        }
    }
}
