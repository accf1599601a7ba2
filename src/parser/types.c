// Reduces C's lists of type specifiers to one type each.
#include "parser/parser.h"

#include <string.h>

Specifiers add_specifier(Specifiers specifiers, const char *word) {
    if (strcmp(word, "short") == 0) {
        specifiers.shorts++;
    } else if (strcmp(word, "long") == 0) {
        specifiers.longs++;
    } else if (strcmp(word, "signed") == 0) {
        specifiers.signeds++;
    } else if (strcmp(word, "unsigned") == 0) {
        specifiers.unsigneds++;
    } else {
        specifiers.has_two_bases |= specifiers.base != NULL;
        specifiers.base = word;
    }
    return specifiers;
}

// The types that no other word may modify.
static bool find_named_type(const char *name, WrittenType *type) {
    static const struct {
        const char *name;
        WrittenType type;
    } types[] = {
        {"scalar", WRITTEN_SCALAR},   {"timepoint", WRITTEN_TIMEPOINT},
        {"float", WRITTEN_FLOAT},     {"double", WRITTEN_DOUBLE},
        {"bool", WRITTEN_BOOL},       {"_Bool", WRITTEN_BOOL},
        {"size_t", WRITTEN_UINT64},   {"int8_t", WRITTEN_INT8},
        {"uint8_t", WRITTEN_UINT8},   {"int16_t", WRITTEN_INT16},
        {"uint16_t", WRITTEN_UINT16}, {"int32_t", WRITTEN_INT32},
        {"uint32_t", WRITTEN_UINT32}, {"int64_t", WRITTEN_INT64},
        {"uint64_t", WRITTEN_UINT64},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(name, types[i].name) != 0) continue;
        *type = types[i].type;
        return true;
    }
    return false;
}

// Sets `type` in any case, and says whether the words go together.
static bool combine(Specifiers words, WrittenType *type) {
    const char *base = words.base ? words.base : "int";
    int signs = words.signeds + words.unsigneds, sizes = words.shorts + words.longs;
    if (find_named_type(base, type)) return signs + sizes == 0;

    bool is_char = strcmp(base, "char") == 0;
    if (is_char)
        *type = words.unsigneds ? WRITTEN_UINT8 : WRITTEN_INT8;
    else if (words.shorts)
        *type = words.unsigneds ? WRITTEN_UINT16 : WRITTEN_INT16;
    else if (words.longs)
        *type = words.unsigneds ? WRITTEN_UINT64 : WRITTEN_INT64;
    else
        *type = words.unsigneds ? WRITTEN_UINT32 : WRITTEN_INT32;
    return signs <= 1 && sizes <= (is_char ? 0 : words.shorts ? 1 : 2);
}

WrittenType specified_type(Parser *parser, Specifiers specifiers, Span span) {
    WrittenType type;
    if (!combine(specifiers, &type) || specifiers.has_two_bases)
        report_error(parser->diagnostics, span, "`%s` is not a type that GDL has",
                     span_text(parser->arena, span));
    return type;
}
