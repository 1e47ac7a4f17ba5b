"""Runs Python on two emulated NVIDIA cards, with plait's real CUDA back end and the real NVRTC.

    python tests/backend/cuda/emulation.py -m pytest tests/device -k cuda

The emulator in emulator/ stands in for the driver and cuBLAS, and interprets PTX. It ends the
process at a call that breaks the API's rules. It says nothing about speed, or about races between
blocks. These variables change it:

    EMULATED_ARCHITECTURE           90 unless set
    EMULATED_SECOND_ARCHITECTURE    one more for which each kernel must compile
    EMULATED_PROCESSORS             3 unless set; an H100 has 132
    EMULATED_MEMORY                 each card's bytes
"""

import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).parents[3]
SOURCES = Path(__file__).with_name("emulator")
TOOLKIT = Path(os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH") or "/usr/local/cuda")
HEADERS = TOOLKIT / "include"
COMPILER = [os.environ.get("CXX", "c++"), "-std=c++20", f"-I{REPOSITORY}/src", f"-I{HEADERS}"]


def real_nvrtc():
    return min(TOOLKIT.glob("lib*/libnvrtc.so.*"), key=lambda path: len(path.name), default=None)


def whatever_is_missing():
    """Why the emulator can't be built here, or None."""
    if not all((HEADERS / name).exists() for name in ("cuda.h", "nvrtc.h", "cublas_v2.h")):
        return f"the CUDA toolkit's headers are not in {HEADERS}"
    return None if real_nvrtc() else f"NVRTC is not in {TOOLKIT}"


def build():
    """Returns a folder with the emulator under the names of NVIDIA's libraries."""
    nvrtc = real_nvrtc()
    contents = [path.read_bytes() for path in sorted(SOURCES.iterdir())]
    digest = hashlib.sha256(b"".join(contents) + bytes(nvrtc)).hexdigest()[:16]
    folder = REPOSITORY / "build" / "emulator" / digest
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder.parent))
        flags = ["-O1", "-frounding-math", "-shared", "-fPIC", "-fno-semantic-interposition"]
        command = [*COMPILER, *flags, f'-DREAL_NVRTC="{nvrtc}"', *sorted(SOURCES.glob("*.cpp"))]
        subprocess.run([*command, "-o", draft / "libcuda.so.1", "-pthread", "-ldl"], check=True)
        for name in (nvrtc.name, "libcublas.so." + nvrtc.name.split(".")[2]):
            (draft / name).symlink_to("libcuda.so.1")
        draft.rename(folder)
    return folder


def variables():
    """What a process needs in its environment to find the emulator."""
    folders = [build(), real_nvrtc().parent, os.environ.get("LD_LIBRARY_PATH")]
    return {"LD_LIBRARY_PATH": os.pathsep.join(map(str, filter(None, folders)))}


if __name__ == "__main__":
    if reason := whatever_is_missing():
        sys.exit(reason)
    os.execve(sys.executable, [sys.executable, *sys.argv[1:]], os.environ | variables())
