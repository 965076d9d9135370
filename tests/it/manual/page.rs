//! The repository's Markdown files, and the blocks in them.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub struct Page {
    pub path: PathBuf,
    pub text: String,
}

/// Where a shell starts.
#[derive(Clone, Copy, PartialEq)]
pub enum Workspace {
    EmptyFolder,
    Dataset,
}

/// One thing that the reader of a page does.
pub enum Step {
    Save { name: String, text: String },
    Run(Example),
}

/// A command, with the output that the page shows for it.
#[derive(Clone)]
pub struct Example {
    /// The index of the command's line in the page.
    pub line: usize,
    pub command: String,
    pub shown: Vec<String>,
}

/// A fenced code block.
struct Block<'a> {
    /// The words after the opening fence.
    info: Vec<&'a str>,
    /// The index of the first line inside the fences.
    start: usize,
    lines: Vec<&'a str>,
}

impl Step {
    pub fn example(&self) -> Option<&Example> {
        match self {
            Self::Run(example) => Some(example),
            Self::Save { .. } => None,
        }
    }
}

impl Page {
    pub fn read(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            text: std::fs::read_to_string(path).unwrap(),
        }
    }

    pub fn all() -> Vec<Self> {
        WalkDir::new(repository())
            .min_depth(1)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_source)
            .map(|entry| entry.unwrap().into_path())
            .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
            .map(|path| Self::read(&path))
            .collect()
    }

    /// `FILE:LINE`, for the line with this index.
    pub fn location(&self, line: usize) -> String {
        let path = self.path.strip_prefix(repository()).unwrap_or(&self.path);
        format!("{}:{}", path.display(), line + 1)
    }

    /// The page's lines, with those inside code blocks made empty.
    pub fn prose(&self) -> Vec<&str> {
        let mut lines: Vec<&str> = self.text.lines().collect();
        for block in self.blocks() {
            lines[block.start..block.start + block.lines.len()].fill("");
        }
        lines
    }

    /// What the page asks its reader to do in this workspace, in order.
    pub fn steps(&self, workspace: Workspace) -> Vec<Step> {
        let mut steps = Vec::new();
        for block in self.blocks() {
            if let Some(name) = block.file_name() {
                if workspace == Workspace::EmptyFolder {
                    steps.push(Step::Save {
                        name: name.to_owned(),
                        text: block.lines.join("\n") + "\n",
                    });
                }
            } else if self.workspace_of(&block) == Some(workspace) {
                steps.extend(self.examples(&block).into_iter().map(Step::Run));
            }
        }
        steps
    }

    fn blocks(&self) -> Vec<Block<'_>> {
        let mut blocks = Vec::new();
        let mut open: Option<Block> = None;
        for (index, line) in self.text.lines().enumerate() {
            match (line.strip_prefix("```"), &mut open) {
                (Some(info), None) => {
                    open = Some(Block {
                        info: info.split_whitespace().collect(),
                        start: index + 1,
                        lines: Vec::new(),
                    });
                }
                (Some(_), Some(_)) => blocks.extend(open.take()),
                (None, Some(block)) => block.lines.push(line),
                (None, None) => {}
            }
        }
        if let Some(block) = open {
            panic!("{}: this block is not closed", self.location(block.start));
        }
        blocks
    }

    fn workspace_of(&self, block: &Block) -> Option<Workspace> {
        match block.info[..] {
            ["console"] => Some(Workspace::EmptyFolder),
            ["console", "dataset"] => Some(Workspace::Dataset),
            ["console", ..] => panic!(
                "{}: open this block with `console` or `console dataset`",
                self.location(block.start)
            ),
            _ => None,
        }
    }

    fn examples(&self, block: &Block) -> Vec<Example> {
        let mut examples: Vec<Example> = Vec::new();
        for (offset, text) in block.lines.iter().enumerate() {
            let line = block.start + offset;
            if let Some(command) = text.strip_prefix("$ ") {
                examples.push(Example {
                    line,
                    command: command.to_owned(),
                    shown: Vec::new(),
                });
            } else if let Some(example) = examples.last_mut() {
                example.shown.push((*text).to_owned());
            } else {
                panic!("{}: start this block with `$ `", self.location(line));
            }
        }
        examples
    }
}

impl Block<'_> {
    fn file_name(&self) -> Option<&str> {
        self.info.iter().find_map(|word| word.strip_prefix("file="))
    }
}

/// Hidden folders and build output hold other people's Markdown.
fn is_source(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    !name.starts_with('.') && name != "target" && name != "node_modules"
}
