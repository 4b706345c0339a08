cmake_minimum_required(VERSION 3.20)
project(positions LANGUAGES CXX)

find_package(opmint REQUIRED)
opmint_add_library(position_ops NAMESPACE tables)

add_executable(positions main.cpp)
target_link_libraries(positions PRIVATE position_ops)

set_target_properties(positions position_ops PROPERTIES
  INSTALL_RPATH "$ORIGIN/../lib" INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS positions position_ops)
