-- The box from west, south to east, north. For one across 180 degrees, test against two boxes.
CREATE MACRO st_makeenvelope(min_x, min_y, max_x, max_y) AS
    format(
        'POLYGON (({0} {1}, {0} {3}, {2} {3}, {2} {1}, {0} {1}))',
        min_x::DOUBLE, min_y::DOUBLE, max_x::DOUBLE, max_y::DOUBLE
    )::GEOMETRY;
