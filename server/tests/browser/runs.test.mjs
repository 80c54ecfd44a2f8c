import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import { secretOf } from "./site.mjs";
import { REFUND } from "./standins.mjs";
import { button, check, see } from "./suite.mjs";
import { populate, SCRIPTS } from "./views.mjs";

/** @import { Page } from "playwright-core" */

/** @type {(page: Page, selector: string) => Promise<DOMRect[]>} */
const boxesOf = (page, selector) =>
  page.evaluate(
    (all) => [...document.querySelectorAll(all)].map((one) => one.getBoundingClientRect().toJSON()),
    selector,
  );

check("a model's text shows as it arrives, and the log goes on after a restart without repeating", async (site) => {
  let finish = () => {};
  site.model.replies.push(["Dear Maya, ", new Promise((resolve) => (finish = () => resolve(null))), "we are sorry."]);
  const code = `console.log("first");\nllm.generateText({ prompt: "Apologise" });\nconsole.log(events.waitFor("sent"));`;
  const run = await site.api("runs", { code });
  const page = await site.open(`/runs/${run.id}?tab=log`);
  await see(page.locator(".streaming"), "Dear Maya,");
  await see(page.locator("[data-mark=active]"), "generateText");
  finish();
  await see(page, "Dear Maya, we are sorry.");
  await button(page, "Send it now").click();

  site.expected = /net::ERR_/;
  await site.kill();
  await site.restart();
  await page.getByLabel("What it carries").fill(`"second"`);
  await button(page, "Send event").click();
  await see(page.getByRole("tabpanel"), "second");
  assert.deepEqual(await page.locator(".log li").allTextContents(), ["first", "second"]);
});

check("a reply that the script reads piece by piece is shown whole", async (site) => {
  site.model.replies.push(["One, ", "two."]);
  const run = await site.run(`const seen = new Set();
    for await (const piece of llm.streamText({ prompt: "Count" }).textStream) seen.add(piece);`);
  const page = await site.open(`/runs/${run.id}?tab=variables`);
  await see(page.locator(".reply"), /^One, two\.$/);
  await see(page.getByRole("tabpanel"), /Set\(\d\)/);
});

check("the timeline shows overlap, and a step can be forked and the fork cancelled", async (site) => {
  site.model.replies.push([REFUND.plan]);
  const run = await site.api("runs?wait=60", { task: REFUND.task });
  const page = await site.open(`/runs/${run.id}`);
  await see(page, "5 calls");
  await page.clock.setFixedTime(Date.now() + 3 * 86_400_000);
  await see(page, "3 days in all");
  const [order, ...parcels] = await boxesOf(page, ".track .work");
  assert.equal(parcels.filter((bar) => bar.width > 5 && bar.left > order.left).length, 3);
  assert.ok(parcels[2].left < parcels[1].right && parcels[1].left < parcels[2].right);

  await button(page, /^shop.getOrder/).click();
  await page.getByText("Give this step another result").click();
  await page.getByLabel("Its result").fill(`{ "id": "9", "total": 12, "parcels": ["P-72"] }`);
  await button(page, "Fork from this step").click();
  await see(page, "Forked from another run");
  await see(page.getByRole("article"), /^12$/);

  await button(page, "Cancel run").click();
  await page.getByLabel("Reason").fill("Only a trial");
  await button(page, "Cancel the run").click();
  await page.mouse.move(0, 0);
  await see(page, "The run was cancelled by dana: Only a trial");
  assert.equal((await site.api(`runs/${run.id}`)).status, "waiting");
});

check("a run that moves on does not move the control under the mouse", async (site) => {
  const run = await site.run(`events.waitFor("go");\n${SCRIPTS.refund}`);
  const page = await site.open(`/runs/${run.id}`, "dana", { viewport: { width: 600, height: 1200 } });
  const tab = page.getByRole("tab", { name: "Log" });
  await see(page, "1 call");
  await tab.hover();
  const place = await tab.boundingBox();
  await site.api(`runs/${run.id}/events`, { name: "go" });
  await see(page, "The wait is over.");
  await see(page, "2 calls");
  assert.deepEqual([await tab.boundingBox(), await button(page, "Approve").count()], [place, 0]);
  await page.mouse.move(0, 0);
  await button(page, "Approve").waitFor();
});

check("thousands of calls and log lines are paged", async (site) => {
  const run = await site.run(
    `for (let days = 0; days < 3000; days++) console.log(addToDate(new Date(0), { days }));\nshop.getOrder({ id: "1" });`,
  );
  const page = await site.open(`/runs/${run.id}`);
  await see(page, "1–25 of 3,001");
  await button(page, "Last page").click();
  await button(page, /^shop.getOrder/).waitFor();
  await page.getByLabel("Filter the calls").fill("nothing");
  await see(page, "No call matches.");
  await page.getByRole("tab", { name: "Log" }).click();
  await see(page, "1–200 of 3,000");
});

check("runs are searched, filtered and paged at addresses that can be kept", async (site) => {
  site.model.replies.push([REFUND.plan]);
  await site.api("runs?wait=60", { task: REFUND.task });
  for (let n = 0; n < 25; n++) await site.run("return 1;");
  const page = await site.open("/runs");
  await page.getByRole("link", { name: "Older" }).click();
  await see(page, REFUND.task);
  await page.getByRole("link", { name: "Newest" }).click();
  await page.getByText(REFUND.task).waitFor({ state: "detached" });
  await page.getByLabel("Search runs").fill("parcels");
  await see(page, REFUND.task);
  await page.getByLabel("Completed").check();
  await page.reload();
  await see(page, "No run matches");
  assert.equal(await page.getByLabel("Search runs").inputValue(), "parcels");
});

check("a workflow is drawn with nothing overlapping, and runs with its inputs", async (site) => {
  const states = Array.from({ length: 6 }, (_, n) => {
    const ways = [n, (n + 1) % 6, (n + 3) % 6].map((to) => ({
      state: `s${to}`,
      description: `When the case calls for step ${to}`,
    }));
    return [
      `s${n}`,
      { type: "prompt", prompt: "Go on", next_options: [...ways, { state: "end", description: "Done" }] },
    ];
  });
  const tangle = { name: "Tangle", start_state: "s0", states: Object.fromEntries(states) };
  writeFileSync(join(site.folder, "workflows/tangle.yaml"), JSON.stringify(tangle));
  const page = await site.open("/workflows");
  await page.getByRole("link", { name: "Tangle" }).click();
  await page.getByRole("img").waitFor();
  const boxes = await boxesOf(page, ".graph g");
  const overlapping = boxes.filter((a, at) =>
    boxes.slice(at + 1).some((b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom),
  );
  assert.deepEqual(
    [await page.locator(".graph .node").count(), await page.locator(".graph .way").count(), overlapping],
    [8, 24, []],
  );

  const greeting =
    '---\ninput:\n  name:\n    type: text\n    message: Whom to greet\n---\n\nGreet {name}.\n\n<GenText as="greeting" model="scripted:planner" />\n';
  writeFileSync(join(site.folder, "workflows/greet.mdx"), greeting);
  site.model.replies.push(["Hello, Ana."]);
  await page.goto(`${site.origin}/#/workflows/greet`);
  await page.getByLabel("Name").fill("Ana");
  await button(page, "Run workflow").click();
  await page.getByRole("heading", { name: "Result" }).waitFor();
  await see(page, "Hello, Ana.");
  await see(page.getByRole("group", { name: "Code" }), "Whom to greet");

  writeFileSync(join(site.folder, "workflows/hello.njk"), "Hello from {{ city }}");
  await page.goto(`${site.origin}/#/workflows/hello`);
  await page.getByText("More options").click();
  await page.getByLabel("Other inputs").fill(`{ "city": "Oslo" }`);
  await button(page, "Run workflow").click();
  await see(page, "Hello from Oslo");
});

check("eight tabs share the browser's six connections, and all stay live", async (site) => {
  const run = await site.run(SCRIPTS.refund);
  const tabs = [await site.open(`/runs/${run.id}`)];
  while (tabs.length < 8) {
    const tab = await tabs[0].context().newPage();
    await tab.goto(tabs[0].url());
    await see(tab, "1 call");
    tabs.push(tab);
  }
  await button(tabs[3], "Approve").click();
  await tabs[3].mouse.move(0, 0);
  for (const tab of tabs) await see(tab, "R-1");
});

check("a visitor signs in, and keeps the address that they came for", async (site) => {
  const page = await site.open("/workflows", null);
  site.expected = /status of 401/;
  await page.getByLabel("Token").fill("wrong");
  await button(page, "Sign in").click();
  await see(page, "does not know that token");
  await page.getByLabel("Token").fill(secretOf("auditor"));
  await button(page, "Sign in").click();
  await see(page, "Support desk");
  await button(page, "auditor").click();
  await button(page, "Sign out").click();
  await page.reload();
  await page.getByLabel("Token").waitFor();
});

check("every view passes axe's checks, light and dark, and fits a phone", async (site) => {
  const page = await site.open("/inbox", "dana", { reducedMotion: "reduce" });
  site.expected = /status of (404|422)/;
  const faults = [];
  for (const [name, visit] of Object.entries(await populate(site))) {
    await visit(page);
    await page.evaluate(axe.source);
    for (const [colorScheme, width] of /** @type {const} */ ([
      ["dark", 320],
      ["light", 1280],
    ])) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 900 });
      /** @type {axe.AxeResults} */
      const { violations } = await page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })");
      faults.push(
        ...violations.map(({ id, nodes }) => `${name}, ${colorScheme}: ${id} at ${nodes[0].html.slice(0, 120)}`),
      );
      if ((await page.evaluate(() => document.documentElement.scrollWidth)) > width)
        faults.push(`${name} is wider than ${width}`);
    }
  }
  assert.deepEqual(faults, []);
});
