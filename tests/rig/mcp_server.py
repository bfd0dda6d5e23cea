"""A stdio MCP server with one tool and one resource, run as a script: `mcp_server.py FOLDER`.

Each start adds a line to FOLDER/starts. While FOLDER/crash exists it exits at once instead of serving.
"""

import json
import os
import sys
from pathlib import Path

TOOL = {
    "name": "greet",
    "description": "Say hello",
    "inputSchema": {"type": "object", "properties": {"name": {"type": "string"}}},
}
RESOURCE = {"uri": "note://greeting", "name": "greeting", "mimeType": "text/plain"}
RESULTS = {
    "tools/list": {"tools": [TOOL]},
    "tools/call": {"content": [{"type": "text", "text": "hello"}]},
    "resources/list": {"resources": [RESOURCE]},
    "ping": {},
}


class McpServer:
    """The test's side of one such server: its entry in the settings, and its switches."""

    def __init__(self, folder, *, crashing=False):
        folder.mkdir(parents=True, exist_ok=True)
        self.crash = folder / "crash"
        self._starts = folder / "starts"
        self._starts.touch()
        self.command = [sys.executable, "-S", __file__, str(folder)]
        self.config = {"command": self.command[0], "args": self.command[1:]}
        if crashing:
            self.crash.touch()

    def starts(self):
        """The value of GREETING in the environment of each start so far."""
        return self._starts.read_text().splitlines()


def serve(folder):
    with (folder / "starts").open("a") as starts:
        print(os.environ.get("GREETING", ""), file=starts)
    if (folder / "crash").exists():
        sys.exit(1)
    for request in map(json.loads, sys.stdin):
        if "id" not in request:
            continue
        if request["method"] == "initialize":
            reply = {
                "result": {
                    "protocolVersion": request["params"]["protocolVersion"],
                    "capabilities": {"tools": {}, "resources": {}},
                    "serverInfo": {"name": "rig", "version": "1"},
                }
            }
        elif request["method"] in RESULTS:
            reply = {"result": RESULTS[request["method"]]}
        else:
            reply = {"error": {"code": -32601, "message": "Method not found"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
