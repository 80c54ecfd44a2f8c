//! AgentMech's YAML files: state machines over one flat map of strings.

mod describe;
mod emit;
mod machine;
mod prompt;
mod read;
mod servers;

use std::rc::Rc;

use crate::sources::{File, Sources};
use crate::{Format, Workflow};

pub(crate) fn compile(sources: &mut Sources, file: &Rc<File>) -> Option<Workflow> {
    let program = read::program(sources, file)?;
    sources.sound()?;
    let main = program.main()?;
    let inputs = describe::inputs(&program);
    let (script, models) = emit::script(sources, &program, &inputs)?;
    Some(Workflow {
        description: main.description.clone(),
        inputs,
        models,
        servers: program.servers.used(),
        paths: describe::paths(&program),
        definition: main.definition.clone(),
        ..Workflow::new(Format::Yaml, main.name.clone(), script, describe::graph(main))
    })
}
