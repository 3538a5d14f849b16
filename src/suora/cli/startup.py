"""On a small file, nearly all of a command's time goes to importing. This spares what it can of that."""

import atexit
import gc
import importlib.util
import os
import sys

# SciPy asks NumPy for every name it has, which would import these too.
_SELDOM_USED = ("f2py", "testing", "polynomial", "fft", "ctypeslib")


def prepare() -> None:
    """Only for a process of suora's own: a library must not do any of this."""
    # The engine runs BLAS on one thread in any case, and its idle ones spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage, and nothing is worth collecting on the way out.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def import_numpy() -> None:
    import numpy

    for name in _SELDOM_USED:
        if f"numpy.{name}" not in sys.modules and (spec := importlib.util.find_spec(f"numpy.{name}")) and spec.loader:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, name, module)
