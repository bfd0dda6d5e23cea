"""Calls on the daemon and its services, each with the SDK calls that mean the same. See test_sdk.py."""

from qwenctl.client import auth, channels, daemon, extensions, github, live_voice, primary_extensions, voice
from tests.routes.recording import ID, OTHER, Call

CASES = [
    (Call(daemon.health), "d.health()"),
    (Call(daemon.capabilities), "d.capabilities()"),
    (Call(daemon.status, detail="full"), "d.daemonStatus('full')"),
    (Call(daemon.usage, range="week", heatmap_days=7), "d.usageDashboard({range: 'week', heatmapDays: 7})"),
    (Call(daemon.brand), "d.brand()"),
    (Call(auth.status), "d.getAuthStatus()"),
    (Call(auth.providers), "d.getAuthProviders()"),
    (
        Call(
            auth.install_provider,
            "p",
            api_key="k",
            protocol="o",
            wire_api="w",
            base_url="b",
            model_ids=["m"],
            advanced_config={},
        ),
        "d.installAuthProvider({providerId: 'p', apiKey: 'k', protocol: 'o', wireApi: 'w', baseUrl: 'b', "
        "modelIds: ['m'], advancedConfig: {}})",
    ),
    (Call(auth.start_device_flow), "d.startDeviceFlow({providerId: 'qwen-oauth'})"),
    (Call(auth.device_flow, ID), "d.getDeviceFlow(ID)"),
    (Call(auth.cancel_device_flow, ID), "d.cancelDeviceFlow(ID)"),
    (Call(github.pull_requests), "w.workspaceGitHubPullRequests()"),
    (
        Call(github.create_pull_request, cwd="c", title="t", body="b", base="x", head="y"),
        "w.workspaceGitHubCreatePullRequest({title: 't', body: 'b', base: 'x', head: 'y'}, 'c')",
    ),
    (Call(github.default_branch), "w.workspaceGitHubDefaultBranch()"),
    (Call(github.set_up_actions, consent=True), "d.setupGithub({consent: true})"),
    (Call(extensions.catalog), "d.extensionCatalog()"),
    (
        Call(extensions.operation, ID),
        "d.extensionOperation(ID)",
        "d.waitForExtensionOperation({operationId: ID})",
    ),
    (
        Call(
            extensions.install,
            "s",
            consent=True,
            ref="r",
            auto_update=True,
            allow_pre_release=True,
            credential_persistence="stored",
        ),
        "d.installUserExtension({source: 's', activation: {scope: 'user'}, consent: true, ref: 'r', "
        "autoUpdate: true, allowPreRelease: true, credentialPersistence: 'stored'})",
    ),
    (
        Call(extensions.install, "s", workspace_id="i", consent=True),
        "d.installUserExtension({source: 's', activation: {scope: 'workspace', workspaceId: 'i'}, "
        "consent: true})",
    ),
    (Call(extensions.check_updates), "d.checkUserExtensionUpdates()"),
    (Call(extensions.update, ID), "d.updateUserExtension(ID)"),
    (Call(extensions.uninstall, ID), "d.uninstallUserExtension(ID)"),
    (Call(extensions.set_default, ID, state="enabled"), "d.setExtensionDefaultActivation(ID, 'enabled')"),
    (
        Call(extensions.set_defaults, [ID], state="enabled"),
        "d.setExtensionDefaultActivations([ID], 'enabled')",
    ),
    (Call(extensions.activations), "w.workspaceExtensions()"),
    (Call(extensions.set_override, ID, state="enabled"), "w.setExtensionActivation(ID, 'enabled')"),
    (Call(extensions.set_overrides, [ID], state="inherit"), "w.setExtensionActivations([ID], 'inherit')"),
    (Call(extensions.clear_override, ID), "w.clearExtensionActivation(ID)"),
    (Call(extensions.skill_states, ID), "w.extensionState(ID)"),
    (
        Call(extensions.set_skill_states, ID, states={"s": "enabled"}),
        "w.setExtensionState(ID, {skills: [{name: 's', state: 'enabled'}]})",
    ),
    (Call(extensions.refresh), "w.refreshExtensionRuntime()"),
    (Call(primary_extensions.list_all), "d.workspaceExtensions()"),
    (
        Call(primary_extensions.install, "s", consent=True, registry="r"),
        "d.installExtension({source: 's', consent: true, registry: 'r'})",
    ),
    (
        Call(primary_extensions.install_archive, content=b"raw", filename="f.zip", consent=True),
        "d.installExtensionArchive({archive: 'raw', filename: 'f.zip', consent: true})",
    ),
    (
        Call(primary_extensions.set_enabled, ID, enabled=True, scope="user"),
        "d.enableExtension(ID, {scope: 'user'})",
    ),
    (
        Call(primary_extensions.set_enabled, ID, enabled=False, scope="user"),
        "d.disableExtension(ID, {scope: 'user'})",
    ),
    (Call(primary_extensions.check_updates), "d.checkExtensionUpdates()"),
    (Call(primary_extensions.update, ID), "d.updateExtension(ID)"),
    (Call(primary_extensions.uninstall, ID), "d.uninstallExtension(ID)"),
    (Call(primary_extensions.refresh), "d.refreshExtensions()"),
    (Call(primary_extensions.operations), "d.activeExtensionOperations()"),
    (Call(primary_extensions.operation, ID), "d.extensionOperationStatus(ID)"),
    (
        Call(primary_extensions.answer, ID, OTHER, value="v", plugin_name="p", cancelled=True),
        "d.respondToExtensionInteraction(ID, OTHER, {value: 'v', pluginName: 'p', cancelled: true})",
    ),
    (Call(channels.worker), "d.getChannelWorkerControl()"),
    (Call(channels.start_worker), "d.setChannelWorkerSelection({mode: 'all'})"),
    (Call(channels.start_worker, names=["a"]), "d.setChannelWorkerSelection({mode: 'names', names: ['a']})"),
    (Call(channels.stop_worker), "d.stopChannelWorker()"),
    (Call(channels.reload_worker), "d.reloadChannelWorker()"),
    (Call(channels.kinds), "*.workspaceChannelTypes()"),
    (Call(channels.list_all), "*.workspaceChannels()"),
    (
        Call(channels.save, ID, config={"type": "t"}, expected_revision="r", secrets={}),
        "*.upsertWorkspaceChannel(ID, {config: {type: 't'}, expectedRevision: 'r', secrets: {}})",
    ),
    (
        Call(channels.delete, ID, expected_revision="r"),
        "*.deleteWorkspaceChannel(ID, {expectedRevision: 'r'})",
    ),
    (
        Call(channels.set_startup, ID, enabled=False, expected_revision="r"),
        "*.setWorkspaceChannelStartup(ID, {enabled: false, expectedRevision: 'r'})",
    ),
    (Call(channels.control, ID, action="start"), "*.startWorkspaceChannel(ID)"),
    (Call(channels.control, ID, action="stop"), "*.stopWorkspaceChannel(ID)"),
    (Call(channels.control, ID, action="restart"), "*.restartWorkspaceChannel(ID)"),
    (Call(channels.pairing_requests, ID), "*.workspaceChannelPairingRequests(ID)"),
    (Call(channels.approve_pairing, ID, code="c"), "*.approveWorkspaceChannelPairing(ID, {code: 'c'})"),
    (Call(channels.pairings, ID), "*.workspaceChannelPairingApprovals(ID)"),
    (
        Call(channels.revoke_pairing, ID, sender_id="s", group_id="g"),
        "*.revokeWorkspaceChannelPairingApproval(ID, {senderId: 's', groupId: 'g'})",
    ),
    (
        Call(channels.notify, text="t", delivery={"kind": "channel"}),
        "*.notify({text: 't', delivery: {kind: 'channel'}})",
    ),
    (Call(voice.status), "*.workspaceVoice()"),
    (
        Call(voice.configure, model="m", enabled=True, mode="tap", language="de"),
        "*.setWorkspaceVoice({voiceModel: 'm', enabled: true, mode: 'tap', language: 'de'})",
    ),
    (
        Call(voice.transcribe, audio=b"raw", model="m", mime_type="audio/wav"),
        "*.transcribeWorkspaceVoice('raw', {voiceModel: 'm', mimeType: 'audio/wav'})",
    ),
    (Call(live_voice.status), "*.liveStatus()"),
    (Call(live_voice.setup), "*.liveSetupStatus()"),
    (
        Call(
            live_voice.configure,
            enabled=True,
            shortcut="s",
            api_key={"operation": "clear"},
            model="m",
            voice="v",
        ),
        "*.updateLiveSetup({enabled: true, shortcut: 's', apiKey: {operation: 'clear'}, model: 'm', "
        "voice: 'v'})",
    ),
    (Call(live_voice.install_helper), "*.retryLiveHostInstall()"),
    (Call(live_voice.launch_helper), "*.launchLiveHost()"),
    (Call(live_voice.start), "*.startLive()"),
    (Call(live_voice.start, new=True), "*.startLive('new')"),
    (Call(live_voice.stop), "*.stopLive()"),
    (
        Call(live_voice.mute, input_muted=True, output_muted=False),
        "*.setLiveMute({inputMuted: true, outputMuted: false})",
    ),
    (Call(live_voice.set_shortcut, shortcut="s"), "*.setLiveShortcut('s')"),
]
