"""What Dask needs to know of plait. `_introductions` tells it, once both are imported."""
