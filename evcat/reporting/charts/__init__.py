"""Each figure is defined once, as a Vega-Lite specification, for the page and for `evcat.plot`.

Users' text goes into data, titles and scale domains, and never into an expression or a field name.
"""
