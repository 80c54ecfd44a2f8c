//! The built-ins, one module for each global or family of them.

mod array;
mod array_loop;
mod boolean;
mod clone;
mod collections;
mod console;
mod date;
mod error;
mod function;
mod generator;
mod global;
mod inspect;
mod intl;
mod intrinsics;
mod iterator;
mod json;
mod math;
mod number;
mod object;
mod promise;
mod regexp;
mod sort;
mod string;
mod symbol;
mod timers;
mod uri;
mod url;
mod web;

pub(crate) use array_loop::ArrayLoop;
pub(crate) use inspect::{preview, shape};
pub(crate) use sort::Sorting;

use crate::heap::{Key, Value};
use crate::realm::Builder;

/// What built-ins keep to save work. It is never saved.
#[derive(Default)]
pub(crate) struct Caches {
    regexps: regexp::RegExps,
    /// Room to list an object's properties in.
    entries: Vec<(Key, Value)>,
}

pub(crate) fn install(realm: &mut Builder) {
    intrinsics::install(realm);
    global::install(realm);
    function::install(realm);
    error::install(realm);
    symbol::install(realm);
    boolean::install(realm);
    promise::install(realm);
    timers::install(realm);
    console::install(realm);
    clone::install(realm);

    object::install(realm);
    array::install(realm);
    collections::install(realm);
    iterator::install(realm);
    array_loop::install(realm);

    sort::install(realm);
    number::install(realm);
    math::install(realm);
    date::install(realm);
    intl::install(realm);
    url::install(realm);
    web::install(realm);

    string::install(realm);
    regexp::install(realm);
    uri::install(realm);

    generator::install(realm);

    json::install(realm);
}
