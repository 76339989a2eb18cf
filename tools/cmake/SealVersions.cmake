# Run at build time, with NM, OBJCOPY and the list SEALED. It makes each file of that list from FILE.whole, which is one
# version linked by itself, by hiding all but its exports and the variables that it shares with the program.
cmake_minimum_required(VERSION 3.25)

# Lists the inline variables, static variables of inline functions and static members of templates that can be written,
# each as NAME:SIZE. Constant data stays hidden, since virtual tables and the like lead to the version's code.
function(list_variables object result)
    execute_process(COMMAND "${NM}" --format=sysv --defined-only "${object}" OUTPUT_VARIABLE table
                    COMMAND_ERROR_IS_FATAL ANY)
    string(REPLACE " " "" table "${table}")
    string(REGEX MATCHALL "\n[^|\n]+\\|[0-9a-f]+\\|[VW]\\|(OBJECT|TLS)\\|[0-9a-f]+\\|\\|\\.t?(bss|data)[^\n]*" rows "${table}")
    # Shoal's own belong to their version.
    list(FILTER rows EXCLUDE REGEX "\\|\\.data\\.rel\\.ro|^\n(_Z(G[VR])?Z*N[KVRO]*5shoal|DW\\.ref\\.)")
    list(TRANSFORM rows REPLACE "^\n([^|]+)\\|[^|]+\\|.\\|[A-Z]+\\|([0-9a-f]+)\\|.*" "\\1:\\2")
    set(${result} "${rows}" PARENT_SCOPE)
endfunction()

set(shared "")
foreach(sealed IN LISTS SEALED)
    list_variables("${sealed}.whole" variables)
    list(APPEND shared ${variables})
endforeach()
list(REMOVE_DUPLICATES shared)
list(TRANSFORM shared REPLACE ":.*" "")

# A name that is left twice has a size that follows the instruction set, as a vector's does. It can't be shared, and
# neither can the guard of its initialisation.
set(seen "")
foreach(name IN LISTS shared)
    if(name IN_LIST seen)
        string(LENGTH "${name}" length)
        string(REGEX REPLACE "^_Z" "" mangled "${name}")
        list(REMOVE_ITEM shared "${name}" "_ZGV${mangled}" "_ZGV${length}${name}")
    endif()
    list(APPEND seen "${name}")
endforeach()
list(JOIN shared "\n" kept)
list(GET SEALED 0 first)
file(WRITE "${first}.kept" "*shoal_simd_version_*\n${kept}\n")

# The held-back initialisers become plain data. gold and mold go by a section's type, and would take theirs for the
# program's own list.
foreach(sealed IN LISTS SEALED)
    execute_process(COMMAND "${OBJCOPY}" --wildcard "--keep-global-symbols=${first}.kept"
                            --rename-section shoal_init=.data.rel.ro.shoal_init,alloc,load,data,contents
                            "${sealed}.whole" "${sealed}" COMMAND_ERROR_IS_FATAL ANY)
endforeach()
