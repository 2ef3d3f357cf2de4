# The library exports its public symbols alone, and the docs name each C routine.
execute_process(COMMAND ${NM} --dynamic --defined-only --format=just-symbols ${LIBRARY}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+" symbols "${symbols}")
file(READ ${NAMES} names)
list(LENGTH symbols count)
if(count LESS 700)
  message(SEND_ERROR "only ${count} symbols are exported")
endif()
foreach(symbol IN LISTS symbols)
  string(FIND "${names}" " ${symbol}\n" declared)
  if(declared EQUAL -1 AND (NOT symbol MATCHES "^_Z(NK?|T[ISV]N)7stipple" OR
                            symbol MATCHES "c_api|_executor"))
    message(SEND_ERROR "${symbol} is exported, and is not public")
  endif()
endforeach()

file(READ ${PAGE} page)
file(STRINGS ${ROUTINES} families REGEX "^  {\"")
list(TRANSFORM families REPLACE "^[^,]*, \"([^\"]*)\".*" "\\1")
list(REMOVE_DUPLICATES families)
# The page has one sentence for the calls on handles and descriptors, and those beyond rocSPARSE
# have their own page.
list(FILTER families EXCLUDE REGEX
  "^(create|destroy|copy|set|get|const)_|_(get|set)(_|$)|^(malloc|free|upload|download|synchronize)$")
file(READ ${GUIDE} guide)
string(APPEND page "${guide}")
foreach(family IN LISTS families)
  if(NOT page MATCHES "`${family}`")
    message(SEND_ERROR "the docs do not list ${family}")
  endif()
endforeach()
