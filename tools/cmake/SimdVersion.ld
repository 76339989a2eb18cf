/* Holds a version's static initialisers back until it is chosen: see <shoal/kernel/dispatch.hpp>. */
SECTIONS {
    shoal_init 0 : ALIGN(8) {
        shoal_initialisers = .;
        KEEP(*(.init_array))
        shoal_initialisers_end = .;
    }
}
