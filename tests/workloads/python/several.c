/* several LIBRARY...: starts each of these interpreters, and has them make and free code in turn.
 */
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **words)
{
    for (int round = 0; round < 3; round++) {
        for (int i = 1; i < count; i++) {
            void *library = dlopen(words[i], RTLD_NOW | RTLD_LOCAL);
            if (!library)
                return fprintf(stderr, "%s\n", dlerror());
            ((void (*)(int))dlsym(library, "Py_InitializeEx"))(0);
            int (*run)(const char *) = (int (*)(const char *))dlsym(library, "PyRun_SimpleString");
            if (run("import os\nexec('os.write(1, b\"ran \")')"))
                return 1;
        }
    }
    return 0;
}
