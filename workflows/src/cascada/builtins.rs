//! The filters, tests, functions and `@data` commands that the runtime has.

/// Each filter with the names of its parameters. The runtime's function is `$NAMEFilter`.
const FILTERS: &str = "abs batch:linecount,fill_with capitalize center:width default:default,boolean \
    dictsort:case_sensitive,by dump:spaces escape first float:default forceescape groupby:attribute \
    indent:width,first int:default,base join:separator,attribute last length list lower nl2br random \
    reject:test,argument rejectattr:attribute replace:old,new,count reverse round:precision,method safe \
    select:test,argument selectattr:attribute slice:slices,fill_with sort:reverse,case_sensitive,attribute string \
    striptags:preserve_linebreaks sum:attribute,start title trim truncate:length,killwords,end upper urlencode \
    urlize:length,nofollow wordcount";

/// The filters that take a list, and so also a stream.
const LIST_FILTERS: &str =
    "batch first groupby join last length list random reject rejectattr reverse select selectattr slice sort sum";

const TESTS: &str = "callable defined divisibleby eq equalto escaped even falsy ge gt greaterthan iterable le lower lt \
    lessthan mapping ne none null number odd sameas string truthy undefined upper";

/// The `@data` commands that take at most no, one and two arguments.
const COMMANDS: [&str; 3] = [
    "delete pop shift reverse sort toUpperCase toLowerCase trim trimStart trimEnd increment decrement not bitNot",
    "set push unshift concat sortWith at merge deepMerge append text split charAt repeat add subtract multiply divide \
    min max and or bitAnd bitOr",
    "arraySlice slice substring replace replaceAll",
];

/// The functions that every file sees. The runtime's are `$NAME`.
pub(super) const FUNCTIONS: [&str; 3] = ["range", "cycler", "joiner"];

/// The runtime's function for a filter, and the names of its parameters after the value.
pub(super) fn filter(name: &str) -> Option<(String, Vec<&'static str>)> {
    let name = match name {
        "d" => "default",
        "e" => "escape",
        "json" => "dump",
        name => name,
    };
    let mut entries = FILTERS.split(' ').map(|entry| entry.split_once(':').unwrap_or((entry, "")));
    let (_, parameters) = entries.find(|entry| entry.0 == name)?;
    Some((format!("${name}Filter"), parameters.split_terminator(',').collect()))
}

/// A parameter's name as [`filter`] gives it. Some have a second spelling.
pub(super) fn parameter(name: &str) -> &str {
    match name {
        "attr" => "attribute",
        "sep" => "separator",
        "caseSensitive" => "case_sensitive",
        "n" => "width",
        "firstToo" => "first",
        "alsoIfFalsy" => "boolean",
        "v" => "default",
        name => name,
    }
}

pub(super) fn takes_list(filter: &str) -> bool {
    LIST_FILTERS.split(' ').any(|name| name == filter)
}

pub(super) fn is_test(name: &str) -> bool {
    TESTS.split(' ').any(|test| test == name)
}

/// The most arguments that a `@data` command takes, if there is one of this name.
pub(super) fn command(name: &str) -> Option<usize> {
    COMMANDS.iter().position(|commands| commands.split(' ').any(|command| command == name))
}

/// The `@data` command that an operator stands for.
pub(super) fn command_for(operator: &str) -> Option<&'static str> {
    Some(match operator {
        "=" => "set",
        "+=" => "add",
        "-=" => "subtract",
        "*=" => "multiply",
        "/=" => "divide",
        "++" => "increment",
        "--" => "decrement",
        "&&=" => "and",
        "||=" => "or",
        "&=" => "bitAnd",
        "|=" => "bitOr",
        _ => return None,
    })
}
