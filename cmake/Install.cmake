include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/corrfilt)

install(TARGETS corrfilt EXPORT corrfiltTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(built_libraries AND NOT BUILD_SHARED_LIBS)
  install(TARGETS ${built_libraries} EXPORT corrfiltTargets)
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/cpp/include/corrfilt TYPE INCLUDE)
install(EXPORT corrfiltTargets NAMESPACE corrfilt:: DESTINATION ${package_dir})

configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/corrfiltConfig.cmake.in corrfiltConfig.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(corrfiltConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/corrfiltConfig.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/corrfiltConfigVersion.cmake
              ${CMAKE_CURRENT_LIST_DIR}/FindFFTW.cmake DESTINATION ${package_dir})
