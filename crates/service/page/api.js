// The page's requests. A local page proves itself with the secret in its address; a shared one has a cookie.

const [, key, value] = /^#(request=)?(.+)$/.exec(location.hash) ?? [];
if (value) {
  // A link to one request must outlast the trip to the identity provider.
  sessionStorage.setItem(key ? "request" : "secret", value);
  history.replaceState(null, "", location.pathname);
}
addEventListener("hashchange", () => location.reload());

/** The id of the request that the page was opened for, if any. */
export const linked = sessionStorage.getItem("request");

/**
 * The status and JSON of an answer. The status is 0 if none came.
 * @param {string} method
 * @param {string} path
 * @returns {Promise<{status: number, body: any}>}
 */
export async function ask(method, path) {
  const secret = sessionStorage.getItem("secret");
  const headers = { "X-Wardsmith-Page": "1", ...(secret && { Authorization: `Bearer ${secret}` }) };
  try {
    const response = await fetch(path, { method, headers, signal: AbortSignal.timeout(10_000) });
    return { status: response.status, body: await response.json().catch(() => ({})) };
  } catch {
    return { status: 0, body: {} };
  }
}
