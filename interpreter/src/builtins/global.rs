//! The globals that are plain values.

use crate::heap::{Attrs, Value};
use crate::realm::Builder;

pub(super) fn install(realm: &mut Builder) {
    let mut global = realm.global();
    let itself = global.object;
    global
        .value("globalThis", itself, Attrs::HIDDEN)
        .value("undefined", Value::UNDEFINED, Attrs::NONE)
        .value("NaN", Value::NAN, Attrs::NONE)
        .value("Infinity", f64::INFINITY, Attrs::NONE);
}
