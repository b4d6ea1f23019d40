"""Find a variable's time, init, lead and member."""

import warnings
from dataclasses import dataclass

import numpy as np
import xarray as xr

from evcat.errors import InputError
from evcat.fields.calendars import DAY, HOUR, NO_TICK, parse_duration, to_ticks
from evcat.fields.horizontal import find_coordinate

_INIT = {"init", "init_time", "reftime", "forecast_reference_time"}
_LEAD = {"lead", "lead_time", "leadtime", "step", "prediction_timedelta"}
_MEMBER = {"member", "number", "realization", "ensemble"}


@dataclass(frozen=True)
class Timing:
    """The keys of a variable's frames, each over the dimensions that it varies along."""

    tick: xr.Variable
    init: xr.Variable
    lead: xr.Variable
    member: xr.Variable
    calendar: str | None

    @property
    def keys(self) -> list[xr.Variable]:
        return [self.tick, self.init, self.member, self.lead]


def find_timing(array: xr.DataArray) -> Timing:
    init = find_coordinate(array, "forecast_reference_time", _INIT)
    lead = find_coordinate(array, "forecast_period", _LEAD)
    member = find_coordinate(array, "realization", _MEMBER)
    others = array.drop_vars([name for name in (init, lead) if name is not None], errors="ignore")
    time = find_coordinate(others, "time", {"time", "valid_time", "date", "t"})
    if time is None:
        time = next((name for name in others.coords if _holds_times(others[name])), None)
    has_both = lead is not None and time is not None
    if init is None and has_both and not set(array[lead].dims) <= set(array[time].dims):
        init, time = time, None

    members = xr.Variable((), "")
    if member is not None:
        members = array[member].variable.to_base_variable().astype(str)
    tick, inits, calendar = xr.Variable((), 0), xr.Variable((), NO_TICK), None
    if init is not None and lead is not None:
        inits, calendar = _ticks(array[init])
        tick = inits + _lead_ticks(array[lead])
    elif time is not None or init is not None:
        tick, calendar = _ticks(array[init if time is None else time])
        if init is not None and time is not None:
            inits, _ = _ticks(array[init])
    leads = xr.Variable((), np.nan) if (inits == NO_TICK).all() else (tick - inits) / HOUR
    return Timing(tick, inits, leads, members, calendar)


def _holds_times(coordinate: xr.DataArray) -> bool:
    return coordinate.dtype.kind == "M" or " since " in str(coordinate.attrs.get("units"))


def _ticks(coordinate: xr.DataArray) -> tuple[xr.Variable, str]:
    variable = coordinate.variable.to_base_variable()
    try:
        if " since " in str(variable.attrs.get("units")):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                decoder = xr.coders.CFDatetimeCoder(time_unit="us")
                decoded = xr.decode_cf(xr.Dataset({"v": variable}), decode_times=decoder)
                variable = decoded["v"].variable.load()
        if variable.dtype.kind not in "MOU":
            raise ValueError("it holds numbers without units such as 'hours since 2020-01-01'")
        ticks, calendar = to_ticks(variable.values)
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"The time axis {coordinate.name!r} is not usable: {error}") from error
    if ((ticks < -719_162 * DAY) | (ticks > 2_932_897 * DAY)).any():
        raise InputError(
            f"The time axis {coordinate.name!r} has missing values, or years outside 1 to 9999. "
            "Drop those frames."
        )
    return xr.Variable(variable.dims, ticks), calendar


def _lead_ticks(coordinate: xr.DataArray) -> xr.Variable:
    values = coordinate.values
    if values.dtype.kind == "m":
        return xr.Variable(coordinate.dims, values.astype("timedelta64[us]").astype(np.int64))
    unit = parse_duration(f"1 {coordinate.attrs.get('units')}", f"The unit of {coordinate.name!r}")
    return xr.Variable(coordinate.dims, np.rint(values.astype(np.float64) * unit).astype(np.int64))
