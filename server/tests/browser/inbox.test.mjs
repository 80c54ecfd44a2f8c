import assert from "node:assert/strict";
import { REFUND } from "./standins.mjs";
import { button, card, check, hasFocus, see } from "./suite.mjs";
import { SCRIPTS } from "./views.mjs";

/** @import { Site } from "./site.mjs" */

/** @type {(site: Site, run: { id: string }) => Promise<any>} */
const ended = (site, { id }) => site.api(`runs/${id}?wait=60`);

check("a task goes through the inbox to its result, across a restart of the server", async (site) => {
  site.model.replies.push([REFUND.plan]);
  const page = await site.open("/inbox");
  assert.doesNotMatch(page.url(), /token/);
  await page.getByRole("link", { name: "Start a task" }).click();
  await page.getByLabel("What should be done?").fill(REFUND.task);
  await button(page, "Start task").click();
  await see(page, "I look up order 1042");
  await see(page.locator("[data-mark=waiting]"), "shop.refund");
  await see(page, "1,344 tokens");

  await page.getByRole("link", { name: "Inbox" }).click();
  await page.getByRole("heading", { name: "Inbox" }).waitFor();
  const refund = card(page, REFUND.task);
  await see(refund, "Parcel P-72 was lost in transit");
  await button(refund, "Edit").click();
  await refund.getByLabel("amount").fill("40.25");

  site.expected = /net::ERR_/;
  await site.kill();
  await see(page, "Reconnecting");
  await button(refund, "Approve with changes").click();
  await see(refund, "it is safe to try again");
  await site.restart();
  await page.getByText("Reconnecting").waitFor({ state: "detached" });
  assert.equal(site.shop.effects.length, 0);

  await button(refund, "Approve with changes").click();
  await refund.getByRole("link", { name: "See the run" }).click();
  await see(page, "Refunded Maya Okafor, receipt R-1.");
  assert.deepEqual(
    site.shop.effects.map(({ args }) => args),
    [{ order: "1042", amount: 40.25, reason: "Parcel P-72 was lost in transit" }],
  );
  await button(page, /^shop.refund/).click();
  await see(page.getByRole("dialog"), "Approved by dana");
});

check("hostile text stays text", async (site) => {
  const markup = `<img src=x onerror="console.log(1)"><script>console.log(2)</script><a href="javascript:0">`;
  const text = JSON.stringify(markup);
  const code = `const seen = ${text};\nconsole.log(seen);\nshop.shout({ [seen]: seen });\nreturn user.choose({ prompt: seen, options: [seen] });`;
  site.model.replies.push([`${markup}\n\n\`\`\`js\n${code}\n\`\`\``]);
  await site.api("runs?wait=60", { task: markup });
  const page = await site.open("/inbox");
  /** @param {number} times */
  async function isText(times) {
    await page
      .getByText(markup)
      .filter({ visible: true })
      .nth(times - 1)
      .waitFor();
    assert.equal(await page.locator("main :is(img, script, b, [href^=javascript])").count(), 0);
  }
  await isText(4);
  await see(page, "<b>loudly</b>");
  await button(page, "Approve").click();
  await page.getByRole("link", { name: "See the run" }).click();
  await page.getByLabel(markup).check();
  await button(page, "Send answer").click();
  await page.getByRole("heading", { name: "Result" }).waitFor();
  for (const tab of ["Variables", "Log"]) {
    await page.getByRole("tab", { name: tab }).click();
    await see(page.getByRole("tabpanel"), markup);
    await isText(4);
  }
  await page.goto(`${site.origin}/#/runs`);
  await page.getByRole("search").waitFor();
  await isText(1);

  const write = () => (document.body.innerHTML = "<b>");
  site.expected = /Trusted/;
  await assert.rejects(page.evaluate(write), /TrustedHTML/);
});

check("hidden characters are shown, in keys too, and an edit keeps them", async (site) => {
  const args = {
    "to\u200b": "a",
    file: "invoice\u202efdp.exe",
    rest: ["\u0007\r\n\u00a0\u{e0041}\ud800"],
    emoji: "é😀",
  };
  const run = await site.run(`shop.note(${JSON.stringify(args)}); shop.note({ file: "a\\r\\nb\\u202e", n: 1 });`);
  const page = await site.open(`/runs/${run.id}`);
  await see(page, "contain hidden characters");
  const marks = ["U+200B", "U+202E", "U+0007", "U+000D", "U+00A0", "U+E0041", "U+D800"];
  assert.deepEqual(await page.locator("article mark").allTextContents(), marks);
  assert.doesNotMatch(await page.getByRole("main").innerText(), /\u202e/);
  assert.match(await page.getByRole("article").innerText(), /^[ -~\né😀]+$/u);
  await button(page, "Edit").click();
  assert.match(await page.getByRole("textbox").inputValue(), /^[ -~\né😀]+$/u);
  await button(page, "Approve with changes").click();
  await page.mouse.move(0, 0);

  await button(page, "Edit").click();
  await page.getByLabel("n", { exact: true }).fill("2");
  await button(page, "Approve with changes").click();
  await page.mouse.move(0, 0);
  await page.getByRole("heading", { name: "Result" }).waitFor();
  assert.deepEqual(
    site.shop.effects.map(({ args }) => args),
    [args, { file: "a\r\nb\u202e", n: 2 }],
  );
});

check("a large integer is shown and sent with every digit", async (site) => {
  await site.run(`shop.refund({ order: "7", amount: JSON.parse('"9007199254740993"'), reason: "" });`);
  const page = await site.open("/inbox");
  assert.equal(await page.locator(".literal").textContent(), "9007199254740993");
  await button(page, "Edit").click();
  await page.getByLabel("order", { exact: true }).fill("8");
  await button(page, "Approve with changes").click();
  await page.getByRole("link", { name: "See the run" }).click();
  await page.getByRole("heading", { name: "Result" }).waitFor();
  assert.match(site.shop.effects[0].body, /\{"order":"8","amount":9007199254740993,"reason":""\}/);
});

check("a huge value is drawn in parts, and says what is left", async (site) => {
  const run = await site.run(
    `shop.note({ text: "x".repeat(3e6) + "\\u202e", rows: Array.from({ length: 1e5 }, (_, n) => ({ n })), last: "\\u200b".repeat(1e5) });`,
  );
  const page = await site.open(`/runs/${run.id}`);
  await see(page, "contain hidden characters");
  await button(page, "Show 2,997,001 more characters").click();
  assert.ok(await hasFocus(button(page, "Show 2,991,001 more characters")));
  await button(page, "Show 99,950 more items").waitFor();
  await button(page, "Show 99,980 more characters").waitFor();
  assert.ok((await page.locator("*").count()) < 2000);
  await button(page, "Download").waitFor();
});

check("a question's form is made from its schema", async (site) => {
  const run = await site.run(SCRIPTS.form);
  const page = await site.open("/inbox");
  await button(page, "Send answer").click();
  await see(page, "Choose one.");
  await page.getByLabel("Express").check();
  await page.getByLabel("Quantity").fill("1,5");
  await button(page, "Send answer").click();
  await see(page, "Write a whole number");
  assert.ok(await hasFocus(page.getByLabel("Quantity")));
  await page.getByLabel("Quantity").fill(" 02 ");
  await page.getByLabel("No", { exact: true }).check();
  await page.getByLabel("Street").fill("Dock 4");
  for (const name of ["Ana", "Bo", "Cy"]) {
    await button(page, "Add an item").click();
    await page.keyboard.type(name);
  }
  await button(page, "Remove item 2").click();
  await button(page, "Send answer").click();
  await see(page, "Answer sent.");
  const answer = {
    speed: "Express",
    quantity: 2,
    giftWrap: false,
    address: { street: "Dock 4" },
    notify: ["Ana", "Cy"],
  };
  assert.deepEqual((await ended(site, run)).output, answer);
});

check("each kind of question can be answered, and a refused answer says why", async (site) => {
  const run = await site.run(`return await Promise.all([
    user.ask({ prompt: "Long?", multiline: true }),
    user.list({ prompt: "Names?" }),
    user.form({ prompt: "Either?", schema: { anyOf: [{ type: "string" }, { type: "array" }] } }),
    user.form({ prompt: "Some?", schema: { type: "array", items: { enum: [1, 2, 3] } } }),
  ]);`);
  const page = await site.open("/inbox");
  await card(page, "Long?").getByRole("textbox").fill("one\ntwo");
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.evaluate(() => navigator.clipboard.writeText("Ana\r\nBo\r\n"));
  await card(page, "Names?").getByRole("textbox").press("Control+V");
  await card(page, "Some?").getByLabel("3").check();
  const either = card(page, "Either?");
  site.expected = /status of 422/;
  for (const [typed, problem] of [
    ["[", "This is not JSON"],
    ["5", "does not fit"],
  ]) {
    await either.getByRole("textbox").fill(typed);
    await button(either, "Send answer").click();
    await see(either, problem);
  }
  await either.getByRole("textbox").fill("[5]");
  for (const prompt of ["Long?", "Names?", "Either?", "Some?"]) {
    await button(card(page, prompt), "Send answer").click();
    await see(card(page, prompt), "Answer sent.");
  }
  assert.deepEqual((await ended(site, run)).output, ["one\ntwo", ["Ana", "Bo"], [5], [3]]);
});

check("a call in doubt is settled in each of three ways", async (site) => {
  /** @param {string} choice */
  async function choose(choice) {
    site.shop.faults.dropsNextEffect = true;
    const run = await site.run(SCRIPTS.refund);
    await site.api(`runs/${run.id}/approve?wait=60`, { call: run.waiting[0].id });
    const page = await site.open("/inbox");
    await see(page, "may or may not have happened");
    await button(page, new RegExp(`^${choice}`)).click();
    return { page, run };
  }
  let { page, run } = await choose("It happened");
  await page.getByLabel("Receipt").fill("by-phone");
  await button(page, "Record as done").click();
  await see(page, "Recorded as done.");
  assert.deepEqual([(await ended(site, run)).output, site.shop.effects.length], [{ receipt: "by-phone" }, 1]);

  ({ page, run } = await choose("It did not happen"));
  await button(page, "Send it again").click();
  await see(page, "Sent again.");
  assert.deepEqual([(await ended(site, run)).output, site.shop.effects.length], [{ receipt: "R-3" }, 3]);

  ({ page, run } = await choose("Give up on it"));
  await button(page, "Give up").click();
  await see(page, "Given up.");
  assert.deepEqual([(await ended(site, run)).error.name, site.shop.effects.length], ["ApprovalDenied", 4]);
});

check("a late approval loses, says so, and does not send a doubted call again", async (site) => {
  const run = await site.run(SCRIPTS.refund);
  const page = await site.open("/inbox");
  await button(page, "Approve").waitFor();
  await page.route("**/approve", async (route) => {
    site.shop.faults.dropsNextEffect = true;
    await site.api(`runs/${run.id}/approve?wait=60`, { call: run.waiting[0].id });
    await route.continue();
  });
  site.expected = /status of 409/;
  await button(page, "Approve").click();
  await see(page, "Your decision was not applied");
  assert.deepEqual([(await ended(site, run)).waiting[0].kind, site.shop.effects.length], ["in_doubt", 1]);
});

check("an approval whose answer is lost is not reported as lost itself", async (site) => {
  const run = await site.run(SCRIPTS.refund);
  const page = await site.open("/inbox");
  await page.route("**/approve", (route) => route.fetch().then(() => route.abort()));
  site.expected = /net::ERR_/;
  await button(page, "Approve").click();
  await see(page, "perhaps by your earlier try");
  assert.deepEqual([(await ended(site, run)).status, site.shop.effects.length], ["completed", 1]);
});

check("live updates move nothing, and keep the focus and what was typed", async (site) => {
  await site.run(`return user.ask({ prompt: "Which colour?" });`);
  const other = await site.run(SCRIPTS.refund);
  const page = await site.open("/inbox");
  const [answer, send] = [page.getByLabel("Your answer"), button(page, "Send answer")];
  await answer.fill("Tea");
  const place = await send.boundingBox();

  await site.api(`runs/${other.id}/deny`, { call: other.waiting[0].id });
  await see(page, "settled elsewhere");
  await site.run(`shop.note({ n: 1 });`);
  await button(page, "Show 1 new").waitFor();
  assert.deepEqual([await send.boundingBox(), await hasFocus(answer)], [place, true]);

  await button(page, "Show 1 new").click();
  await see(page, "shop.note");
  assert.deepEqual([await page.getByRole("article").count(), await answer.inputValue()], [2, "Tea"]);
});

check("a long inbox is paged, and what is pushed off a page stays open", async (site) => {
  const ask = (/** @type {number} */ n) => site.run(`user.ask({ prompt: "Question ${n}?" });`);
  for (let n = 0; n < 22; n++) await ask(n);
  const page = await site.open("/inbox");
  await see(page, "22 calls wait");
  await ask(22);
  await button(page, "Show 1 new").waitFor();
  assert.equal(await button(page, "Send answer").count(), 20);
  await page.getByRole("link", { name: "Older" }).click();
  await see(page, "Question 0?");
});

check("the keyboard alone starts a task and denies its call", async (site) => {
  site.model.replies.push([REFUND.plan]);
  const page = await site.open("/inbox");
  /** @param {import("playwright-core").Locator} control */
  async function reach(control) {
    await control.waitFor();
    for (let presses = 0; !(await hasFocus(control)); presses++) {
      assert.ok(presses < 30, `${control} cannot be reached`);
      await page.keyboard.press("Tab");
    }
    assert.equal(await control.evaluate((element) => getComputedStyle(element).outlineStyle), "solid");
  }
  await reach(page.getByRole("link", { name: "New task" }));
  await page.keyboard.press("Enter");
  await page.getByLabel("What should be done?").waitFor();
  await page.keyboard.type(REFUND.task);
  await page.keyboard.press("Control+Enter");
  await reach(button(page, "Deny"));
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
  assert.ok(await hasFocus(button(page, "Deny")));
  await page.keyboard.press("Enter");
  await page.keyboard.type("It arrived today");
  await page.keyboard.press("Enter");
  await see(page, "shop.refund was denied by dana: It arrived today");
  await reach(page.getByRole("tab", { name: "Timeline" }));
  await page.keyboard.press("ArrowLeft");
  await see(page, "1 of 3 parcels lost");
  assert.equal(site.shop.effects.length, 0);
});

check("a token is offered only what it may do", async (site) => {
  const run = await site.run(SCRIPTS.refund);
  const agent = await site.open(`/runs/${run.id}`, "agent");
  await button(agent, "Cancel run").waitFor();
  await see(agent, "Someone who may approve");
  assert.equal(await button(agent, "Approve").count(), 0);

  const auditor = await site.open(`/runs/${run.id}`, "auditor");
  await button(auditor, /^shop.refund/).click();
  await see(auditor.getByRole("dialog"), "Charged twice");
  assert.equal(
    await auditor
      .locator("button, a")
      .filter({ hasText: /Approve|Cancel|Pause|Fork|New task/ })
      .count(),
    0,
  );
});
