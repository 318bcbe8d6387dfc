# Builds one message package from its field lists, for Python only, against the ROS wheels.
# Expects PACKAGE, and the package's msg/, srv/ and package.xml beside this file.
cmake_minimum_required(VERSION 3.20)
project(${PACKAGE})

# The wheels' CMake files name include folders of the machine that built them.
function(keep_existing_includes)
  get_property(imported DIRECTORY PROPERTY IMPORTED_TARGETS)
  foreach(target IN LISTS imported)
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    if(folders)
      list(FILTER folders EXCLUDE REGEX "^/opt/python/")
      set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${folders}")
    endif()
  endforeach()
endfunction()
cmake_language(DEFER CALL keep_existing_includes)

set(used builtin_interfaces std_msgs geometry_msgs unique_identifier_msgs)
foreach(needed ament_cmake rosidl_default_generators ${used})
  find_package(${needed} REQUIRED)
endforeach()

# One compiler run per library, since reading the headers takes far longer than the code.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

file(GLOB definitions RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} msg/*.msg srv/*.srv)
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
rosidl_generate_interfaces(${PROJECT_NAME} ${definitions} DEPENDENCIES ${used})

# These repeat each other's static names.
get_target_property(descriptions ${PROJECT_NAME}__rosidl_generator_c SOURCES)
list(FILTER descriptions INCLUDE REGEX "__description\\.c$")
set_source_files_properties(${descriptions} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
ament_package()
