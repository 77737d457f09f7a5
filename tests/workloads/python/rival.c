/* Another tool that stands in for a type's destructor, as some profilers do. */
typedef void destructor(void *object);

destructor *rival_next;

void rival_destroy(void *object)
{
    rival_next(object);
}
