#pragma once

#include <string_view>

/// Defines `std::string_view name()`, which returns the file at `path` as it was when this source
/// was built. The assembler takes a file in at once, where a compiler would take long over an
/// array. Use it outside any namespace, and list the file in the source's OBJECT_DEPENDS.
#define OVERLAP_EMBED(name, path)                                                     \
  asm(".pushsection .rodata\noverlap_" #name ": .incbin \"" path "\"\noverlap_" #name \
      "_end:\n.popsection");                                                          \
  extern "C" const char overlap_##name[];                                             \
  extern "C" const char overlap_##name##_end[];                                       \
  namespace {                                                                         \
  std::string_view name() { return {&overlap_##name[0], &overlap_##name##_end[0]}; }  \
  }
