"""Run C code on two emulated chips without floating point, and measure what it takes there.

The code defines `int32_t answer(const INPUT *x)`. It is compiled by itself, so that nothing of it
is inlined into the program that feeds it rows and times it.
"""

import re
import subprocess
from typing import NamedTuple

import numpy as np
from compiled import AVR, CORTEX_M0, TYPES, call

LEAN = ["-Os", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
BYTES_OF_ROWS = 3000  # in one program, which leaves most of an Uno's flash to the model
MAIN = """
#include <stdint.h>
CHIP
static const uint8_t rows[][WIDTH] IN_FLASH = {ROWS};
static INPUT x[WIDTH / sizeof(INPUT)];
int32_t answer(const INPUT *x);
static void print(uint32_t number) {
    put('[');
    for (int shift = 28; shift >= 0; shift -= 4)
        put((char)('a' + (number >> shift & 15)));
    put('\\n');
}
int main(void) {
    begin();
    for (unsigned row = 0; row < sizeof rows / sizeof *rows; row++) {
        for (unsigned at = 0; at < WIDTH; at++)
            ((volatile uint8_t *)x)[at] = READ(rows[row][at]);
        volatile uint8_t *top = stack(), *lowest = top - 300;
        for (volatile uint8_t *at = lowest; at < top; at++)
            *at = 0xA5 ^ (uint8_t)row;
        START;
        int32_t found = answer(x);
        STOP;
        while (lowest < top && *lowest == (0xA5 ^ (uint8_t)row))
            lowest++;
        print((uint32_t)found);
        print(ELAPSED);
        print((uint32_t)(top - lowest));
    }
    end();
}
"""
UNO = """
#include <avr/interrupt.h>
#include <avr/pgmspace.h>
#include <avr/sleep.h>
#define IN_FLASH PROGMEM
#define READ(byte) pgm_read_byte(&(byte))
#define stack() ((volatile uint8_t *)SP + 1)
#define START laps = 0; TCNT1 = 0
#define STOP uint16_t ticks = TCNT1, whole = laps
#define ELAPSED (((uint32_t)whole << 16) + ticks)
static volatile uint8_t laps;
ISR(TIMER1_OVF_vect) { laps++; }
static void put(char letter) { loop_until_bit_is_set(UCSR0A, UDRE0); UDR0 = letter; }
static void begin(void) { UCSR0B = 1 << TXEN0; TCCR1B = 1; TIMSK1 = 1 << TOIE1; sei(); }
static void end(void) { cli(); sleep_enable(); sleep_cpu(); }
"""
MICROBIT = """
#define IN_FLASH
#define READ(byte) (byte)
#define TIMER(offset) (*(volatile uint32_t *)(0x40008000 + (offset)))
#define stack() ({ volatile uint8_t *sp; __asm__ volatile("mov %0, sp" : "=r"(sp)); sp; })
#define START TIMER(0x40) = 1
#define STOP TIMER(0x44) = 1
#define ELAPSED (TIMER(0x544) - TIMER(0x540))
static void ask_host(uint32_t what, uint32_t with) {
    register uint32_t r0 __asm__("r0") = what, r1 __asm__("r1") = with;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}
static void put(char letter) { ask_host(3, (uint32_t)&letter); }
static void begin(void) { TIMER(0x508) = 3; TIMER(0x510) = 0; TIMER(0) = 1; }
static void end(void) { ask_host(0x18, 0x20026); }
int main(void);
__attribute__((section(".vectors"), used)) void *const vectors[] = {(void *)0x20004000, main};
"""
# For the calls that gcc itself may write, as no C library is linked.
MEMSET = """
void *memset(void *to, int byte, unsigned count) {
    while (count--) ((volatile char *)to)[count] = (char)byte;
    return to;
}
"""
PLACES = "-Wl,-Ttext=0x100,-Tbss=0x20000000,--section-start=.vectors=0,-u,vectors,-e,main"


class Chip(NamedTuple):
    compiler: list
    program: str
    link: list
    emulator: str
    ticks: float  # of its timer, in a cycle or an instruction


CHIPS = {
    "ATmega328P": Chip(AVR, UNO, [], "simavr -m atmega328p -f 16000000", 1),
    # Each instruction lasts 2^10 ns, and the timer runs at 16 MHz.
    "Cortex-M0": Chip(
        [*CORTEX_M0, "-nostdlib"],
        MICROBIT + MEMSET,
        [PLACES, "-lgcc"],
        "qemu-system-arm -M microbit -nographic -semihosting -icount shift=10 -kernel",
        16.384,
    ),
}


class Measured(NamedTuple):
    answers: np.ndarray
    time: float  # the mean cycles of an ATmega328P, or instructions of a Cortex-M0, with the call
    flash: int  # of all that `answer` needs, with the compiler's routines
    ram: int  # its variables and its deepest stack


def float_routines(program):
    """The names of the compiler's routines for floats in a linked program."""
    return re.findall(r"__\w*[sd]f\w*|__aeabi_\w*[fd]\w*|__fp_\w+", call("nm", program).decode())


def emulate(chip, code, x, folder, options=LEAN):
    """`x` has the type of the inputs. The last program stays in the folder, as main.elf."""
    chip, kind = CHIPS[chip], next(name for name, dtype in TYPES.items() if dtype == x.dtype)
    (folder / "answer.c").write_text(code.replace("INPUT", kind))
    call(*chip.compiler, *options, "-std=gnu99", "-c", "answer.c", cwd=folder)
    alone = ["-nostartfiles", "-Wl,-e,answer,--unresolved-symbols=ignore-all", "answer.o", "-lgcc"]
    call(*chip.compiler, *options, *alone, "-o", "alone.elf", cwd=folder)
    text, data, variables = map(int, call("size", folder / "alone.elf").split()[6:9])
    printed, rows = "", np.ascontiguousarray(x).view(np.uint8)
    for some in np.array_split(rows, -(-rows.size // BYTES_OF_ROWS)):
        main = MAIN.replace("CHIP", chip.program).replace("INPUT", kind)
        listed = ",".join("{" + ",".join(map(str, row)) + "}" for row in some.tolist())
        main = main.replace("WIDTH", str(rows.shape[1])).replace("ROWS", listed)
        (folder / "main.c").write_text(main)
        build = ["-std=gnu99", "main.c", "answer.o", *chip.link, "-o", "main.elf"]
        call(*chip.compiler, *options, *build, cwd=folder)
        command = [*chip.emulator.split(), "main.elf"]
        done = subprocess.run(command, cwd=folder, capture_output=True, input=b"", timeout=300)
        printed += (done.stdout + done.stderr).decode()
    digits = str.maketrans("abcdefghijklmnop", "0123456789abcdef")
    numbers = [int(word.translate(digits), 16) for word in re.findall(r"\[([a-p]{8})", printed)]
    answers, ticks, stacks = np.array(numbers, np.uint32).view(np.int32).reshape(len(x), 3).T
    ram = data + variables + int(stacks.max())
    return Measured(answers, ticks.mean() / chip.ticks, text + data, ram)
