//! The names of the built-ins.

pub(crate) fn is_global(name: &str) -> bool {
    let names = "Object Array String Number Boolean Symbol Function Math JSON Date RegExp Map Set WeakMap \
             WeakSet Promise Iterator Error TypeError RangeError SyntaxError ReferenceError EvalError \
             URIError AggregateError console structuredClone URL URLSearchParams atob btoa setTimeout \
             clearTimeout queueMicrotask crypto Intl parseInt parseFloat isNaN isFinite encodeURI decodeURI \
             encodeURIComponent decodeURIComponent globalThis";
    names.split(' ').any(|known| known == name)
}

pub(crate) fn is_builtin_member(owner: &str, name: &str) -> bool {
    let names = match owner {
        "Array" => "length name prototype isArray from of fromAsync",
        "Date" => "length name prototype now parse UTC",
        "JSON" => "parse stringify",
        "Map" => "length name prototype groupBy",
        "Math" => {
            "abs acos acosh asin asinh atan atanh atan2 ceil cbrt expm1 clz32 cos cosh exp floor fround \
             hypot imul log log1p log2 log10 max min pow random round sign sin sinh sqrt tan tanh trunc E \
             LN10 LN2 LOG10E LOG2E PI SQRT1_2 SQRT2"
        }
        "Number" => {
            "length name prototype isFinite isInteger isNaN isSafeInteger parseFloat parseInt MAX_VALUE \
             MIN_VALUE NaN NEGATIVE_INFINITY POSITIVE_INFINITY MAX_SAFE_INTEGER MIN_SAFE_INTEGER \
             EPSILON"
        }
        "Object" => {
            "length name prototype assign getOwnPropertyDescriptor getOwnPropertyDescriptors getOwnPropertyNames \
             getOwnPropertySymbols hasOwn is preventExtensions seal create defineProperties defineProperty \
             freeze getPrototypeOf setPrototypeOf isExtensible isFrozen isSealed keys entries fromEntries \
             values groupBy"
        }
        "Promise" => "length name prototype all allSettled any race resolve reject withResolvers try",
        "String" => "length name prototype fromCharCode fromCodePoint raw",
        "Intl" => {
            "getCanonicalLocales supportedValuesOf DateTimeFormat NumberFormat Collator PluralRules \
             RelativeTimeFormat ListFormat Locale DisplayNames Segmenter"
        }
        "console" => {
            "log warn dir time timeEnd timeLog trace assert clear count countReset group groupEnd table \
             debug info dirxml error groupCollapsed _stdoutErrorHandler _stderrErrorHandler _ignoreErrors \
             _times Console profile profileEnd timeStamp context createTask _stdout _stderr"
        }
        "Array.prototype" => {
            "length constructor at concat copyWithin fill find findIndex findLast findLastIndex lastIndexOf \
             pop push reverse shift unshift slice sort splice includes indexOf join keys entries values \
             forEach filter flat flatMap map every some reduce reduceRight toLocaleString toString \
             toReversed toSorted toSpliced with"
        }
        "Boolean.prototype" => "constructor toString valueOf",
        "Date.prototype" => {
            "constructor toString toDateString toTimeString toISOString toUTCString toGMTString getDate \
             setDate getDay getFullYear setFullYear getHours setHours getMilliseconds setMilliseconds \
             getMinutes setMinutes getMonth setMonth getSeconds setSeconds getTime setTime getTimezoneOffset \
             getUTCDate setUTCDate getUTCDay getUTCFullYear setUTCFullYear getUTCHours setUTCHours \
             getUTCMilliseconds setUTCMilliseconds getUTCMinutes setUTCMinutes getUTCMonth setUTCMonth \
             getUTCSeconds setUTCSeconds valueOf getYear setYear toJSON toLocaleString toLocaleDateString \
             toLocaleTimeString"
        }
        "Function.prototype" => "length name arguments caller constructor apply bind call toString",
        "Map.prototype" => "constructor get set has delete clear entries forEach keys size values",
        "Number.prototype" => "constructor toExponential toFixed toPrecision toString valueOf toLocaleString",
        "Object.prototype" => {
            "constructor __defineGetter__ __defineSetter__ hasOwnProperty __lookupGetter__ __lookupSetter__ \
             isPrototypeOf propertyIsEnumerable toString valueOf __proto__ toLocaleString"
        }
        "Promise.prototype" => "constructor then catch finally",
        "RegExp.prototype" => {
            "constructor exec dotAll flags global hasIndices ignoreCase multiline source sticky unicode \
             compile toString test unicodeSets"
        }
        "Set.prototype" => {
            "constructor has add delete clear entries forEach size values keys union intersection difference \
             symmetricDifference isSubsetOf isSupersetOf isDisjointFrom"
        }
        "String.prototype" => {
            "length constructor anchor at big blink bold charAt charCodeAt codePointAt concat endsWith \
             fontcolor fontsize fixed includes indexOf isWellFormed italics lastIndexOf link localeCompare \
             match matchAll normalize padEnd padStart repeat replace replaceAll search slice small split \
             strike sub substr substring sup startsWith toString toWellFormed trim trimStart trimLeft \
             trimEnd trimRight toLocaleLowerCase toLocaleUpperCase toLowerCase toUpperCase valueOf"
        }
        "Iterator.prototype" => "map filter take drop flatMap reduce toArray forEach some every find",
        _ => "",
    };
    names.split(' ').any(|known| known == name)
}
