//! Correct scripts raise no error.

use crate::support::{cases, checked};

#[test]
fn correct_scripts_pass() {
    let alarms: Vec<_> = cases(include_str!("correct.txt"))
        .into_iter()
        .map(|code| (checked(&code), code))
        .filter(|(report, _)| !report.passes() || report.problems.iter().any(|p| p.message.contains("too large")))
        .map(|(report, code)| format!("{code}\n{:?}", report.problems))
        .collect();
    assert!(alarms.is_empty(), "{}", alarms.join("\n\n"));
}

#[test]
fn doubtful_code_gets_a_warning() {
    for code in [
        "if (shop.getOrder({ id: 'o' }).error) return 1",
        "return shop.getOrder({ id: 'o' }).status === 'late'",
        "const row = { a: 1 }; return row.note",
        "try { shop.listOrders({ limit: 500 }) } catch {}",
    ] {
        let report = checked(code);
        assert!(report.passes() && report.problems.len() == 1, "{code}: {report:?}");
    }
}
