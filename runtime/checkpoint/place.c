// Saves and restores the place in the run block: the call at which it stands, and its locals.
#include "parts.h"

gennc_status gennc_save_place(gennc_writer *writer) {
    gennc_sim *sim = writer->sim;
    if (sim->core->visit) GENNC_TRY(gennc_remember_place(sim, sim->core->visit));
    const gennc_place_in_run *place = &sim->core->place;
    gennc_write_number(writer, GENNC_RECORD_PLACE, "site", place->site);
    gennc_write_number(writer, GENNC_RECORD_PLACE, "end", place->end_tick);
    for (size_t i = 0; i < place->local_count; i++)
        gennc_write_record(writer, (gennc_record){GENNC_RECORD_LOCAL, place->locals[i].name,
                                                  place->locals[i].type, 1,
                                                  .values = &place->locals[i].bits});
    return GENNC_OK;
}

gennc_status gennc_restore_place(gennc_reader *reader) {
    gennc_place_in_run *place = &reader->sim->core->place;
    GENNC_TRY(gennc_take_number(reader, GENNC_RECORD_PLACE, "site", &place->site));
    GENNC_TRY(gennc_take_number(reader, GENNC_RECORD_PLACE, "end", &place->end_tick));
    place->resumes = place->site != GENNC_NOT_IN_RUN && place->site != GENNC_RUN_IS_OVER;
    const gennc_records locals = gennc_take_records(reader, GENNC_RECORD_LOCAL, NULL);
    GENNC_TRY(gennc_reserve_locals(reader->sim, (size_t)(locals.end - locals.begin)));
    for (const gennc_record *local = locals.begin; local < locals.end; local++) {
        GENNC_TRY(gennc_check_record(reader, local, local->name, local->type, 1));
        GENNC_TRY(gennc_remember_local(reader->sim, local->name, local->type, local->values));
    }
    return GENNC_OK;
}
