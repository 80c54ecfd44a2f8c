//! The checker and the planner, through their public interface.

mod correct;
mod effects;
mod follow_ups;
mod large_catalogs;
mod limits;
mod mistakes;
mod planning;
mod replies;
mod support;
