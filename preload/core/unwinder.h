/* Replaced by preload/unwind. */
#define unwinder_refuses_pipes() false
