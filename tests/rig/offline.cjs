// Preloaded into every daemon under test: nothing leaves the machine, and login goes to RIG_IDENTITY_URL.
const net = require("node:net");

const isLoopback = (host) => ["localhost", "127.0.0.1", "::1", "[::1]"].includes(host);

const connect = net.Socket.prototype.connect;
net.Socket.prototype.connect = function (...args) {
  const [first, second] = Array.isArray(args[0]) ? args[0] : args;
  const host = typeof first === "object" ? first.host : typeof second === "string" ? second : undefined;
  if (!host || isLoopback(host)) return connect.apply(this, args);
  process.nextTick(() => this.destroy(new Error(`the test rig refuses a connection to ${host}`)));
  return this;
};

const realFetch = globalThis.fetch;
globalThis.fetch = (target, options) => {
  const url = new URL(target.url ?? target);
  const identity = process.env.RIG_IDENTITY_URL;
  const isLogin = identity && url.pathname.startsWith("/api/v1/oauth2/");
  return isLogin ? realFetch(identity + url.pathname, { ...options, dispatcher: undefined }) : realFetch(target, options);
};
