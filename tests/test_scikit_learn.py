"""The four estimators in scikit-learn's tools, with labels that are text."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

import corrfilt as cf

GRIDS = {
    "FilterClassifier": {"alpha": [0.1, 0.9]},
    "QCF": {"n_filters": [1, 2]},
    "Eigenfaces": {"n_components": [2, 0.9]},
    "PulseSignature": {"steps": [20, 37]},
}


@pytest.fixture
def chips(rng):
    """Two patterns in noise. The label that comes first sorts last."""
    rough, smooth = rng.random((12, 12)), ndimage.gaussian_filter(rng.random((12, 12)), 1)
    images = np.array([rough, smooth] * 9) + rng.normal(0, 0.005, (18, 12, 12))
    return images.clip(0, 1), np.array(["rough", "même"] * 9)


@pytest.mark.parametrize("name", GRIDS)
@pytest.mark.parametrize("container", [list, np.array, lambda x: np.array(x, object)])
def test_pipelines_searches_and_scores(name, container, chips):
    images, labels = chips[0], container(chips[1].tolist())
    pipeline = Pipeline([("root", FunctionTransformer(np.sqrt)), ("model", getattr(cf, name)())])
    grid = {f"model__{key}": values for key, values in GRIDS[name].items()}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(images, labels)
    assert search.best_score_ == 1
    assert search.classes_.tolist() == ["même", "rough"]
    assert_array_equal(pickle.loads(pickle.dumps(search)).predict(images), labels)
    assert cross_val_score(pipeline, images, labels, cv=2, scoring="roc_auc").min() == 1
    assert_array_equal(cross_val_predict(pipeline, images, labels, cv=2), labels)


@pytest.mark.parametrize("names", [("tank", "tree"), (-1, 1), (2.0, 10.0)])
def test_a_qcf_keeps_its_two_labels(names, chips, tmp_path):
    images, flags = chips[0], chips[1] == "rough"
    labels = np.take(names, flags)
    cf.QCF(2).fit(images[:-1], labels[:-1]).save(tmp_path / "model")
    model = cf.load(tmp_path / "model").partial_fit(images[-1:], labels[-1])
    plain = cf.QCF(2).fit(images[:-1], flags[:-1]).partial_fit(images[-1:], flags[-1])
    np.testing.assert_allclose(model.decision_function(images), plain.decision_function(images))
    assert model.predict(images).tolist() == labels.tolist()
    with pytest.raises(ValueError, match="holds 'bush' but must hold"):
        model.partial_fit(images[:1], "bush")
    with pytest.raises(ValueError, match="3 different labels"):
        model.fit(images[:3], list("abc"))
    assert model.fit(images, flags).classes_.dtype == bool
