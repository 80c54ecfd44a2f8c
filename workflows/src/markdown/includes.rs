//! The prompt files that `include` names. Each becomes one function, however often it is used.

use std::path::Path;
use std::rc::Rc;

use super::emit::{Scope, Writer};
use super::tree::Node;
use super::{frontmatter, scan};
use crate::loader::tidy;
use crate::script::{Code, quote};
use crate::sources::{At, File, too_deep};
use crate::{Format, MAX_DEPTH};

#[derive(Default)]
pub(super) struct Includes {
    /// The blocks of each file that has been read, by the name that `include` was given.
    rendered: indexmap::IndexMap<String, (At, Vec<Code>)>,
    /// The files that are being read.
    open: Vec<usize>,
}

impl Writer<'_, '_> {
    pub(super) fn include(&mut self, at: At, name: &str) -> Option<()> {
        if self.includes.rendered.contains_key(name) {
            return Some(());
        }
        let file = self.find(at, name)?;
        if self.includes.open.contains(&file.index) {
            return self.sources.refuse(at, format!("The include of {name:?} is circular: it leads back here"));
        } else if self.includes.open.len() == MAX_DEPTH {
            return self.sources.refuse(at, too_deep("Included files are"));
        }
        self.includes.open.push(file.index);
        let start = frontmatter::find(&file.text).map_or(0, |(_, body)| body);
        let nodes = scan::document(self.sources, &file, start, false).unwrap_or_default();
        let blocks = nodes.iter().filter_map(|node| if let Node::Block(block) = node { Some(block) } else { None });
        let blocks = blocks.map(|block| self.block(block, &Scope::of_include())).collect();
        self.includes.open.pop();
        self.includes.rendered.insert(name.into(), (file.at(start), blocks));
        Some(())
    }

    fn find(&mut self, at: At, name: &str) -> Option<Rc<File>> {
        let beside = self.file.folder();
        let folders = [beside.join("prompts"), beside.join("../prompts"), "prompts".into()];
        let folders: indexmap::IndexSet<_> = folders.iter().map(|folder| tidy(folder)).collect();
        let with_extension = format!("{name}.mdx");
        let names = if Format::of(name) == Some(Format::Markdown) { &[name][..] } else { &[&with_extension, name] };
        let mut paths = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        if let Some(path) = paths.find(|path| self.sources.options.loader.exists(path)) {
            return self.sources.read(&path).map_err(|problem| self.sources.error(at, problem)).ok();
        }
        let folders: Vec<_> = folders.iter().map(|folder| Path::display(folder).to_string()).collect();
        self.sources
            .refuse(at, format!("There is no prompt file {:?} to include, in {}", names[0], folders.join(" or ")))
    }

    /// Writes the table in which `include` looks.
    pub(super) fn write_includes(&mut self) {
        if self.includes.rendered.is_empty() {
            return;
        }
        self.script.open(At::default(), "const $$prompts = new Map([");
        for (name, (at, blocks)) in std::mem::take(&mut self.includes.rendered) {
            self.script.open(at, format!("[{}, () => [", quote(&name)));
            self.write_blocks(at, &blocks);
            self.script.close("]],");
        }
        self.script.close("]);");
    }
}
