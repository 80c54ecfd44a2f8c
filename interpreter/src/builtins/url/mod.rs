//! `URL`.
//!
//! Its record holds its text, its `searchParams` once they are asked for, and whether they have changed since the text
//! was written. Writing it only when it is read keeps a loop of `append` calls linear.

mod search;

use url::{Url, quirks};

use crate::heap::{Class, Kind, Value, proto};
use crate::realm::Builder;
use crate::vm::{Abrupt, Args, Result, Vm};

/// The fuel for each byte that is parsed or escaped.
const BYTE_FUEL: u64 = 20;

pub(super) fn install(realm: &mut Builder) {
    realm
        .constructor("URL", 1, construct, proto::URL)
        .method("canParse", 1, |vm, args| Ok(parse(vm, args)?.is_ok().into()))
        .method("parse", 1, |vm, args| {
            Ok(parse(vm, args)?.map_or(Value::NULL, |url| create(vm, proto::URL.value(), &url)))
        });
    let mut url = realm.on(proto::URL);
    macro_rules! components {
        ($($name:ident $set:ident,)*) => {$(
            url.accessor(
                stringify!($name),
                |vm, args| load(vm, args.this).map(|url| vm.string(quirks::$name(&url))),
                // The standard ignores a value that does not fit.
                Some(|vm, args| change(vm, args, |url, value| _ = quirks::$set(url, value))),
            );
        )*};
    }
    components! {
        protocol set_protocol,
        username set_username,
        password set_password,
        host set_host,
        hostname set_hostname,
        port set_port,
        pathname set_pathname,
        hash set_hash,
    }
    url.accessor("href", href, Some(set_href))
        .accessor("search", |vm, args| load(vm, args.this).map(|url| vm.string(quirks::search(&url))), Some(set_search))
        .getter("origin", |vm, args| load(vm, args.this).map(|url| vm.string(&quirks::origin(&url))))
        .getter("searchParams", search_params)
        .method("toJSON", 0, href)
        .method("toString", 0, href)
        .tag("URL");
    search::install(realm);
}

/// Converts a value that is about to be parsed or escaped, which may make it three times as long.
fn input(vm: &mut Vm, value: Value) -> Result<String> {
    let text = vm.to_rust_string(value)?;
    vm.reserve(3 * text.len())?;
    vm.charge(200 + BYTE_FUEL * text.len() as u64)?;
    Ok(text)
}

/// The URL that the arguments name, or the text that is none.
fn parse(vm: &mut Vm, args: &Args) -> Result<std::result::Result<Url, String>> {
    let text = input(vm, args.get(0))?;
    let parsed = match args.get(1) {
        Value::UNDEFINED => Url::parse(&text),
        base => Url::parse(&input(vm, base)?).and_then(|base| base.join(&text)),
    };
    Ok(parsed.map_err(|_| text))
}

fn invalid(vm: &mut Vm, text: &str) -> Abrupt {
    let abrupt = vm.type_error("Invalid URL");
    if let Some(error) = abrupt.thrown().and_then(Value::as_object) {
        for (name, text) in [("code", "ERR_INVALID_URL"), ("input", text)] {
            let (key, value) = (vm.heap.key(name), vm.string(text));
            vm.heap.init(error, key, value);
        }
    }
    abrupt
}

fn construct(vm: &mut Vm, args: &Args) -> Result {
    if args.new_target.is_undefined() {
        return Err(vm.type_error("Class constructor URL cannot be invoked without 'new'"));
    }
    let prototype = vm.prototype_for(args, proto::URL)?;
    let url = parse(vm, args)?.map_err(|text| invalid(vm, &text))?;
    Ok(create(vm, prototype, &url))
}

fn create(vm: &mut Vm, prototype: Value, url: &Url) -> Value {
    let record = [vm.string(url.as_str()), Value::UNDEFINED, Value::FALSE];
    vm.heap.create(prototype, Kind::Record(Class::Url, record.into())).value()
}

fn fields(vm: &mut Vm, this: Value) -> Result<[Value; 3]> {
    let fields = vm.heap.record(this, Class::Url).and_then(|fields| fields.try_into().ok());
    fields.ok_or_else(|| vm.wrong(this, "is not a URL"))
}

fn load(vm: &mut Vm, this: Value) -> Result<Url> {
    let [text, params, changed] = fields(vm, this)?;
    let text = input(vm, text)?;
    let mut url = Url::parse(&text).map_err(|_| invalid(vm, &text))?;
    if changed == Value::TRUE {
        let query = search::serialize(vm, params)?;
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        store(vm, this, &url);
    }
    Ok(url)
}

fn store(vm: &mut Vm, this: Value, url: &Url) {
    let new = vm.string(url.as_str());
    if let Some([text, _, changed]) = vm.heap.record_mut(this, Class::Url) {
        (*text, *changed) = (new, Value::FALSE);
    }
}

fn href(vm: &mut Vm, args: &Args) -> Result {
    if fields(vm, args.this)?[2] == Value::TRUE {
        load(vm, args.this)?;
    }
    Ok(fields(vm, args.this)?[0])
}

fn change(vm: &mut Vm, args: &Args, set: fn(&mut Url, &str)) -> Result {
    let value = input(vm, args.get(0))?;
    let mut url = load(vm, args.this)?;
    set(&mut url, &value);
    store(vm, args.this, &url);
    Ok(Value::UNDEFINED)
}

fn set_href(vm: &mut Vm, args: &Args) -> Result {
    let url = parse(vm, args)?.map_err(|text| invalid(vm, &text))?;
    store(vm, args.this, &url);
    refresh_params(vm, args.this)
}

fn set_search(vm: &mut Vm, args: &Args) -> Result {
    change(vm, args, quirks::set_search)?;
    refresh_params(vm, args.this)
}

fn refresh_params(vm: &mut Vm, this: Value) -> Result {
    let [_, params, _] = fields(vm, this)?;
    if !params.is_undefined() {
        let url = load(vm, this)?;
        let pairs = search::parse(vm, url.query().unwrap_or_default())?;
        search::replace(vm, params, pairs);
    }
    Ok(Value::UNDEFINED)
}

fn search_params(vm: &mut Vm, args: &Args) -> Result {
    if fields(vm, args.this)?[1].is_undefined() {
        let params = search::create(vm, proto::URL_SEARCH_PARAMS.value(), Vec::new(), args.this);
        if let Some([_, slot, _]) = vm.heap.record_mut(args.this, Class::Url) {
            *slot = params;
        }
        refresh_params(vm, args.this)?;
    }
    Ok(fields(vm, args.this)?[1])
}
