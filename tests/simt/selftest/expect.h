// Assertions for the executor's own tests.
#ifndef EXPECT_H
#define EXPECT_H

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (condition) break;                                                                      \
        fprintf(stderr, "%s:%d: wrong result: %s\n", __FILE__, __LINE__, #condition);              \
        _Exit(1);                                                                                  \
    } while (0)

#define OK(call) EXPECT((call) == cudaSuccess)

#endif
