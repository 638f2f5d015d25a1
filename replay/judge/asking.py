"""Putting questions to judges. A cassette is open only while its evidence is gathered."""

import asyncio
import functools
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from replay.cassette.redaction.printing import in_this_environment
from replay.coroutines import run_to_end
from replay.errors import CdprecorderError
from replay.judge import prompt
from replay.judge.evidence import Evidence, gather
from replay.judge.settings import Judging, Panel
from replay.judge.store import Question, StoredReply, replies_beside, seat_and_prompt
from replay.models.chat import Chat
from replay.models.client import ModelClient, ModelError
from replay.models.endpoint import ModelEndpoint
from replay.text.terminal import one_line
from replay.trial.trial import Trial

_REFUSALS = (401, 403, 404)  # a wrong key or model, which no other request would get past
_MOST_OUTAGES = 8  # in a row, each after its retries


def ask_all(questions: Sequence[Question], panel: Panel, judging: Judging) -> None:
    """Store each reply as it arrives, and note each failure in `panel`."""
    models = dict.fromkeys(question.model for question in questions)
    endpoints = {model: ModelEndpoint.of(model, judging.base_url, judging.api_key_env) for model in models}
    run_to_end(
        _Sitting(panel, None if judging.rejudge else judging.reuse).hear(questions, endpoints, judging.jobs)
    )


def _evidence_of(open_trial: Callable[[], Trial]) -> Evidence:
    return gather(open_trial())


class _Sitting:
    def __init__(self, panel: Panel, reuse: Path | None) -> None:
        self._panel = panel
        self._earlier = replies_beside(reuse) if reuse else {}
        self._evidence = functools.lru_cache(maxsize=1)(_evidence_of)  # questions come cassette by cassette
        self._outages = dict.fromkeys(panel.models, 0)
        self._given_up: dict[str, str] = {}

    async def hear(
        self, questions: Sequence[Question], endpoints: dict[str, ModelEndpoint], at_once: int
    ) -> None:
        waiting = iter(questions)
        async with AsyncExitStack() as stack:
            clients = {
                model: await stack.enter_async_context(ModelClient(endpoint))
                for model, endpoint in endpoints.items()
            }

            async def work() -> None:
                for question in waiting:
                    if failure := await self._failure_of(question, clients[question.model]):
                        path = question.store.path(question.model, question.vote)
                        self._panel.failures[path] = one_line(failure, 500)

            await asyncio.gather(*(work() for _ in range(min(at_once, len(questions)))))

    async def _failure_of(self, question: Question, client: ModelClient) -> str | None:
        model = question.model
        if model in self._given_up:
            return self._given_up[model]
        try:
            await self._ask(question, client)
        except ModelError as error:
            self._outages[model] += error.status is None or error.status >= 429
            if error.status in _REFUSALS or self._outages[model] >= _MOST_OUTAGES:
                self._given_up[model] = str(error)
            return str(error)
        except (prompt.UnusableReply, CdprecorderError) as error:
            return str(error)
        except OSError as error:
            return f"cannot store its reply in {question.store.folder}: {error.strerror}"
        except Exception as error:  # one odd cassette must not cost the other verdicts
            return f"asking it broke: {error!r}"
        self._outages[model] = 0
        return None

    async def _ask(self, question: Question, client: ModelClient) -> None:
        store, evidence = question.store, self._evidence(question.open_trial)
        store.folder.mkdir(parents=True, exist_ok=True)  # before anything is paid for
        printing = in_this_environment(store.criteria)
        asked = printing.text(prompt.question(criteria := printing.written, evidence))
        prompts = {"system": prompt.SYSTEM, "user": asked}
        if not (reply := self._earlier.get(seat_and_prompt(question.model, question.vote, prompts))):
            chat = Chat(client, prompt.SYSTEM)
            chat.add("user", asked)
            reply = (await chat.complete(json_schema=prompt.reply_schema(evidence))).text
        ruling = prompt.read_ruling(reply, evidence)
        store.keep(
            StoredReply(
                store.identity, criteria, question.model, question.vote, ruling,
                proof=[cited for cited in ruling.evidence if cited in evidence.proof],
                unseen=evidence.unseen,
                prompt=prompts,
                reply=reply,
            )
        )  # fmt: skip
        store.note_panel(self._panel)
