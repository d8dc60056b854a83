import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

import corrfilt as cf
from helpers import dtypes, layouts, random_image, seeds, texture
from jobs import quadratic_chips

METHODS = ["eigenbasis", "oaevd", "afresh"]


def assert_same(model, reference):
    """Eigenvalues within 1e-9, and both subspaces within 1e-7, of SciPy's."""
    assert_allclose(model.eigenvalues_, reference.eigenvalues_, rtol=0, atol=1e-9)
    ours, theirs = (
        np.split(m.filters_.reshape(len(m.filters_), -1), 2) for m in (model, reference)
    )
    for found, expected in zip(ours, theirs, strict=True):
        assert linalg.subspace_angles(found.T, expected.T).max() < 1e-7


def pair(chips, flags, n_filters=6, update="eigenbasis", **options):
    return (
        cf.QCF(n_filters, update=update, **options).fit(chips, flags),
        cf.reference.QCF(n_filters, **options).fit(chips, flags),
    )


@given(seeds, st.sampled_from(METHODS), st.booleans(), st.booleans(), dtypes, layouts)
def test_it_equals_the_reference(seed, update, remove_mean, color, dtype, layout):
    rng = np.random.default_rng(seed)
    chips = [random_image(rng, (6, 7, 3), dtype, layout) for _ in range(70)]
    flags, scene = np.arange(70) % 3 == 0, random_image(rng, (30, 41, 3), dtype, layout)
    ours, theirs = pair(chips[3:], flags[3:], 2, update, remove_mean=remove_mean, color=color)
    for model in (ours, theirs):
        model.partial_fit(chips[:3], flags[:3])
    assert ours.solved_by_ == update
    assert_same(ours, theirs)
    assert_allclose(ours.matrices(), theirs.matrices(), atol=1e-9)
    assert_allclose(ours.decision_function(chips), theirs.decision_function(chips), atol=1e-7)
    assert_allclose(ours.score_map(scene), theirs.score_map(scene), atol=2e-4)


@pytest.mark.parametrize(
    ("update", "count"), [("eigenbasis", 350), ("oaevd", 350), ("eigenbasis", 40)]
)
def test_any_mix_of_updates_gives_scipys_pairs(rng, update, count):
    chips, flags = quadratic_chips(rng, 2 * count + 100)
    ours, theirs = pair(chips[100:], flags[100:], update=update)
    batches = [
        (chips[:1], True),
        (chips[1:2], False),
        (chips[2:9], flags[2:9]),
        (chips[[0, 0]], True),
        (chips[:1], False),
        (0 * chips[:2], [True, False]),
        (1e3 * chips[10:11], True),
        (1e-6 * chips[11:12], False),
        (30 * chips[13:14], False),
        (chips[20:90:2], True),
        (chips[90:100], flags[90:100]),
    ]
    used = set()
    for batch in batches:
        assert_same(ours.partial_fit(*batch), theirs.partial_fit(*batch))
        used.add(ours.solved_by_)
    assert update in used
    assert ours.class_count_.sum() == len(chips[100:]) + 62


def test_a_thousand_updates_leave_no_error_and_no_larger_file(rng, tmp_path):
    chips, flags = quadratic_chips(rng, 1700)
    ours, theirs = pair(chips[1000:], flags[1000:])
    ours.save(tmp_path / "first")
    methods = [ours.partial_fit([chips[i]], flags[i]).solved_by_ for i in range(1000)]
    assert 0.9 < methods.count("eigenbasis") / 1000 < 1
    assert_same(ours, theirs.partial_fit(chips[:1000], flags[:1000]))
    ours.save(tmp_path / "last")
    assert (tmp_path / "last").stat().st_size <= (tmp_path / "first").stat().st_size + 16

    loaded = cf.load(tmp_path / "last")
    assert_array_equal(loaded.decision_function(chips), ours.decision_function(chips))
    for i in range(2):
        assert_same(loaded.partial_fit([chips[i]], True), theirs.partial_fit([chips[i]], True))
    assert loaded.solved_by_ == "eigenbasis"


@pytest.mark.parametrize("update", METHODS)
def test_a_pair_that_no_old_filter_leads_to_is_not_missed(update):
    pixels = np.eye(64).reshape(64, 8, 8)
    chips = np.r_[pixels * np.linspace(1, 2, 64)[:, None, None], pixels]
    ours, theirs = pair(chips, np.arange(128) < 64, 2, update)
    for batch in (([5 * pixels[30]], True), ([5 * pixels[31]], False)):
        assert_same(ours.partial_fit(*batch), theirs.partial_fit(*batch))


def test_without_regularisation_few_targets_give_eigenvalues_of_minus_one(rng):
    chips, flags = rng.normal(size=(200, 9, 9)), np.arange(200) < 30
    model = cf.QCF(regularization=0).fit(chips[1:], flags[1:]).partial_fit(chips[:1], True)
    assert_allclose(model.eigenvalues_[:6], -1)
    assert np.sum(model.spectrum() < -1 + 1e-9) == 81 - 30


def test_the_default_ridge_beats_the_papers_design_on_new_chips(rng):
    train, test = quadratic_chips(rng, 400), quadratic_chips(rng, 1000)
    usual, papers = (cf.QCF(regularization=r).fit(*train).score(*test) for r in (0.01, 0))
    assert usual > papers + 0.2


def test_oaevd_as_printed_only_shrinks_the_vector_and_repaired_it_converges(rng):
    chips, flags = quadratic_chips(rng, 300, side=8)
    model = cf.reference.QCF().fit(chips[2:], flags[2:])
    value, start = model.eigenvalues_[-1], model.filters_[-1].ravel()
    target, clutter = model.partial_fit(chips[:2], flags[:2]).matrices()
    pencil = target - clutter, target + clutter
    printed = repaired = value, start
    for _ in range(3):
        printed = cf.reference.oaevd_step(*pencil, *printed, mu=0.5, repaired=False)
        repaired = cf.reference.oaevd_step(*pencil, *repaired)
    assert_allclose(printed[1], start / 8, atol=1e-3 * abs(start).max())
    assert abs(repaired[1]) == pytest.approx(abs(model.filters_[-1].ravel()), abs=1e-6)


@pytest.mark.parametrize("side", [5, 16])
def test_the_score_map_holds_over_many_tiles_and_marks_no_data(rng, side):
    ours, theirs = pair(*quadratic_chips(rng, 300, side), 3, remove_mean=True)
    scene = texture(rng, (330, 700)) / 30 + 100
    scene[200, 300] = np.nan
    assert_allclose(ours.score_map(scene), theirs.score_map(scene), atol=2e-3)
    inner = ours.score_map(scene, "same")[side // 2 :, side // 2 :][:50, :50]
    assert_allclose(inner, ours.score_map(scene)[:50, :50], atol=2e-3)


def test_it_is_a_scikit_learn_classifier(rng):
    chips, flags = quadratic_chips(rng, 300, side=8)
    model = cf.QCF(3).partial_fit(chips, flags.astype(int))
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(chips), model.predict(chips))
    assert cross_val_score(clone(model), chips, flags, cv=3).min() > 0.65  # Chance is 0.5.
    with pytest.raises(NotFittedError):
        clone(model).predict(chips)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, x: m.partial_fit([x[0], x[1, 1:]], True), "chip 1 is 7 x 8 but must be 8 x 8"),
        (lambda m, x: m.partial_fit([x[0], x[1] * np.nan], True), "chip 1 holds NaN"),
        (lambda m, x: m.partial_fit(x[:1] * 1e14, True), "vastly brighter"),
        (lambda m, x: m.partial_fit(x[:2], [True]), "is_target holds 1 values"),
        (lambda m, x: m.partial_fit(x[:2], ["yes", "no"]), "is_target holds 'yes'"),
        (lambda m, x: m.fit(x, True), "there must be targets and clutter"),
        (lambda m, x: m.fit(0 * x[:2], [0, 1]), "all blank"),
        (lambda m, x: m.fit(np.ones((2, 300, 300)), [0, 1]), "90000 values but may hold 8192"),
        (lambda m, x: cf.QCF(33).fit(x[:2], [0, 1]), "n_filters is 33"),
        (lambda m, x: cf.QCF(regularization=0).fit(x[:2], [0, 1]), "regularization is too small"),
        (lambda m, x: cf.QCF(update="lobpcg").fit(x[:2], [0, 1]), "update is 'lobpcg'"),
        (lambda m, x: m.score_map(np.eye(5)), "must fit inside"),
    ],
)
def test_bad_input_is_named_and_leaves_the_model_as_it_was(rng, call, message):
    chips, flags = quadratic_chips(rng, 100, side=8)
    model = cf.QCF().fit(chips, flags)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        call(model, chips)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("chips", [np.array(3.0), np.ones(4)])
def test_an_array_without_images_is_refused(chips):
    with pytest.raises(ValueError, match="must be a sequence of images"):
        cf.QCF().fit(chips, [True])
