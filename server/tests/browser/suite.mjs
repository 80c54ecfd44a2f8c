// What the tests of the page share.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchBrowser, startSite } from "./site.mjs";

/** @import { Locator, Page } from "playwright-core" */

const browser = await launchBrowser();
after(() => browser.close());

/**
 * A test with a server of its own. It also fails if any page logs an error or asks another host.
 * @param {string} name
 * @param {(site: import("./site.mjs").Site) => Promise<void>} body
 */
export function check(name, body) {
  test(name, { timeout: 300_000 }, async () => {
    const site = await startSite(browser);
    try {
      await body(site);
      assert.deepEqual(site.complaints, []);
    } finally {
      await site.close();
    }
  });
}

/** @type {(within: Page | Locator, text: string | RegExp) => Promise<void>} */
export const see = (within, text) => within.getByText(text).filter({ visible: true }).first().waitFor();

/** @type {(within: Page | Locator, name: string | RegExp) => Locator} */
export const button = (within, name) => within.getByRole("button", { name, exact: true });

/** @type {(page: Page, text: string) => Locator} */
export const card = (page, text) => page.getByRole("article").filter({ hasText: text });

/** @param {Locator} control */
export const hasFocus = (control) => control.evaluate((element) => element === document.activeElement);
