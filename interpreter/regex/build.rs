//! Lists the recommended emoji, one a line. Linking `emojis` itself would add its names and tables to every start-up.

use std::{env, error::Error, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    let with_tones = |emoji: &'static emojis::Emoji| emoji.skin_tones().map_or(vec![emoji], Iterator::collect);
    let lines: Vec<&str> = emojis::iter().flat_map(with_tones).map(emojis::Emoji::as_str).collect();
    fs::write(Path::new(&env::var("OUT_DIR")?).join("emoji.txt"), lines.join("\n"))?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
