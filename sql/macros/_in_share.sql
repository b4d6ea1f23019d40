-- Whether a track is in a fixed random share of all. A smaller share lies within a larger one.
CREATE MACRO _in_share(track_key, share) AS CASE
    WHEN share > 0 AND share <= 1 THEN (track_key & 16777215) < share::DOUBLE * 16777216
    ELSE error('share must be above 0, and at most 1')
END;
