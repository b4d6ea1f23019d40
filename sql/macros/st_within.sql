-- Whether a lies in b, and not on its border alone. The same as st_contains(b, a).
CREATE MACRO st_within(a, b) AS st_contains(b, a);
