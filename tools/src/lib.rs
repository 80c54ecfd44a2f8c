//! Tools, schemas and MCP servers for planscript.
