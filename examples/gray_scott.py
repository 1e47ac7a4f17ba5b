"""The Gray-Scott model: two chemicals react and diffuse, and patterns grow from a few drops.

This is plain NumPy. To run it on plait, change the import to `import plait as np`.
"""

import numpy as np

DIFFUSION_U, DIFFUSION_V = 0.2, 0.1
FEED, KILL = 0.03, 0.057


def laplacian(z: np.ndarray) -> np.ndarray:
    result: np.ndarray = z[:-2, 1:-1] + z[2:, 1:-1] + z[1:-1, :-2] + z[1:-1, 2:] - 4 * z[1:-1, 1:-1]
    return result


def simulate(side: int, steps: int) -> np.ndarray:
    """The concentration of the second chemical on a square grid."""
    x = np.arange(side)
    drops = (x[:, None] % 150 - 75) ** 2 + (x % 150 - 75) ** 2 < 100 + x[:, None] + x
    u, v = np.where(drops, 0.5, 1.0), np.where(drops, 0.25, 1e-6)
    inner_u, inner_v = u[1:-1, 1:-1], v[1:-1, 1:-1]
    for _ in range(steps):
        reaction = inner_u * inner_v * inner_v
        inner_u += DIFFUSION_U * laplacian(u) - reaction + FEED * (1 - inner_u)
        inner_v += DIFFUSION_V * laplacian(v) + reaction - (FEED + KILL) * inner_v
    return v
