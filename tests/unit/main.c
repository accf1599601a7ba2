// Runs the unit tests. CK_RUN_SUITE=NAME in the environment selects one suite.
#include "suites.h"

#include <stdlib.h>

int main(void) {
    SRunner *runner = srunner_create(NULL);
#define X(area) srunner_add_suite(runner, area##_suite());
    SUITES(X)
#undef X
    srunner_run_all(runner, CK_ENV);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
