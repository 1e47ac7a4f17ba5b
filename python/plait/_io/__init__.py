"""Reading and writing files. NumPy's formats are read and written by NumPy."""

from plait._io.loading import load
from plait._io.safetensors import load_safetensors, save_safetensors
from plait._io.saving import save, savetxt, savez, savez_compressed
from plait._io.text import fromregex, genfromtxt, loadtxt

__all__ = [
    "fromregex",
    "genfromtxt",
    "load",
    "load_safetensors",
    "loadtxt",
    "save",
    "save_safetensors",
    "savetxt",
    "savez",
    "savez_compressed",
]
