-- For wrk: stateless tool calls from each of N callers in turn. Only the server's own answer counts as one.

local BODY = [[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_order","arguments":{"order":%d},]]
  .. [["_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}]]
local HEADERS = {
  ["Accept"] = "application/json, text/event-stream",
  ["Content-Type"] = "application/json",
  ["MCP-Protocol-Version"] = "2026-07-28",
  ["Mcp-Method"] = "tools/call",
  ["Mcp-Name"] = "get_order",
}
local worker, callers, order

function setup(thread)
  worker = thread
end

function init(arguments)
  callers, order, answered = tonumber(arguments[1]), tonumber(arguments[2]), 0
end

function request()
  order = order + 1
  HEADERS["Authorization"] = "Bearer token-of-caller-" .. order % callers
  return wrk.format("POST", nil, HEADERS, BODY:format(order))
end

function response(status, _, body)
  if status == 200 and body:find("shipped", 1, true) then
    answered = answered + 1
  end
end

function done(summary, latency)
  local errors, good = summary.errors, worker:get("answered")
  local failed = summary.requests - good + errors.connect + errors.read + errors.write + errors.timeout
  local figures = '{"answered": %d, "failed": %d, "microseconds": %d, "p50": %d, "p99": %d}'
  print(figures:format(good, failed, summary.duration, latency:percentile(50), latency:percentile(99)))
end
