//! Compiles workflows, and runs their scripts on the interpreter with scripted replies.
#![allow(clippy::unwrap_used, clippy::panic)]

mod cascada;
mod files;
mod markdown;
mod markdown_text;
mod oaf;
mod support;
mod yaml;
