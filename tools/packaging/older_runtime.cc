// Defines the few symbols that code from GCC 14 expects and the C++ library of GCC 12 lacks. With
// them, what is installed runs on the system's library, which a user's program loads first anyway.
// See add_older_runtime in assemble.sh.
#include <cxxabi.h>

#include <exception>
#include <ios>
#include <string>

template void std::string::_M_replace_cold(char*, std::size_t, const char*, std::size_t,
                                           std::size_t);

// NOLINTBEGIN(readability-identifier-naming): the names are the compiler's.
extern "C" [[noreturn]] void __cxa_call_terminate(void* exception) noexcept {
  if (exception != nullptr) abi::__cxa_begin_catch(exception);
  std::terminate();
}

// <iostream> refers to this, and counts on the library to have set up the standard streams.
extern "C" void _ZSt21ios_base_library_initv() {}
// NOLINTEND(readability-identifier-naming)

namespace {

const std::ios_base::Init kStandardStreams;

}  // namespace
