//! Tells the random words of a text from its fixed ones, by comparing several probes.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

/// A place with more values than this is random, and is no choice among a few.
pub const MAX_CLOSED_CHOICES: usize = 3;
/// A text with more random words than this is judged as a whole.
const MAX_RANDOM_WORDS: usize = 200;
/// A random word may be this much longer or shorter than the others that were seen.
const LENGTH_SLACK: usize = 3;
/// Random words do not share this many letters by chance.
const MIN_FIXED_LETTERS: usize = 4;

/// A word takes in the punctuation that tokens and paths are made of. Any other character stands alone.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)(?:[0-9]\.[0-9]|[A-Za-z0-9_+/=%~-])+|."));
static UUID: LazyLock<Regex> =
    LazyLock::new(|| pattern("(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"));

pub fn words(text: &str) -> Vec<&str> {
    WORD.find_iter(text).map(|word| word.as_str()).collect()
}

pub fn word_ranges(text: &str) -> Vec<Range<usize>> {
    WORD.find_iter(text).map(|word| word.range()).collect()
}

pub fn is_number(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit()) && word.parse::<f64>().is_ok()
}

fn is_word(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_alphanumeric())
}

/// Whether two words could be values of one random place.
pub fn are_alike(left: &str, right: &str) -> bool {
    let slack = LENGTH_SLACK + left.len() / 4;
    let have_like_lengths = left.len().abs_diff(right.len()) <= slack;
    (is_number(left) && is_number(right)) || (is_word(left) && is_word(right) && have_like_lengths)
}

/// Whether two texts have the same letters and digits, in runs that may be in another order.
pub fn is_reordering(left: &str, right: &str) -> bool {
    left.len() == right.len() && sorted_runs(left) == sorted_runs(right)
}

fn sorted_runs(text: &str) -> Vec<&str> {
    let mut runs: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).collect();
    runs.extend(text.matches(|c: char| !c.is_alphanumeric()));
    runs.sort_unstable();
    runs
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum TemplatePart<'a> {
    Fixed(&'a str),
    Random(RandomWord<'a>),
}

/// What all the values of a random word have in common, such as `/tmp/run-` and `/data`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RandomWord<'a> {
    start: &'a str,
    end: &'a str,
    /// The parts between the start and the end.
    middles: Vec<&'a str>,
}

impl<'a> RandomWord<'a> {
    fn learn(values: &[&'a str]) -> Self {
        let start = fixed_start(values);
        let rests: Vec<&str> = values.iter().map(|value| &value[start.len()..]).collect();
        let end = fixed_end(&rests);
        let middles = rests.iter().map(|rest| &rest[..rest.len() - end.len()]);
        Self {
            start,
            end,
            middles: middles.collect(),
        }
    }

    /// A word that was not known to vary has to look just like today's values to be one of them.
    fn allows(&self, word: &str, is_known_to_vary: bool) -> bool {
        let middle = word.strip_prefix(self.start);
        let Some(middle) = middle.and_then(|rest| rest.strip_suffix(self.end)) else {
            return false;
        };
        if self.middles.is_empty() {
            return is_word(middle);
        }
        if is_known_to_vary {
            return self.middles.iter().any(|value| are_alike(value, middle));
        }
        let has_digit = |text: &str| text.contains(|c: char| c.is_ascii_digit());
        self.middles
            .iter()
            .any(|value| value.len() == middle.len() && has_digit(value) == has_digit(middle))
    }
}

/// Ids that hold a time start alike for hours, so a shared start counts only up to punctuation,
/// or where it spells something. Random words are ASCII, so any index is a boundary.
fn fixed_start<'a>(values: &[&'a str]) -> &'a str {
    let first = values[0];
    let is_shared = |at: &usize| {
        let byte = first.as_bytes().get(*at);
        values.iter().all(|value| value.as_bytes().get(*at) == byte)
    };
    let mut shared = (0..first.len()).take_while(is_shared).count();
    if let Some(uuid) = UUID.find_iter(first).find(|uuid| uuid.end() > shared) {
        shared = shared.min(uuid.start());
    }
    let is_run = |c: char| c.is_ascii_alphanumeric() || c == '.';
    let whole_runs = first[..shared].trim_end_matches(is_run).len();
    let run = first[whole_runs..shared].bytes();
    let letters = run.take_while(u8::is_ascii_alphabetic).count();
    if spells_something(&first[whole_runs..whole_runs + letters]) {
        &first[..whole_runs + letters]
    } else {
        &first[..whole_runs]
    }
}

fn fixed_end<'a>(values: &[&'a str]) -> &'a str {
    let first = values[0];
    let ending = |length: usize| &first[first.len() - length..];
    let is_shared = |back: &usize| {
        let byte = first.bytes().nth_back(*back);
        values
            .iter()
            .all(|value| value.bytes().nth_back(*back) == byte)
    };
    let shared = ending((0..first.len()).take_while(is_shared).count());
    let whole_runs = shared.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    let run = &shared[..shared.len() - whole_runs.len()];
    let letters = run
        .bytes()
        .rev()
        .take_while(u8::is_ascii_alphabetic)
        .count();
    if spells_something(&run[run.len() - letters..]) {
        ending(whole_runs.len() + letters)
    } else {
        whole_runs
    }
}

fn spells_something(letters: &str) -> bool {
    letters.len() >= MIN_FIXED_LETTERS && !letters.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// One probe's text, with its random words marked.
#[derive(Debug, Clone, PartialEq)]
pub struct TextTemplate<'a>(pub Vec<TemplatePart<'a>>);

impl<'a> TextTemplate<'a> {
    /// One template for each text.
    pub fn learn(texts: &'a [String]) -> Vec<Self> {
        let probes: Vec<Vec<&str>> = texts.iter().map(|text| words(text)).collect();
        let mut random = unrepeated_words(&probes);
        let templates = Self::with_random_words(&probes, &random);
        if templates
            .iter()
            .all(|one| one.is_reordering_of(&templates[0]))
        {
            return templates;
        }
        let numbers = random_numbers(&probes);
        for positions in &mut random {
            positions.extend(&numbers);
        }
        Self::with_random_words(&probes, &random)
    }

    fn with_random_words(probes: &[Vec<&'a str>], random: &[BTreeSet<usize>]) -> Vec<Self> {
        if random.iter().any(|words| words.len() > MAX_RANDOM_WORDS) {
            return Self::with_random_words(probes, &vec![BTreeSet::new(); probes.len()]);
        }
        let mut values_by_probe = Vec::new();
        for (words, positions) in probes.iter().zip(random) {
            let values: Vec<&str> = positions.iter().map(|&at| words[at]).collect();
            values_by_probe.push(values);
        }
        let mut learned = Vec::new();
        if random.iter().all(|other| other.len() == random[0].len()) {
            for nth in 0..random[0].len() {
                let values: Vec<&str> = values_by_probe.iter().map(|values| values[nth]).collect();
                learned.push(RandomWord::learn(&values));
            }
        }

        let mut templates = Vec::new();
        for (words, positions) in probes.iter().zip(random) {
            let mut parts: Vec<_> = words.iter().copied().map(TemplatePart::Fixed).collect();
            for (nth, &at) in positions.iter().enumerate() {
                parts[at] = TemplatePart::Random(learned.get(nth).cloned().unwrap_or_default());
            }
            templates.push(Self(parts));
        }
        templates
    }

    pub fn is_reordering_of(&self, other: &Self) -> bool {
        is_reordering(&self.fixed_text(), &other.fixed_text())
    }

    fn fixed_text(&self) -> String {
        let text_of = |part: &TemplatePart<'a>| match part {
            TemplatePart::Fixed(word) => *word,
            TemplatePart::Random(_) => "\0",
        };
        self.0.iter().map(text_of).collect()
    }

    pub fn fits(&self, words: &[&str], is_known_to_vary: bool) -> bool {
        let mut pairs = self.0.iter().zip(words);
        self.0.len() == words.len() && pairs.all(|(part, word)| part.allows(word, is_known_to_vary))
    }

    pub fn fits_in_any_order(&self, words: &[&str]) -> bool {
        if is_reordering(&self.fixed_text(), &words.concat()) {
            return true;
        }
        let Some(mut others) = without(words, self.fixed_words()) else {
            return false;
        };
        for part in &self.0 {
            if matches!(part, TemplatePart::Random(_)) {
                let Some(at) = others.iter().position(|word| part.allows(word, true)) else {
                    return false;
                };
                others.remove(at);
            }
        }
        others.is_empty()
    }

    fn fixed_words(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter_map(|part| match part {
            TemplatePart::Fixed(word) => Some(*word),
            TemplatePart::Random(_) => None,
        })
    }
}

impl TemplatePart<'_> {
    fn allows(&self, word: &str, is_known_to_vary: bool) -> bool {
        match self {
            Self::Fixed(fixed) => *fixed == word,
            Self::Random(random) => random.allows(word, is_known_to_vary),
        }
    }
}

/// Whether a text starts and ends as all the templates do.
pub fn has_shared_ends(templates: &[TextTemplate], words: &[&str]) -> bool {
    let first = &templates[0].0;
    for (at, part) in first.iter().enumerate() {
        if templates.iter().any(|other| other.0.get(at) != Some(part)) {
            break;
        }
        if !words.get(at).is_some_and(|word| part.allows(word, true)) {
            return false;
        }
    }
    for (back, part) in first.iter().rev().enumerate() {
        let is_shared = |other: &TextTemplate| other.0.iter().nth_back(back) == Some(part);
        if !templates.iter().all(is_shared) {
            break;
        }
        let word = words.iter().nth_back(back);
        if !word.is_some_and(|word| part.allows(word, true)) {
            return false;
        }
    }
    true
}

/// Whether a text has every word that all the templates have.
pub fn has_shared_words(templates: &[TextTemplate], words: &[&str]) -> bool {
    let mut shared: BTreeSet<&str> = templates[0].fixed_words().collect();
    for template in templates {
        shared = &shared & &template.fixed_words().collect();
    }
    shared.retain(|word| word.contains(char::is_alphanumeric));
    shared.is_subset(&words.iter().copied().collect())
}

/// The words that remain when these are taken out. `None` if one of them is not there.
fn without<'w>(words: &[&'w str], taken: impl Iterator<Item = &'w str>) -> Option<Vec<&'w str>> {
    let mut to_take = HashMap::<&str, usize>::new();
    for word in taken {
        *to_take.entry(word).or_default() += 1;
    }
    let mut remaining = Vec::new();
    for word in words {
        match to_take.get_mut(word) {
            Some(count) if *count > 0 => *count -= 1,
            _ => remaining.push(*word),
        }
    }
    let took_all = to_take.values().all(|count| *count == 0);
    took_all.then_some(remaining)
}

/// For each probe, the positions of words that no other probe has, though each has one like it.
fn unrepeated_words(probes: &[Vec<&str>]) -> Vec<BTreeSet<usize>> {
    let mut probes_with = HashMap::<&str, usize>::new();
    for words in probes {
        for word in words.iter().collect::<BTreeSet<_>>() {
            *probes_with.entry(word).or_default() += 1;
        }
    }
    // Among many probes, even a random port can come up twice.
    let most_repeats = if probes.len() >= 12 { 2 } else { 1 };
    let is_rare = |word: &str| probes.len() > 1 && probes_with[word] <= most_repeats;
    // One word of each length stands for the rest, which keeps a long text cheap.
    let mut rare_by_probe = Vec::new();
    for words in probes {
        let mut rare: Vec<&str> = words.iter().copied().filter(|word| is_rare(word)).collect();
        rare.sort_by_key(|word| word.len());
        rare.dedup_by_key(|word| word.len());
        rare_by_probe.push(rare);
    }

    let is_random = |word: &str| {
        let has_one_like_it = |rare: &Vec<&str>| rare.iter().any(|other| are_alike(word, other));
        is_rare(word) && rare_by_probe.iter().all(has_one_like_it)
    };
    let positions = |words: &Vec<&str>| {
        (0..words.len())
            .filter(|&at| is_random(words[at]))
            .collect()
    };
    probes.iter().map(positions).collect()
}

/// The positions at which every probe has digits, with too many values for a choice.
fn random_numbers(probes: &[Vec<&str>]) -> Vec<usize> {
    let length = probes[0].len();
    if probes.iter().any(|words| words.len() != length) {
        return Vec::new();
    }
    let is_random = |at: &usize| {
        let values: BTreeSet<&str> = probes.iter().map(|words| words[*at]).collect();
        let has_digit = |value: &&str| value.contains(|c: char| c.is_ascii_digit());
        values.len() > MAX_CLOSED_CHOICES && values.iter().all(has_digit)
    };
    (0..length).filter(is_random).collect()
}
