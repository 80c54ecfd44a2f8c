//! Dates, numbers and collation as JavaScript formats them.
