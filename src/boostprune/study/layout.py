"""Where a run keeps each CSV file. Names are unique, so a result is known by its name alone."""

# By side study: what its files' names have after its own. All others are at the top of the run,
# as are those of `shrink` and of the study on images, whose paths users' programs rely on.
_SIDE_STUDIES = {
    "bagging": "metrics metric_ranks wins findings t_tests method_timing constant_members",
    "base_learner": "by_dataset",
    "boosting_or_bagging": "by_dataset",
    "calibration": "by_dataset",
    "choose_k": "",
    "leaderboard": "by_dataset timing",
    "noise": "by_dataset",
    "optimum": "",
    "pool_size": "by_dataset",
    "savings": "curves budgets early verdicts ranks paired "
    "shrunk_budgets shrunk_verdicts shrunk_ranks shrunk_paired",
    "sharpness": "",
    "shift": "by_domain relaxation distances",
}
_FOLDERS = {
    name: study
    for study, endings in _SIDE_STUDIES.items()
    for name in (study, *(f"{study}_{ending}" for ending in endings.split()))
}


def placed(name: str) -> str:
    """Return a result's path within its run, without the suffix.

    >>> placed("noise_by_dataset"), placed("test_error")
    ('noise/noise_by_dataset', 'test_error')
    """
    return f"{_FOLDERS[name]}/{name}" if name in _FOLDERS else name
