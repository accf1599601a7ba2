// The algorithms that scalars and vectors share, included once for each.
//
// The includer names its types F32, F64, U32 and U64. Nothing here uses an operation whose
// rounding could differ between machines, so all get the same bits unless `madd` fuses.

#define FN(name) GENNC_OP(REAL, name)
#define SPLAT FN(splat)
#define SELECT FN(select)
#define MADD FN(madd)
#define LINE(x, slope, intercept) MADD(x, SPLAT(slope), SPLAT(intercept))
#define EQ(a, constant) FN(eq)(a, SPLAT(constant))
#define BELOW(a, constant) FN(lt)(a, SPLAT(constant))
#define ABOVE(a, constant) FN(lt)(SPLAT(constant), a)

#define REAL F32
#define BITS U32
#define REAL_BYTES 4
#include "exp_log.h"
#include "float_variates.h"
#undef REAL
#undef BITS
#undef REAL_BYTES

#define REAL F64
#define BITS U64
#define REAL_BYTES 8
#include "exp_log.h"

#include "double_variates.h"
#include "pow.h"
#undef REAL
#undef BITS
#undef REAL_BYTES

#include "philox.h"

#undef FN
#undef SPLAT
#undef SELECT
#undef MADD
#undef LINE
#undef EQ
#undef BELOW
#undef ABOVE
#undef F32
#undef F64
#undef U32
#undef U64
