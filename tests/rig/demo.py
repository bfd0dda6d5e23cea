"""`make demo`: a real daemon in a scratch project, one prompt with a tool call, and the answer."""

import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.rig.command import QWENCTL
from tests.rig.daemon import Daemon, write_home
from tests.rig.model import Model, text_of

MODEL_VARIABLES = ("OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_MODEL")
NETWORK_VARIABLES = ("https_proxy", "http_proxy", "no_proxy", "node_extra_ca_certs")
TODO = "- [x] Write the parser\n- [ ] Handle empty input\n- [ ] Document the exit codes\n"


def scripted(workspace):
    def step(body):
        if body["messages"][-1]["role"] != "tool":
            return {"tool": "read_file", "args": {"file_path": str(workspace / "TODO.md")}}
        left = [
            line.partition("[ ] ")[2] for line in text_of(body["messages"][-1]).splitlines() if "[ ] " in line
        ]
        answer = f"**{len(left)} tasks** in `TODO.md` are still open:\n\n" + "".join(
            f"- {task}\n" for task in left
        )
        return {"chunks": answer.splitlines(keepends=True), "pace": 0.1}

    return step


def main():
    key, url, name = map(os.environ.get, MODEL_VARIABLES)
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if key and url and name:
            print(f"Using your model {name}.", file=sys.stderr)
            network = {
                variable: value
                for variable, value in os.environ.items()
                if variable.lower() in NETWORK_VARIABLES
            }
            daemon = Daemon(root, url, env={**network, "RIG_API_KEY": key, "NODE_OPTIONS": ""})
            write_home(daemon.home, url, models=[name])
        else:
            print(
                "Using a scripted model, which reads TODO.md and lists its open tasks whatever you ask.\n"
                f"For a real one, set {', '.join(MODEL_VARIABLES)}.",
                file=sys.stderr,
            )
            model = stack.enter_context(Model())
            daemon = Daemon(root, f"{model.url}/v1")
            model.unscripted = scripted(daemon.workspace)
        (daemon.workspace / "TODO.md").write_text(TODO)
        stack.enter_context(daemon)
        args = ["prompt", "-n", os.environ.get("PROMPT") or "What is left to do in TODO.md?"]
        print(f"\n$ qwenctl {shlex.join(args)}", file=sys.stderr)
        env = {name: value for name, value in os.environ.items() if not name.startswith("QWEN")}
        env |= {"QWEN_DAEMON_URL": daemon.url, "QWEN_SERVER_TOKEN": daemon.token}
        return subprocess.call([QWENCTL, *args], cwd=daemon.workspace, env=env)


if __name__ == "__main__":
    sys.exit(main())
