//! Plans made from a seed. Each has one right outcome, whatever the order in which its calls end.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// What a plan may contain.
#[derive(Clone, Copy, PartialEq)]
pub enum Mix {
    /// Every kind of effect, timers and `Promise.all`.
    Effects,
    /// Slow reads that may fail, one at a time, with payments that they can see.
    Reads,
}

struct Writer {
    random: TestRng,
    mix: Mix,
    is_async: bool,
    last: i64,
}

pub fn plan(seed: u8, mix: Mix) -> String {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let mut writer = Writer { is_async: random.next_u32().is_multiple_of(2), random, mix, last: 0 };
    let statements: Vec<_> = (0..3 + writer.below(4)).map(|_| writer.statement()).collect();
    format!("const out = [];\n{}\nreturn out;", statements.join("\n"))
}

impl Writer {
    fn below(&mut self, bound: u32) -> u32 {
        self.random.next_u32() % bound
    }

    /// A call with no `await`. Its `n` differs from every other's, given that `offset` is under 100.
    fn bare_call(&mut self, offset: &str, fail: &str) -> String {
        let (tools, slowest): (&[_], _) = match self.mix {
            Mix::Effects => (&["get", "model", "pay", "pay", "put", "refund"], 2),
            Mix::Reads => (&["get", "get", "get", "model", "paid", "paid", "pay"], 7),
        };
        let tool = tools[self.below(tools.len() as u32) as usize];
        self.last += 100;
        let ms = self.below(slowest);
        format!("shop.{tool}({{ n: {} + {offset}, ms: ({ms} + 3 * {offset}) % {slowest}, fail: {fail} }})", self.last)
    }

    fn call(&mut self, offset: &str, fail: &str) -> String {
        let call = self.bare_call(offset, fail);
        if self.is_async { format!("(await {call})") } else { call }
    }

    fn statement(&mut self) -> String {
        let (count, bad) = (2 + self.below(if self.mix == Mix::Reads { 6 } else { 2 }), self.below(3));
        let (repeat, fails) = (format!("for (let i = 0; i < {count}; i++)"), format!("i === {bad}"));
        match self.below(11) {
            0 => format!("console.log(out.length, {});", self.call("0", "false")),
            1 => format!("{repeat} out.push({});", self.call("i", "false")),
            2 => format!(
                "{repeat} try {{ out.push({}); }} catch (e) {{ console.log(e.message); }}",
                self.call("i", &fails)
            ),
            3 => format!("{repeat} if ({} % 20 === 0) out.push({});", self.call("i", "false"), self.call("i", "false")),
            4 => format!(
                "{repeat} {{ const a = {} % 7; out.push({}); }}",
                self.call("i", "false"),
                self.call("(a * 10 + i)", "false")
            ),
            5 => format!("{repeat} {{ if ({} % 30 === 10) break; out.push(i); }}", self.call("i", "false")),
            6 if !self.is_async => format!("out.push([0, 1, 2].map((i) => {}));", self.call("i", "false")),
            6 | 7 if self.is_async && self.mix == Mix::Effects => {
                let call = self.bare_call("i", &fails);
                format!(
                    "out.push((await Promise.allSettled([0, 1, 2].map((i) => {call}))).map((r) => r.value ?? r.status));"
                )
            }
            8 if self.is_async => "await new Promise((wake) => setTimeout(wake, 1));".into(),
            9 if bad == 0 => format!("{repeat} console.log({});", self.call("i", "i === 1")),
            _ => format!("out.push({} + {});", self.call("0", "false"), self.call("0", "false")),
        }
    }
}
