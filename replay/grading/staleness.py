"""Whether a cassette of `run` still answers its case. Checks do not count: they are graded again."""

from replay.cassette.records import Json, RequestSent
from replay.checks.matcher import matches
from replay.suites.model import Case
from replay.text.urls import origin_of, path_and_query
from replay.trial.trial import Trial

_FOR_A_MODEL = ("user", "scenario", "system", "messages")


def changed_fields(case: Case, start_url: str | None, trial: Trial) -> list[str]:
    """Only fields that the case gives are compared, since a suite for grading need not repeat them."""
    provenance = trial.cassette.started.provenance
    if "task_hash" not in provenance or trial.case != case.id:
        return []
    recorded = provenance.get("case_fields")
    if not isinstance(recorded, dict):
        return _changed_in_format_1(case, provenance, trial)
    changed = {name for name, digest in case.field_hashes.items() if recorded.get(name) != digest}
    if provenance.get("agent") == "smoke":
        changed.difference_update(_FOR_A_MODEL)
    # A suite may spell out what the run did, as `baseline` does.
    if "user" in changed and (case.user or "").strip() in _asked(trial):
        changed.remove("user")
    if "url" in changed and ("url" not in recorded or _visited(start_url or "", trial)):
        changed.remove("url")
    return sorted(changed)


def _changed_in_format_1(case: Case, provenance: dict[str, Json], trial: Trial) -> list[str]:
    """Its hashes mix in checks or options, but its conversation holds the prompt."""
    name = "scenario" if case.scenario and provenance.get("agent") == "program" else "user"
    prompt, asked = (getattr(case, name) or "").strip(), _asked(trial)
    return [name] if prompt and asked and all(matches(prompt, text) is False for text in asked) else []


def _asked(trial: Trial) -> list[str]:
    return [message.text.strip() for message in trial.conversation if message.role == "user"]


def _visited(url: str, trial: Trial) -> bool:
    def path(address: str) -> str:
        return path_and_query(address) if origin_of(address) else address

    loads = (sent.url for sent in trial.records(RequestSent) if sent.type == "Document")
    return path(url) in map(path, [*(page.url for page in trial.navigations), *loads])
