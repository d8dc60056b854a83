cmake_minimum_required(VERSION 3.22...4.1)
project(corrfilt_examples LANGUAGES CXX)

find_package(corrfilt REQUIRED)

add_executable(find_rings find_rings.cpp)
target_link_libraries(find_rings PRIVATE corrfilt::corrfilt)
