// Everything shown here was written by a model or a server, so it only ever becomes `textContent`.

if (location.hash) {
  sessionStorage.secret = location.hash.slice(1);
  history.replaceState(null, "", "/");
}
addEventListener("hashchange", () => location.reload());

const headers = { Authorization: `Bearer ${sessionStorage.secret}` };
const status = document.querySelector("#status");
const waiting = new Map();

// A card keeps its place when it is settled, so that another never slides under the pointer.
function settle(id, outcome) {
  const card = waiting.get(id);
  waiting.delete(id);
  card?.classList.add("settled");
  card?.querySelector("footer").replaceChildren(outcome);
}

async function answer(id, choice) {
  const card = waiting.get(id);
  card.dataset.answering = "yes";
  const response = await fetch(`/held/${id}/${choice}`, { method: "POST", headers }).catch(() => null);
  delete card.dataset.answering;
  if (response?.ok) {
    settle(id, choice === "refuse" ? "Refused." : "Approved. If the agent is not still waiting, have it try again.");
  } else if (response?.status === 410) {
    settle(id, "No longer waiting.");
  } else {
    status.textContent = "The answer could not be recorded.";
  }
}

function show(held) {
  const card = document.querySelector("template").content.firstElementChild.cloneNode(true);
  const fields = { ...held, expires: new Date(held.expires).toLocaleTimeString() };
  for (const element of card.querySelectorAll("[data-field]")) {
    element.textContent = fields[element.dataset.field];
    if (!element.textContent) element.parentElement.remove();
  }
  if (!held.always) card.querySelector("[value=always]").remove();
  for (const button of card.querySelectorAll("button")) {
    button.addEventListener("click", () => answer(held.id, button.value));
  }
  waiting.set(held.id, card);
  document.querySelector("main").append(card);
}

async function refresh() {
  const response = await fetch("/held", { headers }).catch(() => null);
  if (response?.status === 401) {
    status.textContent = "Open the whole address that “wardsmith approvals page” printed.";
    return;
  }
  if (response?.ok) {
    const all = await response.json();
    all.filter((held) => !waiting.has(held.id)).forEach(show);
    for (const [id, card] of waiting) {
      if (!card.dataset.answering && !all.some((held) => held.id === id)) settle(id, "No longer waiting.");
    }
    status.textContent = all.length ? "A call that you do not answer stays refused." : "Nothing is waiting.";
    document.title = `${all.length ? `(${all.length}) ` : ""}Wardsmith approvals`;
  } else {
    status.textContent = "The gateway’s state cannot be reached.";
  }
  setTimeout(refresh, 1000);
}

refresh();
