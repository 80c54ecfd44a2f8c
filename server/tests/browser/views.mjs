// Fills a site with runs of every kind, and visits each view in each of its states.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { REFUND } from "./standins.mjs";

/** @import { Page } from "playwright-core" */
/** @import { Site } from "./site.mjs" */

const FORM = `user.form({
  prompt: "Where should the replacement go?",
  schema: {
    type: "object",
    required: ["speed", "quantity", "giftWrap", "address"],
    properties: {
      speed: { enum: ["Standard", "Express", "Next day"] },
      quantity: { type: "integer", minimum: 1, description: "How many to send." },
      giftWrap: { type: "boolean" },
      address: { $ref: "#/$defs/address" },
      notify: { type: "array", items: { type: "string" } },
    },
    $defs: {
      address: { type: "object", required: ["street"], properties: { street: { type: "string" }, floor: { type: ["number", "null"] } } },
    },
  },
})`;
export const SCRIPTS = {
  form: `return ${FORM};`,
  refund: `return shop.refund({ order: "1038", amount: 19.9, reason: "Charged twice" });`,
};

/**
 * Gives each view's name, and what brings it up.
 * @param {Site} site
 * @returns {Promise<Record<string, (page: Page) => Promise<unknown>>>}
 */
export async function populate(site) {
  /** @type {(task: string, plan: string) => Promise<any>} */
  const ask = (task, plan) => (site.model.replies.push([plan]), site.api("runs?wait=60", { task }));
  /** @type {(task: string, words: string, code: string) => Promise<any>} */
  const script = (task, words, code) => ask(task, `${words}\n\n\`\`\`js\n${code}\n\`\`\``);

  const done = await ask(REFUND.task.replace("if one of", "if any of"), REFUND.plan);
  const failed = await script(
    "Check the total of order 977",
    "I look up the order and compare its total.",
    `const order = shop.getOrder({ id: "977" });\nif (order.total !== 80) throw new Error("The total differs from the invoice");\nreturn order;`,
  );
  const many = await script(
    "Track every open parcel",
    "I track them all at once.",
    `return Array.from({ length: 120 }, (_, n) => shop.trackParcel({ id: "P-" + n })).filter((parcel) => parcel.lost);`,
  );
  const later = await script(
    "Chase the carrier in three days",
    "I wait for the carrier's answer, for three days at most.",
    `const timer = new Promise((wake) => setTimeout(wake, 3 * 86_400_000));\nreturn await Promise.race([events.waitFor("carrier-replied"), timer]);`,
  );
  site.shop.faults.dropsNextEffect = true;
  const doubt = await script("Refund the double charge on order 1038", "I pay back the second charge.", SCRIPTS.refund);
  await site.api(`runs/${doubt.id}/approve?wait=60`, { call: doubt.waiting[0].id });
  const form = await script("Send Jonas a replacement kettle", "I ask where it should go.", SCRIPTS.form);
  const hidden = await script(
    "Note the new bank details of Harbor Supplies",
    "I store the details from their mail.",
    `shop.note({ supplier: "Harbor\\u200b Supplies", file: "invoice\\u202efdp.exe", lines: [{ sku: "K-2", count: 3 }, { sku: "K-9", count: 1 }], urgent: true });`,
  );
  const waiting = await ask(REFUND.task, REFUND.plan);
  await site.api(`runs/${done.id}/approve?wait=60`, { call: done.waiting[0].id });
  site.model.replies.push([
    "Dear Maya, we are sorry that a parcel went missing. ",
    "Your refund is on its",
    new Promise(() => {}),
  ]);
  const streaming = await site.api("runs", {
    code: `const { text } = llm.generateText({ prompt: "Write an apology to Maya" });\nreturn text;`,
  });
  const workflow = await site.api("runs?wait=60", { workflow: "workflows/support.yaml", model: "scripted:planner" });
  await site.api(`runs/${workflow.id}/pause`, {});
  writeFileSync(join(site.folder, "workflows/broken.yaml"), "name: Broken\nstart_state: nowhere\nstates: {}\n");

  /** @type {(address: string, text: string, ...buttons: (string | RegExp)[]) => (page: Page) => Promise<void>} */
  const at =
    (address, text, ...buttons) =>
    async (page) => {
      await page.goto(`${site.origin}/#${address}`);
      await page.reload();
      await page.getByRole("main").getByText(text).first().waitFor();
      for (const name of buttons) await page.getByRole("button", { name }).first().click();
      await page.locator("form [aria-disabled]").first().waitFor({ state: "detached" });
    };
  return {
    inbox: at("/inbox", "Needs approval"),
    run: at(`/runs/${waiting.id}`, "5 calls"),
    edit: at(`/runs/${hidden.id}`, "1 call", "Edit"),
    deny: at(`/runs/${waiting.id}?tab=variables`, "Maya Okafor", "Deny"),
    doubt: at(`/runs/${doubt.id}`, "1 call", "It happened"),
    question: at(`/runs/${form.id}`, "1 call"),
    completed: at(`/runs/${done.id}?tab=log`, "1 of 3 parcels lost"),
    step: at(`/runs/${done.id}`, "5 calls", /^shop.refund/),
    failed: at(`/runs/${failed.id}`, "1 call"),
    many: at(`/runs/${many.id}`, "120 calls"),
    timers: at(`/runs/${later.id}`, "1 call"),
    cancel: at(`/runs/${later.id}`, "1 call", "Cancel run"),
    streaming: at(`/runs/${streaming.id}`, "Your refund is on its"),
    "workflow-run": at(`/runs/${workflow.id}`, "listen"),
    runs: at("/runs", REFUND.task),
    "no-match": at("/runs?q=zebra", "No run matches"),
    start: at("/new", "What should be done?"),
    workflows: at("/workflows", "Support desk"),
    workflow: at("/workflows/workflows%2Fsupport.yaml", "Run it"),
    "workflow-cycle": at("/workflows/workflows%2Freview.oaf", "Run it"),
    "workflow-inputs": at("/workflows/workflows%2Frelease-notes.mdx", "Run it"),
    "workflow-broken": at("/workflows/workflows%2Fbroken.yaml", "until its file is corrected"),
    "not-found": at("/runs/none", "Not found"),
    account: at("/inbox", "Needs approval", "dana"),
    async settled(page) {
      await at("/inbox", "Needs approval", "Approve")(page);
      await site.api(`runs/${hidden.id}/deny`, { call: hidden.waiting[0].id });
      await site.run(SCRIPTS.refund);
      await page.getByText("settled elsewhere").waitFor();
      await page.getByRole("button", { name: "Show 1 new" }).waitFor();
    },
  };
}
