-- 1 to 4 for DJF, MAM, JJA and SON, to sort by. NULL for anything else.
CREATE MACRO season_order(season) AS list_position(['DJF', 'MAM', 'JJA', 'SON'], season::VARCHAR);
