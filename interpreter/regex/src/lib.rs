//! JavaScript regular expressions with a step budget.
