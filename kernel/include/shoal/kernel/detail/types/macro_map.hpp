#pragma once

// SHOAL_DETAIL_MAP(macro, context, a, b) expands to macro(context, a) macro(context, b), for 64 names at least.
// A macro can't call itself, so the fourth step leaves a call that is expanded only when the text is scanned again.
// Scans are what takes the compiler's time, which is why each one handles four names.

#define SHOAL_DETAIL_PARENS ()
#define SHOAL_DETAIL_RESCAN_1(...) __VA_ARGS__
#define SHOAL_DETAIL_RESCAN_5(...) \
    SHOAL_DETAIL_RESCAN_1(SHOAL_DETAIL_RESCAN_1(SHOAL_DETAIL_RESCAN_1(SHOAL_DETAIL_RESCAN_1(__VA_ARGS__))))
#define SHOAL_DETAIL_RESCAN_16(...) SHOAL_DETAIL_RESCAN_5(SHOAL_DETAIL_RESCAN_5(SHOAL_DETAIL_RESCAN_5(__VA_ARGS__)))

#define SHOAL_DETAIL_MAP_AGAIN() SHOAL_DETAIL_MAP_1
#define SHOAL_DETAIL_MAP_1(macro, context, first, ...) \
    macro(context, first) __VA_OPT__(SHOAL_DETAIL_MAP_2(macro, context, __VA_ARGS__))
#define SHOAL_DETAIL_MAP_2(macro, context, first, ...) \
    macro(context, first) __VA_OPT__(SHOAL_DETAIL_MAP_3(macro, context, __VA_ARGS__))
#define SHOAL_DETAIL_MAP_3(macro, context, first, ...) \
    macro(context, first) __VA_OPT__(SHOAL_DETAIL_MAP_4(macro, context, __VA_ARGS__))
#define SHOAL_DETAIL_MAP_4(macro, context, first, ...) \
    macro(context, first) __VA_OPT__(SHOAL_DETAIL_MAP_AGAIN SHOAL_DETAIL_PARENS(macro, context, __VA_ARGS__))
#define SHOAL_DETAIL_MAP(macro, context, ...) SHOAL_DETAIL_RESCAN_16(SHOAL_DETAIL_MAP_1(macro, context, __VA_ARGS__))
