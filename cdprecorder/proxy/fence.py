"""Showing a client of a shared browser its own contexts as if they were the whole browser."""

from cdprecorder.plumbing.cdp import Params
from cdprecorder.proxy.commands import Command
from cdprecorder.recording.client_scope import ClientScope

# These work on the default context unless they name another.
SCOPED_COMMANDS = frozenset(
    {
        "Target.createTarget", "Storage.getCookies", "Storage.setCookies", "Storage.clearCookies",
        "Browser.setDownloadBehavior", "Browser.cancelDownload", "Browser.grantPermissions",
        "Browser.setPermission", "Browser.resetPermissions",
    }
)  # fmt: skip
LISTINGS = frozenset({"Target.getTargets", "Target.getBrowserContexts"})


class Fence:
    def __init__(self, scope: ClientScope) -> None:
        self._scope = scope
        self._shown: set[str] = set()

    def scoped(self, command: Command) -> Command:
        arguments = command.arguments()
        return command.with_arguments(
            {**arguments, "browserContextId": arguments.get("browserContextId") or self._scope.home}
        )

    def admits_event(self, params: Params) -> bool:
        if info := params.get("targetInfo"):
            return self._admits(info)
        return "targetId" not in params or params["targetId"] in self._shown

    def listing(self, result: Params) -> Params:
        if "targetInfos" in result:
            return {"targetInfos": list(filter(self._admits, result["targetInfos"]))}
        own = self._scope.contexts - {self._scope.home}
        contexts = [context for context in result["browserContextIds"] if context in own]
        return {"browserContextIds": contexts, "defaultBrowserContextId": self._scope.home}

    def _admits(self, info: Params) -> bool:
        if info["type"] == "browser" or info.get("browserContextId") in self._scope.contexts:
            self._shown.add(info["targetId"])
        return info["targetId"] in self._shown
