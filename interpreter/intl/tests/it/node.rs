//! Replays calls whose answers Node gave. `generate/cases.mjs` writes them; `INTL_CASES` names a larger file.

use planscript_intl::*;
use serde_json::{Value, json};

#[test]
fn answers_as_node_does() {
    let larger = std::env::var("INTL_CASES").map(|path| std::fs::read_to_string(path).unwrap());
    let cases = larger.as_deref().unwrap_or(include_str!("node.jsonl"));
    let (mut wrong, mut refused) = (Vec::new(), 0);
    for line in cases.lines() {
        let [kind, place, options, input, expected]: [Value; 5] = serde_json::from_str(line).unwrap();
        match or_error_name(call(text(&kind), text(&place), &options, &input)) {
            Ok(answer) => wrong.extend((answer != expected).then(|| format!("{line}\n  gave {answer}"))),
            Err(_) => refused += 1,
        }
    }
    assert!(wrong.is_empty(), "{} answers differ:\n{}", wrong.len(), wrong.join("\n"));
    assert!(refused * 50 < cases.lines().count(), "{refused} calls were refused");
}

fn call(kind: &str, place: &str, given: &Value, input: &Value) -> Result<Value, Error> {
    let locale = || Locale::parse(place);
    Ok(match kind {
        "number" => {
            joined(NumberFormat::new(locale()?, &options(given, NumberFormat::OPTIONS))?.format(number(input).into()))
        }
        "date" => {
            let options = options(given, DateTimeFormat::OPTIONS);
            let format = |shown| DateTimeFormat::new(locale()?, &options, &Zone::default(), shown);
            let mut answers = vec![joined(format(Shown::Any)?.format_to_parts(number(input))?)];
            for shown in [Shown::Both, Shown::Date, Shown::Time] {
                answers.push(or_error_name(format(shown).and_then(|format| Ok(format.format(number(input))?.into())))?);
            }
            answers.into()
        }
        "parse" => printed(parse_date(text(input), &Zone::get(place)?)).into(),
        "print" => {
            let time = number(input);
            let local = local_string(time, &Zone::get(place)?, Shown::Both);
            // Outside these years V8 takes the zone's name from another year than its offset.
            let local = if (0.0..=2e12).contains(&time) { &local } else { local.split(" (").next().unwrap() };
            json!([iso_string(time), utc_string(time), local])
        }
        "plain" => {
            let (value, count) = (number(&input[0]), number(&input[1]) as u8);
            json!([
                to_fixed(value, count),
                to_exponential(value, Some(count)),
                to_exponential(value, None),
                to_precision(value, count + 1),
                to_radix(value, number(&input[2]) as u32),
            ])
        }
        "read" => {
            json!([parse_float(text(&input[0])), parse_int(text(&input[0]), number(&input[1]) as i32)].map(printed))
        }
        "compare" => {
            let collator = Collator::new(locale()?, &options(given, Collator::OPTIONS))?;
            json!(collator.compare(text(&input[0]), text(&input[1])) as i8)
        }
        "plural" => PluralRules::new(locale()?, &options(given, PluralRules::OPTIONS))?.select(number(input)).into(),
        "list" => {
            let items: Vec<_> = input.as_array().unwrap().iter().map(text).collect();
            joined(ListFormat::new(locale()?, &options(given, ListFormat::OPTIONS))?.format(&items))
        }
        "relative" => {
            let format = RelativeTimeFormat::new(locale()?, &options(given, RelativeTimeFormat::OPTIONS))?;
            joined(format.format(number(&input[0]), text(&input[1]))?)
        }
        _ => panic!("unknown kind {kind}"),
    })
}

/// Turns the errors that Node throws too into answers, and leaves our own refusals.
fn or_error_name(result: Result<Value, Error>) -> Result<Value, Error> {
    result.or_else(|error| match error {
        Error::Unsupported(_) | Error::Locale(_) => Err(error),
        _ => Ok(if error.is_type_error() { "TypeError" } else { "RangeError" }.into()),
    })
}

fn options(given: &Value, names: &[&'static str]) -> Options {
    let setting = |value: &Value| match value {
        Value::Bool(flag) => Setting::Flag(*flag),
        Value::String(text) => Setting::Text(text.clone()),
        _ => Setting::Number(number(value)),
    };
    Options(names.iter().filter_map(|&name| Some((name, setting(given.get(name)?)))).collect())
}

fn joined(parts: Parts) -> Value {
    let piece =
        |(kind, text): (&str, &str)| if kind == "literal" { text.to_owned() } else { format!("<{kind} {text}>") };
    parts.iter().map(piece).collect::<String>().into()
}

fn printed(number: f64) -> String {
    if number == 0.0 && number.is_sign_negative() { "-0".to_owned() } else { to_radix(number, 10) }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| text(value).parse().unwrap())
}
