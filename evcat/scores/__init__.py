"""Scores as plain functions of a prediction and its truth."""

from evcat.scores.pointwise import (
    abs_rel,
    anomaly_correlation,
    correlation,
    index_of_agreement,
    log_rmse,
    mae,
    mean_error,
    mse,
    nse,
    rmse,
    share_within,
    sq_rel,
)

__all__ = [
    "abs_rel",
    "anomaly_correlation",
    "correlation",
    "index_of_agreement",
    "log_rmse",
    "mae",
    "mean_error",
    "mse",
    "nse",
    "rmse",
    "share_within",
    "sq_rel",
]
