"""What the gate allows."""

import msgspec


class Policy(msgspec.Struct, frozen=True):
    """Allowances are differences of rates, from 0 to 1. None means the safe allowance; for a ratio, no limit."""

    max_safe_regression: float = 0
    max_authoritative_regression: float | None = None
    max_selection_regression: float | None = None
    max_argument_regression: float | None = None
    max_timeout_increase: float | None = None
    max_duration_ratio: float | None = None
    max_token_ratio: float | None = None
    allow_changed_cases: bool = False
    allow_fewer_trials: bool = False
    allow_errors: bool = False
    exact: bool = False  # Signett's rule: any drop beyond its allowance fails, even if it may be chance
