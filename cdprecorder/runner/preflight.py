"""Refusing at the start what would otherwise fail after other trials had been paid for."""

import importlib.util
import json

from cdprecorder.runner.listed_stage import read_definitions
from cdprecorder.runner.schedule import Planned
from cdprecorder.runner.scripted_calls import smoke_calls
from cdprecorder.runner.setup import Setup
from cdprecorder.sessions.agent_process import check_program
from replay.cassette.placeholders import PLACEHOLDER
from replay.errors import InputError
from replay.files.locations import is_folder
from replay.text.urls import require_whole_url


def check_trial(setup: Setup, planned: Planned) -> None:
    case, source = planned.case, setup.tools_of(planned)
    if source and source.file:
        read_definitions(setup.folder / source.file)
    if source and (source.mcp_command or source.mcp_url) and not importlib.util.find_spec("mcp"):
        raise InputError("an MCP server needs the mcp extra: pip install 'cdprecorder[mcp]'")
    setup.keys(planned)
    if setup.reuse and not is_folder(setup.reuse):
        raise InputError(f"{setup.reuse} is not a folder of cassettes to reuse")
    if case.faults and not ("arm_fault" in setup.hooks and "disarm_fault" in setup.hooks):
        raise InputError(f"{case.id!r} names faults, so the suite's hooks need arm_fault and disarm_fault")
    url = setup.url_of(planned)
    if not (source or url or setup.command or "prepare" in setup.hooks):
        raise InputError("there is no page and no tools; give --url or --tools, or set `url` in the suite")
    if url and not source:
        require_whole_url(url)
    _refuse_placeholders(setup, planned)
    if setup.command:
        check_program(setup.command)
        if source or setup.smoke:
            raise InputError(
                "a program after `--` drives a browser itself, so it takes no list of tools and no --smoke"
            )
    elif setup.smoke:
        smoke_calls(case)
    else:
        _check_models(setup, planned)


def _refuse_placeholders(setup: Setup, planned: Planned) -> None:
    given = planned.case.model_dump(include={"user", "scenario", "messages", "setup"})
    for name, value in (given | {"system": setup.system_of(planned)}).items():
        if found := PLACEHOLDER.search(json.dumps(value, default=str)):
            raise InputError(
                f"`{name}` of {planned.case.id!r} holds {found[0]}, which stands for a removed value;"
                " write a real one in its place"
            )


def _check_models(setup: Setup, planned: Planned) -> None:
    case = planned.case
    if case.user is None and not (case.scenario or case.messages):
        raise InputError(f"{case.id!r} has nothing to say to the agent; give it `user` or `scenario`")
    if "model" not in setup.hooks:
        if not planned.model:
            raise InputError(
                "choose an agent: --model PROVIDER:NAME, --smoke, or your own program after `--`"
            )
        setup.agent.endpoint(planned.model)
    if case.scenario:
        setup.user_endpoint(planned)
