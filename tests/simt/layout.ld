/* Gathers all __shared__ variables, so that they can be poisoned and swapped as one, and marks the
   end of static data. */
SECTIONS {
    .simt_shared : ALIGN(64) {
        HIDDEN(simt_shared_start = .);
        *(.bss.*B11simt_shared*)
        . = ALIGN(64);
        HIDDEN(simt_shared_end = .);
    }
} INSERT BEFORE .bss;

SECTIONS {
    HIDDEN(simt_image_end = .);
} INSERT AFTER .bss;
