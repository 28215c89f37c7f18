// A work-item on a GPU. A sub-group is a warp, or an aligned part of one.

struct pi_item {
  pi_launch_info launch;
  u32 width;
  u64 global_id[3];
  static constexpr bool has_strides = false;
};

// See `early_start.rs`.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define PI_EARLY_MARKER(name) extern "C" { PI_EXPORTED u8 name; }
#define PI_EARLY_WAIT asm volatile("griddepcontrol.wait;" ::: "memory");
#else
#define PI_EARLY_MARKER(name)
#define PI_EARLY_WAIT
#endif

#define PI_AXIS(vector, axis) ((axis) == 0 ? vector.x : (axis) == 1 ? vector.y : vector.z)
// A large one is aligned so that neighbouring loads can become one.
#define PI_LOCAL_VARIABLE(name, size, alignment, offset) \
  PI_SHARED pi_bytes<size, (size % 16 == 0 && alignment < 16 ? 16 : alignment)> name

extern __shared__ pi_bytes<128, 128> pi_dynamic_memory[];

template <class T> PI_FN ptr pi_local(const pi_item&, T& variable) { return (ptr)&variable; }

// Sets the item's global id, and says whether it is in the range.
template <bool MayPad> PI_FN bool pi_enter(pi_item& it) {
  const pi_launch_info& launch = it.launch;
  if (MayPad && __builtin_expect(launch.is_plain, 1)) {
    PI_UNROLL for (int axis = 0; axis < 3; axis++) {
      it.global_id[axis] = u32(PI_AXIS(blockIdx, axis) * PI_AXIS(blockDim, axis) + PI_AXIS(threadIdx, axis));
    }
    return u32(it.global_id[0]) < u32(launch.global_size[0]);
  }
  bool is_inside = true;
  PI_UNROLL for (int axis = 0; axis < 3; axis++) {
    u64 group = launch.group_offset[axis] + PI_AXIS(blockIdx, axis);
    u64 place = group * PI_AXIS(blockDim, axis) + PI_AXIS(threadIdx, axis);
    it.global_id[axis] = launch.global_offset[axis] + place;
    is_inside &= !MayPad || place < launch.global_size[axis];
  }
  return is_inside;
}

// Where this item's sub-group starts in its warp.
PI_FN u32 pi_first_lane(const pi_item& it) {
  u32 linear = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  return linear & (PI_SUB_GROUP_SIZE - 1) & ~(it.width - 1);
}

PI_FN pi_lanes pi_own_lanes(const pi_item& it, u64 warp) {
  return warp >> pi_first_lane(it) & ~0ull >> (64 - it.width);
}

PI_FN u32 pi_warp_lanes(const pi_item& it, pi_lanes lanes) { return u32(lanes) << pi_first_lane(it); }

#define PI_HOST_SIZE(symbol, size)
