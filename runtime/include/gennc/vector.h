// Vectors of LANES values for generated code, on the vector extensions of GCC and Clang.
//
// The includer defines GENNC_SCALAR_BYTES as 4 or 8, and LANES of those fill a register. The few
// instructions that C cannot name are written in assembly, since <immintrin.h> takes longer to
// compile than most models do.
#ifndef GENNC_VECTOR_H
#define GENNC_VECTOR_H

#include "scalar.h"

// No vector crosses a translation unit, so how wide ones are passed does not matter.
#pragma GCC diagnostic ignored "-Wpsabi"

#if __AVX512F__ && __AVX512BW__ && __AVX512CD__ && __AVX512DQ__ && __AVX512VL__ && __FMA__
#define GENNC_REGISTER_BYTES 64
#elif __AVX2__ && __FMA__
#define GENNC_REGISTER_BYTES 32
#else
#define GENNC_REGISTER_BYTES 16
#endif
#define GENNC_AVX512 (GENNC_REGISTER_BYTES == 64)
#define GENNC_AVX2 (GENNC_REGISTER_BYTES >= 32)

#if GENNC_SCALAR_BYTES != 4 && GENNC_SCALAR_BYTES != 8
#error "define GENNC_SCALAR_BYTES as 4 or 8 before including gennc/vector.h"
#endif
#define LANES (GENNC_REGISTER_BYTES / GENNC_SCALAR_BYTES)

#include "lanes/types.h"

#if GENNC_AVX512
#include "lanes/bit_masks.h"
#else
#include "lanes/lane_masks.h"
#endif

#include "lanes/instructions.h"

#define F32 vf32
#define F64 rf64
#define U32 vu32
#define U64 ru64
#include "lanes/shared.h"

#include "lanes/operators.h"

#include "lanes/functions.h"
#include "lanes/memory.h"
#include "lanes/reductions.h"
#include "lanes/runs.h"
#include "lanes/vector_random.h"

#endif
