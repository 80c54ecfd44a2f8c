//! No pattern or text takes unbounded time, memory or native stack.

use planscript_regex::{Budget, Scratch, Stop};

use crate::compile;

fn test(pattern: &str, text: &str, budget: &mut Budget) -> Result<bool, Stop> {
    let regex = compile(pattern, "").unwrap();
    regex.find(text.as_bytes(), 0, &mut Scratch::default(), budget).map(|found| found.is_some())
}

#[test]
fn a_runaway_spends_the_whole_budget_and_stops() {
    for pattern in ["^(a+)+$", "(?:a|aa)*b", "(?:){4000000000}", r"(a*)*\1b"] {
        let mut budget = Budget::new(200_000);
        assert_eq!(test(pattern, &("a".repeat(50) + "!"), &mut budget), Err(Stop::Steps), "{pattern}");
        assert_eq!(budget.steps, 0);
    }
}

#[test]
fn a_runaway_can_be_interrupted() {
    let mut budget = Budget { steps: u64::MAX, interrupted: &|| true };
    assert_eq!(test("^(a+)+$", &("a".repeat(50) + "!"), &mut budget), Err(Stop::Interrupted));
}

#[test]
fn the_backtrack_stack_is_bounded() {
    assert_eq!(test("(?:|){4000000000}", "", &mut Budget::new(u64::MAX)), Err(Stop::Memory));
}

#[test]
fn common_near_misses_take_linear_steps() {
    let text = " ".repeat(10_000) + &"a".repeat(10_000) + "!";
    for pattern in [r"\s+$", r".*x", r"(\w+)@", r"^\s*\w+\d", "needle"] {
        let mut budget = Budget::new(100_000);
        assert_eq!(test(pattern, &text, &mut budget), Ok(false), "{pattern}");
        assert!(budget.steps < 95_000, "{pattern} was not charged for");
    }
}

#[test]
fn nesting_and_size_are_limited() {
    let nest = |open: &str, close: &str, depth| open.repeat(depth) + "a" + &close.repeat(depth);
    assert_eq!(test(&nest("(x|", ")+", 250), "a", &mut Budget::new(1_000_000)), Ok(true));
    assert!(compile(&nest("[", "]", 250), "v").is_ok());
    for pattern in [nest("(", ")", 100_000), nest("(?=", ")", 100_000), nest("[", "]", 100_000)] {
        assert_eq!(compile(&pattern, "v").unwrap_err().message, "Regular expression nested too deeply");
    }
    for pattern in ["a".repeat(1_000_000), r"\p{Any}".repeat(10_000)] {
        assert_eq!(compile(&pattern, "u").unwrap_err().message, "Regular expression too large");
    }
}
