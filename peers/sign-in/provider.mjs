// An MCP server behind the official SDK's bearer check, and the SDK's own authorization server, both on loopback.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const require = createRequire(resolve("target/peers/mcp/package.json"));
const sdk = (path) => require(`@modelcontextprotocol/sdk/${path}.js`);
const express = require("express");
const { InvalidGrantError, InvalidTokenError } = sdk("server/auth/errors");
const { getOAuthProtectedResourceMetadataUrl, createOAuthMetadata, mcpAuthMetadataRouter, mcpAuthRouter } = sdk("server/auth/router");
const { requireBearerAuth } = sdk("server/auth/middleware/bearerAuth");
const { McpServer } = sdk("server/mcp");
const { SSEServerTransport } = sdk("server/sse");
const { StreamableHTTPServerTransport } = sdk("server/streamableHttp");

/** What the SDK leaves to its user: the storage. A refresh token is good once, and a token for one resource. */
class Provider {
  clients = new Map();
  grants = new Map();
  tokens = new Map();
  issued = [];
  refreshes = 0;
  /** Added to the browser's way back. */
  extra = {};
  clientsStore = {
    getClient: (id) => this.clients.get(id),
    registerClient: (client) => this.clients.set(client.client_id, client).get(client.client_id),
  };

  async authorize(client, params, response) {
    const code = randomUUID();
    this.grants.set(code, params);
    response.redirect(`${params.redirectUri}?${new URLSearchParams({ code, state: params.state, ...this.extra })}`);
  }

  async challengeForAuthorizationCode(client, code) {
    return this.grants.get(code).codeChallenge;
  }

  async exchangeAuthorizationCode(client, code, verifier, redirect, resource) {
    return this.redeem(client, code, resource);
  }

  async exchangeRefreshToken(client, token, scopes, resource) {
    this.refreshes += 1;
    return this.redeem(client, token, resource);
  }

  redeem(client, secret, resource) {
    const grant = this.grants.get(secret);
    if (!this.grants.delete(secret) || grant.resource?.href !== resource?.href) throw new InvalidGrantError("unknown");
    const [access_token, refresh_token] = [randomUUID(), randomUUID()];
    this.issued.push(access_token, refresh_token);
    this.grants.set(refresh_token, grant);
    this.tokens.set(access_token, { ...grant, clientId: client.client_id, expiresAt: Date.now() / 1000 + 3600 });
    return { access_token, refresh_token, token_type: "Bearer", expires_in: 3600 };
  }

  verifierFor(resource) {
    const verifyAccessToken = async (token) => {
      if (this.tokens.get(token)?.resource?.href !== resource) throw new InvalidTokenError("unknown");
      return this.tokens.get(token);
    };
    return { verifyAccessToken };
  }
}

async function listen() {
  const app = express();
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  return [app, `http://127.0.0.1:${server.address().port}`];
}

function notes() {
  const server = new McpServer({ name: "notes", version: "1" });
  server.registerTool("list_notes", { description: "Lists the notes." }, () => ({ content: [{ type: "text", text: "Two notes" }] }));
  return server;
}

export async function startProvider() {
  const [[app, issuer], provider] = [await listen(), new Provider()];
  const options = { provider, issuerUrl: new URL(issuer) };
  app.use(mcpAuthRouter(options));
  return Object.assign(provider, { metadata: createOAuthMetadata(options) });
}

/** `path` is `/mcp`, or `/sse` for the older transport. Its `needs` are the scopes that a request must have. */
export async function startServer(provider, path) {
  const [app, origin] = await listen();
  const served = { url: origin + path, needs: ["notes:read"] };
  const resourceServerUrl = new URL(served.url);
  app.use(mcpAuthMetadataRouter({ oauthMetadata: provider.metadata, resourceServerUrl, scopesSupported: ["notes:read"] }));
  const resourceMetadataUrl = getOAuthProtectedResourceMetadataUrl(resourceServerUrl);
  const verifier = provider.verifierFor(served.url);
  app.use((...step) => requireBearerAuth({ verifier, requiredScopes: served.needs, resourceMetadataUrl })(...step), express.json());

  const streams = new Map();
  app.get("/sse", async (request, response) => {
    const transport = new SSEServerTransport("/messages", response);
    streams.set(transport.sessionId, transport);
    await notes().connect(transport);
  });
  app.post("/messages", (request, response) => streams.get(request.query.sessionId).handlePostMessage(request, response, request.body));
  app.post("/mcp", async (request, response) => {
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await notes().connect(transport);
    await transport.handleRequest(request, response, request.body);
  });
  return served;
}
