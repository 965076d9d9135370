//! Changes that come from the package: its SDK, its executables, its examples and its variables.

use crate::probe::TooNewSdk;
use crate::scan::repair::complaints::{ServerOutput, variables_in};
use crate::scan::repair::draft::{Draft, HintSource};
use crate::scan::repair::hints::{LaunchExample, PackageHints};
use crate::scan::repair::values::{
    first_value, is_plain_word, names_a_connection, value_like, words_of,
};
use crate::watchlist::credentials::{is_example, names_a_secret};

const MAX_EXECUTABLES: usize = 3;
const MAX_EXAMPLE_DRAFTS: usize = 4;

pub fn older_sdk(draft: &Draft, output: &ServerOutput, _: &PackageHints) -> Vec<Draft> {
    let mut next = draft.next(HintSource::Output);
    if let Some(dependencies) = output.dependencies
        && let Some(sdk) = TooNewSdk::find(output.text, dependencies)
    {
        next.limit_sdk(&sdk);
    }
    vec![next]
}

/// For a package that has no default executable.
pub fn executables(draft: &Draft, _: &ServerOutput, hints: &PackageHints) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for name in &hints.executables {
        let mut next = draft.next(HintSource::Executables);
        next.set_executable(name);
        drafts.push(next);
    }
    for module in &hints.runnable_modules {
        let mut next = draft.next(HintSource::Executables);
        next.set_python_module(module);
        drafts.push(next);
    }
    drafts.truncate(MAX_EXECUTABLES);
    drafts
}

/// The default executable may be a command-line tool, with the server beside it.
pub fn server_executables(draft: &Draft, _: &ServerOutput, hints: &PackageHints) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for name in &hints.executables {
        let is_default = hints.default_executable.as_ref() == Some(name);
        if !is_default && (name.contains("mcp") || name.contains("stdio")) {
            let mut next = draft.next(HintSource::Executables);
            next.set_executable(name);
            drafts.push(next);
        }
    }
    drafts.truncate(MAX_EXECUTABLES);
    drafts
}

/// An example's other variables may narrow the list of tools, so each example is first tried with
/// only those that say where to connect, and as whom.
pub fn examples(draft: &Draft, _: &ServerOutput, hints: &PackageHints) -> Vec<Draft> {
    let mut drafts: Vec<Draft> = Vec::new();
    for example in &hints.examples {
        let mut essential = draft.next(example.source);
        if let Some(name) = &example.executable
            && hints.default_executable.as_ref() != Some(name)
        {
            essential.set_executable(name);
        }
        add_example_arguments(&mut essential, example);
        for (name, value) in &example.variables {
            if names_a_connection(name) {
                essential.set_variable(name, value_like(name, value));
            }
        }
        let mut whole = essential.clone();
        for (name, value) in &example.variables {
            whole.set_variable(name, value_like(name, value));
        }
        for next in [essential, whole] {
            let is_repeat = drafts.iter().any(|other| other.supplied == next.supplied);
            if !next.supplied.is_empty() && !is_repeat {
                drafts.push(next);
            }
        }
    }
    drafts.truncate(MAX_EXAMPLE_DRAFTS);
    drafts
}

fn add_example_arguments(draft: &mut Draft, example: &LaunchExample) {
    let had_positional_value = draft.has_positional_value();
    let mut words = example.arguments.iter().peekable();
    while let Some(word) = words.next_if(|word| is_subcommand(word)) {
        draft.add_subcommand(word);
    }
    while let Some(word) = words.next() {
        if !word.starts_with('-') {
            if !had_positional_value {
                draft.add_positional("an argument", value_like(word, word));
            }
        } else if let Some((flag, value)) = word.split_once('=') {
            draft.add_flag(flag, Some(value_like(flag, value)));
        } else {
            let value = words.next_if(|next| !next.starts_with('-'));
            draft.add_flag(word, value.map(|value| value_like(word, value)));
        }
    }
}

fn is_subcommand(word: &str) -> bool {
    is_plain_word(word) && word.starts_with(char::is_lowercase) && !is_example(word)
}

/// For a server that does not say what it lacks. It gets the secrets that its usage text, its README
/// or its code mention, and then also the addresses and accounts.
pub fn mentioned_variables(
    draft: &Draft,
    output: &ServerOutput,
    hints: &PackageHints,
) -> Vec<Draft> {
    let in_output: Vec<String> = variables_in(output.text).map(str::to_owned).collect();
    let mut drafts = Vec::new();
    for (names, source) in [
        (&in_output, HintSource::Output),
        (&hints.readme_variables, HintSource::Readme),
        (&hints.code_variables, HintSource::Code),
    ] {
        let names = likeliest_variables(names, output, hints);
        let mut secrets = draft.next(source);
        for name in names.iter().filter(|name| names_a_secret(name)) {
            secrets.set_variable(name, first_value(name, ""));
        }
        let mut all = secrets.clone();
        for name in names {
            all.set_variable(name, first_value(name, ""));
        }
        drafts.extend([secrets, all]);
    }
    drafts
}

/// Bundled code also reads its libraries' variables. So where some names start with a word of the
/// package's name or of a complaint, only those count.
fn likeliest_variables<'a>(
    names: &'a [String],
    output: &ServerOutput,
    hints: &PackageHints,
) -> Vec<&'a str> {
    let mut own_words = words_of(&hints.package_name);
    own_words.extend(words_of(&output.complaints.join(" ")));
    own_words.retain(|word| word != "mcp" && word != "server");

    let names = names.iter().map(String::as_str);
    let candidates: Vec<&str> = names.filter(|name| names_a_connection(name)).collect();
    let mut own = candidates.clone();
    own.retain(|name| {
        let words = words_of(name.trim_start_matches("MCP_"));
        words.first().is_some_and(|first| own_words.contains(first))
    });
    if own.is_empty() { candidates } else { own }
}
