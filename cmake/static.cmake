# Makes whycuda one file that needs no library. The probe inside it stays dynamic, since it has to
# load the machine's driver.
# The archive of jansson exposes a utf8_encode of its own.
target_compile_definitions(whycuda_core PUBLIC WHYCUDA_STATIC utf8_encode=whycuda_utf8_encode)
target_compile_options(whycuda_core PRIVATE -ffunction-sections -fdata-sections)
target_link_libraries(whycuda_core PUBLIC archive squashfs zstd lz4 lzma bz2 z)
target_link_directories(whycuda_core PUBLIC ${LIBARCHIVE_LIBRARY_DIRS})
# A warning here would be about a glibc function that works only beside the same glibc.
target_link_options(whycuda PRIVATE -static-pie -s -Wl,--gc-sections -Wl,--fatal-warnings
                    -Wl,-Map=whycuda.map)
# glibc refuses to start a static program that has a RUNPATH.
set_target_properties(whycuda PROPERTIES SKIP_BUILD_RPATH ON)
