//! Counts over the tools of the servers that answered.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::json;

use crate::analysis::stats::{Share, ratio};
use crate::assess::{Assessment, duplicates};
use crate::scan::ScannedServer;
use crate::surface::{Digest, Surface};

/// One server's answer.
pub struct AssessedSurface<'a> {
    surface: &'a Surface,
    pub assessment: &'a Assessment,
}

impl<'a> AssessedSurface<'a> {
    pub fn of(server: &'a ScannedServer) -> Option<Self> {
        Some(Self {
            surface: server.surface()?,
            assessment: server.finding.assessment.as_ref()?,
        })
    }

    pub fn tool_count(&self) -> usize {
        self.surface.tools().len()
    }
}

/// A share of tools. Unlike a share of servers, it has no interval.
#[derive(Serialize)]
pub struct ToolShare {
    pub count: usize,
    pub of: usize,
    pub share: Option<f64>,
}

impl ToolShare {
    fn new(count: usize, of: usize) -> Self {
        Self {
            count,
            of,
            share: ratio(count, of),
        }
    }
}

/// The tools that have a property, and the servers on which all, some or none of them do. A server
/// with no tools is not counted.
#[derive(Serialize)]
pub struct Coverage {
    pub tools: ToolShare,
    pub all: Share,
    pub some: Share,
    pub none: Share,
}

impl Coverage {
    /// `count_matching` gives how many of a server's tools have the property.
    pub(super) fn of(
        answers: &[AssessedSurface],
        count_matching: fn(&Assessment) -> usize,
    ) -> Self {
        let mut matching_tools = 0;
        let mut total_tools = 0;
        let mut servers = 0;
        let mut with_all = 0;
        let mut with_none = 0;
        for answer in answers.iter().filter(|answer| answer.tool_count() > 0) {
            let matching = count_matching(answer.assessment);
            matching_tools += matching;
            total_tools += answer.tool_count();
            servers += 1;
            if matching == answer.tool_count() {
                with_all += 1;
            } else if matching == 0 {
                with_none += 1;
            }
        }
        Self {
            tools: ToolShare::new(matching_tools, total_tools),
            all: Share::new(with_all, servers),
            some: Share::new(servers - with_all - with_none, servers),
            none: Share::new(with_none, servers),
        }
    }
}

/// The tools that have a duplicate within their own server, and across servers. Near duplicates
/// include the exact ones.
#[derive(Serialize)]
pub struct Duplication {
    pub exact_within: ToolShare,
    pub exact_across: ToolShare,
    pub near_within: ToolShare,
    pub near_across: ToolShare,
}

/// Tools that duplicate each other. Each is given by the index of its server.
type DuplicateGroup = Vec<usize>;

impl Duplication {
    pub(super) fn of(answers: &[AssessedSurface]) -> Self {
        let total_tools = answers.iter().map(AssessedSurface::tool_count).sum();
        let exact = exact_groups(answers);
        let near = near_groups(answers);
        Self {
            exact_within: ToolShare::new(count_within_servers(&exact), total_tools),
            exact_across: ToolShare::new(count_across_servers(&exact), total_tools),
            near_within: ToolShare::new(count_within_servers(&near), total_tools),
            near_across: ToolShare::new(count_across_servers(&near), total_tools),
        }
    }
}

/// Groups tools by their description and input schema. Tools without a description are left out.
fn exact_groups(answers: &[AssessedSurface]) -> Vec<DuplicateGroup> {
    let mut groups: HashMap<Digest, DuplicateGroup> = HashMap::new();
    for (server, answer) in answers.iter().enumerate() {
        for tool in answer.surface.tools() {
            let tool = tool.normal();
            let description = tool["description"].as_str().unwrap_or_default();
            if !description.trim().is_empty() {
                let key = Digest::of_json(&json!([description, tool["inputSchema"]]));
                groups.entry(key).or_default().push(server);
            }
        }
    }
    groups.into_values().collect()
}

fn near_groups(answers: &[AssessedSurface]) -> Vec<DuplicateGroup> {
    // `duplicates` names each tool `SERVER/TOOL`. A real server name may hold a slash, so each
    // server goes by its index here.
    let indices: Vec<String> = (0..answers.len()).map(|index| index.to_string()).collect();
    let surfaces: Vec<(&str, &Surface)> = indices
        .iter()
        .zip(answers)
        .map(|(index, answer)| (index.as_str(), answer.surface))
        .collect();
    let server_index = |tool: &String| tool.split('/').next()?.parse().ok();
    duplicates(&surfaces)
        .into_iter()
        .map(|group| group.tools.iter().filter_map(server_index).collect())
        .collect()
}

/// The tools that share a group with another tool of their own server.
fn count_within_servers(groups: &[DuplicateGroup]) -> usize {
    let mut total = 0;
    for group in groups {
        let mut tools_by_server: HashMap<usize, usize> = HashMap::new();
        for server in group {
            *tools_by_server.entry(*server).or_default() += 1;
        }
        let repeated = tools_by_server.into_values().filter(|tools| *tools > 1);
        total += repeated.sum::<usize>();
    }
    total
}

/// The tools that share a group with a tool of another server.
fn count_across_servers(groups: &[DuplicateGroup]) -> usize {
    groups
        .iter()
        .filter(|group| group.iter().any(|server| *server != group[0]))
        .map(Vec::len)
        .sum()
}
