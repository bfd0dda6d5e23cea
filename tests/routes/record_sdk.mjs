// Reads {names, calls} on stdin, makes each call on the installed SDK, and prints what it sent.
// In a call, `d` is the daemon's client and `w` the client of the workspace names.SECOND.
import { readFileSync } from "node:fs";

const folder = new URL("../rig/node/node_modules/@qwen-code/sdk/dist/daemon/", import.meta.url);
const sdk = await import(new URL("index.js", folder));
const { names, calls, reply } = JSON.parse(readFileSync(0, "utf8"));

// The SDK starts a request's deadline just before it calls fetch.
let deadline = 0;
const realSetTimeout = globalThis.setTimeout;
globalThis.setTimeout = (callback, ms) => realSetTimeout(callback, (deadline = ms));

async function record(call) {
  const sent = [];
  deadline = 0;
  const fetch = async (url, { method = "GET", body, headers } = {}) => {
    const seconds = deadline / 1000;
    deadline = 0;
    sent.push({ method, url, headers: Object.fromEntries(new Headers(headers)), body: body ?? "", seconds });
    return Response.json(reply);
  };
  const d = new sdk.DaemonClient({ baseUrl: "http://127.0.0.1:1", fetch });
  const scope = { ...names, d, w: d.workspaceByCwd(names.SECOND) };
  try {
    const result = await new Function(...Object.keys(scope), `return ${call}`)(...Object.values(scope));
    await result?.next?.();
  } catch (error) {
    // One reply cannot suit every method, but by then the request has been sent.
    if (!sent.length) throw error;
  }
  return sent;
}

function describe(prefix, className) {
  const declared = readFileSync(new URL("DaemonClient.d.ts", folder), "utf8")
    .split(`class ${className} {`)[1]
    .split("\n}")[0];
  return Object.entries(Object.getOwnPropertyDescriptors(sdk[className].prototype))
    .filter(([name, { value }]) => value && name !== "constructor")
    .map(([name, { value }]) => ({
      name: `${prefix}.${name}`,
      isPublic: new RegExp(`^    ${name}[(<]`, "m").test(declared),
      // Methods name their route for error messages.
      routes: String(value).match(/(?<=")(GET|POST|PUT|PATCH|DELETE) \/[^"?]*/g) ?? [],
    }));
}

const sent = {};
for (const call of calls) sent[call] = await record(call);
const methods = [...describe("d", "DaemonClient"), ...describe("w", "WorkspaceDaemonClient")];
console.log(JSON.stringify({ sent, methods }));
