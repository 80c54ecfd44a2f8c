// Drives the binary that PLANSCRIPT names with the official MCP clients, in front of the reference filesystem server,
// and checks its webhooks with the Standard Webhooks library.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { Webhook } from "standardwebhooks";

const binary = resolve(process.env.PLANSCRIPT ?? "target/release/planscript");
const filesystem = new URL("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js", import.meta.url);
const limit = { timeout: 120_000 };

const sdks = {
  "2025-11-25": { Client, Stdio: StdioClientTransport, Http: StreamableHTTPClientTransport, form: ElicitRequestSchema },
  "2026-07-28": {
    Client: v2.Client,
    Stdio: StdioV2,
    Http: v2.StreamableHTTPClientTransport,
    form: "elicitation/create",
    options: { versionNegotiation: { mode: { pin: "2026-07-28" } } },
  },
};

function project() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "planscript-")));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  const args = JSON.stringify([fileURLToPath(filesystem), folder]);
  const servers = `[servers.disk]\ncommand = ${JSON.stringify(process.execPath)}\nargs = ${args}\n`;
  writeFileSync(join(folder, "planscript.toml"), servers);
  return folder;
}

/** Starts `planscript serve`, and gives its address and a way to call its API. */
async function serve(t, cwd, args = [], env = {}) {
  const server = spawn(binary, ["serve", "--port", "0", ...args], { cwd, env: { ...process.env, HOME: cwd, ...env } });
  t.after(() => server.kill() && once(server, "exit"));
  const link = await new Promise((found, failed) => {
    let said = "";
    const listen = (more) => {
      said += more;
      const match = /(http\S+)\/#token=(\S+)\s/.exec(said);
      if (match) found(match);
    };
    server.stdout.on("data", listen);
    server.stderr.on("data", listen);
    server.once("exit", () => failed(new Error(said)));
  });
  const [, address, token] = link;
  const headers = { authorization: `Bearer ${token}` };
  const api = async (path, body) => {
    const sent = body && { method: "POST", body: JSON.stringify(body) };
    const response = await fetch(`${address}/api/${path}`, {
      headers: { ...headers, "content-type": "application/json" },
      ...sent,
    });
    assert.ok(response.ok, `${path}: ${response.status}`);
    return response.json();
  };
  return { address, token, headers, api };
}

/** Gives a function that calls a tool. With `person`, the client can show forms, and that function fills them in. */
async function connect(t, sdk, transport, person) {
  const capabilities = person ? { elicitation: { form: {} } } : {};
  const client = new sdk.Client({ name: "check", version: "1" }, { capabilities, ...sdk.options });
  if (person) client.setRequestHandler(sdk.form, ({ params }) => person(params));
  await client.connect(transport);
  t.after(() => client.close());
  // From here on, the client checks each result against its tool's output schema.
  assert.equal((await client.listTools()).tools.length, 4);
  return async (name, args) => {
    const result = await client.callTool({ name, arguments: args });
    return result.structuredContent ?? result.content[0].text;
  };
}

const job = (folder) => ({
  code: "await disk.write_file({ path, content: 'hello' });\nreturn (await disk.read_text_file({ path })).content;",
  inputs: { path: join(folder, "note.txt") },
});

for (const [revision, sdk] of Object.entries(sdks)) {
  const ways = {
    stdio: async (t, cwd) => ({
      transport: new sdk.Stdio({ command: binary, args: ["mcp"], cwd }),
      approve: async (run) => {
        assert.match(run.forTheUser, /planscript show/);
        execFileSync(binary, ["approve", run.id, "--json"], { cwd });
      },
    }),
    HTTP: async (t, cwd) => {
      const { address, token, headers, api } = await serve(t, cwd);
      return {
        transport: new sdk.Http(new URL(`${address}/mcp`), { requestInit: { headers } }),
        approve: async (run) => {
          assert.ok(run.forTheUser.includes(address) && !JSON.stringify(run).includes(token));
          const [{ waiting }] = (await api("inbox")).items;
          await api(`runs/${run.id}/approve`, { call: waiting.id });
        },
      };
    },
  };

  for (const [way, open] of Object.entries(ways)) {
    test(`${revision} over ${way}: a person approves, and answers, in the client`, limit, async (t) => {
      const folder = project();
      const call = await connect(t, sdk, (await open(t, folder)).transport, ({ message, requestedSchema }) => {
        if (requestedSchema.properties.answer) return { action: "accept", content: { answer: "tea" } };
        assert.match(message, /disk\.write_file[^]*note\.txt[^]*hello/);
        assert.ok(!existsSync(join(folder, "note.txt")));
        return { action: "accept", content: { decision: "approve" } };
      });
      assert.match(await call("search_tools", { query: "write a file" }), /function write_file\(/);
      assert.equal((await call("run_script", { code: "disk.write_file({ paht: 1 })" })).status, "refused");
      assert.equal((await call("run_script", job(folder))).output, "hello");
      const question = "return user.choose({ prompt: 'Which?', options: ['tea', 'coffee'] })";
      assert.equal((await call("run_script", { code: question })).output, "tea");
    });

    test(`${revision} over ${way}: a person approves elsewhere`, limit, async (t) => {
      const folder = project();
      const { transport, approve } = await open(t, folder);
      const call = await connect(t, sdk, transport);
      const run = await call("run_script", job(folder));
      assert.equal(run.status, "waiting");
      assert.ok(!existsSync(join(folder, "note.txt")));
      const ended = call("get_run", { id: run.id });
      await approve(run);
      assert.equal((await ended).output, "hello");
      assert.equal(readFileSync(join(folder, "note.txt"), "utf8"), "hello");
    });
  }
}

test("the reference library accepts a webhook, with the old secret or the new", limit, async (t) => {
  const [old, current, other] = [24, 32, 32].map((bytes) => `whsec_${randomBytes(bytes).toString("base64")}`);
  const receiver = createServer().listen(0, "127.0.0.1");
  await once(receiver, "listening");
  t.after(() => receiver.close());
  const args = ["--webhook", `http://127.0.0.1:${receiver.address().port}/`];
  const { api } = await serve(t, project(), args, { PLANSCRIPT_WEBHOOK_SECRET: `${old} ${current}` });
  const delivery = once(receiver, "request");
  await api("runs", { code: "return 'é😀'" });
  const [request, response] = await delivery;
  const body = await text(request);
  response.end();
  for (const secret of [old, current]) {
    const { type, data } = new Webhook(secret).verify(body, request.headers);
    assert.deepEqual([type, data.output], ["run.completed", "é😀"]);
  }
  assert.throws(() => new Webhook(other).verify(body, request.headers), /No matching signature/);
});
