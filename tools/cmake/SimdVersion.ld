/* Holds a version's static initialisers and finalisers back until it is chosen: see <shoal/kernel/dispatch.hpp>. */
SECTIONS {
    /* Priorities up to 100 belong to the compiler, whose sanitizers and counters must start with the program. g++ pads
       them to five digits, and clang doesn't. */
    .init_array.00099 0 : {
        KEEP(*(.init_array.000?? .init_array.00100 .init_array.? .init_array.?? .init_array.100))
    }
    .fini_array.00099 0 : {
        KEEP(*(.fini_array.000?? .fini_array.00100 .fini_array.? .fini_array.?? .fini_array.100))
    }
    shoal_init 0 : ALIGN(8) {
        shoal_initialisers = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
        KEEP(*(.init_array))
        shoal_initialisers_end = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*)))
        KEEP(*(.fini_array))
        shoal_finalisers_end = .;
    }
}
