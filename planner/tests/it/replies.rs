//! Replies are read as models really write them.

use planscript_models::{FinishReason, Reply};
use planscript_planner::Settings;

use crate::support::{planned, task};

/// The code, or why there is none. `§` stands for a fence.
async fn read(text: &str, finish_reason: FinishReason) -> Result<String, String> {
    let reply = Reply { finish_reason, ..text.replace('§', "```").into() };
    let (plan, _) = planned(&task("Work it out"), Settings { max_repairs: 0, ..Settings::default() }, [reply]).await;
    plan.map(|plan| plan.code.replace("```", "§")).map_err(|error| error.to_string())
}

#[tokio::test]
async fn the_script_is_found() {
    let replies = [
        "Plan.\n§js\nreturn 1;\n§\nDone.",
        "§TypeScript\nreturn 1;\n§",
        "§ javascript title=\"plan.js\"\nreturn 1;\n§",
        "§\nreturn 1;\n§",
        "~~~js\nreturn 1;\n~~~",
        "1. Run:\n\n     §js\n     return 1;\n     §",
        "Here it is: §js\nreturn 1;\n§",
        "\u{feff}Plan.\r\n\r\n§js\r\nreturn 1;\r\n§\r\n",
        "§js\nreturn 1;§",
        "§js\nreturn 1;",
        "return 1;",
        "§json\n{ \"a\": 1 }\n§\n§js\nreturn 1;\n§\n§sh\nnode plan.js\n§",
        "§js\nreturn 1;\n§\nIt prints:\n§\nTotal: 1\n§\nRun:\n§\nnode plan.js\n§\n§js\n{ total: 1 }\n§\n§js\n{ a: 1, b: 2 }\n§",
        "§ts\ninterface Row { a: 1 }\n§\n§\n{ \"a\": 1 }\n§\n§\nreturn 1;\n§",
        "§js\nreturn 0;\n§\nNo, rather:\n§js\nreturn 1;\n§",
        "§js\nreturn 1;\n§\nExample output:\n§js\nconst result = { total: 0 };\n§\nOr it will be:\n§js\nresult = 2\n§",
        "§js\nreturn (;\n§\nCorrected:\n§js\nreturn 1;\n§",
        "<think>\n§js\nreturn 0;\n§\n</think>\n§js\nreturn 1;\n§",
        "Draft:\n§js\nreturn 0;\n§\nNo.\n</think>\nreturn 1;",
        "<THINKING>A draft:\n§js\nreturn 0 +\n</THINKING>§js\nreturn 1;\n§",
        "<think>a</think>\n<think>§js\nreturn 0;\n§\n</think>return 1;",
        "<think>\n§js\nreturn '</think>';\n§\n§js\nf();\n§\n</think>\n§js\nreturn 1;\n§",
        "<|channel|>analysis<|message|>§js\nreturn 0;\n§\n<|end|><|start|>assistant<|channel|>final<|message|>return 1;",
        "◁think▷\n§js\nreturn 0;\n§\n◁/think▷\nreturn 1;",
        "§js\nreturn 1;\n§<|im_end|>",
        "<answer>§js\nreturn 1;\n§</answer>",
        "<code>\nreturn 1;\n</code>",
        "§js return 1;§",
        "§\njavascript\nreturn 1;\n§",
        "§js\nreturn 0;\n§\nThen the final script is:\n§js\nreturn 1;\n§",
        "I strip `<think>` and <think> tags.\n§js\nreturn 1;\n§\nSo </think> goes too.",
    ];
    let mut wrong = Vec::new();
    for reply in replies {
        let code = read(reply, FinishReason::Stop).await;
        if code.as_deref() != Ok("return 1;") {
            wrong.push((reply, code));
        }
    }
    assert_eq!(wrong, []);
}

#[tokio::test]
async fn fences_and_tags_inside_code_are_data() {
    for code in [
        "return '§' + `\n\\`\\`\\`\n`;",
        "return `<think>\na\n</think>\n`;",
        "return '<think>';",
        "/*\n§\n*/ return 1;",
    ] {
        assert_eq!(read(&format!("<think>x</think>\n`§js\n{code}\n`§"), FinishReason::Stop).await.as_deref(), Ok(code));
        assert_eq!(read(code, FinishReason::Stop).await.as_deref(), Ok(code));
        assert_eq!(read(&format!("<think>\nx\n</think>\n{code}"), FinishReason::Stop).await.as_deref(), Ok(code));
    }
}

#[tokio::test]
async fn wrappers_are_called_and_lines_stay_where_they_were() {
    let cases = [
        ("async () => {\n  return 1;\n}", "return (async () => {\n  return 1;\n})()"),
        ("async () => { result = 1 };", "(async () => { result = 1 })();"),
        ("(async () => 1)();", "return (async () => 1)();"),
        ("async function main() { return 1 }", "async function main() { return 1 }\nreturn main();"),
        ("const main = async () => 1;\nawait main();", "const main = async () => 1;\nreturn await main();"),
        ("function main() { result = 1 }\nmain();", "function main() { result = 1 }\nmain();"),
        ("async function main() { result = 1 }", "async function main() { result = 1 }\nmain();"),
        ("export default async function run() { return 1 }", "async function run() { return 1 }\nreturn run();"),
        (
            "export default function () { return n } const n = 1;",
            "const $plan = function () { return n }; const n = 1;\nreturn $plan();",
        ),
        ("export default async () => 1;", "const $plan = async () => 1;\nreturn $plan();"),
        ("const f = () => 1;\nexport default f;", "const f = () => 1;\nf;\nreturn f();"),
        ("export default { a: 1 };", "const $plan = { a: 1 };\nreturn $plan;"),
        ("export async function main() { return 1 }", "async function main() { return 1 }\nreturn main();"),
        ("export const result = 1;", "const result = 1;"),
        ("import {\n  shop,\n} from './tools';\nreturn 1;", "\n\n\nreturn 1;"),
        ("const n = 1;\n`${n} left`", "const n = 1;\nreturn `${n} left`"),
        ("const total = 1;\ntotal;", "const total = 1;\nreturn total;"),
    ];
    let mut wrong = Vec::new();
    for (code, expected) in cases {
        let found = read(&format!("§js\n{code}\n§"), FinishReason::Stop).await;
        if found.as_deref() != Ok(expected) {
            wrong.push((code, found));
        }
    }
    assert_eq!(wrong, []);
}

#[tokio::test]
async fn what_is_no_plan_is_named() {
    use FinishReason::{ContentFilter, Length, Other, Stop};
    let cases = [
        ("", Stop, "empty"),
        ("<think>a</think>\n", Stop, "empty"),
        ("Shall I go ahead?", Stop, "no script"),
        ("Done", Stop, "no script"),
        ("{ \"total\": 1 }", Stop, "no script"),
        ("§js\n// to do\n§", Stop, "block was empty"),
        ("§python\nresult = 1\n§", Stop, "python"),
        ("§\ndef f():\n  return 1\n§", Stop, "line 1"),
        ("§js\nconsole.log(1);\n§", Stop, "no output"),
        ("§js\nasync (tools) => tools.shop\n§", Stop, "never called"),
        ("§js\nasync function run(id) { shop.refund({ orderId: id, amount: 1 }) }\n§", Stop, "never called"),
        ("§js\nshop.sendEmail({ to: '', body: '' });\n§\nThen:\n§js\nreturn 1;\n§", Stop, "several"),
        ("§js\nreturn 0;\n§\nNo:\n§js\nreturn (;\n§", Stop, "several"),
        ("§js\nreturn 1;\n§\nIf you want it doubled:\n§js\nreturn 2;\n§", Stop, "several"),
        ("Step 1:\n§js\nresult = [1];\n§\nStep 2:\n§js\nresult = [...result, 2];\n§", Stop, "several"),
        ("<|channel|>analysis<|message|>So:\n§js\nreturn 0;\n§\nOr", Stop, "never ended"),
        ("<think>\n§js\nreturn 1;\n§", Stop, "never ended"),
        ("Sure. <think>So:\n§js\nreturn 1;\n§", Stop, "never ended"),
        ("§js\nreturn 1;", Length, "token limit"),
        ("§js\nreturn 1;\n§\nAnd then", Length, "token limit"),
        ("", Length, "Reasoning used up"),
        ("§js\nreturn 1;", Other("abort".into()), "never closed"),
        ("§js\nreturn 1;\n§", ContentFilter, "withheld"),
    ];
    for (reply, finish_reason, words) in cases {
        let outcome = read(reply, finish_reason).await;
        assert!(outcome.as_ref().is_err_and(|reason| reason.contains(words)), "{reply}: {outcome:?}");
    }
}

#[tokio::test]
async fn a_wrapper_that_expects_its_tools_as_arguments_is_no_plan() {
    let reply = "§js\nexport default async function ({ tools }) { return tools.count(); }\n§";
    assert!(read(reply, FinishReason::Stop).await.is_err());
}
