// One held call. All that is shown was written by a model or a server, so it only ever becomes `textContent`.

/**
 * @typedef {object} Request
 * @property {string} id
 * @property {string} ticket
 * @property {string} tool
 * @property {string | null} server
 * @property {number} expires
 * @property {string | null} objection Why this person may not approve it.
 * @property {{label: string, text: string}[]} facts
 * @property {{name: string, text: string, is_text: boolean}[]} arguments
 * @property {{width: string, text: string}[]} offers
 */

const WEIGHTY = ["Asked again", "Origin", "Secrets read", "Would go to"];

/**
 * @param {ParentNode} within
 * @param {string} selector
 */
export const part = (within, selector) => /** @type {HTMLElement} */ (within.querySelector(selector));

/** @param {string} id */
export function fromTemplate(id) {
  const { content } = /** @type {HTMLTemplateElement} */ (part(document, `template#${id}`));
  return /** @type {HTMLElement} */ (part(content, "*").cloneNode(true));
}

/**
 * @param {string} tag
 * @param {string} text
 */
export const element = (tag, text, className = "") => Object.assign(document.createElement(tag), { textContent: text, className });

/**
 * @param {Request} request
 * @param {(answer: string) => void} answer
 */
export function makeCard(request, answer) {
  const card = fromTemplate("card");
  part(card, ".tool").textContent = request.tool;
  part(card, ".server").textContent = request.server && `on ${request.server}`;
  part(card, ".gist").textContent = request.arguments.slice(0, 3).map(({ text }) => text.slice(0, 100)).join(", ");
  const expires = new Date(request.expires).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  for (const { label, text } of [...request.facts, { label: "Expires", text: expires }]) {
    const row = element("div", "", WEIGHTY.includes(label) ? "weighs" : "");
    row.append(element("dt", label), element("dd", text));
    part(card, ".facts").append(row);
  }
  for (const { name, text, is_text } of request.arguments) {
    part(card, ".arguments").append(element("dt", name), element("dd", text, is_text ? "" : "literal"));
  }
  if (request.arguments.length === 0) part(card, ".arguments").append(element("dt", "none"));
  if (request.objection) {
    part(card, "[value=once]").remove();
    part(card, ".note").textContent = `You cannot approve it: ${request.objection}.`;
  }
  for (const { width, text } of request.objection ? [] : request.offers) {
    const offer = fromTemplate("offer");
    part(offer, "strong").textContent = text;
    for (const button of offer.querySelectorAll("button")) button.value += width === "wide" ? "-wide" : "";
    part(card, "footer").append(offer);
  }
  for (const button of card.querySelectorAll("button")) button.addEventListener("click", () => answer(button.value));
  return card;
}

/**
 * Some browsers hide scroll bars, and what is out of sight may be what matters. The card must be on the page.
 * @param {HTMLElement} card
 * @param {Request} request
 */
export function warnOfOverflow(card, request) {
  const boxes = [...card.querySelectorAll(".arguments, dd, .offer p")];
  const [count, length] = [request.arguments.length, request.arguments.reduce((sum, { text }) => sum + text.length, 0)];
  part(card, ".more").hidden = boxes.every((box) => box.scrollHeight <= box.clientHeight + 4);
  part(card, ".more").textContent = `Scroll to see it all: ${length.toLocaleString()} characters in ${count} argument${count === 1 ? "" : "s"}.`;
}

/**
 * @param {HTMLElement} within
 * @param {string} text
 */
export function say(within, text, failed = false) {
  const outcome = part(within, ".outcome");
  outcome.textContent = text;
  outcome.classList.toggle("failed", failed);
  if (failed) outcome.scrollIntoView({ block: "nearest" });
}
