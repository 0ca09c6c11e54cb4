// Keeps the page in step with the state, and sends a person's answers.

import { ask, linked } from "./api.js";
import { element, fromTemplate, makeCard, part, say, warnOfOverflow } from "./card.js";

const POLL_MS = 1500;
/** After cards have moved, a click that was meant for one must not land on the next. */
const STILL_MS = 600;

/** @type {Map<string, HTMLElement>} By ticket. */
const cards = new Map();
/** @type {Map<string, HTMLElement>} By id. */
const given = new Map();
let [isConnected, stillFrom] = [false, 0];

function enableButtons() {
  const isStill = performance.now() >= stillFrom;
  for (const button of document.querySelectorAll("button")) {
    button.disabled = !isConnected || !isStill || button.closest(".sending, .settled") !== null;
  }
}

function noteMovement() {
  stillFrom = performance.now() + STILL_MS;
  enableButtons();
  setTimeout(enableButtons, STILL_MS + 20);
}

/**
 * @param {HTMLElement} card
 * @param {string} outcome
 */
function settle(card, outcome, failed = false) {
  if (!card.matches(".settled")) noteMovement();
  card.classList.add("settled");
  say(card, outcome, failed);
}

/**
 * @param {HTMLElement} item
 * @param {string} method
 * @param {string} path
 */
async function send(item, method, path) {
  item.classList.add("sending");
  enableButtons();
  const reply = await ask(method, path);
  item.classList.remove("sending");
  enableButtons();
  return reply;
}

/**
 * @param {HTMLElement} card
 * @param {string} ticket
 * @param {string} choice
 */
async function answer(card, ticket, choice) {
  const { status, body } = await send(card, "POST", `api/requests/${ticket}/${choice}`);
  if (status === 200) return settle(card, body.message);
  if (status === 409 || status === 410) return settle(card, body.message, true);
  const unknown = "The server did not reply, so your answer may not have been saved. Try again.";
  say(card, body.message ? `Your answer was not saved. ${body.message}` : unknown, true);
}

/** @param {string} ticket */
async function show(ticket) {
  const { status, body } = await ask("GET", `api/requests/${ticket}`);
  if (status !== 200) return;
  const card = makeCard(body, (choice) => answer(card, ticket, choice));
  cards.set(ticket, card);
  part(document, "main").append(card);
  warnOfOverflow(card, body);
  if (body.id !== linked) return;
  card.classList.add("linked");
  card.scrollIntoView();
  noteMovement();
}

/** @param {{id: string, text: string}[]} all */
function showLasting(all) {
  for (const [id, item] of given) {
    if (all.some((approval) => approval.id === id)) continue;
    item.remove();
    given.delete(id);
    noteMovement();
  }
  for (const { id, text } of all.filter((approval) => !given.has(approval.id))) {
    const item = fromTemplate("given");
    part(item, "span").textContent = text;
    part(item, "button").addEventListener("click", async () => {
      const { status, body } = await send(item, "DELETE", `api/lasting/${id}`);
      say(item, body.message ?? "The server did not reply, so it may still stand. Try again.", status !== 200);
    });
    given.set(id, item);
    part(document, "#lasting ul").append(item);
  }
  part(document, "#lasting").hidden = all.length === 0;
}

/** @param {{ticket: string, tool: string, outcome: string}[]} all */
function showAnswered(all) {
  const lines = all.filter(({ ticket }) => !cards.has(ticket)).map(({ tool, outcome }) => `${tool}: ${outcome}`);
  const list = part(document, "#answered ul");
  if (list.textContent !== lines.join("")) list.replaceChildren(...lines.map((line) => element("li", line)));
  part(document, "#answered").hidden = lines.length === 0;
}

/** @param {string} text */
function report(text, failed = false) {
  const line = part(document, "#status span");
  if (line.textContent !== text) line.textContent = text;
  part(document, "#status").classList.toggle("failed", failed);
}

async function refresh() {
  const { status, body } = await ask("GET", "api/requests");
  isConnected = status === 200;
  enableButtons();
  part(document, "#status a").hidden = !body.sign_in;
  if (!isConnected) return report(body.message ?? "The server cannot be reached, so nothing can be answered. Trying again…", true);

  part(document, "#you").hidden = !body.you;
  part(document, "#you span").textContent = body.you;
  /** @type {{waiting: {ticket: string}[], answered: {ticket: string, tool: string, outcome: string}[]}} */
  const { waiting, answered } = body;
  for (const [ticket, card] of cards) {
    if (card.matches(".sending") || waiting.some((request) => request.ticket === ticket)) continue;
    const outcome = answered.find((request) => request.ticket === ticket)?.outcome;
    if (!card.matches(".settled")) settle(card, outcome ?? "It expired, or is now held for another reason. It did not run.");
    else if (outcome && !card.querySelector(".failed")) say(card, outcome);
  }
  for (const { ticket } of waiting.filter((request) => !cards.has(request.ticket))) await show(ticket);
  showLasting(body.lasting);
  showAnswered(answered);
  enableButtons();
  const more = body.unlisted ? ` ${body.unlisted} more will be shown as these are answered.` : "";
  report(waiting.length ? `A call that nobody answers stays refused.${more}` : "Nothing is waiting.");
  document.title = `${waiting.length ? `(${waiting.length + body.unlisted}) ` : ""}Wardsmith approvals`;
}

part(document, "#you button").addEventListener("click", async () => {
  if ((await ask("POST", "sign-out")).status === 200) location.reload();
});

for (;;) {
  await refresh();
  await new Promise((wake) => setTimeout(wake, POLL_MS));
}
