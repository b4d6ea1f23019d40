"""Lines: separation and dispersion of tracks, spectra and other curves, and events in time."""

from collections.abc import Mapping
from typing import Any

from evcat.reporting import theme
from evcat.reporting.figure import Figure, figure
from evcat.reporting.theme import TIP, Row, Spec, distinct, layer, quantity

_LOG = {"scale": {"type": "log", "nice": False}, "axis": {"format": "~g", "tickCount": 4}}


def lines(
    points: list[Row],
    title: str,
    about: Any,
    x_title: str | None,
    y_title: str | None,
    *,
    log: str = "",
    under: list[Spec] | None = None,
    in_time: bool = False,
    **size: Any,
) -> Figure | None:
    """A line for each `series`, and a band where points have `y0` and `y1`.

    `log` names the logarithmic axes, which leave out what is not above zero.
    """
    points = [p for p in points if all((p[axis] or 0) > 0 for axis in log)]
    if len({point["x"] for point in points if point["y"] is not None}) < 2:
        return None
    x = quantity(
        "x", x_title, **(_LOG if "x" in log else {"scale": {"zero": False, "nice": False}})
    )
    y = quantity("y", y_title, **(_LOG if "y" in log else {"scale": {"zero": False}}))
    if in_time:
        x = {"field": "x", "type": "temporal", "title": x_title, "scale": {"type": "utc"}}
    styles = theme.lines("series", distinct(points, "series"))
    tint = {**styles["color"], "legend": None}
    layers = list(under or ())
    if any(point.get("y0") is not None for point in points):
        band = {"type": "area", "opacity": 0.12}
        layers.append(layer(None, band, x=x, y={**y, "field": "y0"}, y2={"field": "y1"}, fill=tint))
    layers.append(layer(None, {"type": "line", "strokeWidth": 1.8}, x=x, y=y, **styles))
    if "tip" in points[0]:
        layers.append(
            layer(None, {"type": "circle", "size": 80, "opacity": 0}, x=x, y=y, tooltip=TIP)
        )
    return figure(title, about, layers, data={"values": points}, **size)


def dispersion(
    points: list[Row], title: str, about: list[str], unit: str, slopes: Mapping[int, str]
) -> Figure | None:
    """Mean squared distance (`y`) by age in hours (`x`), with lines of the given powers of time."""
    points = [point for point in points if point["x"] > 0 and (point["y"] or 0) > 0]
    if not points:
        return None
    first, top = min(points, key=lambda p: (p["x"], -p["y"])), max(p["y"] for p in points)
    last, guides = max(p["x"] for p in points), []
    for power, name in slopes.items():
        end = min(last, first["x"] * (3 * top / first["y"]) ** (1 / power))
        ends = [{"x": x, "y": first["y"] * (x / first["x"]) ** power} for x in (first["x"], end)]
        place = {"x": quantity("x", "Age (hours)"), "y": quantity("y", f"Dispersion ({unit}²)")}
        dashed = {"type": "line", "color": theme.MUTED, "strokeWidth": 1, "strokeDash": [3, 4]}
        text = {"type": "text", "text": name, "color": theme.MUTED, "align": "right", "dy": -8}
        guides += [layer(ends, dashed, **place), layer(ends[1:], text, **place)]
    titles = "Age (hours)", f"Dispersion ({unit}²)"
    return lines(points, title, about, *titles, log="xy", under=guides)


def curve(points: list[Row], scorer: str, about: list[str], axis: str, unit: str) -> Figure | None:
    """The curves of one scorer. Those of spectra and structure functions are ratios."""
    ratio = scorer in ("isotropic_spectrum", "zonal_spectrum", "structure_function")
    by_scale = "wavenumber" in axis or axis in ("lag", "scale")
    x_title = theme.label(axis) + (f" (cycles per {unit})" if axis == "wavenumber" else "")
    under = [theme.rule("y", 1)] if ratio or scorer == "psd_score" else []
    if scorer in ("reliability", "roc"):
        diagonal = [{"x": 0, "y": 0}, {"x": 1, "y": 1}]
        mark = {"type": "line", "color": theme.MUTED, "strokeWidth": 1, "strokeDash": [4, 3]}
        under = [layer(diagonal, mark, x=quantity("x", x_title), y=quantity("y", "Value"))]
    about = [*about, "Below 1, the forecast has too little variance at that scale." * ratio]
    title = "PSD score" if scorer == "psd_score" else theme.label(scorer)
    y_title = "Forecast ÷ observed" if ratio else "Value"
    log = "x" * by_scale + "y" * ratio
    return lines(points, title, [*filter(None, about)], x_title, y_title, log=log, under=under)


def timeline(rows: list[Row], title: str, about: str, peak: str) -> Figure:
    """Each event as a stroke from its `start` to its `end`, at the height of its `peak`."""
    x = {"field": "start", "type": "temporal", "title": None, "scale": {"type": "utc"}}
    y = quantity("peak", peak, scale={"zero": False})
    mark = {"type": "rule", "color": theme.BLUE, "strokeCap": "round", "aria": False}
    mark |= {"strokeWidth": 6 if len(rows) < 500 else 3, "opacity": 0.6}
    stroke = layer(rows, mark, x=x, x2={"field": "end"}, y=y, tooltip=TIP)
    return figure(title, about, [stroke], width=640)
