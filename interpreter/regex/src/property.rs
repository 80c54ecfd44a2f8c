//! The Unicode properties that `\p{…}` can name.

use icu_properties::{
    CodePointMapData, CodePointSetData, EmojiSetData, PropertyParser,
    props::{BasicEmoji, GeneralCategory, GeneralCategoryGroup, Script},
    script::ScriptWithExtensions,
};

use crate::set::{CharSet, ClassSet, MAX_CHAR};

/// A property of characters, written `name` or `name=value`. Only its first `most` ranges are listed.
pub(crate) fn of_chars(text: &str, most: usize) -> Option<CharSet> {
    // ICU also knows scripts that no character has, and JavaScript does not.
    let script = |name| PropertyParser::<Script>::new().get_strict(name);
    let inhabited = |set: CharSet| (!set.ranges().is_empty()).then_some(set);
    match text.split_once('=') {
        Some(("General_Category" | "gc", value)) => category(value, most),
        Some(("Script" | "sc", value)) => {
            inhabited(CodePointMapData::<Script>::new().iter_ranges_for_value(script(value)?).take(most).collect())
        }
        Some(("Script_Extensions" | "scx", value)) => {
            inhabited(ScriptWithExtensions::new().get_script_extensions_ranges(script(value)?).take(most).collect())
        }
        Some(_) => None,
        None => category(text, most).or_else(|| binary(text, most)),
    }
}

/// A property of strings, which only the flag `v` allows.
pub(crate) fn of_strings(name: &str) -> Option<ClassSet> {
    let has = |wanted: fn(char) -> bool| sequences(|emoji| emoji.contains(wanted));
    Some(match name {
        "Basic_Emoji" => basic_emoji(),
        "Emoji_Keycap_Sequence" => has(|c| c == '\u{20E3}'),
        "RGI_Emoji_Flag_Sequence" => has(|c| matches!(c, '\u{1F1E6}'..='\u{1F1FF}')),
        "RGI_Emoji_Tag_Sequence" => has(|c| c == '\u{E007F}'),
        "RGI_Emoji_ZWJ_Sequence" => has(|c| c == '\u{200D}'),
        "RGI_Emoji_Modifier_Sequence" => {
            sequences(|emoji| emoji.chars().count() == 2 && emoji.ends_with(|c| matches!(c, '🏻'..='🏿')))
        }
        "RGI_Emoji" => ClassSet::union([basic_emoji(), sequences(|_| true)]),
        _ => return None,
    })
}

fn category(name: &str, most: usize) -> Option<CharSet> {
    let group = PropertyParser::<GeneralCategoryGroup>::new().get_strict(name)?;
    Some(CodePointMapData::<GeneralCategory>::new().iter_ranges_for_group(group).take(most).collect())
}

fn binary(name: &str, most: usize) -> Option<CharSet> {
    match name {
        "Any" => Some(CharSet::new([(0, MAX_CHAR)])),
        "ASCII" => Some(CharSet::new([(0, 0x7F)])),
        "Assigned" => Some(category("Cn", most)?.complement()),
        "space" => binary("White_Space", most),
        _ => Some(CodePointSetData::new_for_ecma262(name.as_bytes())?.iter_ranges().take(most).collect()),
    }
}

fn basic_emoji() -> ClassSet {
    let data = EmojiSetData::new::<BasicEmoji>().static_to_owned();
    let list = data.to_code_point_inversion_list_string_list();
    let strings = ClassSet::from_strings(list.strings().iter().map(code_points));
    ClassSet { chars: list.code_points().iter_ranges().collect(), ..strings }
}

fn sequences(wanted: impl Fn(&str) -> bool) -> ClassSet {
    let all = include_str!(concat!(env!("OUT_DIR"), "/emoji.txt"));
    ClassSet::from_strings(all.lines().filter(|emoji| wanted(emoji)).map(code_points))
}

fn code_points(text: &str) -> Vec<u32> {
    text.chars().map(u32::from).collect()
}
