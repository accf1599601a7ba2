// Reading UTF-8 without regard to the locale.
#ifndef GENNC_SUPPORT_UTF8_H
#define GENNC_SUPPORT_UTF8_H

#include <stdint.h>

enum { BYTE_ORDER_MARK = 0xfeff, NOT_UTF8 = 0xfffd };

// Reads one character of NUL-terminated text and moves past it. A stray byte reads as NOT_UTF8.
static inline uint32_t utf8_next(const char **text) {
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (bytes[0] < 0x80) return bytes[0];
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4) return NOT_UTF8;

    int length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t character = bytes[0] & (0x7fu >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return NOT_UTF8;
        character = character << 6 | (bytes[i] & 0x3fu);
    }
    const uint32_t least = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000;
    const int is_surrogate = character >> 11 == 0xd800 >> 11;
    if (character < least || character > 0x10ffff || is_surrogate) return NOT_UTF8;
    *text += length - 1;
    return character;
}

#endif
