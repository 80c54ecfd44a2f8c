//! `planscript.toml`.

use planscript::{Agent, Config, Runtime};

use crate::shop::{Shop, completed, failed, waiting};

async fn configured(shop: &Shop, text: &str) -> planscript::Result<Runtime> {
    shop.in_memory().configure(&Config::parse(text)?).await
}

#[tokio::test]
async fn rules_marks_limits_zone_and_locale_apply() {
    let text = r#"
        time_zone = "Asia/Tokyo"
        locale = "de-DE"
        limits = { calls = 3 }
        tools."shop.getOrder".needs_approval = true

        [[approval]]
        tool = "shop.refund"
        when = { field = "amount", at_most = 100 }
        action = "allow"
    "#;
    let shop = Shop::default();
    let runtime = configured(&shop, &format!("\u{feff}{}", text.replace('\n', "\r\n"))).await.unwrap();
    let agent = |code| Agent::<String>::from_code(&runtime, code);
    assert_eq!(completed(&mut agent("return `${new Date(0).getHours()} ${1.5.toLocaleString()}`;")).await, "9 1,5");
    waiting(&mut agent("shop.getOrder({ id: 'o1' });")).await;
    waiting(&mut agent("for (const amount of [100, 101]) shop.refund({ id: 'o1', amount });")).await;
    assert_eq!(shop.effects(), ["refund o1 100"]);
    assert_eq!(failed(&mut agent("for (;;) shop.mail({ id: 'a' });")).await.name, "LimitError");
}

#[tokio::test]
async fn rules_and_marks_hold_for_every_way_to_ask_a_model() {
    for (tool, rest) in [
        ("llm.generateText", "}).text"),
        ("llm.streamText", "}).text"),
        ("llm.generateObject", "output: 'no-schema' }).object"),
        ("llm.streamObject", "output: 'no-schema' }).object"),
    ] {
        let (shop, code) = (Shop::default(), format!("return {tool}({{ prompt: 'Hello', {rest};"));
        let denying = configured(&shop, &format!("[[approval]]\ntool = '{tool}'\naction = 'deny'")).await.unwrap();
        let error = failed(&mut Agent::<String>::from_code(&denying, &code)).await;
        assert!(error.message.starts_with(&format!("{tool} was denied")), "{error:?}");

        let asking = configured(&shop, &format!("tools.'{tool}'.needs_approval = true")).await.unwrap();
        let mut agent = Agent::<String>::from_code(&asking, &code);
        waiting(&mut agent).await;
        assert_eq!(agent.run().unwrap().waiting[0].tool.as_deref(), Some(tool));
    }
}

#[tokio::test]
async fn mistakes_are_named() {
    let rule = |tool: &str| format!("[[approval]]\ntool = '{tool}'\naction = 'deny'");
    for (text, named) in [
        ("\nmodle = 'a:b'".into(), "line 2: unknown field `modle`"),
        ("[limits]\ncals = 1".into(), "cals"),
        ("[calls]\ntimeout_seconds = -1".into(), "timeout_seconds"),
        ("approval_expires = '0s'".into(), "expires"),
        ("[tools.'shop.get']\nhidden = true".into(), "shop.get"),
        ("[servers.a]\nargs = []".into(), "command"),
        (rule("shop.refnud"), "shop.refnud"),
        (rule("shpo.*"), "shpo.*"),
    ] {
        let error = configured(&Shop::default(), &text).await.err().unwrap().to_string();
        assert!(error.contains(named), "{error}");
    }
    for tool in ["shop.delete*", "*.drop", "off.refund"] {
        assert!(configured(&Shop::default(), &format!("servers.off.disabled = true\n{}", rule(tool))).await.is_ok());
    }
}

#[test]
fn an_error_does_not_quote_a_key() {
    for text in [
        "[providers.a]\napi_key = 'sk-12345'",
        "[providers]\na = 'sk-12345'",
        "[servers.a]\nenv = 'K=sk-12345'",
        "a = sk-12345",
    ] {
        let error = Config::parse(text).unwrap_err().to_string();
        assert!(!error.contains("sk-12345"), "{error}");
    }
}

#[test]
fn paths_are_relative_to_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(Config::FILE);
    std::fs::write(&path, "database = 'runs.db'\nservers.a = { command = 'a', cwd = 'tools' }").unwrap();
    let config = Config::load(path).unwrap();
    assert_eq!(config.database.unwrap(), folder.path().join("runs.db"));
    assert_eq!(config.servers.servers["a"].cwd.as_deref(), folder.path().join("tools").to_str());
}

#[test]
fn every_example_in_the_manual_is_valid() {
    let pages = [include_str!("../../docs/configuration.md"), include_str!("../../README.md")];
    let blocks: Vec<_> = pages.iter().flat_map(|page| page.split("```toml\n").skip(1)).collect();
    assert!(!blocks.is_empty());
    for block in blocks {
        Config::parse(block.split("```").next().unwrap()).unwrap();
    }
}
