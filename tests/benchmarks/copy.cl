// PoCL's own copy uses one core. This uses them all.
kernel void copy(global const uint4 *source, global uint4 *target)
{
    target[get_global_id(0)] = source[get_global_id(0)];
}
