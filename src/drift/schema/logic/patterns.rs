//! Runs a schema's regular expressions as automata, one character at a time, in bounded memory.
//!
//! Throughout, `None` means that a pattern cannot be run: it has a look-around or a back-reference,
//! is malformed, or is too large.

use std::collections::{HashMap, HashSet};

use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::start;

const MAX_PATTERN_BYTES: usize = 2_000;
const MAX_PATTERNS: usize = 64;
const MAX_AUTOMATON_BYTES: usize = 256 * 1024;

/// Every printable ASCII character, the most readable first, and a few that stand for all others.
const ALPHABET: &str = "abcdefghijklmnopqrstuvwxyz1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ\
                        -_./:@ +,=#!?$%&*()[]{}<>;'\"\\^`|~é\t\n";

/// How a pattern stands after part of a string.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum MatchProgress {
    /// It matches, or does not, whatever follows.
    Decided(bool),
    Open(LazyStateID),
}

struct Automaton {
    dfa: DFA,
    cache: Cache,
}

/// Compiles each pattern when it is first needed.
#[derive(Default)]
pub struct PatternCache<'a> {
    automata: HashMap<&'a str, Option<Automaton>>,
}

impl<'a> PatternCache<'a> {
    pub fn compiled_count(&self) -> usize {
        self.automata.len()
    }

    pub fn is_match(&mut self, pattern: &'a str, text: &str) -> Option<bool> {
        let mut progress = self.start(pattern)?;
        let automaton = self.automaton(pattern)?;
        for byte in text.bytes() {
            progress = automaton.advance(progress, byte)?;
        }
        self.matches_at_end(pattern, progress)
    }

    pub fn start(&mut self, pattern: &'a str) -> Option<MatchProgress> {
        let Automaton { dfa, cache } = self.automaton(pattern)?;
        let state = dfa.start_state(cache, &start::Config::new()).ok()?;
        Some(MatchProgress::Open(state))
    }

    pub fn advance(
        &mut self,
        pattern: &'a str,
        mut progress: MatchProgress,
        character: char,
    ) -> Option<MatchProgress> {
        let automaton = self.automaton(pattern)?;
        for byte in character.encode_utf8(&mut [0; 4]).bytes() {
            progress = automaton.advance(progress, byte)?;
        }
        Some(progress)
    }

    pub fn matches_at_end(&mut self, pattern: &'a str, progress: MatchProgress) -> Option<bool> {
        let Automaton { dfa, cache } = self.automaton(pattern)?;
        match progress {
            MatchProgress::Decided(matches) => Some(matches),
            MatchProgress::Open(state) => Some(dfa.next_eoi_state(cache, state).ok()?.is_match()),
        }
    }

    /// One character of each group that these patterns cannot tell apart.
    pub fn alphabet(&self, patterns: impl Iterator<Item = &'a str>) -> Vec<char> {
        let automata: Vec<&Automaton> = patterns
            .filter_map(|pattern| self.automata.get(pattern)?.as_ref())
            .collect();
        let mut seen_groups = HashSet::new();
        let mut alphabet = Vec::new();
        for character in ALPHABET.chars() {
            let first_byte = character.encode_utf8(&mut [0; 4]).as_bytes()[0];
            let classes = automata
                .iter()
                .map(|a| a.dfa.byte_classes().get(first_byte));
            if seen_groups.insert(classes.collect::<Vec<u8>>()) {
                alphabet.push(character);
            }
        }
        alphabet
    }

    fn automaton(&mut self, pattern: &'a str) -> Option<&mut Automaton> {
        let is_full = self.automata.len() >= MAX_PATTERNS;
        if pattern.len() > MAX_PATTERN_BYTES || (is_full && !self.automata.contains_key(pattern)) {
            return None;
        }
        let entry = self.automata.entry(pattern);
        entry.or_insert_with(|| Automaton::new(pattern)).as_mut()
    }
}

impl Automaton {
    fn new(pattern: &str) -> Option<Self> {
        // Clearing a full cache would invalidate the states that a search holds, so it fails instead.
        let config = DFA::config()
            .cache_capacity(2 * MAX_AUTOMATON_BYTES)
            .minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder()
            .configure(config)
            .thompson(thompson::Config::new().nfa_size_limit(Some(MAX_AUTOMATON_BYTES)))
            .build(&to_rust_syntax(pattern))
            .ok()?;
        let cache = dfa.create_cache();
        Some(Self { dfa, cache })
    }

    fn advance(&mut self, progress: MatchProgress, byte: u8) -> Option<MatchProgress> {
        let MatchProgress::Open(state) = progress else {
            return Some(progress);
        };
        let next = self.dfa.next_state(&mut self.cache, state, byte).ok()?;
        if next.is_match() || next.is_dead() {
            return Some(MatchProgress::Decided(next.is_match()));
        }
        Some(MatchProgress::Open(next))
    }
}

/// Whether the pattern treats all other characters alike, so that [`ALPHABET`] covers every case.
pub fn is_about_ascii(pattern: &str) -> bool {
    let names_others = ["\\p", "\\P", "\\u", "\\x", "\\r", "\\f", "\\v"];
    let is_printable = pattern.bytes().all(|byte| (b' '..=b'~').contains(&byte));
    is_printable && !names_others.iter().any(|escape| pattern.contains(escape))
}

/// Rewrites the parts of a JavaScript pattern that Rust would read in another way.
pub fn to_rust_syntax(pattern: &str) -> String {
    let mut rewritten = String::new();
    let mut in_class = false;
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        if character == '\\' {
            rewritten.push_str(&rewrite_escape(characters.next(), in_class));
            continue;
        }
        let is_set_operator = matches!(character, '[' | '&' | '~');
        if in_class && is_set_operator {
            rewritten.push('\\');
        }
        rewritten.push(character);
        match character {
            '[' => in_class = true,
            ']' => in_class = false,
            _ => {}
        }
    }
    rewritten
}

fn rewrite_escape(escaped: Option<char>, in_class: bool) -> String {
    let replacement = match escaped {
        Some('d') => "[0-9]",
        Some('D') => "[^0-9]",
        Some('w') => "[0-9A-Za-z_]",
        Some('W') => "[^0-9A-Za-z_]",
        Some('b') if !in_class => r"(?-u:\b)",
        Some('<') => "<",
        Some('>') => ">",
        Some(other) => return format!("\\{other}"),
        None => "\\",
    };
    replacement.to_owned()
}
