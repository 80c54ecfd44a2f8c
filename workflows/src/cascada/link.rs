//! Loads every file that a workflow includes, imports or extends.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use super::parse::parse;
use super::tree::{Language, Link, Tree, definitions};
use crate::Options;
use crate::sources::{File, Sources};

const MAX_FILES: usize = 1000;

pub(super) struct Module {
    pub file: Rc<File>,
    pub language: Language,
    pub tree: Tree,
    /// For each of the tree's links, the module that it names, unless that is missing.
    pub targets: Vec<Option<usize>>,
}

impl Module {
    fn new(sources: &mut Sources, file: Rc<File>, language: Language) -> Self {
        Self { tree: parse(sources, &file, language), file, language, targets: Vec::new() }
    }

    pub fn links(&self) -> impl Iterator<Item = (&Link, usize)> {
        self.tree.links.iter().zip(&self.targets).filter_map(|(link, target)| Some((link, (*target)?)))
    }

    /// The names that another file can import.
    pub fn exports(&self) -> Vec<&str> {
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        definitions(&self.tree.body, self.language, &mut found);
        let names = found.into_iter().map(|(name, _)| name.text.as_str());
        names.filter(|name| !name.starts_with('_') && seen.insert(*name)).collect()
    }
}

/// The first module is `main`.
pub(super) fn load(sources: &mut Sources, main: &Rc<File>, language: Language) -> Vec<Module> {
    let mut modules = vec![Module::new(sources, main.clone(), language)];
    let (mut known, mut next) = (HashMap::from([((main.index, language), 0)]), 0);
    while let Some(module) = modules.get(next) {
        let inherited = module.language;
        let files: Vec<_> = module.tree.links.iter().map(|link| find(sources, main, &module.file, link)).collect();
        for file in files {
            let target = file.map(|file| {
                // A file with another extension is in the language of the file that names it.
                let language = Language::of(&file.path).unwrap_or(inherited);
                *known.entry((file.index, language)).or_insert_with(|| {
                    modules.push(Module::new(sources, file, language));
                    modules.len() - 1
                })
            });
            modules[next].targets.push(target);
        }
        next += 1;
    }
    if sources.sound().is_some() {
        check_imports(sources, &modules);
        check_cycles(sources, &modules);
    }
    modules
}

/// What a name means in the file `from`.
pub(super) fn path_of(options: &Options, name: &str, main: &File, from: &File) -> PathBuf {
    let root = options.cascada.folder.as_deref().unwrap_or(main.folder());
    if name.starts_with("./") || name.starts_with("../") { from.folder() } else { root }.join(name)
}

fn find(sources: &mut Sources, main: &File, from: &File, link: &Link) -> Option<Rc<File>> {
    let path = path_of(sources.options, &link.name.text, main, from);
    if link.ignore_missing && !sources.options.loader.exists(&path) {
        return None;
    }
    let file = sources.read(&path).map_err(|message| sources.error(link.name.at, message)).ok()?;
    if file.index >= MAX_FILES {
        return sources.refuse(link.name.at, format!("The workflow has more than {MAX_FILES} files"));
    }
    Some(file)
}

fn check_imports(sources: &mut Sources, modules: &[Module]) {
    let exports: Vec<HashSet<_>> = modules.iter().map(|module| module.exports().into_iter().collect()).collect();
    for (link, target) in modules.iter().flat_map(Module::links) {
        for name in link.wanted.iter().filter(|name| !exports[target].contains(name.text.as_str())) {
            sources.error(name.at, format!("{:?} does not define `{}`", link.name.text, name.text));
        }
    }
}

/// A file may name itself under a condition, as one that prints a tree does, but not always.
fn check_cycles(sources: &mut Sources, modules: &[Module]) {
    let certain = |index: usize| modules[index].links().filter(|(link, _)| link.is_certain);
    let mut seen = HashSet::new();
    for start in 0..modules.len() {
        let mut path = Vec::from_iter(seen.insert(start).then(|| (start, certain(start))));
        while let Some((_, links)) = path.last_mut() {
            match links.next() {
                None => _ = path.pop(),
                Some((_, target)) if seen.insert(target) => path.push((target, certain(target))),
                Some((link, target)) if path.iter().any(|(open, _)| *open == target) => {
                    let message = format!("This `{}` never ends: {:?} leads back here", link.tag, link.name.text);
                    sources.error(link.name.at, message);
                }
                Some(_) => {}
            }
        }
    }
}
