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
TYPES = {"float": np.float32, "double": np.float64}
MAIN = """
#include <stdio.h>
#include "model.h"
int main(void) {
    INPUT x[MODEL_FEATURES];
    float raw[MODEL_OUTPUTS], out[MODEL_OUTPUTS];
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


def input_type(header):
    return re.search(r"model_raw\(const (\w+) \*x", header)[1]


def run(header, x, folder):
    """The raw sums and the predictions, under the sanitizers. It must compile as C++ too."""
    (folder / "model.h").write_text(header)
    (folder / "main.c").write_text(MAIN.replace("INPUT", input_type(header)))
    checks = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
    call("gcc", "-std=c99", *STRICT, *checks, "main.c", "-o", "main", cwd=folder)
    call("g++", "-x", "c++", *STRICT, "-fsyntax-only", "main.c", cwd=folder)
    rows = np.ascontiguousarray(x, TYPES[input_type(header)]).tobytes()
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
    X = X.toarray() if hasattr(X, "toarray") else X
    table = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X, dtype=np.asarray(X).dtype)
    columns, parts = [], re.split(r" \*   x\[\d+\]", header.partition("*/")[0])[1:]
    for (_, column), part in zip(table.items(), parts, strict=True):
        codes = {json.loads(c): int(n) for n, c in re.findall(r"(?m)^ \* {11}(\d+) = (.*)$", part)}
        if codes:
            column = [code_of(category, codes, part) for category in column.tolist()]
        columns.append(np.asarray(column, float))
    return np.transpose(columns)


def code_of(category, codes, comment):
    if not pd.isna(category):
        return codes.get(category, -1)
    if category is None:
        return codes.get(None, -1 if "-1 for Python's None" in comment else np.nan)
    listed = [code for known, code in codes.items() if known != known]
    return listed[0] if listed else -1 if "-1 for a NaN" in comment else np.nan


AVR_MAIN = """
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include <math.h>
#include <string.h>
#include "model.h"
static const INPUT rows[][MODEL_FEATURES] PROGMEM = {ROWS};
static void put(char letter) { loop_until_bit_is_set(UCSR0A, UDRE0); UDR0 = letter; }
int main(void) {
    UCSR0B = 1 << TXEN0;
    for (unsigned row = 0; row < sizeof rows / sizeof *rows; row++) {
        INPUT x[MODEL_FEATURES];
        float out[MODEL_OUTPUTS];
        memcpy_P(x, rows[row], sizeof x);
        model_predict(x, out);
        for (unsigned at = 0; at < sizeof out; at++) {
            put('[');
            put("0123456789abcdef"[((unsigned char *)out)[at] >> 4]);
            put("0123456789abcdef"[((unsigned char *)out)[at] & 15]);
            put(']');
            put('\\n');
        }
    }
    cli();
    sleep_enable();
    sleep_cpu();
    return 0;
}
"""


def run_on_an_uno(header, x, folder, compiler="avr-gcc"):
    """The predictions of an emulated ATmega328P, and the bytes of RAM that its constants take."""
    rows = ",".join(
        "{" + ",".join(map(repr, row)).replace("nan", "NAN") + "}" for row in x.tolist()
    )
    (folder / "model.h").write_text(header)
    (folder / "main.c").write_text(
        AVR_MAIN.replace("INPUT", input_type(header)).replace("ROWS", rows)
    )
    standard = "-std=gnu++11" if compiler.endswith("++") else "-std=gnu99"
    chip = ["-mmcu=atmega328p", "-Os", standard, *STRICT[:-1]]
    call(compiler, *chip, "main.c", "-o", "uno.elf", cwd=folder)
    in_ram = sum(map(int, call("avr-size", folder / "uno.elf").split()[7:9]))
    command = ["simavr", "-m", "atmega328p", "-f", "16000000", "uno.elf"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    printed = bytes.fromhex("".join(re.findall(r"\[([0-9a-f]{2})\]", done.stdout + done.stderr)))
    return np.frombuffer(printed, np.float32).reshape(len(x), -1), in_ram
