# Writes the version and the commit into OUTPUT. Where the source is no git checkout, the
# environment variable OVERLAP_COMMIT names the commit.

set(commit "$ENV{OVERLAP_COMMIT}")
if(NOT commit AND EXISTS ${SOURCE_DIR}/.git)
  execute_process(COMMAND git -C ${SOURCE_DIR} describe --always --dirty --abbrev=12 --exclude=*
                  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT commit)
  set(commit unknown)
endif()

file(CONFIGURE OUTPUT ${OUTPUT} CONTENT [[
#include "formats/origin.hpp"

std::string_view overlap::formats::program_version() { return "@VERSION@"; }
std::string_view overlap::formats::program_commit() { return "@commit@"; }
]] @ONLY)
