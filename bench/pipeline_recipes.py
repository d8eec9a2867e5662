"""Fitted models of every kind that Elsewise proves, most of them on German Credit's 20 columns."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module as library
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from fitting import encoder, piped, read, text_columns
from sklearn import calibration, decomposition, ensemble, feature_selection, impute, model_selection
from sklearn import preprocessing as prep
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

Fitted = tuple[Any, pd.DataFrame, Any]
"""A model, its data, and whether it accepts each row of that."""


@dataclass(frozen=True)
class Recipe:
    """`make` gives an estimator for a table. `text` is the dtype of text, and a tenth of `holes` is blank."""

    make: Callable[[pd.DataFrame], Any]
    table: str = "german-full"
    text: Any = "str"
    holes: tuple[str, ...] = ()
    rows: int | None = None

    def __call__(self, cases: Path) -> Fitted:
        data, labels = read(cases, self.table)
        if self.rows:
            data = data.sample(self.rows, random_state=0)
            data, labels = data.reset_index(drop=True), labels[data.index].reset_index(drop=True)
        random = np.random.default_rng(0)
        data = data.assign(**{name: data[name].mask(random.random(len(data)) < 0.1) for name in self.holes})
        data = data.astype(dict.fromkeys(text_columns(data), self.text))
        model = self.make(data).fit(data, labels)
        return model, data, np.ravel(model.predict(data)) == 1


def imputing(last: Any, text: str | None, indicates: bool = False) -> Recipe:
    numbers = make_pipeline(impute.SimpleImputer(strategy="median", add_indicator=indicates), prep.StandardScaler())
    levels = make_pipeline(impute.SimpleImputer(strategy=text), encoder()) if text else None
    holes = ("credit_amount", "age", "savings_status", "employment")
    return Recipe(lambda _: piped(last, numbers=numbers, text=levels), holes=holes)


def plain(*steps: Any, **front: Any) -> Recipe:
    return Recipe(lambda _: piped(*steps, **front))


def xgboost(**settings: Any) -> Any:
    return library("xgboost").XGBClassifier(n_estimators=60, max_depth=3, n_jobs=1, **settings)


def lightgbm() -> Any:
    return library("lightgbm").LGBMClassifier(n_estimators=60, num_leaves=8, n_jobs=1, verbose=-1)


def catboost(data: pd.DataFrame) -> Any:
    """With this many trees, it also combines categories."""
    return library("catboost").CatBoostClassifier(
        220, depth=4, cat_features=text_columns(data), thread_count=1, verbose=0, allow_writing_files=False
    )


def binning(data: pd.DataFrame) -> Any:
    return library("optbinning").BinningProcess(list(data), categorical_variables=text_columns(data))


def explainable(_: pd.DataFrame) -> Any:
    kind = library("interpret.glassbox").ExplainableBoostingClassifier
    return kind(interactions=2, outer_bags=1, max_rounds=300, n_jobs=1)


def oversampled(_: pd.DataFrame) -> Any:
    sampler = library("imblearn.over_sampling").SMOTE(random_state=0)
    return library("imblearn.pipeline").make_pipeline(piped()[0], sampler, LINEAR)


def formula(cases: Path) -> Fitted:
    data, labels = read(cases, "german")
    model = (
        library("statsmodels.formula.api").logit(f"label ~ {' + '.join(data.columns)}", data.join(labels)).fit(disp=0)
    )
    return model, data, model.predict(data) > 0.5


def logged(cases: Path) -> Fitted:
    model, data, accepted = plain(LINEAR)(cases)
    with tempfile.TemporaryDirectory() as folder:
        library("mlflow.sklearn").save_model(model, folder, pip_requirements=[], serialization_format="cloudpickle")
        return library("mlflow.pyfunc").load_model(folder), data, accepted


def embeddings(cases: Path) -> Fitted:
    import torch

    data, labels = read(cases, "german")
    levels = data[text_columns(data)].apply(lambda cells: pd.factorize(cells, sort=True)[0])
    numbers = data.drop(columns=levels.columns)
    data, width = numbers.join(levels), numbers.shape[1]

    class Module(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.scale = torch.nn.BatchNorm1d(width, affine=False)
            self.vectors = torch.nn.ModuleList(torch.nn.Embedding(count, 3) for count in levels.nunique())
            hidden = torch.nn.Linear(width + 3 * len(self.vectors), 32)
            self.layers = torch.nn.Sequential(hidden, torch.nn.BatchNorm1d(32), torch.nn.ReLU(), torch.nn.Linear(32, 1))

        def forward(self, rows: Any) -> Any:
            found = [table(rows[:, place].long()) for place, table in enumerate(self.vectors, width)]
            return self.layers(torch.hstack([self.scale(rows[:, :width]), *found]))

    torch.manual_seed(0)
    module, rows, wanted = Module(), torch.tensor(data.to_numpy("float32")), torch.tensor(labels.to_numpy("float32"))
    adam = torch.optim.Adam(module.parameters(), 0.01)
    for _ in range(80):
        adam.zero_grad()
        torch.nn.BCEWithLogitsLoss()(module(rows).ravel(), wanted).backward()
        adam.step()
    return module.eval(), data, module(rows).detach().numpy().ravel() > 0


LINEAR = LogisticRegression(max_iter=2000)
NETWORK = MLPClassifier((32, 16), max_iter=60, random_state=0)
FOREST = ensemble.RandomForestClassifier(50, max_depth=6, random_state=0)
BOOSTED = ensemble.GradientBoostingClassifier(n_estimators=60, random_state=0)
LOGARITHM = make_pipeline(prep.FunctionTransformer(np.log1p), prep.StandardScaler())
RANKS = prep.QuantileTransformer(n_quantiles=100)

RECIPES: dict[str, Callable[[Path], Fitted]] = {
    "scaler, linear": plain(LINEAR),
    "scaler, network": plain(NETWORK),
    "scaler, forest": plain(FOREST),
    "scaler, boosting": plain(BOOSTED),
    "imputed mode, linear": imputing(LINEAR, "most_frequent"),
    "imputed constant, network": imputing(NETWORK, "constant"),
    "indicators, linear": imputing(LINEAR, None, indicates=True),
    "rare levels, linear": plain(LINEAR, text=encoder(min_frequency=0.05)),
    "ordinal codes, boosting": plain(BOOSTED, numbers="passthrough", text=prep.OrdinalEncoder()),
    "target codes, linear": plain(LINEAR, text=prep.TargetEncoder()),
    "bins, linear": plain(LINEAR, numbers=prep.KBinsDiscretizer(5, encode="onehot-dense")),
    "logarithm, linear": plain(LINEAR, numbers=LOGARITHM),
    "logarithm, network": plain(NETWORK, numbers=LOGARITHM),
    "power, linear": plain(LINEAR, numbers=prep.PowerTransformer()),
    "quantiles, network": plain(NETWORK, numbers=RANKS),
    "quantiles, forest": plain(FOREST, numbers=RANKS),
    "splines, linear": plain(LINEAR, numbers=prep.SplineTransformer()),
    "PCA, linear": plain(decomposition.PCA(15), LINEAR),
    "selector, linear": plain(feature_selection.SelectKBest(k=20), LINEAR),
    "XGBoost as a step": Recipe(lambda _: piped(xgboost())),
    "LightGBM as a step": Recipe(lambda _: piped(lightgbm(), numbers="passthrough")),
    "histogram boosting": Recipe(lambda _: ensemble.HistGradientBoostingClassifier(max_iter=60), text="category"),
    "grid search, XGBoost": Recipe(
        lambda _: model_selection.GridSearchCV(xgboost(enable_categorical=True), {"learning_rate": [0.1, 0.3]}, cv=2),
        text="category",
    ),
    "fixed cut-off": Recipe(lambda _: model_selection.FixedThresholdClassifier(piped(LINEAR), threshold=0.7)),
    "tuned cut-off": Recipe(lambda _: model_selection.TunedThresholdClassifierCV(piped(LINEAR), cv=3)),
    "3 calibrated linear models": Recipe(lambda _: calibration.CalibratedClassifierCV(piped(LINEAR), cv=3)),
    "calibrated boosting": plain(calibration.CalibratedClassifierCV(BOOSTED, cv=3, ensemble=False)),
    "3 isotonic boostings": plain(calibration.CalibratedClassifierCV(BOOSTED, cv=3, method="isotonic")),
    "soft vote": plain(ensemble.VotingClassifier([("boosted", BOOSTED), ("forest", FOREST)], voting="soft")),
    "stack": plain(ensemble.StackingClassifier([("linear", LINEAR), ("boosted", BOOSTED)], cv=2)),
    "SMOTE, linear": Recipe(oversampled),
    "CatBoost on FICO": Recipe(catboost, "fico", rows=2000),
    "CatBoost with categories": Recipe(catboost),
    "weights of evidence": Recipe(lambda data: make_pipeline(binning(data), LINEAR), text=object),
    "scorecard": Recipe(lambda data: library("optbinning").Scorecard(binning(data), LINEAR), text=object),
    "explainable boosting": Recipe(explainable),
    "statsmodels formula": formula,
    "MLflow": logged,
    "PyTorch embeddings": embeddings,
}
"""They share estimators, so a model lasts only until the next is fitted."""
