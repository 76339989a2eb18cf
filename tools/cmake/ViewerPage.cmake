# Embeds the viewer's page in shoal::harness, as one document. Its scripts are ES modules for the linter's sake. Here
# they are joined in this order, less their imports and exports, so no two may define one name.
# dygraphs defines a global of the name that is imported.
set(page_folder "${CMAKE_CURRENT_SOURCE_DIR}/viewer/page")
set(page_scripts dom format api feed camera frame colours dots overlay legend gestures world plots inspector query
                 schedule controls main)
list(TRANSFORM page_scripts REPLACE ".+" "${page_folder}/\\0.js")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${page_folder}/index.html" "${page_folder}/style.css"
             ${page_scripts})

set(page_script "")
foreach(file IN LISTS page_scripts)
    file(READ "${file}" text)
    string(REGEX REPLACE "\nimport [^;]*;" "" text "\n${text}")
    string(REPLACE "\nexport " "\n" text "${text}")
    string(APPEND page_script "${text}")
endforeach()
file(READ "${SHOAL_DYGRAPHS_DIR}/dygraph.min.js" page_library)
string(REGEX REPLACE "//# sourceMappingURL=[a-z.]*" "" page_library "${page_library}")
file(READ "${page_folder}/style.css" page_style)
file(READ "${page_folder}/index.html" page)
foreach(part IN ITEMS style library script)
    string(REPLACE "/* ${part} */" "${page_${part}}" page "${page}")
endforeach()

set(page_source "${CMAKE_CURRENT_BINARY_DIR}/embedded-page.cpp")
file(CONFIGURE OUTPUT "${page_source}" @ONLY CONTENT [[
#include "viewer/page.hpp"

std::string_view shoal::harness::viewer_page() noexcept { return R"shoal_page(@page@)shoal_page"; }
]])
target_sources(shoal_harness PRIVATE "${page_source}")
set_source_files_properties("${page_source}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON
                                                        COMPILE_OPTIONS -Wno-overlength-strings)
