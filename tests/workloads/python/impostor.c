/* Starts as a CPython of some VERSION would, but has nothing of its layout. It exports MARK. */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#ifndef VERSION
#define VERSION "3.0.0"
#endif

/* NOLINTBEGIN: these are the interpreter's names */
pthread_key_t _PyRuntime[1024];
char PyCode_Type[512], PyFrame_Type[512];

const char *Py_GetVersion(void)
{
    return VERSION " (main)";
}

void _PyEval_EvalFrameDefault(void)
{
    fsync(STDOUT_FILENO);
}

#ifdef MARK
void MARK(void)
{
}
#endif
/* NOLINTEND */

int main(void)
{
    memset(_PyRuntime, 0x55, sizeof _PyRuntime);
    pthread_key_create(&_PyRuntime[101], NULL);
    pthread_setspecific(_PyRuntime[101], _PyRuntime);
    _PyEval_EvalFrameDefault();
    return 0;
}
