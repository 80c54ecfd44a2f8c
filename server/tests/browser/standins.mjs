// A shop's MCP server and a model, both scripted, on loopback.

import { once } from "node:events";
import { createServer } from "node:http";
import { json, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** @param {import("node:http").RequestListener} listener */
async function listen(listener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}`, close: () => server.close().closeAllConnections() };
}

/** @param {Record<string, object>} properties */
const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const [string, number] = [{ type: "string" }, { type: "number" }];
const annotations = { readOnlyHint: true };

const TOOLS = [
  { name: "getOrder", description: "Looks up an order.", inputSchema: object({ id: string }), annotations },
  { name: "trackParcel", description: "Finds a parcel.", inputSchema: object({ id: string }), annotations },
  {
    name: "refund",
    description: "Pays money back to the customer's card.",
    inputSchema: object({ order: string, amount: number, reason: string }),
    outputSchema: object({ receipt: string }),
  },
  { name: "note", description: "Stores a note of any shape.", inputSchema: { type: "object" } },
  { name: "shout", description: "Says it <b>loudly</b>.", inputSchema: { type: "object" } },
];

export async function startShop() {
  /** The effects that have reached it: each tool's name, and the request as it was sent. */
  const effects = /** @type {{ name: string, args: any, body: string }[]} */ ([]);
  const faults = { dropsNextEffect: false };

  const server = await listen(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const body = await text(request);
    const { id, method, params } = JSON.parse(body);
    if (id === undefined) return response.writeHead(202).end();
    /** @param {object} result */
    const reply = (result) =>
      response
        .writeHead(200, { "Content-Type": "application/json" })
        .end(JSON.stringify({ jsonrpc: "2.0", id, result }));
    if (method === "initialize") {
      return reply({
        protocolVersion: params.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: "shop", version: "1" },
      });
    }
    if (method !== "tools/call") return reply({ tools: TOOLS });

    const { name, arguments: args } = params;
    /** @param {object} structuredContent */
    const give = (structuredContent) => reply({ content: [], structuredContent });
    if (name === "getOrder")
      return sleep(120).then(() =>
        give({ id: args.id, customer: "Maya Okafor", total: 84.5, parcels: ["P-71", "P-72", "P-73"] }),
      );
    if (name === "trackParcel")
      return sleep(180 + (args.id.at(-1) % 3) * 70).then(() => give({ id: args.id, lost: args.id === "P-72" }));
    effects.push({ name, args, body });
    if (!faults.dropsNextEffect) return sleep(150).then(() => give({ receipt: `R-${effects.length}` }));
    faults.dropsNextEffect = false;
    response.writeHead(500).end();
  });
  return { ...server, effects, faults };
}

/** It speaks OpenAI's protocol. A reply is a list of pieces, and a promise among them holds back the rest. */
export async function startModel() {
  const replies = /** @type {(string | Promise<unknown>)[][]} */ ([]);
  const server = await listen(async (request, response) => {
    const { stream } = /** @type {{ stream?: boolean }} */ (await json(request));
    const pieces = replies.shift();
    if (!pieces) return response.writeHead(400).end(JSON.stringify({ error: { message: "no reply is scripted" } }));
    const usage = { prompt_tokens: 1180, completion_tokens: 164 };
    if (!stream) {
      const content = (await Promise.all(pieces)).join("");
      return response.end(JSON.stringify({ choices: [{ message: { content }, finish_reason: "stop" }], usage }));
    }
    response.writeHead(200, { "Content-Type": "text/event-stream" });
    /** @param {object} chunk */
    const send = (chunk) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    for (const piece of pieces) {
      if (typeof piece === "string") send({ choices: [{ delta: { content: piece } }] });
      else await piece;
    }
    send({ choices: [{ delta: {}, finish_reason: "stop" }], usage });
    response.end("data: [DONE]\n\n");
  });
  return { ...server, replies };
}

export const REFUND = {
  task: "Refund order 1042 if one of its parcels was lost",
  plan: `I look up order 1042 and track its parcels. If one is lost, I refund the order in full and report the receipt.

\`\`\`js
const order = shop.getOrder({ id: "1042" });
const parcels = order.parcels.map((id) => shop.trackParcel({ id }));
const lost = parcels.filter((parcel) => parcel.lost);
console.log(\`\${lost.length} of \${parcels.length} parcels lost\`);
if (lost.length === 0) return "Nothing was lost.";

const { receipt } = shop.refund({
  order: order.id,
  amount: order.total,
  reason: \`Parcel \${lost[0].id} was lost in transit\`,
});
return \`Refunded \${order.customer}, receipt \${receipt}.\`;
\`\`\``,
};
