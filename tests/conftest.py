import os

# A test would prove nothing about plait if NumPy quietly did the work.
os.environ["PLAIT_FALLBACK"] = "error"
