// Writes the record of a run: when its folder is made, at each checkpoint, and at its end.
#include "config.h"
#include "core.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char record_name[] = "gennc-run.json";

double gennc_seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// getrusage would count the process that this one replaced, such as gennc or Python.
uint64_t gennc_peak_memory(void) {
    static const char label[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "re");
    if (!status) return 0;
    uint64_t kibibytes = 0;
    for (char line[128]; kibibytes == 0 && fgets(line, sizeof line, status);)
        if (strncmp(line, label, strlen(label)) == 0)
            kibibytes = strtoull(line + strlen(label), NULL, 10);
    fclose(status);
    return kibibytes * 1024;
}

gennc_run_record gennc_begin_run_record(void) {
    return (gennc_run_record){time(NULL), .began = gennc_seconds_now()};
}

// The bytes of the character at `text`, or 0 if that is not UTF-8, as a path need not be.
static size_t character_bytes(const unsigned char *text) {
    const unsigned lead = text[0];
    if (lead < 0x80) return 1;
    const size_t bytes = lead < 0xc2 || lead > 0xf4 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    const unsigned least = lead == 0xe0   ? 0xa0
                           : lead == 0xf0 ? 0x90
                                          : 0x80,
                   most = lead == 0xed   ? 0x9f
                          : lead == 0xf4 ? 0x8f
                                         : 0xbf;
    for (size_t i = 1; i < bytes; i++)
        if (text[i] < (i == 1 ? least : 0x80) || text[i] > (i == 1 ? most : 0xbf)) return 0;
    return bytes;
}

static void print_string(FILE *out, const char *text, size_t length) {
    fputc('"', out);
    for (const unsigned char *c = (const unsigned char *)text, *end = c + length; c < end;) {
        const size_t bytes = character_bytes(c);
        if (bytes == 0 || *c < ' ')
            fprintf(out, "\\u%04x", bytes == 0 ? 0xfffdu : *c);
        else
            fprintf(out, "%s%.*s", *c == '"' || *c == '\\' ? "\\" : "", (int)bytes, c);
        c += bytes ? bytes : 1;
    }
    fputc('"', out);
}

static void print_text(FILE *out, const char *key, const char *text) {
    fprintf(out, ",\n  \"%s\": ", key);
    print_string(out, text, strlen(text));
}

static void print_count(FILE *out, const char *key, uint64_t count) {
    fprintf(out, ",\n  \"%s\": %" PRIu64, key, count);
}

static void print_real(FILE *out, const char *key, double real) {
    fprintf(out, ",\n  \"%s\": %s", key, gennc_format_double(real).text);
}

static void print_options(FILE *out, const char *key, const char *const *options) {
    fprintf(out, ",\n  \"%s\": {", key);
    for (const char *const *option = options; option && *option; option++) {
        const char *value = strchr(*option, '=') + 1;
        if (option > options) fputs(", ", out);
        print_string(out, *option, (size_t)(value - 1 - *option));
        fputs(": ", out);
        print_string(out, value, strlen(value));
    }
    fputc('}', out);
}

static void print_setup(FILE *out, const gennc_sim *sim) {
    const gennc_model *model = sim->model;
    const bool is_cuda = strcmp(model->backend->name, "CUDA") == 0;
    print_text(out, "version", PACKAGE_VERSION);
    print_text(out, "model", model->name);
    print_text(out, "backend", is_cuda ? "cuda" : "c");
    if (!is_cuda) print_count(out, "threads", sim->threads);
    print_count(out, "seed", sim->seed);
    print_options(out, "defines", model->defines);
    print_options(out, "strategies", model->strategies);
    print_real(out, "dt", model->dt);
    print_count(out, "batch_size", model->batch_size);
}

static void print_course(FILE *out, const gennc_sim *sim) {
    const gennc_run_record *run = &sim->core->run;
    char started[sizeof "YYYY-MM-DDThh:mm:ssZ"] = "";
    strftime(started, sizeof started, "%FT%TZ", gmtime_r(&run->started, &(struct tm){0}));
    print_text(out, "started", started);
    print_count(out, "first_step", run->first_tick);
    print_count(out, "steps", sim->tick);
    if (run->simulate_seconds > 0) {
        print_real(out, "construct_seconds", run->construct_seconds);
        print_real(out, "simulate_seconds", run->simulate_seconds);
    }
    print_count(out, "peak_memory", gennc_peak_memory());
    fputs(",\n  \"spikes\": {", out);
    for (uint32_t i = 0; i < sim->model->recording_count; i++) {
        const gennc_log_view log = gennc_view_spikes(sim, i);
        fprintf(out, "%s\"%s\": %" PRIu64, i > 0 ? ", " : "", log.name, log.items);
    }
    fputc('}', out);
}

static gennc_status write_record(gennc_sim *sim, const char *outcome, gennc_status failure) {
    gennc_run_record *run = &sim->core->run;
    if (sim->core->results.list < 0 || !sim->core->built || run->is_final) return GENNC_OK;
    if (!run->is_claimed) GENNC_TRY(gennc_claim_file(sim, record_name));
    run->is_claimed = true;
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out) return gennc_out_of_memory(sim, BUFSIZ, record_name);
    fputs("{\n  \"format\": 1", out);
    print_setup(out, sim);
    print_text(out, "status", failure ? "failed" : outcome);
    if (failure) print_text(out, "error", gennc_error(sim));
    print_course(out, sim);
    fputs("\n}\n", out);
    const gennc_status status =
        fclose(out) == 0
            ? gennc_replace_file(sim, record_name, (gennc_bytes){0}, (gennc_bytes){text, length})
            : gennc_out_of_memory(sim, length, record_name);
    free(text);
    return status;
}

gennc_status gennc_write_run_record(gennc_sim *sim) {
    return write_record(sim, "running", GENNC_OK);
}

gennc_status gennc_end_run_record(gennc_sim *sim, const char *outcome, gennc_status failure) {
    const gennc_status status = write_record(sim, outcome, failure);
    sim->core->run.is_final = true;
    return status;
}
