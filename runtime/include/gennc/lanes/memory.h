// Loads, stores, gathers and scatters. Part of vector.h.
//
// A load reads all lanes. Everything else leaves alone the memory of lanes outside the mask.

// The lanes of a vector as they lie at any address.
#define GENNC_AT(T, lanes, p)                                                                      \
    (*({                                                                                           \
        typedef T stored __attribute__((vector_size(sizeof(T) * (lanes)), aligned(1), may_alias)); \
        (stored *)(p);                                                                             \
    }))

#if GENNC_AVX512
#define GENNC_MASKED_STORE(instruction, memory, x, m)                                              \
    __asm__(instruction " %1, %0%{%2%}" : "+m"(memory) : "v"(x), "Yk"(m))
#define GENNC_STORE_NARROW(T, instruction, p, x, m)                                                \
    GENNC_MASKED_STORE(instruction, GENNC_AT(T, LANES, p), x, m)
#define GENNC_STORE_WIDE(T, p, x, m)                                                               \
    GENNC_UNROLL                                                                                   \
    for (int part = 0; part < GENNC_PARTS; part++)                                                 \
    GENNC_MASKED_STORE("vmovupd", GENNC_AT(T, 8, p + 8 * part), v##T##_part(x, part),              \
                       vmask_part(m, part))
// Asking at run time whether a mask is full costs more than using it.
#define GENNC_KNOWN_FULL(m) (__builtin_constant_p(m) && m == GENNC_ALL_LANES)
#else
#define GENNC_STORE_WIDE(T, p, x, m) GENNC_EACH_LANE(lane, m) p[lane] = x[lane]
#define GENNC_STORE_NARROW(T, instruction, p, x, m) GENNC_STORE_WIDE(T, p, x, m)
#define GENNC_KNOWN_FULL(m) __builtin_expect(vmask_bits(m) == GENNC_ALL_LANES, 1)
#endif

#if LANES == 8 && !GENNC_AVX512
// The end of a loop has only its first lanes. AVX2's masked store is slower than this on AMD's
// cores.
GENNC_INLINE void store_some(u32 *p, vu32 x, vmask m) {
    unsigned lanes = vmask_bits(m);
    if (lanes & (lanes + 1)) {
        GENNC_EACH_LANE(lane, m) p[lane] = x[lane];
        return;
    }
    const union {
        vu32 whole;
        u32 __attribute__((vector_size(16))) half[2];
    } halves = {x};
    __auto_type rest = halves.half[0];
    if (lanes & 8) {
        GENNC_AT(u32, 4, p) = rest;
        rest = halves.half[1];
        p += 4;
        lanes >>= 4;
    }
    GENNC_UNROLL
    for (unsigned lane = 0; lane < 3; lane++)
        if (lanes >> lane & 1) p[lane] = rest[lane];
}
#else
GENNC_INLINE void store_some(u32 *p, vu32 x, vmask m) {
    GENNC_STORE_NARROW(u32, "vmovups", p, x, m);
}
#endif

#define GENNC_NARROW_ACCESS(T)                                                                     \
    GENNC_INLINE v##T load_##T(const T *p) {                                                       \
        return GENNC_AT(T, LANES, p);                                                              \
    }                                                                                              \
    GENNC_INLINE void store_##T(T *p, v##T x, vmask m) {                                           \
        if (GENNC_KNOWN_FULL(m))                                                                   \
            GENNC_AT(T, LANES, p) = x;                                                             \
        else                                                                                       \
            store_some((u32 *)p, (vu32)x, m);                                                      \
    }
GENNC_NARROW_ACCESS(f32)
GENNC_NARROW_ACCESS(i32)
GENNC_NARROW_ACCESS(u32)

#define GENNC_PART_AT(T, p) GENNC_AT(T, GENNC_PART_LANES, p + part * GENNC_PART_LANES)
#define GENNC_WIDE_ACCESS(T)                                                                       \
    GENNC_INLINE v##T load_##T(const T *p) {                                                       \
        return GENNC_BY_PARTS(v##T, (r##T)GENNC_PART_AT(T, p));                                    \
    }                                                                                              \
    GENNC_INLINE void store_##T(T *p, v##T x, vmask m) {                                           \
        if (GENNC_KNOWN_FULL(m)) {                                                                 \
            GENNC_UNROLL                                                                           \
            for (int part = 0; part < GENNC_PARTS; part++)                                         \
                GENNC_PART_AT(T, p) = v##T##_part(x, part);                                        \
        } else {                                                                                   \
            GENNC_STORE_WIDE(T, p, x, m);                                                          \
        }                                                                                          \
    }
GENNC_WIDE_ACCESS(f64)
GENNC_WIDE_ACCESS(i64)
GENNC_WIDE_ACCESS(u64)

#define GENNC_LANE_GATHER(name, T, V)                                                              \
    GENNC_INLINE V gather_##name(const T *base, vu32 index, vmask m) {                             \
        V x = {0};                                                                                 \
        GENNC_EACH_LANE(lane, m) x[lane] = base[index[lane]];                                      \
        return x;                                                                                  \
    }

// GCC widens bytes lane by lane unless it is told the instruction.
#if GENNC_AVX2
#define GENNC_EXTEND(instruction, memory) GENNC_ASM(vi32, instruction " %1, %0", "m"(memory))
#else
#define GENNC_EXTEND(instruction, memory) __builtin_convertvector(memory, vi32)
#endif

#define GENNC_SHORT_ACCESS(name, T, extend, truncate)                                              \
    GENNC_INLINE vi32 load_##name(const T *p) {                                                    \
        return GENNC_EXTEND(extend, GENNC_AT(T, LANES, p));                                        \
    }                                                                                              \
    GENNC_INLINE void store_##name(T *p, vi32 x, vmask m) {                                        \
        typedef T shortened __attribute__((vector_size(sizeof(T) * LANES)));                       \
        if (GENNC_KNOWN_FULL(m))                                                                   \
            GENNC_AT(T, LANES, p) = __builtin_convertvector(x, shortened);                         \
        else                                                                                       \
            GENNC_STORE_NARROW(T, truncate, p, x, m);                                              \
    }                                                                                              \
    GENNC_LANE_GATHER(name, T, vi32)
GENNC_SHORT_ACCESS(u8, uint8_t, "vpmovzxbd", "vpmovdb")
GENNC_SHORT_ACCESS(i8, int8_t, "vpmovsxbd", "vpmovdb")
GENNC_SHORT_ACCESS(u16, uint16_t, "vpmovzxwd", "vpmovdw")
GENNC_SHORT_ACCESS(i16, int16_t, "vpmovsxwd", "vpmovdw")

// Arrays of `bool` and of `uint8_t` both serve.
GENNC_INLINE vi32 load_bool(const void *p) {
    return load_u8(p);
}

GENNC_INLINE void store_bool(void *p, vi32 x, vmask m) {
    store_u8(p, vi32_from_vmask(vi32_ne(x, vi32_splat(0))), m);
}

GENNC_INLINE vi32 gather_bool(const void *base, vu32 index, vmask m) {
    return gather_u8(base, index, m);
}

#if GENNC_AVX2
#if GENNC_AVX512
#define GENNC_GATHER_ASM(instruction, address, x, m, ...)                                          \
    __asm__(instruction " " address ", %0%{%1%}" : "+&v"(x), "+&Yk"(m) : __VA_ARGS__ : "memory")
#define GENNC_NARROW_MASK(m) (m)
#else
#define GENNC_GATHER_ASM(instruction, address, x, m, ...)                                          \
    __asm__(instruction " %1, " address ", %0" : "+&x"(x), "+&x"(m) : __VA_ARGS__ : "memory")
#define GENNC_NARROW_MASK(m) __builtin_convertvector(m, vi32)
#endif

// The instruction takes signed indices, so they are counted from element 2^31.
GENNC_INLINE vu32 gather_u32(const u32 *base, vu32 index, vmask m) {
    vu32 x = {0};
    __auto_type left = GENNC_NARROW_MASK(m);
    uintptr_t middle = (uintptr_t)base + (sizeof *base << 31);
    GENNC_GATHER_ASM("vpgatherdd", "(%2,%3,4)", x, left, "r"(middle), "v"(index ^ 1u << 31));
    return x;
}

GENNC_INLINE ru64 ru64_gather(const u64 *base, ru64 index, rmask m) {
    ru64 x = {0};
    GENNC_GATHER_ASM("vpgatherqq", "(%2,%3,8)", x, m, "r"(base), "v"(index));
    return x;
}

GENNC_INLINE vu64 gather_u64(const u64 *base, vu32 index, vmask m) {
    vu64 wide = vu64_from_vu32(index);
    return GENNC_BY_PARTS(vu64, ru64_gather(base, vu64_part(wide, part), vmask_part(m, part)));
}

#define GENNC_GATHER(T, Bits)                                                                      \
    GENNC_INLINE v##T gather_##T(const T *base, vu32 index, vmask m) {                             \
        return (v##T)gather_##Bits((const Bits *)base, index, m);                                  \
    }
#else
GENNC_LANE_GATHER(u32, u32, vu32)
GENNC_LANE_GATHER(u64, u64, vu64)
#define GENNC_GATHER(T, Bits) GENNC_LANE_GATHER(T, T, v##T)
#endif
GENNC_GATHER(f32, u32)
GENNC_GATHER(i32, u32)
GENNC_GATHER(f64, u64)
GENNC_GATHER(i64, u64)

// Lanes are quicker to load one by one than to take out of a register.
#define GENNC_UNPACK(name, vector)                                                                 \
    __auto_type name = vector;                                                                     \
    __asm__("" : "+m"(name))

// Runs a statement for each lane of the mask, in order; for a full one, as straight code.
#define GENNC_IN_TURN(lane, m, statement)                                                          \
    if (vmask_bits(m) == GENNC_ALL_LANES) {                                                        \
        GENNC_UNROLL                                                                               \
        for (unsigned lane = 0; lane < LANES; lane++)                                              \
            statement;                                                                             \
    } else {                                                                                       \
        GENNC_EACH_LANE(lane, m) statement;                                                        \
    }

// Adds in lane order, so indices may repeat.
#define GENNC_SCATTER_ADD(T)                                                                       \
    GENNC_INLINE void scatter_add_##T(T *base, vu32 index, v##T x, vmask m) {                      \
        GENNC_UNPACK(places, index);                                                               \
        GENNC_UNPACK(amounts, x);                                                                  \
        GENNC_IN_TURN(lane, m, base[places[lane]] += amounts[lane])                                \
    }
GENNC_SCATTER_ADD(f32)
GENNC_SCATTER_ADD(f64)

// Appends first + lane for each lane in the mask, and returns the new count. The list must have
// room for all lanes.
GENNC_INLINE u32 append_lanes(u32 *list, u32 count, u32 first, vmask m) {
#if GENNC_AVX512
    vu32 packed = vu32_iota(first);
    __asm__("vpcompressd %0, %0%{%1%}" : "+v"(packed) : "Yk"(m));
    GENNC_AT(u32, LANES, list + count) = packed;
    return count + __builtin_popcount(m);
#else
    static const u32 packed[16][4] = {{0},    {0},       {1},       {0, 1},      {2},    {0, 2},
                                      {1, 2}, {0, 1, 2}, {3},       {0, 3},      {1, 3}, {0, 1, 3},
                                      {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    enum { FEW = LANES < 4 ? LANES : 4 };
    GENNC_UNROLL
    for (unsigned lane = 0; lane < LANES; lane += FEW) {
        const unsigned bits = vmask_bits(m) >> lane & 15;
        GENNC_AT(u32, FEW, list + count) = GENNC_AT(u32, FEW, packed[bits]) + (first + lane);
        count += 0x4332322132212110 >> 4 * bits & 15; // their number; x86-64 may lack popcnt
    }
    return count;
#endif
}
