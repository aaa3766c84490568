"""Compile a header, run it, and measure it."""

import json
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
CORTEX_M4 = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb"]
WITH_FPU = [*CORTEX_M4, "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]
MAIN = """
#include <stdio.h>
#include "model.h"
int main(void) {
    float x[MODEL_FEATURES], raw[MODEL_OUTPUTS], out[MODEL_OUTPUTS];
    while (fread(x, sizeof x, 1, stdin)) {
        model_raw(x, raw);
        model_predict(x, out);
        fwrite(raw, sizeof raw, 1, stdout);
        fwrite(out, sizeof out, 1, stdout);
    }
    return 0;
}
"""


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {missing}")


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def run(header, x, folder):
    """The raw sums and the predictions, under the sanitizers. It must compile as C++ too."""
    (folder / "model.h").write_text(header)
    (folder / "main.c").write_text(MAIN)
    checks = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
    call("gcc", "-std=c99", *STRICT, *checks, "main.c", "-o", "main", cwd=folder)
    call("g++", "-x", "c++", *STRICT, "-fsyntax-only", "main.c", cwd=folder)
    rows = np.ascontiguousarray(x, np.float32).tobytes()
    out = call(folder / "main", input=rows, env={"ASAN_OPTIONS": "detect_leaks=0"})
    return np.frombuffer(out, np.float32).reshape(len(x), 2, -1).transpose(1, 0, 2)


def flash(header, folder, compiler=("gcc",)):
    """The bytes of the code and of all constants."""
    (folder / "model.h").write_text(header)
    call(*compiler, "-Os", "-std=c99", *STRICT, "-x", "c", "-c", "model.h", "-o", "m.o", cwd=folder)
    text, data, variables = call("size", folder / "m.o").split()[6:9]
    assert int(variables) == 0
    return int(text) + int(data)


def as_floats(header, X):
    """Code a table as a reader of the header's first comment would."""
    table, parts = pd.DataFrame(X), re.split(r" \*   x\[\d+\]", header.partition("*/")[0])[1:]
    columns = []
    for (_, column), part in zip(table.items(), parts, strict=True):
        codes = {json.loads(c): int(n) for n, c in re.findall(r"(?m)^ \* {11}(\d+) = (.*)$", part)}
        if codes:
            column = [np.nan if pd.isna(c) else codes.get(c, -1) for c in column.astype(object)]
        columns.append(np.asarray(column, np.float32))
    return np.transpose(columns)
