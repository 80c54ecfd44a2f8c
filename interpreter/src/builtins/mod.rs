//! The built-ins, one module for each global or family of them.

mod array_loop;
mod generator;
mod inspect;
mod intrinsics;
mod json;
mod regexp;
mod sort;
mod string;
mod uri;

pub(crate) use array_loop::ArrayLoop;
pub(crate) use inspect::{preview, shape};
pub(crate) use sort::Sorting;

use crate::realm::Builder;

/// What built-ins keep to save work. It is never saved.
#[derive(Default)]
pub(crate) struct Caches {
    regexps: regexp::RegExps,
}

pub(crate) fn install(realm: &mut Builder) {
    intrinsics::install(realm);

    array_loop::install(realm);

    sort::install(realm);

    string::install(realm);
    regexp::install(realm);
    uri::install(realm);

    generator::install(realm);

    json::install(realm);
}
