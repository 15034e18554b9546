# Defines sluice::sluice, from wherever this installation now is.
if(NOT TARGET sluice::sluice)
  get_filename_component(_sluice_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(sluice::sluice SHARED IMPORTED)
  set_target_properties(sluice::sluice PROPERTIES
    IMPORTED_LOCATION "${_sluice_prefix}/lib/libsluice.so"
    IMPORTED_SONAME libsluice.so
    INTERFACE_INCLUDE_DIRECTORIES "${_sluice_prefix}/include"
    INTERFACE_COMPILE_FEATURES cxx_std_20)
  unset(_sluice_prefix)
endif()
