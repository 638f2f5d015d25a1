"""Answering a request at the model tap from an earlier recording, and not from the model."""

from aiohttp import hdrs, web

from cdprecorder.capture.conversation import Conversation, NoReply
from cdprecorder.proxy.model_tap.exchange import ModelExchange
from replay.models.bodies import BodyCopy, is_event_stream, json_bytes
from replay.models.wire_format import Reader


async def reused_reply(
    request: web.BaseRequest, exchange: ModelExchange, conversation: Conversation, wire: Reader | None
) -> web.Response | None:
    """None if the request is to be forwarded."""
    earlier = conversation.earlier
    if not earlier or earlier.live or (earlier.may_go_live and not wire):
        return None
    if not wire:
        return _refusal(f"{request.method} {exchange.url.path} is not a model call, and was not recorded")
    coding = request.headers.get(hdrs.CONTENT_ENCODING, "")
    sent, plain = await exchange.read_ahead(), BodyCopy(coding)
    plain.add(sent)
    try:
        if not (reused := earlier.answer(wire, plain.take()[0])):
            return None
        kind = "text/event-stream" if is_event_stream(reused.body) else "application/json"
        response = web.Response(body=reused.body, content_type=kind)
    except NoReply as problem:
        reused, response = None, _refusal(str(problem))
    call = conversation.call_started(wire, coding)
    call.request.add(sent)
    call.status = response.status
    if reused:
        call.reused_from = reused.sample
        call.reply.add(reused.body)
    conversation.call_ended(call, None if reused else "the recording has no reply to it")
    return response


def _refusal(problem: str) -> web.Response:
    error = {"type": "invalid_request_error", "message": f"cdprecorder replay: {problem}"}
    return web.Response(
        body=json_bytes({"type": "error", "error": error}),
        status=400,
        content_type="application/json",
        headers={"x-should-retry": "false"},
    )
