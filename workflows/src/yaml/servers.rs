//! The MCP servers that workflow files declare, as the configuration that MCP clients share.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::machine::Tools;
use crate::Server;
use crate::document::Fields;
use crate::loader::tidy;
use crate::script::{is_free, without_nulls};
use crate::sources::{File, Sources};

/// A state may list this server without declaring it, to have the model work in the run's folder.
const RUN_FOLDER: &str = "filesystem";

/// The servers that some state of some file lists.
#[derive(Default)]
pub(super) struct Servers {
    /// By name and configuration, so that two files share a server which they declare alike.
    used: IndexMap<(String, String), Server>,
    namespaces: HashSet<String>,
}

impl Servers {
    pub fn used(&self) -> Vec<Server> {
        self.used.values().cloned().collect()
    }

    fn namespace(&mut self, name: &str, config: &Value) -> String {
        let server = self.used.entry((name.into(), config.to_string())).or_insert_with(|| {
            let mut namespace = name.replace(|c| !super::prompt::is_word(c), "_");
            if !is_free(&namespace) {
                namespace.insert_str(0, "mcp_");
            }
            while !self.namespaces.insert(namespace.clone()) {
                namespace += &format!("_{}", self.namespaces.len());
            }
            Server { namespace, config: config.clone() }
        });
        server.namespace.clone()
    }
}

/// The servers that one file declares.
pub(super) struct Declared(HashMap<String, Value>);

impl Declared {
    pub fn new(sources: &mut Sources, file: &File, top: &Fields) -> Self {
        let servers = top.entries(sources, "mcp_servers").into_iter().map(|(name, at, node)| {
            let fields = Fields::new(sources, node, at, format!("The MCP server {name:?}"));
            (name.into(), fields.and_then(|fields| config(sources, file, &fields)).unwrap_or_default())
        });
        Self(servers.collect())
    }

    /// The servers that a state or step lists.
    pub fn listed(&self, sources: &mut Sources, servers: &mut Servers, fields: &Fields) -> Option<Rc<[Tools]>> {
        let mut seen = HashSet::new();
        let names = fields.texts(sources, "mcp_servers")?.into_iter().filter(|(_, name)| seen.insert(name.clone()));
        let tools = names.filter_map(|(at, name)| match self.0.get(&name) {
            Some(config) => Some(Tools::Server(servers.namespace(&name, config))),
            None if name == RUN_FOLDER => Some(Tools::RunFolder),
            None => sources.refuse(at, format!("{}: {name:?} is not defined under `mcp_servers`", fields.owner)),
        });
        Some(tools.collect())
    }
}

fn config(sources: &mut Sources, file: &File, fields: &Fields) -> Option<Value> {
    let args = fields.texts(sources, "args").into_iter().flatten().map(|(_, arg)| arg);
    let env = fields.read(sources, "env", "a map of texts", |node| {
        let entries = node.as_map()?.iter().map(|(name, (_, value))| Some((name.clone(), value.to_word()?.into())));
        entries.collect::<Option<Map<_, _>>>()
    });
    let ty = if fields.has("type") { Some(fields.one_of(sources, "type", &["npx", "custom-tools"])?) } else { None };
    let key = match ty {
        None => "command",
        Some("npx") => "package",
        Some(_) if fields.has("toolsDirectory") => "toolsDirectory",
        Some(_) => "tools_directory",
    };
    fields.require(sources, key);
    let value = fields.read(sources, key, "text", |node| node.as_str().map(String::from))?;
    let (command, args): (_, Vec<_>) = match ty {
        None => (value, args.collect()),
        Some("npx") => ("npx".into(), ["-y".into(), value].into_iter().chain(args).collect()),
        Some(_) => {
            // The format's own examples name the folder from the working directory.
            let places = [file.folder().join(&value), PathBuf::from(&value)];
            let folder = places.iter().find(|folder| sources.options.loader.exists(folder)).unwrap_or_else(|| {
                sources.warn(fields.place(key), format!("{}: there is no folder {value:?}", fields.owner));
                &places[0]
            });
            let folder = tidy(folder).display().to_string();
            ("node".into(), vec!["-e".into(), include_str!("custom_tools.cjs").into(), "--".into(), folder])
        }
    };
    Some(without_nulls(json!({ "command": command, "args": args, "env": env })))
}
