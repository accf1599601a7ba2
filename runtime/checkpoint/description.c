// Tells whether a checkpoint is of this model, and if not, where the two first differ. The compiler
// describes a model in lines of a key, a tab and a value.
#include "parts.h"

#include <string.h>

void gennc_save_description(gennc_writer *writer) {
    const gennc_description *description = &writer->sim->model->description;
    gennc_write_text(writer, GENNC_RECORD_DESCRIPTION, "network", description->network);
    gennc_write_text(writer, GENNC_RECORD_DESCRIPTION, "run block", description->run_block);
    gennc_write_text(writer, GENNC_RECORD_DESCRIPTION, "recordings", description->recordings);
}

// Past the last line, it has no key.
typedef struct {
    const char *key, *value, *next;
    int key_length, value_length;
} fact;

static fact fact_at(const char *line) {
    if (!*line) return (fact){0};
    const char *tab = line + strcspn(line, "\t\n"), *end = strchrnul(tab, '\n');
    const char *value = tab + (tab < end);
    return (fact){line, value, end + (*end != '\0'), (int)(tab - line), (int)(end - value)};
}

static bool have_same_key(fact a, fact b) {
    return a.key && b.key && a.key_length == b.key_length &&
           memcmp(a.key, b.key, (size_t)a.key_length) == 0;
}

static bool have_same_value(fact a, fact b) {
    return a.value_length == b.value_length &&
           memcmp(a.value, b.value, (size_t)a.value_length) == 0;
}

static fact find_from(fact from, fact wanted) {
    while (from.key && !have_same_key(from, wanted))
        from = fact_at(from.next);
    return from;
}

static gennc_status name_difference(const gennc_reader *reader, fact here, fact there) {
    if (have_same_key(here, there))
        return gennc_refuse(reader, "%.*s is %.*s here, but %.*s in the checkpoint",
                            here.key_length, here.key, here.value_length, here.value,
                            there.value_length, there.value);
    if (here.key && !find_from(there, here).key)
        return gennc_refuse(reader, "%.*s is in this model, but not in the checkpoint's",
                            here.key_length, here.key);
    if (!find_from(here, there).key)
        return gennc_refuse(reader, "%.*s is in the checkpoint's model, but not in this one",
                            there.key_length, there.key);
    return gennc_refuse(reader, "%.*s comes before %.*s here, but after it in the checkpoint",
                        here.key_length, here.key, there.key_length, there.key);
}

gennc_status gennc_compare_description(gennc_reader *reader, const char *part, const char *own) {
    const char *saved;
    GENNC_TRY(gennc_take_text(reader, GENNC_RECORD_DESCRIPTION, part, &saved));
    fact here = fact_at(own), there = fact_at(saved);
    while (have_same_key(here, there) && have_same_value(here, there)) {
        here = fact_at(here.next);
        there = fact_at(there.next);
    }
    return here.key || there.key ? name_difference(reader, here, there) : GENNC_OK;
}
