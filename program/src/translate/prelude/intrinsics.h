// Everything that the targets spell differently. A row is a function, then its value on CUDA, on
// HIP and on the host. The rest of the prelude is written on these rows.

#define PI_ROW(declaration, cuda, hip, host) PI_FN declaration { return PI_PICK(cuda, hip, host); }

// Where an item is.
PI_ROW(u64 pi_local_id(const pi_item& it, int axis),
       PI_AXIS(threadIdx, axis), PI_AXIS(threadIdx, axis), it.local_id[axis])
PI_ROW(u64 pi_local_size(const pi_item& it, int axis),
       PI_AXIS(blockDim, axis), PI_AXIS(blockDim, axis), it.local_size[axis])
PI_ROW(u64 pi_group_id(const pi_item& it, int axis),
       it.launch.group_offset[axis] + PI_AXIS(blockIdx, axis),
       it.launch.group_offset[axis] + PI_AXIS(blockIdx, axis), it.group_id[axis])
PI_FN u64 pi_global_id(const pi_item& it, int axis) { return it.global_id[axis]; }

// Memory.
PI_ROW(ptr pi_dynamic_local(const pi_item& it),
       (ptr)pi_dynamic_memory, (ptr)pi_dynamic_memory, it.dynamic_local)
PI_ROW(bool pi_is_local(const pi_item& it, ptr p), __isShared(p),
       __builtin_amdgcn_is_shared(PI_HIP_GENERIC(p)), u64(p) >= u64(it.local) && u64(p) < u64(it.local_end))
PI_ROW(bool pi_is_private(const pi_item& it, ptr p), __isLocal(p),
       __builtin_amdgcn_is_private(PI_HIP_GENERIC(p)), pi_is_on_stack(it.stack_top, p))

// Waiting. A site orders the places where a sub-group's items may meet, as the program runs.
// Items of a warp may reach a barrier in different turns of a loop from `tangles.rs`.
PI_FN bool pi_has_tangles();
PI_ROW(void pi_barrier(const pi_item& it), pi_has_tangles() ? __barrier_sync(0) : __syncthreads(),
       __syncthreads(), pi_yield(it.fibers, it.context))
PI_ROW(void pi_lanes_barrier(const pi_item& it, pi_lanes lanes),
       __syncwarp(pi_warp_lanes(it, lanes)), pi_hip_wavefront_barrier(), (void)pi_meet_as(it, lanes, 0))
PI_ROW(void pi_fence(u32 scope, bool sequential),
       scope == PI_CROSS_DEVICE ? __threadfence_system() : scope == PI_DEVICE_WIDE ? __threadfence() : __threadfence_block(),
       scope == PI_CROSS_DEVICE ? __threadfence_system() : scope == PI_DEVICE_WIDE ? __threadfence() : __threadfence_block(),
       pi_host_fence(scope, sequential))
PI_ROW(void pi_converge(const pi_item& it, u64 site), (void)0, (void)0, (void)pi_meet(it, site, 0))
PI_ROW(pi_lanes pi_active(const pi_item& it, u64 site), pi_own_lanes(it, __activemask()),
       pi_own_lanes(it, __ballot(1)), pi_meet(it, site, 0)->released)
PI_ROW(pi_lanes pi_vote(const pi_item& it, pi_lanes lanes, bool yes),
       pi_own_lanes(it, __ballot_sync(pi_warp_lanes(it, lanes), yes)),
       pi_own_lanes(it, __ballot(yes)), pi_host_vote(pi_meet_as(it, lanes, yes)))
template <class T> PI_ROW(T pi_exchange(const pi_item& it, pi_lanes lanes, T value, u32 from),
       __shfl_sync(pi_warp_lanes(it, lanes), value, from, it.width), __shfl(value, from, it.width),
       T(pi_meet_as(it, lanes, value)->published[from & (it.width - 1)]))

// Relaxed atomics. None is narrower than the device, since compilers give OpenCL 1.2's atomics the
// scope of a work-group.
#define PI_CUDA_ATOMIC(name, ...) \
  (scope == PI_CROSS_DEVICE ? name##_system(at, __VA_ARGS__) : name(at, __VA_ARGS__))
#define PI_HIP_ATOMIC(name) \
  (scope == PI_CROSS_DEVICE ? __hip_atomic_##name(at, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM) \
                            : __hip_atomic_##name(at, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT))
#define PI_ATOMIC(name, cuda, hip, host) \
  template <class T> PI_ROW(T name(T* at, T value, u32 scope), PI_CUDA_ATOMIC(cuda, value), \
                            PI_HIP_ATOMIC(hip), host(at, value, __ATOMIC_RELAXED))
PI_ATOMIC(pi_fetch_add, atomicAdd, fetch_add, __atomic_fetch_add)
PI_ATOMIC(pi_fetch_and, atomicAnd, fetch_and, __atomic_fetch_and)
PI_ATOMIC(pi_fetch_or, atomicOr, fetch_or, __atomic_fetch_or)
PI_ATOMIC(pi_fetch_xor, atomicXor, fetch_xor, __atomic_fetch_xor)
PI_ATOMIC(pi_fetch_set, atomicExch, exchange, __atomic_exchange_n)
#ifndef PI_HOST
PI_ATOMIC(pi_fetch_min, atomicMin, fetch_min, )
PI_ATOMIC(pi_fetch_max, atomicMax, fetch_max, )
#endif
template <class T> PI_ROW(T pi_compare_swap(T* at, T expected, T desired, u32 scope),
       PI_CUDA_ATOMIC(atomicCAS, expected, desired), PI_CUDA_ATOMIC(atomicCAS, expected, desired),
       pi_host_compare_swap(at, expected, desired))
template <class T> PI_ROW(T pi_read_relaxed(T* at), *(volatile T*)at,
       __atomic_load_n(at, __ATOMIC_RELAXED), __atomic_load_n(at, __ATOMIC_RELAXED))
template <class T> PI_ROW(void pi_write_relaxed(T* at, T value), (void)(*(volatile T*)at = value),
       __atomic_store_n(at, value, __ATOMIC_RELAXED), __atomic_store_n(at, value, __ATOMIC_RELAXED))

// Integers. Dividing by zero, or the lowest value by -1, gives some value and never a signal.
template <class T> PI_ROW(T pi_divisor(T a, T b), b, b,
       b == 0 || (pi_is_signed<T> && a == pi_lowest<T>() && b == T(-1)) ? T(1) : b)
PI_ROW(u32 pi_leading_zeros(u32 x), __clz(x), x ? __builtin_clz(x) : 32, x ? __builtin_clz(x) : 32)
PI_ROW(u32 pi_leading_zeros(u64 x), __clzll(x), x ? __builtin_clzll(x) : 64, x ? __builtin_clzll(x) : 64)
PI_ROW(u32 pi_ones(u32 x), __popc(x), __builtin_popcount(x), __builtin_popcount(x))
PI_ROW(u32 pi_ones(u64 x), __popcll(x), __builtin_popcountll(x), __builtin_popcountll(x))
PI_ROW(u64 pi_reverse(u64 x), __brevll(x), __builtin_bitreverse64(x), pi_host_reverse(x))
PI_ROW(u64 pi_mul_hi(u64 a, u64 b), __umul64hi(a, b), u64((unsigned __int128)a * b >> 64),
       u64((unsigned __int128)a * b >> 64))
PI_ROW(i64 pi_mul_hi(i64 a, i64 b), __mul64hi(a, b), i64((__int128)a * b >> 64), i64((__int128)a * b >> 64))

// Half precision, rounded to nearest.
PI_ROW(f32 pi_wide(f16 x), pi_cuda_from_half(x.bits), pi_as<_Float16>(x), pi_host_from_half(x.bits))
PI_ROW(f16 pi_half(f32 x), f16{pi_cuda_to_half(x)}, pi_as<f16>(_Float16(x)), f16{pi_host_to_half(x)})

// Math that each target's library has, within OpenCL's bounds, under C's name.
#define PI_LIBRARY(name, single, twice, arguments) \
  PI_ROW(f32 pi_##name single, name##f arguments, name##f arguments, __builtin_##name##f arguments) \
  PI_ROW(f64 pi_##name twice, name arguments, name arguments, __builtin_##name arguments)
#define PI_UNARY(name) PI_LIBRARY(name, (f32 x), (f64 x), (x))
#define PI_BINARY(name) PI_LIBRARY(name, (f32 x, f32 y), (f64 x, f64 y), (x, y))
PI_UNARY(acos) PI_UNARY(acosh) PI_UNARY(asin) PI_UNARY(asinh) PI_UNARY(atan) PI_UNARY(atanh)
PI_UNARY(ceil) PI_UNARY(cos) PI_UNARY(cosh) PI_UNARY(erf) PI_UNARY(erfc) PI_UNARY(exp)
PI_UNARY(exp2) PI_UNARY(expm1) PI_UNARY(fabs) PI_UNARY(floor) PI_UNARY(log) PI_UNARY(log10)
PI_UNARY(log1p) PI_UNARY(log2) PI_UNARY(logb) PI_UNARY(rint) PI_UNARY(round) PI_UNARY(sin)
PI_UNARY(sinh) PI_UNARY(sqrt) PI_UNARY(tan) PI_UNARY(tanh) PI_UNARY(tgamma) PI_UNARY(trunc)
PI_BINARY(atan2) PI_BINARY(copysign) PI_BINARY(fmod) PI_BINARY(hypot) PI_BINARY(pow)
PI_BINARY(remainder)
PI_LIBRARY(fma, (f32 a, f32 b, f32 c), (f64 a, f64 b, f64 c), (a, b, c))
PI_LIBRARY(ldexp, (f32 x, i32 n), (f64 x, i32 n), (x, n))
PI_LIBRARY(frexp, (f32 x, i32* n), (f64 x, i32* n), (x, n))

// Math that the host's library lacks, or has too slowly or too roughly.
PI_ROW(f32 pi_cbrt(f32 x), cbrtf(x), cbrtf(x), __builtin_cbrtf(x))
PI_ROW(f64 pi_cbrt(f64 x), cbrt(x), cbrt(x), f64(__builtin_cbrtl(x)))
PI_ROW(f32 pi_exp10(f32 x), exp10f(x), exp10f(x), exp10f(x))
PI_ROW(f64 pi_exp10(f64 x), exp10(x), exp10(x), exp10(x))
PI_ROW(f32 pi_lgamma(f32 x), lgammaf(x), lgammaf(x), pi_host_lgamma(x))
PI_ROW(f64 pi_lgamma(f64 x), lgamma(x), lgamma(x), pi_host_lgamma(x))
PI_ROW(f32 pi_rsqrt(f32 x), rsqrtf(x), rsqrtf(x), 1 / __builtin_sqrtf(x))
PI_ROW(f64 pi_rsqrt(f64 x), rsqrt(x), rsqrt(x), 1 / __builtin_sqrt(x))
PI_ROW(f32 pi_sine_of_half_turns(f32 x), sinpif(x), sinpif(x), f32(pi_host_sinpi(x, 0)))
PI_ROW(f64 pi_sine_of_half_turns(f64 x), sinpi(x), sinpi(x), pi_host_sinpi(x, 0))
PI_ROW(f32 pi_cosine_of_half_turns(f32 x), cospif(x), cospif(x), f32(pi_host_sinpi(x, 1)))
PI_ROW(f64 pi_cosine_of_half_turns(f64 x), cospi(x), cospi(x), pi_host_sinpi(x, 1))
PI_ROW(f32 pi_fmin(f32 x, f32 y), fminf(x, y), fminf(x, y), y < x || x != x ? y : x)
PI_ROW(f64 pi_fmin(f64 x, f64 y), fmin(x, y), fmin(x, y), y < x || x != x ? y : x)
PI_ROW(f32 pi_fmax(f32 x, f32 y), fmaxf(x, y), fmaxf(x, y), x < y || x != x ? y : x)
PI_ROW(f64 pi_fmax(f64 x, f64 y), fmax(x, y), fmax(x, y), x < y || x != x ? y : x)
PI_ROW(f32 pi_mad(f32 a, f32 b, f32 c), fmaf(a, b, c), fmaf(a, b, c), PI_HOST_MAD(__builtin_fmaf, a, b, c))
PI_ROW(f64 pi_mad(f64 a, f64 b, f64 c), fma(a, b, c), fma(a, b, c), PI_HOST_MAD(__builtin_fma, a, b, c))

// OpenCL's `native_` functions, whose accuracy is the device's own.
#define PI_NATIVE(name, cuda, hip) \
  PI_ROW(f32 pi_native_##name(f32 x), cuda, hip, pi_##name(x)) \
  PI_FN f64 pi_native_##name(f64 x) { return pi_##name(x); }
PI_NATIVE(cos, __cosf(x), __cosf(x))
PI_NATIVE(sin, __sinf(x), __sinf(x))
PI_NATIVE(tan, __tanf(x), tanf(x))
PI_NATIVE(exp, __expf(x), __expf(x))
PI_NATIVE(exp10, __exp10f(x), __exp10f(x))
PI_NATIVE(log, __logf(x), __logf(x))
PI_NATIVE(log2, __log2f(x), __log2f(x))
PI_NATIVE(log10, __log10f(x), __log10f(x))
PI_ROW(f32 pi_native_divide(f32 x, f32 y), __fdividef(x, y), x / y, x / y)
PI_FN f64 pi_native_divide(f64 x, f64 y) { return x / y; }
