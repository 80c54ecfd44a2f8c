// The real program serving a temporary folder, and Chromium to look at it.
//
// PLANSCRIPT names the program, if it is not the debug build. CHROMIUM names the browser, if it is not on the PATH.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { startModel, startShop } from "./standins.mjs";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const PROGRAM = resolve(process.env.PLANSCRIPT ?? join(ROOT, "target/debug/planscript"));

export const TOKENS = { dana: "all", agent: "read,run", auditor: "read" };
/** @param {keyof typeof TOKENS} name */
export const secretOf = (name) => `${name}-0123456789-0123456789`;

export function launchBrowser() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ];
  return chromium.launch({ executablePath, args });
}

/** @typedef {Awaited<ReturnType<typeof startSite>>} Site */

/** @param {import("playwright-core").Browser} browser */
export async function startSite(browser) {
  const scratch = mkdtempSync(join(tmpdir(), "planscript-"));
  const folder = join(scratch, "support");
  const [shop, model] = [await startShop(), await startModel()];
  cpSync(join(ROOT, "examples/workflows"), join(folder, "workflows"), { recursive: true });
  writeFileSync(
    join(folder, "planscript.toml"),
    `model = "scripted:planner"\nproviders.scripted.base_url = "${model.url}"\nservers.shop.url = "${shop.url}"\n`,
  );
  const tokens = Object.entries(TOKENS).map(
    ([name, scopes]) => `${name} ${scopes} ${secretOf(/** @type {any} */ (name))}`,
  );

  /** @param {string} port */
  async function serve(port) {
    const env = { PLANSCRIPT_TOKENS: tokens.join(";") };
    const child = spawn(PROGRAM, ["serve", "--json", "--quiet", "--port", port], {
      cwd: folder,
      env,
      stdio: ["ignore", "pipe", "inherit"],
    });
    for await (const line of createInterface(child.stdout)) return { child, url: new URL(JSON.parse(line).url) };
    throw new Error(`${PROGRAM} did not start`);
  }
  let server = await serve("0");
  const { origin, port } = server.url;

  /** What no page may do: throw, complain, break its policy, or ask another host. */
  const complaints = /** @type {string[]} */ ([]);
  /** @type {import("playwright-core").BrowserContext[]} */
  const contexts = [];

  const site = {
    origin,
    folder,
    shop,
    model,
    complaints,
    /** The failed requests that a test causes on purpose. Chromium logs each as an error. */
    expected: /(?!)/,

    async kill() {
      if (server.child.kill("SIGKILL")) await once(server.child, "exit");
    },
    async restart() {
      server = await serve(port);
    },

    /**
     * @param {string} path
     * @param {object} [body] With one, it is a POST.
     */
    async api(path, body) {
      const headers = { Authorization: `Bearer ${secretOf("dana")}`, "Content-Type": "application/json" };
      const response = await fetch(`${origin}/api/${path}`, {
        method: body ? "POST" : "GET",
        headers,
        body: JSON.stringify(body),
      });
      const text = await response.text();
      if (!response.ok) throw new Error(`${path}: ${text}`);
      return JSON.parse(text || "null");
    },

    /**
     * Starts a script, and gives its run once that waits or has ended.
     * @param {string} code
     */
    run: (code) => site.api("runs?wait=60", { code }),

    /**
     * A new browser profile, signed in by the link.
     * @param {string} address What follows the `#`.
     * @param {keyof typeof TOKENS | null} [who]
     * @param {import("playwright-core").BrowserContextOptions} [options]
     */
    async open(address, who = "dana", options = {}) {
      const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, ...options });
      contexts.push(context);
      context.setDefaultTimeout(20_000);
      context.on("weberror", (error) => complaints.push(String(error.error().stack)));
      context.on("console", (message) => site.expected.test(message.text()) || complaints.push(message.text()));
      context.on("request", (request) => new URL(request.url()).origin === origin || complaints.push(request.url()));
      const page = await context.newPage();
      if (who) {
        await page.goto(`${origin}/#token=${secretOf(who)}`);
        await page.getByRole("heading", { level: 1 }).waitFor();
        if (address === "/inbox") return page;
        // Otherwise a test could mistake the inbox for the view that follows it.
        await page.goto("about:blank");
      }
      await page.goto(`${origin}/#${address}`);
      await page.getByRole("heading", { level: 1 }).waitFor();
      return page;
    },

    async close() {
      await Promise.all(contexts.map((context) => context.close()));
      await site.kill();
      shop.close();
      model.close();
      rmSync(scratch, { recursive: true });
    },
  };
  return site;
}
