// A real OpenID provider, oidc-provider, on loopback. Its sign-in form takes a name and trusts it.

import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { require } from "./browser.mjs";

export const CLIENT = { client_id: "wardsmith", client_secret: "a secret with + and % in it" };
const GROUPS = { controller: ["finance"], developer: ["finance"], intern: ["staff"] };
const FORM = '<!doctype html><form method="post"><input name="name"><button>Continue</button></form>';

/** Gives the issuer. As the standard has it, a person's address and groups are not in the ID token. */
export async function startProvider(redirect) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const issuer = `http://localhost:${server.address().port}`;
  const provider = new (require("oidc-provider").Provider)(issuer, {
    clients: [{ ...CLIENT, redirect_uris: [redirect] }],
    claims: { email: ["email", "email_verified"], groups: ["groups"] },
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false } },
    ttl: Object.fromEntries(["AccessToken", "Grant", "IdToken", "Interaction", "Session"].map((kind) => [kind, 600])),
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, email: `${sub}@acme.example`, email_verified: true, groups: GROUPS[sub] }) }),
  });
  const serve = provider.callback();
  server.on("request", async (request, response) => {
    if (!request.url.startsWith("/interaction/")) return serve(request, response);
    if (request.method === "GET") return response.writeHead(200, { "content-type": "text/html" }).end(FORM);
    const accountId = new URLSearchParams(await text(request)).get("name");
    const grant = new provider.Grant({ accountId, clientId: CLIENT.client_id });
    grant.addOIDCScope((await provider.interactionDetails(request, response)).params.scope);
    await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
  });
  return issuer;
}
