"""Calls on sessions, each with the SDK calls that mean the same. test_sdk.py explains the notation."""

from qwenctl.client import (
    artifacts,
    attachments,
    events,
    goals,
    history,
    permissions,
    prompts,
    session_groups,
    sessions,
    sources,
    standalone,
    tasks,
)
from qwenctl.client.bodies import CLEAR
from tests.routes.recording import ID, OTHER, Call

CASES = [
    (
        Call(
            sessions.create,
            scope="thread",
            session_id=ID,
            model="m",
            approval_mode="plan",
            source_type="t",
            source_id="i",
            worktree={"slug": "s"},
            branch={"name": "b"},
        ),
        "d.createOrAttachSession({sessionScope: 'thread', sessionId: ID, modelServiceId: 'm', "
        "approvalMode: 'plan', sourceType: 't', sourceId: 'i', worktree: {slug: 's'}, "
        "branch: {name: 'b'}})",
    ),
    (
        Call(sessions.create),
        "d.createOrAttachSession({})",
        "w:d.createOrAttachSession({workspaceCwd: SECOND})",
    ),
    (
        Call(
            sessions.load,
            ID,
            approval_mode="plan",
            history_page_size=5,
            compacted_replay_mode="full",
            live_replay_mode="summary",
            source_type="t",
            source_id="i",
        ),
        "d.loadSession(ID, {approvalMode: 'plan', historyPageSize: 5, compactedReplayMode: 'full', "
        "liveReplayMode: 'summary', sourceType: 't', sourceId: 'i'})",
    ),
    (Call(sessions.load, ID), "w:d.loadSession(ID, {workspaceCwd: SECOND})"),
    (
        Call(sessions.resume, ID, approval_mode="plan", source_type="t", source_id="i"),
        "d.resumeSession(ID, {approvalMode: 'plan', sourceType: 't', sourceId: 'i'})",
    ),
    (Call(sessions.resume, ID), "w:d.resumeSession(ID, {workspaceCwd: SECOND})"),
    (
        Call(sessions.reset_worktree, ID, model="m", approval_mode="plan", source_type="t", source_id="i"),
        "w:d.resetWorktreeSession(ID, {workspaceCwd: SECOND, modelServiceId: 'm', approvalMode: 'plan', "
        "sourceType: 't', sourceId: 'i'})",
    ),
    (Call(sessions.close, ID), "d.closeSession(ID)"),
    (Call(sessions.detach, ID), "d.detachSession(ID, 'client')"),
    (Call(sessions.heartbeat, ID), "d.heartbeat(ID)"),
    (Call(sessions.status, ID), "d.sessionStatus(ID)"),
    (Call(sessions.context, ID), "d.sessionContext(ID)"),
    (Call(sessions.context_usage, ID, detail=True), "d.sessionContextUsage(ID, {detail: true})"),
    (Call(sessions.stats, ID), "d.sessionStats(ID)"),
    (Call(sessions.commands, ID), "d.sessionSupportedCommands(ID)"),
    (Call(sessions.hooks, ID), "d.sessionHooks(ID)"),
    (Call(sessions.language_servers, ID), "d.sessionLspStatus(ID)"),
    (Call(sessions.resources, ID), "d.sessionResources(ID)"),
    (
        Call(sessions.set_approval_mode, ID, mode="yolo", plan_mode=False, persist=True),
        "d.setSessionApprovalMode(ID, 'yolo', {planMode: false, persist: true})",
    ),
    (Call(sessions.set_model, ID, model="m", save_default=True), "d.setSessionModel(ID, 'm')"),
    (
        Call(sessions.set_option, ID, "o", value="v", persist=True),
        "d.setSessionConfigOption(ID, 'o', 'v', {persist: true})",
    ),
    (Call(sessions.set_language, ID, language="de"), "d.setSessionLanguage(ID, 'de')"),
    (
        Call(sessions.update_metadata, ID, display_name="n", pr={"number": 1}),
        "d.updateSessionMetadata(ID, {displayName: 'n', pr: {number: 1}})",
    ),
    (
        Call(sessions.update_saved_metadata, ID, display_name="n"),
        "w.updateSessionMetadata(ID, {displayName: 'n'})",
    ),
    (
        Call(sessions.organize, ID, is_pinned=True, group_id=CLEAR, color="red"),
        "*.updateSessionOrganization(ID, {isPinned: true, groupId: null, color: 'red'})",
    ),
    (
        Call(
            sessions.list_page,
            size=5,
            cursor="c",
            archive_state="archived",
            view="organized",
            group="g",
            parent_session_id="p",
            source_type="t",
            source_id="i",
        ),
        "w.listWorkspaceSessionsPage({pageSize: 5, cursor: 'c', archiveState: 'archived', "
        "view: 'organized', group: 'g', parentSessionId: 'p', sourceType: 't', sourceId: 'i'})",
    ),
    (Call(sessions.list_page, size=20), "d.listWorkspaceSessionsPage(PRIMARY)"),
    (
        Call(sessions.list_all),
        "d.listWorkspaceSessions(PRIMARY, {pageSize: 100})",
        "w.listWorkspaceSessions({pageSize: 100})",
    ),
    (Call(sessions.live_state), "d.getWorkspaceSessionLiveState(PRIMARY)", "w.getSessionLiveState()"),
    (Call(sessions.counts), "w.getWorkspaceSessionInfo()"),
    (Call(session_groups.list_all), "d.listSessionGroups(PRIMARY)", "w.listSessionGroups()"),
    (
        Call(session_groups.create, name="n", color="red"),
        "d.createSessionGroup(PRIMARY, {name: 'n', color: 'red'})",
        "w.createSessionGroup({name: 'n', color: 'red'})",
    ),
    (
        Call(session_groups.update, ID, name="n", color="red", order=0),
        "d.updateSessionGroup(PRIMARY, ID, {name: 'n', color: 'red', order: 0})",
        "w.updateSessionGroup(ID, {name: 'n', color: 'red', order: 0})",
    ),
    (Call(session_groups.delete, ID), "d.deleteSessionGroup(PRIMARY, ID)", "w.deleteSessionGroup(ID)"),
    (
        Call(
            prompts.send,
            ID,
            meta={"k": 1},
            prompt=[{"type": "text"}],
            event_detail_mode="full",
            delivery={"kind": "channel"},
            deadline_ms=5,
        ),
        "d.promptNonBlocking(ID, {_meta: {k: 1}, prompt: [{type: 'text'}], eventDetailMode: 'full', "
        "delivery: {kind: 'channel'}, deadlineMs: 5})",
    ),
    (Call(prompts.send, ID, prompt=[]), "d.prompt(ID, {prompt: []})"),
    (Call(prompts.cancel, ID), "d.cancel(ID)"),
    (Call(prompts.pending, ID), "d.getPendingPrompts(ID)"),
    (Call(prompts.withdraw, ID, OTHER), "d.removePendingPrompt(ID, OTHER)"),
    (Call(prompts.turn, ID, OTHER),),
    (Call(prompts.continue_turn, ID), "d.continueSession(ID)"),
    (
        Call(
            prompts.steer,
            ID,
            message="m",
            message_id="i",
            content=[{"type": "image"}],
            event_detail_mode="full",
        ),
        "d.enqueueMidTurnMessage(ID, 'm', {messageId: 'i', content: [{type: 'image'}], "
        "eventDetailMode: 'full'})",
    ),
    (Call(prompts.pending_steers, ID), "d.getMidTurnMessages(ID)"),
    (Call(prompts.withdraw_steer, ID, OTHER), "d.removeMidTurnMessage(ID, OTHER)"),
    (Call(prompts.btw, ID, question="q"), "d.btwSession(ID, 'q')"),
    (Call(prompts.shell, ID, command="c"), "d.shellCommand(ID, 'c')"),
    (Call(prompts.generate, ID, prompt="p"), "d.generateSessionContent(ID, 'p')"),
    (
        Call(
            permissions.vote,
            ID,
            OTHER,
            option_id="o",
            answers={"0": "a"},
            expected_plan_execution_mode="yolo",
        ),
        "d.respondToSessionPermission(ID, OTHER, {outcome: {outcome: 'selected', optionId: 'o'}, "
        "answers: {0: 'a'}, expectedPlanExecutionMode: 'yolo'})",
    ),
    (
        Call(permissions.vote, None, ID, option_id=None),
        "d.respondToPermission(ID, {outcome: {outcome: 'cancelled'}})",
    ),
    (
        Call(
            events.subscribe, ID, connect_reason="resume", previous_stream_id="p", last_event_id=0, epoch="e"
        ),
        "d.subscribeEvents(ID, {maxQueued: 2048, sseConnectReason: 'resume', previousSseStreamId: 'p', "
        "lastEventId: 0, epoch: 'e'})",
    ),
    (
        Call(
            history.transcript_page,
            ID,
            cursor="c",
            limit=5,
            direction="backward",
            at_record_id="a",
            before_record_id="b",
            snapshot="s",
            compacted_replay_mode="full",
        ),
        "*.getSessionTranscriptPage(ID, {cursor: 'c', limit: 5, direction: 'backward', atRecordId: 'a', "
        "beforeRecordId: 'b', snapshot: 's', compactedReplayMode: 'full'})",
    ),
    (
        Call(history.turn_index, ID, snapshot="s", start=0, limit=5),
        "*.getSessionTurnIndexPage(ID, {snapshot: 's', start: 0, limit: 5})",
    ),
    (Call(history.export, ID, format="md"), "*.exportSession(ID, {format: 'md'})"),
    (Call(history.export_archived, ID, format="md"), "w.exportArchivedSession(ID, {format: 'md'})"),
    (Call(history.search, text=ID, max_results=5), "d.searchWorkspaceSessions(PRIMARY, ID, {maxResults: 5})"),
    (Call(history.recap, ID), "d.recapSession(ID)"),
    (
        Call(history.branch, ID, name="n", at_record_id="r"),
        "d.branchSession(ID, {name: 'n', atRecordId: 'r'})",
    ),
    (Call(history.snapshots, ID), "d.getRewindSnapshots(ID)"),
    (Call(history.rewind, ID, "p", rewind_files=False), "d.rewindSession(ID, 'p', {rewindFiles: false})"),
    (
        Call(history.archive, [ID], resolve_conflicts=True),
        "*.archiveSessionsData([ID], {resolveConflicts: true})",
    ),
    (
        Call(history.unarchive, [ID], resolve_conflicts=True),
        "*.unarchiveSessionsData([ID], {resolveConflicts: true})",
    ),
    (Call(history.delete, [ID]), "*.deleteSessionsData([ID])"),
    (Call(tasks.list_all, ID), "d.sessionTasks(ID)"),
    (Call(tasks.list_all, ID, include_workflows=True), "d.sessionWorkflowTasks(ID)"),
    (Call(tasks.cancel, ID, OTHER, kind="shell"), "d.sessionTaskCancel(ID, OTHER, 'shell')"),
    (Call(tasks.fork, ID, directive="x"), "d.forkSession(ID, {directive: 'x'})"),
    (Call(tasks.start_side_session, ID, name="n"), "d.createSideTaskSession(ID, {name: 'n'})"),
    (Call(tasks.agents, ID), "d.sessionAgents(ID)"),
    (Call(tasks.agent_trace, ID, root_agent_id="r"), "d.sessionAgentTrace(ID, {rootAgentId: 'r'})"),
    (Call(tasks.subagent, ID, OTHER), "d.resolveSubagentSession(ID, OTHER)"),
    (Call(tasks.cancel_subagent, ID, OTHER), "d.cancelSubagentSession(ID, OTHER)"),
    (Call(tasks.saved_workflow, ID, OTHER), "d.sessionSavedWorkflow(ID, OTHER)"),
    (
        Call(tasks.control_workflow, ID, OTHER, action="rerun", args=[1], source_ref={"id": "i"}, script="s"),
        "d.sessionWorkflowTaskAction(ID, OTHER, 'rerun', undefined, {args: [1], sourceRef: {id: 'i'}, "
        "script: 's'})",
    ),
    (Call(goals.get, ID), "d.sessionGoal(ID)"),
    (
        Call(
            goals.control,
            ID,
            action="edit",
            objective="o",
            expected_goal_id="g",
            expected_revision=1,
            reason="r",
        ),
        "d.sessionGoalControl(ID, {action: 'edit', objective: 'o', expectedGoalId: 'g', "
        "expectedRevision: 1, reason: 'r'})",
    ),
    (Call(goals.clear, ID), "d.sessionGoalClear(ID)"),
    (Call(artifacts.list_all, ID), "d.listSessionArtifacts(ID)"),
    (
        Call(
            artifacts.add,
            ID,
            title="t",
            workspace_path="w",
            url="u",
            managed_id="m",
            kind="file",
            storage="workspace",
            description="d",
            mime_type="a/b",
            size_bytes=1,
            metadata={"k": 1},
            retention="r",
            client_retained=True,
        ),
        "d.addSessionArtifact(ID, {title: 't', workspacePath: 'w', url: 'u', managedId: 'm', "
        "kind: 'file', storage: 'workspace', description: 'd', mimeType: 'a/b', sizeBytes: 1, "
        "metadata: {k: 1}, retention: 'r', clientRetained: true})",
    ),
    (Call(artifacts.read, ID, OTHER), "d.readSessionArtifactContent(ID, OTHER)"),
    (Call(artifacts.remove, ID, OTHER), "d.removeSessionArtifact(ID, OTHER)"),
    (Call(attachments.list_all, ID), "d.listSessionAttachments(ID)"),
    (
        Call(attachments.upload, ID, name=OTHER, content=b"raw", mime_type="a/b"),
        "d.uploadSessionAttachment(ID, 'raw', OTHER, 'a/b')",
    ),
    (Call(attachments.read, ID, OTHER), "d.readSessionAttachment(ID, OTHER)"),
    (Call(attachments.remove, ID, OTHER), "d.removeSessionAttachment(ID, OTHER)"),
    (Call(sources.list_all, ID), "d.listSessionSources(ID)"),
    (
        Call(sources.save, ID, title="t", locator={"type": "url"}, description="d"),
        "d.upsertSessionSource(ID, {title: 't', locator: {type: 'url'}, description: 'd'})",
    ),
    (Call(sources.remove, ID, OTHER), "d.removeSessionSource(ID, OTHER)"),
    (Call(standalone.options), "d.getStandaloneSessionOptions()"),
    (
        Call(standalone.create, ID, model="m", approval_mode="plan"),
        "d.createStandaloneSession({sessionId: ID, modelServiceId: 'm', approvalMode: 'plan'})",
    ),
    (
        Call(standalone.list_page, size=5, cursor="c", archive_state="active"),
        "d.listStandaloneSessionsPage({pageSize: 5, cursor: 'c', archiveState: 'active'})",
    ),
    (Call(standalone.list_page), "d.listStandaloneSessions()"),
    (Call(standalone.get, ID), "d.getStandaloneSession(ID)"),
    (
        Call(standalone.load, ID, history_page_size=5, live_replay_mode="full", compacted_replay_mode="full"),
        "d.loadStandaloneSession(ID, {historyPageSize: 5, liveReplayMode: 'full', "
        "compactedReplayMode: 'full'})",
    ),
    (
        Call(standalone.resume, ID, approval_mode="plan", hide_inherited_history=True),
        "d.resumeStandaloneSession(ID, {approvalMode: 'plan', hideInheritedHistory: true})",
    ),
    (Call(standalone.rename, ID, display_name="n"), "d.renameStandaloneSession(ID, 'n')"),
    (Call(standalone.repair_directory, ID), "d.repairStandaloneSessionDirectory(ID)"),
    (Call(standalone.export, ID, format="md"), "d.exportStandaloneSession(ID, {format: 'md'})"),
    (Call(standalone.archive, [ID]), "d.archiveStandaloneSessions([ID])"),
    (Call(standalone.unarchive, [ID]), "d.unarchiveStandaloneSessions([ID])"),
    (Call(standalone.delete, [ID]), "d.deleteStandaloneSessions([ID])"),
]
