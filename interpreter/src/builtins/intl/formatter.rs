//! What the classes of `Intl` share: reading a locale and options, and keeping them in the heap.
//!
//! An instance is a record of its bound function, its locale and the value of each option. The formatter itself is
//! cheap to make, so it is made from these for each call and a snapshot holds nothing but plain values.

use planscript_intl::{
    Collator, DateTimeFormat, Error, ListFormat, Locale, NumberFormat, Options, PluralRules, RelativeTimeFormat,
    Setting, Shown,
};

use crate::heap::{Attrs, Class, Kind, Obj, ShapeId, Type, Value, proto};
use crate::realm::{Builder, Target};
use crate::vm::{Abrupt, Args, Hint, Result, Vm};

/// The fuel for making a formatter and using it once.
pub(super) const FORMAT_FUEL: u64 = 3000;

pub(super) trait Formatter: Sized {
    const TAG: &str;
    const CLASS: Class;
    const PROTOTYPE: Obj;
    const OPTIONS: &[&str];

    fn make(vm: &Vm, locale: Locale, options: &Options) -> std::result::Result<Self, Error>;

    fn resolved(&self) -> Options;

    /// The one resolved option that is a list.
    fn plural_categories(&self) -> Option<&[&str]> {
        None
    }
}

macro_rules! formatters {
    ($($name:ident $prototype:ident $(|$vm:ident| ($($argument:expr),*))? { $($more:item)* })*) => {$(
        impl Formatter for $name {
            const TAG: &str = concat!("Intl.", stringify!($name));
            const CLASS: Class = Class::$name;
            const PROTOTYPE: Obj = proto::$prototype;
            const OPTIONS: &[&str] = $name::OPTIONS;

            fn make(_vm: &Vm, locale: Locale, options: &Options) -> std::result::Result<Self, Error> {
                $(let $vm = _vm;)?
                $name::new(locale, options $($(, $argument)*)?)
            }

            fn resolved(&self) -> Options {
                $name::resolved(self)
            }

            $($more)*
        }
    )*};
}

formatters! {
    Collator COLLATOR {}
    DateTimeFormat DATE_TIME_FORMAT |vm| (&vm.work.zone, Shown::Any) {}
    ListFormat LIST_FORMAT {}
    NumberFormat NUMBER_FORMAT {}
    PluralRules PLURAL_RULES {
        fn plural_categories(&self) -> Option<&[&str]> {
            Some(self.categories())
        }
    }
    RelativeTimeFormat RELATIVE_TIME_FORMAT {}
}

/// Defines the constructor on `intl`, and gives the prototype for the methods that are the class's own.
pub(super) fn class<F: Formatter>(realm: &mut Builder, intl: Obj) -> Target<'_> {
    let name = F::TAG.trim_start_matches("Intl.");
    let mut constructor = realm.local_constructor(name, 0, construct::<F>, F::PROTOTYPE);
    let constructor = constructor.method("supportedLocalesOf", 1, supported_locales).object;
    realm.on(intl).value(name, constructor, Attrs::HIDDEN);
    let mut prototype = realm.on(F::PROTOTYPE);
    prototype.tag(F::TAG).method("resolvedOptions", 0, resolved_options::<F>);
    prototype
}

/// The `locales` and `options` of a constructor or a `toLocale` method.
pub(super) struct Arguments {
    pub locale: Locale,
    pub options: Options,
}

impl Arguments {
    pub fn read<F: Formatter>(vm: &mut Vm, values: &[Value]) -> Result<Self> {
        let args = Args::new(Value::UNDEFINED, values);
        let locale = locale(vm, args.get(0))?;
        let mut options = Options::default();
        if !args.get(1).is_undefined() {
            let given = vm.to_object(args.get(1))?.value();
            for &name in F::OPTIONS {
                let key = vm.heap.key(name);
                let value = vm.get(given, key)?;
                options.0.extend(setting(vm, value)?.map(|setting| (name, setting)));
            }
            vm.charge(30 * F::OPTIONS.len() as u64)?;
        }
        Ok(Self { locale, options })
    }

    pub fn build<F: Formatter>(&self, vm: &mut Vm) -> Result<F> {
        vm.charge(if F::CLASS == Class::Collator { 60 } else { FORMAT_FUEL })?;
        F::make(vm, self.locale, &self.options).map_err(|error| refusal(vm, &error))
    }
}

/// The first of the locales that a script asks for, or else the run's.
pub(in crate::builtins) fn locale(vm: &mut Vm, locales: Value) -> Result<Locale> {
    match tags(vm, locales)?.first().filter(|tag| *tag != "default") {
        Some(tag) => Locale::parse(tag).map_err(|error| refusal(vm, &error)),
        None => Ok(vm.work.locale),
    }
}

fn tags(vm: &mut Vm, locales: Value) -> Result<Vec<String>> {
    let list = match vm.settle(locales)? {
        Value::UNDEFINED => Vec::new(),
        tag if tag.as_string().is_some() => vec![tag],
        list => vm.to_object(list).and_then(|list| vm.argument_list(list.value()))?,
    };
    let mut tags = Vec::new();
    for tag in list {
        if tag.as_string().is_none() && !tag.is_object() {
            return Err(vm.wrong(tag, "is not a language tag"));
        }
        // No tag is this long, and the rest would only fill memory and the error message.
        tags.push(vm.to_rust_string(tag)?.chars().take(64).collect());
    }
    Ok(tags)
}

fn setting(vm: &mut Vm, value: Value) -> Result<Option<Setting>> {
    let value = vm.to_primitive(value, Hint::String)?;
    Ok(Some(match value.unpack() {
        Type::Undefined => return Ok(None),
        Type::Null => Setting::Flag(false),
        Type::Boolean(flag) => Setting::Flag(flag),
        Type::Number(number) => Setting::Number(number),
        _ => Setting::Text(vm.to_rust_string(value)?),
    }))
}

fn value_of(vm: &mut Vm, setting: &Setting) -> Value {
    match setting {
        Setting::Flag(flag) => (*flag).into(),
        Setting::Number(number) => (*number).into(),
        Setting::Text(text) => vm.string(text),
    }
}

pub(super) fn object_of(vm: &mut Vm, options: &Options) -> Obj {
    let object = vm.heap.new_object();
    for (name, setting) in &options.0 {
        let (key, value) = (vm.heap.key(name), value_of(vm, setting));
        vm.heap.init(object, key, value);
    }
    object
}

pub(super) fn refusal(vm: &mut Vm, error: &Error) -> Abrupt {
    vm.error(if error.is_type_error() { proto::TYPE_ERROR } else { proto::RANGE_ERROR }, error.to_string())
}

fn construct<F: Formatter>(vm: &mut Vm, args: &Args) -> Result {
    let predates_classes = matches!(F::CLASS, Class::Collator | Class::DateTimeFormat | Class::NumberFormat);
    if args.new_target.is_undefined() && !predates_classes {
        return Err(vm.type_error(format!("Constructor {} requires 'new'", F::TAG)));
    }
    let prototype = vm.prototype_for(args, F::PROTOTYPE)?;
    let arguments = Arguments::read::<F>(vm, args.values)?;
    arguments.build::<F>(vm)?;
    let mut record = vec![Value::UNDEFINED, vm.string(arguments.locale.tag())];
    record.extend(
        F::OPTIONS.iter().map(|name| arguments.options.get(name).map_or(Value::UNDEFINED, |set| value_of(vm, set))),
    );
    Ok(vm.heap.create(prototype, Kind::Record(F::CLASS, record.into())).value())
}

pub(super) fn this_formatter<F: Formatter>(vm: &mut Vm, args: &Args) -> Result<F> {
    let Some(&[_, tag, ref values @ ..]) = vm.heap.record(args.this, F::CLASS) else {
        return Err(vm.wrong(args.this, &format!("is not an {}", F::TAG)));
    };
    let mut options = Options::default();
    for (&name, value) in F::OPTIONS.iter().zip(values.to_vec()) {
        options.0.extend(setting(vm, value)?.map(|setting| (name, setting)));
    }
    let locale = Locale::parse(&vm.to_rust_string(tag)?).map_err(|error| refusal(vm, &error))?;
    Arguments { locale, options }.build(vm)
}

/// The getter of `format` or `compare`, whose function may be handed to `map` or `sort` without its object.
pub(super) fn bound<F: Formatter>(vm: &mut Vm, args: &Args, intrinsic: &str) -> Result {
    let function = match vm.heap.record(args.this, F::CLASS) {
        Some([Value::UNDEFINED, ..]) => Kind::Bound([vm.hidden(intrinsic), args.this].into()),
        Some([function, ..]) => return Ok(*function),
        _ => return Err(vm.wrong(args.this, &format!("is not an {}", F::TAG))),
    };
    let function = vm.heap.add_object(ShapeId::BARE_FUNCTION, Vec::new(), function).value();
    if let Some([slot, ..]) = vm.heap.record_mut(args.this, F::CLASS) {
        *slot = function;
    }
    Ok(function)
}

fn resolved_options<F: Formatter>(vm: &mut Vm, args: &Args) -> Result {
    let formatter = this_formatter::<F>(vm, args)?;
    let object = object_of(vm, &formatter.resolved());
    if let Some(categories) = formatter.plural_categories() {
        let categories = categories.iter().map(|category| vm.string(category)).collect();
        let (key, list) = (vm.heap.key("pluralCategories"), vm.heap.new_array(categories));
        vm.heap.init(object, key, list);
    }
    Ok(object.value())
}

fn supported_locales(vm: &mut Vm, args: &Args) -> Result {
    let tags = tags(vm, args.get(0))?;
    let supported: indexmap::IndexSet<_> =
        tags.iter().filter_map(|tag| Locale::parse(tag).ok()).map(Locale::tag).collect();
    let list = supported.into_iter().map(|tag| vm.string(tag)).collect();
    Ok(vm.heap.new_array(list))
}
