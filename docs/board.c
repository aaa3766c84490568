/* A whole program for Arm's MPS2 board with a Cortex-M4. It prints the likeliest class of each
 * row in rows.h, which stands in for a sensor. docs/c.md shows how to build and run it. */
#include "model.h"
#include "rows.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

static void print(char letter)
{
    while (REGISTER(0x40004004) & 1) {} /* the serial port is busy */
    REGISTER(0x40004000) = (uint32_t)letter;
}

static void __attribute__((noinline)) classify(const float *x)
{
    float out[MODEL_OUTPUTS];
    int best = 0;
    model_predict(x, out);
    for (int output = 1; output < MODEL_OUTPUTS; output++)
        best = out[output] > out[best] ? output : best;
    print((char)('0' + best));
    print('\n');
}

void start(void)
{
    REGISTER(0xE000ED88) |= 0xFu << 20; /* switch on the floating-point unit */
    __asm__ volatile("dsb; isb");
    REGISTER(0x40004010) = 16; /* and the serial port */
    REGISTER(0x40004008) = 1;
    for (unsigned row = 0; row < sizeof rows / sizeof *rows; row++)
        classify(rows[row]);
    __asm__ volatile("mov r0, #0x18; ldr r1, =0x20026; bkpt 0xAB"); /* tell the emulator to end */
}

/* The top of the stack, and where to begin. */
__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
    (void (*)(void))0x20010000, start};
