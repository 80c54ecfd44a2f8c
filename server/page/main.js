// The frame around the views: signing in, the address, the count of what waits, and the connection.

import { get, Refusal, token } from "./lib/api.js";
import { fill, focusOn, h } from "./lib/dom.js";
import { announceChange, follow, onChange, paced } from "./lib/live.js";
import { count, number } from "./lib/words.js";
import { announce, button, empty, failure, openDialog, pageHead } from "./parts/basics.js";
import { icon } from "./parts/icons.js";
import { prose } from "./parts/text.js";
import { inboxView } from "./views/inbox.js";
import { runView } from "./views/run/index.js";
import { runsView } from "./views/runs.js";
import { signInView } from "./views/signin.js";
import { startView } from "./views/start.js";
import { workflowsView, workflowView } from "./views/workflows.js";

/** @import { Me, Scope, Visit } from "./lib/types.js" */

/** @type {Map<string, (visit: Visit) => HTMLElement | Promise<HTMLElement>>} */
const VIEWS = new Map(
  Object.entries({
    inbox: inboxView,
    runs: runsView,
    "runs/ID": runView,
    workflows: workflowsView,
    "workflows/ID": workflowView,
    new: startView,
  }),
);

/** @type {Record<Scope, string>} */
const SCOPES = {
  read: "See runs and workflows",
  run: "Start, pause, cancel and fork runs",
  approve: "Approve, deny and answer",
  send: "Send events",
  delete: "Delete runs through the API",
};

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const [main, menu, offline] = [part("main"), part("menu"), part("offline")];

/** @type {Me | null} */
let me = null;
let [session, visit] = [new AbortController(), new AbortController()];
let [heading, waiting] = ["", 0];

/** Shows the view that the address names. */
async function navigate() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  // The token comes in the fragment, which no server or log sees. It must not stay in the history.
  if (location.hash.startsWith("#token=")) {
    token.set(new URLSearchParams(location.hash.slice(1)).get("token") ?? "");
    history.replaceState(null, "", "#/inbox");
    endSession();
  }
  if (!token.get()) return show(signInView(false, navigate));

  const [, section, id, query] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  const view = VIEWS.get(`${section || "inbox"}${id && "/ID"}`) ?? notFound;
  main.ariaBusy = "true";
  try {
    me ??= beginSession(await get("me", signal));
    for (const link of menu.querySelectorAll("a"))
      link.ariaCurrent = link.hash === `#/${section || "inbox"}` ? "page" : null;
    const page = await view({ id: decodeURIComponent(id), query: new URLSearchParams(query), me, signal });
    if (!signal.aborted) show(page);
  } catch (error) {
    if (!signal.aborted) showFailure(error, signal);
  }
}

/** @param {HTMLElement} page */
function show(page) {
  const isFirst = !heading;
  fill(main, page).ariaBusy = null;
  scrollTo(0, 0);
  const title = /** @type {HTMLElement} */ (page.querySelector("h1"));
  heading = title.textContent;
  drawTitle();
  /** @type {HTMLElement | null} */
  const control = page.querySelector("[data-focus]");
  if (control) control.focus();
  else if (!isFirst) focusOn(title);
}

/**
 * @param {unknown} error
 * @param {AbortSignal} signal
 */
function showFailure(error, signal) {
  if (error instanceof URIError || (error instanceof Refusal && error.status === 404)) return show(notFound());
  if (error instanceof Refusal && error.status === 401) return refuseToken();
  if (error instanceof Refusal && error.isPassing) setTimeout(() => signal.aborted || navigate(), 2000);
  else if (!(error instanceof Refusal)) reportError(error);
  const page = h(
    "div",
    "page",
    pageHead("This cannot be shown"),
    failure(error),
    h("div", "actions", button("Try again", navigate)),
  );
  if (page.textContent !== main.textContent) show(page);
  main.ariaBusy = null;
}

function notFound() {
  const back = h("a", { class: "button", href: "#/inbox" }, "Go to the inbox");
  return h(
    "div",
    "page",
    pageHead("Not found"),
    empty(
      "search",
      "There is nothing at this address",
      "It may have been deleted, or the link may be cut short.",
      back,
    ),
  );
}

function drawTitle() {
  document.title = `${waiting > 0 ? `(${number(waiting)}) ` : ""}${heading} · planscript`;
}

/** @param {Me} me */
function beginSession(me) {
  const { signal } = session;
  const badge = h("span", "count urgent");
  /** @type {(href: string, picture: import("./parts/icons.js").Icon, name: string, extra?: Node) => HTMLElement} */
  const link = (href, picture, name, extra) => h("a", { href }, icon(picture), h("span", {}, name), extra);
  const links = [
    link("#/inbox", "inbox", "Inbox", badge),
    link("#/runs", "runs", "Runs"),
    link("#/workflows", "workflow", "Workflows"),
    me.scopes.includes("run") && link("#/new", "plus", "New task"),
  ];
  fill(
    menu,
    h("nav", { "aria-label": "Main" }, links),
    button([icon("person"), prose(me.name)], () => openAccount(me), "quiet account"),
  );

  const recount = paced(signal, 1000, async () => {
    const { total } = await get("inbox?limit=1", signal);
    if (total > waiting) announce(`${count(total, "call")} in the inbox`);
    waiting = total;
    fill(badge, total > 0 && (total > 999 ? "999+" : String(total)));
    drawTitle();
  });
  onChange(signal, recount);
  follow("events", {
    signal,
    onEvent: ({ run }) => announceChange(run ?? null),
    onOpen() {
      fill(offline);
      announceChange(null);
    },
    onRefusal({ status, isPassing }) {
      if (status === 401) refuseToken();
      else if (isPassing && !offline.hasChildNodes())
        fill(offline, h("p", "working", "The server cannot be reached. Reconnecting…"));
    },
  });
  return me;
}

function endSession() {
  session.abort();
  [session, me, waiting] = [new AbortController(), null, 0];
  fill(menu);
  fill(offline);
}

function refuseToken() {
  visit.abort();
  token.forget();
  endSession();
  show(signInView(true, navigate));
}

/** @param {Me} me */
function openAccount({ name, scopes }) {
  function signOut() {
    token.forget();
    endSession();
    navigate();
  }
  openDialog(prose(`Signed in as ${name}`), () => [
    h("p", "muted", "Decisions are recorded under this name. With this token you may:"),
    h(
      "ul",
      "allowed",
      scopes.map((scope) => h("li", {}, icon("check"), SCOPES[scope])),
    ),
    h("div", "actions", button("Sign out", signOut)),
  ]);
}

part("skip").addEventListener("click", () => focusOn(main));
addEventListener("hashchange", navigate);
// Another tab has signed in or out, and requests from this one now carry that token.
addEventListener("storage", () => {
  endSession();
  navigate();
});
navigate();
