//! Runs, journals and snapshots of planscript in SQL.
