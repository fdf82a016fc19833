import os

import numpy as np
from numpy.typing import NDArray

def unzip(path: str | os.PathLike[str]) -> list[tuple[str, NDArray[np.uint8]]]: ...
