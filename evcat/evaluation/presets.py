"""Named lists of scorers, written as for `-s`. Those that do not fit the inputs are skipped."""

DEFAULT = ("rmse", "mae", "mean_error", "correlation")

PRESETS: dict[str, tuple[str, ...]] = {
    "calibration": ("sbc", "coverage:level=0.5,0.9", "c2st"),
    "extremes": ("tw_crps", "sedi", "pod:per=cell", "frequency_bias:per=cell"),
    "ocean": (
        *("rmse", "psd_score", "resolved_scale", "spectrum_gap"),
        *(f"{name}:detector=eddy,per=object" for name in ("pod", "far", "csi")),
        "dispersion_ratio:duration=10d",
    ),
    "plume": (
        "fss:window=1,3,9,27",
        *(f"{name}:per=object" for name in ("pod", "far", "csi", "displacement")),
        "phase_shift",
    ),
    "triple_collocation": tuple(f"triple_collocation{end}" for end in ("", "_observed", "_third")),
}
