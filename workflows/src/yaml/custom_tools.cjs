// An MCP server over stdio, for Node.js, whose tools are the CommonJS modules in one folder.
const { basename, resolve } = require("node:path");

const send = process.stdout.write.bind(process.stdout);
// What a tool prints must not mix with the messages.
process.stdout.write = process.stderr.write.bind(process.stderr);

const folder = resolve(process.argv[1] ?? "");
const tools = new Map();

function add(name, tool) {
  const execute = typeof tool === "function" ? tool : tool?.execute?.bind?.(tool);
  if (!execute) return false;
  if (typeof tool !== "function") name = tool.name ?? name;
  tools.set(name, {
    name,
    description: tool.description,
    inputSchema: { type: "object", ...tool.inputSchema },
    execute,
  });
  return true;
}

for (const file of require("node:fs")
  .readdirSync(folder)
  .filter((file) => file.endsWith(".js"))
  .sort()) {
  const exported = require(resolve(folder, file));
  if (!add(basename(file, ".js"), exported)) Object.entries(exported ?? {}).forEach(([name, tool]) => add(name, tool));
}

const content = (value) => [{ type: "text", text: typeof value === "string" ? value : JSON.stringify(value ?? null) }];
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "custom-tools", version: "1" },
  }),
  ping: () => ({}),
  "tools/list": () => ({ tools: [...tools.values()] }),
  async "tools/call"({ name, arguments: args }) {
    try {
      return { content: content(await tools.get(name).execute(args ?? {})) };
    } catch (error) {
      return { content: content(String(error?.message ?? error)), isError: true };
    }
  },
};

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", async (line) => {
    const { id, method, params } = JSON.parse(line);
    if (id === undefined) return;
    const reply = Object.hasOwn(methods, method)
      ? { result: await methods[method](params) }
      : { error: { code: -32601, message: "Method not found" } };
    send(JSON.stringify({ jsonrpc: "2.0", id, ...reply }) + "\n");
  });
