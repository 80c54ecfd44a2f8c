//! The cost of a machine with nothing stored: a cold start, one tool call, and a snapshot. It prints medians.
#![allow(clippy::unwrap_used, clippy::panic)]

use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

use planscript_interpreter::{Call, Data, Machine, Request, Setup, Stop, ToolBinding, Unit};
use serde_json::{Value, json};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PLAN: &str = r#"const customer = await getCustomer({ id: "c1" });
const orders = await listOrders({ customer: customer.id });
let total = 0;
let late = 0;
let i = 0;
while (i < orders.length) {
  const order = orders[i];
  total = total + order.cents;
  if (order.daysLate > 3) {
    late = late + 1;
  }
  i = i + 1;
}
const ids = orders.map((order) => order.id);
let tone = "thanks";
if (late > 0) {
  tone = "sorry";
}
const sent = await sendMail({ to: customer.email, text: `${tone}: ${late} of ${ids.length} late` });
return total + late + sent.id;"#;
const LOOP: &str =
    "let sum = 0; for (let i = 0; i < 1000; i++) { const n = await get({ i: i }); sum = sum + n; } return sum;";
const HOLD: &str = r#"const rows = await get({ i: 0 }); const who = "ada"; const n = await get({ i: 1 }); return rows[rows.length - 1].id + n;"#;

fn main() {
    let tools = ["getCustomer", "listOrders", "sendMail", "get"]
        .map(|name| ToolBinding { path: vec![name.into()], ..ToolBinding::default() });
    let setup = Arc::new(Setup { tools: tools.into(), ..Setup::default() });
    let start = |source: &str| {
        let mut machine = Machine::new(setup.clone()).unwrap();
        machine.start(&unit(source)).unwrap();
        machine
    };
    let orders: Vec<_> = [0, 5, 1, 9, 2]
        .iter()
        .zip(1..)
        .map(|(late, n)| json!({ "id": format!("o{n}"), "cents": n * 100, "daysLate": late }))
        .collect();
    let replies = [json!({ "id": "c1", "email": "ada@example.com" }), json!(orders), json!({ "id": 7 }), json!(1)];
    let finish = |mut machine: Machine, expected: &str| loop {
        match next_stop(&mut machine) {
            Stop::Waiting => answer(&mut machine, |call| &replies[call.tool]),
            ending => break assert_eq!(ending, Stop::Completed(expected.into())),
        }
    };
    println!("cold            {:.1} us", median_us(|| finish(start(PLAN), "1509")));
    println!("round-trip      {:.2} us", median_us(|| finish(start(LOOP), "1000")) / 1000.0);
    for (name, count) in [("snapshot-small", 1), ("snapshot-10k", 10_000)] {
        let (mut machine, rows) = (start(HOLD), (0..count).map(record).collect());
        next_stop(&mut machine);
        answer(&mut machine, |_| &rows);
        next_stop(&mut machine);
        let (snapshot, units) = (machine.save(), [unit(HOLD)]);
        let load = || Machine::restore(setup.clone(), &units, &snapshot).unwrap();
        let (saving, loading) = (median_us(|| drop(black_box(machine.save()))), median_us(|| drop(black_box(load()))));
        finish(load(), &count.to_string());
        println!("{name:<15} {} B, save {saving:.0} us, load {loading:.0} us", snapshot.len());
    }
}

fn unit(source: &str) -> Unit {
    Unit { name: "plan.js".into(), source: source.into() }
}

fn next_stop(machine: &mut Machine) -> Stop {
    std::iter::repeat_with(|| machine.run()).find(|stop| *stop != Stop::Yielded).unwrap()
}

/// Like a real host, it reads each call's arguments and writes each reply.
fn answer<'a>(machine: &mut Machine, reply: impl Fn(&Call) -> &'a Value) {
    for request in machine.take_requests() {
        let Request::Call(call) = request else { panic!("{request:?}") };
        black_box(serde_json::from_str::<Value>(&call.args).unwrap());
        machine.deliver(call.id, &Ok(Data::new(reply(&call).to_string())), 0);
    }
}

/// Eight fields, about 200 bytes as JSON.
fn record(i: u32) -> Value {
    json!({
        "id": i, "name": format!("Customer {i:06}"), "email": format!("customer{i:06}@example.com"), "status": "open",
        "amount": f64::from(i) + 0.25, "active": i.is_multiple_of(2), "created": format!("2024-05-{:02}T12:00:00Z", i % 28 + 1),
        "note": format!("Asked about delivery {i:06}"),
    })
}

fn median_us(mut action: impl FnMut()) -> f64 {
    let (mut times, start) = (Vec::new(), Instant::now());
    while times.len() < 5 || start.elapsed() < Duration::from_secs(1) {
        let before = Instant::now();
        action();
        times.push(before.elapsed());
    }
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e6
}
