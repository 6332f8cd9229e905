// Twin of initialise.py. One work item per point.
#include "structs.cl"

// `coarser` holds the tracks of the level above, or is null on the coarsest level.
kernel void initialise(global const float *points, global const Track *coarser, global Track *out,
                       float scale, long start, long end)
{
    long i = start + get_global_id(0);
    if (i >= end) return;  // the last work group may overhang

    for (int axis = 0; axis < 2; axis++) {
        float old = points[2 * i + axis] * scale;
        out[i].old[axis] = old;
        out[i].estimate[axis] = coarser ? 2 * coarser[i].estimate[axis] : old;
    }
    out[i].found = 1;  // each level gives a lost point another chance
}
