namespace shapes
{
int area(int width, int height)
{
    return width * height;
}

int area(int side)
{
    return side * side;
}

int perimeter(int side)
{
    return 4 * side;
}
} // namespace shapes

extern "C" int plugin_run()
{
    long *volatile number = new long(5);
    int value = static_cast<int>(*number);
    delete number;
    return value;
}
