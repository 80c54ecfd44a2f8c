//! The commands for workflow files.

mod authoring;
mod cascada;
mod running;
mod scenarios;

use serde_json::json;

use crate::sandbox::Sandbox;

/// The templates of `init`, and their extensions.
const FORMATS: [(&str, &str); 3] = [("markdown", "mdx"), ("yaml", "yaml"), ("oaf", "oaf")];
const MODEL: &str = "--model openai:scripted";

/// A project whose `hello-world` writes a `poem`, then its `title`. `in.json` gives it a topic.
fn project(template: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.json(&format!("init --template {template}"), 0);
    sandbox.write("in.json", r#"{ "topic": "rain" }"#);
    sandbox
}

impl Sandbox {
    fn will_reply(&self, replies: &[&str]) {
        replies.iter().for_each(|reply| self.will_say(json!({ "content": reply })));
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The words that take `hello-world` past its question, as the run `r`. Only YAML asks despite an input.
    fn greet(&self, template: &str) -> String {
        let run = format!("run hello-world --id r --input in.json {MODEL}");
        if template == "yaml" {
            self.json(&run, 3);
            return "answer r --text rain".into();
        }
        run
    }
}
