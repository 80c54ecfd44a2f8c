//! Reading characters from Latin-1 or UTF-16.

/// A unit of text: `u8` for Latin-1, `u16` for UTF-16.
pub trait Unit: Copy + Into<u16> + Into<u32> {
    /// Whether a unit can exceed 255.
    const WIDE: bool;

    /// The text as bytes, if that is what it is.
    fn as_latin1(text: &[Self]) -> Option<&[u8]>;
}

impl Unit for u8 {
    const WIDE: bool = false;

    fn as_latin1(text: &[u8]) -> Option<&[u8]> {
        Some(text)
    }
}

impl Unit for u16 {
    const WIDE: bool = true;

    fn as_latin1(_: &[u16]) -> Option<&[u8]> {
        None
    }
}

#[inline]
pub(crate) fn join_surrogates(lead: u32, trail: u32) -> Option<u32> {
    (lead & !0x3FF == 0xD800 && trail & !0x3FF == 0xDC00).then(|| 0x10000 + ((lead & 0x3FF) << 10) + (trail & 0x3FF))
}

/// The character whose surrogate pair has `at` in its middle.
#[inline]
pub(crate) fn pair_around<U: Unit>(text: &[U], at: usize) -> Option<u32> {
    if !U::WIDE {
        return None;
    }
    join_surrogates((*text.get(at.wrapping_sub(1))?).into(), (*text.get(at)?).into())
}

/// The character that starts at `at`, and its end.
#[inline]
pub(crate) fn char_after<U: Unit>(text: &[U], at: usize, pairs: bool) -> Option<(u32, usize)> {
    if pairs && let Some(c) = pair_around(text, at + 1) {
        return Some((c, at + 2));
    }
    Some(((*text.get(at)?).into(), at + 1))
}

/// The character that ends at `at`, and its start.
#[inline]
pub(crate) fn char_before<U: Unit>(text: &[U], at: usize, pairs: bool) -> Option<(u32, usize)> {
    let last = at.checked_sub(1)?;
    if pairs && let Some(c) = pair_around(text, last) {
        return Some((c, last - 1));
    }
    Some(((*text.get(last)?).into(), last))
}
