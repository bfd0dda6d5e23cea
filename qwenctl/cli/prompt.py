import os
from typing import Annotated

import typer
from typer import Option

from qwenctl.cli import turn_options as shared
from qwenctl.cli.context import App, app_of
from qwenctl.cli.inputs import read_stdin, stdin_is_offered, typed
from qwenctl.cli.turn_command import TurnCommand
from qwenctl.errors import InputError
from qwenctl.flows.content import (
    MAX_PROMPT_BYTES,
    Block,
    attachment,
    decode_text,
    file_attachments,
    prompt_blocks,
)
from qwenctl.flows.job import Job
from qwenctl.flows.session_setup import SessionSetup

commands = typer.Typer()


@commands.command()
def prompt(
    ctx: typer.Context,
    text: Annotated[
        list[str] | None, typer.Argument(help="The prompt. `-` adds stdin, however late it comes.")
    ] = None,
    session: Annotated[
        str | None,
        Option("--session", "-s", metavar="SESSION", help="Continue this session; never create one."),
    ] = None,
    continue_last: Annotated[bool, Option("--continue", "-c", help="Continue the last session.")] = False,
    name: Annotated[
        str | None, Option(metavar="TITLE", help="Continue the session with this title, or start it.")
    ] = None,
    join_shared: Annotated[bool, Option("--shared", help="Join the workspace's shared session.")] = False,
    files: shared.Files = None,
    no_stdin: Annotated[bool, Option("--no-stdin", "-n", help="Leave stdin alone.")] = False,
    stream: shared.Stream = False,
    events: shared.Events = False,
    approve: shared.ApproveOption = None,
    allow: shared.Allow = None,
    mode: shared.ModeOption = None,
    model: shared.Model = None,
    save_default: shared.SaveDefault = False,
    schema: shared.Schema = None,
    checks: shared.Checks = None,
    detach: Annotated[
        bool, Option("--detach", help="Print the session id and leave the turn running.")
    ] = False,
) -> None:
    """Send a prompt and print the answer.

    Each run gets a private session, which is released at the end and can be continued. In a pipe, stdout is
    the final answer and nothing else. A pipe or file on stdin is attached.

    Examples:
      git diff | qwenctl prompt "Review this" -
      qwenctl prompt "Fix the failing test" --approve edits --allow 'shell:pytest *' --timeout 10m
      qwenctl prompt -c "Now add a test for it"
      git diff | qwenctl prompt "Review this" - --schema verdict.json --check verdict=pass
    """
    app = app_of(ctx)
    command = TurnCommand(app, stream=stream, events=events)
    with command.reporting() as job:
        choices = {"--session": session, "--continue": continue_last, "--name": name, "--shared": join_shared}
        shared.refuse_together({**choices})
        shared.refuse_empty({"--session": session, "--name": name, "--model": model})
        shared.require_a_model_to_save(model, save_default)
        if not any(choices.values()):
            session = os.environ.get("QWENCTL_SESSION") or None
        if detach:
            unattended = {"--allow": allow, "--check": checks, "--stream": stream, "--events": events}
            _refuse_unattended({**unattended, "--timeout": app.options.timeout}, approve)
        command.configure(approve, allow, schema, checks)
        setup = SessionSetup(
            session="last" if continue_last else session and typed([session]),
            title=name and typed([name]).strip(),
            shared=join_shared,
            mode=mode,
            has_policy=bool(approve or allow),
            model=model,
            save_default=save_default,
        )
        blocks = _blocks(app, job, text or [], files or [], no_stdin)
        conn = app.connect_for_long_work(job.stop, start=True)
        if detach:
            with setup.open(conn, restore_mode=False) as handle:
                job.prompt(handle, blocks, follow=False)
            sent = {"sessionId": handle.id, "promptId": job.report()["promptId"], "status": "detached"}
            app.out.result(sent, handle.id)
            return
        with command.showing(), setup.open(conn) as handle:
            command.use(handle)
            job.prompt(handle, blocks)
    command.view.conclude(job, None)


def _refuse_unattended(options: dict[str, object], approve: str | None) -> None:
    given = [name for name, value in options.items() if value]
    if given or approve not in (None, "wait"):
        option = given[0] if given else f"--approve {approve}"
        is_policy = option.startswith(("--allow", "--approve"))
        raise InputError(
            f"with --detach nobody is there to apply {option}",
            hint=f"{'Detach with --approve wait, and give' if is_policy else 'Give'} it to `qwenctl wait`."
            + " Or let the daemon decide, with --mode." * is_policy,
        )


def _blocks(app: App, job: Job, words: list[str], files: list[str], no_stdin: bool) -> list[Block]:
    text = typed([word for word in words if word != "-"])
    is_asked_for = "-" in words or "-" in files or not words
    attachments = file_attachments(path for path in files if path != "-")
    if is_asked_for and no_stdin:
        raise InputError("--no-stdin and `-` cannot be used together" if words else "there is no prompt")
    is_typed = bool(text.strip())
    if is_asked_for or (is_typed and not no_stdin and stdin_is_offered()):
        piped = read_stdin(app, limit=MAX_PROMPT_BYTES, asked_for=is_asked_for, stop=job.stop)
        is_empty = not piped.removeprefix(b"\xef\xbb\xbf").strip()
        if is_empty and is_asked_for:
            raise InputError("stdin is empty, so nothing was sent", code="empty_input")
        if not is_typed:
            text = decode_text(piped, "stdin")
        elif not is_empty:
            attachments.insert(0, attachment("stdin", piped))
    if job.gate:
        attachments.append(job.gate.instruction_block)
    return prompt_blocks(text, attachments, may_be_command=is_typed)
