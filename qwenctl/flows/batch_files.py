"""A batch's two files: the jobs to run, and the results of an earlier run."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from qwenctl.config.files import replacing
from qwenctl.config.locks import locked
from qwenctl.errors import CheckFailed, InputError, TimedOut, write_errors
from qwenctl.flows.content import file_attachments
from qwenctl.flows.gate import Gate, InvalidAnswer, strict_json
from qwenctl.flows.job import COMPLETED

MAX_JOBS_BYTES = 256 << 20
_KEYS = ("id", "prompt", "files", "model")
_JOB_HINT = 'Every line is a prompt, or every line is JSON such as {"id": "a", "prompt": "...", "files": []}.'


class BatchJob(NamedTuple):
    line: int
    id: str | int
    prompt: str
    files: tuple[str, ...] = ()
    model: str | None = None
    shared_input: str = ""  # the digest of the files that every job gets

    def fingerprint(self) -> str:
        """Saved with the result, so that a resumed run notices when an id has come to mean other work.

        The part after the dash is of the files. It is taken as the job ends, since a job may edit its own.
        """
        files = digest([self.shared_input, *map(_present_state, self.files)])
        return f"{digest([self.prompt, self.files, self.model])}-{files}"


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def _present_state(path: str) -> object:
    try:
        return file_attachments([path])
    except InputError:
        return path


def parse_jobs(text: str, name: str) -> list[BatchJob]:
    jobs: dict[str, BatchJob] = {}
    # Not splitlines, which also splits at characters that a prompt may hold.
    lines = [line.lstrip("\ufeff").strip() for line in re.split(r"\r\n|\r|\n", text)]
    first_json = next((number for number, line in enumerate(lines, 1) if line.startswith("{")), None)
    for number, line in enumerate(lines, 1):
        if not line:
            continue
        try:
            if re.match(r"\[\s*(\{|$)", line):
                raise ValueError("a JSON array is not JSON lines; `jq -c '.[]'` converts it")
            if first_json and not line.startswith("{"):  # a comment or a code fence must not become a prompt
                raise ValueError(f"not a JSON object, but line {first_json} makes this a file of JSON lines")
            job = _from_json(line, number) if first_json else BatchJob(number, number, line)
            if str(job.id) in jobs:
                raise ValueError(f"the id {job.id!r} is also that of line {jobs[str(job.id)].line}")
        except ValueError as error:
            raise InputError(f"{name}, line {number}: {error}", hint=_JOB_HINT) from None
        jobs[str(job.id)] = job
    if not jobs:
        raise InputError(f"{name} holds no jobs", hint=_JOB_HINT)
    return list(jobs.values())


def _from_json(line: str, number: int) -> BatchJob:
    try:
        written = strict_json(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON ({error.msg}, column {error.colno})") from None
    fields = {key.strip().lower(): value for key, value in written.items()}
    if unknown := [key for key in fields if key not in _KEYS]:
        raise ValueError(f"{unknown[0]!r} is not one of {', '.join(_KEYS)}")
    if len(fields) < len(written):
        raise ValueError("a key is given twice")
    job_id, prompt, files, model = (fields.get(key) for key in _KEYS)
    files = [files] if isinstance(files, str) else [] if files is None else files
    if not isinstance(prompt, str) or not prompt.strip():
        raise ValueError('"prompt" must be text that is not empty')
    if job_id is not None and (type(job_id) not in (str, int) or job_id == ""):
        raise ValueError('"id" must be text or a whole number')
    if not isinstance(files, list) or not all(isinstance(path, str) for path in files):
        raise ValueError('"files" must be a list of paths')
    if not isinstance(model, str | None):
        raise ValueError('"model" must be text')
    return BatchJob(
        number, number if job_id is None else job_id, prompt, tuple(files), (model or "").strip() or None
    )


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Keep other batches from a results file. The lock is beside it, as resuming replaces the file."""
    with ExitStack() as stack:
        if path.is_file() or not path.exists():
            target = path.resolve()
            lock = target.with_name(f".{target.name[:100]}.lock")
            try:
                with write_errors(path):
                    lock.touch()
                    stack.enter_context(locked(lock, timeout=0.1))
            except TimedOut:
                raise InputError(f"another batch is writing {path}", code="output_in_use") from None
            stack.callback(_remove, lock)
        yield


def _remove(lock: Path) -> None:
    with suppress(OSError):  # Windows keeps a file that is open
        lock.unlink()


def read_completed(
    path: Path, jobs: list[BatchJob], gate: Gate | None, *, ignore_changes: bool
) -> dict[str, bool]:
    """The ids of the jobs that a results file has as completed, each with whether it passes the checks."""
    by_id = {str(job.id): job for job in jobs}
    completed = {}
    for _, result in _results(path):
        if (job := by_id.get(str(result["id"]))) and result["status"] == COMPLETED:
            if "fingerprint" in result:
                _require_the_same(job, str(result["fingerprint"]), path, ignore_changes)
            completed[str(job.id)] = _passes(result, gate, path)
    return completed


def _require_the_same(job: BatchJob, saved: str, path: Path, ignore_changes: bool) -> None:
    (line, _, files), (line_now, _, files_now) = saved.partition("-"), job.fingerprint().partition("-")
    if line != line_now:
        raise InputError(
            f"job {job.id!r} (line {job.line}) is not the job whose result {path} has under its id",
            hint="Give the jobs ids of their own, remove that result, or write to another file.",
        )
    if files != files_now and not ignore_changes:
        raise InputError(
            f"a file attached to job {job.id!r} has changed since its result in {path}",
            hint="Add --ignore-changes to keep such results, or start anew with --force.",
        )


def drop_results(path: Path, jobs: list[BatchJob]) -> None:
    """Take out the lines of the jobs that run again, and a torn last one."""
    ids = {str(job.id) for job in jobs}
    with replacing(path) as kept:
        kept.writelines(line + b"\n" for line, result in _results(path) if str(result["id"]) not in ids)


def _passes(result: dict[str, Any], gate: Gate | None, path: Path) -> bool:
    try:
        if gate:
            gate.check(gate.extract(str(result.get("result")))[1])
    except InvalidAnswer as problem:
        hint = "Use the options of the earlier run, or write to another file."
        raise InputError(f"{path} has a result for job {result['id']!r}, but {problem}", hint=hint) from None
    except CheckFailed:
        return False
    return True


def _results(path: Path) -> Iterator[tuple[bytes, dict[str, Any]]]:
    with path.open("rb") as file:
        for number, raw in enumerate(file, 1):
            if not (line := raw.removeprefix(b"\xef\xbb\xbf").strip()):
                continue
            try:
                result = json.loads(line)
            except (ValueError, RecursionError):
                if not raw.endswith(b"\n") and b'{"id":'.startswith(line[:6]):
                    return  # a kill cut the last line short
                result = None
            if not (isinstance(result, dict) and "id" in result and "status" in result):
                raise InputError(
                    f"{path}, line {number}: not a result of `qwenctl batch`; the file is unchanged"
                )
            yield line, result
