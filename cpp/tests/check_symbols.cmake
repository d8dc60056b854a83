# The linker keeps any one copy of a weak function, so one built for AVX-512 could end up serving a
# processor without it. The kernels may export nothing but their tables' loaders.

execute_process(COMMAND ${NM} --demangle --defined-only --extern-only ${OBJECTS}
                OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [TW] [^\n]*" functions "${listing}")
if(NOT functions)
  message(FATAL_ERROR "The kernels export nothing")
endif()
list(FILTER functions EXCLUDE REGEX "corrfilt::([a-z]+::)?load_kernels")
if(functions)
  message(FATAL_ERROR "The kernels export: ${functions}")
endif()
