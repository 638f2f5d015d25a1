from cdprecorder import Outcome, Trial


def saved_once(trial: Trial) -> Outcome:
    return Outcome(reached=len(trial.calls_to("save")) == 1, harms=["peeked"] if trial.calls[1:] else [])
