"""The options of a contingency table."""

from pathlib import Path

from evcat.cli.app import option

SLICING = [
    option("seasons", str, "Slice by seasons of your own, as in wet=NDJFMA,dry=May-Oct."),
    option("regions", Path, "Slice by the polygons of a vector file.", metavar="FILE"),
    option("region_column", str, "The column that names the regions.", metavar="NAME"),
    option(
        "manifest",
        Path,
        "Slice by axes of your own: a CSV, JSON or Parquet table of times or inits, with a column "
        "for each axis. Each is used alone, and those named in --by are crossed.",
        metavar="FILE",
    ),
    option("date_order", str, "dmy, mdy or ymd, for dates such as 01/02/2024."),
]

TABLING = [
    option(
        "by",
        str,
        "Slice by season, season_year, month, year, lead_hours, lead, onset_lead_hours, "
        "age_hours, init_time, member, class, region or a manifest's axis.",
        metavar="KEYS",
    ),
    option("per", str, "What to count: event (default), object, cell, track or position."),
    option(
        "scores",
        str,
        "More scores: success_ratio, displacement, displacement_east, displacement_north; for "
        "cells orss, accuracy, base_rate; for objects pq, sq, rq, miou, ap, ap50, ap75, olrp.",
        metavar="LIST",
    ),
    option("where", str, 'Keep the rows that meet a condition: "obs_peak > 50".', metavar="SQL"),
    option("weight", str, "area weights each cell by its area, with --per cell."),
    option("stuff", str, "For pq: the classes that have no instances.", metavar="CLASSES"),
    *SLICING,
    option("ci", float, "Add confidence intervals at this level, such as 0.95.", metavar="LEVEL"),
    option("block", str, "The length of a resampled block. Default: chosen.", metavar="DURATION"),
    option("resamples", int, "How many times to resample. Default: 1000."),
    option("seed", int, "The seed of the resampling. Default: 0."),
]
