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

const COMMANDS: &str = "set delete push unshift concat pop shift reverse sort sortWith at arraySlice merge deepMerge \
    append text toUpperCase toLowerCase trim trimStart trimEnd slice substring replace replaceAll split charAt repeat \
    add subtract multiply divide increment decrement min max and or bitAnd bitOr not bitNot";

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

pub(super) fn takes_list(filter: &str) -> bool {
    LIST_FILTERS.split(' ').any(|name| name == filter)
}

pub(super) fn is_test(name: &str) -> bool {
    TESTS.split(' ').any(|test| test == name)
}

pub(super) fn is_command(name: &str) -> bool {
    COMMANDS.split(' ').any(|command| command == name)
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
