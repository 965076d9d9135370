//! The entries that have each word. `script/search.js` splits a query into words in the same way.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::assess::identifier_words;
use crate::text::pattern;

/// Chinese and Japanese have no spaces, so each of their characters is a word.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let unspaced = r"\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}";
    pattern(&format!(
        r"[{unspaced}]|[\p{{Alphabetic}}\p{{N}}--[{unspaced}]]+"
    ))
});

const MAX_WORD_CHARACTERS: usize = 40;
/// Before a word, this says that it is in the entry's name. Twice, it says that it is the whole name.
const NAME_MARK: &str = "=";
/// A file's size is about the number of its entries, plus the letters of its words.
const FILE_SIZE: usize = 30_000;

#[derive(Default)]
pub struct WordIndex {
    /// The numbers of the entries. A long list has tens of millions, so they are kept small.
    entries_by_word: HashMap<String, Vec<u32>>,
}

/// A word, and some of its entries. Each number is given as its distance from the one before.
pub type WordRow = (String, Vec<u32>);

/// `text` must be in lower case.
fn words_of(text: &str) -> impl Iterator<Item = &str> {
    WORD.find_iter(text).map(|word| shortened(word.as_str()))
}

fn shortened(word: &str) -> &str {
    match word.char_indices().nth(MAX_WORD_CHARACTERS) {
        Some((end, _)) => &word[..end],
        None => word,
    }
}

/// `pageId` is found as a whole, and by `page` and `id`. The result is in lower case.
fn with_parts_of_words(text: &str) -> String {
    // Most of a long text is repeats, and splitting takes far longer than this.
    let mut seen = HashSet::new();
    let mut words = String::new();
    for word in text.split_ascii_whitespace() {
        if seen.insert(word) {
            words.extend([&word.to_lowercase(), " ", &identifier_words(word), " "]);
        }
    }
    words
}

impl WordIndex {
    /// No entry may be added twice.
    pub fn add(&mut self, number: usize, name: &str, text: &str) {
        let Ok(number) = u32::try_from(number) else {
            return;
        };
        for word in words_of(&with_parts_of_words(text)) {
            self.add_word(number, word);
        }
        for word in words_of(&with_parts_of_words(name)) {
            self.add_word(number, word);
            self.add_word(number, &format!("{NAME_MARK}{word}"));
        }
        let joined_name: String = words_of(&name.to_lowercase()).collect();
        let whole_name = shortened(&joined_name);
        self.add_word(number, &format!("{NAME_MARK}{NAME_MARK}{whole_name}"));
    }

    fn add_word(&mut self, number: u32, word: &str) {
        match self.entries_by_word.get_mut(word) {
            Some(entries) if entries.last() == Some(&number) => {}
            Some(entries) => entries.push(number),
            None => {
                self.entries_by_word.insert(word.to_owned(), vec![number]);
            }
        }
    }

    /// Sorted as JavaScript compares strings. A common word goes on over several files. No file
    /// is empty.
    pub fn in_files(self) -> Vec<Vec<WordRow>> {
        let mut sorted = Vec::from_iter(self.entries_by_word);
        sorted.sort_by(|(a, _), (b, _)| a.encode_utf16().cmp(b.encode_utf16()));
        let mut files: Vec<Vec<WordRow>> = Vec::new();
        let mut size = 0;
        for (word, mut entries) in sorted {
            entries.sort();
            for numbers in entries.chunks(FILE_SIZE) {
                let row = (word.clone(), distances(numbers));
                size += word.len() + numbers.len();
                match files.last_mut() {
                    Some(file) if size <= FILE_SIZE => file.push(row),
                    _ => {
                        files.push(vec![row]);
                        size = word.len() + numbers.len();
                    }
                }
            }
        }
        files
    }
}

fn distances(numbers: &[u32]) -> Vec<u32> {
    let previous = [0].iter().chain(numbers);
    numbers.iter().zip(previous).map(|(a, b)| a - b).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_and_unspaced_scripts_are_split() {
        let mut index = WordIndex::default();
        index.add(7, "a_B", "get_pageId Über 搜索v2 get Get");
        let rows = index.in_files().concat();
        let words: Vec<&str> = rows.iter().map(|(word, _)| word.as_str()).collect();
        let expected = "==ab =a =b a b get id page pageid v2 über 搜 索";
        assert_eq!(words.join(" "), expected);
        assert!(rows.iter().all(|(_, entries)| entries == &[7]));
    }

    #[test]
    fn a_common_word_is_spread_over_files_of_bounded_size() {
        let mut index = WordIndex::default();
        let entries: Vec<u32> = (0..2 * FILE_SIZE as u32 + 7).map(|it| 3 * it).collect();
        index.entries_by_word.insert("the".into(), entries.clone());
        let files = index.in_files();
        assert_eq!(files.len(), 3);
        let mut read_back = Vec::new();
        for (_, distances) in files.iter().flatten() {
            let mut number = 0;
            for distance in distances {
                number += distance;
                read_back.push(number);
            }
        }
        assert_eq!(read_back, entries);
    }
}
