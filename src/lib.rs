//! A durable runtime for agents that think in code.
