find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(
  COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS ${binding_sources})
target_compile_definitions(_native PRIVATE ECKART_VERSION="${PROJECT_VERSION}")
target_link_libraries(_native PRIVATE eckart eckart_internal)

if(SKBUILD)
  install(TARGETS _native LIBRARY DESTINATION eckart)
else()
  # Beside the sources, which makes this folder an importable path.
  set_target_properties(_native PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/eckart)
endif()
