// The modules of the SPIR-V cases. generate.sh makes one for each MODULE_ macro.

#define SETTABLE(type) type __attribute__((overloadable)) __spirv_SpecConstant(int id, type fallback)
SETTABLE(bool);
SETTABLE(uchar);
SETTABLE(ushort);
SETTABLE(uint);
SETTABLE(ulong);
SETTABLE(float);

#ifdef MODULE_constants
typedef struct {
    char tag;
    long value;
} Tagged;

kernel void report(global ulong *out) {
    out[0] = __spirv_SpecConstant(0, false);
    out[1] = __spirv_SpecConstant(1, (uchar)1);
    out[2] = __spirv_SpecConstant(2, (ushort)2);
    out[3] = __spirv_SpecConstant(3, 3u);
    out[4] = __spirv_SpecConstant(4, 4ul);
    out[5] = as_uint(__spirv_SpecConstant(500, 0.5f));
}

kernel void described(global long *out, Tagged tagged, uint3 lanes, local long *scratch) {
    *scratch = tagged.tag + tagged.value + lanes.z;
    barrier(CLK_LOCAL_MEM_FENCE);
    *out = *scratch;
}
#endif

#ifdef MODULE_variables
global uint total = 5;
global uint history[4] = {1, 2, 3, 4};
global uchar untouched[3];
constant uint factors[2] = {10, 100};

kernel void accumulate(uint index) {
    total = total * factors[index & 1] + history[index];
}
#endif

#ifdef MODULE_caller
uint twist(global uint *value);
extern global uint steps[];
extern global uint bias;
global uint *global bias_address = &bias;

kernel void apply(global uint *data) {
    size_t i = get_global_id(0);
    data[i] = twist(data + i) + steps[i] + *bias_address;
}
#endif

#ifdef MODULE_library
global uint steps[3] = {10, 20, 30};
global uint bias = 1000;

uint twist(global uint *value) {
    return *value * __spirv_SpecConstant(7, 2u) + get_global_id(0);
}
#endif

#ifdef MODULE_ranges
// Adds to the item's own word: 1, plus a code of the range that the item sees.
static void mark(global uint *words) {
    size_t index = 0;
    uint code = 0;
    for (int axis = 2; axis >= 0; axis--) {
        index = index * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);
        code = code * 31 + get_global_size(axis) + 7 * get_global_offset(axis);
    }
    atomic_add(words + index, 1 + 2 * code);
}

// It cannot tell its work-groups apart, so its range may be padded.
kernel void plain(global uint *words) {
    mark(words);
}

// It marks only if its groups tile the range exactly.
kernel void grouped(global uint *words) {
    bool exact = true;
    for (int axis = 0; axis < 3; axis++) {
        size_t size = get_local_size(axis);
        size_t id = get_group_id(axis) * size + get_local_id(axis) + get_global_offset(axis);
        exact &= id == get_global_id(axis) && get_num_groups(axis) * size == get_global_size(axis);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (exact) {
        mark(words);
    }
}
#endif

#ifdef MODULE_scatter
// Each item reads what two groups of the last launch wrote. The range is a power of two.
kernel void scatter(global uint *to, global const uint *from, uint stride) {
    const uint item = get_global_id(0);
    to[item] = 33 * from[item * stride & (get_global_size(0) - 1)] + from[item] + stride;
}
#endif
