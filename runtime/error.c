// Error messages, and the fault that stops a simulation for good.
#include "core.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static void replace(gennc_message *message, char *text, bool located) {
    free(message->text);
    *message = (gennc_message){text, located};
}

static void copy(gennc_message *to, const gennc_message *from) {
    replace(to, from->text ? strdup(from->text) : NULL, from->located);
}

const char *gennc_error(const gennc_sim *sim) {
    return sim && sim->core->error.text ? sim->core->error.text : "out of memory";
}

// The arguments may include the message that this one replaces.
static void report(gennc_sim *sim, gennc_site site, const char *format, va_list arguments) {
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (stream) {
        if (site.location) fprintf(stream, "%s: error: ", site.location);
        vfprintf(stream, format, arguments);
        if (site.excerpt) fprintf(stream, "\n%s", site.excerpt);
        fclose(stream);
    }
    if (text && length > 0 && text[length - 1] == '\n') text[length - 1] = '\0';
    replace(&sim->core->error, text, site.location != NULL);
}

gennc_status gennc_fail(gennc_sim *sim, gennc_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(sim, (gennc_site){0}, format, arguments);
    va_end(arguments);
    return status;
}

gennc_status gennc_fail_at(gennc_sim *sim, gennc_site site, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(sim, site, format, arguments);
    va_end(arguments);
    return GENNC_ERROR_MODEL;
}

gennc_status gennc_fail_with(gennc_sim *sim, const gennc_fault *fault) {
    sim->sound_steps = fault->steps;
    const gennc_fault_site *where = &sim->model->faults[fault->site - 1];
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (stream) {
        for (const char *c = where->message; *c; c++) {
            if (c[0] == '{' && (c[1] == '0' || c[1] == '1') && c[2] == '}') {
                fprintf(stream, "%" PRId64, fault->values[c[1] - '0']);
                c += 2;
            } else {
                fputc(*c, stream);
            }
        }
        fclose(stream);
    }
    const gennc_status status = gennc_fail_at(sim, where->site, "%s", text ? text : where->message);
    free(text);
    return status;
}

gennc_status gennc_fail_io(gennc_sim *sim, const char *verb, const char *path) {
    return gennc_fail(sim, GENNC_ERROR_IO, "cannot %s %s: %s", verb, path, strerror(errno));
}

gennc_status gennc_out_of_memory(gennc_sim *sim, uint64_t bytes, const char *what) {
    return gennc_fail(sim, GENNC_ERROR_MEMORY, "out of memory: %" PRIu64 " bytes are needed for %s",
                      bytes, what);
}

void *gennc_allocate(gennc_sim *sim, uint64_t count, size_t size, const char *what) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes)) bytes = SIZE_MAX;
    void *memory = bytes <= PTRDIFF_MAX ? calloc(1, bytes > 0 ? bytes : 1) : NULL;
    if (!memory) gennc_out_of_memory(sim, bytes, what);
    return memory;
}

gennc_status gennc_halt(gennc_sim *sim, gennc_status status) {
    if (!sim->core->halted) {
        sim->core->halted = status;
        copy(&sim->core->halt_reason, &sim->core->error);
    }
    return status;
}

gennc_status gennc_repeat_halt(gennc_sim *sim) {
    copy(&sim->core->error, &sim->core->halt_reason);
    return sim->core->halted;
}
