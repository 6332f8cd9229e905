// Twin of rearrange.py. VALUE is the type of the elements.

typedef struct {
    long length, before;  // in the output
    long size, stride;    // in the input
} Axis;

// One work item per output. `layout` starts with the output's last axis.
kernel void rearrange(global const VALUE *x, global const Axis *layout, long axes, VALUE fill,
                      global VALUE *out, long start, long end)
{
    long i = start + get_global_id(0);
    if (i >= end) return;  // the last work group may overhang

    long rest = i, source = 0;
    bool inside = true;
    for (long axis = 0; axis < axes; axis++) {
        long place = rest % layout[axis].length - layout[axis].before;
        inside &= place >= 0 && place < layout[axis].size;
        source += place * layout[axis].stride;
        rest /= layout[axis].length;
    }
    out[i] = inside ? x[source] : fill;
}
