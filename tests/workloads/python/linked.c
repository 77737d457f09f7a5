/* linked PYTHON ARGUMENT...: acts as that python, by being linked to its shared library. Reading
 * the library's variables gives the program copies of them, which the library then uses too. */
extern volatile char PyCode_Type, PyUnicode_Type, PyBytes_Type;
int Py_BytesMain(int count, char **words);

int main(int count, char **words)
{
    (void)PyCode_Type;
    (void)PyUnicode_Type;
    (void)PyBytes_Type;
    return Py_BytesMain(count - 1, words + 1);
}
