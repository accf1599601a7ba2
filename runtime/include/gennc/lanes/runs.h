// Gathers and scatters for indices that mostly count up from lane to lane. Each such run is one
// access, which is several times quicker than its lanes one by one. Part of vector.h.

// The lowest lanes among `lanes` that lie together, and where lane 0 would be if it were one of
// them.
GENNC_INLINE unsigned gennc_first_run(vu32 index, unsigned lanes, ptrdiff_t *start) {
    const int lane = __builtin_ctz(lanes);
    *start = (ptrdiff_t)index[lane] - lane;
    const unsigned others = lanes & ~vmask_bits(vu32_eq(index, vu32_iota((u32)*start)));
    return lanes & ((others & -others) - 1);
}

#if GENNC_AVX512
// The lanes outside the mask keep their values, and their memory is not touched.
#define GENNC_LOAD_RUN(instruction, x, memory, m)                                                  \
    __asm__(instruction " %1, %0%{%2%}" : "+v"(x) : "m"(memory), "Yk"(m))

GENNC_INLINE vf32 load_run_f32(vf32 x, const f32 *p, vmask m) {
    GENNC_LOAD_RUN("vmovups", x, GENNC_AT(f32, LANES, p), m);
    return x;
}

GENNC_INLINE rf64 rf64_load_run(rf64 x, const f64 *p, rmask m) {
    GENNC_LOAD_RUN("vmovupd", x, GENNC_AT(f64, 8, p), m);
    return x;
}

GENNC_INLINE vf64 load_run_f64(vf64 x, const f64 *p, vmask m) {
    return GENNC_BY_PARTS(vf64,
                          rf64_load_run(vf64_part(x, part), p + 8 * part, vmask_part(m, part)));
}
#else
#define GENNC_LANE_RUN(T)                                                                          \
    GENNC_INLINE v##T load_run_##T(v##T x, const T *p, vmask m) {                                  \
        if (GENNC_KNOWN_FULL(m)) return load_##T(p);                                               \
        GENNC_EACH_LANE(lane, m) x[lane] = p[lane];                                                \
        return x;                                                                                  \
    }
GENNC_LANE_RUN(f32)
GENNC_LANE_RUN(f64)
#endif

// Runs are added in lane order, so indices may repeat.
#define GENNC_RUNS(T)                                                                              \
    GENNC_INLINE v##T gather_runs_##T(const T *base, vu32 index, vmask m) {                        \
        v##T x = {0};                                                                              \
        ptrdiff_t start;                                                                           \
        for (unsigned lanes = vmask_bits(m), run; lanes; lanes ^= run) {                           \
            run = gennc_first_run(index, lanes, &start);                                           \
            x = load_run_##T(x, base + start, vmask_of_bits(run));                                 \
        }                                                                                          \
        return x;                                                                                  \
    }                                                                                              \
    GENNC_INLINE void scatter_add_runs_##T(T *base, vu32 index, v##T x, vmask m) {                 \
        ptrdiff_t start;                                                                           \
        for (unsigned lanes = vmask_bits(m), run; lanes; lanes ^= run) {                           \
            run = gennc_first_run(index, lanes, &start);                                           \
            const vmask own = vmask_of_bits(run);                                                  \
            store_##T(base + start, load_run_##T((v##T){0}, base + start, own) + x, own);          \
        }                                                                                          \
    }
GENNC_RUNS(f32)
GENNC_RUNS(f64)
