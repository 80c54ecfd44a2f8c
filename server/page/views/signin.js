// Asks for a token.

import { token } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { notice } from "../parts/basics.js";
import { labelled } from "../parts/controls.js";
import { form, Mistake } from "../parts/form.js";

/**
 * @param {boolean} wasRefused
 * @param {() => Promise<void>} onToken
 */
export function signInView(wasRefused, onToken) {
  const input = h("input", {
    type: "text",
    class: "secret",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    "data-focus": true,
  });
  async function submit() {
    const secret = input.value.trim().replace(/^.*#token=/, "");
    if (!/^[!-~]+$/.test(secret)) throw new Mistake(input, "Paste the token, or the whole link.");
    token.set(secret);
    await onToken();
  }
  const advice = h(
    "p",
    "muted",
    "Open the link that ",
    h("code", {}, "planscript serve"),
    " prints, or paste your token.",
  );
  const fields = [
    wasRefused && notice("warning", "The server does not know that token."),
    labelled({ label: "Token" }, input),
  ];
  return h(
    "div",
    "page slim",
    h("div", "card stack", h("h1", {}, "Sign in"), advice, form({ fields, action: "Sign in", submit })),
  );
}
