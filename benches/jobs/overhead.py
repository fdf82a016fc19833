"""What importing the package, and passing a frame in place of an array, cost."""

import subprocess
import sys

import lagwise as lw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from harness import Contest, job

Y = np.random.default_rng(0).standard_normal((125, 3))
COLUMNS = {"date": pd.date_range("1990", periods=125, freq="QS").to_numpy()} | dict(
    zip("abc", Y.T, strict=True)
)
FRAMES = {
    "pandas, date index": pd.DataFrame(COLUMNS).set_index("date"),
    "pandas, date column": pd.DataFrame(COLUMNS),
    "polars, date column": pl.DataFrame(COLUMNS),
    "pyarrow, date column": pa.table(COLUMNS),
}
for form, frame in FRAMES.items():
    job(f"VAR from {form}", "125 x 3", max_seconds=3e-4)(
        lambda frame=frame: Contest(lambda: lw.fit_var(frame, 2))
    )


def import_time(statement):
    code = f"import numpy, time; start = time.perf_counter(); {statement}; print(time.perf_counter() - start)"
    return Contest(lambda: float(subprocess.check_output([sys.executable, "-c", code])), self_timed=True)


job("Import", "on top of NumPy", max_seconds=0.02)(lambda: import_time("import lagwise"))
job("Import and load `fit_var`", "on top of NumPy")(lambda: import_time("from lagwise import fit_var"))
