// Reads a JSON array of frame lists on stdin, and prints what the TypeScript SDK makes of each list:
// {events: one array a frame, blocks}. Run from the folder that holds its node_modules.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const sdk = await import(pathToFileURL("node_modules/@qwen-code/sdk/dist/daemon/index.js"));
console.warn = () => {};

const clockFields = ["clientReceivedAt", "createdAt", "updatedAt"];
const withoutClock = (block) =>
  Object.fromEntries(Object.entries(block).filter(([key]) => !clockFields.includes(key)));

const results = JSON.parse(readFileSync(0, "utf8")).map((frames) => {
  const events = frames.map((frame) => sdk.normalizeDaemonEvent(frame));
  const state = sdk.reduceDaemonTranscriptEvents(sdk.createDaemonTranscriptState(), events.flat());
  return { events, blocks: state.blocks.map(withoutClock) };
});
process.stdout.write(JSON.stringify(results));
