"""Taking work out of a run: all that follows a moment, or what one step did."""

from collections.abc import Collection

from replay.cassette import records as r
from replay.cassette.records import Record
from replay.mutation.edits import state
from replay.mutation.edits.edit import Edit

_LASTING = (r.Started, r.Ended, r.PhaseChanged, r.ClientConnected, r.StateNoted, r.Answer, r.SecretRemoved)
_OF_A_REQUEST = (r.RequestDetailed, r.ResponseReceived, r.RequestEnded, r.RequestWithheld)


def stop_at(edit: Edit, moment: float, done_until: float) -> None:
    """What had begun still ends, and the hooks still clean up. The page and the state stay as at `done_until`."""
    original = edit.original
    cleanup = original.trial.cleanup_from

    def stays(at: float) -> bool:
        return not moment <= at < cleanup

    requests = {each.number for each in edit.of_kind(r.RequestSent) if stays(each.at)}
    calls = {each.number for each in edit.of_kind(r.CallStarted) if stays(each.at)}
    actions = {each.id for each in original.trial.actions if stays(each.at)}
    asked = {each.model_call for each in edit.of_kind(r.Message) if stays(each.at)}

    def is_kept(record: Record) -> bool:
        match record:
            case r.DomChanged():
                return record.at < done_until
            case r.CallTraced() | r.CallEnded():
                return record.call in calls
            case r.Action() if not isinstance(record, r.FailedCommand):
                return record.id in actions
            case r.ModelRequested():
                return record.number in asked
            case r.ModelReplied():
                return record.model_call in asked
            case r.Gap() if record.request is not None:
                return record.request in requests
            case r.SocketMessage():
                return record.request in requests and stays(record.at)
        if isinstance(record, _OF_A_REQUEST):
            return record.request in requests
        return stays(record.at) or isinstance(record, _LASTING)

    edit.keep(is_kept)
    if undone := [write for write in original.writes if write.effect.at >= done_until]:
        done = {value for write in original.writes if write.effect.at < done_until for value in write.values}
        values = {value for write in undone for value in write.values} - done
        state.undo(edit, values, everything=undone == original.writes)


def drop_effects(edit: Edit, ids: Collection[str]) -> None:
    def is_kept(record: Record) -> bool:
        if isinstance(record, r.RequestSent | r.EffectSeen):
            return record.id not in ids
        return f"request:{getattr(record, 'request', None)}" not in ids

    edit.keep(is_kept)
