import os
import uuid


def test_sessions_saved_at_the_same_instant_are_all_listed(qwenctl_for, start_daemon):
    daemon = start_daemon()
    qwenctl = qwenctl_for(daemon)
    original = qwenctl("prompt", "hi", "--json").ok().json["sessionId"]
    saved = next(daemon.home.rglob(f"{original}.jsonl"))
    ids = {original}
    for number in range(330):
        ids.add(copy := str(uuid.uuid4()))
        path = saved.with_name(f"{copy}.jsonl")
        path.write_text(saved.read_text().replace(original, copy))
        os.utime(path, (0, 1_700_000_000 + min(number // 7, 20)))
        if number in (139, 329):  # ties across a page's end, and then more of them than a page holds
            assert sorted(
                row["sessionId"] for row in qwenctl("session", "list", "--json").ok().json
            ) == sorted(ids)
