"""What a trial takes from its namesake in an earlier run: the model's replies, and the simulated user's."""

from collections.abc import Iterator

from cdprecorder.playback.recorded_model import FIRST_DIFFERENCE, RecordedModel
from cdprecorder.runner.schedule import Planned
from cdprecorder.runner.setup import Setup
from cdprecorder.runner.simulated_user import END
from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Message, ModelRequested
from replay.errors import CassetteError
from replay.text.urls import origin_of
from replay.trial.noise import site_of
from replay.trial.trial import Trial


class Reuse:
    def __init__(self, trial: Trial, setup: Setup, planned: Planned, url: str | None) -> None:
        sites = {site_of(trial): origin_of(url or "")}
        self.model = RecordedModel(trial, sites, {}, FIRST_DIFFERENCE)
        self._trial, self._case = trial, planned.case
        self._same_task = trial.cassette.started.provenance.get("task_hash") == setup.task_hash(planned)

    @classmethod
    def of(cls, setup: Setup, planned: Planned, url: str | None) -> "Reuse | None":
        """None if there is nothing to reuse, so the trial is live from its start."""
        if not setup.reuse:
            return None
        try:
            return cls(Trial.open(setup.reuse / planned.file_name), setup, planned, url)
        except CassetteError:
            return None

    def user_turns(self) -> Iterator[str]:
        """What the simulated user said, for as long as it has heard only what it heard then."""
        if not self._same_task:
            return
        trial = self._trial
        context = sum(
            each.role not in ("assistant", "tool") and bool(each.text) for each in self._case.messages
        )
        last_request = max((asked.at for asked in trial.records(ModelRequested)), default=0)
        said = [each for each in trial.records(Message) if each.role == "user"][context:]
        for message in said:
            text = self.model.names.carry(message.text)
            if self.model.live or is_redacted(text):
                return
            yield text if message.at <= last_request else f"{text} {END}"
        if said and not self.model.live and trial.ended and trial.ended.reason == "finished":
            yield END
