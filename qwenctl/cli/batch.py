import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from qwenctl.cli import turn_options as shared
from qwenctl.cli.context import App, app_of
from qwenctl.cli.inputs import read_text
from qwenctl.cli.output import compact_json, one_line, terminal_safe_json, utf8
from qwenctl.cli.params import OutputFile
from qwenctl.client.session_handle import require_session_only_models
from qwenctl.config.files import is_same_file, named_descriptor
from qwenctl.errors import CheckFailed, Failed, InputError, write_errors
from qwenctl.flows.batch import Report, run_batch, session_cap
from qwenctl.flows.batch_files import (
    MAX_JOBS_BYTES,
    BatchJob,
    claimed,
    digest,
    drop_results,
    parse_jobs,
    read_completed,
)
from qwenctl.flows.content import Block, file_attachments, prompt_blocks
from qwenctl.flows.job import COMPLETED, Job
from qwenctl.flows.policy import Policy
from qwenctl.flows.session_setup import SessionSetup
from qwenctl.flows.stop import Stop

commands = typer.Typer()

_DEFAULT_WORKERS = 4
_CHECK_FAILED = "failed a check"
_SKIPPED = "done earlier"


@commands.command()
def batch(
    ctx: typer.Context,
    file: Annotated[
        str,
        typer.Argument(
            help='A prompt a line, or JSON lines {"id", "prompt", "files", "model"}. By default stdin.'
        ),
    ] = "-",
    workers: Annotated[
        int | None,
        Option("--jobs", "-j", metavar="N", min=1, help=f"Run this many at a time ({_DEFAULT_WORKERS})."),
    ] = None,
    output: OutputFile = None,
    resume: Annotated[bool, Option("--resume", help="Skip the jobs that -o FILE has as completed.")] = False,
    ignore_changes: Annotated[
        bool,
        Option("--ignore-changes", help="With --resume, keep results whose attached files have changed."),
    ] = False,
    force: Annotated[bool, Option("--force", help="Replace -o FILE if it exists.")] = False,
    files: shared.Files = None,
    approve: shared.ApproveOption = None,
    allow: shared.Allow = None,
    mode: shared.ModeOption = None,
    model: shared.Model = None,
    save_default: shared.SaveDefault = False,
    schema: shared.Schema = None,
    checks: shared.Checks = None,
) -> None:
    """Run many prompts, each in a session of its own.

    Prints one result object a line as each job ends: that of `prompt --json`, with the job's id (by default
    its line number). --timeout is for each job. Exits 1 if a job did not complete, or else 7 if one failed
    a check.

    Examples:
      qwenctl batch prompts.txt -j 8 -o results.jsonl
      qwenctl batch prompts.txt -o results.jsonl --resume
      ls *.py | jq -Rc '{id: ., prompt: "Review this", files: [.]}' | qwenctl batch
    """
    app = app_of(ctx)
    output = None if output == "-" or named_descriptor(output or "") == 1 else output
    app.json_lines = app.options.json
    shared.refuse_together({"--resume": resume, "--force": force})
    shared.refuse_empty({"--model": model, "--output": output})
    shared.require_a_model_to_save(model, save_default)
    if approve == "ask":
        raise InputError(
            "a batch cannot ask", hint="With --approve wait, answer through `qwenctl permission`."
        )
    if resume and not output:
        raise InputError("--resume needs -o FILE, the results of the earlier run")
    policy, gate = Policy(approve or "none", allow or []), shared.gate_from(app, schema, checks)
    attached = file_attachments(files or [])
    common = [*attached, *([gate.instruction_block] if gate else [])]
    usual = SessionSetup(mode=mode, has_policy=bool(approve or allow), model=model, save_default=save_default)

    def blocks(entry: BatchJob) -> list[Block]:
        return prompt_blocks(entry.prompt, [*file_attachments(entry.files), *common], may_be_command=False)

    name, shared_input = "stdin" if file == "-" else file, digest(attached)
    parsed = parse_jobs(read_text(app, file, limit=MAX_JOBS_BYTES), name)
    entries = [entry._replace(shared_input=shared_input) for entry in parsed]
    if output:
        ctx.with_resource(claimed(Path(output)))
    is_resumed = _has_results(file, output, may_exist=resume or force) and resume
    results = Path(output) if output and is_resumed else None
    earlier = read_completed(results, entries, gate, ignore_changes=ignore_changes) if results else {}
    todo = [entry for entry in entries if str(entry.id) not in earlier]
    _check_attachments(todo, name, blocks)
    if results:
        drop_results(results, todo)
    summary = _Summary(app, len(entries), earlier)
    if todo:
        conn = app.connect_for_long_work(Stop(), start=True)
        if any(entry.model for entry in todo):
            conn.require_recent("give a job a model of its own")
        if model and not save_default:
            require_session_only_models(conn)
        workers = min(workers or _DEFAULT_WORKERS, session_cap(conn) or len(todo))

        def run(entry: BatchJob) -> Report:
            with Stop(app.options.timeout, parent=stop) as job_stop:
                job = Job(policy, gate, job_stop)
                try:
                    content = blocks(entry)
                    setup = replace(usual, model=entry.model, save_default=False) if entry.model else usual
                    with setup.open(conn.with_sleep(job_stop.sleep)) as session:
                        job.prompt(session, content)
                except BaseException as error:
                    return job.report(error)
                return job.report()

        def finished(entry: BatchJob, report: Report) -> None:
            write({"id": entry.id, **report, "fingerprint": entry.fingerprint()})
            summary.count(entry, report)

        with app.stop(timed=False) as stop, _results(app, output, append=resume) as write, summary.shown():
            run_batch(todo, run, finished, workers=workers, stop=stop)
    summary.conclude(as_json=bool(output) and app.options.json)


def _check_attachments(entries: list[BatchJob], name: str, blocks: Callable[[BatchJob], object]) -> None:
    for entry in entries:
        try:
            blocks(entry)  # read again when the job runs, so that memory does not grow with the batch
        except InputError as error:
            raise InputError(f"{name}, line {entry.line}: {error.message}", hint=error.hint) from None


def _has_results(file: str, output: str | None, *, may_exist: bool) -> bool:
    if not (output and os.path.isfile(output) and os.path.getsize(output)):
        return False
    if is_same_file(file, output):
        raise InputError(f"{output} is the file of jobs; the results need another")
    if not may_exist:
        raise InputError(f"{output} exists", hint="Add --resume to go on with it, or --force to replace it.")
    return True


@contextmanager
def _results(app: App, output: str | None, *, append: bool) -> Iterator[Callable[[Report], None]]:
    if not output:
        yield lambda report: _print(app, report)
        return
    with write_errors(output), open(output, "ab" if append else "wb") as file:

        def write(report: Report) -> None:
            file.write(utf8(compact_json(report) + "\n"))
            file.flush()

        yield write


def _print(app: App, report: Report) -> None:
    if app.out.is_terminal and app.out.print_above:  # above the progress bar
        app.out.say(terminal_safe_json(compact_json(report)))
    else:
        app.out.json_line(report)


class _Summary:
    def __init__(self, app: App, total: int, earlier: dict[str, bool]) -> None:
        self._app, self._total = app, total
        self._outcomes = Counter(_SKIPPED if passed else _CHECK_FAILED for passed in earlier.values())
        self._tokens = 0
        self._started = time.monotonic()
        self._advance: Callable[[int], None] = lambda done: None

    @contextmanager
    def shown(self) -> Iterator[None]:
        """A progress bar on a terminal, and the summary if the batch is stopped."""
        try:
            with self._app.out.progress("Jobs", self._total, done=self._outcomes.total()) as self._advance:
                yield
        except BaseException:
            self._app.out.notice(self._line())
            raise

    def count(self, entry: BatchJob, report: Report) -> None:
        error = report.get("error")
        self._outcomes[_CHECK_FAILED if error and report["status"] == COMPLETED else report["status"]] += 1
        self._tokens += report["usage"]["totalTokens"]
        if error and error["code"] != "interrupted":
            self._app.out.notice(one_line(f"job {entry.id}: {error['message']}"))
        self._advance(self._outcomes.total())

    def _line(self) -> str:
        outcomes = self._outcomes + Counter({"not run": self._total - self._outcomes.total()})
        counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
        return f"{counts} in {time.monotonic() - self._started:.1f} s, {self._tokens:,} tokens"

    def conclude(self, *, as_json: bool) -> None:
        self._app.out.notice(self._line())
        outcomes = self._outcomes
        unfinished = self._total - outcomes[COMPLETED] - outcomes[_SKIPPED] - outcomes[_CHECK_FAILED]
        totals = {"jobs": self._total, "completed": self._total - unfinished, "totalTokens": self._tokens}
        # Without -o, stdout has a line for each job and no other.
        self._app.json_lines = self._app.options.json = as_json
        if unfinished:
            raise Failed(f"{unfinished} of {self._total} jobs did not complete", partial=totals)
        if outcomes[_CHECK_FAILED]:
            raise CheckFailed(
                f"{outcomes[_CHECK_FAILED]} of {self._total} jobs failed a check", partial=totals
            )
        if as_json:
            self._app.out.json(totals)
