//! Drives planscript runs: policy, calls, commits and recovery.
