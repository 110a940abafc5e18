"""Run folders of format 1, which under the Euclidean metric scored bare labels against means."""

import pandas as pd

from medbench.clustering.study import ClusteringStudy

REASON = "no cost: format 1 measured it from means; run it again"


def upgraded(study: ClusteringStudy, trials: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The trials without the costs that mean something else today, and the columns as stored."""
    centres = _centres(study, trials)
    as_stored = trials[["cost", "squared_cost", "reason"]].assign(centres=centres)
    loses_cost = centres.isin(["means", "unknown"]) & trials.cost.notna()
    current = trials.assign(
        cost=trials.cost.mask(loses_cost),
        squared_cost=trials.squared_cost.mask(centres.isin(["medoids", "unknown"])),
        reason=trials.reason.mask(loses_cost, REASON),
    )
    return current, as_stored


def _centres(study: ClusteringStudy, trials: pd.DataFrame) -> pd.Series:
    """What each row's costs were measured from, which the format did not record."""
    contenders = study.contenders()

    def centres(experiment: str, algorithm: str) -> str | None:
        if study.experiments[experiment].metric != "euclidean":
            return None
        contender = contenders[algorithm]
        if contender.target == "kmeans" or str(contender.target).startswith("sklearn."):
            return "means"
        return "medoids" if contender.is_builtin else "unknown"

    known = pd.Series(
        map(centres, trials.experiment, trials.algorithm, strict=True), trials.index, object
    )
    return known.mask(trials.lower_bound.notna() & known.notna(), "medoids")  # only they had gaps
