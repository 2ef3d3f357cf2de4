# What follows from the C headers is written from them, whenever they change:
#
#   include/stipple/rocsparse_names.h   each of their names, under rocSPARSE's prefix
#   src/c_api/<family>_entries.inc      each C function, as a call of its body
#   src/c_api/enumerators.hpp           the names of each enumeration's values
#   tests/c/routines.c                  a table of the functions, for tests
set(c_headers ${PROJECT_SOURCE_DIR}/include/stipple/c)

# The text without comments, on one line, with a full stop for each semicolon.
function(stipple_read_c_header name result)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${c_headers}/${name}.h)
  file(READ ${c_headers}/${name}.h text)
  string(REGEX REPLACE "//[^\n]*" "" text "${text}")
  string(REGEX REPLACE "[ \n]+" " " text "${text}")
  string(REPLACE "( " "(" text "${text}")
  string(REPLACE ";" "." text "${text}")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(stipple_write_generated path text)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/${path} @ONLY
    CONTENT "// Written by cmake/c_interface.cmake from Stipple's C headers.\n@text@")
endfunction()

# Appends to the caller's `entries`, `thunks` and `table`.
function(stipple_add_routine name body datatype parameters)
  string(REGEX REPLACE "[^,]*[ *]([A-Za-z_0-9]+)(,|$)" "\\1\\2" names "${parameters}")
  string(APPEND entries "\nstipple_status ${name}(${parameters}) {\n"
    "  static constexpr stipple::detail::c_api::routine about{\"${name}\", \"${names}\", ${datatype}};\n"
    "  return enter<stipple::detail::c_api::${body}>(about, ${names});\n}\n")
  string(REGEX REPLACE " ?([^,]*[ *])[A-Za-z_0-9]+(,|$)" "*(\\1*)next++->address\\2" reads "${parameters}")
  string(REPLACE "," ";" reads "${reads}")
  set(at 0)
  set(arguments "")
  foreach(read IN LISTS reads)
    string(REPLACE "next++->address" "a[${at}]" read "${read}")
    list(APPEND arguments "${read}")
    math(EXPR at "${at} + 1")
  endforeach()
  list(JOIN arguments ", " arguments)
  string(APPEND thunks "static int call_${name}(void** a) { return ${name}(${arguments}); }\n")
  string(APPEND table "  {\"${name}\", \"${body}\", \"${parameters}\", call_${name}},\n")
  return(PROPAGATE entries thunks table)
endfunction()

block(PROPAGATE STIPPLE_C_FAMILIES)
  set(s f32_r float float)
  set(d f64_r double double)
  set(c f32_c stipple_float_complex float)
  set(z f64_c stipple_double_complex double)

  stipple_read_c_header(families text)
  string(REGEX MATCHALL "c/[a-z_]+" STIPPLE_C_FAMILIES "${text}")
  list(TRANSFORM STIPPLE_C_FAMILIES REPLACE "c/" "")

  foreach(family IN LISTS STIPPLE_C_FAMILIES)
    stipple_read_c_header(${family} text)
    string(REGEX MATCHALL "#if !?STIPPLE_IS_REAL|#endif|STIPPLE_API [^.]+" statements "${text}")
    set(entries "")
    set(letters s d c z)
    foreach(statement IN LISTS statements)
      if(statement MATCHES "^#if !")
        set(letters c z)
      elseif(statement MATCHES "^#if")
        set(letters s d)
      elseif(statement MATCHES "^#endif")
        set(letters s d c z)
      elseif(statement MATCHES "STIPPLE_TYPED\\(([a-z_0-9]+)\\)\\((.*)\\)")
        set(body ${CMAKE_MATCH_1})
        set(pattern "${CMAKE_MATCH_2}")
        foreach(letter IN LISTS letters)
          list(GET ${letter} 0 datatype)
          list(GET ${letter} 1 value)
          list(GET ${letter} 2 real)
          string(REPLACE STIPPLE_T ${value} parameters "${pattern}")
          string(REPLACE STIPPLE_R ${real} parameters "${parameters}")
          stipple_add_routine(stipple_${letter}${body} ${body} stipple_datatype_${datatype} "${parameters}")
          list(APPEND known ${letter}${body})
        endforeach()
      elseif(statement MATCHES "^STIPPLE_API (.*[^ ]) stipple_([a-z_0-9]+)\\((.*)\\)")
        list(APPEND known ${CMAKE_MATCH_2})
        # The few that return something else are written by hand.
        if(CMAKE_MATCH_1 STREQUAL stipple_status)
          stipple_add_routine(stipple_${CMAKE_MATCH_2} ${CMAKE_MATCH_2} stipple::detail::c_api::no_datatype
            "${CMAKE_MATCH_3}")
        endif()
      endif()
    endforeach()
    stipple_write_generated(src/c_api/${family}_entries.inc "${entries}")
  endforeach()
  stipple_write_generated(tests/c/routines.c "#include \"c/routines.h\"\n\n${thunks}
const struct listed_routine listed_routines[] = {\n${table}  {0}};\n")

  stipple_read_c_header(types text)
  string(REGEX MATCHALL "stipple_[a-z_0-9]+(\\.| =)" types "${text}")
  list(TRANSFORM types REPLACE "^stipple_([a-z_0-9]+).*" "\\1")
  string(REGEX MATCHALL "enum STIPPLE_ANY_INT [^.]+" enumerations "${text}")
  set(functions "#pragma once\n\n#include <stipple/stipple.h>\n\nnamespace stipple::detail::c_api {\n")
  foreach(enumeration IN LISTS enumerations)
    string(REGEX MATCHALL "stipple_[a-z_0-9]+" names "${enumeration}")
    list(POP_BACK names type)
    list(TRANSFORM names REPLACE ".+" "given == \\0 ? \"\\0\" : ")
    list(JOIN names "" choices)
    string(APPEND functions
      "constexpr const char* enumerator_name(${type} given) { return ${choices}nullptr; }\n")
  endforeach()
  stipple_write_generated(src/c_api/enumerators.hpp "${functions}}\n")

  list(APPEND known ${types})
  list(TRANSFORM known REPLACE ".+" "#define rocsparse_\\0 stipple_\\0")
  list(JOIN known "\n" definitions)
  configure_file(cmake/rocsparse_names.h.in include/stipple/rocsparse_names.h @ONLY)
endblock()
