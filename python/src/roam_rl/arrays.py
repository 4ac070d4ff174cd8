"""Names for the arrays that the package passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]

# The most elements or choices of a space, and the most features.
MAX_WIDTH = 2**20
