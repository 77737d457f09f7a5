/* embed LIBRARY PYTHON ARGUMENT...: acts as that python, by loading its shared library late. */
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **words)
{
    void *library = dlopen(words[1], RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        return fprintf(stderr, "%s\n", dlerror());
    int (*run)(int, char **) = (int (*)(int, char **))dlsym(library, "Py_BytesMain");
    return run(count - 2, words + 2);
}
