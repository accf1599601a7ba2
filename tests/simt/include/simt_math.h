// libm with the float overloads that CUDA has, at a fraction of the time that <cmath> takes to
// parse.
#ifndef SIMT_MATH_H
#define SIMT_MATH_H

// Makes libstdc++'s <math.h> and <stdlib.h> hand over to the C library's.
#define _GLIBCXX_INCLUDE_NEXT_C_HEADERS
#include <math.h>
#include <stdlib.h>

namespace simt {
template <class... Types> struct all_float {};
template <> struct all_float<float> { using type = float; };
template <class... Rest> struct all_float<float, Rest...> : all_float<Rest...> {};
} // namespace simt

// Templates, unlike plain overloads, do not clash with a <cmath> that comes later.
#define SIMT_OVERLOAD(name)                                                                        \
    template <class... Types> typename simt::all_float<Types...>::type name(Types... values) {     \
        return name##f(values...);                                                                 \
    }

// clang-format off
SIMT_OVERLOAD(sin) SIMT_OVERLOAD(cos) SIMT_OVERLOAD(tan) SIMT_OVERLOAD(atan2)
SIMT_OVERLOAD(asin) SIMT_OVERLOAD(acos) SIMT_OVERLOAD(atan) SIMT_OVERLOAD(hypot)
SIMT_OVERLOAD(sinh) SIMT_OVERLOAD(cosh) SIMT_OVERLOAD(tanh) SIMT_OVERLOAD(erf)
SIMT_OVERLOAD(asinh) SIMT_OVERLOAD(acosh) SIMT_OVERLOAD(atanh) SIMT_OVERLOAD(erfc)
SIMT_OVERLOAD(exp) SIMT_OVERLOAD(exp2) SIMT_OVERLOAD(expm1) SIMT_OVERLOAD(pow)
SIMT_OVERLOAD(log) SIMT_OVERLOAD(log2) SIMT_OVERLOAD(log1p) SIMT_OVERLOAD(log10)
SIMT_OVERLOAD(sqrt) SIMT_OVERLOAD(cbrt) SIMT_OVERLOAD(tgamma) SIMT_OVERLOAD(lgamma)
SIMT_OVERLOAD(floor) SIMT_OVERLOAD(ceil) SIMT_OVERLOAD(round) SIMT_OVERLOAD(trunc)
SIMT_OVERLOAD(rint) SIMT_OVERLOAD(nearbyint) SIMT_OVERLOAD(fmod) SIMT_OVERLOAD(remainder)
SIMT_OVERLOAD(fabs) SIMT_OVERLOAD(fmin) SIMT_OVERLOAD(fmax) SIMT_OVERLOAD(fdim)
SIMT_OVERLOAD(fma) SIMT_OVERLOAD(copysign) SIMT_OVERLOAD(nextafter)
    // clang-format on

    // C's abs alone would truncate to int; subtracting from zero also turns -0.0 into 0.0.
    template <class T>
    T abs(T value) {
    return value > 0 ? value : 0 - value;
}

#endif
