"""A figure: drawn by the browser on the page, and by vl-convert everywhere else."""

import json
import math
import os
from datetime import date
from pathlib import Path
from typing import Any

from evcat.errors import check_choice
from evcat.reporting.theme import CONFIG, Spec
from evcat.store.export import write_file

_SCREEN_SCALE = 1.5


class Figure:
    """A chart that shows as a picture in a notebook. `a | b` puts two side by side.

    `spec` is its Vega-Lite specification, which you may edit, or pass to Altair.
    """

    def __init__(self, spec: Spec) -> None:
        self.spec = spec

    def __repr__(self) -> str:
        return f"<Figure {self.spec.get('title', {}).get('text', '')!r}>"

    def __or__(self, other: "Figure") -> "Figure":
        if not isinstance(other, Figure):
            return NotImplemented
        parts: list[Spec] = []
        datasets: Spec = {}
        for spec in (self.spec, other.spec):
            datasets |= spec.get("datasets", {})
            parts += spec.get("hconcat", [_part(spec)])
        own = dict.fromkeys(
            ("color", "fill", "stroke", "shape", "size", "strokeDash"), "independent"
        )
        params = {p["name"]: p for s in (self.spec, other.spec) for p in s.get("params", ())}
        whole = {"hconcat": parts, "resolve": {"scale": own}, "params": [*params.values()]}
        return Figure({**whole, "datasets": datasets, "config": self.spec.get("config", {})})

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        picture = self._drawn(".png", _SCREEN_SCALE)
        return picture, {"width": round(int.from_bytes(picture[16:20]) / _SCREEN_SCALE)}

    def save(self, path: str | os.PathLike[str], *, scale: float = 2) -> Path:
        """Write a .png, .svg or .pdf picture, or the specification as .json."""
        suffix = Path(path).suffix.lower()
        check_choice("A figure's suffix", suffix, [".png", ".svg", ".pdf", ".json"])
        return write_file(path, lambda made: made.write_bytes(self._drawn(suffix, scale)))

    def _drawn(self, suffix: str, scale: float) -> bytes:
        import vl_convert

        text = json.dumps(self.spec)
        if suffix == ".png":
            return vl_convert.vegalite_to_png(text, scale=scale, allowed_base_urls=[])
        if suffix == ".pdf":
            return vl_convert.vegalite_to_pdf(text, allowed_base_urls=[])
        if suffix == ".svg":
            text = vl_convert.vegalite_to_svg(text, allowed_base_urls=[])
        return text.encode()


def _part(spec: Spec) -> Spec:
    """Only the outermost specification holds data sets, settings and parameters."""
    return {k: v for k, v in spec.items() if k not in ("datasets", "config", "usermeta", "params")}


def figure(
    title: str,
    subtitle: Any,
    layers: list[Spec],
    *,
    width: int = 440,
    aspect: float = 0,
    **more: Any,
) -> Figure:
    """On the page a figure takes the width at hand, and keeps its `aspect` if it has one."""
    spec = {
        "title": {"text": title, **({"subtitle": subtitle} if subtitle else {})},
        "width": width,
        "height": round(width * aspect) or 260,
        "layer": layers,
        "usermeta": {"aspect": aspect},
        "config": CONFIG,
    }
    datasets = more.pop("datasets", {})  # These are large, and come ready for JSON.
    return Figure({**plain({**spec, **more}), "datasets": datasets})


def plain(value: Any) -> Any:
    """A copy that JSON can hold: times as text, and None for what is not finite."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    return value.isoformat() if isinstance(value, date) else value
