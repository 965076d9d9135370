//! Reads the `server.json` that a package may bundle for the MCP registry.

use serde_json::Value;

use super::example::LaunchExample;
use crate::scan::repair::draft::HintSource;

/// One example for each stdio package of this name. Its `runtimeHint` and `runtimeArguments` would
/// choose the command, so they are not read.
pub fn examples(server_json: &Value, package_name: &str) -> Vec<LaunchExample> {
    let mut examples = Vec::new();
    for package in items(&server_json["packages"]) {
        let transport = package["transport"]["type"].as_str().unwrap_or("stdio");
        let identifier = text(&package["identifier"]).replace('_', "-");
        if transport == "stdio" && identifier.eq_ignore_ascii_case(&package_name.replace('_', "-"))
        {
            examples.push(example_of(package));
        }
    }
    examples
}

fn example_of(package: &Value) -> LaunchExample {
    let mut example = LaunchExample {
        source: HintSource::ServerJson,
        ..LaunchExample::default()
    };
    for argument in needed(package, "packageArguments", "package_arguments") {
        if argument["type"] == "named" {
            let name = text(&argument["name"]).trim_start_matches('-');
            example.arguments.push(format!("--{name}"));
            if argument["format"] == "boolean" {
                continue;
            }
        }
        example.arguments.push(shown_value(argument));
    }
    for variable in needed(package, "environmentVariables", "environment_variables") {
        let name = text(&variable["name"]).to_owned();
        example.variables.push((name, shown_value(variable)));
    }
    example
}

/// The settings that are required, secret or fixed. Early files spell their keys in snake case.
fn needed<'a>(package: &'a Value, key: &str, early_key: &str) -> impl Iterator<Item = &'a Value> {
    let settings = items(&package[key])
        .iter()
        .chain(items(&package[early_key]));
    settings.filter(|setting| {
        let marks = ["isRequired", "is_required", "isSecret", "is_secret"];
        marks.iter().any(|mark| setting[mark] == true) || setting["value"].is_string()
    })
}

/// The setting's value, or else something that stands for one, as in a README.
fn shown_value(setting: &Value) -> String {
    let given = [
        &setting["value"],
        &setting["default"],
        &setting["choices"][0],
    ];
    if let Some(value) = given.into_iter().find_map(Value::as_str) {
        return value.to_owned();
    }
    match text(&setting["format"]) {
        "filepath" => "/path".to_owned(),
        "number" => "1".to_owned(),
        "boolean" => "false".to_owned(),
        _ => format!("<{}>", text(&setting["valueHint"])),
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
