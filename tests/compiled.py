"""Compile a header, run it, and measure it."""

import json
import re
import shutil
import subprocess
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
CORTEX_M4 = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb"]
WITH_FPU = [*CORTEX_M4, "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]
CORTEX_M0 = ["arm-none-eabi-gcc", "-mcpu=cortex-m0", "-mthumb"]
AVR = ["avr-gcc", "-mmcu=atmega328p"]
TYPES = {"float": np.float32, "double": np.float64, "int16_t": np.int16, "int32_t": np.int32}
MAIN = """
#include <stdio.h>
#include "model.h"
int main(void) {
    INPUT x[MODEL_FEATURES];
    float raw[MODEL_OUTPUTS], out[MODEL_OUTPUTS];
    while (fread(x, sizeof x, 1, stdin)) {
        int32_t sums[MODEL_OUTPUTS] = {0};
        int label = CLASS;
        model_raw(x, raw);
        model_predict(x, out);
#ifdef MODEL_MISSING
        model_sums(x, sums);
#endif
        for (int k = 0; k < MODEL_OUTPUTS; k++) {
            double all[] = {raw[k], out[k], (double)sums[k], (double)label};
            fwrite(all, sizeof all, 1, stdout);
        }
    }
    return 0;
}
"""
# A header leaves out its inline functions unless they are used.
KEEP_RAW = "void (*keep_raw)(const INPUT *, float *) = model_raw;"
KEEP_PREDICT = "void (*keep_predict)(const INPUT *, float *) = model_predict;"
KEEP_CLASS = "int (*keep_class)(const INPUT *) = model_class;"


class Answers(NamedTuple):
    raw: np.ndarray
    predicted: np.ndarray
    sums: np.ndarray
    classes: np.ndarray


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {missing}")


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def input_type(header):
    return re.search(r"model_raw\(const (\w+) \*x", header)[1]


def as_inputs(header, x):
    """Rows of the header's type, with its own mark in place of NaN."""
    kind, x = TYPES[input_type(header)], np.asarray(x, float)
    if np.issubdtype(kind, np.integer):
        x = np.where(np.isnan(x), np.iinfo(kind).min, x)
    return np.ascontiguousarray(x, kind)


def run_all(header, x, folder):
    """What every function gives, under the sanitizers. It must compile as C++ too."""
    (folder / "model.h").write_text(header)
    label = "model_class(x)" if "int model_class(" in header else "-1"
    main = MAIN.replace("INPUT", input_type(header)).replace("CLASS", label)
    (folder / "main.c").write_text(main)
    checks = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
    call("gcc", "-std=c99", *STRICT, *checks, "main.c", "-o", "main", cwd=folder)
    call("g++", "-x", "c++", *STRICT, "-fsyntax-only", "main.c", cwd=folder)
    rows = as_inputs(header, x).tobytes()
    out = call(folder / "main", input=rows, env={"ASAN_OPTIONS": "detect_leaks=0"})
    raw, predicted, sums, classes = np.frombuffer(out).reshape(len(x), -1, 4).transpose(2, 0, 1)
    return Answers(raw, predicted, sums, classes[:, 0].astype(int))


def run(header, x, folder):
    """The raw sums and the predictions."""
    return np.float32(run_all(header, x, folder)[:2])


def flash(header, folder, compiler=("gcc",)):
    """The bytes of the code and of all constants."""
    is_whole = "_MISSING" in header
    kept = [KEEP_RAW, KEEP_PREDICT] * is_whole
    kept += [KEEP_CLASS] * ("inline int model_class" in header and compiler[0] != "gcc")
    (folder / "m.c").write_text(header + "".join(kept).replace("INPUT", input_type(header)))
    call(*compiler, "-Os", "-std=c99", *STRICT, "-fstack-usage", "-c", "m.c", cwd=folder)
    text, data, variables = call("size", folder / "m.o").split()[6:9]
    assert int(variables) == 0
    pointer = {"gcc": 8, "avr-gcc": 2}.get(compiler[0], 4)
    return int(text) + int(data) - pointer * len(kept)


def stack(folder, without=()):
    """The deepest stack of the header that `flash` compiled last, by the compiler's own frames."""
    frames = re.findall(r"model_([a-z]+)\S*\t(\d+)\t", (folder / "m.su").read_text())
    size = {name: int(count) for name, count in frames if name not in without}
    header = (folder / "m.c").read_text()
    calls = CALLS | ({"class": ["trees"]} if "_MISSING" in header else {})
    calls |= {"predict": ["sums", "decay"]} if "_decay" in header else {}

    def deepest(name):
        return size.get(name, 0) + max(map(deepest, calls.get(name, ())), default=0)

    assert set(size) <= {*CALLS, *(name for called in CALLS.values() for name in called)}
    return max(map(deepest, size), default=0)


CALLS = {
    "predict": ["raw", "sums", "exp", "decay"],
    "class": ["trees", "raw"],
    "raw": ["sums", "trees", "passes", "double"],
    "sums": ["trees"],
    "trees": ["passes", "add"],
    "passes": ["read", "double"],
}


def exceeded_bounds(header, folder):
    """Compile for every target that the header's comment names, and list the bounds that fail."""
    most_flash = int(re.search(r"Flash: at most (\d+)", header)[1])
    on_avr = re.search(r"On AVR, (\d+)", header)
    most_ram, without_floats = re.search(r"RAM: at most (\d+)\D*?(?:or (\d+)|\n)", header).groups()
    failed = []
    for compiler in (["gcc"], CORTEX_M4, WITH_FPU, CORTEX_M0, AVR):
        is_avr = compiler == AVR
        if not shutil.which(compiler[0]) or (is_avr and input_type(header) == "double"):
            continue
        bound = int(on_avr[1]) if on_avr and is_avr else most_flash
        pairs = [("flash", flash(header, folder, compiler), bound)]
        if is_avr:  # where only the linker sees a branch that falls short
            large = "-Wl,--defsym=__TEXT_REGION_LENGTH__=256k"
            call(*AVR, "-nostartfiles", large, "m.o", "-o", "m.elf", cwd=folder)
        if compiler != ["gcc"]:
            pairs.append(("RAM", stack(folder), int(most_ram)))
        if compiler != ["gcc"] and without_floats:
            taken = stack(folder, without=("predict", "raw", "decay"))
            pairs.append(("RAM without floats", taken, int(without_floats)))
        failed += [(*pair, *compiler[:2]) for pair in pairs if pair[1] > pair[2]]
    return failed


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
