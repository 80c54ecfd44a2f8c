//! Turns a task into a checked planscript plan.
