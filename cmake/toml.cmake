# toml++ is the one part in C++. Loading libstdc++ would lengthen the start of every command, so
# the few functions that it needs are linked in. The sanitizers bring the shared library anyway.
set(toml_source ${PROJECT_SOURCE_DIR}/src/project/toml_library.cpp)
target_sources(whycuda_core PRIVATE ${toml_source})
target_include_directories(whycuda_core SYSTEM PRIVATE ${TOML_INCLUDE_DIRS})
set_source_files_properties(${toml_source} PROPERTIES COMPILE_OPTIONS
                            "-std=c++17;-fno-exceptions;-fno-rtti;-fvisibility=hidden;-ffunction-sections")
# In the static program these options would turn the linker back to the shared C library.
if(NOT WHYCUDA_SANITIZE AND NOT WHYCUDA_STATIC)
  target_link_options(whycuda_core PUBLIC -static-libstdc++ -static-libgcc
                      -Wl,--gc-sections,--as-needed,--exclude-libs=libstdc++.a)
endif()
