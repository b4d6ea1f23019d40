"""The Catalog facade. It wires the layers below together, and computes nothing.

`methods/` holds its public methods, one file per job. They import the other modules of this
package on first use, so that reading a catalog needs DuckDB alone.
"""

from evcat.catalog.methods.advecting import Advecting
from evcat.catalog.methods.detecting import Detecting
from evcat.catalog.methods.ingesting import Ingesting
from evcat.catalog.methods.masks import Masks
from evcat.catalog.methods.matching import Matching
from evcat.catalog.methods.page import Page
from evcat.catalog.methods.queries import Queries
from evcat.catalog.methods.reports import Reports
from evcat.catalog.methods.tables import Tables
from evcat.catalog.methods.upkeep import Upkeep


class Catalog(
    Detecting, Advecting, Ingesting, Matching, Tables, Queries, Reports, Masks, Page, Upkeep
):
    """A folder of events, tracks, matches and scores. The first write creates it.

    Every call reads the newest commit, and every change is one commit or none.
    """
