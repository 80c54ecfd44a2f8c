//! `addToDate` and `summarizeData`.

use planscript_models::{FinishReason, Models, Reply, ScriptedModel};
use planscript_tools::{CallContext, Progress, add_to_date, summarize_data};

use crate::{assert_has, call, call_in, observed};

#[tokio::test]
async fn dates_follow_the_calendar_of_the_run() {
    for (zone, from, duration, to) in [
        ("UTC", "2024-01-31T10:00", r#"{"months":1}"#, "2024-02-29T10:00"),
        ("UTC", "2024-02-29T10:00", r#"{"years":1,"months":1}"#, "2025-03-29T10:00"),
        ("UTC", "2024-03-31T10:00", r#"{"months":-1,"days":2,"hours":-1.5,"seconds":60}"#, "2024-03-02T08:31"),
        ("UTC", "2024-01-08T00:00", r#"{"weeks":-1,"minutes":-1}"#, "2023-12-31T23:59"),
        ("Europe/Paris", "2024-03-30T11:00", r#"{"days":1}"#, "2024-03-31T10:00"),
        ("Europe/Paris", "2024-03-30T11:00", r#"{"hours":24}"#, "2024-03-31T11:00"),
        ("Europe/Paris", "2024-10-27T01:30", "{}", "2024-10-27T01:30"),
    ] {
        let context = CallContext::new("run").with_time_zone(zone);
        let output = call_in(context, &add_to_date(), &format!(r#"["{from}:00.000Z",{duration}]"#)).await.unwrap();
        assert_eq!((output.json, output.dates), (format!("\"{to}:00.000Z\""), vec![String::new()]));
    }
}

#[tokio::test]
async fn a_bad_date_or_duration_is_refused() {
    for (arguments, words) in [
        (r#"[null,{}]"#, "`date`"),
        (r#"["2024-01-01",{"day":1}]"#, "`duration.day`"),
        (r#"["2024-01-01",{"days":null}]"#, "`duration.days`"),
        (r#"["2024-01-01",{"years":2000000000}]"#, "cannot add"),
        (r#"["2024-01-01",{"hours":1e300}]"#, "cannot add"),
    ] {
        assert_has(call(&add_to_date(), arguments).await.unwrap_err(), words);
    }
}

#[tokio::test]
async fn a_summary_is_streamed_counted_and_whole() {
    let cut = Reply { finish_reason: FinishReason::Length, .."Two iss".into() };
    let script = ScriptedModel::new(["Two issues.".into(), "<think>hm</think>\nDone".into(), cut]);
    let (tool, (context, recorder)) = (summarize_data(script.clone()), observed());
    let arguments = r#"[{"data":[{"id":1}],"prompt":"Count them"}]"#;
    assert!(tool.spec().marks.read_only && tool.spec().marks.costly);
    assert_eq!(call_in(context, &tool, arguments).await.unwrap().json, r#""Two issues.""#);
    assert_has(script.requests()[0].text(), "[{\"id\":1}]\n\nCount them");
    let expected =
        [Progress::Text("Two ".into()), Progress::Text("issues.".into()), Progress::Usage(Default::default())];
    assert_eq!(*recorder.0.lock().unwrap(), expected);
    assert_eq!(call(&tool, arguments).await.unwrap().json, r#""Done""#);
    assert_has(call(&tool, arguments).await.unwrap_err(), "token limit");

    let none = Models::default().with_environment([("", "")].into_iter().collect());
    assert_has(call(&summarize_data(none), arguments).await.unwrap_err(), "--model");
}
