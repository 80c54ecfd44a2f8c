//! The language's global names.

/// The built-in values that compute and do nothing else.
pub(crate) fn is_global(name: &str) -> bool {
    const GLOBALS: &str = "Object Array String Number Boolean Date Math JSON RegExp Map Set WeakMap WeakSet Symbol Intl \
        Iterator URL URLSearchParams Error TypeError RangeError SyntaxError NaN Infinity undefined parseInt parseFloat \
        isNaN isFinite encodeURI decodeURI encodeURIComponent decodeURIComponent structuredClone atob btoa";
    GLOBALS.split_ascii_whitespace().any(|global| global == name)
}
