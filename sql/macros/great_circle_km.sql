-- The distance between two places, on a sphere of radius 6371 km. NULL if any angle is.
CREATE MACRO great_circle_km(lon1, lat1, lon2, lat2) AS
    6371 * atan2(
        sqrt(
            (cos(radians(lat2)) * sin(radians(lon2 - lon1))) ** 2
            + (
                cos(radians(lat1)) * sin(radians(lat2))
                - sin(radians(lat1)) * cos(radians(lat2)) * cos(radians(lon2 - lon1))
            ) ** 2
        ),
        sin(radians(lat1)) * sin(radians(lat2))
        + cos(radians(lat1)) * cos(radians(lat2)) * cos(radians(lon2 - lon1))
    );
