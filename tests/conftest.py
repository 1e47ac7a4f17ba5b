import os
import tempfile

# A test would prove nothing about plait if NumPy quietly did the work.
os.environ["PLAIT_FALLBACK"] = "error"

# Tests that want compiled loops ask for them. PLAIT_NATIVE=sync runs every test with them.
os.environ.setdefault("PLAIT_NATIVE", "0")


def pytest_configure(config):
    """Tests neither fill the user's kernel cache nor depend on what is in it."""
    cache = tempfile.TemporaryDirectory(prefix="plait-tests-", ignore_cleanup_errors=True)
    os.environ["PLAIT_CACHE_DIR"] = cache.name
    config.add_cleanup(cache.cleanup)
