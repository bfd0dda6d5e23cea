"""A model that does what the prompt's script says, behind the OpenAI chat API.

A script is a list of steps, one for each call of the model in the turn. A step is a string to answer, or:

    text, chunks   the answer, whole or as a list of pieces
    words          answer `numbered_words(N)`, a word a chunk
    echo           answer with the user's last message
    thought        reasoning before the answer, whole or in pieces
    tool, args     call a tool after the text; `tools` is a list of such pairs
    sleep, pace    seconds to wait before the answer and after each chunk
    gate           a file that must exist before the step ends
    error          fail with this HTTP status
    finish         the finish reason; None ends the stream without one
    first          a step that takes this one's place the first time it is asked for
"""

import json
import os
import time
import uuid

from tests.rig.server import Server

MARK = "SCRIPT:"


def script(*steps):
    """A prompt that makes the model take these steps."""
    return MARK + json.dumps(steps, default=str).replace("@", "\\u0040")


def shell(command, **step):
    return {"tool": "run_shell_command", "args": {"command": command}, **step}


def write_file(path, content, **step):
    return {"tool": "write_file", "args": {"file_path": str(path), "content": content}, **step}


def subagent(*steps, background=False):
    args = {
        "description": "Look into it",
        "subagent_type": "general-purpose",
        "run_in_background": background,
    }
    return {"tool": "agent", "args": {**args, "prompt": script(*steps)}}


def question(text, *labels):
    options = [{"label": label, "description": f"Take {label}"} for label in labels]
    asked = {"question": text, "header": "Choice", "multiSelect": False, "options": options}
    return {"tool": "ask_user_question", "args": {"questions": [asked]}}


def numbered_words(count):
    return [f"w{number}{' ' if number < count - 1 else '.'}" for number in range(count)]


def counted(count):
    """What a step of that many `words` says."""
    return "".join(numbered_words(count))


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def scripted_step(messages):
    """The step that the latest script has reached, or None."""
    calls = 0
    for message in reversed(messages):
        calls += message["role"] == "assistant"
        text, steps = text_of(message) if message["role"] == "user" else "", None
        while (start := text.find(MARK + "[")) >= 0:
            try:
                steps, end = json.JSONDecoder().raw_decode(text, start + len(MARK))
            except ValueError:  # the daemon quotes prompts in part, for instance to make a title
                break
            text = text[end:]
        if steps is not None:
            return steps[calls] if calls < len(steps) else None
    return None


class Model(Server):
    """`requests` holds the latest request bodies. `unscripted(body)` gives the step when no script does."""

    def __init__(self):
        super().__init__(self._respond)
        self.requests = []
        self.unscripted = lambda body: "ok"
        self._tried = set()

    def heard(self, text):
        """The requests in whose messages `text` occurs."""
        return [body for body in self.requests if any(text in text_of(m) for m in body["messages"])]

    def _respond(self, request):
        body = json.loads(request.body)
        self.requests.append(body)
        del self.requests[:-200]
        step = scripted_step(body["messages"]) if body.get("stream") and body.get("tools") else None
        step = self.unscripted(body) if step is None else step
        step = {"text": step} if isinstance(step, str) else step
        if "first" in step and (key := json.dumps(step)) not in self._tried:
            self._tried.add(key)
            step = step["first"]
        time.sleep(step.get("sleep", 0))
        if "error" in step:
            request.reply({"error": {"message": "the scripted model failed"}}, step["error"])
        elif body.get("stream"):
            self._stream(request, body, step)
        else:
            message = {"role": "assistant", "content": step.get("text", "")}
            request.reply(_completion(body, {"message": message, "finish_reason": "stop"}, usage=_USAGE))

    def _stream(self, request, body, step):
        def send(delta, finish=None, **fields):
            chunk = _completion(body, {"delta": delta, "finish_reason": finish}, **fields)
            request.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

        request.begin(content_type="text/event-stream")
        thought = step.get("thought", [])
        for chunk in [thought] if isinstance(thought, str) else thought:
            send({"reasoning_content": chunk})
        text = text_of(body["messages"][-1]) if step.get("echo") else step.get("text")
        for chunk in [text] if text else step.get("chunks") or numbered_words(step.get("words", 0)):
            send({"content": chunk})
            if "pace" in step:
                time.sleep(step["pace"])
        give_up = time.monotonic() + 120
        while "gate" in step and not os.path.exists(step["gate"]) and time.monotonic() < give_up:
            time.sleep(0.02)
        tools = step.get("tools", [step] if "tool" in step else [])
        for index, call in enumerate(tools):
            function = {"name": call["tool"], "arguments": json.dumps(call["args"])}
            call_id = f"call_{uuid.uuid4().hex[:12]}"
            send({"tool_calls": [{"index": index, "id": call_id, "type": "function", "function": function}]})
        if finish := step.get("finish", "tool_calls" if tools else "stop"):
            send({}, finish, usage=_USAGE)
            request.wfile.write(b"data: [DONE]\n\n")


_USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}


def _completion(body, choice, **fields):
    return {
        "id": "scripted",
        "created": 1,
        "model": body["model"],
        "choices": [{"index": 0, **choice}],
        **fields,
    }
