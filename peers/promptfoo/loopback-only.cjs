// Loaded before Promptfoo. Even with telemetry off it tries to report that once, so only loopback may be dialled.
const net = require("node:net");

const connect = net.Socket.prototype.connect;
net.Socket.prototype.connect = function (...given) {
  const [options] = Array.isArray(given[0]) ? given[0] : given;
  if (options?.host === "127.0.0.1") return connect.apply(this, given);
  process.nextTick(() => this.destroy(new Error("this test may reach only 127.0.0.1")));
  return this;
};
