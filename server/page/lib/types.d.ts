// What the API sends, as far as the page reads it. A field of type `Json` is kept as text: see `OPAQUE` in api.js.

import type { Json } from "./json.js";

export type Scope = "read" | "run" | "approve" | "send" | "delete";
export type Status = "running" | "waiting" | "paused" | "completed" | "failed" | "cancelled";
export type WaitKind = "approval" | "input" | "in_doubt" | "timer" | "event";

export type Me = { name: string; scopes: Scope[]; model: string | null; folder: string | null };
export type Place = { line?: number | null; file?: string | null };
export type Problem = Place & { message: string };
export type Usage = { inputTokens: number; outputTokens: number };
export type Plan = { name: string; title?: string; task?: string; explanation?: string; usage?: Usage };

export type Waiting = Place & {
  id: string;
  kind: WaitKind;
  tool: string | null;
  args: Json;
  since: string;
  until?: string;
  event?: string;
  question?: { prompt: string; schema: Json; multiline?: boolean };
  reason?: string;
};

export type Run = {
  id: string;
  status: Status;
  output: Json;
  waiting: Waiting[];
  error: (Problem & { name: string; stack?: (Place & { plan: number })[] }) | null;
  plans: Plan[];
  needsPlan?: boolean;
  model: string | null;
  usage: Usage;
  forkedFrom?: string;
  createdAt: string;
};

export type Step = Place & {
  id: string;
  tool: string | null;
  plan: number | null;
  args: Json;
  state: "pending" | "waiting" | "sent" | "done" | "failed" | "dropped";
  result: Json;
  error: { name: string; message: string } | null;
  madeAt: string;
  startedAt: string | null;
  endedAt: string | null;
  millis: number;
  early: boolean;
  decisions: { verdict: string; args: Json; by: string | null; reason: string | null; at: string }[];
  usage?: Usage;
};

export type RunEvent =
  | { type: "step"; step: Step }
  | { type: "log"; line: string }
  | { type: "text"; id: string; text: string; first: boolean }
  | { type: "partial"; id: string; value: Json }
  | { type: "plan" | "status" | "planning_failed" | "deleted" };

export type Summary = { id: string; status: Status; title: string; createdAt: string };
export type Runs = { runs: Summary[]; next: number | null };
export type Source = { plan: number; file: string | null; name: string; text: string | null; changed: boolean };
export type Tool = { path: string[]; description?: string; output?: Json };
export type Variable = { name: string; value: Json; preview: string; shape: string };

export type InboxItem = {
  run: string;
  waiting: Waiting;
  title?: string;
  task?: string | null;
  explanation?: string | null;
  description?: string | null;
  outputSchema?: Json;
};
export type Inbox = { items: InboxItem[]; next: number | null; total: number };

export type Graph = {
  nodes: { label: string; shape: "terminal" | "step" | "question" | "decision" }[];
  edges: { from: number; to: number; label: string | null }[];
};

export type Listed = {
  name: string;
  file: string;
  format: string;
  title: string | null;
  description: string | null;
  error: unknown;
};

export type Input = {
  name: string;
  type: string;
  description: string | null;
  required: boolean;
  schema: Json;
  multiline?: boolean;
  options?: { name: string; value: Json }[];
};

export type Workflow = Listed & {
  inputs: Input[];
  needsModel: boolean;
  graph: Graph;
  source: string | null;
  problems: Problem[];
};

/** What a view is given. `signal` ends when the view is left. */
export type Visit = { id: string; query: URLSearchParams; me: Me; signal: AbortSignal };
