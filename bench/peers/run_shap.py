"""Times shap's interventional explainer on the model, rows and reference that are pickled in a folder."""

import pickle
import sys
import time
from pathlib import Path

import shap

folder = Path(sys.argv[1])
model, rows, reference = pickle.loads((folder / "job").read_bytes())
explainer = shap.TreeExplainer(model, reference, feature_perturbation="interventional")
times: list[float] = []
while len(times) < 3 and sum(times) < 1:
    start = time.process_time()
    values = explainer.shap_values(rows, check_additivity=False)
    times.append(time.process_time() - start)
(folder / "results").write_bytes(pickle.dumps((min(times), (values[..., 1] if values.ndim == 3 else values).tolist())))
