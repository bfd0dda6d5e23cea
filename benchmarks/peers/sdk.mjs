// The same work on the TypeScript SDK: node sdk.mjs prompt TEXT | list WORKSPACE | events|text|markdown FILE
import { createReadStream, writeSync } from "node:fs";
import { createInterface } from "node:readline";
import * as sdk from "../../tests/rig/node/node_modules/@qwen-code/sdk/dist/daemon/index.js";

const [work, argument] = process.argv.slice(2);
const connect = () =>
  new sdk.DaemonClient({ baseUrl: process.env.QWEN_DAEMON_URL, token: process.env.QWEN_SERVER_TOKEN });

let pending = "";
function write(text) {
  pending += text;
  if (pending.length > 65536) flush();
}
function flush() {
  writeSync(1, pending);
  pending = "";
}

async function eachEvent(handle) {
  for await (const line of createInterface({ input: createReadStream(argument) })) {
    sdk.normalizeDaemonEvent(JSON.parse(line)).forEach(handle);
  }
}

const works = {
  async prompt() {
    const client = connect();
    const { sessionId, clientId } = await client.createOrAttachSession({ sessionScope: "thread" });
    const request = { prompt: [{ type: "text", text: argument }] };
    const { lastEventId } = await client.promptNonBlocking(sessionId, request, undefined, clientId);
    for await (const { type, data } of client.subscribeEvents(sessionId, { lastEventId })) {
      if (data.update?.sessionUpdate === "agent_message_chunk") write(data.update.content.text);
      if (type === "turn_complete") break;
    }
    await client.detachSession(sessionId, clientId);
  },
  async list() {
    const [client, rows] = [connect(), []];
    let cursor;
    do {
      const page = await client.listWorkspaceSessionsPage(argument, { pageSize: 100, cursor });
      rows.push(...page.sessions);
      cursor = page.nextCursor;
    } while (cursor);
    write(JSON.stringify(rows));
  },
  events: () => eachEvent((event) => write(JSON.stringify(event) + "\n")),
  text: () => eachEvent((event) => write(sdk.daemonUiEventToTerminalText(event))),
  async markdown() {
    const events = [];
    await eachEvent((event) => events.push(event));
    const uncapped = { maxBlocks: Number.MAX_SAFE_INTEGER, maxRetainedBytes: Number.MAX_SAFE_INTEGER };
    const { blocks } = sdk.reduceDaemonTranscriptEvents(sdk.createDaemonTranscriptState(uncapped), events, uncapped);
    for (const block of blocks) write(sdk.daemonBlockToMarkdown(block, { maxFieldLength: 0 }) + "\n\n");
  },
};

await works[work]();
flush();
process.exit(0);
