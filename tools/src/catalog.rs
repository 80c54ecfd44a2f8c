//! The declarations of a run's tools, and the names by which scripts reach them.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Declarations, Signature, ToolSpec};

/// A list of declarations, which the prompt, the checker and the engine share. Clones are cheap.
#[derive(Clone, Debug, Default)]
pub struct Catalog(Arc<Inner>);

#[derive(Debug, Default)]
struct Inner {
    tools: Vec<(Arc<ToolSpec>, OnceLock<Signature>)>,
    root: OnceLock<Lookup>,
}

/// A place in the tree of names: a tool, a namespace, or rarely both.
#[derive(Debug, Default)]
pub struct Lookup {
    tool: Option<usize>,
    members: IndexMap<String, Lookup>,
    aliases: HashMap<String, usize>,
}

/// A name with `_` for each character that cannot stand in an identifier there.
pub fn alias(name: &str) -> String {
    let fits = |at, c| match c {
        '$' | '_' => true,
        _ if at == 0 => unicode_id_start::is_id_start(c),
        _ => unicode_id_start::is_id_continue(c),
    };
    name.char_indices().map(|(at, c)| if fits(at, c) { c } else { '_' }).collect()
}

impl Lookup {
    /// The index of the tool here.
    pub fn tool(&self) -> Option<usize> {
        self.tool
    }

    /// The member with this exact name or, failing that, this alias.
    pub fn get(&self, name: &str) -> Option<&Lookup> {
        self.members.get(name).or_else(|| Some(self.members.get_index(*self.aliases.get(name)?)?.1))
    }

    /// Each member under its best spelling: its alias if that reaches it, else its exact name.
    pub fn members(&self) -> impl Iterator<Item = (String, &Lookup)> {
        self.members.iter().map(|(name, member)| {
            let alias = alias(name);
            let works = self.get(&alias).is_some_and(|found| std::ptr::eq(found, member));
            (if works { alias } else { name.clone() }, member)
        })
    }

    fn member(&mut self, name: &String) -> &mut Lookup {
        if !self.members.contains_key(name) {
            self.aliases.entry(alias(name)).or_insert(self.members.len());
        }
        self.members.entry(name.clone()).or_default()
    }
}

impl Catalog {
    /// Lists these declarations. A tool's place in the list is its index.
    pub fn new(tools: impl IntoIterator<Item = impl Into<Arc<ToolSpec>>>) -> Self {
        let tools = tools.into_iter().map(|spec| (spec.into(), OnceLock::new())).collect();
        Self(Arc::new(Inner { tools, root: OnceLock::new() }))
    }

    /// Every declaration, hidden ones too.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &ToolSpec> {
        self.0.tools.iter().map(|(spec, _)| &**spec)
    }

    /// How many tools there are.
    pub fn len(&self) -> usize {
        self.0.tools.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.tools.is_empty()
    }

    /// The declaration at this index.
    pub fn get(&self, index: usize) -> Option<&ToolSpec> {
        self.0.tools.get(index).map(|(spec, _)| &**spec)
    }

    /// The types of the tool at this index, read once.
    pub fn signature(&self, index: usize) -> Option<&Signature> {
        self.0.tools.get(index).map(|(spec, signature)| signature.get_or_init(|| spec.signature()))
    }

    /// The top-level names.
    pub fn root(&self) -> &Lookup {
        self.0.root.get_or_init(|| {
            let mut root = Lookup::default();
            for (index, spec) in self.iter().enumerate() {
                spec.path.iter().fold(&mut root, Lookup::member).tool = Some(index);
            }
            root
        })
    }

    /// The index of the tool that a script reaches by these names or aliases.
    pub fn find(&self, path: &[impl AsRef<str>]) -> Option<usize> {
        path.iter().try_fold(self.root(), |place, name| place.get(name.as_ref()))?.tool
    }

    /// Every declaration, then the own tools of components, each with the index here of the component that has it.
    pub fn unfolded(&self) -> Vec<(&ToolSpec, Option<usize>)> {
        let (mut all, mut next): (Vec<_>, _) = (self.iter().map(|spec| (spec, None)).collect(), 0);
        while let Some(&(spec, _)) = all.get(next) {
            all.extend(spec.nested.iter().flat_map(|nested| &nested.own).map(|own| (own, Some(next))));
            next += 1;
        }
        all
    }

    /// The tool whose function has this name in a script: its dotted path and, for a component's own tool, `#` and its
    /// index in [`unfolded`](Self::unfolded).
    pub fn named(&self, name: &str) -> Option<&ToolSpec> {
        let own = || Some(self.unfolded().get(name.rsplit_once('#')?.1.parse::<usize>().ok()?)?.0);
        let by_path = self.find(&name.split('.').collect::<Vec<_>>()).and_then(|index| self.get(index));
        by_path.filter(|spec| spec.name() == name).or_else(|| self.iter().find(|spec| spec.name() == name)).or_else(own)
    }

    /// These tools, and all that the components among them can call in turn.
    pub fn reached<'a>(&'a self, tools: impl IntoIterator<Item = &'a ToolSpec>) -> Vec<&'a ToolSpec> {
        let (mut all, mut seen, mut next) = (Vec::from_iter(tools), HashSet::new(), 0);
        while let Some(&spec) = all.get(next) {
            if let Some(nested) = spec.nested.as_ref().filter(|nested| seen.insert(Arc::as_ptr(nested))) {
                all.extend(nested.own.iter().chain(nested.shared.iter().filter_map(|path| self.get(self.find(path)?))));
            }
            next += 1;
        }
        all
    }

    /// TypeScript declarations of every tool that is not hidden.
    pub fn declarations(&self) -> String {
        let mut declarations = Declarations::new();
        declarations.tools(self, |_| true);
        declarations.finish()
    }
}

impl PartialEq for Catalog {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Serialize for Catalog {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for Catalog {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<ToolSpec>::deserialize(deserializer).map(Self::new)
    }
}
