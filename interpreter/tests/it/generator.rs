//! Writes random programs that end, and whose logs show the order in which everything was evaluated.

/// Getters, setters, conversions and iterators that log, change variables and call the tool.
const PRELUDE: &str = r#"
let a = 1, b = "2", c = [1, 2, 3], d = { x: 1, y: { z: 2 } }, ticks = 0;
const show = (v) => typeof v === "function" ? "fn" : v instanceof Error ? v.name : Object.is(v, -0) ? "-0"
  : typeof v !== "object" || v === null ? typeof v + String(v).slice(0, 60) : Array.isArray(v) ? `[${v.length}]` : "object";
const t = (n, v) => { console.log(`${n} ${show(v)}`); if (++ticks > 400) throw new RangeError(); return v; };
const o = {
  p: 1, q: null,
  get g() { a++; return t("get", PAUSE(this.p)); }, set g(v) { b = a; this.p = t("set", PAUSE(1)); },
  m(v, w) { return t("m", this === o ? w ?? v : "lost"); },
};
const hook = { valueOf() { a = 7; return t("valueOf", PAUSE(3)); }, toString() { c = [a]; return t("toString", PAUSE("p")); } };
const counted = { [Symbol.iterator]() { let i = 0; return {
  next: () => ({ done: t("next", PAUSE(i++)) >= 3, get value() { return t("value", i); } }), return: () => t("closed", {}) }; } };
class Base { #n = PAUSE(2); constructor(v) { this.x = v; } get n() { return this.#n++; } m(v) { return t("base", v); } }
class Sub extends Base { y = t("field", this.n); constructor(v, w) { super(w); } m(v) { return super.m(PAUSE(4)) + 1; } }
"#;

pub struct Generator {
    state: u64,
    /// Tools give promises, so the program calls them only under `await`.
    asynchronous: bool,
    context: Context,
    names: u32,
}

#[derive(Clone, Default)]
struct Context {
    variables: Vec<String>,
    /// The labels of the loops around.
    loops: Vec<String>,
    may_yield: bool,
    may_await: bool,
    may_return: bool,
}

/// In a template, `E` is an expression, `T` a target, `V` a variable, `I` an iterable, `S` statements, `N` a new number,
/// `B` and `A` a binary and an assigning operator, and `F`, `G`, `H` and `J` the body of a function, a generator, an
/// async function and an async generator. Each follows a `%`.
const LEAVES: &str = "%V|%V|%V|%V|0|1|-2.5|3|'s'|''|'4'|null|undefined|true|o.g|o.p|o.q|hook|c|d|d.y|c.length|NaN";
const EXPRESSIONS: &[&str] = &[
    "(%E %B %E)",
    "(%E %B %E)",
    "(%E %B %E %B %E)",
    "t(%N, %E)",
    "t(%N, %E)",
    "PAUSE(%N)",
    "PAUSE(%N)",
    "(%T %A %E)",
    "(%T %A %E)",
    "(%T++)",
    "(--%T)",
    "(%E ? %E : %E)",
    "(%E && %E)",
    "(%E || %E)",
    "(%E ?? %E)",
    "(!%E)",
    "(- %E)",
    "(typeof %E)",
    "(%E, %E)",
    "`${%E}-${%E}`",
    "[%E, ...%I, %E]",
    "({ x: %E, [%E]: %E, ...%E })",
    "({ x: %E, get y() { return t(%N, a) } }).y",
    "(%E)?.x",
    "(%E)?.[%E]?.z",
    "(%E)?.m?.(%E)",
    "o.m(%E, %E)",
    "o[%E]",
    "c[%E]",
    "o.m(...%I)",
    "((p, q = %V) => {%F})(%E)",
    "new Sub(%E, %E).m(%E)",
    "[...%I].map((p) => {%F}).length",
    "[3, 1, 2].sort((p, q) => t(%N, p - q) + PAUSE(0))[0]",
    "[...%I].reduce((p, q) => {%F}, %E)",
    "([%T, %T = %E] = %I)",
    "({ x: %T, g: %T = %E } = o)",
    "(delete d[%E])",
    "(%E in o)",
    "(%E instanceof Base)",
    "JSON.stringify([%V, o, { toJSON: () => PAUSE(5) }])",
    "Math.max(%E, %E)",
    "'a-b'.replace(/\\w/g, (p) => t(%N, p) + PAUSE(1))",
    "[%E, hook].join()",
    "Object.entries(o).length",
    "((p, ...q) => q.length)`a${%E}b${%E}`",
];
const ITERABLES: &[&str] =
    &["c", "counted", "[%E, %E]", "'xy'", "new Set([%E, 1])", "(function* () {%G})()", "c.entries()"];
const TARGETS: &str = "%V|%V|%V|o.g|o.p|d.x|o[hook]|d[t(%N, 'x')]|t(%N, d).y|c[1]";
const STATEMENTS: &[&str] = &[
    "t(%N, %E);",
    "t(%N, %E);",
    "t(%N, %E);",
    "%E;",
    "%T %A %E;",
    "if (%E) {%S} else {%S}",
    "if (%E && !%E || %E) {%S}",
    "try {%S} catch (e) { t(%N, e); %S}",
    "try {%S} finally { t(%N, a); %S}",
    "try {%S} catch {%S} finally {%S}",
    "switch (%E) { case %E: {%S} case 1: {%S} break; default: {%S} case 3: {%S} }",
    "if (%E) throw %E;",
    "{ const { x: p = %E, ...q } = d, [r, , ...s] = %I; t(%N, p); t(%N, s); }",
];
const LOOPS: &[&str] = &[
    "for (let $ = 0, n = 0; n < 3 && t(%N, 1); n++, $++)",
    "for (let $ of %I)",
    "for (let $ in o)",
    "for (let [$ = %V] of [[], [%E]])",
];
const ASYNC_STATEMENTS: &[&str] = &[
    "(async () => {%H})().then((p) => t(%N, p)).catch((e) => show(e));",
    "Promise.resolve(%V).then(() => {%F}).finally(() => t(%N, a)).catch(() => {});",
];
const AWAITS: &[&str] = &[
    "(await %E)",
    "(await echo(%N))",
    "(await (async () => {%H})())",
    "(await { then(p) { p(t(%N, a)); } })",
    "(await Promise.all([%E, echo(%N), (async () => {%H})()])).length",
    "(await Promise.race([echo(%N), (async () => {%H})()]))",
];

impl Generator {
    pub fn program(seed: u64, depth: u32) -> String {
        let asynchronous = seed.is_multiple_of(3);
        let context =
            Context { variables: vec!["a".into(), "b".into()], may_await: asynchronous, ..Context::default() };
        let mut generator =
            Self { state: seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1, asynchronous, context, names: 0 };
        let body: Vec<_> =
            (0..depth - 1).map(|_| generator.fill("try {%S} catch (e) { console.log(show(e)); }", depth)).collect();
        let program = format!("{PRELUDE}{}\nconsole.log(show(a) + show(b));\n", body.join("\n"));
        program.replace("PAUSE", if asynchronous { "" } else { "echo" })
    }

    fn below(&mut self, bound: usize) -> usize {
        self.state ^= self.state << 13;
        self.state ^= self.state >> 7;
        self.state ^= self.state << 17;
        (self.state >> 16) as usize % bound
    }

    fn one_of(&mut self, templates: &[&str], depth: u32) -> String {
        let template = templates[self.below(templates.len())];
        self.fill(template, depth.saturating_sub(1))
    }

    fn one_in(&mut self, alternatives: &str, separator: char) -> String {
        self.one_of(&alternatives.split(separator).collect::<Vec<_>>(), 0)
    }

    fn fill(&mut self, template: &str, depth: u32) -> String {
        let mut parts = template.split('%');
        let mut text = parts.next().unwrap().to_owned();
        for part in parts {
            let (hole, rest) = part.split_at(1);
            text += &match hole {
                "E" => self.expression(depth),
                "T" => self.one_in(TARGETS, '|'),
                "V" => self.one_in(&self.context.variables.join("|"), '|'),
                "I" => self.one_of(&ITERABLES[..if depth == 0 { 2 } else { ITERABLES.len() }], depth),
                "S" => (0..=self.below(2)).map(|_| self.statement(depth)).collect(),
                "B" => self.one_in("+ + - * / < >= == === != & >>>", ' '),
                "A" => self.one_in("= = += -= *= ||= &&= ??=", ' '),
                "N" => self.name().to_string(),
                _ => self.function(matches!(hole, "G" | "J"), matches!(hole, "H" | "J"), depth),
            };
            text += rest;
        }
        text
    }

    fn name(&mut self) -> u32 {
        self.names += 1;
        self.names
    }

    fn within(&mut self, change: impl FnOnce(&mut Context), template: &str, depth: u32) -> String {
        let outer = self.context.clone();
        change(&mut self.context);
        let text = self.fill(template, depth);
        self.context = outer;
        text
    }

    fn function(&mut self, may_yield: bool, may_await: bool, depth: u32) -> String {
        let enter = |context: &mut Context| {
            *context = Context { may_yield, may_await, may_return: true, loops: Vec::new(), ..context.clone() };
        };
        self.within(enter, if may_yield { "yield %E; %S yield %E;" } else { "%S return %E;" }, depth)
    }

    fn expression(&mut self, depth: u32) -> String {
        match self.below(10) {
            _ if depth == 0 => self.one_in(LEAVES, '|'),
            0 | 1 => self.one_in(LEAVES, '|'),
            2 if self.context.may_yield => self.one_of(&["(yield %E)", "(yield* %I)"], depth),
            3 | 4 if self.context.may_await => self.one_of(AWAITS, depth),
            _ => self.one_of(EXPRESSIONS, depth),
        }
    }

    fn statement(&mut self, depth: u32) -> String {
        let (name, inner) = (format!("v{}", self.name()), depth.saturating_sub(1));
        match self.below(12) {
            _ if depth == 0 => self.fill("t(%N, %E);", 0),
            0 | 1 => {
                let awaited = ["for await (let $ of %I)", "for await (let $ of (async function* () {%J})())"];
                let heads = if self.context.may_await && self.below(2) == 0 { &awaited[..] } else { LOOPS };
                let head = heads[self.below(heads.len())].replace('$', &name);
                let enter = |context: &mut Context| {
                    context.variables.push(name.clone());
                    context.loops.push(name.clone());
                };
                format!("{name}: {} {}", self.fill(&head, inner), self.within(enter, "{%S}", inner))
            }
            2 => {
                let value = self.expression(inner);
                format!(
                    "{{ let {name} = {value}; {} }}",
                    self.within(|context| context.variables.push(name.clone()), "%S%S", inner)
                )
            }
            3 | 4 if !self.context.loops.is_empty() => {
                let (label, exit) =
                    (self.one_in(&self.context.loops.join("|"), '|'), self.one_in("break|continue", '|'));
                self.fill(&format!("if (%E) {exit} {label};"), inner)
            }
            5 if self.context.may_return => self.fill("if (%E) return %E;", inner),
            6 if self.asynchronous => self.one_of(ASYNC_STATEMENTS, depth),
            _ => self.one_of(STATEMENTS, depth),
        }
    }
}
