"""Runs the command in a forked process, which spares each test a second or two of imports."""

import os
import runpy
import sys

LIBRARIES = [
    *(
        "numba",
        "numba.np.arraymath",
        "numba.cpython.charseq",
        "numba.np.linalg",
        "numba.typed",
        "pydantic.main",
        "typer",
    ),
    *("scipy.stats", "scipy.optimize", "scipy.spatial", "scipy.sparse.csgraph", "moocore", "yaml", "jinja2"),
    *("rich.progress", "matplotlib.figure", "matplotlib.backends.backend_svg"),
]


def run(arguments, cwd, environment, outputs):
    os.chdir(cwd)
    os.environ.update(environment)
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv = ["quidpro", *arguments]
    sys.path.insert(0, str(cwd))  # as `python -m` does
    runpy.run_module("quidpro", run_name="__main__")
