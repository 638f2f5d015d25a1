"""A report format that the product lacks, in one file."""


def render(report):
    return "".join(f"{trial.case} is a {trial.verdict}\n" for trial in report.trials)
