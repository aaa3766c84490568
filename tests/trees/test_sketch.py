"""The sketch of docs/c.md, built with Arduino's own core and run on an emulated Uno."""

import re
import subprocess
from pathlib import Path
from threading import Timer

import pytest
from compiled import AVR, call, needs
from emulated import LEAN, float_routines

ARDUINO = Path("/usr/share/arduino/hardware/arduino/avr")
CORE = "main.cpp wiring.c hooks.c HardwareSerial.cpp HardwareSerial0.cpp Print.cpp abi.cpp"


@pytest.mark.slow
@needs("avr-g++", "simavr")
@pytest.mark.skipif(not ARDUINO.exists(), reason="needs arduino-core-avr")
def test_the_sketch_names_each_flower(root, tmp_path, monkeypatch):
    pytest.importorskip("lightgbm")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"(?ms)^```python\n(.*?)^```", (root / "docs/c.md").read_text())
    exec(next(block for block in blocks if "load_iris" in block), {})
    sketch = (root / "docs/flowers/flowers.ino").read_text()
    Path("flowers/flowers.cpp").write_text(f"#include <Arduino.h>\n{sketch}")
    core = ARDUINO / "cores/arduino"
    uno = ["-DF_CPU=16000000L", "-DDECIMAL_DIG=9", f"-I{core}", f"-I{ARDUINO}/variants/standard"]
    sources = ["flowers/flowers.cpp", *(core / name for name in CORE.split())]
    call(*AVR, *LEAN, *uno, "-std=gnu++11", "-fno-exceptions", *sources, "-o", "uno.elf")
    assert not float_routines("uno.elf")
    command = ["simavr", "-m", "atmega328p", "-f", "16000000", "uno.elf"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as emulator:
        (deadline := Timer(60, emulator.kill)).start()  # a sketch never ends
        printed = "".join(emulator.stderr.readline() for _ in range(3))
        deadline.cancel()
        emulator.kill()
    assert re.findall(r"setosa|v[a-z]{8,}", printed) == ["setosa", "versicolor", "virginica"]
