//! The conversions between numbers and text that do not depend on the locale.

use super::Decimal;

/// `toFixed`, for at most 100 decimals.
pub fn to_fixed(number: f64, decimals: u8) -> String {
    ryu_js::Buffer::new().format_to_fixed(number, decimals).to_owned()
}

/// `toExponential`. Without `decimals`, it has as many as identify the number.
pub fn to_exponential(number: f64, decimals: Option<u8>) -> String {
    if !number.is_finite() {
        return to_radix(number, 10);
    }
    let value = decimals.map_or_else(|| number.into(), |decimals| significant(number, i32::from(decimals) + 1));
    let magnitude = value.magnitude();
    let decimals = decimals.map_or(magnitude - value.lowest(), i32::from);
    format!("{}e{magnitude:+}", positional(&value.shifted(-magnitude), decimals))
}

/// `toPrecision`, for at least one digit.
pub fn to_precision(number: f64, digits: u8) -> String {
    let value = significant(number, digits.into());
    if number.is_finite() && (-6..digits.into()).contains(&value.magnitude()) {
        positional(&value, i32::from(digits) - 1 - value.magnitude())
    } else {
        to_exponential(number, Some(digits.saturating_sub(1)))
    }
}

/// Rust rounds ties to even and JavaScript away from zero, so this takes more digits than any near-tie needs.
fn significant(number: f64, digits: i32) -> Decimal {
    let value = Decimal::parse(&format!("{number:.*e}", digits as usize + 30)).unwrap_or_default();
    let power = value.magnitude() + 1 - digits;
    value.rounded(power, 1, "halfExpand")
}

fn positional(value: &Decimal, decimals: i32) -> String {
    let sign = if value.negative && !value.is_zero() { "-" } else { "" };
    let point = if decimals > 0 { "." } else { "" };
    format!("{sign}{}{point}{}", value.text(value.magnitude().max(0), 0), value.text(-1, -decimals))
}

/// `toString(radix)`, for a radix from 2 to 36. Like V8, it gives the digits that identify the number.
pub fn to_radix(number: f64, radix: u32) -> String {
    if radix == 10 || !number.is_finite() || !(2..=36).contains(&radix) {
        return ryu_js::Buffer::new().format(number).to_owned();
    }
    let (base, size) = (f64::from(radix), number.abs());
    let (mut whole, mut fraction) = (size.floor(), size.fract());
    let mut tolerance = ((size.next_up() - size) / 2.0).max(0.0_f64.next_up());
    let mut after = Vec::new();
    while fraction >= tolerance {
        (fraction, tolerance) = (fraction * base, tolerance * base);
        let digit = fraction as u32;
        after.push(digit);
        fraction = fraction.fract();
        if (fraction > 0.5 || (fraction == 0.5 && digit % 2 == 1)) && fraction + tolerance > 1.0 {
            while after.pop_if(|digit| *digit + 1 == radix).is_some() {}
            match after.last_mut() {
                Some(digit) => *digit += 1,
                None => whole += 1.0,
            }
            break;
        }
    }
    let mut before = Vec::new();
    while whole / base >= 2.0_f64.powi(53) {
        whole /= base;
        before.push(0);
    }
    while before.is_empty() || whole > 0.0 {
        let digit = whole % base;
        before.push(digit as u32);
        whole = (whole - digit) / base;
    }
    let letter = |&digit: &u32| char::from_digit(digit, radix);
    let mut text = String::from(if number < 0.0 { "-" } else { "" });
    text.extend(before.iter().rev().filter_map(letter));
    text.extend((!after.is_empty()).then_some('.'));
    text.extend(after.iter().filter_map(letter));
    text
}

/// `parseFloat`.
pub fn parse_float(text: &str) -> f64 {
    let (sign, text) = split_sign(text);
    if text.starts_with("Infinity") {
        return sign * f64::INFINITY;
    }
    let bytes = text.as_bytes();
    let digits_from = |start: usize| start + bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let mut end = digits_from(0);
    if bytes.get(end) == Some(&b'.') {
        end = digits_from(end + 1);
    }
    end = match bytes[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits_from(end + 2),
        _ => end,
    };
    text[..end].parse().map_or(f64::NAN, |size: f64| sign * size)
}

/// `parseInt`. A radix of 0 means 10, or 16 after `0x`.
pub fn parse_int(text: &str, radix: i32) -> f64 {
    let (sign, text) = split_sign(text);
    let (radix, text) = match (radix, text.strip_prefix("0x").or(text.strip_prefix("0X"))) {
        (0 | 16, Some(rest)) => (16, rest),
        (0, None) => (10, text),
        (2..=36, _) => (radix as u32, text),
        _ => return f64::NAN,
    };
    let text = &text[..text.find(|c: char| !c.is_digit(radix)).unwrap_or(text.len())];
    if radix == 10 || text.is_empty() {
        return text.parse().map_or(f64::NAN, |size: f64| sign * size);
    }
    // Digits past 128 bits only scale the result, and break a tie if any is not zero.
    let (mut leading, mut scale) = (0_u128, 1.0);
    for digit in text.chars().filter_map(|c| c.to_digit(radix)) {
        if leading < 1 << 120 {
            leading = leading * u128::from(radix) + u128::from(digit);
        } else {
            leading |= u128::from(digit != 0);
            scale *= f64::from(radix);
        }
    }
    sign * leading as f64 * scale
}

fn split_sign(text: &str) -> (f64, &str) {
    let text = text.trim_start_matches(crate::is_space);
    (if text.starts_with('-') { -1.0 } else { 1.0 }, text.strip_prefix(['+', '-']).unwrap_or(text))
}
