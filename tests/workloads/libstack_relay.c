/* Calls back from a frame of BYTES. Builds differ in that size alone, not in their addresses. */
#ifndef BYTES
#define BYTES 200
#endif

void relay(void (*callback)(void))
{
    char block[BYTES];
    callback();
    __asm__ volatile("" : : "r"(block) : "memory");
}
