cmake_minimum_required(VERSION 3.25)
project(eckart VERSION 0.1.0 LANGUAGES CXX)

option(ECKART_BUILD_TESTS "Build the C++ tests" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(hwy REQUIRED)
find_package(OpenMP REQUIRED)
find_package(LAPACK REQUIRED)
find_package(fmt REQUIRED)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/")
add_library(eckart STATIC ${library_sources})
add_library(eckart::eckart ALIAS eckart)
target_compile_features(eckart PUBLIC cxx_std_20)
target_include_directories(eckart PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE src)
# Eigen picks its alignment from the compiler's flags; a user's -march=native must not change ours.
target_compile_definitions(eckart
  PUBLIC EIGEN_MAX_ALIGN_BYTES=64
  PRIVATE EIGEN_DONT_PARALLELIZE HWY_WANT_AVX3_DL)
target_compile_options(eckart PRIVATE -Wall -Wextra -fno-math-errno)
target_link_libraries(eckart
  PUBLIC Eigen3::Eigen
  PRIVATE hwy::hwy OpenMP::OpenMP_CXX LAPACK::LAPACK fmt::fmt)

if(ECKART_BUILD_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/cpp/*.cpp)
  add_executable(eckart_tests ${test_sources})
  target_include_directories(eckart_tests PRIVATE src tests/cpp)
  target_link_libraries(eckart_tests PRIVATE eckart hwy::hwy fmt::fmt GTest::gtest_main)
  add_test(NAME cpp COMMAND eckart_tests)
endif()
