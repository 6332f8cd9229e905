// One idea: a work item moves four values in one load and one store.
// With single bytes, too little data is in flight to keep a GPU's memory busy.

#define JOIN(a, b) a##b
#define FOUR(type) JOIN(type, 4)

kernel void in_fours(global const INPUT *restrict in, PARAMETERS, global OUTPUT *restrict out,
                     long channels, long inner, long size)
{
    long i = get_global_id(0) * 4;
    if (i + 4 > size) {
        for (; i < size; i++) out[i] = VALUE(in[i], i / inner % channels);
        return;
    }

    FOUR(INPUT) x = *(global const FOUR(INPUT) *)(in + i);
    long c[4] = {0, 0, 0, 0};
    if (channels > 1) {
        long run = i / inner, place = i - run * inner, channel = run % channels;
        for (int k = 0; k < 4; k++) {
            c[k] = channel;
            if (++place == inner) {
                place = 0;
                channel = channel + 1 == channels ? 0 : channel + 1;
            }
        }
    }
    *(global FOUR(OUTPUT) *)(out + i) =
        (FOUR(OUTPUT))(VALUE(x.s0, c[0]), VALUE(x.s1, c[1]), VALUE(x.s2, c[2]), VALUE(x.s3, c[3]));
}
