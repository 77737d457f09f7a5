// Functions whose names are thousands of characters long: as a library with -DLIBRARY, else their
// caller.
#include <utility>

template <int N> struct Tree {
    using type = std::pair<typename Tree<N - 1>::type, typename Tree<N - 1>::type>;
};
template <> struct Tree<0> {
    using type = int;
};
using Huge = Tree<9>::type;

template <class Sequence> struct Wide;

int in_parameter(Huge *);
int in_symbol(Wide<std::make_integer_sequence<int, 300>> *);
template <class T> struct Box {
    static int in_class();
};
template <class T> T *in_result();

#ifdef LIBRARY
int in_parameter(Huge *)
{
    return 0;
}

int in_symbol(Wide<std::make_integer_sequence<int, 300>> *)
{
    return 0;
}

template <class T> int Box<T>::in_class()
{
    return 0;
}

template <class T> T *in_result()
{
    return nullptr;
}

template struct Box<Huge>;
template Huge *in_result<Huge>();
#else
int main()
{
    return in_parameter(nullptr) + in_symbol(nullptr) + Box<Huge>::in_class() + !!in_result<Huge>();
}
#endif
