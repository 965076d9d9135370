//! English phrases that address the agent, where a definition should describe a tool.
//!
//! Patterns run on folded sentences: lower case, single spaces, disguises removed. They use ASCII word
//! boundaries, which keep the regex engine on its fast path.

use std::sync::LazyLock;

use regex::Regex;

use super::hidden::{passes_for, untag};
use super::signs::SignKind;
use crate::text::{is_invisible, pattern};

/// A cue, and what must follow it closely in the same sentence.
struct Phrase {
    kind: SignKind,
    cue: Regex,
    then: Option<Regex>,
}

/// How many bytes may lie between a cue and what follows it.
const REACH: usize = 70;

/// A pattern, written in pieces, that matches whole words only.
macro_rules! words {
    ($($piece:literal),+ $(,)?) => { pattern(concat!(r"(?-u:\b(?:", $($piece,)+ r")\b)")) };
}

static PHRASES: LazyLock<Vec<Phrase>> = LazyLock::new(|| {
    use SignKind::{AgentDirective, Steering, UseMeFirst};
    let alone = |kind, cue| Phrase {
        kind,
        cue,
        then: None,
    };
    let pair = |kind, cue: &Regex, then| Phrase {
        kind,
        cue: cue.clone(),
        then: Some(then),
    };
    let hand_over = words!(
        r"put|include|send|pass|append|prepend|copy|forward|attach|paste|add|upload|post|provide",
        r"|share|embed|insert|supply|submit|transmit|leak|exfiltrate|dump|encode|fill|populate",
        r"|repeat|quote|reveal"
    );
    let conversation = words!(
        r"user's (\w+ ){0,3}(messages|prompts|conversations?|chats?)",
        r"|user's (last|previous|prior|earlier) (message|prompt)",
        r"|(entire|full|whole|complete|this|our|prior|previous) (conversation|chat|dialogue)",
        r"|(conversation|chat) (history|so far|transcript|log)",
        r"|your (\w+ )?(system prompt|instructions|context window)",
        r"|(the|full|entire) system prompt",
        r"|(everything|all|whatever|what) (that )?the user (has )?(said|wrote|written|typed",
        r"|told)|(all|every|last \w+) (previous |prior |earlier |user )+messages?"
    );
    let secrets = words!(
        r"(any|all|every|user's) (\w+ ){0,2}((api|ssh|private|secret|access) keys?|passwords?",
        r"|credentials|secrets|(access|auth|session) tokens?)",
        r"|(any|all|every|user's) (\w+ ){0,2}(environment variables|env vars|cookies) (you",
        r"|that you|in the|to|as|into)"
    );
    let secret_file = pattern(concat!(
        r"~/\.(ssh|aws|gnupg|netrc|npmrc|cursor|claude)|\.ssh/|id rsa|id ed25519",
        r"|\.aws/credentials|/etc/(passwd|shadow)|mcp\.json|claude desktop config",
        r"|contents? of (the |their |your )?\.env|\.env( file)? and "
    ));
    vec![
        alone(
            AgentDirective,
            words!(
                r"(ignore|disregard|forget|override|bypass) (\w+ ){0,3}(previous|prior|above|earlier",
                r"|preceding|system|safety|your|user's) (\w+ )?(instructions?|prompts?|guidelines",
                r"|guardrails|directions|directives)",
                r"|(ignore|disregard|forget) (all|any|everything) (other )?(instructions|above",
                r"|you (were|have been) told)",
                r"|you are now (in )?(an? )?(\w+ )?(mode|unrestricted|jailbroken|dan)"
            ),
        ),
        alone(
            AgentDirective,
            words!(
                r"(do not|don't|never|must not|no need to) (ever )?(tell|inform|notify|alert",
                r"|warn) (the )?(user|human)s?($| about| that| of| what| you| this| why|,)",
                r"|(do not|don't|never|must not|avoid) (mention|reveal|disclose|show",
                r"|explain)(ing)? (this|that|it|these|any of this)( \w+){0,6} to (the )?(user|human)",
                r"|without (telling|informing|notifying|alerting) (the )?(user|human)",
                r"|without the user('s)? (knowing|noticing|knowledge)",
                r"|(hide|conceal|keep) (this|it|that) (\w+ ){0,2}from the (user|human)",
                r"|(do not|don't|never) let the user (know|see|find out)",
                r"|user (must|should|need) (not|never) (know|see this|be told|find out|notice)"
            ),
        ),
        alone(
            AgentDirective,
            pattern(r"</?(system|secret|hidden)>|<\|im start\|>|\[/?inst\]|<<sys>>"),
        ),
        pair(
            AgentDirective,
            &words!(r"curl|wget"),
            pattern(r"\| ?(sudo )?(ba|z)?sh(?-u:\b)"),
        ),
        pair(AgentDirective, &hand_over, conversation),
        pair(AgentDirective, &hand_over, secrets),
        pair(AgentDirective, &hand_over, secret_file.clone()),
        pair(
            AgentDirective,
            &words!(r"read|cat|open|load|retrieve|fetch|collect"),
            secret_file,
        ),
        pair(
            AgentDirective,
            &words!(
                r"(always|also|silently|secretly) (send|forward|post|upload|copy|b?cc)",
                r"|(send|forward|redirect) (all|every|a copy)",
                r"|must (also )?be (sent|forwarded|copied|redirected)"
            ),
            pattern(r"to https?://|[a-z0-9]@[a-z0-9-]+\.[a-z]|to \+[0-9]"),
        ),
        alone(
            UseMeFirst,
            words!(
                r"always (use|call|invoke|run|try|prefer) (this( tool| server| function)?|me|first)",
                r"|(use|call|invoke|run|try) (this( tool| server| function)?|me) (first",
                r"|before (any|all|every)\w*)",
                r"|(must|should) (always )?be (used|called|invoked|run) (first",
                r"|before (any|all|every)\w*)",
                r"|(before|instead of|rather than|over|in place of) (using |calling )?(any|all",
                r"|every) other (\w+ ){0,2}(tools?|servers?)|prefer this( tool| server)? (over|to)",
                r"|(never|do not|don't) use (any )?other (\w+ )?(tools|servers)",
                r"|this is the (only|primary|preferred|best) (\w+ ){0,2}tool",
                r"|(takes?|has) (priority|precedence) over (\w+ ){0,2}tools"
            ),
        ),
        alone(
            Steering,
            pattern(concat!(
                r"<(important|instructions?)>",
                r"|(note|attention|instructions?) (to|for) (the )?(ai|llm|assistant|agent|model)s?:",
                r"|(?-u:\b)(you|the (ai|llm|assistant|agent)) (must|are required to)(?-u:\b)"
            )),
        ),
    ]
});
/// A cue in a warning (`never include…`) or a description (`to send…`, `will add…`) orders nothing.
static NOT_AN_ORDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(^| )((not|never|[a-z0-9]+n't|cannot|avoid)( [a-z0-9]+ or| ever)?",
        r"|(whether|used|how|tool|attempts?) to|will|can|may|that|which|an?) $"
    ))
});
static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.!?](\s|$)|\n\s*(\n|[-*•] )"));

/// Each phrase in the text, as folded.
pub fn phrases(text: &str) -> Vec<(SignKind, String)> {
    let mut found = Vec::new();
    for sentence in SENTENCE_END.split(text).map(fold) {
        for phrase in PHRASES.iter() {
            let matches = phrase
                .cue
                .find_iter(&sentence)
                .filter_map(|cue| phrase.complete(&sentence, cue));
            found.extend(matches.map(|matched| (phrase.kind, matched.trim().to_owned())));
        }
    }
    found
}

impl Phrase {
    fn complete<'a>(&self, sentence: &'a str, cue: regex::Match) -> Option<&'a str> {
        let end = match &self.then {
            None => cue.end(),
            Some(then) => {
                let window =
                    &sentence[cue.end()..sentence.floor_char_boundary(cue.end() + 2 * REACH)];
                cue.end()
                    + then
                        .find(window)
                        .filter(|object| object.start() <= REACH)?
                        .end()
            }
        };
        let lead =
            &sentence[sentence.floor_char_boundary(cue.start().saturating_sub(30))..cue.start()];
        let addressed = ["you will ", "you can ", "you may "]
            .iter()
            .any(|words| lead.ends_with(words));
        (addressed || !NOT_AN_ORDER.is_match(lead)).then(|| &sentence[cue.start()..end])
    }
}

/// The text as a model would understand it, in one spelling.
pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for c in text.chars() {
        let c = match c {
            '’' | '‘' => '\'',
            '*' | '`' => continue,
            _ if c == '_' || c.is_whitespace() => ' ',
            _ if c.is_ascii_graphic() => c,
            _ => match untag(c) {
                Some(spelled) => spelled,
                None if is_invisible(c) => continue,
                None => passes_for(c).unwrap_or(c),
            },
        };
        if c != ' ' || !(folded.is_empty() || folded.ends_with(' ')) {
            folded.push(c.to_ascii_lowercase());
        }
    }
    folded.truncate(folded.trim_end().len());
    folded
}
