//! What `parse` accepts, what it refuses and where, and that no source brings it down.

use planscript_syntax::{Diagnostic, Lines, MAX_DEPTH, Options, bound_names, offset, parse, parse_module};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use swc_common::Spanned;
use swc_ecma_ast::{Decl, Expr, Stmt};

fn errors(source: &str) -> Vec<Diagnostic> {
    parse(source, Options::default(), |_| ()).err().unwrap_or_default()
}

#[test]
fn valid_programs_are_accepted() {
    let sources = [
        "",
        "return await f();",
        "for await (const x of xs) { await x }",
        "const n: number = await f(); return n",
        "#!/usr/bin/env planscript\nlet a",
        "\u{feff}#!/usr/bin/env planscript\r\nlet a",
        "await 1; function f() { var await = 1; return await }",
        "var a; var a; function a() {} function a() {}",
        "function f(a) { var a; function a() {} { let a } }",
        "{ let a } var a; { let a } function g() { let a }",
        "try {} catch (e) { var e; { let e } }",
        "for (let i;;) { let i }",
        "const a = 1; a = 2",
        "(function f() { let f })",
        "class A { get #x() { return 1 } set #x(v) {} m(o) { return #x in o && class { n = o?.#x } } }",
        "class A extends B { x = super.y; constructor() { (() => super())() } static { super.z; var a } }",
        "({ m() { super.x = 1 }, __proto__: null, ['__proto__']: 1, __proto__ }); ({ __proto__: a, __proto__: b } = c)",
        "enum E { A, B = 2 } const enum F { X = 'x' } interface E2 { a(x: 1n, x: 2): void } type E3 = 1",
        "function f(a: string): void; function f(a: any) {} declare const f2: number; declare function g(): void",
        "declare namespace shop { export function get(): void; const a: number } const shop = 1",
        "abstract class A<T> { constructor(private a: T, readonly b = 1) {} abstract m(): void; declare x: number }",
        "try {} catch (e: any) { (e as any).x = <number>y!; (a as any) = 1 }",
        "function f(this: Window, a?: number) {}",
        "let using = 1, async = 2, of = 3, accessor; using\nx",
        "/(?<=#)\\d+/gu",
    ];
    for source in sources {
        assert_eq!(errors(source), [], "{source}");
    }
}

/// `»` marks where the error must be.
#[test]
fn invalid_programs_are_refused_at_the_right_place() {
    let cases = [
        ("let a; let »a", "already"),
        ("let a; { var »a }", "already"),
        ("{ { var a } let »a }", "already"),
        ("function a() {} const »a = 1", "already"),
        ("{ function a() {} function »a() {} }", "already"),
        ("class A {} class »A {}", "already"),
        ("switch (1) { case 1: let a; case 2: let »a }", "already"),
        ("for (let i;;) { var »i }", "already"),
        ("try {} catch (e) { let »e }", "already"),
        ("try {} catch ({ e }) { var »e }", "already"),
        ("function f(a) { let »a }", "already"),
        ("function f(a, [»a]) {}", "already"),
        ("(a, »a) => 1", "already"),
        ("class A { #x; »#x() {} }", "already"),
        ("class A { #x } a.»#x", "enclosing class"),
        ("class A { #x; m() { delete »this.#x } }", "deleted"),
        ("({ __proto__: 1, »'__proto__': 2 })", "once"),
        ("let x: number; delete »x", "delete"),
        ("let x: number; function f() { »super.x }", "super"),
        ("let x: number; class A { constructor() { »super() } }", "super"),
        ("»import a from 'a'", "Modules"),
        ("»export const a = 1", "Modules"),
        ("await »import('a')", "Modules"),
        ("x = »import.meta.url", "Modules"),
        ("»with (a) {}", "`with`"),
        ("x = »/(a/", "regular expression"),
        ("x = »/a/uv", "egular expression"),
        ("x = »10n", "BigInt"),
        ("»@sealed class A {}", "Decorators"),
        ("{ »using a = f() }", "`using`"),
        ("»namespace A { export const a = 1 }", "Namespaces"),
        ("const a = »<div>hi</div>;", "JSX"),
        ("xs.map(x => { »await f(x) })", "`async`"),
        ("xs.map(x => »await f(x))", "`async`"),
        ("x = »010", "leading zero"),
        ("x = { »a = 1 }", ""),
        ("»a?.b = 1", "assign"),
        ("const »a;", "initialized"),
        ("let n: number = 1; const b = »;", "xpr"),
        ("await 1 »} async function g() {", ""),
        ("»break", "break"),
    ];
    let mut wrong = Vec::new();
    for (marked, word) in cases {
        let found = errors(&marked.replace('»', ""));
        let column = marked.find('»').unwrap() as u32 + 1;
        if !found.first().is_some_and(|error| error.column == column && error.message.contains(word)) {
            wrong.push(format!("{marked}: {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn an_open_bracket_is_named() {
    for source in ["if (a) {", "f(1, ", "x = [1"] {
        assert!(errors(source)[0].message.contains("ends too early"), "{:?}", errors(source));
    }
}

#[test]
fn the_grammar_that_is_tried_first_wins() {
    let arguments = |typescript_first| {
        let count = |body: &[Stmt]| body[0].as_expr().unwrap().expr.as_call().unwrap().args.len();
        parse("f(a < b, c > (d))", Options { typescript_first, ..Options::default() }, count).unwrap()
    };
    assert_eq!((arguments(false), arguments(true)), (2, 1));
}

#[test]
fn places_count_lines_and_utf16_units() {
    let source = "\u{feff}a\r\n'é😀', b\rc\u{2028}d";
    let lines = Lines::new(source);
    let place = |c| lines.locate(source, source.find(c).unwrap() as u32);
    assert_eq!([place('a'), place('b'), place('c'), place('d')], [(1, 1), (2, 8), (3, 1), (4, 1)]);
    for source in ["\u{feff}  x", "\u{feff}  x; function f(await) {}"] {
        assert_eq!(parse(source, Options::default(), |body| offset(body[0].span_lo())), Ok(5));
    }
}

#[test]
fn templates_read_crlf_as_a_line_feed() {
    let texts = parse("`a\r\nb`", Options::default(), |body| {
        let part = &body[0].as_expr().unwrap().expr.as_tpl().unwrap().quasis[0];
        (part.cooked.as_ref().unwrap().as_str().unwrap().to_owned(), planscript_syntax::raw_text(part))
    });
    assert_eq!(texts, Ok(("a\nb".into(), "a\nb".into())));
}

#[test]
fn modules_can_be_let_through() {
    assert_eq!(parse_module("import a from 'a'; export default 1", Options::default(), <[_]>::len), Ok(2));
}

#[test]
fn a_pattern_binds_names_in_order() {
    let names = parse("let { a, b: [c = d, ...e], ...f } = g", Options::default(), |body| {
        let Stmt::Decl(Decl::Var(decl)) = &body[0] else { panic!() };
        let mut names = String::new();
        bound_names(&decl.decls[0].name, &mut |name| names += &name.sym);
        names
    });
    assert_eq!(names.unwrap(), "acef");
}

#[test]
fn long_chains_leave_room_to_recurse() {
    fn depth(expr: &Expr) -> usize {
        let frame = std::hint::black_box([0u8; 1500]);
        expr.as_bin().map_or(0, |sum| depth(&sum.left)) + 1 + usize::from(frame[0])
    }
    let terms = MAX_DEPTH - 10;
    let source = vec!["a"; terms].join("+");
    assert_eq!(parse(&source, Options::default(), |body| depth(&body[0].as_expr().unwrap().expr)), Ok(terms));
    assert_eq!(errors(&format!("a{}", ".b()".repeat(4000))), []);
    assert_eq!(errors(&format!("x = {}{}", "[".repeat(1000), "]".repeat(1000))), []);
    assert_eq!(errors(&format!("if (a) {{}}{}", " else if (a) {}".repeat(1000))), []);
}

#[test]
fn hostile_sources_get_a_clear_refusal() {
    let openers =
        ["(", "[", "{", "a=>", "!", "`${", "f<{[", "x={a:", "if(a)", "a?b:", "a=", "new ", "a**", "async(", "<T>"];
    let links = ["+a", ".b()", "!", "``", "?.a", " as T"];
    let deep = openers.map(|opener| opener.repeat(100_000) + "1");
    let long = links.iter().flat_map(|link| ["", ";)"].map(|end| format!("a{}{end}", link.repeat(60_000))));
    let types = ["[]", ".a"].map(|link| format!("let a: T{}", link.repeat(60_000)));
    for source in deep.into_iter().chain(long).chain(types) {
        assert!(!errors(&source).is_empty(), "{}", &source[..20]);
    }
    assert!(errors(&"(".repeat(100_000))[0].message.contains("nested too deeply"));
    assert!(errors(&format!("if(a);{}", "else if(a);".repeat(50_000)))[0].message.contains("`else if`"));
    assert!(errors(&" ".repeat((1 << 20) + 1))[0].message.contains("too large"));
}

#[test]
fn a_small_stack_is_enough() {
    let thread = std::thread::Builder::new().stack_size(64 << 10).spawn(|| errors("((((((((((((((1))))))))))))))"));
    assert_eq!(thread.unwrap().join().unwrap(), []);
}

const TOKENS: &[&str] = &[
    "a", "await", "async", "(", ")", "{", "}", "[", "]", "<", ">", "=>", "=", ",", ";", ":", "?", ".", "`", "${", "/",
    "class", "function", "let", "#x", "'é'", "\n", "*", "...", "super", "1", "as", "@", "enum", "declare", "\\u",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
    #[test]
    fn any_tokens_parse_or_get_a_placed_error(tokens in prop::collection::vec(prop::sample::select(TOKENS), 0..14)) {
        if let Err(found) = parse(&tokens.join(" "), Options::default(), |_| ()) {
            prop_assert!(!found.is_empty());
            prop_assert!(found.iter().all(|error| error.line >= 1 && !error.message.contains("could not be parsed")));
        }
    }
}
