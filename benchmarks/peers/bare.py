"""The least that Typer and requests can do: no retries, no checks, no permissions."""

import json
import os
from urllib.parse import quote

import requests
import typer

app = typer.Typer()
url = os.environ["QWEN_DAEMON_URL"]


def connect():
    http = requests.Session()
    http.headers["Authorization"] = f"Bearer {os.environ['QWEN_SERVER_TOKEN']}"
    return http


@app.command()
def batch(path: str):
    from concurrent.futures import ThreadPoolExecutor

    with open(path) as lines, ThreadPoolExecutor(4) as pool:
        list(pool.map(prompt, lines))


@app.command()
def prompt(text: str):
    http = connect()
    session = http.post(f"{url}/session", json={"sessionScope": "thread"}).json()
    base, http.headers["X-Qwen-Client-Id"] = f"{url}/session/{session['sessionId']}", session["clientId"]
    sent = http.post(f"{base}/prompt", json={"prompt": [{"type": "text", "text": text}]}).json()
    with http.get(
        f"{base}/events", headers={"Last-Event-ID": str(sent["lastEventId"])}, stream=True
    ) as stream:
        for line in stream.iter_lines(65536):
            frame = json.loads(line[5:]) if line.startswith(b"data:") else {"data": {}}
            if (update := frame["data"].get("update", {})).get("sessionUpdate") == "agent_message_chunk":
                print(update["content"]["text"], end="")
            if frame.get("type") == "turn_complete":
                break
    http.post(f"{base}/detach")


@app.command("list")
def list_(workspace: str):
    http, rows, page = connect(), [], {"nextCursor": None}
    while "nextCursor" in page:
        query = {"size": 100, "cursor": page["nextCursor"]}
        page = http.get(f"{url}/workspace/{quote(workspace, safe='')}/sessions", params=query).json()
        rows += page["sessions"]
    print(json.dumps(rows))


app()
