# The collector, for add_subdirectory(). Link the target swimlane::collector.
cmake_minimum_required(VERSION 3.13)
project(swimlane_collector VERSION 1.1.0 LANGUAGES C)

# A new cache entry would erase what the project has set().
if(NOT DEFINED SWIMLANE_PORT)
    set(SWIMLANE_PORT "" CACHE STRING "A port's header; empty picks one by the compiler's target")
endif()
if(NOT DEFINED SWIMLANE_DEFINES)
    set(SWIMLANE_DEFINES "" CACHE STRING "The port's options, such as SWL_PORT_DWT;SWL_PORT_CACHED")
endif()

file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/swl_*.c")
add_library(swimlane_collector STATIC ${sources})
add_library(swimlane::collector ALIAS swimlane_collector)
target_compile_features(swimlane_collector PUBLIC c_std_11)
target_compile_definitions(swimlane_collector PUBLIC ${SWIMLANE_DEFINES})
if(SWIMLANE_PORT)
    target_compile_definitions(swimlane_collector PUBLIC "SWL_PORT=\"${SWIMLANE_PORT}\"")
endif()

# Once installed, the collector is one flat folder.
target_include_directories(swimlane_collector PUBLIC "${CMAKE_CURRENT_LIST_DIR}")
if(NOT EXISTS "${CMAKE_CURRENT_LIST_DIR}/swl_collector.h")
    target_include_directories(swimlane_collector PUBLIC include ports ../shared)
endif()
