// What models write in a run, as it arrives.

import { fill, h, redraw } from "../../lib/dom.js";
import { fieldsOf } from "../../lib/json.js";
import { panel, placeOf } from "../../parts/basics.js";
import { plain, prose } from "../../parts/text.js";
import { value } from "../../parts/value.js";
import { isOpen, nameOf } from "./timeline.js";

/** @import { RunEvent, Step } from "../../lib/types.js" */

/** How many replies are shown. The timeline has them all. */
const LATEST = 4;

/** How much of a reply's end is shown while it grows. */
const TAIL = 2000;

export function repliesPanel() {
  /** @type {Map<string, { text: string, partial?: string }>} */
  const streams = new Map();
  const list = h("div", "stack");
  const element = panel("Model text", list);
  element.hidden = true;

  /** @param {RunEvent} event */
  function hear(event) {
    if (event.type === "step" && !isOpen(event.step)) streams.delete(event.step.id);
    if (event.type === "partial") streams.set(event.id, { text: "", partial: event.value });
    if (event.type !== "text") return;
    const text = (event.first ? "" : (streams.get(event.id)?.text ?? "")) + event.text;
    streams.set(event.id, { text: text.length > TAIL ? `…${text.slice(-TAIL).replace(/^\p{Cs}/u, "")}` : text });
  }

  /** @type {(steps: Iterable<Step>, isLive: boolean) => void} */
  function update(steps, isLive) {
    /** @param {Step} step */
    const isReply = (step) =>
      step.state === "done"
        ? /^(llm\.(generate|stream)|summarizeData$)/.test(step.tool ?? "")
        : isLive && Boolean(streams.get(step.id)?.text || streams.get(step.id)?.partial);
    const shown = [...steps].filter(isReply).slice(-LATEST);
    element.hidden = shown.length === 0;
    if (list.children.length !== shown.length)
      fill(
        list,
        shown.map((_, at) => list.children[at] ?? h("div", "reply")),
      );
    shown.forEach((step, at) => {
      const stream = streams.get(step.id);
      redraw(list.children[at], [step.id, step.state, stream], () => {
        const result = fieldsOf(step.result);
        const whole =
          step.state === "done" ? (result.get("object") ?? result.get("text") ?? step.result) : stream?.partial;
        const caption = h("p", "hint", [nameOf(step), plain(placeOf(step))].filter(Boolean).join(" · "));
        return [caption, whole ? value(whole) : h("p", "reading streaming", prose(stream?.text ?? ""))];
      });
    });
  }

  return { element, hear, update };
}
