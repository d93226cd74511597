# In a wheel the program is a script, so that the command starts no Python and outlives a broken one.
if(SKBUILD)
  install(TARGETS whycuda DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()

include(GNUInstallDirs)

install(TARGETS whycuda)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES schema/whycuda.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/whycuda)
install(FILES src/cli/completion.bash RENAME whycuda
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES src/cli/completion.zsh RENAME _whycuda
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES src/cli/completion.fish RENAME whycuda.fish
        DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

# The program writes its manual page. That waits for the installation, so that a build runs nothing.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  install(CODE [[message(WARNING "The manual page is left out, since whycuda cannot run here. "
                 "Set CMAKE_CROSSCOMPILING_EMULATOR, or save what `whycuda manpage` prints.")]])
else()
  set(manual_page ${PROJECT_BINARY_DIR}/whycuda.1)
  install(CODE "
    set(emulator [[${CMAKE_CROSSCOMPILING_EMULATOR}]])
    file(REMOVE \"${manual_page}\") # an earlier installation may have left it as root's
    execute_process(COMMAND \${emulator} \"$<TARGET_FILE:whycuda>\" manpage
                    OUTPUT_FILE \"${manual_page}\" RESULT_VARIABLE status)
    if(NOT status EQUAL 0)
      message(FATAL_ERROR \"`whycuda manpage` failed: \${status}\")
    endif()")
  install(FILES ${manual_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
