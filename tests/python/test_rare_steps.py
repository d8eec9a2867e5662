"""Steps and models that are linear only with some settings, or that seldom stand where they do here."""

import numpy as np
import pytest
from recipes import NUMBERS, assert_explained, chain, description, forest, labels, logistic, table
from sklearn import decomposition, ensemble, linear_model, tree
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.multioutput import MultiOutputRegressor
from sklearn.preprocessing import MinMaxScaler

from elsewise._model.readers import UnreadableError

pytestmark = pytest.mark.filterwarnings("ignore", "error::elsewise.CallbackWarning")
DATA, SIGNAL = table(rows=80)
DATA = DATA[NUMBERS]
MEMBERS = [("a", linear_model.Ridge()), ("b", tree.DecisionTreeRegressor(max_depth=2))]


def cast():
    return pytest.importorskip("skl2onnx.sklapi").CastTransformer()


PIPELINES = {
    "cast": lambda: chain(cast(), forest()),
    "linear kernel": lambda: chain(decomposition.KernelPCA(2), logistic()),
    "kernel of degree 1": lambda: chain(decomposition.KernelPCA(2, kernel="poly", degree=1), logistic()),
    "term weights": lambda: chain(TfidfTransformer(norm=None), forest()),
    "clipped components": lambda: chain(decomposition.PCA(), MinMaxScaler(clip=True), logistic()),
    "a vote": lambda: chain(ensemble.VotingRegressor(MEMBERS), logistic()),
    "a stack": lambda: chain(ensemble.StackingRegressor(MEMBERS, cv=2, passthrough=True), logistic()),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_each_step_is_proved(name):
    assert_explained(PIPELINES[name]().fit(DATA, labels(SIGNAL)), DATA, 2)


LINEAR_KERNEL = kernels.ConstantKernel(2) * kernels.DotProduct() + kernels.WhiteKernel()


@pytest.mark.parametrize(
    "model",
    [
        linear_model.MultiTaskLasso(0.1),
        linear_model.MultiTaskElasticNetCV(cv=2),
        MultiOutputRegressor(MEMBERS[1][1]),
        GaussianProcessRegressor(LINEAR_KERNEL, optimizer=None, normalize_y=True),
    ],
    ids=lambda model: type(model).__name__,
)
def test_each_model_of_one_output_is_proved(model):
    assert_explained(model.fit(DATA, labels(SIGNAL, 0)[:, np.newaxis]), DATA, 0)


@pytest.mark.parametrize(
    "model",
    [
        GaussianProcessRegressor(LINEAR_KERNEL * kernels.DotProduct(), optimizer=None, alpha=1),
        GaussianProcessRegressor(LINEAR_KERNEL + kernels.RBF(), optimizer=None),
        chain(decomposition.KernelPCA(2, kernel="poly"), linear_model.Ridge()),
        chain(TfidfTransformer(), linear_model.Ridge()),
    ],
)
def test_their_other_settings_are_unreadable(model):
    with pytest.raises(UnreadableError, match=r"not linear|normalises"):
        description(model.fit(DATA, SIGNAL), DATA)
