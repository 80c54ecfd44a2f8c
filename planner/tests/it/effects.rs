//! The list of effects leaves out nothing that a plan can do.

use crate::support::checked;

#[test]
fn effects_are_listed_however_a_tool_is_reached() {
    let all = "shop.refund shop.sendEmail";
    let cases = [
        ("shop.getOrder({ id: 'o' })", ""),
        ("shop.sendEmail({ to: '', body: '' }); wait(1)", "shop.sendEmail wait"),
        ("const { refund } = shop; [].map((a) => refund(a))", "shop.refund"),
        ("setTimeout(shop.refund, 1)", "shop.refund"),
        ("shop.refund.call(null, {})", "shop.refund"),
        (
            "class A { constructor(api) { this.api = api } go() { this.api.refund({}) } } new A(shop).go()",
            "shop.refund",
        ),
        ("class A { constructor(api) { this.api = api } go(f) { this.api[f]({}) } } new A(shop).go()", all),
        ("shop[shop.exportAll()]({})", all),
        ("Object.values(shop).forEach((f) => f({}))", all),
        ("const api = { ...shop }; api.refund({})", all),
        ("globalThis.shop.refund({})", "shop.refund"),
        ("const api = { pay: (a) => shop.refund(a) }; if (shop.getOrder({ id: '' }).error) api.pay({})", "shop.refund"),
        ("const api = { pay: shop.refund }; if (shop.getOrder({ id: '' }).error) api.pay({})", "shop.refund"),
        ("const run = (api) => api.refund({}); if (!shop.getOrder({ id: '' })) run(shop)", "shop.refund"),
    ];
    for (code, expected) in cases {
        let tools: Vec<_> = checked(code).effects.into_iter().map(|effect| effect.tool).collect();
        assert_eq!(tools.join(" "), expected, "{code}");
    }
    assert!(checked("shop.refund(x)").effects[0].needs_approval);
}
