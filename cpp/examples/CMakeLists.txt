cmake_minimum_required(VERSION 3.22...4.1)
project(corrfilt_examples LANGUAGES CXX)

find_package(corrfilt REQUIRED)

foreach(program find_rings score_chips)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE corrfilt::corrfilt)
endforeach()
