"""One line reaches fmod from three places in the interpreter. Prints a sum, and the calls."""
import math

ROUNDS = 1000


def remainders(value):
    return value % 7.0 + divmod(value, 5.0)[1] + math.fmod(value, 3.0)


print(sum(remainders(number + 0.5) for number in range(ROUNDS)), 3 * ROUNDS)
