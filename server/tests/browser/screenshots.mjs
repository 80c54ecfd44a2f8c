// Takes a picture of every view, wide and narrow, light and dark: node screenshots.mjs FOLDER [VIEW...]

import { join } from "node:path";
import { launchBrowser, startSite } from "./site.mjs";
import { populate } from "./views.mjs";

const [folder = "screenshots", ...only] = process.argv.slice(2);
const SIZES = { wide: { width: 1280, height: 800 }, narrow: { width: 390, height: 800 } };

/** @type {(page: import("playwright-core").Page, name: string) => Promise<void>} */
async function shoot(page, name) {
  for (const [size, viewport] of Object.entries(SIZES)) {
    await page.setViewportSize(viewport);
    // A window as tall as the page keeps the fixed bars at its edges.
    const height = await page.evaluate(() => (document.querySelector("dialog") ? 0 : document.body.scrollHeight));
    await page.setViewportSize({ ...viewport, height: Math.max(viewport.height, height) });
    for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: join(folder, `${name}-${size}-${colorScheme}.png`) });
    }
  }
}

const browser = await launchBrowser();
const site = await startSite(browser);
site.expected = /^Failed to load resource/;
try {
  await shoot(await site.open("/inbox", null), "sign-in");
  const page = await site.open("/inbox");
  await shoot(page, "empty");
  for (const [name, visit] of Object.entries(await populate(site))) {
    if (only.length > 0 && !only.includes(name)) continue;
    await page.setViewportSize(SIZES.wide);
    await visit(page);
    await page.mouse.move(0, 0);
    await shoot(page, name);
  }
  await page.goto(`${site.origin}/#/runs`);
  await page.getByRole("search").waitFor();
  await site.kill();
  await page.getByText("Reconnecting").waitFor();
  await shoot(page, "offline");
} finally {
  site.complaints.forEach((complaint) => console.error(complaint));
  await site.close();
  await browser.close();
}
