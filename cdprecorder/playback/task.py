"""What `run` gives to the user's own program, and how a cassette gives it back."""

import json

from replay.cassette.records import Message, TaskGiven
from replay.trial.noise import first_url
from replay.trial.trial import Trial


def variables_of(task: TaskGiven) -> dict[str, str]:
    given = {
        "PROMPT": task.prompt,
        "URL": task.url,
        "CASE": task.case,
        "MODEL": task.model,
        "CONDITION": task.condition,
        "SEED": "" if task.seed is None else str(task.seed),
        "SYSTEM": task.system,
        "MESSAGES": json.dumps(task.messages),
    }
    return {f"CDPRECORDER_{name}": value for name, value in given.items()}


def task_of(trial: Trial) -> TaskGiven | None:
    """None unless `run` made the cassette. Without the record, most of it is known from elsewhere."""
    provenance = trial.cassette.started.provenance
    if given := trial.records(TaskGiven):
        return given[0]
    if "task_hash" not in provenance:
        return None
    return TaskGiven(
        prompt=next((said.text for said in trial.records(Message) if said.role == "user"), ""),
        url=first_url(trial),
        case=trial.case or "",
        model=provenance.get("model") or "",
        condition=trial.tags.get("condition", ""),
        seed=provenance.get("seed"),
    )
