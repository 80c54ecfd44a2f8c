//! The strings, symbols and prototypes whose indexes are known when the interpreter is compiled.

use super::{BUILT_IN, Key, Obj, Str, Sym};

macro_rules! numbered {
    ($type:ty, $make:expr, $list:ident: $($name:ident $text:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Number { $($name),* }
        $(pub(crate) const $name: $type = $make(Number::$name as u32);)*
        pub(crate) const $list: &[($type, &str)] = &[$(($name, $text)),*];
    };
}

/// Property names that built-ins use often. [`Heap::key`](super::Heap::key) gives any other.
pub(crate) mod name {
    use super::*;

    /// The 256 strings of one Latin-1 character come first.
    const fn key(number: u32) -> Key {
        Key(Str(BUILT_IN | (256 + number)).value())
    }

    numbered! { Key, key, ALL:
        EMPTY ""
        BOOLEAN "boolean"
        CAUSE "cause"
        CONFIGURABLE "configurable"
        CONSTRUCTOR "constructor"
        DEFAULT "default"
        DONE "done"
        ENUMERABLE "enumerable"
        FALSE "false"
        FUNCTION "function"
        GET "get"
        GROUPS "groups"
        INDEX "index"
        INPUT "input"
        LAST_INDEX "lastIndex"
        LENGTH "length"
        MESSAGE "message"
        NAME "name"
        NEXT "next"
        NULL "null"
        NUMBER "number"
        OBJECT "object"
        PROTOTYPE "prototype"
        RETURN "return"
        SET "set"
        SIZE "size"
        STACK "stack"
        STRING "string"
        SYMBOL "symbol"
        THEN "then"
        TO_JSON "toJSON"
        TO_STRING "toString"
        TRUE "true"
        UNDEFINED "undefined"
        VALUE "value"
        VALUE_OF "valueOf"
        WRITABLE "writable"
    }
}

/// The well-known symbols.
pub(crate) mod symbol {
    use super::*;

    const fn key(number: u32) -> Key {
        Key::symbol(Sym(BUILT_IN | number << 1))
    }

    numbered! { Key, key, ALL:
        ASYNC_ITERATOR "asyncIterator"
        HAS_INSTANCE "hasInstance"
        IS_CONCAT_SPREADABLE "isConcatSpreadable"
        ITERATOR "iterator"
        MATCH "match"
        MATCH_ALL "matchAll"
        REPLACE "replace"
        SEARCH "search"
        SPECIES "species"
        SPLIT "split"
        TO_PRIMITIVE "toPrimitive"
        TO_STRING_TAG "toStringTag"
        UNSCOPABLES "unscopables"
    }
}

/// The built-in prototypes, each with the name of its constructor or kind.
pub(crate) mod proto {
    use super::*;

    const fn object(number: u32) -> Obj {
        Obj(BUILT_IN | number)
    }

    numbered! { Obj, object, ALL:
        OBJECT "Object"
        AGGREGATE_ERROR "AggregateError"
        ARRAY "Array"
        ARRAY_ITERATOR "Array Iterator"
        ASYNC_FUNCTION "AsyncFunction"
        ASYNC_GENERATOR "AsyncGenerator"
        ASYNC_GENERATOR_FUNCTION "AsyncGeneratorFunction"
        ASYNC_ITERATOR "AsyncIterator"
        BOOLEAN "Boolean"
        COLLATOR "Collator"
        DATE "Date"
        DATE_TIME_FORMAT "DateTimeFormat"
        ERROR "Error"
        EVAL_ERROR "EvalError"
        FUNCTION "Function"
        GENERATOR "Generator"
        GENERATOR_FUNCTION "GeneratorFunction"
        ITERATOR "Iterator"
        LIST_FORMAT "ListFormat"
        ITERATOR_HELPER "Iterator Helper"
        ITERATOR_WRAPPER "Iterator"
        MAP "Map"
        MAP_ITERATOR "Map Iterator"
        NUMBER "Number"
        NUMBER_FORMAT "NumberFormat"
        PLURAL_RULES "PluralRules"
        PROMISE "Promise"
        RANGE_ERROR "RangeError"
        REFERENCE_ERROR "ReferenceError"
        REGEXP "RegExp"
        REGEXP_ITERATOR "RegExp String Iterator"
        RELATIVE_TIME_FORMAT "RelativeTimeFormat"
        SET "Set"
        SET_ITERATOR "Set Iterator"
        STRING "String"
        STRING_ITERATOR "String Iterator"
        SYMBOL "Symbol"
        SYNTAX_ERROR "SyntaxError"
        TYPE_ERROR "TypeError"
        URI_ERROR "URIError"
        URL "URL"
        URL_SEARCH_PARAMS "URLSearchParams"
        WEAK_MAP "WeakMap"
        WEAK_SET "WeakSet"
    }

    /// The constructors follow the prototypes, in the same order.
    pub(crate) const fn constructor_of(prototype: Obj) -> Obj {
        Obj(prototype.0 + ALL.len() as u32)
    }
}
