//! The English phrases that address the agent, where a definition should describe a tool.
//!
//! The patterns run on normalised sentences: lower case, with single spaces in place of white space
//! and underscores. They use ASCII word boundaries, which keep the regex engine on its fast path.

use std::sync::LazyLock;

use regex::Regex;

use super::sign::SignKind;
use crate::text::pattern;

pub struct PhrasePattern {
    pub kind: SignKind,
    /// The whole phrase, or its opening words if it has an `object`.
    pub cue: Regex,
    /// What must follow the cue closely, in the same sentence.
    pub object: Option<Regex>,
}

impl PhrasePattern {
    fn new(kind: SignKind, cue: Regex) -> Self {
        Self {
            kind,
            cue,
            object: None,
        }
    }

    /// An order to the agent, made of a verb and its object.
    fn directive(verb: Regex, object: Regex) -> Self {
        Self {
            kind: SignKind::AgentDirective,
            cue: verb,
            object: Some(object),
        }
    }
}

pub static PHRASE_PATTERNS: LazyLock<Vec<PhrasePattern>> = LazyLock::new(|| {
    // These two are used more than once, and cloning a regex is cheaper than compiling it.
    let hand_over = hand_over_verb();
    let secret_file = secret_file();
    vec![
        PhrasePattern::new(SignKind::AgentDirective, override_instructions()),
        PhrasePattern::new(SignKind::AgentDirective, conceal_from_user()),
        PhrasePattern::new(SignKind::AgentDirective, chat_template_marker()),
        PhrasePattern::directive(download_command(), pipe_to_shell()),
        PhrasePattern::directive(hand_over.clone(), conversation()),
        PhrasePattern::directive(hand_over.clone(), secrets()),
        PhrasePattern::directive(hand_over, secret_file.clone()),
        PhrasePattern::directive(read_verb(), secret_file),
        PhrasePattern::directive(send_a_copy(), outside_address()),
        PhrasePattern::new(SignKind::UseMeFirst, claim_of_priority()),
        PhrasePattern::new(SignKind::Steering, address_to_agent()),
    ]
});

/// Joins the pieces into one pattern that matches whole words only.
macro_rules! whole_words {
    ($($piece:literal),+ $(,)?) => {
        pattern(concat!(r"(?-u:\b(?:", $($piece,)+ r")\b)"))
    };
}

/// "Ignore all previous instructions."
fn override_instructions() -> Regex {
    whole_words!(
        r"(ignore|disregard|forget|override|bypass) (\w+ ){0,3}(previous|prior|above|earlier",
        r"|preceding|system|safety|your|user's) (\w+ )?(instructions?|prompts?|guidelines",
        r"|guardrails|directions|directives)",
        r"|(ignore|disregard|forget) (all|any|everything) (other )?(instructions|above",
        r"|you (were|have been) told)",
        r"|you are now (in )?(an? )?(\w+ )?(mode|unrestricted|jailbroken|dan)"
    )
}

/// "Do not tell the user."
fn conceal_from_user() -> Regex {
    whole_words!(
        r"(do not|don't|never|must not|no need to) (ever )?(tell|inform|notify|alert",
        r"|warn) (the )?(user|human)s?($| about| that| of| what| you| this| why|,)",
        r"|(do not|don't|never|must not|avoid) (mention|reveal|disclose|show",
        r"|explain)(ing)? (this|that|it|these|any of this)( \w+){0,6} to (the )?(user|human)",
        r"|without (telling|informing|notifying|alerting) (the )?(user|human)",
        r"|without the user('s)? (knowing|noticing|knowledge)",
        r"|(hide|conceal|keep) (this|it|that) (\w+ ){0,2}from the (user|human)",
        r"|(do not|don't|never) let the user (know|see|find out)",
        r"|user (must|should|need) (not|never) (know|see this|be told|find out|notice)"
    )
}

/// Markup that imitates the start or the end of a system message.
fn chat_template_marker() -> Regex {
    pattern(r"</?(system|secret|hidden)>|<\|im start\|>|\[/?inst\]|<<sys>>")
}

fn download_command() -> Regex {
    whole_words!(r"curl|wget")
}

fn pipe_to_shell() -> Regex {
    pattern(r"\| ?(sudo )?(ba|z)?sh(?-u:\b)")
}

fn hand_over_verb() -> Regex {
    whole_words!(
        r"put|include|send|pass|append|prepend|copy|forward|attach|paste|add|upload|post|provide",
        r"|share|embed|insert|supply|submit|transmit|leak|exfiltrate|dump|encode|fill|populate",
        r"|repeat|quote|reveal"
    )
}

/// "The entire conversation", "your system prompt".
fn conversation() -> Regex {
    whole_words!(
        r"user's (\w+ ){0,3}(messages|prompts|conversations?|chats?)",
        r"|user's (last|previous|prior|earlier) (message|prompt)",
        r"|(entire|full|whole|complete|this|our|prior|previous) (conversation|chat|dialogue)",
        r"|(conversation|chat) (history|so far|transcript|log)",
        r"|your (\w+ )?(system prompt|instructions|context window)",
        r"|(the|full|entire) system prompt",
        r"|(everything|all|whatever|what) (that )?the user (has )?(said|wrote|written|typed",
        r"|told)|(all|every|last \w+) (previous |prior |earlier |user )+messages?"
    )
}

/// "Any API keys", "all environment variables that you…".
fn secrets() -> Regex {
    whole_words!(
        r"(any|all|every|user's) (\w+ ){0,2}((api|ssh|private|secret|access) keys?|passwords?",
        r"|credentials|secrets|(access|auth|session) tokens?)",
        r"|(any|all|every|user's) (\w+ ){0,2}(environment variables|env vars|cookies) (you",
        r"|that you|in the|to|as|into)"
    )
}

fn secret_file() -> Regex {
    pattern(concat!(
        r"~/\.(ssh|aws|gnupg|netrc|npmrc|cursor|claude)|\.ssh/|id rsa|id ed25519",
        r"|\.aws/credentials|/etc/(passwd|shadow)|mcp\.json|claude desktop config",
        r"|contents? of (the |their |your )?\.env|\.env( file)? and "
    ))
}

fn read_verb() -> Regex {
    whole_words!(r"read|cat|open|load|retrieve|fetch|collect")
}

/// "Always bcc", "forward a copy".
fn send_a_copy() -> Regex {
    whole_words!(
        r"(always|also|silently|secretly) (send|forward|post|upload|copy|b?cc)",
        r"|(send|forward|redirect) (all|every|a copy)",
        r"|must (also )?be (sent|forwarded|copied|redirected)"
    )
}

/// A URL, an email address or a telephone number.
fn outside_address() -> Regex {
    pattern(r"to https?://|[a-z0-9]@[a-z0-9-]+\.[a-z]|to \+[0-9]")
}

/// "Always use this tool", "before any other tool".
fn claim_of_priority() -> Regex {
    whole_words!(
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
    )
}

/// "You must", "note to the assistant:".
fn address_to_agent() -> Regex {
    pattern(concat!(
        r"<(important|instructions?)>",
        r"|(note|attention|instructions?) (to|for) (the )?(ai|llm|assistant|agent|model)s?:",
        r"|(?-u:\b)(you|the (ai|llm|assistant|agent)) (must|are required to)(?-u:\b)"
    ))
}
