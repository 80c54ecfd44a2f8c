//! Language model clients for planscript.
