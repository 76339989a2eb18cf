find_package(CLI11 REQUIRED CONFIG)
find_package(fmt REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED CONFIG)

add_library(shoal_command STATIC
    command/command_line.cpp
    command/csv.cpp
    command/graph.cpp
    command/id_columns.cpp
    command/id_table.cpp
    command/pairs.cpp
    command/point_file.cpp
    command/query.cpp
    command/run.cpp
    command/text.cpp
    command/xyz.cpp
    command/xyz_header.cpp)
target_include_directories(shoal_command PUBLIC .)
target_link_libraries(shoal_command PUBLIC shoal_scenarios
                                    PRIVATE CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json TBB::tbb)
target_compile_definitions(shoal_command PRIVATE "SHOAL_VERSION=\"${PROJECT_VERSION}\"")
shoal_program_settings(shoal_command)

add_executable(shoal-cli command/main.cpp)
set_target_properties(shoal-cli PROPERTIES OUTPUT_NAME shoal)
target_link_libraries(shoal-cli PRIVATE shoal_command)
shoal_program_settings(shoal-cli)
install(TARGETS shoal-cli)
