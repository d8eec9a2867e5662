"""What the oldest libraries that we declare lack. A test that needs it skips there."""

from importlib import import_module

import pytest
import sklearn

from elsewise._model.readers.registry import is_before


def needs_sklearn(version):
    if is_before("sklearn", version):
        pytest.skip(f"needs scikit-learn {version}, and this is {sklearn.__version__}")


def since(version, module, name):
    def make(*arguments, **settings):
        needs_sklearn(version)
        return getattr(import_module(f"sklearn.{module}"), name)(*arguments, **settings)

    return make


FixedThresholdClassifier = since("1.5", "model_selection", "FixedThresholdClassifier")
TunedThresholdClassifierCV = since("1.5", "model_selection", "TunedThresholdClassifierCV")
FrozenEstimator = since("1.6", "frozen", "FrozenEstimator")
