"""Segmentation and ranking scores, against other packages on the same masks."""

import numpy as np
import pytest
import xarray as xr

import evcat
from evcat import EvcatWarning
from tests.helpers import drawn, field
from tests.tables.cases import matched

N, SIZE, CLASSES = 24, 40, {1: "cell", 2: "front", 3: "drizzle"}


def boxes():
    """For each side the instances and their classes, and the forecast's confidence."""
    random = np.random.default_rng(5)
    instance, kind = np.zeros((2, 2, N, SIZE, SIZE), np.int32)
    confidence = np.zeros((N, SIZE, SIZE))
    for frame in range(N):
        for number in range(1, 9):
            corner, size = random.integers(2, SIZE - 12, 2), random.integers(3, 11, 2)
            true_class = random.integers(1, 4)
            for side in np.flatnonzero(random.random(2) < 0.9):
                y, x = corner + random.integers(-1, 2, 2) * (side == 0)
                box = frame, slice(y, y + size[0]), slice(x, x + size[1])
                wrong = side == 0 and random.random() < 0.1
                instance[side][box], kind[side][box] = (
                    number,
                    true_class % 3 + 1 if wrong else true_class,
                )
                if side == 0:
                    confidence[box] = random.integers(1, 4096) / 4096
    instance[:, -1] = 0  # Exact halves, each way round.
    instance[0, -1, 0, :4], instance[1, -1, 0, :4] = [1, 1, 2, 2], 1
    instance[0, -1, 5, :4], instance[1, -1, 5, :4] = 3, [2, 2, 3, 3]
    kind[:, -1], confidence[-1] = instance[:, -1] > 0, instance[0, -1] / 4
    return instance, kind, confidence


INSTANCE, KIND, CONFIDENCE = boxes()


@pytest.fixture(scope="module")
def masks(tmp_path_factory):
    catalog = evcat.Catalog(tmp_path_factory.mktemp("masks"))
    options = {"detector": "labels", "labels": "instances", "var": "id", "class_var": "kind"}
    for side, name in enumerate(["fc", "obs"]):
        layers = {"id": INSTANCE[side], "kind": KIND[side], "p": CONFIDENCE}
        dataset = xr.Dataset({k: field(v, 24 * 4 * np.arange(N)) for k, v in layers.items()})
        own = {"confidence_var": "p"} if name == "fc" else {}
        catalog.detect(dataset, name=name, classes=CLASSES, link="none", **options, **own)
    catalog.match("fc", "obs", min_iou=0.8)  # The scores pair in their own ways.
    return catalog


def coco(frames):
    pytest.importorskip("pycocotools")
    from pycocotools import mask
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    found = [[], []]
    for side, rows in enumerate(found):
        for frame in frames:
            for number in np.unique(INSTANCE[side, frame])[1:]:
                cells = INSTANCE[side, frame] == number
                row = {"id": len(rows) + 1, "image_id": frame, "iscrowd": 0, "area": cells.sum()}
                row["segmentation"] = mask.encode(np.asfortranarray(cells, np.uint8))
                row["category_id"] = int(KIND[side, frame][cells][0])
                rows.append({**row, "score": CONFIDENCE[frame][cells][0]})
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": frame, "height": SIZE, "width": SIZE} for frame in frames],
        "categories": [{"id": number} for number in CLASSES],
        "annotations": found[1],
    }
    truth.createIndex()
    scored = COCOeval(truth, truth.loadRes(found[0]), "segm")
    scored.evaluate()
    scored.accumulate()
    scored.summarize()
    return scored


def test_average_precision_equals_pycocotools(masks):
    scores = ["ap", "ap50", "ap75"]
    whole = coco(range(N))
    np.testing.assert_allclose(masks.table(scores=scores)[scores].iloc[0], whole.stats[:3])
    assert 0.1 < whole.stats[0] < 0.9
    by_class = masks.table(scores="ap", by="class").set_index("class").ap[list(CLASSES.values())]
    np.testing.assert_allclose(by_class, whole.eval["precision"][..., 0, -1].mean(axis=(0, 1)))
    by_season = masks.table(scores="ap", by="season").ap
    np.testing.assert_allclose(by_season, [coco(f).stats[0] for f in (range(15), range(15, N))])


def test_optimal_lrp_equals_a_search_of_every_cut_of_cocos_pairs(masks):
    scored, expected = coco(range(N)), []
    for number in CLASSES:
        ious, confidence, n_truth = [], [], 0
        for one in scored.evalImgs:
            if one and one["category_id"] == number and one["aRng"] == scored.params.areaRng[0]:
                overlaps = scored.ious[one["image_id"], number]
                for k, partner in enumerate(one["dtMatches"][0]):
                    ious.append(overlaps[k, one["gtIds"].index(partner)] if partner else 0)
                confidence += one["dtScores"]
                n_truth += len(one["gtIds"])
        cuts = []
        for least in confidence:
            kept = np.array(ious)[np.array(confidence) >= least]
            if tp := (kept > 0).sum():
                fp, fn, misfit = len(kept) - tp, n_truth - tp, (1 - kept[kept > 0]).sum()
                lrp = (misfit / 0.5 + fp + fn) / (tp + fp + fn)
                cuts.append((lrp, misfit / tp, fp / len(kept), fn / n_truth))
        expected.append(min(cuts))
    found = masks.table(scores="olrp").loc[0, "olrp":"olrp_fn"]
    np.testing.assert_allclose(list(found), np.mean(expected, axis=0))


@pytest.mark.parametrize("stuff", [[], [3]])
def test_panoptic_quality_and_mean_iou_equal_torchmetrics(masks, stuff):
    pytest.importorskip("torchmetrics")
    import torch
    from torchmetrics.functional.classification import multiclass_jaccard_index
    from torchmetrics.functional.detection import panoptic_quality

    pairs = torch.tensor(np.stack([KIND, INSTANCE], axis=-1)).long()
    things = {*CLASSES} - {*stuff}
    each = panoptic_quality(
        *pairs, things, {0, *stuff}, return_sq_and_rq=True, return_per_class=True
    )
    each = np.delete(each.numpy(), len(things), axis=0)  # The background is not a class of ours.
    iou = multiclass_jaccard_index(*pairs[..., 0], num_classes=4, average=None)[1:].mean()
    found = masks.table(scores="pq,sq,rq,miou", stuff=[CLASSES[k] for k in stuff])
    np.testing.assert_allclose(list(found.loc[0, "pq":"miou"]), [*each.mean(0), iou], rtol=1e-6)


def test_scores_that_can_be_checked_by_eye(catalog):
    observed = drawn("1111.11.1.. ..........?")
    forecast = drawn("111..1..... ?.........1")
    matched(catalog, observed, fc=forecast)
    with pytest.warns(EvcatWarning, match="no confidence"):
        found = catalog.table(scores="pq,sq,rq,miou,ap").iloc[0]
    # One pair of IoU 3/4. An IoU of exactly 1/2 is no pair, and the object on no data is left out.
    assert list(found["pq":"miou"]) == pytest.approx([0.75 / 2.5, 0.75, 1 / 2.5, 4 / 7])
    assert np.isnan(found.ap)
    assert found.unverifiable == 1
