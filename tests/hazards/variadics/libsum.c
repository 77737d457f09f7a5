#include <stdarg.h>

/* Takes pairs of an int and a double. */
double sum_mixed(int pairs, ...)
{
    va_list arguments;
    double sum = 0;
    va_start(arguments, pairs);
    while (pairs--) {
        int weight = va_arg(arguments, int);
        sum += weight * va_arg(arguments, double);
    }
    va_end(arguments);
    return sum;
}
