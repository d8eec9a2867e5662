"""Makes the loan example: a synthetic table, a network trained on it, and a few applications that it declines."""

from pathlib import Path

import numpy as np
import pandas as pd
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType, StringTensorType
from sklearn.compose import ColumnTransformer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

HERE = Path(__file__).parent
NUMBERS = ["age", "income", "years_employed", "amount", "months", "open_debts"]
CATEGORIES = ["savings", "housing"]
SAVINGS = ["none", "small", "medium", "large"]


def applications(count: int, random: np.random.Generator) -> pd.DataFrame:
    age = random.triangular(19, 32, 70, count).round()
    years = (random.beta(1.5, 3, count) * (age - 18)).round()
    income = (random.lognormal(10.4, 0.3, count) * (1 + years / 50)).round(-2)
    savings = np.clip(random.normal(income / 30_000, 1), 0, 3).astype(int)
    table = pd.DataFrame(
        {
            "age": age,
            "income": income,
            "years_employed": years,
            "amount": (income * random.uniform(0.1, 0.8, count)).round(-2),
            "months": random.choice([12, 24, 36, 48, 60], count),
            "open_debts": random.poisson(1.5, count),
        }
    ).astype(int)
    table["savings"] = np.array(SAVINGS)[savings]
    table["housing"] = np.where(random.random(count) < age / 90, "own", random.choice(["rent", "family"], count))
    burden = table.amount / table.months * 12 / table.income
    merit = 1.2 - 9 * burden - 0.7 * table.open_debts + 0.7 * savings + 0.6 * np.sqrt(years) - table.months / 60
    merit += 0.6 * (table.housing == "own") + random.logistic(0, 0.4, count)
    table["decision"] = np.where(merit > 0, "approved", "declined")
    return table


def write_lender_tables() -> None:
    """The demo's tables also have the monthly instalment, rounded to cents as a lender would store it."""
    for source, name in {"train.csv": "past.csv", "rejected.csv": "rejected.csv"}.items():
        table = pd.read_csv(HERE / source).head(500).drop(columns="decision", errors="ignore")
        table.assign(instalment=(table.amount / table.months).round(2)).to_csv(HERE / "lender" / name, index=False)


def write_history() -> None:
    """Past loans, and which of them defaulted. As in a real table, a few cells are empty, and some are no advice."""
    random = np.random.default_rng(1)
    table = applications(2000, random).drop(columns=["savings", "decision"])
    table.insert(1, "sex", random.choice(["female", "male"], len(table)))
    table["debt_ratio"] = random.beta(2, 4, len(table)).round(4)
    risk = 5 * table.debt_ratio + 2.5 * table.amount / table.income + 0.4 * table.open_debts - table.age / 40
    risk += -0.4 * np.sqrt(table.years_employed) - 0.3 * (table.housing == "own") + 0.2 * (table.sex == "male")
    is_empty = random.random(len(table)) < 0.05
    table.loc[is_empty, "debt_ratio"] = np.nan
    table["defaulted"] = (risk + 2 * is_empty + random.logistic(0, 0.6, len(table)) > 3.3).astype(int)
    table.to_csv(HERE / "history.csv", index=False)


def main() -> None:
    random = np.random.default_rng(0)
    train, new = applications(1500, random), applications(40, random)
    features = NUMBERS + CATEGORIES
    model = make_pipeline(
        ColumnTransformer([("numbers", StandardScaler(), NUMBERS), ("categories", OneHotEncoder(), CATEGORIES)]),
        MLPClassifier((32, 32), alpha=0.1, max_iter=1000, random_state=0),
    ).fit(train[features], train.decision)
    inputs = [(name, (FloatTensorType if name in NUMBERS else StringTensorType)([None, 1])) for name in features]
    exported = to_onnx(model, initial_types=inputs, name="loan", target_opset=17)
    (HERE / "model.onnx").write_bytes(exported.SerializeToString())
    train.to_csv(HERE / "train.csv", index=False)

    new.insert(0, "id", [f"A-{1001 + i}" for i in range(len(new))])
    declined = new[model.predict(new[features]) == "declined"]
    declined.drop(columns="decision").head(4).to_csv(HERE / "rejected.csv", index=False)
    write_lender_tables()
    write_history()


if __name__ == "__main__":
    main()
