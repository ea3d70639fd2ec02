add_executable(nereid-opt Main.cpp)
target_link_libraries(nereid-opt PRIVATE nereid-gpu nereid-prepare)
target_compile_options(nereid-opt PRIVATE ${NEREID_COLD_LEVEL})
