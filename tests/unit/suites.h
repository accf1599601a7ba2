// The suites of unit tests: tests/unit/test_AREA.c defines AREA_suite.
#ifndef GENNC_TESTS_SUITES_H
#define GENNC_TESTS_SUITES_H

#include <check.h>

// clang-format off
#define SUITES(X) \
    X(csv) \
    X(host_limits) \
    X(lanes) \
    X(lanes_math) \
    X(lanes_random) \
    X(npy) \
    X(parser) \
    X(runtime) \
    X(runtime_results) \
    X(support) \
    X(tuner)
// clang-format on

#define X(area) Suite *area##_suite(void);
SUITES(X)
#undef X

#endif
