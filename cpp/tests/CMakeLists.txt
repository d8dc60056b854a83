file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(corrfilt_tests main.cpp ${tests})
corrfilt_configure(corrfilt_tests)
target_link_libraries(corrfilt_tests PRIVATE corrfilt doctest::doctest Threads::Threads)

foreach(set IN LISTS instruction_sets)
  add_test(NAME core_${set} COMMAND corrfilt_tests)
  set_tests_properties(core_${set} PROPERTIES ENVIRONMENT CORRFILT_INSTRUCTION_SET=${set})
  add_test(NAME kernels_share_no_code_${set}
           COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} "-DOBJECTS=$<TARGET_OBJECTS:corrfilt_${set}>"
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/check_symbols.cmake)
endforeach()
