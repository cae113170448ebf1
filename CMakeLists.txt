cmake_minimum_required(VERSION 3.25)
project(eckart VERSION 0.1.0 LANGUAGES CXX)

option(ECKART_BUILD_TESTS "Build the C++ tests and examples" OFF)
option(ECKART_BUILD_PYTHON "Build the Python extension" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# What is installed must load the same OpenBLAS as it was linked with.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

include(cmake/eckart-dependencies.cmake)
eckart_require(CLI11 libcli11-dev cli11)

# What the library's own code, its command and its tests compile with.
add_library(eckart_internal INTERFACE)
target_include_directories(eckart_internal INTERFACE src)
target_compile_definitions(eckart_internal INTERFACE EIGEN_DONT_PARALLELIZE HWY_WANT_AVX3_DL)
target_compile_options(eckart_internal INTERFACE -Wall -Wextra -fno-math-errno)
target_link_libraries(eckart_internal INTERFACE fmt::fmt nlohmann_json::nlohmann_json)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/[^/]*$")
add_library(eckart STATIC ${library_sources})
add_library(eckart::eckart ALIAS eckart)
target_compile_features(eckart PUBLIC cxx_std_20)
target_include_directories(eckart PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# Eigen picks its alignment from the compiler's flags; a user's -march=native must not change ours.
target_compile_definitions(eckart PUBLIC EIGEN_MAX_ALIGN_BYTES=64)
target_link_libraries(eckart
  PUBLIC Eigen3::Eigen
  PRIVATE $<BUILD_INTERFACE:eckart_internal> fmt::fmt hwy::hwy OpenMP::OpenMP_CXX LAPACK::LAPACK
          ZLIB::ZLIB libzip::zip Iconv::Iconv)

file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(eckart_cli ${command_sources})
set_target_properties(eckart_cli PROPERTIES OUTPUT_NAME eckart)
target_compile_definitions(eckart_cli PRIVATE ECKART_VERSION="${PROJECT_VERSION}")
target_link_libraries(eckart_cli PRIVATE eckart eckart_internal CLI11::CLI11)

if(ECKART_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(ECKART_BUILD_TESTS)
  enable_testing()
  eckart_require(GTest libgtest-dev gtest)
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/cpp/*.cpp)
  add_executable(eckart_tests ${test_sources})
  target_include_directories(eckart_tests PRIVATE tests/cpp)
  target_link_libraries(eckart_tests PRIVATE eckart eckart_internal hwy::hwy GTest::gtest_main)
  add_test(NAME cpp COMMAND eckart_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  add_subdirectory(examples/cpp)
endif()

include(cmake/install.cmake)
