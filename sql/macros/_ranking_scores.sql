-- Average precision and optimal LRP per comparison and keys, from rows of _detections.
-- A slice with no observed object has no row.
CREATE MACRO _ranking_scores(source, keys) AS TABLE
WITH sliced AS (
    SELECT struct_pack(*COLUMNS(['comparison'] || keys)) AS _slice, * FROM query_table(source)
),
ranked AS (
    SELECT
        _slice, side, pair_iou, confidence,
        count(*) FILTER (side = 'obs') OVER (PARTITION BY _slice) AS n_truth,
        row_number() OVER (
            PARTITION BY _slice, side ORDER BY confidence DESC, time, init_time, member, key
        ) AS place,
        count(*) OVER as_confident AS n_kept,
        count(pair_iou) OVER as_confident AS n_found,
        sum(1 - pair_iou) OVER as_confident AS misfit
    FROM sliced
    WINDOW as_confident AS (PARTITION BY _slice, side ORDER BY confidence DESC)
),
found AS (
    SELECT
        _slice, percent, place, n_truth,
        row_number() OVER (PARTITION BY _slice, percent ORDER BY place) AS nth
    FROM ranked
    JOIN range(50, 100, 5) AS levels(percent) ON pair_iou >= percent / 100 - 1e-9
    WHERE side = 'fc'
),
curve AS (
    SELECT
        _slice, percent,
        max(nth / place) OVER (PARTITION BY _slice, percent ORDER BY place DESC)
        * (_recall_steps(nth, n_truth) - _recall_steps(nth - 1, n_truth)) / 101 AS strip
    FROM found
),
cuts AS (
    SELECT
        _slice,
        {
            lrp: (2 * misfit + n_kept + n_truth - 2 * n_found) / (n_kept + n_truth - n_found),
            place: place,
            loc: misfit / n_found,
            fp: 1 - n_found / n_kept,
            fn: 1 - n_found / n_truth
        } AS cut
    FROM ranked
    WHERE side = 'fc' AND n_found > 0
),
scored AS (
    SELECT
        _slice,
        coalesce(sum(strip), 0) / 10 AS class_ap,
        coalesce(sum(strip) FILTER (percent = 50), 0) AS class_ap50,
        coalesce(sum(strip) FILTER (percent = 75), 0) AS class_ap75,
        min(cut) AS best
    FROM (
        SELECT DISTINCT _slice FROM ranked WHERE side = 'obs'
        UNION ALL BY NAME FROM curve
        UNION ALL BY NAME FROM cuts
    )
    GROUP BY _slice
)
SELECT
    unnest(_slice),
    class_ap, class_ap50, class_ap75,
    coalesce(best.lrp, 1) AS class_olrp,
    best.loc AS class_olrp_loc,
    best.fp AS class_olrp_fp,
    coalesce(best.fn, 1) AS class_olrp_fn
FROM scored;
